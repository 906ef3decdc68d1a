"""The contained process, and the only place where a draft's module is imported.

It does one job in its working folder, and writes which checks passed to `result.json`.
"""

import json
import resource
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from econevents.authoring import checks
from econevents.authoring.plans import STUDY, Plan
from econevents.authoring.records import MODULE
from econevents.discovery import load
from econevents.engine.errors import InputError
from econevents.engine.files import write_file
from econevents.engine.scenario import Scenario
from econevents.minds.llm.settings import LLM
from econevents.runs.studies import StudyFolder
from econevents.simulation import Simulation
from econevents.studies.conducting import job_for
from econevents.studies.designs import Arm, Study
from econevents.studies.planning import Job
from econevents.studies.replications import replicate
from econevents.studies.results import StudyResult

TRIAL_SEED = 1_000_000
"""A study's seeds count from 0, so it has none of the trial's."""

Steps = Iterator[str | bool]
"""A check's name as it begins, and then whether it passed."""


def _prepared(scenario: Scenario, plan: Plan) -> Job:
    arms = {arm.name: Arm(*arm.do, **arm.params) for arm in plan.arms}  # type: ignore[arg-type]
    outcomes = [outcome.name for outcome in plan.outcomes]
    frozen = Study(
        STUDY, arms=arms, outcomes=outcomes, at=plan.at, until=plan.until, seeds=plan.seeds
    )
    ours, its = (job_for(scenario, each, None, None, None, (), {}) for each in (frozen, STUDY))
    wording = {"doc", "hash"}
    if its.measure or ours.plan.model_dump(exclude=wording) != its.plan.model_dump(exclude=wording):
        raise InputError("The module's study is not the frozen plan. Leave studies alone.")
    if ours.uses_model:
        raise InputError("A draft's agents follow rules. Give the parameter `model` no default.")
    return its


def _middle(job: Job) -> int:
    return job.plan.at or job.plan.until // 2


def trial(plan: Plan) -> Steps:
    yield checks.IMPORTS
    scenario = load(MODULE)
    yield True

    yield checks.NAMES
    job = _prepared(scenario, plan)
    yield True

    yield checks.RUNS
    runs = []
    # The control twice, and each arm on a seed of its own: no paired difference ever exists.
    for index, name in enumerate([job.plan.control, *job.plan.arms]):
        do, seed = job.plan.arms[name].do, TRIAL_SEED + index
        run = Simulation(scenario, seed=seed, out=f"runs/{index}", do=do, **job.params[name])
        runs.append(run.run(_middle(job)).run(job.plan.until))
    yield True

    yield checks.BOOKS
    yield all(run.verify() for run in runs)

    yield checks.ACT
    tables = ("actions", "transactions", "goods")
    yield any(
        len(run.table("agents")) and (run.table(name)["time"] > 0).any()
        for run in runs
        for name in tables
    )

    yield checks.MEASURED
    values = [{name: _values(run, name) for name in job.plan.outcomes} for run in runs]
    yield all(all(each.values()) for each in values)

    yield checks.VARY
    # In the control alone. To ask that arms differ would be to ask for an effect.
    yield any(len({*values[0][name], *values[1][name]}) > 1 for name in job.plan.outcomes)


def _values(run: Simulation, name: str) -> list[float]:
    """An outcome over time, or over agents. Empty if it has no value at the end."""
    if name in run._folder.info.outcomes:
        agents = run.table("agents")
        return list(agents[name].dropna()) if name in agents else []
    metrics = run.table("metrics")
    return list(metrics["value"][metrics["metric"] == name]) if name in run.metrics else []


def replay(plan: Plan) -> Steps:
    yield checks.REPLAY
    job = _prepared(load(MODULE), plan)
    # In the opposite order, which shows up state that a module keeps between runs.
    indexes = reversed(range(len(plan.arms) + 1))
    runs = [Simulation.open(f"runs/{index}", job.scenario) for index in indexes]
    yield all(run.verify(replay=True) for run in runs)

    yield checks.NULL_FORK
    forks = [(run, run.fork(_middle(job)).run(run.time)) for run in runs]
    yield all((run.digest, run.metrics) == (fork.digest, fork.metrics) for run, fork in forks)


def study(plan: Plan) -> Steps:
    yield checks.STUDY
    job, root = _prepared(load(MODULE), plan), Path("study").absolute()
    write_file(root / "study.json", job.plan.model_dump_json(indent=2).encode())
    for replication in job.plan.replications():
        if not StudyFolder(root).is_done(replication):
            replicate(job, replication, root, LLM(replay_only=True))
    yield True


def estimate(plan: Plan) -> Steps:
    """The module is not imported here, so it has no hand in the estimates or the report."""
    yield checks.ESTIMATES
    result = StudyResult("study")
    result.write()
    yield bool(result.verify())


def _described(error: BaseException, module: Path) -> dict[str, Any]:
    frames = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    message = str(error)
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno or 0))
        message = error.msg
    lines = [line for file, line in frames if file == str(module)]
    return {"kind": type(error).__name__, "message": message[:2000], "lines": lines[-4:]}


def _limit(time_s: int, memory: int, file: int) -> None:
    signal.alarm(time_s)  # in case the parent is killed, and cannot keep the time
    caps = {resource.RLIMIT_CPU: time_s, resource.RLIMIT_FSIZE: file, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":
        caps[resource.RLIMIT_AS] = memory
    for kind, cap in caps.items():
        hard = resource.getrlimit(kind)[1]
        least = cap if hard == resource.RLIM_INFINITY else min(cap, hard)
        resource.setrlimit(kind, (least, least))


def main(name: str, caps: str) -> None:
    _limit(*json.loads(caps))
    jobs: dict[str, Callable[[Plan], Steps]] = {
        job.__name__: job for job in (trial, replay, study, estimate)
    }
    path, plan = Path("result.json").absolute(), Path("plan.json").read_bytes()
    results: list[dict[str, Any]] = []
    try:
        for step in jobs[name](Plan.model_validate_json(plan)):
            if isinstance(step, str):
                results.append({"name": step})
            else:
                results[-1]["ok"] = bool(step)
            # At each step, so that the parent can tell where a killed process was.
            write_file(path, json.dumps(results).encode())
    except BaseException as error:  # noqa: BLE001  # the module may raise anything, or exit
        results[-1] |= {"ok": False, "error": _described(error, path.with_name(MODULE))}
        traceback.clear_frames(error.__traceback__)  # they may hold all the memory that there is
        write_file(path, json.dumps(results).encode())
        traceback.print_exception(error)


if __name__ == "__main__":
    main(*sys.argv[1:])
