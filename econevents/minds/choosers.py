"""Agents that decide once a pulse, by a model if one drives them and else by the parts' rules."""

from dataclasses import dataclass
from typing import Any

from econevents.engine.world import World
from econevents.minds.llm.policy import Minds
from econevents.minds.thinker import Thinker


class Chooser(Thinker):
    """An agent that decides once a pulse: by a language model if one drives it, or else by rule.

    Write the rule in a part, as a reaction to `Choosing`.

        @ee.on(Choosing)
        def rule(self, world, news):
            self.buy(news.agent)
    """

    def wake(self, world: World) -> None:
        if not Minds.of(world).think(self):
            world.announce(Choosing(self))


@dataclass(slots=True)
class Choosing:
    """Announced when a Chooser wakes that no model decides for. Rules react to it."""

    agent: Any
