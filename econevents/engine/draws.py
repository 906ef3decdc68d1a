"""Keyed luck for every member of a crowd at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import ArrayLike, NDArray

from econevents.engine.errors import ScenarioError
from econevents.engine.luck import Keys, Random, keys_of

# SplitMix64: a counter that rises by one constant, scrambled with the others.
_STEP = uint64(0x9E3779B97F4A7C15)
_ROUNDS = ((uint64(30), uint64(0xBF58476D1CE4E5B9)), (uint64(27), uint64(0x94D049BB133111EB)))
_WIDEST = 2**48


class Draws:
    """Each call gives an array with a draw for every member. Get it from `crowd.draws(purpose)`.

    A member's draw depends on its place, and not on the crowd's size. An argument is one value for
    all, or an array with one for each.
    """

    def __init__(self, random: Random, size: int) -> None:
        self._random, self._size = random, size

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0) -> NDArray[np.float64]:
        """Numbers between `low` and `high`."""
        low, high = self._each(low, "low"), self._each(high, "high")
        drawn: NDArray[np.float64] = low + (high - low) * self._shares(self._random._bits())
        return drawn

    def chance(self, probability: ArrayLike) -> NDArray[np.bool_]:
        """True with this probability."""
        return self._shares(self._random._bits()) < self._each(probability, "probability")

    def integer(self, low: ArrayLike, high: ArrayLike) -> NDArray[np.int64]:
        """Whole numbers from `low` to `high`, both included."""
        low, high = self._each(low, "low"), self._each(high, "high")
        if not {low.dtype.kind, high.dtype.kind} <= set("iu"):
            raise ScenarioError("The bounds of a whole number must be whole numbers too.")
        low = low.astype(np.int64)
        width = high.astype(np.int64) - low + 1
        if not 1 <= width.min() <= width.max() <= _WIDEST:
            raise ScenarioError(f"From `low` to `high` there must be 1 to {_WIDEST:,} numbers.")
        shares = self._shares(self._random._bits())
        shares *= width
        drawn: NDArray[np.int64] = shares.astype(np.int64) + low
        return drawn

    def normal(self, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> NDArray[np.float64]:
        """Numbers from a normal distribution."""
        from scipy.special import ndtri

        standard = ndtri(self._shares(self._random._bits()))
        drawn: NDArray[np.float64] = self._each(mean, "mean") + self._each(sd, "sd") * standard
        return drawn

    def pick(self, options: Sequence[Any], weights: ArrayLike | None = None) -> NDArray[np.int64]:
        """The place in `options` of each member's choice, in proportion to `weights`.

        Give a weight for each option, or a row of them for each member. Removing an option moves
        only those who chose it.
        """
        count = len(options)
        odds = np.ones(count) if weights is None else np.asarray(weights, dtype=float)
        if odds.shape not in ((count,), (self._size, count)) or not np.all(odds >= 0):
            raise ScenarioError(
                f"Give one weight of 0 or more to each of {count} options, or a row of such "
                f"weights for each of {self._size} members."
            )
        bits = self._random._bits()
        best, chosen = np.zeros(self._size), np.zeros(self._size, np.int64)
        for place, key in enumerate(keys_of(options).tolist()):
            scores = odds[..., place] / np.log(self._shares(bits ^ key))  # as in `Random.race`
            chosen[scores < best] = place
            np.minimum(best, scores, out=best)
        if not best.all():
            raise ScenarioError("Nothing to pick: a member has no option with a weight above zero.")
        return chosen

    def _each(self, value: ArrayLike, name: str) -> NDArray[Any]:
        array = np.asarray(value)
        if array.shape not in ((), (self._size,)):
            raise ScenarioError(
                f"`{name}` must be one number, or one for each of {self._size} members, not an "
                f"array of shape {array.shape}."
            )
        return array

    def _shares(self, start: int) -> NDArray[np.float64]:
        bits: Keys = np.arange(1, self._size + 1, dtype=uint64)
        bits *= _STEP
        bits += uint64(start)
        for shift, factor in _ROUNDS:
            bits ^= bits >> shift
            bits *= factor
        bits ^= bits >> uint64(31)
        bits >>= uint64(12)
        shares = bits.view(np.int64).astype(np.float64)
        shares += 0.5
        shares *= 2.0**-52
        return shares
