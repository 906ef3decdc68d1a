"""Agents that decide once a pulse, by a model if one drives them and else by the parts' rules."""

from dataclasses import dataclass
from typing import Any

from econevents.engine.world import World
from econevents.minds.llm.policy import Minds
from econevents.minds.thinker import Thinker


class Chooser(Thinker):
    def wake(self, world: World) -> None:
        if not Minds.of(world).think(self):
            world.announce(Choosing(self))


@dataclass(slots=True)
class Choosing:
    """Announced when a Chooser wakes that no model decides for. Rules react to it."""

    agent: Any
