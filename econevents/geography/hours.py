"""OpenStreetMap's opening hours as seconds of a typical week."""

from datetime import datetime, timedelta
from functools import lru_cache

from opening_hours import OpeningHours, State, validate

Hours = tuple[tuple[int, int], ...]

# An ordinary week in May, when seasonal businesses are more often open than not.
_MONDAY = datetime(2025, 5, 12)
_SECOND = timedelta(seconds=1)


@lru_cache(maxsize=4096)
def weekly_hours(text: str) -> Hours | None:
    """The (open, close) spans in seconds from Monday 00:00, or None if `text` is invalid."""
    if not validate(text):
        return None
    spans: list[tuple[int, int]] = []
    for start, end, state, _ in OpeningHours(text).intervals(_MONDAY, _MONDAY + timedelta(days=7)):
        if state != State.CLOSED:
            opens, closes = (start - _MONDAY) // _SECOND, (end - _MONDAY) // _SECOND
            if spans and spans[-1][1] == opens:
                opens = spans.pop()[0]
            spans.append((opens, closes))
    return tuple(spans)
