"""Checking a fit's folder: the plan describes the runs, and the runs give the draws."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from econevents.runs.audit import Check, Verdict, audit, failures
from econevents.runs.environment import causes, tolerance
from econevents.runs.fits import FitFolder, Trial
from econevents.runs.seals import report_problems
from econevents.simulation import Source
from econevents.storing import recipe_of
from econevents.studies.fitting.searching import search
from econevents.studies.fitting.trials import Trials
from econevents.studies.progress import progress_bar


def verify_fit(
    folder: FitFolder, *, replay: bool, scenario: Source | None, inputs: Mapping[str, Any]
) -> Verdict:
    """Only with `replay` is the scenario executed. That needs its private `inputs`."""
    steps = {
        "base": (_base, "the code, inputs and parameters are as planned"),
        "runs": (_runs, f"all {folder.info.runs:,} are there, and were made under this plan"),
        "findings": (_findings, "fit.json and draws.csv are as these runs gave them"),
        "report": (_report, "is this fit's, if there is one"),
    }
    checks = []
    for name, (problems, passed) in steps.items():
        checks += failures(name, partial(problems, folder)) or [Check(name, True, passed)]
    if replay and all(check.ok for check in checks):
        checks += _replayed(folder, scenario, inputs)
    return Verdict(tuple(checks))


def _base(folder: FitFolder) -> Iterator[str]:
    run, plan = folder.base(), folder.info
    info, inputs = run.info, {name: each.sha256 for name, each in run.info.inputs.items()}
    stated = (plan.scenario, plan.params, plan.lineage, plan.hashes)
    if (info.scenario, info.params, info.lineage, info.source_hashes | inputs) != stated:
        yield "this is not the scenario that the plan describes"
    yield from (f"{check.name}: {check.detail}" for check in audit(run).checks if not check.ok)


def _stored(folder: FitFolder) -> list[Trial]:
    return [trial for seed in range(folder.info.runs) if (trial := folder.trial(seed))]


def _runs(folder: FitFolder) -> Iterator[str]:
    if lacking := folder.info.runs - len(_stored(folder)):
        yield f"{lacking:,} are missing. Run the fit's command again to resume it."


def _findings(folder: FitFolder) -> Iterator[str]:
    folder.draws()
    if folder.info != folder.info.sealed(_stored(folder)):
        yield "their seal is broken: fit.json was edited, or belongs to other runs"


def _report(folder: FitFolder) -> list[str]:
    return report_problems(folder.path / "report.html", [folder.info.seal], may_be_bare=False)


def _replayed(
    folder: FitFolder, scenario: Source | None, inputs: Mapping[str, Any]
) -> Iterator[Check]:
    base, stored = folder.base(), _stored(folder)
    recipe = recipe_of(base, scenario, inputs)
    trials, unlike = Trials(recipe, folder.info.targets), []
    why = " ".join(causes(base.info, recipe.scenario._parts))
    why = f"\n  Why: {why or 'The folder was edited, or the libraries or the processor differ.'}"
    with progress_bar("Runs") as show:
        for done, trial in enumerate(stored, 1):
            again = trials(Trial(seed=trial.seed, params=trial.params))
            is_same = (again.digests, again.failure) == (trial.digests, trial.failure)
            if not (
                is_same and np.allclose(again.values, trial.values, tolerance(base.info), 1e-12)
            ):
                unlike.append(trial.seed)
            show(done, len(stored))
    differ = f"{len(unlike):,} runs differ, from seed {min(unlike, default=0)}.{why}"
    yield Check("replay", not unlike, differ if unlike else "every run has its digest and values")
    _, findings, _ = search(folder.info, lambda wave: [stored[each.seed] for each in wave])
    is_same = findings == folder.findings
    yield Check("refit", is_same, "the same draws" if is_same else f"the findings differ.{why}")
