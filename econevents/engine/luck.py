"""Keyed randomness.

A draw is a function of the seed, the futures in force, the pulse, its purpose, who draws, and how
often they have drawn for that purpose in this pulse. So nothing that one agent does moves the luck
of another. Distributions are built here from raw bits, since a library's may change between
versions.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from statistics import NormalDist
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakSet

import numpy as np
from numpy import array, divide, log, uint64
from numpy.typing import ArrayLike, NDArray

from econevents.engine.errors import ScenarioError

if TYPE_CHECKING:
    from econevents.engine.state import Stateful

T = TypeVar("T")
Keys = NDArray[np.uint64]

MASK = (1 << 64) - 1
_NORMAL = NormalDist()
_TO_UNIT = array(2.0**-64)
# The wyrand generator: a counter that rises by one constant, scrambled with the other.
_STEP, _SCRAMBLE = 0xA0761D6478BD642F, 0xE7037ED1A0B428DB


def key_of(text: str) -> int:
    """An odd 64-bit key. Odd, so that multiplying by it loses no bits."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "big") | 1


def keys_of(options: Iterable[object]) -> Keys:
    """A key per option, from its id and not from its place in the list."""
    return np.array([_option_key(option) for option in options], dtype=np.uint64)


def _option_key(option: object) -> int:
    if key := getattr(option, "_key", 0):
        return key
    name = getattr(option, "id", option)
    if not isinstance(name, str | int | np.integer):
        raise ScenarioError(
            f"Cannot race {option!r}: options must be agents, text, whole numbers or have an `id`."
        )
    return key_of(str(name))


class Stream:
    """One purpose in one pulse: its key, and the counter of everyone who has drawn for it."""

    __slots__ = ("__weakref__", "counters", "is_over", "key", "purpose", "ready", "taken")

    def __init__(self, purpose: str, key: int) -> None:
        self.purpose, self.key = purpose, key
        self.is_over = False
        self.counters: dict[int, int] = {}
        # First draws that were made in bulk. Those who take one get a counter when it is needed.
        self.ready: dict[Stateful, int] = {}
        self.taken: list[Stateful] = []

    def prepare(self, agents: Sequence[Stateful], keys: Keys) -> None:
        """Make the first draws of many at once. They are the same as if made one by one."""
        counts = (keys ^ np.uint64(self.key)) + np.uint64(_STEP)
        bits = _folded_product(counts, counts ^ np.uint64(_SCRAMBLE))
        self.ready = dict(zip(agents, bits.tolist(), strict=True))
        if self.counters:
            self.ready = {a: b for a, b in self.ready.items() if a._key not in self.counters}

    def settled(self) -> dict[int, int]:
        """The counters, with those of everyone who has taken a prepared draw."""
        for who in self.taken:
            self.counters[who._key] = ((self.key ^ who._key) + _STEP) & MASK
        self.taken.clear()
        return self.counters


def _folded_product(a: Keys, b: Keys) -> Keys:
    """The two halves of each 128-bit product, xored. NumPy gives only the lower, so add it up."""
    half, low = np.uint64(32), np.uint64(2**32 - 1)
    a_high, a_low, b_high, b_low = a >> half, a & low, b >> half, b & low
    first = a_high * b_low + (a_low * b_low >> half)
    second = a_low * b_high + (first & low)
    upper: Keys = a_high * b_high + (first >> half) + (second >> half)
    return upper ^ a * b


class Luck:
    """The streams of the present pulse."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.holds_streams = False
        """As release 0.1.0 did: a Random that is kept stays with the stream that it began on."""
        self._held: WeakSet[Stream] = WeakSet()
        self.futures: list[tuple[int, int]] = []
        self.streams: dict[str, Stream] = {}
        self.begin(-1)

    def begin(self, pulse: int) -> None:
        self.pulse = pulse
        self._prefix = f"{self.seed}/{self.futures}/{pulse}/"
        self._drawers = {name: len(s.counters) + len(s.taken) for name, s in self.streams.items()}
        for stream in self.streams.values():
            if self.holds_streams:
                self._held.add(stream)
            else:
                stream.is_over = True
        self.streams.clear()

    def let_go(self) -> None:
        """From now on every Random follows the present stream."""
        self.holds_streams = False
        while self._held:
            self._held.pop().is_over = True

    def enter_future(self, time: int, future: int) -> None:
        if future:
            self.futures.append((time, future))
            self.begin(self.pulse)

    def stream(self, purpose: str) -> Stream:
        if purpose not in self.streams:
            self.streams[purpose] = Stream(purpose, key_of(f"{self._prefix}{purpose}"))
        return self.streams[purpose]

    def prepare(self, agents: Sequence[Stateful], keys: Keys, population: int) -> None:
        """For agents about to wake, prepare what most of the population drew in the last pulse."""
        for purpose, drawers in self._drawers.items():
            if 2 * drawers > population:
                self.stream(purpose).prepare(agents, keys)


class Random:
    """The draws of one agent or part for one purpose. Get it from `self.random(purpose)`.

    One that is kept, as by a SimPy process, draws just what a new one would.
    """

    __slots__ = ("_stream", "_who")

    _stream: Stream
    _who: Stateful

    def _bits(self) -> int:
        stream, who = self._stream, self._who
        if stream.is_over:
            self._stream = stream = who.world._luck.stream(stream.purpose)
        # One who has left may share a key, and so a counter, with a newcomer of the same name.
        if stream.ready and who._present and (bits := stream.ready.pop(who, None)) is not None:
            stream.taken.append(who)
            return bits
        counters, key = stream.settled() if stream.taken else stream.counters, who._key
        counters[key] = count = (counters.get(key, stream.key ^ key) + _STEP) & MASK
        wide = count * (count ^ _SCRAMBLE)
        return ((wide >> 64) ^ wide) & MASK

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A number between `low` and `high`."""
        return low + (high - low) * ((self._bits() >> 12) + 0.5) * 2.0**-52

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        return self._bits() < probability * 2.0**64

    def integer(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        if high < low:
            raise ScenarioError(f"There is no whole number from {low} to {high}.")
        return low + (self._bits() * (high - low + 1) >> 64)

    def normal(self, mean: float = 0.0, sd: float = 1.0) -> float:
        return mean + sd * _NORMAL.inv_cdf(self.uniform())

    def lognormal(self, median: float = 1.0, sigma: float = 1.0) -> float:
        return median * math.exp(self.normal(0.0, sigma))

    def exponential(self, mean: float = 1.0) -> float:
        return -mean * math.log(self.uniform())

    def poisson(self, mean: float) -> int:
        """A count. With the same luck, a higher mean never gives a lower count."""
        share = self.uniform()
        if mean <= 0:
            return 0
        # Invert the distribution, from far enough below the mean that no mass is missed.
        count = max(0, int(mean - 9 * math.sqrt(mean)))
        mass = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
        while (share := share - mass) > 0 and mass > 0:
            count += 1
            mass *= mean / count
        return count

    def choice(self, options: Sequence[T]) -> T:
        """One option, by position. Fast, but it shares luck only while the list is unchanged."""
        return options[self._bits() * len(options) >> 64]

    def pick(self, options: Sequence[T], weights: ArrayLike | None = None) -> T:
        """One option, in proportion to `weights`. Removing another option never changes it."""
        if not (picked := self.sample(options, 1, weights)):
            raise ScenarioError("Nothing to pick: there is no option with a weight above zero.")
        return picked[0]

    def sample(self, options: Sequence[T], count: int, weights: ArrayLike | None = None) -> list[T]:
        """Up to `count` different options, as by `pick`. A larger count keeps the first ones."""
        odds = np.ones(len(options)) if weights is None else np.asarray(weights, dtype=float)
        if odds.shape != (len(options),) or not np.all(odds >= 0):
            raise ScenarioError(f"Give one weight of 0 or more to each of {len(options)} options.")
        order = np.argsort(self.race(keys_of(options), odds), kind="stable")[:count]
        return [options[index] for index in order.tolist() if odds[index] > 0]

    def race(self, keys: Keys, weights: NDArray[np.floating]) -> NDArray[np.float64]:
        """A score per key; the lowest wins with a probability in proportion to its weight.

        This is the Gumbel maximum in its exponential form. A weight of zero scores zero, and
        every other weight below zero.
        """
        # With Python's own numbers in place of these arrays, NumPy takes twice as long.
        scores = (keys * array(self._bits() | 1, uint64)).astype(float)
        scores *= _TO_UNIT
        log(scores, scores)
        divide(weights, scores, scores)
        return scores

    def uniforms(self, keys: Keys) -> NDArray[np.float64]:
        """A number between 0 and 1 for each key, whatever other keys are drawn with it."""
        return ((self._bits_for(keys) >> uint64(12)) + 0.5) * 2.0**-52

    def races(self, choosers: Keys, keys: Keys, weights: NDArray[np.floating]) -> NDArray[np.int64]:
        """A `race` for each chooser and its row of `weights`: the winner's index, or -1."""
        scores = np.multiply.outer(self._bits_for(choosers) | uint64(1), keys) * _TO_UNIT
        scores = divide(weights, log(scores, scores), scores)
        return np.where(scores.min(1) < 0, scores.argmin(1), -1)

    def _bits_for(self, keys: Keys) -> Keys:
        counts = (keys ^ uint64(self._bits())) + uint64(_STEP)
        return _folded_product(counts, counts ^ uint64(_SCRAMBLE))
