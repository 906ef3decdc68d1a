"""One replication: its arms in turn, on one tape, and what they measured."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from econevents.engine.files import write_file
from econevents.minds.settings import LLM
from econevents.runs.reading import Run
from econevents.runs.studies import (
    READING_COLUMNS,
    Plan,
    Replication,
    is_noise_floor,
    replication_path,
)
from econevents.runs.tape import Tape
from econevents.simulation import Simulation
from econevents.studies.designs import Measure
from econevents.studies.planning import Job

if TYPE_CHECKING:
    import pandas as pd

_FUTURES_PER_LUCK = 1_000_000


def replicate(job: Job, replication: Replication, root: Path, llm: LLM) -> None:
    """Run what is left of it. `readings.parquet` is written last, and marks it as done."""
    plan, folder = job.plan, replication_path(root, replication)
    arms: dict[str, Simulation] = {}
    for name in plan.arms:
        path = folder / plan.arms[name].folder
        arm = _reopened(path, job, partial(_start, job, name, replication, path, llm))
        for earlier in list(arms.values())[-1:]:
            Tape(path).inherit(Tape(earlier.path))
        done = arm.time == plan.until and arm._folder.info.status == "finished"
        arms[name] = arm if done else arm.run(plan.until, llm=llm)
        arm._llm = llm  # a measure may put a survey
        arm._live = None  # only its tables are needed now
    write_file(folder / "readings.parquet", read_arms(plan, arms, job.measure).to_parquet())
    (folder / "failure.txt").unlink(missing_ok=True)


def _reopened(path: Path, job: Job, start: Callable[[], Simulation]) -> Simulation:
    if (
        (path / "run.json").is_file()
        and (path / "tables" / "baseline").is_dir()
        and Run(path).marks
    ):
        return Simulation.open(path, job.scenario)
    shutil.rmtree(path, ignore_errors=True)  # the study's own, and killed before it held anything
    return start()


def _start(job: Job, name: str, replication: Replication, path: Path, llm: LLM) -> Simulation:
    plan, arm = job.plan, job.plan.arms[name]
    future = replication.future + _FUTURES_PER_LUCK * arm.luck

    def build(out: Path, do: list[str]) -> Simulation:
        return Simulation(job.scenario, seed=replication.seed, out=out, do=do, **job.params[name])

    if plan.at == future == 0:
        return build(path, arm.do)
    # Arms with the same parameters share one warm-up, and so do a seed's futures. The plan
    # cannot say which those are: it has only a file's name, which two files may share.
    first = next(other for other in plan.arms if job.params[other] == job.params[name])
    shared = path.parent.parent / f"start-{plan.arms[first].folder}"
    base = _reopened(shared, job, lambda: build(shared, []))
    if base.time < plan.at or base._folder.info.status != "finished":
        for other in sorted(shared.parent.glob("start-*")):
            if other != shared:
                Tape(shared).inherit(Tape(other))
        base.run(plan.at, llm=llm)
    return base.fork(plan.at, do=arm.do, future=future, out=path)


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
