"""A stand-in for a model's plans: data that `distil` has fitted, and the answers that they give."""

from collections.abc import Mapping
from functools import cached_property
from hashlib import shake_128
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

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, NDArray[np.intp], Floats]:
        lows, highs, knots = map(np.array, (self.lows, self.highs, self.knots))
        return lows, highs, np.array(self.bent, int), knots

    def inputs(self, situation: Situation) -> Floats:
        numbers, texts = situation.numbers(), situation.texts()
        return np.array([*map(numbers.get, self.facts), *(t in texts for t in self.texts)], float)

    def of(self, inputs: Floats) -> Floats:
        """A slope is followed as far again as the range over which it was seen."""
        lows, highs, bent, knots = self._arrays
        inputs = np.minimum(np.maximum(inputs, 2 * lows - highs), 2 * highs - lows)
        return np.concatenate([[1], inputs, np.maximum(inputs[bent] - knots, 0)])

    def within(self, inputs: Floats) -> Floats:
        """The first terms, as near to these inputs as anything that was seen."""
        lows, highs, _, _ = self._arrays
        return np.concatenate([[1], np.minimum(np.maximum(inputs, lows), highs)])

    def unfamiliar(self, situation: Situation) -> str | None:
        """A fact or a text that lies outside what was seen."""
        (lows, highs, _, _), inputs = self._arrays, self.inputs(situation)
        beyond = np.maximum(lows - inputs, inputs - highs) > _MARGIN * (highs - lows) + 1e-5
        if beyond.any():
            return [*self.facts, *self.texts][beyond.argmax()]
        return next((text for text in situation.texts() if text not in self.texts), None)


class Imitation(_Data):
    """The answers to one kind of question: a mean, plus a real answer's miss, rescaled."""

    terms: Terms
    answers: list[str]
    means: list[list[list[float]]]
    """For the fit and then each refit: a row for each answer, and a column for each term."""
    spreads: list[list[float]]
    least_spreads: list[float]
    misses: Annotated[list[list[float]], Field(min_length=1)]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        terms, answers = self.terms, len(self.answers)
        inputs, bends = len(terms.facts) + len(terms.texts), len(terms.bent)
        found = [each.shape for each in self._arrays]
        found += [(len(terms.lows),), (len(terms.highs),), (len(terms.knots),)]
        wanted = [(len(self.means), answers, 1 + inputs + bends), (answers, 1 + inputs), (answers,)]
        wanted += [(len(self.misses), answers), (inputs,), (inputs,), (bends,)]
        if found != wanted or max(terms.bent, default=-1) >= inputs:
            raise ValueError("its tables are not of the same size")
        return self

    @cached_property
    def _arrays(self) -> list[Floats]:
        return [*map(np.array, (self.means, self.spreads, self.least_spreads, self.misses))]

    def plans(self, situation: Situation, chances: Floats, draw: int = 0) -> Floats:
        """A plan for each row of `chances`, which has a column more than there are answers."""
        means, spreads, least, misses = self._arrays
        inputs = self.terms.inputs(situation)
        # These sums are not by BLAS, whose rounding varies.
        mean = (means[draw % len(means)] * self.terms.of(inputs)).sum(axis=1)
        scale = np.maximum((spreads * self.terms.within(inputs)).sum(axis=1), least)
        lows, highs = np.array([*situation.limits.values()], float).T
        possible = _within(situation.plans(mean + scale * misses), lows, highs)
        picked = possible[(chances[:, 0] * len(misses)).astype(int)]
        # Rounded at random, so that a small change still moves the mean.
        return np.asarray(np.floor(picked + chances[:, 1:]).clip(lows, highs))

    def answer(
        self, situation: Situation, draw: int, seed: int
    ) -> tuple[dict[str, int], str | None]:
        """A plan, and what in the situation was unfamiliar, if anything."""
        bits = shake_128(seed.to_bytes(8)).digest(4 * (1 + len(self.answers)))
        (plan,) = self.plans(situation, np.frombuffer(bits, "<u4")[None] / 2**32, draw).astype(int)
        return dict(zip(self.answers, plan.tolist(), strict=True)), self.terms.unfamiliar(situation)


def _within(values: Floats, lows: Floats, highs: Floats) -> Floats:
    """Each column inside its limits, with the mean that it had. Clipping alone would move that."""
    clipped = np.minimum(np.maximum(values, lows), highs)
    if (clipped == values).all():
        return values
    wanted, mean = values.mean(axis=0).clip(lows, highs), clipped.mean(axis=0)
    end = np.where(wanted < mean, lows, highs)
    kept = np.divide(wanted - end, mean - end, out=np.ones_like(mean), where=mean != end)
    return np.asarray(end + (clipped - end) * kept)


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
