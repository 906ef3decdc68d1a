"""A briefing as plain data: the request that a model gets, and the numbers that a stand-in does."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from string import Template
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, create_model

from econevents.engine.errors import ScenarioError
from econevents.minds.llm import prompts
from econevents.minds.llm.glossaries import reworded
from econevents.minds.llm.tools import Tool, bound_to, quoted
from econevents.minds.plans import Briefing

# Not every provider binds a number to a range, but all bind it to a list.
_MOST_LISTED = 10
_SIZE = "the size of the amounts"


class Situation(NamedTuple):
    name: str
    prompt: str
    sampling: dict[str, Any]
    facts: dict[str, Any]
    limits: dict[str, tuple[int, int]]
    amounts: tuple[str, ...]
    unit: float

    @classmethod
    def of(
        cls,
        briefing: Briefing,
        currency: str,
        glossary: Mapping[str, str],
        sampling: dict[str, Any],
    ) -> "Situation":
        told = (briefing.question, *briefing.legend)
        prompt = _prompt(briefing.role, currency, told, (*briefing.answers,))
        facts = {k: v.item() if isinstance(v, np.generic) else v for k, v in briefing.facts.items()}
        limits = {k: (math.ceil(a), math.floor(b)) for k, (a, b) in briefing.answers.items()}
        if not 0 < briefing.unit < math.inf:
            raise ScenarioError(f"The unit of the plan {briefing.name} must be more than 0.")
        if glossary:
            prompt, facts = reworded(prompt, glossary), reworded(facts, glossary)
        amounts, unit = (*briefing.amounts,), float(briefing.unit)
        return cls(briefing.name, prompt, sampling, facts, limits, amounts, unit)

    def request(self, model: str, seed: int, problem: str | None = None) -> str:
        """With the same `seed` in each branch, a server that takes one samples them alike."""
        facts = self.facts | ({"problem_with_your_last_reply": problem} if problem else {})
        messages = [
            {"role": "system", "content": self.prompt},
            {"role": "user", "content": f"{quoted(facts)}\n\n{prompts.PLAN}"},
        ]
        few = {
            name: [*range(low, high + 1)]
            for name, (low, high) in self.limits.items()
            if high - low < _MOST_LISTED and name not in self.amounts
        }
        form = bound_to(
            self.name,
            {
                name: {"type": "integer"} | ({"enum": few[name]} if name in few else {})
                for name in self.limits
            },
        )
        return json.dumps(
            {"model": model, "messages": messages, **form, **self.sampling, "seed": seed}
        )

    def tool(self) -> Tool:
        return replace(_tool(self.name, (*self.limits,)), limits=self.limits)

    def numbers(self) -> dict[str, float]:
        try:
            numbers = {
                # Or else the rounding of an amount would pass for a difference between agents.
                name: round(value / self.unit, 2) if name in self.amounts else value + 0.0
                for name, value in self.facts.items()
                if type(value) is not list
            }
        except TypeError:
            raise ScenarioError(
                f"For a stand-in, each fact of the plan {self.name} must be a number or a list of "
                f"texts. They are {self.facts}."
            ) from None
        if self.amounts:
            numbers[_SIZE] = math.log(self.unit)
        return numbers

    def texts(self) -> list[str]:
        lists = [(name, value) for name, value in self.facts.items() if type(value) is list]
        return [f"{name}: {text}" for name, texts in lists for text in texts]

    def kind(self) -> str:
        """What a stand-in must have seen, for its answer to be the model's."""
        facts = [name for name, value in self.facts.items() if type(value) is not list]
        settings = [self.sampling.get(name) for name in ("temperature", "reasoning_effort")]
        return f"{self.name} {facts} {settings}\n{self.prompt}"

    def unit_of(self, name: str) -> float:
        return self.unit if name in self.amounts else 1

    def basis(self) -> tuple[list[float], list[float]]:
        """An answer that is also a fact, such as a price, is learnt as a change."""
        return [self.facts.get(n, 0) for n in self.limits], [*map(self.unit_of, self.limits)]

    def learnt(self, plans: NDArray[Any]) -> NDArray[np.float64]:
        """Plans, a column for each answer, on the scale on which a stand-in learns them."""
        origins, units = self.basis()
        return np.asarray((plans - np.array(origins, float)) / units)

    def scale_of(self, answer: str) -> str:
        if answer in self.facts:
            return "change"
        return "multiple" if answer in self.amounts else "number"


@lru_cache(maxsize=256)
def _prompt(role: str, currency: str, told: tuple[str, ...], answers: tuple[str, ...]) -> str:
    form = ",".join(f'"{name}":…' for name in answers)
    return (
        f"{Template(role).safe_substitute(currency=currency)}\n\n{prompts.SITUATION} "
        f"{' '.join(told)}\n\nAnswer in whole numbers, as JSON on one line: {{{form}}}"
    )


@cache
def _tool(name: str, answers: tuple[str, ...]) -> Tool:
    fields: dict[str, Any] = dict.fromkeys(answers, (int, ...))
    return Tool(name, "", create_model(name, __config__=ConfigDict(extra="forbid"), **fields))
