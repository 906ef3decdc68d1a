"""Curves: a quadratic through the days of many runs, and the shape of a response to doses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from econevents.analysis.estimates import TIED, sign_test

if TYPE_CHECKING:
    import pandas as pd

_LEAST_RUNS = 3


def standardised(readings: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """`arm`, `run`, `x` and `y`, standardised within each run in which both vary."""
    rows = readings[readings["metric"].isin([x, y]) & (readings["group"] == "all")]
    keys = ["arm", "seed", "future"]
    wide = rows.pivot_table("value", [*keys, "time"], "metric", sort=False).reindex(columns=[x, y])
    runs = wide.dropna().set_axis(["x", "y"], axis=1).groupby(keys, sort=False)
    scores = ((runs.obj - runs.transform("mean")) / runs.transform("std")).dropna().reset_index()
    return scores.assign(run=scores.groupby(["seed", "future"]).ngroup())


def quadratic(points: pd.DataFrame) -> pd.DataFrame:
    """Y = a·x² + b·x + c, with errors clustered by run, and a jackknife over runs for R²."""
    import pandas as pd
    from scipy import stats
    from statsmodels.regression.linear_model import OLS

    terms, y, run = np.vander(points["x"], 3), points["y"].to_numpy(), points["run"].to_numpy()
    runs, columns = np.unique(run), ["estimate", "low", "high", "p"]
    if len(runs) < _LEAST_RUNS or np.linalg.matrix_rank(terms) < 3:
        return pd.DataFrame(columns=[*columns, "n"], dtype=float)
    fit = OLS(y, terms).fit(cov_type="cluster", cov_kwds={"groups": run}, use_t=True)
    with np.errstate(invalid="ignore", divide="ignore"):  # a perfect fit has no error
        rows = np.column_stack([fit.params, fit.conf_int(), fit.pvalues])[:2]
    without = [_explained(terms[run != each], y[run != each]) for each in runs]
    reach = stats.t.ppf(0.975, len(runs) - 1) * np.sqrt((len(runs) - 1) * np.var(without))
    fitness = [fit.rsquared, max(0, fit.rsquared - reach), min(1, fit.rsquared + reach), np.nan]
    return pd.DataFrame([*rows, fitness], ["a", "b", "r_squared"], columns).assign(n=len(runs))


def without_ties(fit: pd.DataFrame) -> pd.DataFrame:
    """Runs that all give one curve say nothing of its spread, and are treated as in `paired`."""
    # The variables are standardised, so rounding errors have a known size.
    tied = fit["high"] - fit["low"] <= 1e-9
    zero = tied & (fit["estimate"].abs() <= 1e-9)
    return fit.assign(
        estimate=fit["estimate"].mask(zero, 0.0),
        low=fit["low"].mask(tied),
        high=fit["high"].mask(tied),
        p=fit["p"].mask(tied, sign_test(fit["n"])).mask(zero, 1.0).mask(fit.index == "r_squared"),
        note=np.where(tied, TIED, ""),
    )


def _explained(terms: np.ndarray, y: np.ndarray) -> float:
    return float(1 - np.var(y - terms @ np.linalg.lstsq(terms, y)[0]) / np.var(y))


def dose_contrasts(label: str, doses: Mapping[str, float]) -> dict[str, dict[str, float]]:
    """The effect per unit over the first step and over the last, and the fall between them."""
    arms = sorted(doses, key=doses.__getitem__)

    def slope(low: str, high: str) -> dict[str, float]:
        return {high: (step := 1 / (doses[high] - doses[low])), low: -step}

    first, last = slope(*arms[:2]), slope(*arms[-2:])
    return {
        f"{label}: per unit, first step": first,
        f"{label}: per unit, last step": last,
        f"{label}: last less first": {arm: last.get(arm, 0) - first.get(arm, 0) for arm in arms},
    }
