"""The run that a report sets beside its own, and how far the two can be compared."""

from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd

from econevents.engine.errors import InputError
from econevents.reports.words import duration, moment
from econevents.runs.reading import Run, RunInfo


@dataclass(frozen=True)
class Control:
    name: str
    metrics: pd.DataFrame
    agents: pd.DataFrame | None
    """By id. None unless they are the run's own agents, counted at the same second."""
    fork: int | None
    """When the two part, or None if they share no past."""
    notes: list[str]


def agents_of(run: Run, table: str = "agents") -> pd.DataFrame:
    if table not in run.table_names():
        return pd.DataFrame(columns=["kind", "time"])
    return run.table(table).set_index("agent")


def names_of(run: Run) -> dict[str, str]:
    """By id, for the agents that have a name."""
    names = agents_of(run).reindex(columns=["name"])["name"].dropna().astype(str)
    return {str(agent): name for agent, name in names.items() if name}


def numbers(agents: pd.DataFrame, column: str) -> pd.Series:
    """An attribute of the agents that have it as a number. Any scenario may use any name."""
    if column not in agents:
        return pd.Series(dtype=float)
    values = pd.to_numeric(agents[column], errors="coerce").astype(float)
    return values[values.abs() < float("inf")]


def control_of(run: Run, against: Run | None) -> Control | None:
    """`against` if it is given, or else what a fork remembers of its parent."""
    if against is not None:
        return _other(run.info, against)
    metrics, agents = run.parent_table("metrics"), run.parent_table("agents")
    if metrics is None or not run.info.lineage:
        return None
    fork = run.info.lineage[-1]
    times = [*metrics["time"], *(() if agents is None else agents["time"])]
    end = int(max(times, default=run.info.time))
    notes = _ending("parent", end, run.info.time, fork["time"])
    if fork["future"]:
        notes.append("The fork has other luck than its parent, which adds to every difference.")
    comparable = agents.set_index("agent") if agents is not None and end == run.info.time else None
    return Control("parent", metrics, comparable, fork["time"], notes)


def _other(ours: RunInfo, against: Run) -> Control:
    against.require_closed()
    theirs = against.info
    if ours.currency != theirs.currency:
        raise InputError(
            f"{against.path} counts in {theirs.currency} and this run in {ours.currency}, so their "
            "figures cannot be subtracted. Choose a run in the same currency."
        )
    shared = [name for name in ours.params if name in theirs.params]
    unlike = [f"{n}={theirs.params[n]!r}" for n in shared if ours.params[n] != theirs.params[n]]
    same_agents = (ours.seed, ours.inputs) == (theirs.seed, theirs.inputs)
    pairs = zip_longest(ours.lineage, theirs.lineage)
    parted = [fork["time"] for pair in pairs if pair[0] != pair[1] for fork in pair if fork]
    fork = min(parted) if parted and same_agents and not unlike else None
    changes = [text for each in theirs.lineage for text in each["interventions"]]
    notes = [
        f"The other run is of {theirs.scenario}, with seed {theirs.seed}"
        + "".join(f", {text}" for text in [*unlike, *changes])
        + f". Its digest begins {theirs.digest[:12]}.",
        *_ending("other run", theirs.time, ours.time, fork),
    ]
    if not same_agents:
        notes.append("Its seed or its inputs differ, so agents are not compared one by one.")
    agents = agents_of(against) if same_agents and theirs.time == ours.time else None
    return Control("other run", against.table("metrics"), agents, fork, notes)


def _ending(name: str, theirs: int, ours: int, fork: int | None) -> list[str]:
    if theirs == ours:
        return []
    ends = f"The {name}'s record ends {moment(theirs)}, and this run's {moment(ours)}."
    if min(theirs, ours) <= (fork or 0):
        return [f"{ends} Nothing after they part can be compared: run both to the same later time."]
    return [
        f"{ends} Metrics are compared within the first {duration(min(theirs, ours))} only. Agents "
        "are counted at the end of a run, so they are not compared."
    ]
