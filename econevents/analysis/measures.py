"""Measures of a distribution of wealth or income."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray


def gini(values: ArrayLike) -> float:
    """0 if all have the same, and near 1 if one has everything. NaN if the total is 0 or less."""
    ordered = np.sort(np.asarray(values, dtype=float))
    count, total = len(ordered), ordered.sum()
    if total <= 0:
        return math.nan
    return float((ordered * np.arange(1 - count, count, 2)).sum() / (count * total))


def quintiles(values: ArrayLike) -> NDArray[np.int64]:
    """Each value's fifth, from 1 (the lowest) to 5. Equal values share one."""
    ranks = _ranks(values)
    return (5 * ranks // max(len(ranks), 1)).astype(np.int64) + 1


def rank_correlation(first: ArrayLike, second: ArrayLike) -> float:
    """Spearman's coefficient. NaN if either side has no spread."""
    a, b = (ranks - len(ranks) / 2 for ranks in (_ranks(first), _ranks(second)))
    spread = math.sqrt((a * a).sum() * (b * b).sum())
    return float((a * b).sum() / spread) if spread else math.nan


def _ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Mid-ranks from 0.5. SciPy has these, but would add a second to the start of every run."""
    array = np.asarray(values)
    ordered = np.sort(array)
    return (ordered.searchsorted(array, "left") + ordered.searchsorted(array, "right")) / 2
