"""Who an agent takes itself to be, and how it sees its prospects. Both move by reflection."""

from typing import Any

from econevents.engine.declarations import metric, observation, on, param
from econevents.engine.state import Agent, Part
from econevents.engine.world import World
from econevents.minds import plans
from econevents.minds.llm.policy import Minds
from econevents.minds.thinker import TRAITS, Headline, Reflection, Thinker

_LARGEST_STEP = 0.05


class Persona(Part):
    """Gives each `Thinker` three traits from 0 to 1: thrift, sociability and curiosity.

    Rules read them with `trait`, and a language model is shown them. Each `Reflection` can move a
    trait by up to 0.05, and leave a belief. Traits are drawn for the agents that exist when it is
    built, so list it after the parts that add them.
    """

    persona: bool = param(
        True, "Whether agents have traits and beliefs", live=True, label="Agents have personas"
    )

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

    @on(plans.Briefing)
    def _mention_thrift(self, world: World, briefing: plans.Briefing) -> None:
        agent = briefing.agent
        if self.persona and isinstance(agent, Thinker) and agent.uses("persona"):
            briefing.facts["thrift"] = round(self.trait(agent, "thrift"), 1)
            briefing.legend.append("Your thrift is from 0, a free spender, to 1, a keen saver.")


class Sentiment(Part):
    """Keeps each `Thinker`'s outlook on the economy, from -1 (gloomy) to 1 (hopeful).

    At each `Reflection`, the index keeps a share λ of its old value, and takes the rest from the
    agent's new assessment. With λ = 0.7, an index of 0 and an assessment of -1 give -0.3. Rules
    read it with `mood`, and a language model is shown it. It needs no other part.
    """

    sentiment: bool = param(
        True, "Whether agents have an outlook", live=True, label="Agents have an outlook"
    )
    sentiment_persistence: float = param(
        0.7,
        "λ, at each reflection",
        live=True,
        ge=0,
        le=1,
        label="Persistence of sentiment",
        unit="share",
        source="assumed",
    )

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

    @on(plans.Briefing)
    def _mention_outlook(self, world: World, briefing: plans.Briefing) -> None:
        agent = briefing.agent
        if self.sentiment and isinstance(agent, Thinker) and agent.uses("sentiment"):
            briefing.facts["outlook"] = round(self.mood(agent), 1) or 0
            briefing.legend.append("Your outlook is from -1, gloomy, to 1, hopeful.")

    @metric(unit="index", reference=0)
    def mean_sentiment(self, world: World) -> float | None:
        """Agents' outlook, from -1 to 1, as damped by their confidence."""
        agents = world.agents(Thinker)
        return sum(map(self.mood, agents)) / len(agents) if agents else None


def trait_of(agent: Agent, name: str) -> float:
    """`Persona.trait`, or a half in a scenario without that part."""
    persona = agent.world.find_part(Persona)
    return persona.trait(agent, name) if persona else 0.5


def mood_of(agent: Thinker) -> float:
    """`Sentiment.mood`, or 0 in a scenario without that part."""
    sentiment = agent.world.find_part(Sentiment)
    return sentiment.mood(agent) if sentiment else 0
