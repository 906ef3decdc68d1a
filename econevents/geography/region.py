"""A region of settlements joined by routes, for economies too large or too old for streets."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import dist
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from econevents.engine import roles
from econevents.engine.columns import RecordColumns
from econevents.engine.declarations import (
    derived,
    intervention,
    metric,
    observation,
    step,
)
from econevents.engine.errors import unknown
from econevents.engine.ledger import Account
from econevents.engine.state import Agent, Part
from econevents.engine.times import FOREVER
from econevents.engine.world import World


class Settlement(Agent):
    """A town or a village, so many kilometres east and north. Reports colour it by `group`."""

    name: str
    """What reports call it. Interventions take this, or its id."""
    x_km: float
    """East of any origin that you choose."""
    y_km: float
    """North of it."""
    group: str = ""
    """Any label, such as `inland`, by which to colour it and to group its people's results."""

    def distance_km(self, other: "Settlement") -> float:
        """To another, in a straight line."""
        return dist((self.x_km, self.y_km), (other.x_km, other.y_km))

    def shown(self, world: World) -> dict[str, Any]:
        """What a language model is told of it."""
        return {"id": self.id, "name": self.name}


class Settler(Agent):
    """Someone who lives in a settlement. To move one, call `Region.move`."""

    town: Settlement
    """Where it lives."""
    purse: Account
    """Its money."""
    age: float = 30.0
    """In years."""

    def attributes(self) -> dict[str, Any]:
        return super().attributes() | {"town": self.town.name, "group": self.town.group}


@dataclass(eq=False, slots=True)
class Stretch:
    """One way between two settlements. Its `condition` runs from 0, a ruin, to 1."""

    ends: tuple[Settlement, Settlement]
    kind: str
    cost_per_km: float
    condition: float = 1.0
    is_open: bool = True
    """To change it with regard to the closures under way, call `Region.set_open`."""


@dataclass(frozen=True)
class Moved:
    """Announced when a settler has moved to another settlement."""

    settler: Settler


def settlement_named(world: World, name: str) -> Settlement:
    towns = {key: t for t in world.agents(Settlement) for key in (t.id, t.name)}
    if name not in towns:
        raise unknown("settlement", name, towns)
    return towns[name]


class Region(Part):
    """Settlements joined by routes, with the cheapest freight between them.

    A scenario's own part adds the `Settlement`s and `Settler`s in its build, and calls `connect`.
    """

    settlements = roles.in_region(Settlement, group="group", home_of="town")

    version = 2
    _corrections: ClassVar[dict[int, str]] = {
        2: "A closure of routes ended early if another overlapped it, or if the scenario opened "
        "one of those routes meanwhile."
    }

    stretches: list[Stretch] = []
    """All the routes, open or not."""
    rivers: list[list[tuple[float, float]]] = []
    """Lines of points, in kilometres. They carry no freight."""
    closed_until: dict[str, int] = {}
    """For each kind of route that is closed, when the last of its closures ends."""
    held: list[Stretch] = []
    """The stretches that would be open, but for a closure."""

    # The map as it stands at each pulse, for reports and the viewer.
    routes: Any = RecordColumns(
        {"kind": str, "x1": float, "y1": float, "x2": float, "y2": float, "condition": float},
        "routes",
        hashed=False,
    )

    @derived
    def _census(self) -> dict[str, Any]:
        return {}

    def connect(self, towns: Sequence[Settlement], kind: str, cost_per_km: float) -> list[Stretch]:
        """Join settlements in a line, with a stretch from each to the next."""
        new = [Stretch(ends, kind, cost_per_km) for ends in pairwise(towns)]
        self.stretches += new
        return new

    def _homes(self) -> dict[Settlement, list[Settler]]:
        everyone, census = self.world.agents(Settler), self._census
        if census.get("of") is not everyone:
            census["of"], census["homes"] = everyone, {}
            for settler in everyone:
                census["homes"].setdefault(settler.town, []).append(settler)
        homes: dict[Settlement, list[Settler]] = census["homes"]
        return homes

    def people(self, town: Settlement) -> Sequence[Settler]:
        """Those who live in a settlement."""
        return self._homes().get(town, ())

    def move(self, settler: Settler, town: Settlement) -> None:
        """Make a settler live in another settlement, at once and at no cost."""
        settler.town = town
        self._census.clear()
        self.world.announce(Moved(settler))

    def named(self, name: str) -> Settlement:
        """The settlement with this name or id. If there is none, it raises InputError."""
        return settlement_named(self.world, name)

    @step
    def freight_on(self, stretch: Stretch) -> float:
        """The cost of a load over one stretch. It doubles as the stretch falls into ruin."""
        length_km = stretch.ends[0].distance_km(stretch.ends[1])
        return stretch.cost_per_km * length_km * (2 - stretch.condition)

    def freight(self, origin: Settlement, *kinds: str) -> dict[Settlement, float]:
        """The cheapest cost of a load to each settlement, by these kinds of route or by any."""
        from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

        index = {town: place for place, town in enumerate(self.world.agents(Settlement))}
        costs: NDArray[np.float64] = np.full((len(index), len(index)), np.inf)
        for stretch in self.stretches:
            if stretch.is_open and (not kinds or stretch.kind in kinds):
                a, b = (index[end] for end in stretch.ends)
                costs[a, b] = costs[b, a] = min(costs[a, b], self.freight_on(stretch))
        graph = csgraph_from_dense(costs, null_value=np.inf)
        return dict(zip(index, dijkstra(graph, indices=[index[origin]])[0].tolist(), strict=True))

    def _check_kind(self, world: World, kind: str) -> None:
        if kind not in (kinds := {stretch.kind for stretch in self.stretches}):
            raise unknown("kind of route", kind, kinds)

    @intervention(check=_check_kind)
    def close_routes(self, world: World, kind: str, until: int | None = None) -> None:
        """Close every stretch of one kind. Closures that overlap last until all have ended."""
        self._hold(kind, FOREVER if until is None else until)
        for stretch in self.stretches:
            if stretch.kind == kind and stretch.is_open:
                self.set_open(stretch, True)
        if until is not None:
            world.schedule(self._lift, kind, at=until)

    def _hold(self, kind: str, until: int) -> None:
        self.closed_until[kind] = max(until, self.closed_until.get(kind, 0))

    def _lift(self, world: World, kind: str) -> None:
        if self.closed_until.get(kind) == world.now:
            del self.closed_until[kind]
            for stretch in [each for each in self.held if each.kind == kind]:
                self.set_open(stretch, True)

    def set_open(self, stretch: Stretch, is_open: bool) -> None:
        """Open or shut a stretch. While its kind is closed, it opens only when that ends."""
        waits = is_open and stretch.kind in self.closed_until
        self.held = [each for each in self.held if each is not stretch] + [stretch] * waits
        stretch.is_open = is_open and not waits

    def migrate(self, world: World, version: int, old: dict[Any, dict[str, Any]]) -> None:
        """In version 1, a closure was only the event that would reopen its stretches."""
        for event in world.events(self):
            if event.handler == "_set_open":
                if not (stretches := event.payload[0]):
                    event.cancel()
                    continue
                self._hold(kind := stretches[0].kind, event.time)
                self.held += stretches
                event.handler, event.payload = "_lift", (kind,)

    def pulse(self, world: World) -> None:
        world.schedule(self._draw, after=world.scenario.pulse - 1)

    def _draw(self, world: World) -> None:
        for stretch in self.stretches:
            if stretch.is_open:
                points = [float(c) for end in stretch.ends for c in (end.x_km, end.y_km)]
                self.routes.add(stretch.kind, *points, float(stretch.condition))
        for a, b in (pair for river in self.rivers for pair in pairwise(river)):
            self.routes.add("river", *map(float, (*a, *b)), 1.0)

    @observation(Settler)
    def _home(self, world: World, settler: Settler) -> dict[str, Any]:
        routes = [
            {"by": each.kind, "to": end, "condition": round(each.condition, 2)}
            for each in self.stretches
            if each.is_open and settler.town in each.ends
            for end in each.ends
            if end is not settler.town
        ]
        own = {"money": settler.purse.balance / world.minor_units, "age": int(settler.age)}
        return own | {"town": settler.town} | ({"routes": routes} if routes else {})

    @metric(unit="count")
    def population(self, world: World) -> int:
        """Everyone who lives in the region."""
        return len(world.agents(Settler))
