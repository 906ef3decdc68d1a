"""A 95% interval for the gap between two groups of units, however few are in one of them.

The test takes a supposed effect off the treated, and asks how many other choices of treated units
would show as large a t statistic. The interval holds the effects that it does not reject.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import combinations
from math import comb, inf, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LEVEL = 0.05
MOST_CHOICES = 2000
# With this many units in each group the t distribution does as well, and is far quicker.
MANY_UNITS = 200
# Statistics this close are tied: only rounding tells them apart.
_TIED = 1e-7
# In standard errors. Further out nothing changes, but sums of squares lose their precision.
_FAR = 2.0**12


class Inference(NamedTuple):
    low: float
    high: float
    p: float


def infer_gap(
    values: Floats, weights: Floats, treated: NDArray[np.bool_], rounding: float
) -> Inference:
    """For the treated's weighted mean less the others'. Values within `rounding` are equal."""
    count, fewer = len(values), int(min(treated.sum(), (~treated).sum()))
    if not fewer or count < 3:
        return Inference(-inf, inf, 1.0)
    means = [np.average(values[group], weights=weights[group]) for group in (treated, ~treated)]
    gap, errors = float(means[0] - means[1]), values - np.where(treated, *means)
    # Between groups of one size, a choice and its opposite always tie.
    choices = comb(count, min(fewer, MANY_UNITS))
    least_p = (2 if 2 * fewer == count else 1) / min(choices, MOST_CHOICES)
    if np.abs(errors).max() <= rounding:
        # Units that all tie say nothing of how large the noise can be.
        return Inference(-inf, inf, least_p if abs(gap) > rounding else 1.0)

    sizes = int(treated.sum()), int((~treated).sum())
    spreads = [
        np.sum((weights * errors)[group] ** 2) / weights[group].sum() ** 2
        for group in (treated, ~treated)
    ]
    error = sqrt(_variance(spreads, sizes))
    if least_p <= LEVEL and fewer < MANY_UNITS:
        test = _Rechoosing(errors / error, weights / weights.mean(), treated)
        above, below = test.furthest(1), test.furthest(-1)
        # Where nearly all units tie, the test can reject every effect but one.
        if above - below > 1000 * _TIED:
            low, high, p = gap - above * error, gap - below * error, test.p(gap / error)
            # Ties can put 0 at the very edge, where rounding must not shut it out.
            return Inference(min(low, 0), max(high, 0), p) if p > LEVEL else Inference(low, high, p)
    return _student(gap, error, sizes)


def _variance(spreads: list[Any], sizes: tuple[int, int]) -> Any:
    """Of a gap between means, from each one's squared error. A lone unit borrows the others'."""
    if min(sizes) == 1:
        others = max(sizes)
        return spreads[sizes.index(others)] * others / (others - 1) * (others + 1)
    return sum(spread * size / (size - 1) for spread, size in zip(spreads, sizes, strict=True))


def _student(gap: float, error: float, sizes: tuple[int, int]) -> Inference:
    """By the t distribution, with Bell and McCaffrey's degrees of freedom."""
    from scipy.special import stdtr, stdtrit

    freedom = sum(sizes) - 2.0
    if min(sizes) > 1:
        freedom = sum(1 / n for n in sizes) ** 2 / sum(1 / n**2 / (n - 1) for n in sizes)
    reach = error * float(stdtrit(freedom, 1 - LEVEL / 2))
    p = 2 * float(stdtr(freedom, -abs(gap) / error))
    return Inference(gap - reach, gap + reach, max(p, float(np.finfo(float).tiny)))


class _Rechoosing:
    """The test, for an `excess` of the observed gap over the supposed effect.

    Each unit's value is then its error, plus the excess if it is treated. So a few sums over each
    choice of units, taken once, give that choice's statistic at any excess.
    """

    def __init__(self, errors: Floats, weights: Floats, treated: NDArray[np.bool_]) -> None:
        smaller = treated if 2 * treated.sum() <= len(treated) else ~treated
        sizes = int(smaller.sum()), int((~smaller).sum())
        # In an order of their own, so that names, signs and the order of rows change nothing.
        order = np.lexsort((weights, errors.round(9) * np.sign(np.sum(errors**3)), ~smaller))
        e, w, t = errors[order], weights[order], treated[order]
        terms = np.array([w, w * e, w * t, w**2, w**2 * e, w**2 * t, (w * e) ** 2, w**2 * e * t])
        chosen = np.ascontiguousarray((_choices(len(e), sizes[0]) @ terms.T).T)
        means, spreads = zip(
            *map(_polynomials, (chosen, terms.sum(axis=1, keepdims=True) - chosen)), strict=True
        )
        self.gap, self.variance = means[0] - means[1], _variance([*spreads], sizes)

    def _statistics(self, excess: float) -> tuple[Floats, float]:
        """Every choice's absolute t, and the least that counts as matching the true choice's."""
        powers = np.array([1, excess, excess**2])
        variance = np.maximum(powers @ self.variance, 1e-12)
        statistics = np.abs(powers[:2] @ self.gap) / np.sqrt(variance)
        return statistics, statistics[0] * (1 - _TIED) - _TIED

    def p(self, excess: float) -> float:
        statistics, observed = self._statistics(min(max(excess, -_FAR), _FAR))
        return float(np.mean(statistics >= observed))

    def _slack(self, excess: float) -> float:
        """Below zero where the test rejects. It has no steps, so its root is soon found."""
        statistics, observed = self._statistics(excess)
        rank = -int(LEVEL * len(statistics))
        return float(np.partition(statistics[1:], rank)[rank] - observed)

    def furthest(self, side: int) -> float:
        """The excess, above zero or below, at which the test starts to reject."""
        from scipy.optimize import brentq

        inside, outside = 0.0, 3.0 * side
        while self._slack(outside) >= 0:
            if abs(outside) > _FAR:
                return side * inf
            inside, outside = outside, 2 * outside
        return float(brentq(self._slack, inside, outside, xtol=_TIED / 10))


def _polynomials(sums: Floats) -> tuple[Floats, Floats]:
    """A group's mean and its squared error, as coefficients of the powers of the excess.

    The sums are of products of each unit's weight `w`, error `e` and treatment `t` (0 or 1).
    """
    w, we, wt, ww, wwe, wwt, wwee, wwet = sums
    e, t = we / w, wt / w
    squares = [
        wwee - e * (2 * wwe - e * ww),
        2 * (wwet - e * wwt - t * (wwe - e * ww)),
        wwt - t * (2 * wwt - t * ww),
    ]
    return np.array([e, t]), np.array(squares) / w**2


@lru_cache(maxsize=16)
def _choices(count: int, size: int) -> Any:
    """A sparse row for each choice of `size` units, or a fixed sample. The true one is first."""
    from scipy.sparse import csr_array

    if comb(count, size) <= MOST_CHOICES:
        rows = np.array([*combinations(range(count), size)])
    else:
        luck = np.random.default_rng(0)
        drawn = [luck.choice(count, size, replace=False) for _ in range(MOST_CHOICES - 1)]
        rows = np.array([np.arange(size), *drawn])
    starts = np.arange(0, rows.size + 1, size)
    return csr_array((np.ones(rows.size), rows.ravel(), starts), shape=(len(rows), count))
