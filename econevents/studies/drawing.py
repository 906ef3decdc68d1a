"""The sets of parameters that a study's replications are run under."""

import logging
from collections.abc import Collection

import numpy as np

from econevents.engine.errors import InputError
from econevents.engine.scenario import Scenario
from econevents.minds.llm.stand_ins import REFITS
from econevents.runs.fits import FitFolder
from econevents.runs.studies import REFIT
from econevents.studies.ranges import Vary, ranges_of, values_at

log = logging.getLogger("econevents")

USUAL_DRAWS = 40
_FEWEST, _MOST = 2, 1000

Draws = list[dict[str, int | float]]


def draw(
    scenario: Scenario,
    vary: Vary,
    fit: FitFolder | None,
    count: int | None,
    fixed: Collection[str],
    defaults: Collection[str],
    *,
    has_stand_in: bool,
) -> tuple[Draws, dict[str, str]]:
    """The draws, and where each parameter's come from.

    `all` leaves out those that are `fixed`, and the study's own `defaults`.
    """
    is_refitted = has_stand_in and REFIT not in {*fixed, *defaults}
    if not (vary or fit or is_refitted):
        if count is not None:
            raise InputError("There is nothing to draw. Give --vary NAME=LOW..HIGH or --fit DIR.")
        return [], {}
    from scipy.stats import qmc

    count = USUAL_DRAWS if count is None else count
    if not (isinstance(count, int) and _FEWEST <= count <= _MOST):
        raise InputError(f"draws={count!r} cannot be used: give from {_FEWEST} to {_MOST:,}.")
    draws: Draws = [{} for _ in range(count)]
    sources = {}
    if fit:
        draws = _of_fit(fit, scenario, count, fixed)
        warning = ", which misses its data" * bool(fit.findings.missed)
        sources = dict.fromkeys(draws[0], f"the fit {fit.info.seal[:12]}{warning}")
    if ranges := ranges_of(scenario, vary, {*fixed, *defaults, *sources}):
        for name in sorted(ranges.keys() & sources.keys()):
            raise InputError(f"{name} is drawn from the fit, so it cannot be given a range too.")
        points = qmc.LatinHypercube(len(ranges), optimization="random-cd", rng=0).random(count)
        draws = [own | values_at(ranges, point) for own, point in zip(draws, points, strict=True)]
        sources |= {name: str(within) for name, within in ranges.items()}
    if is_refitted:
        draws = [own | {REFIT: 1 + at % REFITS} for at, own in enumerate(draws)]
        sources[REFIT] = "refits of the stand-in to its answers"
    return draws, sources


def _of_fit(fit: FitFolder, scenario: Scenario, count: int, fixed: Collection[str]) -> Draws:
    table = fit.draws()
    ranges_of(scenario, {name: (each.low, each.high) for name, each in fit.info.ranges.items()})
    for name in sorted({*table} & {*fixed}):
        raise InputError(f"{name} is drawn from the fit, so it cannot be set too.")
    if missed := fit.findings.missed:
        log.warning("The fit misses %s, so the model is wrong in some way.", ", ".join(missed))
    rows = np.random.default_rng(0).permutation(len(table))[:count]
    return [{name: table[name].iloc[row].item() for name in table.columns} for row in rows]
