"""A dry run: rules decide, and the requests that a model would have had are counted."""

import json
from dataclasses import dataclass, fields
from typing import Any

from econevents.minds.llm import client
from econevents.minds.llm.oracle import Call, Oracle
from econevents.minds.llm.settings import LLM
from econevents.runs.tape import NANO, Tape

_SAMPLE_EVERY = 10
_USUAL_REPLY_TOKENS = 40


@dataclass(frozen=True)
class Estimate:
    """From one turn at each decision, with short replies, to every turn, with the longest.

    It is no upper bound: repairs and hosted embeddings come on top, and a model that sleeps and
    works less than rules do decides more often. Cost is None if the price is unknown.
    """

    calls: tuple[int, int]
    prompt_tokens: tuple[int, int]
    completion_tokens: tuple[int, int]
    cost_usd: tuple[float, float] | None

    @classmethod
    def total(cls, parts: "list[Estimate]") -> "Estimate":
        def summed(name: str) -> Any:
            ranges = [getattr(part, name) for part in parts]
            return None if None in ranges else tuple(map(sum, zip(*ranges, strict=True)))

        return cls(*(summed(field.name) for field in fields(cls)))


class DryOracle(Oracle):
    def __init__(self, tape: Tape, llm: LLM) -> None:
        super().__init__(tape)
        self._pricing = llm
        self._seen = 0
        self._tokens = 0
        self._totals = [[0, 0] for _ in range(4)]
        self._priced = True

    def count(self, call: Call, most_turns: int) -> None:
        request = json.loads(call.request)
        if self._seen % _SAMPLE_EVERY == 0 or most_turns == 1:
            self._tokens = prompt_tokens(request)
        self._seen += 1
        cases = (
            (1, min(_USUAL_REPLY_TOKENS, request["max_tokens"])),
            (most_turns, request["max_tokens"]),
        )
        for case, (turns, reply) in enumerate(cases):
            cost = client.cost_nano_usd(self._pricing, request["model"], self._tokens, reply)
            self._priced &= cost is not None
            for total, each in zip(self._totals, (1, self._tokens, reply, cost or 0), strict=True):
                total[case] += turns * each

    def estimate(self) -> Estimate:
        calls, prompt, completion, (least, most) = ((low, high) for low, high in self._totals)
        cost = (least / NANO, most / NANO) if self._priced else None
        return Estimate(calls, prompt, completion, cost)


def prompt_tokens(request: dict[str, object]) -> int:
    """Of the messages and of the tools' JSON, by the tokeniser that LiteLLM carries."""
    text = json.dumps([request["messages"], request.get("tools")], ensure_ascii=False)
    return int(client.litellm().token_counter(text=text))
