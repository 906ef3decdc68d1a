"""Stress: what an agent has been through lately, as scores that can inform any decision."""

from dataclasses import dataclass
from typing import Any, Literal

from econevents.engine.columns import RecordColumns
from econevents.engine.declarations import metric, observation, param
from econevents.engine.state import Agent, Part
from econevents.engine.times import HOUR
from econevents.engine.world import World
from econevents.minds.llm.policy import Minds
from econevents.minds.thinker import Experience, Thinker

_SAMPLED_EVERY = 6 * HOUR
_WORTH_TELLING = 0.1


@dataclass(frozen=True, slots=True)
class Score:
    """One kind of stress, such as hunger. It keeps a sum of an agent's experiences, which fades.

    The score is how far that sum is from `target`, from 0 to 100. With a `scale` of 4 and the other
    defaults, an experience of size 2 gives a score of 50, and an hour later 45.
    """

    domain: str
    """The kind of decision on which it weighs, as `Stress.pressure` is asked for it."""
    scale: float
    """The distance from the target at which the score reaches 100."""
    target: float = 0.0
    """The sum at which the agent is at ease."""
    discount: float = 0.9
    """The share of the sum that is left after an hour."""
    lack: str = ""
    """The reason to give while the sum is below its target."""
    actions: tuple[str, ...] = ()
    """While scores are confined, a model is shown this one only after one of these actions."""


@dataclass(slots=True)
class Trace:
    level: float
    time: int
    reason: str = ""


class Stress(Part):
    """Keeps scores of what each `Thinker` has been through lately, for decisions to read.

    It has no scores of its own, and needs no other part. Add a `Score` in your build. Rules then
    ask for the `pressure` on a decision, and a language model is shown the scores with their
    reasons.

        stress.scores["noise"] = Score("sleep", scale=4)
        stress.feel(person, "noise", 2, "was woken by roadworks")
        stress.pressure(person, "sleep")  # 0.5, if it is the only score
    """

    stress_mode: Literal["shared", "confined", "off"] = param(
        "shared",
        "Whether a score informs all decisions, its own domain's, or none",
        live=True,
        label="How stress informs decisions",
    )
    stress_spillover: float = param(
        0.5, "The weight of other domains' scores", live=True, ge=0, label="Spillover of stress"
    )

    scores: dict[str, Score] = {}
    """Add one in your part's `build`."""
    traces: dict[Agent, dict[str, Trace]] = {}

    # Readings, as metrics are, so that they stay out of the digest.
    stress: Any = RecordColumns(
        {"agent": "agent", "score": str, "value": float, "reason": str}, "stress", hashed=False
    )

    def _traces(self, agent: Agent) -> dict[str, Trace]:
        if len(traces := self.traces.get(agent, {})) < len(self.scores):
            now = self.world.now
            fresh = {name: Trace(score.target, now) for name, score in self.scores.items()}
            traces = self.traces[agent] = fresh | traces
        return traces

    def feel(self, agent: Agent, name: str, amount: float, reason: str) -> None:
        """Add an experience to a score, and to the short-term memory of a model's agent."""
        trace, now = self._traces(agent)[name], self.world.now
        trace.level *= self.scores[name].discount ** ((now - trace.time) / HOUR)
        trace.level, trace.time, trace.reason = trace.level + amount, now, reason
        if Minds.of(self.world).model and amount >= _WORTH_TELLING * self.scores[name].scale:
            self.world.announce(Experience(agent, reason))

    def _gaps(self, agent: Agent) -> dict[str, float]:
        now, gaps, traces = self.world.now, {}, self.traces.get(agent, {})
        for name, trace in traces.items():
            score = self.scores[name]
            level = trace.level * score.discount ** ((now - trace.time) / HOUR)
            gap = (level - score.target) / score.scale
            gaps[name] = 1.0 if gap > 1 else -1.0 if gap < -1 else gap
        return gaps

    def gap(self, agent: Agent, name: str) -> float:
        """How far a score's sum is above its target, from -1 to 1. It is 0 while stress is off."""
        return 0.0 if self.stress_mode == "off" else self._gaps(agent).get(name, 0.0)

    def pressure(self, agent: Agent, domain: str) -> float:
        """What weighs on a decision, from 0 to 1: its domain's score, and if shared, the others."""
        if self.stress_mode == "off":
            return 0.0
        own = others = 0.0
        for name, gap in self._gaps(agent).items():
            if self.scores[name].domain == domain:
                own += abs(gap)
            else:
                others += abs(gap)
        if self.stress_mode == "shared":
            own += self.stress_spillover * others / max(1, len(self.scores) - 1)
        return min(own, 1.0)

    def readings(self, agent: Agent) -> dict[str, tuple[float, str]]:
        """Each score from 0 to 100, with its reason, whatever the mode."""
        traces = self.traces.get(agent, {})
        return {
            name: (100 * abs(gap), self.scores[name].lack if gap < 0 else traces[name].reason)
            for name, gap in self._gaps(agent).items()
        }

    def pulse(self, world: World) -> None:
        if world.now % _SAMPLED_EVERY:
            return
        self.traces = {agent: self._traces(agent) for agent in world.agents(Thinker)}
        for agent in self.traces:
            for name, (value, reason) in self.readings(agent).items():
                self.stress.cells += (world.now, agent.id, name, value, reason)

    @observation(Thinker)
    def _feelings(self, world: World, agent: Thinker) -> dict[str, Any]:
        if self.stress_mode == "off":
            return {}
        last = Minds.of(world).last_action(agent)
        return {
            "stress_from_0_to_100": {
                name: {"score": round(value), "why": reason}
                for name, (value, reason) in self.readings(agent).items()
                if value >= 1
                and (self.stress_mode == "shared" or last in self.scores[name].actions)
            }
        }

    @metric(unit="points")
    def mean_stress(self, world: World) -> dict[str, float]:
        """Each score from 0 to 100, over all agents."""
        gaps = [self._gaps(agent) for agent in self.traces]
        return {
            name: 100 * sum([abs(each.get(name, 0)) for each in gaps]) / len(gaps)
            for name in (self.scores if gaps else ())
        }
