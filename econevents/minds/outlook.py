"""Who an agent takes itself to be, and how it sees its prospects. Both move by reflection."""

from typing import Any

from econevents.engine.declarations import metric, observation, on, param
from econevents.engine.state import Agent, Part
from econevents.engine.world import World
from econevents.minds.llm.policy import Minds
from econevents.minds.thinker import TRAITS, Headline, Reflection, Thinker

_LARGEST_STEP = 0.05


class Persona(Part):
    persona: bool = param(True, "Whether agents have traits and beliefs", live=True)

    traits: dict[Agent, dict[str, float]] = {}
    beliefs: dict[Thinker, str] = {}

    def build(self, world: World) -> None:
        for agent in world.agents(Thinker):
            self.traits[agent] = {t: agent.random(t).uniform(0.1, 0.9) for t in TRAITS}

    def trait(self, agent: Agent, name: str) -> float:
        """From 0 to 1. It is a half for newcomers, and for all while personas are off."""
        return self.traits[agent][name] if self.persona and agent in self.traits else 0.5

    @on(Reflection)
    def _evolve(self, world: World, news: Reflection) -> None:
        if not (self.persona and news.agent.uses("persona")):
            return
        for name, seen in news.traits.items():
            traits = self.traits.setdefault(news.agent, dict.fromkeys(TRAITS, 0.5))
            traits[name] += min(max(seen - traits[name], -_LARGEST_STEP), _LARGEST_STEP)
        if news.belief:
            self.beliefs[news.agent] = news.belief

    @observation(Thinker)
    def _self_image(self, world: World, agent: Thinker) -> dict[str, Any]:
        if not (self.persona and agent.uses("persona")):
            return {}
        belief = {"belief": self.beliefs[agent]} if agent in self.beliefs else {}
        return {"traits": {name: round(self.trait(agent, name), 2) for name in TRAITS}} | belief


class Sentiment(Part):
    """The economic sentiment index: ESI = λ·ESI + (1 - λ)·assessment, from -1 to 1."""

    sentiment: bool = param(True, "Whether agents have an outlook", live=True)
    sentiment_persistence: float = param(0.7, "λ, at each reflection", live=True, ge=0, le=1)

    index: dict[Thinker, float] = {}
    confidence: dict[Thinker, float] = {}

    def mood(self, agent: Thinker) -> float:
        """The index, damped by the agent's confidence in its last assessment. 0 while off."""
        return self.index.get(agent, 0.0) * self.confidence.get(agent, 1.0) if self.sentiment else 0

    @on(Reflection)
    def _update(self, world: World, news: Reflection) -> None:
        if self.sentiment and news.agent.uses("sentiment"):
            kept = self.sentiment_persistence
            before = self.index.get(news.agent, 0.0)
            self.index[news.agent] = kept * before + (1 - kept) * news.assessment
            self.confidence[news.agent] = news.confidence

    @on(Headline)
    def _shock(self, world: World, news: Headline) -> None:
        for agent in world.agents(Thinker):
            if self.sentiment and agent.uses("sentiment") and not Minds.of(world).drives(agent):
                self.index[agent] = min(max(self.index.get(agent, 0.0) + news.tone, -1), 1)

    @observation(Thinker)
    def _outlook(self, world: World, agent: Thinker) -> dict[str, Any]:
        has_one = self.sentiment and agent.uses("sentiment")
        return {"outlook": round(self.mood(agent), 2)} if has_one else {}

    @metric
    def mean_sentiment(self, world: World) -> float | None:
        """Agents' outlook, from -1 to 1, as damped by their confidence."""
        agents = world.agents(Thinker)
        return sum(map(self.mood, agents)) / len(agents) if agents else None
