"""Distance travelled, by agent and mode."""

import pandas as pd

from econevents.analysis.sources import NoTableError, Source, by_period
from econevents.engine.times import Time


def journeys(source: Source) -> pd.DataFrame:
    """A row for each trip that went anywhere: `time`, `agent`, `mode`, `distance_m`, `fare`."""
    return source.keep("journeys", lambda: _journeys(source))


def _journeys(source: Source) -> pd.DataFrame:
    try:
        rows = source.played("journeys", time=int, agent=str, mode=str, distance_m=float, fare=int)
    except NoTableError:
        rows = _walks(source)
    else:
        rows = _with_earlier_walks(source, rows)
    return rows[rows["distance_m"] > 0]


def _walks(source: Source) -> pd.DataFrame:
    return source.played("trips", time=int, agent=str, distance_m=float).assign(mode="walk", fare=0)


def _with_earlier_walks(source: Source, rides: pd.DataFrame) -> pd.DataFrame:
    """The part that records rides may have joined at a fork, before which everyone walked."""
    try:
        walks = _walks(source)
    except NoTableError:
        return rides
    if rides.empty:
        return walks
    return pd.concat([walks[walks["time"] < rides["time"].min()], rides], ignore_index=True)


def distance(source: Source, every: Time) -> pd.DataFrame:
    groups = by_period(journeys(source), every).groupby(["time", "agent", "mode"], as_index=False)
    table = groups.agg(
        trips=("distance_m", "size"), distance_m=("distance_m", "sum"), fare=("fare", "sum")
    )
    return table.assign(fare=table["fare"] / source.minor_units)
