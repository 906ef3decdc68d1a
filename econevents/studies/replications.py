"""One replication of a study: where its arms start, and the folders that they fill."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from econevents.causal.interventions import Intervention
from econevents.minds.llm.settings import LLM
from econevents.runs.claiming import discard
from econevents.runs.reading import Run
from econevents.runs.studies import (
    Replication,
    replication_path,
)
from econevents.runs.tape import Tape
from econevents.simulation import Simulation
from econevents.studies.pairs import run_arms
from econevents.studies.planning import Job
from econevents.studies.readings import thin, write_readings


def replicate(job: Job, replication: Replication, root: Path, llm: LLM) -> None:
    """Run what is left of it."""
    plan, folder = job.plan, replication_path(root, replication)
    paths = {name: folder / arm.folder for name, arm in plan.arms.items()}
    starts = {
        name: partial(
            _reopened, path, job, name, partial(_start, job, name, replication, path, llm)
        )
        for name, path in paths.items()
    }
    arms = run_arms(starts, plan.until, llm)
    write_readings(folder, plan, replication, arms, job.measure)
    (folder / "failure.txt").unlink(missing_ok=True)


def _reopened(path: Path, job: Job, arm: str, start: Callable[[], Simulation]) -> Simulation:
    if (path / "run.json").is_file() and Run(path).info.has_begun:
        return Simulation.open(path, job.scenario, **job.private_inputs(arm))
    if path.exists():
        discard(path)  # the study's own, and killed before it held anything
    return start()


def _start(job: Job, name: str, replication: Replication, path: Path, llm: LLM) -> Simulation:
    plan, arm = job.plan, job.plan.arms[name]
    future = arm.future_in(replication)

    def thinned(simulation: Simulation, like: Replication) -> Simulation:
        if not (plan.is_whole(like) or job.measure):  # which may read any table first
            thin(simulation._folder, plan)
        return simulation

    def build(out: Path, do: tuple[Intervention, ...]) -> Simulation:
        do, private = job.series[name] + do, job.private_inputs(name)
        return Simulation(
            job.scenario,
            seed=replication.seed,
            out=out,
            do=do,
            private=[*private],
            **job.params[name],
        )

    if plan.at == future == 0:
        return thinned(build(path, job.do[name]), replication)
    # Arms with the same parameters share one warm-up, and so do a seed's futures. The plan
    # cannot say which those are: it has only a file's name, which two files may share.
    first = next(
        other
        for other, each in plan.arms.items()
        if (job.params[other], each.series) == (job.params[name], arm.series)
    )
    shared = path.parent.parent / f"start-{plan.arms[first].folder}"
    base = _reopened(shared, job, name, lambda: build(shared, ()))
    if base.time < plan.at or base._folder.info.status != "finished":
        for other in sorted(shared.parent.glob("start-*")):
            if other != shared:
                Tape(shared).inherit(Tape(other))
        thinned(base, replication._replace(future=0)).run(plan.at, llm=llm)
    return thinned(base.fork(plan.at, do=job.do[name], future=future, out=path), replication)
