"""Planning a fit, and running what is left of it."""

from __future__ import annotations

import math
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from econevents.causal.lineage import Recipe
from econevents.discovery import load
from econevents.engine.errors import InputError, ScenarioError, UnrepeatableError, unknown
from econevents.engine.files import PARTIAL, write_file
from econevents.engine.inputs import Input
from econevents.engine.times import When, moment_text
from econevents.runs.claiming import discard, one_writer, require_unused
from econevents.runs.fits import FitFolder, FitInfo, FitPlan, Trial, is_fit
from econevents.runs.reading import Run
from econevents.simulation import Do, Source
from econevents.starting import new_recipe, start_recipe
from econevents.storing import source_hashes
from econevents.studies.fitting.results import Fit
from econevents.studies.fitting.trials import Trials
from econevents.studies.progress import Show, progress_bar, without_notes
from econevents.studies.ranges import Vary, ranges_of, require_free, require_rules, values_at
from econevents.studies.workers import Workers, check_count

USUAL_RUNS = 200
_MOST_RUNS = 4000


def fit(
    scenario: Source,
    data: Any,
    vary: Vary,
    *,
    out: str | Path,
    until: When | None = None,
    hold_out_from: When | None = None,
    runs: int = USUAL_RUNS,
    discrepancy: float = 0,
    workers: int = 1,
    scheduler: str | None = None,
    do: Do = (),
    private: Collection[str] = (),
    params: Mapping[str, Any] | None = None,
    **named: Any,
) -> Fit:
    """Draws of the parameters in `vary` that agree with `data`, in the folder `out`.

    `data` is a file or a DataFrame with the columns `time` or `date`, `metric`, `value` and
    perhaps `se`. What is observed from `hold_out_from` on is forecast, and not fitted.
    `discrepancy` is how wrong the model may be even where it fits, as a share of each value.
    Other keywords, and `params`, fix parameters or give their Series. Calling it again resumes it.

        fit = ee.fit("exchange", "gini.csv", {"coins": (1, 5)}, out="runs/fit")
    """
    root, given = Path(out).absolute(), {**(params or {}), **named}
    private = [private] if isinstance(private, str) else private
    check_count(workers)
    base = new_recipe(load(scenario), 0, given, do)
    info = _planned(base, data, vary, given, until, hold_out_from, runs, discrepancy)
    files = [name for name, value in base.params.items() if isinstance(value, Input)]
    for name in sorted({*private} - {*files}):
        raise unknown("input to keep private,", name, files)
    trials = Trials(base, info.targets)
    trials.check(values_at(info.ranges, [0.5] * len(info.ranges)))
    pool, is_new = Workers(trials, workers, scheduler), _claim(root, info)
    try:
        with one_writer(root), pool, progress_bar("Runs") as show:
            _conduct(FitFolder(root), base, private, pool, show)
    except (InputError, ScenarioError, UnrepeatableError):
        # The mended command will have another plan.
        if is_new and not any(map(_has_values, root.glob("runs/*.json"))):
            shutil.rmtree(root)
        raise
    return Fit(root)


def _has_values(path: Path) -> bool:
    return not Trial.model_validate_json(path.read_bytes()).failure


def _planned(
    base: Recipe,
    data: Any,
    vary: Vary,
    fixed: Collection[str],
    until: When | None,
    hold_out_from: When | None,
    runs: int,
    discrepancy: float,
) -> FitInfo:
    from econevents.studies.fitting.observations import read_targets
    from econevents.studies.fitting.searching import FEWEST_RUNS

    scenario = base.scenario
    require_rules(base)
    ranges = ranges_of(scenario, vary, {*fixed, *(it.name for it in base._interventions())})
    if not ranges:
        raise InputError("Name a parameter to fit, as in --vary NAME=LOW..HIGH.")
    require_free(base, ranges)
    fewest = max(FEWEST_RUNS, 4 * len(ranges))
    if not (isinstance(runs, int) and fewest <= runs <= _MOST_RUNS):
        raise InputError(
            f"runs={runs!r} cannot be used: these parameters need from {fewest} to {_MOST_RUNS:,}. "
            "Fifty for each is usually enough."
        )
    if not (math.isfinite(discrepancy) and 0 <= discrepancy <= 1):
        raise InputError(f"discrepancy={discrepancy!r} cannot be used: it is a share, as in 0.05.")
    end, held = (None if each is None else base.moment(each) for each in (until, hold_out_from))
    inputs = {k: v.sha256 for k, v in base.params.items() if isinstance(v, Input)}
    info = FitInfo(
        scenario=scenario.name,
        ranges=ranges,
        runs=runs,
        discrepancy=discrepancy,
        hold_out_from=held,
        params=scenario._plain(base.params),
        lineage=[fork.plain() for fork in base.lineage],
        hashes=source_hashes(scenario) | inputs,
        targets=read_targets(data, base, end, held),
    )
    if held is not None and len({target.held_out for target in info.targets}) < 2:
        first, last = (f(target.end for target in info.targets) for f in (min, max))
        raise InputError(
            f"Holding out from {hold_out_from} leaves nothing to fit or nothing to forecast. Give "
            f"a time between {moment_text(first, base.shown_date)} and "
            f"{moment_text(last, base.shown_date)}."
        )
    return info


def _claim(root: Path, info: FitInfo) -> bool:
    """Write the plan, or find the same one there. True if it is new."""
    if not is_fit(root):
        require_unused(root)
        for leftover in root.glob(PARTIAL):
            leftover.unlink()
        write_file(root / "fit.json", info.model_dump_json(indent=2).encode())
        return True
    ours, theirs = (each.model_dump(mode="json") for each in (info, FitFolder(root).info))
    if changed := [name for name in FitPlan.model_fields if ours[name] != theirs[name]]:
        raise InputError(
            f"{root} holds a fit with another plan ({', '.join(changed)}). Repeat the first "
            "command to resume it, or choose another --out."
        )
    return False


def _conduct(
    folder: FitFolder,
    base: Recipe,
    private: Collection[str],
    pool: Workers[Trial, Trial],
    show: Show,
) -> None:
    from econevents.reports.fit import write_fit_report
    from econevents.studies.fitting.searching import search

    root, path = folder.path, folder.path / "base"
    if not ((path / "run.json").is_file() and Run(path).info.has_begun):
        if path.exists():
            discard(path)  # the fit's own, and killed before it held anything
        with without_notes():
            start_recipe(base, path, private=private)
    trials, findings, draws = search(folder.info, _Waves(folder, pool, show).run)
    write_file(root / "draws.csv", draws)
    info = folder.info.model_copy(update={"findings": findings}).sealed(trials)
    write_file(root / "fit.json", info.model_dump_json(indent=2).encode())
    write_fit_report(FitFolder(root))


@dataclass
class _Waves:
    """Does the runs that the folder lacks, and keeps each as it comes."""

    folder: FitFolder
    pool: Workers[Trial, Trial]
    show: Show
    done: dict[int, Trial] = field(default_factory=dict)

    def run(self, wave: list[Trial]) -> list[Trial]:
        folder, plan = self.folder, self.folder.info.hash
        self.done |= {each.seed: kept for each in wave if (kept := folder.trial(each.seed))}
        todo = [trial for trial in wave if trial.seed not in self.done]
        # The very first is run twice, to show that a recipe is all that decides a run.
        twice, first = [trial for trial in todo if trial.seed == 0], None
        for _, trial in self.pool.each(twice + todo):
            if trial.seed == 0 and first is None:
                first = trial
                continue
            if trial.seed == 0 and trial != first:
                raise UnrepeatableError(
                    "Two runs with the same seed and parameters differ, so no one could repeat "
                    "this fit. The scenario keeps state in a global, or uses luck other than "
                    "self.random(…), such as the `random` module's."
                )
            self.done[trial.seed] = kept = trial.sealed(plan)
            write_file(folder.trial_path(trial.seed), kept.model_dump_json().encode())
            self.show(len(self.done), folder.info.runs)
        return [self.done[trial.seed] for trial in wave]
