"""Effects from paired replications."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats


def paired(pairs: pd.DataFrame, by: Sequence[str], level: float = 0.95) -> pd.DataFrame:
    """The mean of `treated` less `control` in each group of rows, with Student's interval.

    A row is one replication. Where all differences are equal, the interval is that one value.
    """
    groups = pairs.assign(estimate=pairs["treated"] - pairs["control"]).groupby(
        list(by), sort=False, dropna=False, observed=True
    )
    table = groups[["control", "treated", "estimate"]].mean()
    count, estimate = groups["estimate"].count(), table["estimate"]
    error = groups["estimate"].sem()
    freedom = (count - 1).where(count > 1)
    margin = error * stats.t.ppf((1 + level) / 2, freedom)
    score = (estimate / error).mask((estimate == 0) & (error == 0), 0.0)
    table["low"], table["high"] = estimate - margin, estimate + margin
    table["p"] = 2 * stats.t.sf(np.abs(score), freedom)
    table["n"] = count
    return table.reset_index()
