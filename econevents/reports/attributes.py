"""The agents that maps show. A scenario may use the same names for something else."""

import pandas as pd

from econevents.reports.arms import numbers
from econevents.runs.reading import Run, classes_of


def has_town(run: Run) -> bool:
    """Whether the folder holds a street map. A scenario's own `map` parameter may be any file."""
    stored = run.info.inputs.get("map")
    return stored is not None and (stored.file or "").endswith(".map")


def located(agents: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Two coordinates, of the agents that have both as numbers."""
    return pd.DataFrame({c: numbers(agents, c).reindex(agents.index) for c in (x, y)}).dropna()


def businesses(agents: pd.DataFrame) -> pd.DataFrame:
    """The `lon`, `lat`, `name` and `category` of those that have premises."""
    sites = located(agents[classes_of(agents) == "business"], "lon", "lat")
    return _with_texts(sites, agents, name=sites.index.to_series(), category="other")


def settlements(agents: pd.DataFrame) -> pd.DataFrame:
    """The `x_km`, `y_km`, `name` and `group` of those that have a place in a region."""
    sites = located(agents, "x_km", "y_km")
    return _with_texts(sites, agents, name=sites.index.to_series(), group="")


def _with_texts(
    rows: pd.DataFrame, agents: pd.DataFrame, **blanks: pd.Series | str
) -> pd.DataFrame:
    texts = agents.reindex(rows.index, columns=[*blanks]).astype(object).fillna("").astype(str)
    return rows.assign(**{c: texts[c].mask(texts[c] == "", blank) for c, blank in blanks.items()})
