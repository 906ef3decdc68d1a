"""Whether a run's folder holds what its replay gave: every row, and all that run.json states."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import pandas as pd

from econevents.analysis.comparison import DESCRIPTIVE, Divergence, earliest, first_difference
from econevents.engine.census import CLASS
from econevents.runs.environment import earlier_code, is_native, parent_code, tolerance
from econevents.runs.reading import Run, classes_of


def unlike_its_replay(run: Run, again: Run) -> str | None:
    if divergence := next(filter(None, _rows(run, again)), None):
        return f"the run (first) and its replay (second) part {divergence}"
    return next(_fields(run, again), None)


def _rows(run: Run, again: Run) -> Iterator[Divergence | None]:
    names = set(run.table_names()) - DESCRIPTIVE
    if not earlier_code(run.info):  # later code may record more
        names |= set(again.table_names()) - DESCRIPTIVE
    else:
        names -= run.info.roles.tables_for("notes").keys()
    names -= {*run.info.left_out}
    # A span at a time, between checkpoints, to bound the memory.
    times = sorted({0, *(mark.time for mark in run.marks), run.info.time + 1})
    for start, end in pairwise(times):
        yield earliest(run, again, names, start, end, tolerance(run.info))
    yield _differ("pulses", run, run.table("pulses"), again.table("pulses"))
    for name in sorted({"accounts", "stocks"} - {*run.info.left_out}):
        ours, theirs = (each.table(name).sort_values(["time", "account"]) for each in (run, again))
        yield _differ(name, run, ours, theirs)
    yield _metrics("metrics", run, run.table("metrics"), again.table("metrics"))
    for name in ("baseline", "agents"):
        yield _agents(name, run, run.table(name), again.table(name))


def _differ(name: str, run: Run, ours: pd.DataFrame, theirs: pd.DataFrame) -> Divergence | None:
    return first_difference(name, ours, theirs, tolerance(run.info))


def _metrics(name: str, run: Run, ours: pd.DataFrame, theirs: pd.DataFrame) -> Divergence | None:
    if earlier := earlier_code(run.info) if name == "metrics" else parent_code(run.info):
        # What earlier code did not measure is missing until later code first did.
        first = ours.groupby("metric")["time"].min().to_dict()
        if not run.is_sealed:
            first |= dict.fromkeys(run.info.metric_definitions, 0)
        is_later = theirs["time"] > max(earlier.values())
        theirs = theirs[is_later | (theirs["time"] >= theirs["metric"].map(first).astype(float))]
    return _differ(name, run, ours, theirs)


def _agents(name: str, run: Run, ours: pd.DataFrame, theirs: pd.DataFrame) -> Divergence | None:
    if earlier_code(run.info):
        if CLASS not in ours:
            theirs = theirs.assign(kind=classes_of(theirs))
        theirs = theirs[[column for column in ours if column in theirs]]
    return _differ(name, run, ours, theirs)


def _fields(run: Run, again: Run) -> Iterator[str]:
    ours, theirs = (each.info.model_dump(mode="json") for each in (run, again))
    names = ["digest", "currency", "minor_units", "pulse", "metrics", "metrics_at_fork"]
    if is_native(run.info, 0):
        names += ["parts", "params", "lineage", "metric_definitions", "outcomes", "controls"]
        names += ["roles", "start_date"]
    else:
        for info in (ours, theirs):
            info["metric_definitions"] = {
                name: [definition[key] for key in ("money", "cumulative", "kinds")]
                for name, definition in info["metric_definitions"].items()
            }
        names.append("metric_definitions")
    near = tolerance(run.info)
    for name in names:
        a, b = ours[name], theirs[name]
        if isinstance(a, dict):
            yield from _entries(name, a, b, a if earlier_code(run.info) else a | b, near)
        elif a != b:
            yield f"run.json has {name} = {str(a)[:200]}, and the replay {str(b)[:200]}"


def _entries(
    name: str,
    ours: Mapping[str, Any],
    theirs: Mapping[str, Any],
    keys: Mapping[str, Any],
    near: float,
) -> Iterator[str]:
    for key in keys:
        a, b = ours.get(key), theirs.get(key)
        is_near = type(a) is type(b) is float and math.isclose(a, b, rel_tol=near, abs_tol=near)
        if a != b and not is_near:
            if isinstance(a, dict) and isinstance(b, dict):  # the smallest difference comes first
                yield from _entries(f"{name}[{key}]", a, b, a | b, 0)
            yield f"run.json has {name}[{key}] = {a!r}, and the replay {b!r}"


def parent_end(run: Run) -> int:
    """The second that a fork's parent had reached."""
    tables = map(run.parent_table, ("metrics", "agents"))
    return max((int(t["time"].max()) for t in tables if t is not None and len(t)), default=0)


def unlike_its_parent(run: Run, again: Run) -> str | None:
    for name, compare in (("metrics", _metrics), ("agents", _agents)):
        if (stored := run.parent_table(name)) is None:
            return f"parent/{name}.parquet is gone"
        if divergence := compare(f"parent/{name}", run, stored, again.table(name)):
            return f"the stored parent (first) and its replay (second) part {divergence}"
    return None
