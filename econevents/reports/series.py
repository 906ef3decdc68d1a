"""A run's metrics as series, lined up with those of the run beside it."""

import math
from dataclasses import dataclass

import pandas as pd

from econevents.reports.arms import Control
from econevents.runs.reading import MetricInfo, Run

_UNDEFINED = MetricInfo(doc="", money=False, cumulative=False, kinds=[])


@dataclass(frozen=True)
class Series:
    """One metric of the whole economy. Both arms are indexed by time."""

    name: str
    info: MetricInfo
    ours: pd.Series
    theirs: pd.Series


class Readings:
    def __init__(self, run: Run, control: Control | None) -> None:
        self.info = run.info
        self.ours = run.table("metrics")
        theirs = self.ours.head(0) if control is None else control.metrics
        self.period = max(_period(self.ours), _period(theirs))
        # A reading that only they have, such as their last, would look like a difference.
        self.theirs = theirs[theirs["time"].isin(self.ours["time"])]
        shared = [int(time) for time in self.theirs["time"].unique()]
        fork = (control and control.fork) or 0
        self.compared_at = max((time for time in shared if time > fork), default=None)
        """The last reading that both have, if it comes after they part."""
        self.counted_from = max((time for time in shared if time <= fork), default=0)
        """A fork can fall between readings, and totals then count from the one before."""

    def definition(self, name: str) -> MetricInfo:
        return self.info.metric_definitions.get(name, _UNDEFINED)

    def series(self) -> list[Series]:
        whole = self.ours[self.ours["unit"].isna()]
        found = set(whole["metric"])
        names = dict.fromkeys([*self.info.metric_definitions, *whole["metric"].unique()])
        return [
            Series(n, self.definition(n), self._values(self.ours, n), self._values(self.theirs, n))
            for n in sorted(names, key=lambda name: not self.definition(name).leads)
            if n in found
        ]

    def _values(self, table: pd.DataFrame, name: str) -> pd.Series:
        rows = table[(table["metric"] == name) & table["unit"].isna()]
        values = rows.groupby("time")["value"].last().reindex(sorted(table["time"].unique()))
        if self.definition(name).cumulative:
            # A total is zero until its part joins, and in an arm that it never joins.
            values = values.mask(values.ffill().isna(), 0.0)
        return values.astype(float)

    def per_period(self, totals: pd.Series) -> pd.Series:
        """What each whole period added, by the time at which it ends.

        A last part of a period is left out. It would look like a slump as it stands, and scaling
        it up would pass off a night as a whole day.
        """
        return totals.reindex(range(0, self.info.time + 1, self.period)).diff()

    def ending(self, series: Series) -> tuple[float, float]:
        """Their value and ours at the last reading of both, with totals counted from the fork."""
        theirs, ours = (
            arm.get(self.compared_at, math.nan)
            - (arm.get(self.counted_from, 0.0) if series.info.cumulative else 0.0)
            for arm in (series.theirs, series.ours)
        )
        return float(theirs), float(ours)

    def since_fork(self, series: Series) -> tuple[float, float]:
        """What a total added in each arm, or any other metric's mean: one reading is no guide."""
        if series.info.cumulative:
            return self.ending(series)
        span = slice(self.counted_from + 1, self.compared_at)
        arms = pd.concat([series.theirs.loc[span], series.ours.loc[span]], axis=1)
        # Over the same times, unless one arm has no reading at all.
        theirs, ours = (shared if len(shared := arms.dropna()) else arms).mean()
        return float(theirs), float(ours)

    def by_unit(self) -> dict[str, pd.DataFrame]:
        """For each metric that has units, `ours` and `theirs` by unit.

        Beside another run they are as `since_fork` gives them, and else the last readings.
        """
        if not self.compared_at:
            arms = {"ours": _units_within(self.ours, self.info.time, self.info.time)}
        else:
            arms = {"ours": self._units_since(self.ours), "theirs": self._units_since(self.theirs)}
        both = pd.DataFrame(arms).reindex(columns=["ours", "theirs"])
        return {str(name): rows.droplevel(0) for name, rows in both.groupby(level=0, sort=False)}

    def _units_since(self, table: pd.DataFrame) -> pd.Series:
        start, end = self.counted_from, self.compared_at or 0
        means, before, after = (
            _units_within(table, *span) for span in ((start + 1, end), (start, start), (end, end))
        )
        added = (after - before.reindex(after.index, fill_value=0.0)).reindex(means.index)
        is_total = [self.definition(name).cumulative for name, _ in means.index]
        return means.mask(pd.Series(is_total, means.index, bool), added)


def _units_within(table: pd.DataFrame, start: int, end: int) -> pd.Series:
    rows = table[table["time"].between(start, end) & table["unit"].notna()]
    return rows.groupby(["metric", "unit"], sort=False)["value"].mean().astype(float)


def _period(readings: pd.DataFrame) -> int:
    """The time between readings. Only the last gap can be shorter."""
    gaps = readings["time"].drop_duplicates().sort_values().diff().dropna()
    return int(gaps.iloc[0]) if len(gaps) else 1
