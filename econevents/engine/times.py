"""Simulated time is whole seconds from the start. People write it as `14d` or `1d7h13m5s`."""

import re
from numbers import Integral

from econevents.engine.errors import InputError

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
MONTH = 30 * DAY
FOREVER = 1 << 62

Time = int | str

_UNITS = {"y": 12 * MONTH, "mo": MONTH, "w": WEEK, "d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
_TERM = re.compile(rf"([0-9]{{1,10}})({'|'.join(_UNITS)})", re.IGNORECASE | re.ASCII)


def seconds(time: Time) -> int:
    """The seconds in a time such as `"90m"` or `"1d7h"`. A whole number is seconds already."""
    if isinstance(time, str):
        text = time.replace(" ", "")
        if text == "0" or (text and not _TERM.sub("", text)):
            terms = _TERM.findall(text)
            if "M" in text:
                _refuse_months_or_minutes(time, terms)
            return sum(int(count) * _UNITS[unit.lower()] for count, unit in terms)
    elif isinstance(time, Integral) and not isinstance(time, bool) and time >= 0:
        return int(time)
    raise InputError(
        f"{time!r} is not a time. Write whole numbers with a unit (s, m, h, d, w, mo, y), "
        "such as 90m, 14d or 1d12h."
    )


def _refuse_months_or_minutes(time: str, terms: list[tuple[str, str]]) -> None:
    """M is months in pandas and ISO 8601. Only its place can make it minutes, as in 1H30M."""
    units = [unit.lower() for _, unit in terms]
    for place, (count, unit) in enumerate(terms):
        is_minutes = {"mo", "w", "d", "h"} & {*units[:place]} or units[place + 1 :] == ["s"]
        if unit == "M" and not is_minutes:
            raise InputError(
                f"In the time {time!r}, {count}M could be months or minutes. Write {count}mo for "
                f"months, or {count}m for minutes."
            )


def time_text(time: int) -> str:
    """The inverse of `seconds`, in days and smaller units, or in years where they are whole."""
    if time and time % _UNITS["y"] == 0:
        return f"{time // _UNITS['y']}y"
    terms = []
    for unit in "dhms":
        count, time = divmod(time, _UNITS[unit])
        if count:
            terms.append(f"{count}{unit}")
    return "".join(terms) or "0s"
