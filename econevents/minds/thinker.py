"""Agents with an inner life, and the news by which its parts meet."""

from dataclasses import dataclass, field
from typing import ClassVar

from econevents.engine.state import Agent
from econevents.moved import moved_from

__getattr__ = moved_from(__name__)

TRAITS: tuple[str, ...] = ("thrift", "sociability", "curiosity")


class Thinker(Agent):
    """An agent that can have memories, a persona and a sentiment, and be driven by a model."""

    ROLE: ClassVar[str] = "You are a person in a small economy. Money is in $currency."
    """The start of its prompt, unless the parameter `prompt` is set."""

    def uses(self, faculty: str) -> bool:
        """Whether it has a part in `model`, `memory`, `persona`, `sentiment` or `network`."""
        return True


@dataclass(frozen=True)
class Experience:
    """Announce this to put a line into an agent's short-term memory."""

    agent: Agent
    text: str


@dataclass(slots=True)
class Reflection:
    """Announced when an agent has looked back, whether by a model or by a rule."""

    agent: Thinker
    assessment: float
    """Of its economic prospects, from -1 to 1."""
    confidence: float = 1.0
    summary: str = ""
    importance: float = 0.5
    belief: str = ""
    traits: dict[str, float] = field(default_factory=dict)
    """Where it now sees itself, from 0 to 1."""


@dataclass(slots=True)
class Impression:
    """Announced when an agent has lived through something or, as `hearsay`, has read of it."""

    agent: Thinker
    topic: str
    sentiment: float
    """From -1 to 1."""
    text: str
    about: Agent | None = None
    hearsay: bool = False
    source: str = ""
    """Names the post, so that a reader's luck with it does not depend on what else was read."""


@dataclass(frozen=True)
class Headline:
    """Announced when news reaches everyone."""

    text: str
    tone: float
