"""Councils: members give opinions, hear each other, give them again, and decide."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Any, Literal

from econevents.engine.declarations import action, observation, param, record, step
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.times import HOUR, seconds
from econevents.engine.world import World
from econevents.minds import Minds, Thinker

Values = dict[str, float]
_OPENING, _SECOND, _RULING = "opening", "second", "ruling"


class Councillor(Thinker):
    """Sits in a council. Subclass it with a `ROLE`, and with `prefers` for when rules decide."""

    council: str = ""
    """The name of the one in which it sits. `Councils.found` sets it."""

    def uses(self, faculty: str) -> bool:
        return faculty != "network"

    def prefers(self, world: World) -> Mapping[str, float]:
        """Its own view of each item, before it has heard the others."""
        return world.part(Councils).councils[self.council].decision


@dataclass(slots=True)
class Council:
    members: list[Councillor]
    """The first leads."""
    agenda: dict[str, tuple[float, float, str]]
    decision: Values
    stage: str | None = None
    heard: dict[Councillor, tuple[Values, str]] = field(default_factory=dict)
    """As the present round began."""
    opinions: dict[Councillor, tuple[Values, str]] = field(default_factory=dict)


class Councils(Part):
    """Lets groups, such as a cabinet, decide numbers, such as a tax rate, once a pulse.

    Members give their opinions, hear each other's, and give them again. The leader then rules, or
    the median or the mean is taken. It needs no other part. Call `found` in your build, and read
    the `decision` when you need it.

        world.part(Councils).found("cabinet", ministers, tax=(0.1, 0, 0.5, "The rate on wages"))
        rate = world.part(Councils).decision("cabinet")["tax"]
    """

    council_rule: Literal["leader", "vote", "mean", "alone"] = param(
        "leader",
        "A ruling after two rounds, their median or mean, or no council",
        live=True,
        label="How councils decide",
    )
    deference: float = param(
        0.5, "How far rules move to the others' mean", live=True, ge=0, le=1, unit="share"
    )

    councils: dict[str, Council] = {}

    opinions = record(council=str, stage=str, member="agent", item=str, value=float, reason=str)

    def found(
        self, name: str, members: list[Councillor], **agenda: tuple[float, float, float, str]
    ) -> None:
        """Start a council, which the first of its members leads.

        Each item of the agenda is its first value, its least, its most, and what it means.
        """
        for member in members:
            member.council = name
        limits = {item: terms[1:] for item, terms in agenda.items()}
        self.councils[name] = Council(members, limits, {k: terms[0] for k, terms in agenda.items()})

    def decision(self, name: str) -> Values:
        """The latest. A council meets as each pulse opens, and by default takes some hours."""
        return self.councils[name].decision

    def pulse(self, world: World) -> None:
        for name in self.councils:
            world.schedule(self._convene, name, after=1)

    def _convene(self, world: World, name: str) -> None:
        council, rule = self.councils[name], self.council_rule
        if council.stage is None:
            stages = {"alone": [_RULING], "leader": [_OPENING, _SECOND, _RULING]}
            council.opinions = {}
            self._hold(world, name, stages.get(rule, [_OPENING, _SECOND]), rule)

    def _hold(self, world: World, name: str, stages: list[str], rule: str) -> None:
        council, minds = self.councils[name], Minds.of(world)
        if not stages:
            self._decide(name, rule)
            return
        council.stage, council.heard = stages[0], dict(council.opinions)
        if council.stage == _RULING:
            council.opinions = {}
        for member in council.members[: 1 if council.stage == _RULING else None]:
            if not (minds.drives(member) and minds.begin(member, member.ROLE)):
                self.give_opinion(member, self.advise(member), "")
        # Time for a model's every turn and repair.
        wait = (seconds(minds.think_time) + 1) * minds.max_turns * (1 + minds.repairs)
        world.schedule(self._hold, name, stages[1:], rule, after=wait + 1 if minds.model else HOUR)

    @step
    def advise(self, member: Councillor) -> Values:
        """A rule's opinion: its own view, moved towards the mean of what it has heard."""
        council, own = self.councils[member.council], member.prefers(self.world)
        others = [values for other, (values, _) in council.heard.items() if other is not member]
        opinion = {}
        for item, (low, high, _) in council.agenda.items():
            value = min(max(own[item], low), high)
            pull = fmean([values[item] for values in others]) - value if others else 0
            opinion[item] = min(max(value + self.deference * pull, low), high)
        return opinion

    @action
    def give_opinion(self, member: Councillor, values: Values, reason: str) -> Result | None:
        """Give a number for items of the agenda, and a brief reason. Others stay as they stand."""
        council = self.councils[member.council]
        if council.stage is None:
            return refuse("not_in_session")
        if not values.keys() <= council.agenda.keys():
            return refuse("not_on_the_agenda")
        if not all(council.agenda[k][0] <= v <= council.agenda[k][1] for k, v in values.items()):
            return refuse("out_of_range")
        council.opinions[member] = (council.decision | values, reason)
        for item, value in values.items():
            self.opinions.add(member.council, council.stage, member.id, item, value, reason)
        Minds.of(self.world).conclude(member)
        return None

    def _decide(self, name: str, rule: str) -> None:
        """On a line of options the median beats any other in a vote. Silence changes nothing."""
        council = self.councils[name]
        if views := [values for values, _ in council.opinions.values()]:
            settle = fmean if rule == "mean" else median
            council.decision = {
                item: settle([view[item] for view in views]) for item in council.agenda
            }
        council.stage = None
        for item, value in council.decision.items():
            self.opinions.add(name, "decision", None, item, float(value), None)

    @observation(Councillor)
    def _session(self, world: World, member: Councillor) -> dict[str, Any]:
        council = self.councils[member.council]
        agenda = {
            item: {"means": doc, "from": low, "to": high, "now": round(council.decision[item], 3)}
            for item, (low, high, doc) in council.agenda.items()
        }
        heard = [
            {"by": other, "values": {k: round(v, 3) for k, v in values.items()}, "reason": reason}
            for other, (values, reason) in council.heard.items()
        ]
        stage = "your ruling, which is final" if council.stage == _RULING else council.stage
        return {"round": stage, "agenda": agenda, "opinions_so_far": heard}
