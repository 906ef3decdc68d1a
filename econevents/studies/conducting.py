"""Running a study, or what is left of it, and writing its results."""

import logging
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from econevents.discovery import load
from econevents.engine.errors import InputError, ScenarioError, UnrepeatableError, unknown
from econevents.engine.files import PARTIAL, write_file
from econevents.engine.times import When
from econevents.minds.llm.estimating import Estimate
from econevents.minds.llm.settings import LLM
from econevents.runs.claiming import discard, require_unused
from econevents.runs.studies import (
    CONFIRMATION,
    Plan,
    Replication,
    StudyFolder,
    is_study,
    last_access,
    replication_path,
)
from econevents.simulation import Simulation, Source
from econevents.studies import executors
from econevents.studies.choosing import confirmation_of
from econevents.studies.designs import Study
from econevents.studies.planning import Job, check_names, prepare
from econevents.studies.progress import Show, progress_bar, without_notes
from econevents.studies.replications import started
from econevents.studies.results import StudyResult
from econevents.studies.resuming import resuming
from econevents.studies.workers import Files, Workers, check_count

log = logging.getLogger("econevents")


def run_study(
    scenario: Source,
    study: str | Study,
    *,
    out: str | Path,
    seeds: int | None = None,
    futures: int | None = None,
    until: When | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    models: Sequence[str] = (),
    llm: LLM | None = None,
    progress: Callable[[int, int], object] | None = None,
    private: Collection[str] = (),
    measure_only: bool = False,
    **params: Any,
) -> StudyResult:
    """Run one of a scenario's studies into `out`. Running it again resumes it.

    If it is stopped, by a cap or Ctrl-C, the replications that were finished are still reported.
    Inputs named in `private` stay out of the folder, and are given again to resume it. With
    `measure_only`, all replications but the first leave out the tables that no reading needs.
    """
    private = [private] if isinstance(private, str) else private
    ask = partial(job_for, scenario, study, seeds, futures, until, models, params)
    job = keeping_private(ask, private, Path(out))
    return conduct(job.planning(measure_only=measure_only), out, workers, scheduler, llm, progress)


def conduct(
    job: Job,
    out: str | Path,
    workers: int,
    scheduler: str | None,
    llm: LLM | None,
    progress: Show | None = None,
) -> StudyResult:
    root = Path(out).absolute()
    check_count(workers)
    llm = llm or LLM.as_before(last_access(root))  # once, so that one cap covers the confirmation
    job = resuming(job, StudyFolder(root)) if is_study(root) else job
    check_names(job)
    is_new = _claim(root, job.plan)
    try:
        with FileLock(root / ".lock", timeout=0):
            folder = StudyFolder(root)
            todo = [each for each in job.plan.replications() if not folder.is_done(each)]
            with _reported(root):
                with progress_bar("Replications", progress) as show:
                    _replicate(
                        job, folder, todo, _execute(job, todo, root, workers, scheduler, llm), show
                    )
                if plan := confirmation_of(folder):
                    again = replace(job, plan=plan)
                    conduct(again, root / CONFIRMATION, workers, scheduler, llm, progress)
    except Timeout:
        raise InputError(f"Another process is running the study in {root}. Wait for it.") from None
    except (InputError, ScenarioError):
        # Nothing was gained or bought, and the mended command will have another plan.
        if (
            is_new
            and not any(root.glob("runs/*/*/readings.parquet"))
            and not llm.spent_usd
            and not any(root.rglob("tape.sqlite"))
        ):
            shutil.rmtree(root)
        raise
    return StudyResult(root)


def _replicate(
    job: Job, folder: StudyFolder, todo: list[Replication], work: Iterator[None], show: Show
) -> None:
    is_proven = not todo and (folder.path / "effects.csv").exists()
    is_proven = is_proven or _prove(job, folder, job.plan.is_whole)
    for done, _ in enumerate(work, 1):
        is_proven = is_proven or _prove(job, folder, job.plan.is_whole)
        show(done, len(todo))
    if not is_proven:  # the whole one has failed
        _prove(job, folder, folder.is_done)
    _show_failures(folder)


@contextmanager
def _reported(root: Path) -> Iterator[None]:
    """Write the results of what is finished, however the study ends, unless they are unsound."""
    try:
        yield
    except UnrepeatableError:
        for name in ("effects.csv", "assumptions.csv", "ranking.csv", "report.html"):
            (root / name).unlink(missing_ok=True)
        raise
    except BaseException:
        StudyResult(root).write()
        raise
    StudyResult(root).write()


def _prove(job: Job, folder: StudyFolder, will_do: Callable[[Replication], bool]) -> bool:
    """Check that the control of one finished replication repeats itself. False if there is none."""
    from econevents.proving import require_repeatable

    plan = job.plan
    if (first := next(filter(folder.is_done, filter(will_do, plan.replications())), None)) is None:
        return False
    path, private = folder.run(first, plan.control).path, job.private_inputs(plan.control)
    control = Simulation.open(path, job.scenario, **private)
    require_repeatable(control._recipe, control._folder, plan.at, plan.until)
    return True


def _show_failures(folder: StudyFolder) -> None:
    failed = [each for each in folder.plan.replications() if folder.status(each)[0] == "failed"]
    if failed:
        path = replication_path(folder.path, failed[0]) / "failure.txt"
        log.warning(
            "%d of the replications failed. The first, as in %s:\n%s",
            len(failed),
            path,
            path.read_text(encoding="utf-8", errors="replace"),
        )


def job_for(
    scenario: Source,
    study: str | Study,
    seeds: int | None,
    futures: int | None,
    until: When | None,
    models: Sequence[str],
    params: dict[str, Any],
    private: Collection[str] = (),
) -> Job:
    loaded = load(scenario)
    if isinstance(study, str) and study not in loaded.studies:
        raise unknown("study", study, loaded.studies)
    design = loaded.studies[study] if isinstance(study, str) else study
    chosen: dict[str, Any] = {"seeds": seeds, "futures": futures, "until": until}
    design = replace(design, **{key: value for key, value in chosen.items() if value is not None})
    return prepare(loaded, design, models, params, private)


def keeping_private(
    ask: Callable[[Collection[str]], Job], private: Collection[str], out: Path
) -> Job:
    """The job that `ask` gives. What a study in `out` has kept private stays so."""
    earlier = StudyFolder(out).plan.private if is_study(out) else []
    job = ask(private)
    for name in earlier:
        if all(values.get(name) is None for values in job.params.values()):
            raise InputError(
                f"The input {name} is private, so it is not in {out}. Supply it with "
                f"--set {name}=FILE."
            )
    return ask(earlier) if earlier and not private else job


def _claim(root: Path, plan: Plan) -> bool:
    """Write the plan, or find the same one there. True if it is new."""
    if not is_study(root):
        require_unused(root)
        for leftover in root.glob(PARTIAL):
            leftover.unlink()
        write_file(root / "study.json", plan.model_dump_json(indent=2).encode())
        return True
    earlier = StudyFolder(root).plan
    if changed := [
        name for name, value in plan if value != getattr(earlier, name) and name != "hash"
    ]:
        raise InputError(
            f"{root} holds a study with another plan ({', '.join(changed)}). Repeat the first "
            "command to resume it, or choose another --out."
        )
    return False


def _execute(
    job: Job,
    todo: list[Replication],
    root: Path,
    workers: int,
    scheduler: str | None,
    llm: LLM,
) -> Iterator[None]:
    if job.uses_model and (scheduler or workers > 1):
        log.warning("With a model, the study runs in this process, where one budget covers it all.")
    if job.uses_model or not (scheduler or workers > 1):
        if job.uses_model and not llm.replay_only:
            write_file(root / "access.json", llm.access().model_dump_json().encode())
        for replication in todo:
            with without_notes() if replication != todo[0] else nullcontext():
                executors.attempt(job, replication, root, llm)
            yield
        return
    with Workers(executors.Remotely(job), workers, scheduler) as pool:
        for replication, files in pool.each(todo):
            _receive(replication_path(root, replication), files)
            yield


def _receive(folder: Path, files: Files) -> None:
    for earlier in [path for path in folder.glob("*") if path.is_dir()]:
        discard(earlier)  # an earlier attempt's, which this one replaces
    (folder / "failure.txt").unlink(missing_ok=True)
    # What vouches for other files is written after them.
    for name in sorted(files, key=lambda n: (n == "readings.parquet", n.endswith("run.json"))):
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"A worker sent the file {name}, which is outside the study.")
        write_file(folder / name, files[name])


def estimate_study(job: Job, llm: LLM) -> Estimate:
    """Each arm of the first seed as if it shared no reply, times the number of replications."""
    plan = job.plan
    first, arms = plan.replications()[0], []
    for name in plan.arms:
        recipe = job.recipe(name, first, job.do[name])
        arms.append(Simulation._of(started(job, recipe, None)).estimate(plan.until, llm=llm))
    return Estimate.total(arms * len(plan.replications()))
