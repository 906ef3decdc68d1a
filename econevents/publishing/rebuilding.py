"""Running a package's study or fit again from its recipe. This executes the package's code."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from econevents.causal.interventions import Intervention, parse_all, stored
from econevents.causal.lineage import Fork, Recipe
from econevents.discovery import load
from econevents.engine.errors import CheckError, InputError, unknown
from econevents.engine.files import write_file
from econevents.engine.inputs import Input
from econevents.engine.scenario import Scenario
from econevents.minds.llm.settings import LLM
from econevents.publishing.recipes import (
    BASE,
    RECIPE,
    SOURCE,
    TAPES,
    Files,
    PackageRecipe,
    gather_tapes,
)
from econevents.publishing.results import results_of
from econevents.runs.environment import versions
from econevents.runs.fits import FitFolder, FitInfo, FitPlan, Trial
from econevents.runs.reading import COPY_AGAIN
from econevents.runs.studies import CONFIRMATION, Plan, StudyFolder, is_study
from econevents.studies.choosing import confirmation_of
from econevents.studies.conducting import conduct
from econevents.studies.executors import attempt
from econevents.studies.fitting.searching import search
from econevents.studies.fitting.trials import Trials
from econevents.studies.origins import Origin
from econevents.studies.planning import Job
from econevents.studies.progress import progress_bar
from econevents.studies.workers import Workers, check_count

REBUILT = "reproduced"
_UNFINISHED = "unfinished"

Params = dict[str, Any]


def read_recipe(package: Path) -> PackageRecipe:
    try:
        return PackageRecipe.model_validate_json((package / RECIPE).read_bytes())
    except ValueError:
        raise InputError(f"{RECIPE} is damaged. {COPY_AGAIN}") from None


def rebuild(
    package: Path,
    recipe: PackageRecipe,
    inputs: Mapping[str, str],
    tapes: str | None = None,
    workers: int = 1,
) -> Files:
    """Write the runs, tables and figures under `reproduced`, and return the last two.

    `inputs` are the private files, and `tapes` a folder with any replies that were withheld.
    """
    check_count(workers)
    for name in sorted(inputs.keys() - recipe.private.keys()):
        raise unknown("private input", name, recipe.private)
    source, out = str(recipe.run.source), package / REBUILT
    scenario = load(package / SOURCE / source if source.lower().endswith(".py") else source)

    def params_of(arm: str, plain: Params) -> Params:
        values = {name: value for name, value in plain.items() if name in scenario.parameters}
        for name, each in recipe.inputs[arm].items():
            kept = each.file and Input(each.name, (package / each.file).read_bytes())
            values[name] = kept or inputs[name]
        values = scenario._resolve(values)
        for name, each in recipe.inputs[arm].items():
            if values[name].sha256 != each.sha256:
                raise InputError(
                    f"{each.file or inputs[name]} is not the file that was used as {name}."
                )
        return values

    folder: StudyFolder | FitFolder
    if plan := recipe.study:
        params = {name: params_of(name, plan.params | a.params) for name, a in plan.arms.items()}
        job = _job(recipe, plan, scenario, params)
        _begin(package)
        folder = _study(job, recipe, out / "study", Path(tapes or package / TAPES), workers)
    elif recipe.fit:
        lineage = tuple(Fork.read(fork, scenario) for fork in recipe.fit.lineage)
        base = Recipe(scenario, 0, params_of(BASE, recipe.fit.params), lineage)
        _begin(package)
        folder = _fit(recipe.fit, base, out / "fit", workers)
    else:
        raise InputError(f"{RECIPE} has no plan. {COPY_AGAIN}")
    _, files = results_of(folder, recipe)
    for name, data in files.items():
        write_file(out / name, data, sync=False)
    (out / _UNFINISHED).unlink()
    return files


def _begin(package: Path) -> None:
    """Earlier runs prove nothing, unless this same code was stopped while it made them."""
    seal, mark = sha256(repr(versions()).encode()), package / REBUILT / _UNFINISHED
    for path in sorted(path for name in ("recipe", "code") for path in (package / name).rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            seal.update(path.read_bytes())
    if not (mark.is_file() and mark.read_bytes() == seal.hexdigest().encode()):
        for name in ("study", "fit", "tables", "data", "figures"):
            if (earlier := package / REBUILT / name).exists():
                shutil.rmtree(earlier)
        write_file(mark, seal.hexdigest().encode())


def _job(recipe: PackageRecipe, plan: Plan, scenario: Scenario, params: dict[str, Params]) -> Job:
    def read(texts: list[str], time: int) -> tuple[Intervention, ...]:
        return parse_all([stored(text, recipe.series) for text in texts], scenario, time)

    # A study that was passed to run_study may only share its name with one of the scenario's.
    declared = scenario.studies.get(plan.study) if recipe.measures else None
    return Job(
        plan,
        scenario,
        params,
        declared.measure if declared else None,
        {name: read(arm.series, 0) for name, arm in plan.arms.items()},
        {name: read(arm.do, plan.at) for name, arm in plan.arms.items()},
        Origin(history=tuple(Fork.read(fork, scenario) for fork in plan.history)),
    )


def _study(job: Job, recipe: PackageRecipe, root: Path, tapes: Path, workers: int) -> StudyFolder:
    llm = LLM(replay_only=True, max_failed_share=1)
    if recipe.tapes != "none":
        if not any(tapes.rglob("tape.sqlite")):
            raise InputError(
                f"{tapes} holds no tape of a model's replies. Give the study's folder."
            )
        _replay(job, recipe, root, tapes, llm)
        if again := confirmation_of(StudyFolder(root)):
            _replay(replace(job, plan=again), recipe, root / CONFIRMATION, tapes, llm)
    conduct(job, root, workers, None, llm)
    if not (folder := StudyFolder(root)).used() or not all(
        map(folder.is_done, job.plan.replications())
    ):
        raise CheckError(f"Some replications failed here. They are listed in {root / 'runs.csv'}.")
    return folder


def _replay(job: Job, recipe: PackageRecipe, root: Path, tapes: Path, llm: LLM) -> None:
    """Each replication starts as if from a run that had bought its seed's replies."""
    if not is_study(root):
        write_file(root / "study.json", job.plan.model_dump_json(indent=2).encode())
    folder = StudyFolder(root)
    for replication in job.plan.replications():
        if not folder.is_done(replication):
            with TemporaryDirectory() as scratch:
                lender = Path(scratch)
                (lender / "run.json").write_bytes(recipe.run.model_dump_json().encode())
                gather_tapes(tapes, replication.seed, lender)
                attempt(
                    replace(job, origin=replace(job.origin, run=lender)), replication, root, llm
                )


def _fit(plan: FitPlan, base: Recipe, root: Path, workers: int) -> FitFolder:
    with Workers(Trials(base, plan.targets), workers, None) as pool, progress_bar("Runs") as show:
        done: dict[int, Trial] = {}

        def run(wave: list[Trial]) -> list[Trial]:
            for _, trial in pool.each(wave):
                done[trial.seed] = trial.sealed(plan.hash)
                show(len(done), plan.runs)
            return [done[trial.seed] for trial in wave]

        trials, findings, draws = search(plan, run)
    info = FitInfo(**dict(plan), findings=findings).sealed(trials)
    write_file(root / "draws.csv", draws)
    write_file(root / "fit.json", info.model_dump_json(indent=2).encode())
    folder = FitFolder(root)
    for trial in trials:
        write_file(folder.trial_path(trial.seed), trial.model_dump_json().encode(), sync=False)
    return folder
