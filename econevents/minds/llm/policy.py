"""The LLM policy: observe now, and act when the think time is over."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from string import Template
from typing import Any

from econevents.engine.declarations import (
    Param,
    derived,
    intervention,
    log_action,
    metric,
)
from econevents.engine.scenario import members
from econevents.engine.state import Agent
from econevents.engine.times import DAY, MINUTE, seconds, time_text
from econevents.engine.world import World
from econevents.minds.llm import prompts, situations
from econevents.minds.llm.client import CUT_OFF
from econevents.minds.llm.estimating import DryOracle
from econevents.minds.llm.glossaries import reworded
from econevents.minds.llm.oracle import Call, Oracle, key_of, oracle_of
from econevents.minds.llm.parameters import MindsParameters
from econevents.minds.llm.planner import Planner
from econevents.minds.llm.tools import (
    InvalidReplyError,
    Tool,
    actor_of,
    as_data,
    chosen,
    offer,
    tool_of,
)
from econevents.minds.thinker import TRAITS, Experience, Headline, Reflection, Thinker

# An episode goes on after an action that keeps the agent busy no longer than this, such as a walk.
_SHORT = 30 * MINUTE
_MOST_FOUND = 8
_DECISIONS_BEFORE_JUDGING = 20


@dataclass(slots=True)
class Episode:
    """One agent's train of thought: a few turns, each with a few attempts."""

    role: str
    reflecting: bool = False
    turn: int = 1
    attempt: int = 1
    last: str | None = None
    """The last turn's action and result, as JSON."""
    problem: str | None = None
    call: Call | None = None
    due: int = 0
    plan: str | None = None
    """If it is making a plan, its situation, as JSON."""
    seed: int = 0


class Minds(Planner):
    """Lets a language model decide for `Thinker`s. With no `model`, their rules decide.

    The model is told the agent's `ROLE` and what the parts observe for it, and picks one of the
    parts' actions. That action is taken `think_time` later, with the same checks as a rule's. Every
    reply is taped, so a run replays exactly. With `plans`, it only answers parts' `Planning`.

    It needs no other part, and a scenario that only uses rules can leave it out.

        ee.Simulation("town", model="claude-haiku-4-5", llm_agents=10)
    """

    episodes: dict[Agent, Episode] = {}
    reflected_at: dict[Agent, int] = {}
    concluded: Agent | None = None
    made: int = 0
    failed: int = 0

    @staticmethod
    def of(world: World) -> "Minds":
        """The scenario's, or if it has none, one that drives no one."""
        return world.find_part(Minds) or _ABSENT

    @derived
    def _primed(self) -> list[Oracle]:
        return []

    def drives(self, agent: Agent) -> bool:
        """Whether the model chooses the actions of this agent, one of its first `llm_agents`."""
        return self.model is not None and not self._is_planning and self._is_chosen(agent)

    def think(self, agent: Thinker, *, urgent: bool = False) -> bool:
        """Call this when an agent wakes. If it returns False, the agent's rule should decide."""
        if not self.drives(agent):
            return False
        if agent in self.episodes:  # spoken to in the very second in which a reply is due
            return True
        now, role = self.world.now, self.prompt or agent.ROLE
        reflected = self.reflected_at.setdefault(agent, now)
        if self._is_due(reflected, self.reflect_every) and self._reflection_is_used():
            self.reflected_at[agent] = now
            if self._ask(agent, Episode(role, reflecting=True)):
                return True
        last = self.decided_at.get(agent)
        if not (urgent or last is None or self._is_due(last, self.decide_every)):
            return False
        self.decided_at[agent] = now
        return self.begin(agent, role)

    def _reflection_is_used(self) -> bool:
        # A scenario may have a `memory` of its own, and no part that hears a reflection.
        return bool(self.world._reactions[Reflection]) and any(
            getattr(self.world.params, switch, False)
            for switch in ("memory", "persona", "sentiment")
        )

    def _is_due(self, last: int, every: str | None) -> bool:
        return every is None or self.world.now // seconds(every) > last // seconds(every)

    def begin(self, agent: Agent, role: str) -> bool:
        """Start an episode for any agent, such as a firm, with `role` as its prompt."""
        return agent in self.episodes or self._ask(agent, Episode(role))

    def conclude(self, agent: Agent) -> None:
        """For an action to call: a model that took it gets no further turn in this episode."""
        if self.drives(agent):
            self.concluded = agent

    def last_action(self, agent: Agent) -> str | None:
        """For an observation: the action of the turn before, in the agent's present episode."""
        last = (episode := self.episodes.get(agent)) and episode.last
        return str(json.loads(last)["action"]) if last else None

    def _is_thinking(self, agent: Agent) -> bool:
        return agent in self.episodes

    def _ask_for_plan(self, agent: Agent, situation: situations.Situation, seed: int) -> None:
        self._ask(agent, Episode("", plan=json.dumps(situation), seed=seed))

    def _tools(self, agent: Agent, episode: Episode) -> dict[str, tuple[Tool, Callable[..., Any]]]:
        if situation := _situation_of(episode):
            return {situation.name: (situation.tool(), self._adopt)}
        if episode.reflecting:
            return {"reflect": (tool_of(prompts.reflect), self._reflect)}
        tools: dict[str, tuple[Tool, Callable[..., Any]]] = {}
        for part in self.world._parts.values():
            for name, _ in members(type(part), "action"):
                action = getattr(type(part), name)
                if _is_a(agent, actor_of(action)) and part.offers(agent, name):
                    tools[name] = (tool_of(action), getattr(part, name))
        return tools | {"wait": (tool_of(prompts.wait), lambda agent: None)}

    def _observe(self, agent: Agent, episode: Episode) -> str:
        world = self.world
        seen: dict[str, Any] = {"you": agent.id, "time": time_text(world.now - world.now % MINUTE)}
        for part in world._parts.values():
            for name, kind in members(type(part), "observation"):
                if _is_a(agent, kind):
                    seen |= getattr(part, name)(world, agent) or {}
        if news := self._news(since=world.now):
            seen["news"] = news
        if episode.last:
            seen["your_last_action"] = json.loads(episode.last)
        if episode.problem:
            seen["problem_with_your_last_reply"] = episode.problem
        return as_data(seen, world)

    def question(self, agent: Thinker, tool: Tool, order: str) -> Call:
        """What to send to hear an agent's answer, outside any episode."""
        return self._call(agent, Episode(self.prompt or agent.ROLE), [tool], order)

    def _call(self, agent: Agent, episode: Episode, tools: list[Tool], order: str) -> Call:
        world, glossary = self.world, self.wordings.get(self.wording or "", {})
        listing, options = offer(tools, self.reply_format == "json")
        role = Template(episode.role).safe_substitute(currency=world.currency)
        situation = self._observe(agent, episode)
        if glossary:
            situation = as_data(reworded(json.loads(situation), glossary), world)
        # All that changes comes last, so that providers can cache what comes before it.
        messages = [
            {
                "role": "system",
                "content": f"{reworded(role, glossary)}\n\n{prompts.PROTOCOL}{listing}",
            },
            {"role": "user", "content": f"{situation}\n\n{order}"},
        ]
        request = json.dumps(
            {"model": self.model, "messages": messages, **options, **self._sampling()}
        )
        return Call(key_of(request, *self._occasion(agent, episode)), agent.id, world.now, request)

    def _occasion(self, agent: Agent, episode: Episode) -> tuple[object, ...]:
        world, luck = self.world, self.world._luck
        return agent.id, world.now, episode.turn, episode.attempt, luck.seed, luck.futures

    def _ask(self, agent: Agent, episode: Episode) -> bool:
        world, oracle = self.world, oracle_of(self.world)
        tools = [tool for tool, _ in self._tools(agent, episode).values()]
        self.episodes[agent] = episode
        if situation := _situation_of(episode):
            occasion, seed = self._occasion(agent, episode), episode.seed ^ (episode.attempt - 1)
            request = situation.request(str(self.model), seed, episode.problem)
            episode.call = Call(key_of(request, *occasion), agent.id, world.now, request)
        else:
            order = prompts.REFLECT if episode.reflecting else prompts.DECIDE
            episode.call = self._call(agent, episode, tools, order)
        if oracle.listener and episode.attempt == 1:
            oracle.listener(episode.call, tools, situation)
        if isinstance(oracle, DryOracle):
            oracle.count(episode.call, 1 if episode.reflecting or situation else self.max_turns)
            del self.episodes[agent]
            return False
        episode.due = world.now + seconds(self.think_time)
        if not situation:  # whose rules go on meanwhile
            agent.busy_until = episode.due
        world.schedule(self._hear, agent, at=episode.due)
        oracle.ask(episode.call, episode.due)
        return True

    def _hear(self, world: World, agent: Agent) -> None:
        oracle = oracle_of(world)
        if self._primed != [oracle]:  # after a restore or a stop, nothing is in flight yet
            self._primed[:] = [oracle]
            for waiting in self.episodes.values():
                if waiting.call:
                    oracle.ask(waiting.call, waiting.due)
        episode = self.episodes.pop(agent)
        if not (call := episode.call) or not agent._present or isinstance(oracle, DryOracle):
            return
        entry, tools = oracle.answer(call), self._tools(agent, episode)
        name = arguments = refusal = problem = None
        try:
            tool, given = chosen(entry.reply, [tool for tool, _ in tools.values()])
            values = tool.checked(given, call.request, world._population.by_id)
        except InvalidReplyError as error:
            problem = str(error).encode("utf-8", "replace").decode()[:500]
        else:
            name, arguments = tool.name, as_data(values, world)
            self.concluded = None
            result = tools[name][1](agent, **values)
            refusal = getattr(result, "reason", None)
        when = (call.time, episode.turn, episode.attempt)
        tokens = (entry.prompt_tokens, entry.completion_tokens)
        self.decisions.add(
            agent.id, entry.model, call.key, name, arguments, refusal, problem, *when, *tokens
        )
        if problem:
            self._repair(agent, episode, problem)
            return
        self.made += 1
        if name != "wait" and not episode.plan:
            self._follow_up(agent, episode, {"action": name, **values}, result)

    def _repair(self, agent: Agent, episode: Episode, problem: str) -> None:
        if episode.attempt <= self.repairs and self.model:
            episode.attempt, episode.problem = episode.attempt + 1, problem
            self._ask(agent, episode)
            return
        self.made, self.failed = self.made + 1, self.failed + 1
        log_action(self.world, agent, "decide", "invalid_reply")
        oracle = oracle_of(self.world)
        limit = oracle.llm.max_failed_share
        if self.made >= _DECISIONS_BEFORE_JUDGING and self.failed > limit * self.made:
            fix = f"Try {'' if episode.plan else 'reply_format=json or '}another model"
            if problem.startswith(CUT_OFF):
                fix = "A model's reasoning counts too, so raise that or lower reasoning_effort"
            raise oracle.stop(
                f"{self.failed} of {self.made} decisions have failed, which is over the limit of "
                f"{limit:.0%}. The last: {problem} {fix}, or "
                "raise --max-failed-share."
            )

    def _follow_up(self, agent: Agent, episode: Episode, did: dict[str, Any], result: Any) -> None:
        world = self.world
        if episode.reflecting:
            self._decide_after_reflecting(agent, episode.role)
            return
        outcome = {"result": result.reason or "done"}
        words = " ".join(str(getattr(value, "id", value)) for value in did.values())
        world.announce(Experience(agent, f"{words}: {outcome['result']}"))
        if (
            self.concluded is not agent
            and episode.turn < self.max_turns
            and agent.busy_until <= world.now + _SHORT
        ):
            value = result.value[:_MOST_FOUND] if isinstance(result.value, list) else result.value
            found = {} if value is None else {"found": value}
            turn = Episode(
                episode.role, turn=episode.turn + 1, last=as_data(did | outcome | found, world)
            )
            # A second late, so that a walker has arrived.
            world.schedule(self._next_turn, agent, turn, at=max(agent.busy_until, world.now) + 1)

    def _decide_after_reflecting(self, agent: Agent, role: str) -> None:
        if type(agent).wake is Agent.wake:  # its scenario gives it turns, and this was one
            self.decided_at[agent] = self.world.now
            self.world.schedule(self._next_turn, agent, Episode(role))
        else:
            self.world.schedule(self._wake, agent)

    def _wake(self, world: World, agent: Agent) -> None:
        if agent.busy_until <= world.now:
            agent.wake(world)

    def _next_turn(self, world: World, agent: Agent, episode: Episode) -> None:
        if self.model and agent.busy_until <= world.now and agent not in self.episodes:
            self._ask(agent, episode)

    def _reflect(self, agent: Thinker, **values: Any) -> None:
        traits = {name: values.pop(name) for name in TRAITS if name in values}
        self.world.announce(Reflection(agent, **values, traits=traits))

    @intervention
    def news(
        self, world: World, text: str, tone: prompts.Tone = 0, until: int | None = None
    ) -> None:
        """Tell everyone something, for a day or a pulse. Rule agents get only the `tone`."""
        usual = world.now + max(DAY, world.scenario.pulse)
        self.headlines.append((usual if until is None else until, text))
        for agent in self.plans_held:
            self.reconsider(agent)
        world.announce(Headline(text, tone))

    @metric(unit="share")
    def failed_decisions(self, world: World) -> float | None:
        """The share of the model's decisions so far for which no attempt gave a valid reply."""
        return self.failed / self.made if self.made else None


def _situation_of(episode: Episode) -> situations.Situation | None:
    return situations.Situation(*json.loads(episode.plan)) if episode.plan else None


_ABSENT = Minds()
vars(_ABSENT)["plans_held"] = {}
vars(_ABSENT).update(
    {n: p.default for n, p in vars(MindsParameters).items() if isinstance(p, Param)}
)


def _is_a(agent: Agent, kind: type[Agent]) -> bool:
    """By name, so that it still holds after a notebook's cell has been run again."""
    title = getattr(kind, "_title", None)
    return any(getattr(base, "_title", "") == title for base in type(agent).__mro__)
