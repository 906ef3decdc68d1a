"""A series as a run follows it: a value for each second, and the seconds at which it changes."""

from __future__ import annotations

import json
import logging
import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from hashlib import sha256
from itertools import accumulate, count, pairwise
from typing import Any

from econevents.engine.errors import InputError
from econevents.engine.times import FOREVER, GIVE_START_DATE, MONTH, date_at, moment_text, seconds
from econevents.tables.series import Points, Series

log = logging.getLogger("econevents")

# A table is one of observations, whose gaps are refused, if this many of its steps are alike.
_EVEN_SHARE, _FEWEST_EVEN = 0.75, 4
Knot = tuple[int, Any]


@dataclass(frozen=True)
class Schedule:
    """Each value holds from its time until the next. None is a gap, and marks the end."""

    name: str
    times: list[int]
    values: list[Any]
    interpolate: bool = False
    repeat: bool = False
    start_date: str | None = None
    """If the table had dates."""

    @cached_property
    def key(self) -> str:
        return sha256(json.dumps(self.plain()).encode()).hexdigest()[:12]

    @cached_property
    def begins(self) -> int:
        """The second of its first value."""
        rows = zip(self.times, self.values, strict=True)
        return -FOREVER if self.repeat else next(time for time, value in rows if value is not None)

    def plain(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def _start(self) -> date | None:
        return date.fromisoformat(self.start_date) if self.start_date else None

    @cached_property
    def _known(self) -> tuple[list[int], list[Any], Iterator[Knot]]:
        return [], [], self._knots()

    def __getstate__(self) -> dict[str, Any]:
        return self.plain()

    def _knots(self) -> Iterator[Knot]:
        rows = list(zip(self.times, self.values, strict=True))
        if not self.repeat:
            yield from rows
            return
        (first, _), (end, _) = rows[0], rows.pop()
        year = [row for row in rows if row[0] < (self._shifted(first, 1) or end)]
        for years in range(-max(0, first // (12 * MONTH) + 1), 0):
            yield from self._all_shifted(year, years)
        yield from rows
        year = [row for row in rows if row[0] >= (self._shifted(end, -1) or first)]
        for years in count(1):
            yield from self._all_shifted(year, years)

    def _all_shifted(self, rows: list[Knot], years: int) -> list[Knot]:
        return [
            (at, value) for time, value in rows if (at := self._shifted(time, years)) is not None
        ]

    def _shifted(self, time: int, years: int) -> int | None:
        """None for a 29 February that the other year lacks."""
        if (start := self._start) is None:
            return time + years * 12 * MONTH
        then = date_at(start, time)
        try:
            return _since(start, then.replace(year=then.year + years))
        except ValueError:
            return None

    def _around(self, time: int) -> tuple[Knot, Knot]:
        """The last knot up to `time`, and the first after it."""
        times, values, more = self._known
        while (not times or times[-1] <= time) and (knot := next(more, None)):
            times.append(knot[0])
            values.append(knot[1])
        at = bisect_right(times, time)
        before = (times[at - 1], values[at - 1]) if at else (-FOREVER, None)
        return before, (times[at], values[at]) if at < len(times) else (FOREVER, None)

    def at(self, time: int, pulse: int) -> Any:
        (since, value), (until, following) = self._around(time)
        if not self.interpolate or None in (value, following):
            return value
        step = max(since, time - time % pulse)
        return value + (following - value) * (step - since) / (until - since)

    def next_change(self, time: int, pulse: int) -> int:
        until = self._around(time)[1][0]
        is_moving = self.interpolate and until < FOREVER
        return min(until, time - time % pulse + pulse) if is_moving else until

    def gap(self, start: int, end: int) -> tuple[int, int] | None:
        """The first span without a value between two seconds."""
        while start < end:
            (_, value), (until, _) = self._around(start)
            if value is None:
                return start, until
            start = until
        return None

    def gap_error(self, parameter: str, start: int, end: int) -> InputError:
        when = moment_text(start, self._start)
        if end == FOREVER:
            return InputError(
                f"{self.name} has values for {parameter} only until {when}, and the run goes on "
                "past that. End it sooner, add rows, or give the option repeat or gaps=hold."
            )
        return InputError(
            f"{self.name} has no value for {parameter} from {when} to "
            f"{moment_text(end, self._start)}. Fill it in, or give the option gaps=hold."
        )


def _since(start: date, then: datetime) -> int:
    return round((then - date_at(start, 0)).total_seconds())


def schedule_of(series: Series, points: Points, start: date | None) -> Schedule:
    """Mark the gaps and the end, and turn totals into rates and scale them as the options say."""
    name = points.name
    is_dated = isinstance(points.times[0], datetime)
    if is_dated and start is None:
        raise InputError(f"{name} has dates, and the run has none. {GIVE_START_DATE}")
    knots, is_even = _with_gaps(*_from_month_starts(points))
    if not is_even and (series.totals_per or series.repeat):
        raise InputError(
            f"{name}: its rows are unevenly spaced, so their periods are unknown. Give it a row "
            "for each period, or leave out the options totals_per and repeat."
        )
    times = [_since(start, t) if start and isinstance(t, datetime) else t for t, _ in knots]
    values = [value for _, value in knots]
    spans = [b - a for a, b in pairwise(times)]
    if series.totals_per:
        length = seconds(series.totals_per)
        values = [v and v * length / span for v, span in zip(values, [*spans, 1], strict=True)]
    if series.gaps == "hold":
        values = [*accumulate(values[:-1], lambda last, v: last if v is None else v), values[-1]]
    if series.mean is not None:
        values = _scaled(series, name, times, values, start if is_dated else None)
    if series.gaps == "hold":
        if values[-1] is None and not series.repeat:
            times, values = times[:-1], values[:-1]
    elif not is_even and len(times) > 1:
        log.warning(
            "%s is unevenly spaced. Each value holds until the next, and the last for good. "
            "The option gaps=hold says that this is meant.",
            name,
        )
    dated = start.isoformat() if start and is_dated else None
    schedule = Schedule(name, times, values, series.interpolate, series.repeat, dated)
    if series.repeat and times[-1] < (schedule._shifted(times[0], 1) or times[-1]):
        raise InputError(f"{name} covers less than a year, so it cannot repeat each year.")
    return schedule


def _from_month_starts(points: Points) -> tuple[list[Any], list[Any]]:
    """Monthly data that is dated by each month's last day, as pandas does, is for that month."""
    times: list[Any] = points.times
    if len(times) > 1 and all(
        isinstance(t, datetime) and (t + timedelta(1)).day == 1 for t in times
    ):
        steps = [12 * (b.year - a.year) + b.month - a.month for a, b in pairwise(times)]
        if min(steps) and _is_even(steps):
            times = [_months_on(time + timedelta(1), -min(steps)) for time in times]
    return times, points.values


def _with_gaps(times: list[Any], values: list[Any]) -> tuple[list[tuple[Any, Any]], bool]:
    """If the rows are evenly spaced, a blank follows each that has no next one on time."""
    rows = list(zip(times, values, strict=True))
    by_month = isinstance(times[0], datetime) and len({(t.day, t.time()) for t in times}) == 1
    by_month = by_month and times[0].day <= 28
    places = [12 * t.year + t.month for t in times] if by_month else times
    steps = [b - a for a, b in pairwise(places)]
    if not _is_even(steps):
        return rows, False
    step = min(steps)
    ends = [_months_on(time, step) if by_month else time + step for time in times]
    blanks = [(end, None) for end in sorted({*ends} - {*times})]
    knots = sorted([*rows, *blanks], key=lambda knot: knot[0])
    while knots[-2][1] is None:  # months yet to come are the end, and no gap
        knots.pop()
    return knots, True


def _is_even(steps: list[Any]) -> bool:
    alike = steps.count(min(steps)) if steps else -1
    return alike == len(steps) or alike >= max(_FEWEST_EVEN, _EVEN_SHARE * len(steps))


def _months_on(time: datetime, months: int) -> datetime:
    year, month = divmod(12 * time.year + time.month - 1 + months, 12)
    return time.replace(year=year, month=month + 1)


def _scaled(
    series: Series, name: str, times: list[int], values: list[Any], start: date | None
) -> list[Any]:
    """Each value counts for as long as it holds. The last of an uneven table has no end."""
    since, until = times[0], max(times[-1], times[0] + 1)
    if series.mean_in and start is None:
        raise InputError(f"{name} has no dates, so it has no year {series.mean_in}.")
    if series.mean_in and start:
        since, until = (_since(start, datetime(series.mean_in + n, 1, 1)) for n in (0, 1))
    counted = [
        (value, span)
        for value, first, last in zip(values, times, [*times[1:], FOREVER], strict=True)
        if value is not None and (span := min(last, until) - max(first, since)) > 0
    ]
    total = math.fsum(value * span for value, span in counted)
    if not total:
        within = f" in {series.mean_in}" if series.mean_in else ""
        raise InputError(
            f"{name} has no values{within} but zeros, so it cannot be scaled to a mean."
        )
    factor = (series.mean or 0) * sum(span for _, span in counted) / total
    return [None if value is None else value * factor for value in values]
