"""Plans: a few numbers that a model chooses seldom, and that rules then carry out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from econevents.engine.state import Agent
from econevents.engine.times import Time, seconds


@dataclass(slots=True)
class Briefing:
    """What an agent is told and asked when it plans. It is announced, so that parts can add to it.

    Facts are numbers, or lists of texts. Those that `amounts` names, and such answers, are money in
    the main unit, and a stand-in takes them as multiples of `unit`.
    """

    agent: Agent
    name: str
    role: str
    """Who it is. It may use `$currency`."""
    question: str
    answers: dict[str, tuple[int, int]]
    """The least and the most of each. They are whole numbers."""
    facts: dict[str, Any]
    amounts: tuple[str, ...] = ()
    unit: float = 1.0
    legend: list[str] = field(default_factory=list)
    """Sentences that explain facts. They must be the same for all agents."""


@dataclass(frozen=True)
class Planning:
    """Announced at 02:00 each day while a model or a stand-in makes plans.

    A part calls `ask`, and its rules then read `Minds.plan_of(agent)`.
    """

    _ask: Callable[[Iterable[Any], Callable[[Any], Briefing], int], None]

    def ask(
        self, agents: Iterable[Any], brief: Callable[[Any], Briefing], every: Time = "1w"
    ) -> None:
        """Name all who are planned for. `brief(agent)` is called for those who are due.

        An agent has one plan, which lasts for `every`, unless it has reason to plan again.
        """
        self._ask(agents, brief, seconds(every))
