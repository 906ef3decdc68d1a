"""Who gains and who loses: effects on agents' outcomes, by what the agents were beforehand."""

from collections.abc import Mapping, Sequence

import pandas as pd

from econevents.analysis.estimates import SIDES, paired
from econevents.analysis.measures import quintiles
from econevents.engine.errors import InputError, unknown
from econevents.runs.reading import classes_of

COUNTS = [
    *("agents", "unmatched"),
    *("exits_control", "exits_treated", "entries_control", "entries_treated"),
]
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
        return baseline[column].dropna().groupby(classes_of(baseline)).transform(quintiles)
    raise unknown("attribute", attribute, [*baseline, *(name + _FIFTHS for name in numbers)])


def group_labels(baseline: pd.DataFrame, attribute: str) -> pd.Series:
    """Each agent's group as tables name it, such as `tenure=tenant`."""
    return groups(baseline, attribute).map(
        lambda x: f"{attribute}={x:g}" if isinstance(x, float) else f"{attribute}={x}"
    )


def attrition(
    before: pd.DataFrame, after: pd.DataFrame, sides: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """The `COUNTS` that each agent adds to, given whether it has a value in each arm, a column.

    An agent exits if it had a value before the change and has none after, and enters if it is the
    other way round. A side that has several arms gets their mean.
    """
    counts = pd.DataFrame({"agents": after.all(axis=1)})
    counts["unmatched"] = after.any(axis=1) & ~counts["agents"]
    for name, moved in (("exits", before & ~after), ("entries", after & ~before)):
        for side, arms in sides.items():
            counts[f"{name}_{side}"] = moved[list(arms)].mean(axis=1)
    return counts.astype(float)


def effects_by(
    outcomes: pd.DataFrame, baseline: pd.DataFrame, labels: pd.Series, *, exact: bool = False
) -> pd.DataFrame:
    """The effect on each outcome in the groups that `labels` give to its rows, and the attrition.

    Only agents of the `baseline` with a value in both arms are compared. They are averaged within
    each group and future first: the future, not the agent, is the replication.
    """
    if outcomes.empty:
        raise InputError("The scenario has no outcomes by agent. Declare one with @ee.outcome.")
    rows = outcomes.assign(group=labels).dropna(subset="group")
    had = pd.Series(False, rows.index)
    for name in baseline.columns.intersection(list(rows["outcome"].unique())):
        had |= (rows["outcome"] == name) & rows["agent"].isin(baseline[name].dropna().index)
    counts = attrition(
        pd.DataFrame(dict.fromkeys(SIDES, had)),
        rows[SIDES].notna(),
        {side: [side] for side in SIDES},
    )
    counts["agents"] *= rows["agent"].isin(baseline.index)
    rows = rows.assign(**{side: rows[side].where(counts["agents"] > 0) for side in SIDES})
    rows = rows.join(counts)[had | counts.any(axis=1)]
    keys = ["outcome", "group"]
    means = rows.groupby([*keys, "future"])[SIDES].mean().reset_index()
    table = paired(means.assign(exact=exact), keys).set_index(keys).drop(columns="unpaired")
    return table.join(rows.groupby(keys)[COUNTS].sum() / outcomes["future"].nunique())
