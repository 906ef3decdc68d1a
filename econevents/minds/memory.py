"""Short-term and long-term memory."""

import re
from collections import deque
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from econevents.engine.declarations import action, derived, observation, on, param, record
from econevents.engine.results import Result, refuse
from econevents.engine.state import Agent, Part
from econevents.engine.times import DAY, seconds
from econevents.engine.world import World
from econevents.minds import plans
from econevents.minds.llm.embedding import MINILM, require
from econevents.minds.llm.estimating import DryOracle
from econevents.minds.llm.oracle import oracle_of
from econevents.minds.llm.parameters import Duration
from econevents.minds.llm.policy import Minds
from econevents.minds.llm.prompts import Share
from econevents.minds.thinker import Experience, Headline, Impression, Reflection, Thinker

RECENT = 6
RECALLED = 3
_NEWS = "In the news: "


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.lower()))


@dataclass(frozen=True, slots=True)
class Memory:
    time: int
    text: str
    importance: float
    about: Agent | None = None

    def shown(self, world: World) -> dict[str, Any]:
        about = {"about": self.about.id} if self.about else {}
        return {"day": self.time // DAY, "text": self.text} | about


class Memories(Part):
    """Gives each `Thinker` a memory, which it can add to and search.

    An agent that a model drives is shown its last six experiences, and the three stored memories
    that bear most on them. A memory fades with time, and when the store is full the least vivid and
    important one goes. It needs no other part.

    Memories are part of the world's state, so a fork has those before it and no sibling's. Recall
    ranks all of one agent's memories exactly, since an approximate index would not replay.
    """

    memory: bool = param(True, "Whether agents remember", live=True, label="Agents remember")
    memory_size: int = param(
        200,
        "The most long-term memories that one keeps",
        ge=1,
        label="Most memories kept",
        unit="count",
    )
    memory_half_life: Duration = param(
        "1w", "In which a memory's vividness halves", label="Half-life of a memory"
    )
    embedding_model: str = param(MINILM, "This one runs locally; any other through LiteLLM")

    recent: dict[Agent, deque[str]] = {}
    """Each agent's last few experiences, oldest first."""
    stored: dict[Agent, list[Memory]] = {}
    """Each agent's long-term memories, oldest first."""

    memories = record("memories", agent="agent", text=str, importance=float)

    @property
    def minds(self) -> Minds:
        """The scenario's `Minds`, or one that drives no one."""
        return Minds.of(self.world)

    @derived
    def _half_life(self) -> int:
        return seconds(self.memory_half_life)

    def _has_one(self, agent: Agent) -> bool:
        return self.memory and isinstance(agent, Thinker) and agent.uses("memory")

    def offers(self, agent: Agent, action: str) -> bool:
        return self._has_one(agent)

    def vividness(self, memory: Memory) -> float:
        """From 1, when it is new, towards 0."""
        return float(0.5 ** ((self.world.now - memory.time) / self._half_life))

    def _weight(self, memory: Memory) -> float:
        return 0.5 * memory.importance + 0.5 * self.vividness(memory)

    def _embeds(self, agent: Agent) -> bool:
        return self.minds.drives(agent) and not isinstance(oracle_of(self.world), DryOracle)

    @action
    def remember(
        self, agent: Thinker, text: str, importance: Share = 0.5, about: Agent | None = None
    ) -> Result | None:
        """Keep a note for later, with its importance from 0 to 1."""
        if not self.memory:
            return refuse("no_memory")
        self.store(agent, text, importance, about)
        return None

    def store(self, agent: Agent, text: str, importance: float, about: Agent | None = None) -> None:
        """Give an agent a long-term memory, from a rule. Unlike `remember`, it is no action."""
        now, stored = self.world.now, self.stored.setdefault(agent, [])
        if self._embeds(agent):
            oracle_of(self.world).embed(self.embedding_model, text)
        stored.append(Memory(now, text, float(importance), about))
        if len(stored) > self.memory_size:
            stored.remove(min(stored, key=self._weight))
        self.memories.add(agent.id, text, importance)

    @action
    def recall(self, agent: Thinker, topic: str) -> Result | list[Memory]:
        """Search your memory."""
        return self._best(agent, topic) if self.memory else refuse("no_memory")

    def _best(self, agent: Agent, topic: str) -> list[Memory]:
        if not (stored := self.stored.get(agent)):
            return []
        if self._embeds(agent):
            embed, model = oracle_of(self.world).embed, self.embedding_model
            vectors = np.array([embed(model, memory.text) for memory in stored], dtype=float)
            similarity = (vectors * embed(model, topic)).sum(axis=1).tolist()
        else:  # by shared words, so that rule agents need no download
            words = _words(topic)
            similarity = [len(words & _words(each.text)) / (len(words) or 1) for each in stored]
        scores = [near + self._weight(each) for near, each in zip(similarity, stored, strict=True)]
        return [stored[i] for i in sorted(range(len(stored)), key=lambda i: -scores[i])[:RECALLED]]

    @on(Experience)
    def _note(self, world: World, news: Experience) -> None:
        if self.minds.drives(news.agent) and self._has_one(news.agent):
            self.recent.setdefault(news.agent, deque(maxlen=RECENT)).append(news.text[:300])

    @on(Impression)
    def _note_what_was_read(self, world: World, news: Impression) -> None:
        if news.hearsay and self.minds.model:
            self._note(world, Experience(news.agent, f"read: {news.text}"))

    @on(Reflection)
    def _keep_summary(self, world: World, news: Reflection) -> None:
        if news.summary and self._has_one(news.agent):
            self.store(news.agent, news.summary, news.importance)

    @on(Headline)
    def _keep_news(self, world: World, news: Headline) -> None:
        for agent in world.agents(Thinker):
            if self._has_one(agent) and (self.minds.drives(agent) or self.minds.plans_for(agent)):
                self.store(agent, f"{_NEWS}{news.text}"[:500], 0.7)

    @on(plans.Briefing)
    def _bear_in_mind(self, world: World, briefing: plans.Briefing) -> None:
        """Notes and old news, for two half-lives. Which shops it likes is left to the rules."""
        if (stored := self.stored.get(briefing.agent)) and self._has_one(briefing.agent):
            fresh = [f"{_NEWS}{text}"[:500] for text in briefing.facts.get("news", ())]
            vivid = [each for each in stored if not each.about and self.vividness(each) >= 0.25]
            texts = dict.fromkeys(each.text for each in sorted(vivid, key=self._weight)[::-1])
            if best := [text for text in texts if text not in fresh][:RECALLED]:
                briefing.facts["memories"] = best

    @observation(Thinker)
    def _comes_to_mind(self, world: World, agent: Thinker) -> dict[str, Any]:
        if not self._has_one(agent):
            return {}
        is_local = self.embedding_model == MINILM and self._embeds(agent)
        if is_local and not oracle_of(world).llm.replay_only:
            require()  # now, since the first memory may come after a day of paid calls
        recent, stored = list(self.recent.get(agent, ())), self.stored.get(agent, [])
        recalled = (
            stored
            if len(stored) <= RECALLED
            else self._best(agent, " ".join(recent[-2:]) or "today")
        )
        return {"recent": recent, "memories": recalled}
