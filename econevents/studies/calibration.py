"""How a scenario's metrics depend on its parameters, and which parameters fit given moments."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from econevents.causal.interventions import parse_all, split_series
from econevents.causal.lineage import Recipe
from econevents.discovery import load
from econevents.engine.errors import InputError, unknown
from econevents.engine.measuring import labelled, measure
from econevents.engine.scenario import Scenario
from econevents.engine.times import When, moment, time_text
from econevents.running import advance_unrecorded
from econevents.simulation import Source

if TYPE_CHECKING:
    import pandas as pd

Ranges = Mapping[str, tuple[float, float]]


def _model(
    scenario: Source, ranges: Ranges, metrics: Sequence[str], until: When, params: Mapping[str, Any]
) -> Callable[[Sequence[float], Sequence[int]], list[float]]:
    """The metrics' means over some seeds, at a point. All points share their luck."""
    loaded = load(scenario)
    values, followed = split_series(loaded, params)
    shared = loaded._resolve(values)
    first_day = loaded._start_date(shared)
    end, series = moment(until, first_day), parse_all(followed, loaded, 0, first_day)
    Recipe(loaded, 0, shared).fork(0, series).require_values(0, end)
    for name, (low, high) in ranges.items():
        if not loaded._parameter(name).checked(low) < loaded._parameter(name).checked(high):
            raise InputError(f"The range of {name} must rise, unlike {low} to {high}.")
    if shared.get("model"):
        raise InputError("This takes many runs and keeps no tape, so it is for rule agents only.")

    def evaluate(point: Sequence[float], seeds: Sequence[int]) -> list[float]:
        chosen, results = _typed(loaded, ranges, point), []
        for seed in seeds:
            world = Recipe(loaded, seed, loaded._resolve(shared | chosen)).fork(0, series).build()
            advance_unrecorded(world, end)
            results.append(labelled(measure(world)))
        seen = {label for result in results for label in result}
        silent = {*loaded._metrics()} - {label.partition("[")[0] for label in seen}
        for name in metrics:
            if name not in seen and name.partition("[")[0] not in silent:
                raise unknown("metric", name, sorted(seen | silent))
            for seed, result in zip(seeds, results, strict=True):
                if name not in result:
                    where = ", ".join(f"{key}={value:g}" for key, value in chosen.items())
                    raise InputError(
                        f"The metric {name!r} has no value at {time_text(end)} with seed {seed} "
                        f"and {where}. A mean of the other seeds would be biased, so it needs one "
                        "in every run: change `until` or the ranges, or choose another metric."
                    )
        return [fmean(result[name] for result in results) for name in metrics]

    return evaluate


def _typed(scenario: Scenario, ranges: Ranges, point: Sequence[float]) -> dict[str, float]:
    whole = {name for name in ranges if scenario.parameters[name].type in (int, int | None)}
    return {k: round(v) if k in whole else float(v) for k, v in zip(ranges, point, strict=True)}


def sensitivity(
    scenario: Source,
    ranges: Ranges,
    metric: str,
    *,
    until: When,
    method: Literal["morris", "sobol"] = "morris",
    samples: int = 16,
    seeds: int = 1,
    **params: Any,
) -> pd.DataFrame:
    """SALib's indices for each parameter in `ranges`, with their 95% half-widths as `…_conf`.

    With k parameters and each seed, Morris takes `samples` x (k + 1) runs, and Sobol, for which
    `samples` should be a power of two, `samples` x (k + 2).
    """
    import pandas as pd
    from SALib.analyze import morris, sobol
    from SALib.sample import morris as morris_points
    from SALib.sample import sobol as sobol_points

    if method not in ("morris", "sobol"):
        raise unknown("method", method, ["morris", "sobol"])
    evaluate = _model(scenario, ranges, [metric], until, params)
    problem = {
        "num_vars": len(ranges),
        "names": list(ranges),
        "bounds": [*map(list, ranges.values())],
    }
    if method == "morris":
        points = morris_points.sample(problem, samples, seed=1)
    else:
        points = sobol_points.sample(problem, samples, calc_second_order=False, seed=1)
    values = np.array([evaluate(point, range(seeds))[0] for point in points])
    if method == "morris":
        found = morris.analyze(problem, points, values, seed=1)
        columns = ["mu", "mu_star", "mu_star_conf", "sigma"]
    else:
        found = sobol.analyze(problem, values, calc_second_order=False, seed=1)
        columns = ["S1", "S1_conf", "ST", "ST_conf"]
    return pd.DataFrame({name: np.asarray(found[name]) for name in columns}, list(ranges))


@dataclass(frozen=True)
class Calibration:
    params: dict[str, float]
    fitted: pd.DataFrame
    """The targets beside what the model gives, on seeds that the fit never saw."""
    held_out: pd.DataFrame
    """The same for the moments that were not fitted. Only these test the model."""


def calibrate(
    scenario: Source,
    ranges: Ranges,
    targets: Mapping[str, float],
    *,
    until: When,
    held_out: Mapping[str, float] | None = None,
    seeds: int = 3,
    evaluations: int = 100,
    **params: Any,
) -> Calibration:
    """The parameters within `ranges` that bring the metrics nearest `targets`, in relative terms.

    SciPy's DIRECT searches for them. It needs no slopes, which a simulation does not have.
    """
    import pandas as pd
    from scipy.optimize import Bounds, direct

    held_out, loaded = held_out or {}, load(scenario)
    if both := targets.keys() & held_out.keys():
        raise InputError(f"{', '.join(both)} cannot be both fitted and held out.")
    moments = {**targets, **held_out}
    evaluate = _model(loaded, ranges, list(moments), until, params)

    def distance(point: Any) -> float:
        pairs = zip(evaluate(point, range(seeds)), targets.values(), strict=False)
        return sum(((value - target) / (abs(target) or 1)) ** 2 for value, target in pairs)

    best = direct(
        distance, Bounds(*np.array(list(ranges.values()), dtype=float).T), maxfun=evaluations
    ).x
    table = pd.DataFrame({"target": moments})
    table["model"] = evaluate(list(best), range(seeds, 2 * seeds))
    return Calibration(
        _typed(loaded, ranges, list(best)), table.loc[list(targets)], table.loc[list(held_out)]
    )
