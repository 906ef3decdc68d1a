"""A run's metrics by calendar period."""

from datetime import date

import numpy as np
import pandas as pd

from econevents.engine.errors import InputError, unknown
from econevents.engine.measuring import label_of
from econevents.engine.times import DAY, GIVE_START_DATE, date_at
from econevents.runs.reading import Run

_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


def by_period(run: Run, start: date | None, period: str) -> pd.DataFrame:
    """What a total added between two readings is shared evenly over the time between them."""
    if period not in _PERIODS:
        raise unknown("period", period, _PERIODS)
    if start is None:
        raise InputError(f"Calendar periods need dates, and the run has none. {GIVE_START_DATE}")
    end, readings = run.info.time, run.table("metrics")
    periods = pd.period_range(start, date_at(start, max(0, end - 1)), freq=_PERIODS[period])
    starts = (periods.start_time - pd.Timestamp(start)).total_seconds()
    edges = np.array([0, *starts[1:], end])
    columns: dict[str, np.ndarray] = {"days": np.diff(edges) / DAY}
    labels = [*map(label_of, readings["metric"], readings["unit"])]
    for label, rows in readings.groupby(np.array(labels), sort=False):
        times, values = rows["time"].to_numpy(), rows["value"].to_numpy()
        definition = run.info.metric_definitions.get(rows["metric"].iloc[0])
        if definition and definition.cumulative:
            columns[str(label)] = np.diff(np.interp(edges, times, values, left=0))
        else:
            # A reading at midnight on the 1st is the last of the month before.
            within = np.searchsorted(edges, times) - 1
            means = pd.Series(values).groupby(within).mean()
            columns[str(label)] = means.reindex(range(len(periods))).to_numpy()
    return pd.DataFrame(columns, periods.rename(period))
