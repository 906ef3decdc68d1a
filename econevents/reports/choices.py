"""What a study with an objective chose, and whether fresh luck bore that out."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from econevents.analysis.contrasts import estimate_study
from econevents.analysis.rankings import finalists, ranking
from econevents.reports import words
from econevents.reports.blocks import Cell, Section, Table
from econevents.reports.units import quantity
from econevents.reports.words import number
from econevents.runs.studies import Objective, StudyFolder


def aim(goal: Objective) -> str:
    """As in `the most welfare where tenure=tenant, for at most 1,000 of transferred`."""
    text = f"the {'most' if goal.sign > 0 else 'least'} {goal.metric}"
    text += f" where {goal.group}" * (goal.group != "all")
    return text + (
        "" if goal.budget is None else f", for at most {number(goal.budget)} of {goal.cost}"
    )


def verdict(folder: StudyFolder, ranked: pd.DataFrame) -> tuple[bool | None, str]:
    """Whether the winner is confirmed, or None if it has not been tried, and the same in words."""
    plan, goal, best = folder.plan, folder.plan.objective, finalists(ranked)
    if goal is None or not best:
        return (
            None,
            "The arms cannot be ranked: too few runs have a value of the objective and the cost.",
        )
    if len(best) == 1:
        return None, f"Nothing but “{best[0]}” is within the budget."
    fresh, (winner, second) = "seeds" if plan.seeds > 1 else "futures", best
    said = f"The best is “{winner}”, with a chance of {ranked['chance_best'].iloc[0]:.0%}."
    if (again := folder.confirmation()) is None or len(again.used()) < 2:
        return None, f"{said} It has yet to be tried on fresh {fresh}."
    table = estimate_study(again)
    table = table[table["time"] == plan.until].set_index(["contrast", "metric", "group"])

    def row(arm: str, other: str, metric: str, group: str) -> Any:
        return table.reindex([(f"{arm} vs {other}", metric, group)]).iloc[0]

    lead = row(winner, second, goal.metric, goal.group)
    # Where luck never changed the difference there is no interval, and the sign is all there is.
    ends = ["low", "high"] if math.isfinite(lead["low"]) else ["estimate"]
    is_ahead, said, cost = bool((goal.sign * lead[ends] > 0).all()), f"{said} On fresh {fresh} ", 0
    if winner != plan.control:
        said += (
            f"its effect is {interval(row(winner, plan.control, goal.metric, goal.group))}, and "
        )
        cost = row(winner, plan.control, goal.cost, "all")["estimate"]
    said += f"it differs from “{second}” by {interval(lead)}"
    if cost > goal.limit:
        return False, f"{said}. But it costs {number(cost)}, over the budget: not confirmed."
    return is_ahead, f"{said}: {'confirmed' if is_ahead else 'not confirmed'}."


def interval(row: Any) -> str:
    """An estimate, as in `+1.20 (0.90 to 1.50)`."""
    cell = _cell(row)
    return f"{cell.text} ({cell.detail})" if cell.detail else cell.text


def _cell(row: Any) -> Cell:
    places = words.decimals([row["estimate"], row["low"], row["high"]])
    span = words.between(row["low"], row["high"], places)
    return Cell(number(row["estimate"], places, signed=True), span)


def choice_sections(folder: StudyFolder) -> Iterator[Section]:
    if (goal := folder.plan.objective) is None:
        return
    ranked, rows = ranking(folder), []
    for _, each in ranked.iterrows():
        chance = Cell(f"{each['chance_best']:.0%}", bar=each["chance_best"])
        cost = Cell(number(each["cost"]), "" if each["within_budget"] else "over budget")
        gain = Cell("0") if each["arm"] == folder.plan.control else _cell(each)
        rows.append([each["arm"], gain, chance, *[cost] * bool(goal.cost)])
    shown = quantity(goal.metric, folder.first_run().info, folder.plan.study)
    title = ", ".join(filter(None, [shown.title, shown.plain_unit]))
    columns = ["Arm", title, "Chance of being best", *["Cost"] * bool(goal.cost)]
    note = (
        "Against the control, with 95% intervals. The winner's figure here is flattered by its "
        "having won, so quote the fresh one, from the folder confirmation."
    )
    note += " The chance covers the assumptions too." * bool(folder.plan.draws)
    lead = f"The aim is {aim(goal)}. {verdict(folder, ranked)[1]}"
    yield Section("The choice", lead, [Table("", columns, rows, note)])
