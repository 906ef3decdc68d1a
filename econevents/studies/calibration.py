"""How a scenario's metrics depend on its parameters, and which parameters fit given moments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, product
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from econevents.discovery import load
from econevents.engine.errors import InputError, unknown
from econevents.engine.measuring import labelled, measure
from econevents.engine.scenario import Scenario
from econevents.engine.times import When, time_text
from econevents.running import advance_unrecorded
from econevents.simulation import Source
from econevents.starting import new_recipe
from econevents.studies.progress import progress_bar
from econevents.studies.ranges import ranges_of, require_free, require_rules, varied
from econevents.studies.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

Ranges = Mapping[str, tuple[float, float]]
Point = tuple[float, ...]
Runs = Workers[tuple[Point, int], dict[str, float]]


class _Model:
    """A scenario's metrics at a point and a seed. All points share their luck."""

    def __init__(
        self, scenario: Scenario, ranges: Ranges, until: When, params: Mapping[str, Any]
    ) -> None:
        self.scenario, self.ranges = scenario, ranges
        self.base = new_recipe(scenario, 0, params, ())
        self.end = self.base.moment(until)
        self.base.require_values(0, self.end)
        ranges_of(scenario, ranges)
        require_free(self.base, ranges)
        require_rules(self.base)

    def __call__(self, run: tuple[Point, int]) -> dict[str, float]:
        point, seed = run
        world = varied(self.base, _typed(self.scenario, self.ranges, point), seed).build()
        advance_unrecorded(world, self.end)
        return labelled(measure(world))

    def means(
        self, pool: Runs, points: Iterable[Point], seeds: range, metrics: Sequence[str]
    ) -> Iterator[tuple[Point, list[float]]]:
        """Each point's metrics, as means over the seeds, as soon as it has them all."""
        found: dict[Point, dict[int, dict[str, float]]] = {point: {} for point in points}
        for (point, seed), result in pool.each(product(found, seeds)):
            found[point][seed] = result
            if len(found[point]) == len(seeds):
                results = {each: found[point][each] for each in seeds}
                self._require(metrics, point, results)
                yield point, [fmean(each[name] for each in results.values()) for name in metrics]

    def _require(
        self, metrics: Sequence[str], point: Point, results: Mapping[int, Mapping[str, float]]
    ) -> None:
        seen = {label for result in results.values() for label in result}
        silent = {*self.scenario._metrics()} - {label.partition("[")[0] for label in seen}
        for name in metrics:
            if name not in seen and name.partition("[")[0] not in silent:
                raise unknown("metric", name, sorted(seen | silent))
            for seed in (seed for seed, result in results.items() if name not in result):
                chosen = _typed(self.scenario, self.ranges, point)
                where = ", ".join(f"{key}={value:g}" for key, value in chosen.items())
                raise InputError(
                    f"The metric {name!r} has no value at {time_text(self.end)} with seed {seed} "
                    f"and {where}. A mean of the other seeds would be biased, so it needs one "
                    "in every run: change `until` or the ranges, or choose another metric."
                )


def _model_and_pool(
    scenario: Source, ranges: Ranges, until: When, params: dict[str, Any], **where: Any
) -> tuple[_Model, Runs]:
    loaded = load(scenario)
    # A scenario's own parameter called `workers` or `scheduler` keeps its meaning.
    for name in where.keys() & loaded.parameters.keys():
        if (value := where.pop(name)) is not None:
            params = params | {name: value}
    model, workers = _Model(loaded, ranges, until, params), where.get("workers")
    return model, Workers(model, 1 if workers is None else workers, where.get("scheduler"))


def _typed(scenario: Scenario, ranges: Ranges, point: Sequence[float]) -> dict[str, float]:
    whole = {
        name
        for name in ranges
        if name in scenario.parameters and scenario.parameters[name].number_type is int
    }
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
    workers: int | None = None,
    scheduler: str | None = None,
    **params: Any,
) -> pd.DataFrame:
    """SALib's indices for each parameter in `ranges`, with their 95% half-widths as `…_conf`.

    With k parameters and each seed, Morris takes `samples` x (k + 1) runs, and Sobol, for which
    `samples` should be a power of two, `samples` x (k + 2). `workers` processes, or the Dask
    cluster at `scheduler`, share the runs.
    """
    import pandas as pd
    from SALib.analyze import morris, sobol
    from SALib.sample import morris as morris_points
    from SALib.sample import sobol as sobol_points

    if method not in ("morris", "sobol"):
        raise unknown("method", method, ["morris", "sobol"])
    model, pool = _model_and_pool(
        scenario, ranges, until, params, workers=workers, scheduler=scheduler
    )
    problem = {
        "num_vars": len(ranges),
        "names": list(ranges),
        "bounds": [*map(list, ranges.values())],
    }
    if method == "morris":
        points = morris_points.sample(problem, samples, seed=1)
    else:
        points = sobol_points.sample(problem, samples, calc_second_order=False, seed=1)
    wanted, means = [tuple(point) for point in points.tolist()], {}
    total = len({*wanted})
    with pool, progress_bar("Points") as show:
        for point, (mean,) in model.means(pool, wanted, range(seeds), [metric]):
            means[point] = mean
            show(len(means), total)
    values = np.array([means[point] for point in wanted])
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
    workers: int | None = None,
    scheduler: str | None = None,
    **params: Any,
) -> Calibration:
    """The parameters within `ranges` that bring the metrics nearest `targets`, in relative terms.

    SciPy's DIRECT searches for them. It needs no slopes, which a simulation does not have. It
    tries one point at a time, so `workers` or a Dask `scheduler` share only that point's seeds.
    """
    import pandas as pd
    from scipy.optimize import Bounds, direct

    held_out, loaded = held_out or {}, load(scenario)
    if both := targets.keys() & held_out.keys():
        raise InputError(f"{', '.join(both)} cannot be both fitted and held out.")
    moments = {**targets, **held_out}
    model, pool = _model_and_pool(
        loaded, ranges, until, params, workers=workers, scheduler=scheduler
    )
    tried = count(1)

    def evaluate(point: Any, chosen: range) -> list[float]:
        ((_, means),) = model.means(pool, [tuple(point.tolist())], chosen, list(moments))
        return means

    def distance(point: Any) -> float:
        pairs = zip(evaluate(point, range(seeds)), targets.values(), strict=False)
        show(min(next(tried), evaluations), evaluations)
        return sum(((value - target) / (abs(target) or 1)) ** 2 for value, target in pairs)

    bounds = Bounds(*np.array(list(ranges.values()), dtype=float).T)
    table = pd.DataFrame({"target": moments})
    with pool, progress_bar("Points") as show:
        best = direct(distance, bounds, maxfun=evaluations).x
        table["model"] = evaluate(best, range(seeds, 2 * seeds))
    return Calibration(
        _typed(loaded, ranges, list(best)), table.loc[list(targets)], table.loc[list(held_out)]
    )
