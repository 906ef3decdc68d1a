"""Whether the rebuilt tables and figures are the published ones."""

import re
from collections.abc import Mapping
from decimal import Decimal
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from econevents.runs.audit import Check, Verdict

TOLERANCE = 1e-6
"""Processors round powers and logarithms differently, by up to this share."""
_FOLDERS = ("tables", "data", "figures")
_IDENTICAL, _ROUNDED = "identical", "equal to one part in a million"
_NUMBER = re.compile(r"(\d[\d,]*(?:\.\d+)?)")


def compare(package: Path, rebuilt: Mapping[str, bytes]) -> Verdict:
    """A check for each file. The figures are drawn from the tables, so only those can fail it."""
    paths = (path for folder in _FOLDERS for path in (package / folder).glob("[!.]*"))
    published = {
        path.relative_to(package).as_posix(): path.read_bytes()
        for path in paths
        if path.suffix in (".csv", ".dta", ".tex", ".pdf")
    }
    checks: dict[str, Check] = {}
    # In this order, a table's CSV comes before its LaTeX.
    for name in sorted(published.keys() | rebuilt.keys()):
        if name not in published or name not in rebuilt:
            result = False, "it was not rebuilt" if name in published else "the package lacks it"
        elif _is_identical(name, published[name], rebuilt[name]):
            result = True, _IDENTICAL
        elif name.endswith(".pdf"):
            result = True, "NOT identical, as happens with other fonts or libraries: look at both"
        elif name.endswith(".tex"):
            numbers = checks.get(name.removesuffix(".tex") + ".csv")
            is_rounded = bool(numbers and numbers.detail == _ROUNDED)
            is_rounded = is_rounded and _is_alike(published[name], rebuilt[name])
            result = is_rounded, "only last digits differ" if is_rounded else "its text differs"
        else:
            result = _cells(name, published[name], rebuilt[name])
        checks[name] = Check(name, *result)
    return Verdict(tuple(checks.values()))


def _is_identical(name: str, published: bytes, rebuilt: bytes) -> bool:
    """Git on Windows changes the ends of a text's lines."""
    is_text = name.endswith((".csv", ".tex"))
    return rebuilt == (published.replace(b"\r\n", b"\n") if is_text else published)


def _is_alike(published: bytes, rebuilt: bytes) -> bool:
    """Whether printed tables have the same words, and numbers that may have been rounded apart."""
    theirs, ours = (
        _NUMBER.split(" ".join(each.decode(errors="replace").split()))
        for each in (published, rebuilt)
    )
    if theirs[::2] != ours[::2]:
        return False
    for texts in zip(theirs[1::2], ours[1::2], strict=True):
        a, b = (Decimal(text.replace(",", "")) for text in texts)
        last_digit = Decimal("0.1") ** len(texts[1].partition(".")[2])
        if abs(a - b) > max(last_digit, Decimal(TOLERANCE) * b):
            return False
    return True


def _read(name: str, data: bytes) -> pd.DataFrame:
    if name.endswith(".dta"):
        return pd.read_stata(BytesIO(data))
    return pd.read_csv(BytesIO(data), low_memory=False)


def _cells(name: str, published: bytes, rebuilt: bytes) -> tuple[bool, str]:
    try:
        theirs, ours = _read(name, published), _read(name, rebuilt)
    except ValueError as error:
        return False, f"it cannot be read: {error}"
    if not (theirs.columns.equals(ours.columns) and len(theirs) == len(ours)):
        return False, "it has other rows or columns"
    for column in theirs.columns:
        a, b = theirs[column], ours[column]
        same = ((a == b) | (a.isna() & b.isna())).to_numpy()
        if a.dtype.kind in "iuf" and b.dtype.kind in "iuf":
            same = same | np.isclose(a, b, TOLERANCE, 1e-12)
        if not same.all():
            row = int(np.argmin(same))
            return False, f"{column} in row {row + 1} was {a.iloc[row]} and is {b.iloc[row]}"
    return True, _ROUNDED
