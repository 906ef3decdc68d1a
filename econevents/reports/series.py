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
        """Their value and ours where the two are compared, with totals counted from the fork."""
        theirs, ours = (
            arm.get(self.compared_at, math.nan)
            - (arm.get(self.counted_from, 0.0) if series.info.cumulative else 0.0)
            for arm in (series.theirs, series.ours)
        )
        return float(theirs), float(ours)

    def by_unit(self) -> dict[str, pd.DataFrame]:
        """For each metric that has units, `ours` and `theirs` by unit at the last reading."""
        time = self.compared_at or self.info.time
        arms = {
            arm: table[(table["time"] == time) & table["unit"].notna()]
            .groupby(["metric", "unit"], sort=False)["value"]
            .last()
            for arm, table in (("ours", self.ours), ("theirs", self.theirs))
            if arm == "ours" or self.compared_at
        }
        both = pd.DataFrame(arms).reindex(columns=["ours", "theirs"])
        return {str(name): rows.droplevel(0) for name, rows in both.groupby(level=0, sort=False)}


def _period(readings: pd.DataFrame) -> int:
    """The time between readings. Only the last gap can be shorter."""
    gaps = readings["time"].drop_duplicates().sort_values().diff().dropna()
    return int(gaps.iloc[0]) if len(gaps) else 1
