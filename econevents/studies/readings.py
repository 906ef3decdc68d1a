"""What the arms of one replication measured."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from econevents.engine.files import write_file
from econevents.runs.studies import READING_COLUMNS, Plan, Replication, is_noise_floor
from econevents.simulation import Simulation
from econevents.studies.designs import Measure

if TYPE_CHECKING:
    import pandas as pd


def write_readings(
    folder: Path,
    plan: Plan,
    replication: Replication,
    arms: Mapping[str, Simulation],
    measure: Measure | None,
) -> None:
    """`readings.parquet` is written last, and marks the replication as done."""
    write_file(folder / "readings.parquet", read_arms(plan, arms, measure).to_parquet())


def read_arms(plan: Plan, arms: Mapping[str, Simulation], measure: Measure | None) -> pd.DataFrame:
    import pandas as pd

    rows = []
    groups = _groups(plan, arms)
    for name, arm in arms.items():
        rows += [(name, *row) for row in (*_metrics(plan, arm), *_outcomes(plan, arm, groups))]
        control = arms[plan.arms[name].control or plan.control]
        for metric, result in (measure(arm, control) if measure else {}).items():
            by_time = result if isinstance(result, Mapping) else {plan.until: result}
            rows += [(name, metric, "all", int(t), float(value)) for t, value in by_time.items()]
    return pd.DataFrame(rows, columns=READING_COLUMNS).astype({"time": int, "value": float})


def _metrics(plan: Plan, arm: Simulation) -> Iterator[tuple[Any, ...]]:
    definitions, readings = arm._folder.info.metric_definitions, arm.table("metrics")
    at_fork = arm._folder.info.metrics_at_fork
    for time, metric, unit, value in readings.itertuples(index=False, name=None):
        label = f"{metric}[{unit}]" if isinstance(unit, str) else metric
        if time >= plan.at and (label in plan.outcomes or metric in plan.outcomes):
            yield label, "all", time, value - at_fork.get(label, 0) * definitions[metric].cumulative


def _groups(plan: Plan, arms: Mapping[str, Simulation]) -> list[pd.Series]:
    """Ways to divide the agents, the same for all arms: as they were in the control at the fork."""
    import pandas as pd

    from econevents.analysis.groups import groups

    baseline = arms[plan.control].table("baseline").set_index("agent")
    divisions = [pd.Series("all", baseline.index)]
    divisions += [groups(baseline, name).map(partial(_label, name)) for name in plan.by]
    if plan.treated:
        table, column = plan.treated
        chosen = {
            name: {*arm.table(table)[column]}
            for name, arm in arms.items()
            if not is_noise_floor(name)
        }
        chosen = {name: agents for name, agents in chosen.items() if agents}
        # Arms that treat different agents each divide them in their own way.
        differ = len(set(map(frozenset, chosen.values()))) > 1
        for name, agents in list(chosen.items())[: None if differ else 1]:
            labels = ["treated" if agent in agents else "untreated" for agent in baseline.index]
            divisions.append(pd.Series(labels, baseline.index) + f" in {name}" * differ)
    return divisions


def _label(attribute: str, value: object) -> str:
    return f"{attribute}={value:g}" if isinstance(value, float) else f"{attribute}={value}"


def _outcomes(plan: Plan, arm: Simulation, divisions: list[pd.Series]) -> Iterator[tuple[Any, ...]]:
    agents, before = (arm.table(name).set_index("agent") for name in ("agents", "baseline"))
    for outcome in arm._folder.info.outcomes:
        if outcome in plan.outcomes and outcome in agents:
            values = agents[outcome].reindex(before.index).dropna()
            for division in divisions:
                for group, mean in values.groupby(division).mean().items():
                    yield outcome, group, plan.until, mean
