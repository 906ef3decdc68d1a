"""News by which a model tells the social parts who belongs together."""

from dataclasses import dataclass

from econevents.engine.state import Agent
from econevents.minds import Thinker


@dataclass(frozen=True)
class Born:
    """Announced when an agent has a child."""

    child: Agent
    parent: Agent


@dataclass(frozen=True)
class RollCall:
    """Announced to ask who belongs together. Add lists of agents to `groups`, by name."""

    groups: dict[str, list[Thinker]]
