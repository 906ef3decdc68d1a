"""What every kind of file is turned into: numbered rows of cells."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from econevents.engine.errors import InputError

MOST_BYTES = 200_000_000
MOST_CELLS = 50_000_000
MOST_BLANKS = 10_000_000
"""Most formats store no blank cells, so a small file can describe a huge table."""

_GAPS = re.compile(r"[\s\x00-\x1f]+")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff]")
# Not "none", which may mean zero, or be an answer.
_MISSING = {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n", ".", "..", "-", "--"}
_MISSING |= {"\N{EN DASH}", "\N{EM DASH}"}


@dataclass(frozen=True)
class Unreadable:
    """A cell whose value is lost. `reason` gives the cause and the fix."""

    reason: str


Cell = str | int | float | bool | date | time | timedelta | Unreadable | None
Line = tuple[int, list[Cell]]


@dataclass(frozen=True)
class Sheet:
    """The rows that are not empty. A text file gives a sheet for each possible `delimiter`."""

    lines: list[Line]
    name: str = ""
    delimiter: str = ""
    labels: dict[int, dict[Cell, str]] = field(default_factory=dict)
    """Stata's and SPSS's value labels, by the column's position."""


def decoded(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            "The file is not UTF-8 text. Save it again as UTF-8: in Excel, choose "
            "File > Save As > 'CSV UTF-8'."
        ) from None


def tidy(cell: Cell) -> Cell:
    """The cell without padding and with plain spaces, or None if nothing is left."""
    if isinstance(cell, str):
        text = _GAPS.sub(" ", _INVISIBLE.sub("", cell)).strip()
        return unicodedata.normalize("NFC", text) or None
    return None if cell != cell else cell


def filled(cells: list[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell is not None]


def is_missing(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and cell.casefold() in _MISSING)


def as_text(cell: Cell) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return "" if cell is None else str(cell)
