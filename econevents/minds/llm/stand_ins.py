"""A stand-in for a model's plans: data that `distil` has fitted, and the answers that they give."""

import math
import struct
from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import shake_128
from itertools import accumulate
from operator import mul
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from econevents.engine.errors import InputError
from econevents.engine.inputs import Input
from econevents.minds.llm.situations import Situation

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.float64]

FILE = "stand-in.json"
REFITS = 100
# A situation is familiar up to this share of a fact's range beyond it.
_MARGIN = 0.1


class _Data(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Terms(_Data):
    """What answers are linear in: 1, each fact, whether each text is there, and some bends."""

    facts: list[str]
    texts: list[str]
    lows: list[float]
    highs: list[float]
    bent: list[Annotated[int, Field(ge=0)]]
    knots: list[float]

    def inputs(self, situation: Situation) -> list[float]:
        numbers, texts = situation.numbers(), situation.texts()
        return [*map(numbers.__getitem__, self.facts), *[float(t in texts) for t in self.texts]]

    @cached_property
    def _reach(self) -> list[tuple[float, float]]:
        return [(2 * a - b, 2 * b - a) for a, b in zip(self.lows, self.highs, strict=True)]

    def of(self, inputs: Iterable[float]) -> list[float]:
        """A slope is followed as far again as the range over which it was seen."""
        near = _clipped(inputs, self._reach)
        bends = zip(self.bent, self.knots, strict=True)
        return [1, *near, *[near[at] - knot if near[at] > knot else 0 for at, knot in bends]]

    def within(self, inputs: Iterable[float]) -> list[float]:
        """The first terms, as near to these inputs as anything that was seen."""
        return [1, *_clipped(inputs, zip(self.lows, self.highs, strict=True))]

    @cached_property
    def _familiar(self) -> list[tuple[str, float, float]]:
        ends = zip([*self.facts, *self.texts], self.lows, self.highs, strict=True)
        return [(n, a - (far := _MARGIN * (b - a) + 1e-5), b + far) for n, a, b in ends]

    def unfamiliar(self, situation: Situation, inputs: list[float]) -> str | None:
        """A fact or a text that lies outside what was seen."""
        for (name, low, high), value in zip(self._familiar, inputs, strict=True):
            if not low <= value <= high:
                return name
        return next((text for text in situation.texts() if text not in self.texts), None)


class Imitation(_Data):
    """The answers to one kind of question: a mean, plus a real answer's miss, rescaled."""

    terms: Terms
    answers: list[str]
    means: list[list[list[float]]]
    """For the fit and then each refit: a row for each answer, and a column for each term."""
    spreads: list[list[float]]
    least_spreads: list[Annotated[float, Field(gt=0)]]
    misses: Annotated[list[list[float]], Field(min_length=1)]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        terms, answers = self.terms, len(self.answers)
        inputs, bends = len(terms.facts) + len(terms.texts), len(terms.bent)
        tables: list[Any] = [self.means, self.spreads, self.least_spreads, self.misses]
        found = [np.shape(table) for table in tables]
        found += [(len(terms.lows),), (len(terms.highs),), (len(terms.knots),)]
        wanted = [(len(self.means), answers, 1 + inputs + bends), (answers, 1 + inputs), (answers,)]
        wanted += [(len(self.misses), answers), (inputs,), (inputs,), (bends,)]
        if found != wanted or max(terms.bent, default=-1) >= inputs:
            raise ValueError("its tables are not of the same size")
        return self

    @cached_property
    def _ranked(self) -> list[tuple[list[float], list[float]]]:
        """Each answer's misses in order, and their running sums."""
        columns = [sorted(column) for column in zip(*self.misses, strict=True)]
        return [(column, [0, *accumulate(column)]) for column in columns]

    def _chooser(
        self, situation: Situation, inputs: list[float], draw: int
    ) -> Callable[[Sequence[float]], list[int]]:
        """What makes a plan from chances, of which it takes one more than there are answers."""
        # In plain Python, which for so few numbers is faster than NumPy.
        terms, near, shapes = self.terms.of(inputs), self.terms.within(inputs), []
        fit = zip(self.means[draw % len(self.means)], self.spreads, self.least_spreads, strict=True)
        own = zip(*situation.basis(), situation.limits.values(), self._ranked, strict=True)
        for (slopes, spreads, least), (origin, unit, ends, ranked) in zip(fit, own, strict=True):
            mean, scale = sum(map(mul, slopes, terms)), max(sum(map(mul, spreads, near)), least)
            shapes.append(_shape(origin + unit * mean, unit * scale, *ends, *ranked))

        def plan(chances: Sequence[float]) -> list[int]:
            misses = self.misses[int(chances[0] * len(self.misses))]
            return [shape(*luck) for shape, *luck in zip(shapes, misses, chances[1:], strict=True)]

        return plan

    def plans(self, situation: Situation, chances: Floats) -> Floats:
        """The best fit's plan for each row of `chances`."""
        plan = self._chooser(situation, self.terms.inputs(situation), 0)
        return np.array([*map(plan, chances.tolist())], float)

    def answer(
        self, situation: Situation, draw: int, seed: int
    ) -> tuple[dict[str, int], str | None]:
        """A plan, and what in the situation was unfamiliar, if anything."""
        inputs, count = self.terms.inputs(situation), 1 + len(self.answers)
        bits = struct.unpack(f"<{count}I", shake_128(seed.to_bytes(8)).digest(4 * count))
        plan = self._chooser(situation, inputs, draw)([each / 2**32 for each in bits])
        return dict(zip(self.answers, plan, strict=True)), self.terms.unfamiliar(situation, inputs)


def _clipped(values: Iterable[float], ends: Iterable[tuple[float, float]]) -> list[float]:
    pairs = zip(values, ends, strict=True)
    return [low if x < low else min(x, high) for x, (low, high) in pairs]


def _shape(
    centre: float, scale: float, low: int, high: int, misses: list[float], sums: list[float]
) -> Callable[[float, float], int]:
    """From a miss to an answer within its limits, with its mean. Clipping alone would move that."""
    under, upto = bisect(misses, (low - centre) / scale), bisect(misses, (high - centre) / scale)
    count = len(misses)
    inside = centre * (upto - under) + scale * (sums[upto] - sums[under])
    clipped = (low * under + inside + high * (count - upto)) / count
    wanted = min(max(centre + scale * sums[-1] / count, low), high)
    end = low if wanted < clipped else high
    kept = (wanted - end) / (clipped - end) if abs(clipped - wanted) > 1e-9 else 1

    def answer(miss: float, chance: float) -> int:
        exact = end + (min(max(centre + scale * miss, low), high) - end) * kept
        # Rounded at random, so that a small change still moves the mean.
        return min(max(math.floor(exact + chance), low), high)

    return answer


class HeldOut(_Data):
    """How well one answer is imitated, on answers that the fit had not seen."""

    plan: str
    answer: str
    unit: str
    count: int
    model_mean: float
    stand_in_mean: float
    model_sd: float
    stand_in_sd: float
    explained: float
    """The share of the model's variance that the situation accounts for."""
    inside_80: float
    """The share of the model's answers within the middle 80% of the stand-in's."""

    @property
    def is_poor(self) -> bool:
        """Whether the means differ by three standard errors, or the spreads by half."""
        is_off = abs(self.stand_in_mean - self.model_mean) > 3 * self.model_sd / self.count**0.5
        ours, theirs = self.stand_in_sd, self.model_sd
        return is_off or ours > 1.5 * theirs or theirs > 1.5 * ours


class Contents(_Data):
    format: Literal[1] = 1
    model: str
    scenario: str
    asked: int
    valid: int
    tests: list[HeldOut]
    kinds: dict[str, Imitation]


class StandIn(Input):
    """What `distil` makes. As the parameter `stand_in`, it plans in a model's place."""

    most_bytes: ClassVar[int] = 100_000_000
    _TESTED: ClassVar[str] = (
        "Each answer is set beside those of a stand-in fitted without it. Explained is the share "
        "of the model's variance that the situation accounts for. Inside is the share of its "
        "answers within the middle 80% of the stand-in's. Money is a multiple of usual income."
    )

    @classmethod
    def load(cls, source: Any, params: Mapping[str, Any]) -> Self:
        """From `stand-in.json`, or the folder that holds it."""
        if isinstance(source, str | Path) and Path(source).expanduser().is_dir():
            source = Path(source, FILE)
        loaded = super().load(source, params)
        _ = loaded._contents
        return loaded

    @cached_property
    def _contents(self) -> Contents:
        try:
            return Contents.model_validate_json(self.data)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(str(step)[:20] for step in first["loc"])
            raise InputError(
                f"{self.name} is no stand-in that this release can read ({where}: {first['msg']}). "
                "Give the folder that `econevents distil` wrote."
            ) from None

    @property
    def _caveat(self) -> str:
        poor = ", ".join(test.answer for test in self._contents.tests if test.is_poor)
        return (
            f"No language model ran here. Plans were made by a stand-in for {self._contents.model}"
            f", fitted to {self._contents.valid:,} of its answers."
        ) + f" It imitates these poorly: {poor}." * bool(poor)

    def tests(self) -> "pd.DataFrame":
        """For each answer, the model's mean and spread beside its own, on held-out answers."""
        import pandas as pd

        return pd.DataFrame([test.model_dump() for test in self._contents.tests])

    def _test_rows(self) -> list[list[str]]:
        rows = [["Plan", "Answer", "As a", "n", "Mean", "Stand-in's", "SD", "Stand-in's"]]
        rows[0] += ["Explained", "Inside", ""]
        for t in self._contents.tests:
            figures = (t.model_mean, t.stand_in_mean, t.model_sd, t.stand_in_sd)
            rows.append([t.plan, t.answer, t.unit, f"{t.count:,}", *(f"{x:.2f}" for x in figures)])
            rows[-1] += [f"{t.explained:.0%}", f"{t.inside_80:.0%}", "POOR" * t.is_poor]
        return rows

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "data": self.data}
