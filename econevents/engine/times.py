"""Simulated time is whole seconds from the start. People write it as `14d`, or as a date."""

import re
from datetime import date, datetime, timedelta
from numbers import Integral

from econevents.engine.errors import InputError

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
MONTH = 30 * DAY
FOREVER = 1 << 62

Time = int | str
When = Time | date
"""A point in a run: the time since its start or, if it has a `start_date`, a date."""
GIVE_START_DATE = "Say when it begins, as in --set start_date=2019-01-01."

_UNITS = {"y": 12 * MONTH, "mo": MONTH, "w": WEEK, "d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
_TERM = re.compile(rf"([0-9]{{1,10}})({'|'.join(_UNITS)})", re.IGNORECASE | re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?)?)?", re.ASCII)
_LIKE_A_DATE = re.compile(r"\d+[./-]\d+[./-]\d+.*")


def moment(when: When, start: date | None) -> int:
    """The second of a run at a time since its start, or at a date such as `"2020-03-24"`."""
    if isinstance(when, str) and _DATE.fullmatch(text := when.strip()):
        try:
            when = datetime.fromisoformat(text + "-01" * (len(text) == len("2020-03")))
        except ValueError as error:
            raise InputError(f"{when!r} is not a date: {error}.") from None
    if not isinstance(when, date):
        if isinstance(when, str) and _LIKE_A_DATE.fullmatch(when.strip()):
            raise InputError(
                f"Cannot read {when!r}. Write a date as 2020-03-24 or 2020-03-24T08:00."
            )
        return seconds(when)
    then = when.replace(tzinfo=None) if isinstance(when, datetime) else date_at(when, 0)
    if start is None:
        raise InputError(f"{_date_text(then)} is a date, and the run has none. {GIVE_START_DATE}")
    if (since := round((then - date_at(start, 0)).total_seconds())) < 0:
        raise InputError(
            f"{_date_text(then)} is before the run begins, on {start}. Give a later date, or an "
            "earlier start_date."
        )
    return since


def date_at(start: date, time: int) -> datetime:
    """A run begins at midnight, and its clocks never change."""
    return datetime(start.year, start.month, start.day) + timedelta(seconds=time)


def _date_text(then: datetime) -> str:
    return then.isoformat().removesuffix(":00").removesuffix("T00:00")


def moment_text(time: int, start: date | None) -> str:
    """The inverse of `moment`."""
    return _date_text(date_at(start, time)) if start else time_text(time)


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
