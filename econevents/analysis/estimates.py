"""Effects from paired replications. SciPy is imported on use, as it takes a second."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

EXACT = "exact"
TIED = "tied: no interval"
TOO_FEW = "under 2 pairs: no interval"
SIDES = ["control", "treated"]


def paired(pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The mean of `treated` less `control` in each group of rows, with a 95% interval if any.

    A row is one replication, and one that lacks a side is counted as `unpaired` and left out.
    Equal differences say nothing of their spread, so they get no interval, and the sign test's p.
    Only where a column `exact` says that luck can play no part is the interval that one value.
    """
    import numpy as np

    has = pairs[SIDES].notna()
    both = has.all(axis=1)
    marked = pairs.assign(
        difference=pairs["treated"] - pairs["control"],
        size=pairs[SIDES].abs().max(axis=1).where(both),
        unpaired=has.any(axis=1) & ~both,
        exact=pairs.get("exact", False),
    )
    groups = marked.groupby(list(by), sort=False, dropna=False, observed=True)
    table = student(pairs.assign(**{side: pairs[side].where(both) for side in SIDES}), by)
    each = groups.agg(
        least=("difference", "min"),
        most=("difference", "max"),
        size=("size", "max"),
        unpaired=("unpaired", "sum"),
        exact=("exact", "all"),
        control=("control", "mean"),
        treated=("treated", "mean"),
    ).reset_index(drop=True)
    rounding = 1e-9 * table["estimate"].abs() + 1e-13 * each["size"]
    equal = (table["n"] > 1) & (each["most"] - each["least"] <= rounding)
    zero = equal & (table["estimate"].abs() <= rounding)
    exact = equal & each["exact"].astype(bool)
    table["estimate"] = table["estimate"].mask(zero, 0.0)
    for end in ("low", "high"):
        table[end] = table[end].mask(equal, table["estimate"].where(exact))
    table["p"] = table["p"].mask(equal, sign_test(table["n"])).mask(zero, 1.0)
    # What only one arm ever measures, such as the rate of its own tax, is still worth showing.
    lone = each[SIDES].isna().any(axis=1)
    for side in SIDES:
        table[side] = table[side].mask(lone, each[side])
    table["unpaired"] = each["unpaired"]
    table["note"] = np.select([exact, equal, table["n"] < 2], [EXACT, TIED, TOO_FEW], "")
    return table


def student(pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Student's 95% interval and test, which `paired` keeps where the differences vary."""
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


def sign_test(count: Any) -> Any:
    """The two-sided p of `count` differences that all have one sign. It never rounds to zero."""
    import numpy as np

    return 0.5 ** np.minimum(count - 1, 1000)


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
