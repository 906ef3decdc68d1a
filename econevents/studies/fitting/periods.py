"""The period that each observation of a series stands for, from its date and those beside it."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from pandas import DateOffset

from econevents.engine.errors import InputError
from econevents.engine.times import seconds

_DAY = DateOffset(days=1)
_CALENDAR = re.compile(r"\s*(\d{1,4})\s*(mo|y)\s*", re.IGNORECASE)
_SAY = "Say how long in a column `period`, such as 1d, 1w or 1mo."


def timed(times: Sequence[int], lengths: Sequence[str | None], *, is_total: bool) -> list[int]:
    """Where each period begins, which ends at its time. A level is read at that moment."""
    step, starts = _step(times), []
    for previous, time, length in zip([0, *times], times, lengths, strict=False):
        if length:
            starts.append(time - seconds(length))
        else:
            starts.append(time if not is_total else max(0, time - step) if step else previous)
        if is_total and starts[-1] == time:
            raise InputError(
                "A total's value is what was added in the period that ends at its time, and "
                "here that period is empty. Give the time at which the period ends."
            )
    return starts


def dated(
    dates: Sequence[datetime],
    texts: Sequence[str],
    lengths: Sequence[str | None],
    *,
    is_total: bool,
) -> list[tuple[datetime, datetime]]:
    """A date begins its period, but the last days of months end theirs."""
    in_months = len(dates) > 1 or bool(_CALENDAR.fullmatch(lengths[0] or ""))
    closes = in_months and all((each + timedelta(1)).day == 1 for each in dates)
    edges = [each + timedelta(closes) for each in dates]
    periods = []
    for edge, text, given in zip(edges, texts, lengths, strict=True):
        length = _given(given) if given else _spelled(text) or _spacing(edges)
        if length is None and is_total:
            raise InputError(f"Its dates do not tell how long a period each total covers. {_SAY}")
        length = _DAY if length is None else length
        periods.append((edge - length, edge) if closes else (edge, edge + length))
    return periods


def _given(text: str) -> DateOffset:
    """Beside dates, months and years are the calendar's."""
    if not seconds(text):
        raise InputError(f"A period cannot be {text}. {_SAY}")
    if found := _CALENDAR.fullmatch(text):
        return DateOffset(months=int(found[1]) * (12 if found[2].lower() == "y" else 1))
    return DateOffset(seconds=seconds(text))


def _spelled(text: str) -> DateOffset | None:
    """2019 is a year, 2019 Q1 a quarter, and 2019-03 or March 2019 a month."""
    if re.search(r"q[1-4]", text, re.IGNORECASE):
        return DateOffset(months=3)
    digits = sum(map(len, numbers := re.findall(r"\d+", text)))
    if text.strip().isdigit():
        return {4: DateOffset(years=1), 6: DateOffset(months=1)}.get(digits)
    named = re.search(r"[^\W\d]{3}", text) is not None
    return DateOffset(months=1) if len(numbers) + named == 2 else None


def _spacing(dates: Sequence[datetime]) -> DateOffset | None:
    if len(dates) > 1 and all(each == datetime(each.year, each.month, 1) for each in dates):
        months = [12 * each.year + each.month for each in dates]
        return DateOffset(
            months=math.gcd(*(later - earlier for earlier, later in pairwise(months)))
        )
    step = _step([round((each - dates[0]).total_seconds()) for each in dates])
    return DateOffset(seconds=step) if step else None


def _step(times: Sequence[int]) -> int | None:
    """The usual gap, if the others are only where rows are missing."""
    gaps = [later - earlier for earlier, later in pairwise(times)]
    step = min(gaps, default=0)
    is_regular = step and 2 * gaps.count(step) > len(gaps) and not any(g % step for g in gaps)
    return step if is_regular else None
