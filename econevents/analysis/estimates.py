"""Effects from paired replications. SciPy is imported on use, as it takes a second."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def paired(pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The mean of `treated` less `control` in each group of rows, with Student's 95% interval.

    A row is one replication. Where all differences are equal, the interval is that one value.
    """
    from scipy import stats

    groups = pairs.assign(estimate=pairs["treated"] - pairs["control"]).groupby(
        list(by), sort=False, dropna=False, observed=True
    )
    table = groups[["control", "treated", "estimate"]].mean()
    count, estimate = groups["estimate"].count(), table["estimate"]
    error = groups["estimate"].sem()
    freedom = (count - 1).where(count > 1)
    margin = error * stats.t.ppf(0.975, freedom)
    score = (estimate / error).mask((estimate == 0) & (error == 0), 0.0)
    table["low"], table["high"] = estimate - margin, estimate + margin
    table["p"] = 2 * stats.t.sf(score.abs(), freedom)
    table["n"] = count
    return table.reset_index()


def replications_needed(sd: float, half_width: float, level: float = 0.95) -> float:
    """How many give an interval of ± `half_width`, if paired differences vary by `sd`."""
    from scipy import stats

    if sd == 0:
        return 2
    if not half_width > sd * 1e-6:
        return math.inf
    quantile, spread = (1 + level) / 2, sd / half_width
    count = max(2, math.ceil((stats.norm.ppf(quantile) * spread) ** 2))
    while stats.t.ppf(quantile, count - 1) * spread > math.sqrt(count):
        count += 1
    return count
