"""Who gains and who loses: effects on agents' outcomes, by what the agents were beforehand."""

import pandas as pd

from econevents.analysis.estimates import paired
from econevents.analysis.measures import quintiles
from econevents.engine.errors import InputError, unknown

_FIFTHS = "_quintile"


def groups(baseline: pd.DataFrame, attribute: str) -> pd.Series:
    """Each agent's group. Agents that lack the attribute are left out."""
    if not isinstance(attribute, str):
        raise InputError(f"Group by one attribute at a time, not by {attribute!r}.")
    if attribute == "agent":
        return baseline.index.to_series()
    if attribute in baseline:
        return baseline[attribute].dropna()
    numbers = baseline.select_dtypes("number").columns
    if (column := attribute.removesuffix(_FIFTHS)) in numbers:
        known = baseline[["kind", column]].dropna()
        return known.groupby("kind")[column].transform(quintiles)
    raise unknown("attribute", attribute, [*baseline, *(name + _FIFTHS for name in numbers)])


def effects_by(outcomes: pd.DataFrame, baseline: pd.DataFrame, attribute: str) -> pd.DataFrame:
    """Average within each group and future first: the future, not the agent, is the replication."""
    if outcomes.empty:
        raise InputError("The scenario has no outcomes by agent. Declare one with @ee.outcome.")
    rows = outcomes.assign(group=outcomes["agent"].map(groups(baseline, attribute)))
    rows = rows.dropna(subset="group")
    cells = rows.groupby(["outcome", "group", "future"])
    means = cells[["control", "treated"]].mean().reset_index()
    table = paired(means, ["outcome", "group"]).set_index(["outcome", "group"])
    table["agents"] = rows.groupby(["outcome", "group"])["agent"].nunique()
    return table.rename_axis(["outcome", attribute])
