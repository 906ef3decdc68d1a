"""One replication of a study: where its arms start, and the folders that they fill."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from econevents.causal.interventions import Intervention
from econevents.causal.lineage import Recipe
from econevents.engine.errors import UnrepeatableError
from econevents.minds.llm.settings import LLM
from econevents.running import Runner
from econevents.runs.claiming import discard
from econevents.runs.reading import Run
from econevents.runs.studies import (
    Replication,
    replication_path,
)
from econevents.runs.tape import Tape
from econevents.simulation import Simulation
from econevents.starting import start_recipe
from econevents.studies.origins import digest_at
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


def started(job: Job, recipe: Recipe, out: Path | None, private: Collection[str] = ()) -> Runner:
    """With the replies of the run that the study starts from, so that none is bought again."""
    taped = Run(job.origin.run) if job.origin.run and job.uses_model else None
    return start_recipe(recipe, out, private=private, taped=taped)


def _start(job: Job, name: str, replication: Replication, path: Path, llm: LLM) -> Simulation:
    plan, arm = job.plan, job.plan.arms[name]
    future = arm.future_in(replication)

    def thinned(simulation: Simulation, like: Replication) -> Simulation:
        if not (plan.is_whole(like) or job.measure):  # which may read any table first
            thin(simulation._folder, plan)
        return simulation

    def build(out: Path, do: tuple[Intervention, ...]) -> Simulation:
        recipe = job.recipe(name, replication, do)
        return Simulation._of(started(job, recipe, out, job.private_inputs(name)))

    if plan.at == future == 0:
        return thinned(build(path, job.do[name]), replication)
    # Arms with the same parameters share one warm-up, and so do a seed's futures. The plan
    # cannot say which those are: it has only a file's name, which two files may share.
    first = next(
        other
        for other, each in plan.arms.items()
        if (job.params[other], each.series) == (job.params[name], arm.series)
    )
    shared = path.parent.parent / plan.warm_up(replication, first)
    base = _reopened(shared, job, name, lambda: build(shared, ()))
    if base.time < plan.at or base._folder.info.status != "finished":
        for other in sorted(shared.parent / plan.warm_up(replication, each) for each in plan.arms):
            if other != shared and other.exists():
                Tape(shared).inherit(Tape(other))
        first_future = plan.draw_of(replication) * plan.futures * (plan.seeds == 1)
        thinned(base, replication._replace(future=first_future)).run(plan.at, llm=llm)
    is_twin = replication.seed == job.origin.seed and not (plan.draws or arm.params)
    if job.origin.digest and is_twin and digest_at(base._folder, plan.at) != job.origin.digest:
        raise UnrepeatableError(
            "The run does not repeat itself here, so this would be the effect on another "
            "history. `econevents verify --replay` on the run says why."
        )
    return thinned(base.fork(plan.at, do=job.do[name], future=future, out=path), replication)
