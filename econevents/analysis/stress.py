"""Stress scores over time, across agents."""

import pandas as pd

from econevents.analysis.sources import Source, by_period
from econevents.engine.times import Time


def stress(source: Source, every: Time) -> pd.DataFrame:
    rows = by_period(source.played("stress", time=int, agent=str, score=str, value=float), every)
    # Each agent's mean first, so that the percentiles tell agents apart, and not times of day.
    groups = rows.groupby(["time", "score", "agent"])["value"].mean().groupby(["time", "score"])
    columns = {
        "agents": groups.count(),
        "mean": groups.mean(),
        "p10": groups.quantile(0.1),
        "p90": groups.quantile(0.9),
    }
    return pd.DataFrame(columns).reset_index()
