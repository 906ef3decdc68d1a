"""A column of dates or of times since the start, as people write them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time

from econevents.engine.errors import InputError
from econevents.engine.times import seconds
from econevents.tables.numerals import ascii_digits

_CLOCK = re.compile(r"(.+?)[ T](\d{1,2}):(\d\d)(?::(\d\d)(?:\.0+)?)?")
_EITHER_ORDER = re.compile(r"(\d{1,2}) (\d{1,2}) (\d{4})")
_QUARTER = re.compile(r"(\d{4}) ?q([1-4])|q([1-4]) (\d{4})")
_EXCEL_DAYS = range(20_001, 60_000)
_COMPACT = re.compile(r"((?:1[89]|2[01])\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")
_SPELLINGS = (
    *("%Y %m %d", "%Y %m", "%Ym%m", "%m %Y", "%Y"),
    *("%d %b %Y", "%b %d %Y", "%b %Y", "%Y %b", "%d %B %Y", "%B %d %Y", "%B %Y", "%Y %B"),
)


def read_dates(cells: Mapping[str, str], day_first: bool | None) -> list[datetime]:
    """`cells` are by the name of their row. 03/04/2020 needs `day_first`, or another to tell."""
    orders = {
        first: [_date(text, first) for text in cells.values()]
        for first in ((True, False) if day_first is None else (day_first,))
    }
    fitting = [[each for each in dates if each] for dates in orders.values() if all(dates)]
    if not fitting:
        dates = max(orders.values(), key=lambda dates: sum(map(bool, dates)))
        row, text = [*cells.items()][dates.index(None)]
        if text.isascii() and text.isdigit() and len(text) == 5 and int(text) in _EXCEL_DAYS:
            raise InputError(
                f"In {row}, {text!r} cannot be read as a date. It looks like a spreadsheet's count "
                "of days: format the column as dates, and save it again."
            )
        raise InputError(
            f"In {row}, {text!r} cannot be read as a date like the others. Write dates as "
            "2020-03-24, months as 2020-03, and years with four digits."
        )
    for (row, text), one, other in zip(cells.items(), fitting[0], fitting[-1], strict=True):
        if one != other:
            raise InputError(
                f"In {row}, {text!r} could be {one.day} {one:%B} or {other.day} {other:%B}, and "
                "no other date settles it. Add the option day_first=true or day_first=false, or "
                f"write it as {one:%Y-%m-%d}."
            )
    return fitting[0]


def _date(text: str, day_first: bool) -> datetime | None:
    text, clock = ascii_digits(text).strip(), time()
    with suppress(ValueError):
        if timed := _CLOCK.fullmatch(text):
            text, clock = timed[1], time(int(timed[2]), int(timed[3]), int(timed[4] or 0))
        words = " ".join(re.split(r"[\s/.,\-]+", text.lower())).strip().replace("sept ", "sep ")
        if day := _day(words, day_first):
            return datetime.combine(day, clock)
    return None


def _day(words: str, day_first: bool) -> date | None:
    if found := _EITHER_ORDER.fullmatch(words):
        first, second, year = map(int, found.groups())
        return date(year, second, first) if day_first else date(year, first, second)
    if found := _COMPACT.fullmatch(words):
        return date(int(found[1]), int(found[2]), int(found[3] or 1))
    if found := _QUARTER.fullmatch(words):
        return date(int(found[1] or found[4]), 3 * int(found[2] or found[3]) - 2, 1)
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            return datetime.strptime(words, spelling).date()
    return None


def read_times(cells: Mapping[str, str]) -> list[int] | None:
    """Seconds since the start, if any cell is a time such as 14d, or all are whole seconds."""
    times: dict[str, int | None] = dict.fromkeys(cells)
    for row, text in cells.items():
        with suppress(InputError):
            times[row] = seconds(text)
    if all(text.isascii() and text.isdigit() for text in cells.values()):
        numbers = [int(text) for text in cells.values()]
        if all(1800 <= n <= 2200 or _COMPACT.fullmatch(str(n)) for n in numbers):
            return None
        if all(n in _EXCEL_DAYS for n in numbers) and any(n % 60 for n in numbers):
            return None  # how Excel counts days, and no date to anyone else
        if any(0 < number < 600 for number in numbers):
            raise InputError(
                "The times are bare numbers, which would be seconds. Give each a unit, such as "
                "14d or 3mo."
            )
        return numbers
    if all(each is None for each in times.values()):
        return None
    for row, each in times.items():
        if each is None:
            raise InputError(
                f"In {row}, {cells[row]!r} is not a time like the others, such as 14d."
            )
    return [each for each in times.values() if each is not None]
