"""The half of `Minds` that knows whom the model decides for, and keeps their plans."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from econevents.engine import declarations
from econevents.engine.columns import RecordColumns
from econevents.engine.declarations import (
    derived,
    metric,
    on,
)
from econevents.engine.errors import InputError, ScenarioError
from econevents.engine.state import Agent
from econevents.engine.times import DAY, HOUR, seconds
from econevents.engine.world import World
from econevents.minds import plans
from econevents.minds.llm import situations, stand_ins
from econevents.minds.llm.oracle import oracle_of, seed_of
from econevents.minds.llm.parameters import MindsParameters
from econevents.minds.thinker import Thinker
from econevents.runs.tape import STAND_IN

_PLANNING_HOUR = 2
_seconds = lru_cache(seconds)
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_ALTER_PLANS = {
    "model",
    "temperature",
    "reasoning_effort",
    "wording",
    "memory",
    "persona",
    "sentiment",
}
_DECISION_COLUMNS: dict[str, Any] = {
    "agent": "agent",
    **dict.fromkeys(("model", "key", "action", "arguments", "refusal", "problem"), str),
    **dict.fromkeys(("observed", "turn", "attempt"), int),
    **dict.fromkeys(("prompt_tokens", "completion_tokens"), "count"),
}


class Planner(MindsParameters):
    decided_at: dict[Agent, int] = {}
    headlines: list[tuple[int, str]] = []
    plans_held: dict[Agent, dict[str, int]] = {}
    """The plan of each agent that is planned for. It is empty until the first is made."""
    plans_outdated: dict[Agent, dict[str, float]] = {}
    """Those who have reason to plan again, and what they are to be told."""
    plans_imitated: int = 0
    plans_unfamiliar: int = 0

    # What a call cost, and how often it was repaired, is no part of the history.
    decisions: Any = RecordColumns(_DECISION_COLUMNS, "decisions", hashed=False)

    @derived
    def _driven(self) -> dict[type, tuple[Sequence[Agent], int, set[Agent]]]:
        return {}

    def plans_for(self, agent: Agent) -> bool:
        """The same for one whose plans are made by the model, or by a stand-in."""
        return self._is_planning and self._is_chosen(agent)

    @property
    def _is_planning(self) -> bool:
        # A subclass from before these parameters may have fields of their names.
        return isinstance(self.stand_in, stand_ins.StandIn) or (
            self.plans is True and self.model is not None
        )

    def _is_chosen(self, agent: Agent) -> bool:
        if not isinstance(agent, Thinker) or not agent.uses("model"):
            return False
        if (count := self.llm_agents) is None:
            return True
        everyone = self.world.agents(type(agent))
        known = self._driven.get(type(agent))
        if known is None or known[0] is not everyone or known[1] != count:
            willing = [each for each in everyone if each.uses("model")]
            known = self._driven[type(agent)] = (everyone, count, set(willing[:count]))
        return agent in known[2]

    def plan_of(self, agent: Agent) -> dict[str, int] | None:
        """The answers of its last valid plan. With None, its rules should decide."""
        return self.plans_held.get(agent) or None

    def reconsider(self, agent: Agent, **amounts: float) -> None:
        """Have an agent plan again on the next day. The `amounts` are added to those facts."""
        if self._is_planning and (agent in self.plans_held or self._is_chosen(agent)):
            untold = self.plans_outdated.setdefault(agent, {})
            untold |= {name: untold.get(name, 0) + amount for name, amount in amounts.items()}

    @on(declarations.ParameterChanged)
    def _plan_afresh(self, world: World, change: declarations.ParameterChanged) -> None:
        if change.name in _ALTER_PLANS or change.name.endswith("prompt"):
            for agent in self.plans_held:
                self.reconsider(agent)

    def pulse(self, world: World) -> None:
        # Even with no model, which an intervention in this pulse may yet turn on.
        wait = (_PLANNING_HOUR * HOUR - world.now) % DAY
        if wait < world.scenario.pulse and (
            self.plans is True or self._is_planning or self.plans_held
        ):
            world.schedule(self._call_for_plans, after=wait)

    def _call_for_plans(self, world: World) -> None:
        earlier, self.plans_held = self.plans_held, {}
        if self._is_planning:
            self._require_planners(world)
            world.announce(plans.Planning(partial(self._plan, earlier)))
        self.plans_outdated = {
            agent: told for agent, told in self.plans_outdated.items() if agent in self.plans_held
        }

    def _require_planners(self, world: World) -> None:
        if not world._reactions[plans.Planning]:
            raise InputError(
                f"No part of {world.scenario.name} asks for plans, so `plans` and `stand_in` would "
                "leave everything to rules. Leave them out."
            )
        if (
            self.model
            and isinstance(self.stand_in, stand_ins.StandIn)
            and not oracle_of(world).listener
        ):
            raise InputError("A stand-in takes the place of a model. Give one of the two.")

    def _plan(
        self,
        earlier: dict[Agent, dict[str, int]],
        agents: Iterable[Agent],
        brief: Callable[[Any], plans.Briefing],
        every: int,
    ) -> None:
        world, luck, held = self.world, self.world._luck, self.plans_held
        for agent in agents:
            if agent in held:
                raise ScenarioError(
                    f"{agent.id} is asked for two plans, and can hold one. To add a question, "
                    "react to its Briefing and add to the `answers`."
                )
            held[agent] = earlier.get(agent, {})
            is_due = agent not in earlier or world.now >= self.decided_at.get(agent, -every) + every
            if (is_due or agent in self.plans_outdated) and not self._is_thinking(agent):
                self.decided_at[agent] = world.now
                # By period, so that a branch which plans again on another day has the same luck.
                seed = seed_of(agent.id, world.now // every, luck.seed, luck.futures)
                self._consult(agent, self._situation(brief(agent)), seed)

    def _situation(self, briefing: plans.Briefing) -> situations.Situation:
        world, told = self.world, self.plans_outdated.pop(briefing.agent, None)
        for name, amount in (told or {}).items():
            briefing.facts[name] = round(briefing.facts.get(name, 0) + amount)
        # News that was the reason for this plan may have ended since.
        if news := self._news(since=world.now - DAY * (told is not None)):
            briefing.facts["news"] = news
        world.announce(briefing)
        glossary = self.wordings.get(self.wording or "", {})
        return situations.Situation.of(briefing, world.currency, glossary, self._sampling())

    def _news(self, since: int) -> list[str]:
        return [text for until, text in self.headlines if since < until]

    def _is_thinking(self, agent: Agent) -> bool:
        raise NotImplementedError

    def _ask_for_plan(self, agent: Agent, situation: situations.Situation, seed: int) -> None:
        raise NotImplementedError

    def _consult(self, agent: Agent, situation: situations.Situation, seed: int) -> None:
        if self.model:
            self._ask_for_plan(agent, situation, seed)
        if not isinstance(self.stand_in, stand_ins.StandIn):
            return
        if imitation := self.stand_in._contents.kinds.get(situation.kind()):
            plan, strange = imitation.answer(situation, self.stand_in_draw, seed)
            after = _seconds(self.think_time)
            self.world.schedule(self._imitate, agent, situation.name, plan, strange, after=after)
        elif not self.model:
            raise InputError(
                f"The stand-in has learnt no {situation.name} plan with this prompt, currency, "
                "temperature, persona and sentiment. Use the settings that it was distilled under, "
                "or add these with `econevents distil --refine`."
            )

    def _imitate(
        self, world: World, agent: Agent, name: str, plan: dict[str, int], strange: str | None
    ) -> None:
        if agent in self.plans_held:
            self.plans_held[agent] = plan
        self.plans_imitated, self.plans_unfamiliar = (
            self.plans_imitated + 1,
            self.plans_unfamiliar + bool(strange),
        )
        problem = strange and f"Outside what the stand-in saw: {strange}"[:500]
        when = (self.decided_at[agent], 1, 1)
        self.decisions.add(
            agent.id, STAND_IN, None, name, _compact(plan), None, problem, *when, 0, 0
        )

    def _adopt(self, agent: Agent, /, **plan: int) -> None:
        if agent in self.plans_held:
            self.plans_held[agent] = plan

    @metric(unit="share")
    def unfamiliar_situations(self, world: World) -> float | None:
        """The share of a stand-in's plans so far that were made outside what it had seen."""
        return self.plans_unfamiliar / self.plans_imitated if self.plans_imitated else None
