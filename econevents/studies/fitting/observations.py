"""From a user's table of observations to a fit's targets."""

import logging
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any, ClassVar, NamedTuple

from pydantic import AliasChoices, BaseModel, Field

from econevents.causal.interventions import parse
from econevents.causal.lineage import Recipe
from econevents.engine.errors import InputError, unknown
from econevents.engine.measuring import label_of
from econevents.engine.times import moment, moment_text
from econevents.runs.fits import Target
from econevents.studies.fitting import periods
from econevents.tables import Table
from econevents.tables.dates import read_dates, read_times

log = logging.getLogger("econevents")

MOST_TARGETS = 1000
_Date = date


class _Row(BaseModel):
    one_of: ClassVar[tuple[str, ...]] = ("time", "date")

    time: str | _Date | None = None
    date: str | _Date | None = None
    metric: str
    value: float | None
    se: float | None = Field(
        None, ge=0, validation_alias=AliasChoices("se", "std_error", "standard_error", "stderr")
    )
    group: str | None = Field(None, validation_alias=AliasChoices("group", "unit"))
    per: str | None = None
    do: str | None = None
    period: str | None = None


class _Seen(NamedTuple):
    when: Any
    place: str
    row: _Row


def read_targets(
    data: Any, base: Recipe, until: int | None, hold_out_from: int | None
) -> list[Target]:
    """By series, and in order of time. A row with no value is a missing observation."""
    table = Table.load(data, {})
    rows = table.read(_Row)
    if rows.rejected:
        raise table.error(rows.rejected)
    if rows.others:
        log.warning("%sThese columns are not read: %s.", table._heading, ", ".join(rows.others))
    try:
        by_series: dict[tuple[str, ...], list[_Seen]] = {}
        for seen in _with_times({table._place(row.line): row.value for row in rows.accepted}):
            by_series.setdefault(_names(seen, base), []).append(seen)
        targets = [
            target
            for names in sorted(by_series)
            for target in _series(names, by_series[names], base, until, hold_out_from)
        ]
        if not 0 < len(targets) <= MOST_TARGETS:
            raise InputError(
                f"It has {len(targets):,} values, and a fit takes from 1 to {MOST_TARGETS:,}. "
                + ("Add them up by week or by month." if targets else "Fill some in.")
            )
    except InputError as error:
        raise InputError(f"{table._heading}{error}") from None
    return targets


def _with_times(rows: dict[str, _Row]) -> Iterator[_Seen]:
    for has_time in (True, False):
        own = {place: row for place, row in rows.items() if (row.time is not None) == has_time}
        cells = {place: _text(row) for place, row in own.items()}
        if cells:
            try:
                times: Sequence[Any] = read_times(cells) or read_dates(cells, None)
            except InputError as error:  # a fit has no such option
                advice = "Add the option day_first=true or day_first=false, or write"
                raise InputError(str(error).replace(advice, "Write")) from None
            yield from map(_Seen, times, own, own.values())


def _text(row: _Row) -> str:
    return str(row.date if row.time is None else row.time)


def _names(seen: _Seen, base: Recipe) -> tuple[str, ...]:
    """The change, the metric, the group and the divisor."""
    row, scenario = seen.row, base.scenario
    metrics, outcomes = scenario._metrics(), scenario._members("outcome")
    metric, group = row.metric, "" if row.group in (None, "all") else str(row.group)
    try:
        if metric.partition("[")[0] not in metrics and metric not in outcomes:
            raise unknown("metric", metric, [*metrics, *outcomes])
        if row.per and row.per.partition("[")[0] not in metrics:
            raise unknown("metric", row.per, metrics)
        if metric.partition("[")[0] in metrics:
            metric, group = label_of(metric, group or None), ""
        elif group and "=" not in group:
            raise InputError(f"Write the group of {metric} as ATTRIBUTE=VALUE, not as {group!r}.")
        change = parse(row.do, scenario, 0, base.start_date).text if row.do else ""
    except InputError as error:
        raise InputError(f"In {seen.place}: {error}") from None
    return change, metric, group, row.per or ""


def _series(
    names: tuple[str, ...],
    rows: list[_Seen],
    base: Recipe,
    until: int | None,
    hold_out_from: int | None,
) -> Iterator[Target]:
    do, metric, group, per = names
    if len({type(seen.when) for seen in rows}) > 1:
        raise InputError(f"{metric} has both times and dates. Give it one kind.")
    rows, first = sorted(rows, key=lambda seen: seen.when), dict[Any, str]()
    for seen in rows:
        if first.setdefault(seen.when, seen.place) != seen.place:
            raise InputError(
                f"{metric} at {_text(seen.row)} is in both {first[seen.when]} and {seen.place}. "
                "Delete one."
            )
    try:
        spans = _spans(rows, base, [metric, per], is_effect=bool(do))
    except InputError as error:
        raise InputError(f"For {metric}, from {rows[0].place}: {error}") from None
    for seen, (start, end) in zip(rows, spans, strict=True):
        if seen.row.value is None:
            continue
        what = f"In {seen.place}, {metric} at {_text(seen.row)} is outside the run"
        if start < 0:
            begins = f"on {base.start_date}" if isinstance(seen.when, datetime) else "at 0"
            raise InputError(f"{what}, which begins {begins}. Delete it, or begin earlier.")
        if until is not None and end > until:
            shown = base.start_date if isinstance(seen.when, datetime) else None
            raise InputError(
                f"{what}, which ends at {moment_text(until, shown)}. Delete it, or give --until "
                f"{moment_text(end, shown)} or later."
            )
        # A time is held out from its own second on, and a date if any of its period is.
        last = end - isinstance(seen.when, datetime)
        yield Target(
            metric=metric,
            group=group,
            per=per,
            do=do,
            start=start,
            end=end,
            value=seen.row.value,
            se=seen.row.se,
            held_out=hold_out_from is not None and last >= hold_out_from,
        )


def _spans(
    rows: list[_Seen], base: Recipe, labels: list[str], *, is_effect: bool
) -> list[tuple[int, int]]:
    metrics = base.scenario._metrics()
    used = [metrics.get(label.partition("[")[0]) for label in labels]
    is_total = any(each and each.cumulative for each in used)
    times, lengths = [seen.when for seen in rows], [seen.row.period for seen in rows]
    if not isinstance(times[0], datetime):
        if is_effect and is_total:  # all that the change has added, as in effects.csv
            lengths = [length or f"{time}s" for length, time in zip(lengths, times, strict=True)]
        return list(zip(periods.timed(times, lengths, is_total=is_total), times, strict=True))
    if (first_day := base.start_date) is None:
        moment(times[0], None)  # which says how to give it one
    zero = datetime.fromisoformat(str(first_day))
    texts = [_text(seen.row) for seen in rows]
    return [
        (round((start - zero).total_seconds()), round((end - zero).total_seconds()))
        for start, end in periods.dated(times, texts, lengths, is_total=is_total)
    ]
