"""One run beside another: where they part, and who gained."""

from typing import Any

import pandas as pd

from econevents.analysis.comparison import first_divergence
from econevents.engine.times import moment_text
from econevents.reports.arms import agents_of, names_of, numbers
from econevents.reports.units import Quantity, quantity
from econevents.viewer.folders import Served
from econevents.viewer.forking import why_not_resumed

_RANKED = 10


def parting(run: Served, other: Served) -> dict[str, Any]:
    """`behind` is the run that ends first, with what keeps it from being run on, if anything."""
    if why := _unsettled(run, other):
        return {"time": None, "text": why, "behind": None}
    divergence = first_divergence(run, other)
    short, long = sorted((run, other), key=lambda each: each.time)
    end = f"{short.path.name} ends at {moment_text(short.time, short.info.start_date)}"
    if divergence:
        text = f"They part {divergence}"
    elif short.time == long.time:
        text = "They never part."
    elif short.time <= long.info.begins:
        text = f"There is nothing to compare yet: {end}, before the branch has begun to differ."
    else:
        text = f"They are the same until {end}."
    behind = {"run": run.root.id_of(short.path), "until": long.time, "why": why_not_resumed(short)}
    return {
        "time": divergence and divergence.time,
        "table": divergence and divergence.table,
        "text": text,
        "behind": behind if short.time < long.time else None,
    }


def _unsettled(*runs: Served) -> str | None:
    if killed := [run.path.name for run in runs if run.was_killed]:
        return f"{killed[0]} was cut short. They can be compared once it has been resumed."
    if any(run.is_running for run in runs):
        return "They can be compared once both have stopped."
    return None


def gains(run: Served, other: Served) -> dict[str, Any]:
    """For each outcome, the agents whose value at the end differs most from that in `other`."""
    if why := _unsettled(run, other) or _unmatched(run, other):
        return {"outcomes": [], "why": why}
    ours, theirs, names = agents_of(run), agents_of(other), names_of(run)
    present, found = agents_of(run, "baseline").index, []
    for name in run.info.outcomes:
        gained = (numbers(ours, name) - numbers(theirs, name)).reindex(present).dropna()
        if len(gained):
            found.append({"name": name} | _ranking(gained, quantity(name, run.info), names))
    if not found:
        return {"outcomes": [], "why": "No agent has an outcome, declared with @ee.outcome."}
    return {"outcomes": sorted(found, key=lambda each: -each["higher"] - each["lower"])}


def _unmatched(run: Served, other: Served) -> str | None:
    if (run.info.seed, run.info.inputs) != (other.info.seed, other.info.inputs):
        return "Their seeds or inputs differ, so they do not have the same agents."
    if run.time != other.time:
        return "Agents are counted at the end of a run, so run both to the same time."
    return None


def _ranking(gained: pd.Series, shown: Quantity, names: dict[str, str]) -> dict[str, Any]:
    up, down = gained[gained > 0].nlargest(_RANKED), gained[gained < 0].nsmallest(_RANKED)
    places, largest = shown.places(*up, *down), gained.abs().max()

    def rows(ranked: pd.Series) -> list[dict[str, Any]]:
        return [
            {"id": agent, "name": names.get(str(agent), agent), "length": abs(value) / largest}
            | {"text": shown.text(value, places, difference=True)}
            for agent, value in ranked.items()
        ]

    counts = {"higher": gained > 0, "lower": gained < 0, "same": gained == 0}
    lists = {"title": shown.title, "doc": shown.doc, "highest": rows(up), "lowest": rows(down)}
    return lists | {name: int(among.sum()) for name, among in counts.items()}
