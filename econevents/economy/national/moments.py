"""The moments of a business cycle, computed in one way for a model and for a country."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEWEST_YEARS = 5


def cycle_moments(years: Any) -> dict[str, float]:
    """From yearly means of `unemployment`, `prices`, and real `output`, `consumption` and
    `investment`: a DataFrame with these columns, or a dict of lists.

    Growth and inflation are changes in logs, and persistence is the correlation with the year
    before. A volatility is the standard deviation of growth, over that of output. A moment that
    cannot be computed is NaN, as all are for under five years.
    """  # noqa: D205  # the first sentence is long
    jobless = np.asarray(years["unemployment"], float)
    levels = np.array([years[name] for name in ("output", "prices", "consumption", "investment")])
    if len(jobless) < _FEWEST_YEARS:
        jobless, levels = np.full(_FEWEST_YEARS, np.nan), np.full((4, _FEWEST_YEARS), np.nan)
    with np.errstate(all="ignore"):
        growth, inflation, consumption, investment = np.diff(np.log(levels.astype(float)))
        moments = {
            "mean_unemployment": jobless.mean(),
            "sd_of_unemployment": jobless.std(ddof=1),
            "persistence_of_unemployment": _correlation(jobless[1:], jobless[:-1]),
            "sd_of_growth": growth.std(ddof=1),
            "persistence_of_growth": _correlation(growth[1:], growth[:-1]),
            "mean_inflation": inflation.mean(),
            "sd_of_inflation": inflation.std(ddof=1),
            "persistence_of_inflation": _correlation(inflation[1:], inflation[:-1]),
            "okun": _correlation(np.diff(jobless), growth),
            "phillips_in_prices": _correlation(jobless[1:], inflation),
            "phillips_in_changes": _correlation(jobless[2:], np.diff(inflation)),
            "volatility_of_consumption": consumption.std() / growth.std(),
            "volatility_of_investment": investment.std() / growth.std(),
        }
    return {name: float(value) if np.isfinite(value) else np.nan for name, value in moments.items()}


def _correlation(x: NDArray[np.float64], y: NDArray[np.float64]) -> float:
    varies = min(x.std(), y.std()) > 1e-12
    return float(np.corrcoef(x, y)[0, 1]) if varies else np.nan
