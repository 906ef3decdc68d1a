"""A fit's waves of runs, and the draws and findings that follow from them."""

from collections.abc import Callable
from hashlib import sha256

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from econevents.analysis import findings
from econevents.analysis.contrasts import as_csv
from econevents.analysis.likelihoods import Data
from econevents.analysis.matching import Matching, waves
from econevents.engine.errors import InputError
from econevents.runs.fits import Findings, FitPlan, Trial
from econevents.studies.ranges import values_at

FEWEST_RUNS = 10


def search(
    plan: FitPlan, run: Callable[[list[Trial]], list[Trial]]
) -> tuple[list[Trial], Findings, bytes]:
    """The runs, the findings and the text of `draws.csv`. `run` does a wave's runs, in order."""
    values = np.array([target.value for target in plan.targets])
    data = Data(
        values,
        np.array([target.se for target in plan.targets], dtype=float),
        pd.factorize(np.array([target.series for target in plan.targets]))[0],
        plan.discrepancy * np.abs(values),
    )
    marks, ranges = np.array([not each.held_out for each in plan.targets]), plan.ranges
    matching = Matching(data, marks, [each.levels for each in ranges.values()])
    trials: list[Trial] = []
    # With more threads, sums are rounded in another order, and the draws would differ.
    for seeds in waves(plan.runs, len(ranges)):
        with threadpool_limits(1):
            points = zip(seeds, matching.design(len(seeds)), strict=True)
        wave = run([Trial(seed=seed, params=values_at(ranges, point)) for seed, point in points])
        _require_enough(wave, is_first=not trials)
        trials += wave
        shares = [[ranges[name].share_of(trial.params[name]) for name in ranges] for trial in wave]
        outputs = [trial.values or [np.nan] * len(marks) for trial in wave]
        with threadpool_limits(1):
            matching.learn(np.array(shares), np.array(outputs))
    with threadpool_limits(1):
        return trials, *_findings(plan, matching, trials)


def _require_enough(wave: list[Trial], *, is_first: bool) -> None:
    failed = [trial for trial in wave if trial.failure]
    if len(wave) - len(failed) < FEWEST_RUNS and (is_first or 2 * len(failed) > len(wave)):
        raise InputError(
            f"{len(failed)} of {len(wave)} runs failed, which leaves too few. Narrow the ranges, "
            "give more runs, or mend the model, and choose another --out. "
            f"The first: {_failure(failed[0])}"
        )


def _failure(trial: Trial) -> str:
    where = ", ".join(f"{name}={value:.6g}" for name, value in trial.params.items())
    return f"with seed {trial.seed} and {where}: {trial.failure}"


def _findings(plan: FitPlan, matching: Matching, trials: list[Trial]) -> tuple[Findings, bytes]:
    points, ranges = matching.draws(), plan.ranges
    draws = pd.DataFrame([values_at(ranges, point) for point in points])
    bands, series = findings.bands(plan, matching, points)
    best, failed = values_at(ranges, matching.best()), [each for each in trials if each.failure]
    text = as_csv(draws)
    return Findings(
        parameters=findings.parameter_fits(ranges, draws.to_numpy(float), best),
        series=series,
        forecasts=findings.forecasts(plan, bands),
        bands=bands.tolist(),
        failed_runs=len(failed),
        first_failure=_failure(failed[0]) if failed else "",
        draws_sha256=sha256(text).hexdigest(),
    ), text
