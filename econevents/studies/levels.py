"""The levels of a grid's factor, from whatever holds them, as plain values with short names."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from econevents.engine.errors import InputError
from econevents.studies.ranges import NUMBER

# Quoted text and the period after @ are matched only so that they are passed over.
_RANGE = re.compile(rf"""'[^']*'|"[^"]*"|@.*|(?<![\w.])({NUMBER})\s*\.\.\s*({NUMBER})(?![\w.])""")
_MOST_DESIGNS = 100


def levels_of(factor: str, given: Any) -> dict[str, Any]:
    """Each distinct level by its label, in the order given."""
    levels: list[Any] = []
    for level in _listed(given):
        if not any(_same(_plain(level), _plain(other)) for other in levels):
            levels.append(level)
    if not levels:
        raise InputError(f"The grid's factor {factor} has no levels. Give it one value or more.")
    values = [_plain(level) for level in levels]
    for labels in (map(_label, levels), map(repr, values)):
        if len(named := dict(zip(labels, values, strict=True))) == len(values):
            return named
    raise InputError(
        f"Two levels of the grid's factor {factor} differ, but would have one name. Name the arms "
        f'in a dict, as {{"low": ee.Arm({factor}=…), …}}.'
    )


def setting(factor: str, value: Any) -> str:
    """The intervention that sets a value. Dates, enums and dataclasses go as a user types them."""
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        value = to_jsonable_python(value, fallback=str)
    return f"{factor}={value!r}"


def spelled_out(design: str, steps: int) -> list[str]:
    """An intervention for each of `steps` values of each `LOW..HIGH` in it."""
    found = next((each for each in _RANGE.finditer(design) if each[1]), None)
    if found is None:
        return [design]
    if not 2 <= steps <= _MOST_DESIGNS:
        raise InputError(f"steps={steps} cannot be used: give from 2 to {_MOST_DESIGNS}.")
    before, after = design[: found.start()], design[found.end() :]
    values = np.linspace(float(found[1]), float(found[2]), steps)
    texts = [
        f"{before}{value:.10g}{rest}" for value in values for rest in spelled_out(after, steps)
    ]
    if len(texts) > _MOST_DESIGNS:
        raise InputError(f"{design} makes over {_MOST_DESIGNS} designs. Give fewer --steps.")
    return texts


def _listed(given: Any) -> list[Any]:
    is_lone = isinstance(given, str | bytes | Mapping | BaseModel) or hasattr(given, "columns")
    if is_lone or not isinstance(given, Iterable) or getattr(given, "ndim", 1) == 0:
        return [given]
    # The order of a set of texts changes from one process to the next, and so would the control.
    if isinstance(given, set | frozenset) and not all(isinstance(v, int | float) for v in given):
        return sorted(given, key=repr)
    return list(given)


def _plain(value: Any) -> Any:
    if isinstance(value, np.floating):
        return float(str(value))  # through its text, so that a float32's 0.1 stays 0.1
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    if type(value) is dict:
        return {_plain(key): _plain(each) for key, each in value.items()}
    return value


def _same(one: Any, other: Any) -> bool:
    """True is not 1 here, and tables, whose `==` gives a table, are only themselves."""
    if one is other or hasattr(one, "columns") or hasattr(other, "columns"):
        return one is other
    return isinstance(one, bool) == isinstance(other, bool) and (one == other) is True


def _label(level: Any) -> str:
    """NumPy's steps leave noise, as in 0.30000000000000004. Python's own floats stand as given."""
    value = _plain(level)
    return f"{float(f'{value:.12g}') if isinstance(level, np.floating) else value}"
