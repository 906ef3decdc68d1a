"""Which estimates may be published when an input is private.

A group's label or its mean may copy one row of a survey, even if many agents were drawn from that
row. So groups are left out unless they are fifths, kinds or the treated, or the author says so.
"""

import pandas as pd

from econevents.analysis.outcomes import WHOLE
from econevents.engine.errors import InputError
from econevents.publishing.recipes import PackageRecipe

FEWEST_AGENTS = 5


def publishable(table: pd.DataFrame, recipe: PackageRecipe) -> pd.DataFrame:
    """The rows of `effects.csv` that go in the package."""
    if not recipe.private:
        return table
    return table[(_undisclosed(table, recipe) == "") & ~_is_small(table)]


def withheld(table: pd.DataFrame, recipe: PackageRecipe) -> list[str]:
    """A sentence for each kind of row that `publishable` leaves out."""
    if not recipe.private:
        return []
    names, said = _undisclosed(table, recipe), []
    if listed := ", ".join(sorted({*names} - {""})):
        said.append(f"Results for each group of {listed} are left out, as one may be one record.")
    if (_is_small(table) & (names == "")).any():
        said.append(f"Results for groups of fewer than {FEWEST_AGENTS} agents are left out.")
    return said


def require_public_objective(table: pd.DataFrame, recipe: PackageRecipe) -> None:
    """A choice's ranking gives the effects on its objective and its cost, whatever their groups."""
    if not (recipe.private and recipe.study and (goal := recipe.study.objective)):
        return
    for metric, group in ((goal.metric, goal.group), (goal.cost, WHOLE)):
        rows = table[(table["metric"] == metric) & (table["group"] == group)]
        if len(rows) > len(publishable(rows, recipe)):
            fix = f"If that is safe to show, add --disclose {_undisclosed(rows, recipe).iloc[0]}."
            if _is_small(rows).any():
                fix = f"It has fewer than {FEWEST_AGENTS} agents, so choose by a larger group."
            raise InputError(
                f"The ranking gives the effect on {metric}{f' where {group}' * (group != WHOLE)}, "
                f"which may describe one record of a private input. {fix}"
            )


def _undisclosed(table: pd.DataFrame, recipe: PackageRecipe) -> pd.Series:
    """For each row, the attribute or metric whose groups need the author's word, if any."""
    parts = table["metric"].str.partition("[")
    names = parts[0].where(parts[1] != "", "")
    for attribute in recipe.study.by if recipe.study else ():
        if attribute != "kind" and not attribute.endswith("_quintile"):
            names = names.mask(table["group"].str.startswith(f"{attribute}="), attribute)
    return names.mask(names.isin(recipe.disclosed), "")


def _is_small(table: pd.DataFrame) -> pd.Series:
    agents = table["agents"].astype(float)
    return agents.groupby([table["metric"], table["group"]]).transform("min") < FEWEST_AGENTS
