"""OpenStreetMap's opening hours as seconds of a typical week."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from opening_hours import OpeningHours, State, validate

Hours = tuple[tuple[int, int], ...]

# An ordinary week in May, when seasonal businesses are more often open than not.
_MONDAY = datetime(2025, 5, 12)
_MINUTE = timedelta(minutes=1)
_DAY_MINUTES = 24 * 60
_COMMENT = re.compile(r'"[^"]*"')
_VAGUE_END = re.compile(r'\s*(?:unknown\s*(?:"\?")?|"\?")(?=\s*(?:$|[;,]))')
_STATED = re.compile(r"(:\d\d|/\d+|sunrise|sunset|dawn|dusk|[+)]|open|off|closed)$")
_EMPTY_RULE = re.compile(r"[;,]\s*(?=$|[;,])")


@lru_cache(maxsize=4096)
def weekly_hours(text: str) -> Hours | None:
    """The (open, close) spans in seconds from Monday 00:00.

    None if `text` is invalid, or is only a comment.
    """
    if not validate(text):
        return None
    # The library loses days when a fallback follows, so it is given each side of `||` alone.
    sides = map(_without_vague_rules, _COMMENT.sub('"?"', text).split("||"))
    if not (stated := [rules for rules in sides if validate(rules)]):
        return None
    is_open = _minutes(stated[0])
    may_open = np.ones_like(is_open)
    for earlier, fallback in pairwise(stated):
        # A fallback fills the gaps that earlier rules leave, but not their days off.
        may_open &= _minutes(f"24/7; {earlier}").any(axis=1, keepdims=True)
        is_open |= _minutes(fallback) & may_open
    changes = np.flatnonzero(np.diff(is_open.ravel(), prepend=False, append=False))
    return tuple((opens, closes) for opens, closes in (60 * changes).reshape(-1, 2).tolist())


def _without_vague_rules(rules: str) -> str:
    """A comment with no time of day, such as `Sa "by appointment"`, does not mean all day."""

    def settled(end: re.Match[str]) -> str:
        before = rules[: end.start()]
        if not before or before[-1] in ";,":
            return ""
        return end[0] if _STATED.search(before) else " off"

    return _EMPTY_RULE.sub("", _VAGUE_END.sub(settled, rules)).strip(" ;,")


def _minutes(rules: str) -> NDArray[np.bool_]:
    """Whether it is open, with a row for each day and a column for each minute."""
    is_open = np.zeros(7 * _DAY_MINUTES, dtype=bool)
    for start, end, state, _ in OpeningHours(rules).intervals(_MONDAY, _MONDAY + timedelta(days=7)):
        is_open[(start - _MONDAY) // _MINUTE : (end - _MONDAY) // _MINUTE] = state != State.CLOSED
    return is_open.reshape(7, _DAY_MINUTES)
