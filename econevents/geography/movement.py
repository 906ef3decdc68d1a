"""Walking real streets in real time, seeing what is near, and closing streets."""

import datetime
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil, inf
from typing import Annotated, Any, ClassVar

import numpy as np

from econevents.engine import roles
from econevents.engine.census import Describes
from econevents.engine.clock import Event
from econevents.engine.columns import RecordColumns
from econevents.engine.declarations import (
    action,
    derived,
    intervention,
    metric,
    param,
    record,
    step,
)
from econevents.engine.errors import InputError
from econevents.engine.inputs import Input
from econevents.engine.luck import Random
from econevents.engine.results import Result, refuse
from econevents.engine.state import Agent, Part
from econevents.engine.times import DAY, WEEK
from econevents.engine.world import World
from econevents.geography.access import Access, access_to
from econevents.geography.addresses import Point, add_addresses, streets_at
from econevents.geography.map_input import MapInput
from econevents.geography.maps import Map
from econevents.geography.routing import Router
from econevents.geography.zones import ZoneName, Zones, ZonesInput, load_zones


class Located(Agent):
    """Anyone or anything at a node of the map."""

    node: int
    """The index of that node, in the map's arrays."""

    def is_visible(self) -> bool:
        """Keep this in step with calls to `Streets.enter` and `Streets.leave`."""
        return True


@dataclass(slots=True)
class Trip:
    """A walk along the shortest open route. The route itself is only worked out when needed."""

    origin: int
    destination: int
    departure: int
    speed: float
    arrival: Event
    then: tuple[Callable[..., Any], tuple[Any, ...]] | None = None


class Walker(Located):
    """Someone who walks. During a `trip`, `node` is where it began."""

    trip: Trip | None = None
    """The walk under way, with its `destination`, or None."""

    def is_visible(self) -> bool:
        return self.trip is None

    def lives_at(self) -> int | None:
        """The node of a home or a lodging, which only a cordon keeps this walker from."""
        return None


@dataclass(frozen=True)
class StreetsChanged:
    """Announced when a closure begins or ends."""


class Streets(Part, Describes):
    """Puts the scenario on a map, and lets walkers go along its streets in real time.

    `town` is the map. A walk takes the shortest open route, and the walker is busy until it ends.
    Streets and areas can be closed. Agents get their `street`, and with `zones` their `zone`, as
    attributes that results can be grouped by.
    """

    standing = roles.at_node(Located)

    _added = (
        *("spread_homes", "zones", "zone_column", "zone_layer", "zone_crs"),
        *("people_cut_off", "people_trapped"),
    )
    version = 3
    _corrections: ClassVar[dict[int, str]] = {
        2: "A closed street or area shut people in, and kept them from their homes, like a cordon.",
        3: "Opening hours with `||` or a bare comment were misread. A run keeps its compiled map, "
        "so only a register of businesses can make a replay differ.",
    }

    map: MapInput | None = param("helsinki", "A named map, an OpenStreetMap file, or place:NAME")
    box: tuple[float, float, float, float] | None = param(
        None, "Clip to west,south,east,north", label="Bounding box", unit="degrees"
    )
    categories: Input | None = param(
        None, "A TOML file that maps tags to kinds of business", label="File of business categories"
    )
    spread_homes: bool = param(
        False, "Put homes evenly along the streets, for a map that lacks most of its buildings"
    )
    zones: ZonesInput | None = param(
        None, "Wards or districts: GeoJSON, a GeoPackage or a zipped shapefile"
    )
    zone_column: str | None = param(None, "The column that names the zones, if several could")
    zone_layer: str | None = param(None, "The layer that holds the zones, if there are several")
    zone_crs: str | None = param(
        None,
        "The zones' coordinate system, such as EPSG:32644, if their file lacks it",
        label="Zones' coordinate system",
    )
    start_date: datetime.date = param("2025-01-06", "The run begins at midnight on this day")
    walking_speed: float = param(
        1.3, "Metres a second", gt=0, unit="m/s", source="assumed", plausible=(1, 1.6)
    )
    sight_m: float = param(
        80, "How far people see", ge=0, le=1e12, label="Range of sight", unit="m"
    )

    closed: list[list[int]] = []
    cordons: list[list[int]] = []
    """Those of the closures that let no one through."""
    trips = record(
        "trips", agent="agent", origin=int, destination=int, distance_m=float, arrival=int
    )
    # With these, the viewer can place everyone at any second from one day's trips.
    whereabouts: Any = RecordColumns({"agent": "agent", "node": int}, "whereabouts", hashed=False)
    closures: Any = RecordColumns({"edges": str}, "closures", hashed=False)

    @derived
    def town(self) -> Map:
        """The map."""
        if self.map is None:
            raise InputError("This scenario needs a map. Give one with --map.")
        return self.map.map

    @derived
    def access(self) -> Access:
        """Who can reach what, under the closures in force."""
        none: frozenset[int] = frozenset()
        return access_to(self.town, none.union(*self.closed), none.union(*self.cordons))

    @derived
    def router(self) -> Router:
        """Finds distances and routes over the streets that are open."""
        return self.access.router

    @derived
    def cut_off(self) -> set[int]:
        """The nodes at which every street is closed."""
        ends = self.town.edge_ends
        return set(np.setdiff1d(ends, np.delete(ends, [*self.router.closed], axis=0)).tolist())

    @derived
    def _standing(self) -> defaultdict[int, set[Located]]:
        standing = defaultdict(set)
        for agent in self.world.agents(Located):
            if agent.is_visible():
                standing[agent.node].add(agent)
        return standing

    @derived
    def _week_offset(self) -> int:
        return self.start_date.weekday() * DAY

    @property
    def _zones(self) -> Zones | None:
        options = self.zone_column, self.zone_layer, self.zone_crs
        return load_zones(self.zones, self.town, *options) if self.zones else None

    def _needed_zones(self) -> Zones:
        if (zones := self._zones) is None:
            raise InputError("This run has no zones. Give them with --set zones=FILE.")
        return zones

    def build(self, world: World) -> None:
        if self.zones:
            self._needed_zones()  # so that a bad file is refused before anything is built

    def migrate(self, world: World, version: int, old: dict[Any, dict[str, Any]]) -> None:
        """Closures under way carry on, and none is a cordon."""

    def pulse(self, world: World) -> None:
        if world.now % DAY == 0:
            for walker in world.agents(Walker):
                if walker.node >= 0:
                    self.whereabouts.cells += (world.now, walker.id, int(walker.node))

    def zone_of(self, agent: Agent) -> str | None:
        """The zone in which an agent lives or trades, as its attribute `zone` has it."""
        zones, point = self._needed_zones(), self._site(agent, agent.attributes())
        return zones.at(*point)[0] if point else None

    def street_of(self, agent: Agent) -> str | None:
        """The named street nearest to where an agent lives or trades, if one is within 150 m."""
        point = self._site(agent, agent.attributes())
        return streets_at(self.town, [point])[0] if point else None

    def zone_named(self, name: str | int) -> str:
        """A zone's name as `zone_of` spells it. It raises InputError if there is no such zone."""
        return self._needed_zones().named(name)

    def homes_in(self, zone: str | int) -> list[int]:
        """Which of the map's homes lie in a zone. It raises InputError if none does."""
        return self._needed_zones().homes_in(zone).copy()

    def _home_in(self, ward: str | None, luck: Random, otherwise: int) -> int:
        """A home in a survey's ward. With no zones, a ward places no one."""
        if not (ward and self.zones):
            return otherwise
        homes = self._needed_zones().homes_in(ward)
        return homes[luck.integer(0, len(homes) - 1)]

    def _site(self, agent: Agent, attributes: Mapping[str, Any]) -> Point | None:
        """Its `lon` and `lat`, or else the node of its home, or else that at which it stands."""
        lon, lat = attributes.get("lon"), attributes.get("lat")
        if isinstance(lon, int | float) and isinstance(lat, int | float):
            return (lon, lat) if abs(lon) <= 180 and abs(lat) <= 90 else None
        node = agent.lives_at() if isinstance(agent, Walker) else None
        if node is None:
            node = agent.node if isinstance(agent, Located) else -1
        if not 0 <= node < len(self.town.lon):
            return None
        return float(self.town.lon[node]), float(self.town.lat[node])

    def _describe_agents(self, rows: Mapping[Agent, dict[str, Any]]) -> None:
        if self.map is not None:
            sites = {a: site for a, row in rows.items() if (site := self._site(a, row))}
            add_addresses(self.town, self._zones, [rows[a] for a in sites], [*sites.values()])

    def time_of_week(self) -> int:
        """Seconds since Monday 00:00, as opening hours count them."""
        return (self.world.now + self._week_offset) % WEEK

    def enter(self, agent: Located) -> None:
        """Make an agent that has just been added visible to others."""
        self._standing[agent.node].add(agent)

    def leave(self, agent: Located) -> None:
        """Take an agent out of sight, as before removing it."""
        self._standing[agent.node].discard(agent)

    @action
    def look_around(self, walker: Walker) -> list[Located]:
        """See the businesses, and the people who are not walking, within sight."""
        return self.in_sight(walker)

    def in_sight(self, walker: Walker) -> list[Located]:
        """Everyone and everything that a walker can see, nearest first."""
        x, y = self.town.x, self.town.y
        squares = (x - x[walker.node]) ** 2 + (y - y[walker.node]) ** 2
        nodes = np.flatnonzero(squares <= self.sight_m**2).tolist()
        seen = [a for node in nodes for a in self._standing.get(node, ()) if a is not walker]
        return sorted(seen, key=lambda agent: (squares[agent.node], agent.id))

    def sees(self, walker: Walker, other: Walker) -> bool:
        """Whether both are standing, and within `sight_m` of each other."""
        x, y, here, there = self.town.x, self.town.y, walker.node, other.node
        standing = other in self._standing.get(there, ()) and not walker.trip
        return standing and (x[there] - x[here]) ** 2 + (y[there] - y[here]) ** 2 <= self.sight_m**2

    @action
    def go(self, walker: Walker, to: Located) -> Result | None:
        """Walk to a business, or to where someone is."""
        return self.walk(walker, to.node) if to.node >= 0 else refuse("unreachable")

    def walk(self, walker: Walker, node: int) -> Result | None:
        """Start a walk to any node. For actions to call: it is not logged as one."""
        now = self.world.now
        if walker.busy_until > now:
            return refuse("busy")
        distance_m = self.router.distance_m(walker.node, node := int(node))
        if distance_m == inf and (distance_m := self._way_m(walker, walker.node, node)) == inf:
            return refuse("unreachable")
        self._standing[walker.node].discard(walker)
        self._set_out(walker, walker.node, node, now, distance_m, self.pace(walker, distance_m))
        return None

    def _way_m(self, walker: Walker, origin: int, goal: int) -> float:
        return self.access.distance_m(origin, goal, may_enter=goal == walker.lives_at())

    @step
    def pace(self, walker: Walker, distance_m: float) -> float:
        """Metres a second, for a trip that begins now."""
        return self.walking_speed

    def on_arrival(self, walker: Walker, method: Callable[..., Any], *payload: Any) -> None:
        """Call `method(world, walker, *payload)` when the walk under way reaches its goal."""
        if walker.trip:
            walker.trip.then = (method, payload)

    def _set_out(
        self,
        walker: Walker,
        origin: int,
        destination: int,
        departure: int,
        distance_m: float,
        speed: float,
    ) -> Trip:
        walker.busy_until = end = departure + ceil(distance_m / speed)
        arrival = self.world.schedule(self._arrive, walker, after=end - self.world.now)
        walker.trip = trip = Trip(origin, destination, departure, speed, arrival)
        # Straight into the cells: this is the town's busiest table, and its types are sure.
        self.trips.cells += (self.world.now, walker.id, origin, destination, distance_m, end)
        return trip

    def _arrive(self, world: World, walker: Walker) -> None:
        trip, walker.trip = walker.trip, None
        if trip and walker._present:
            walker.node = trip.destination
            self._standing[walker.node].add(walker)
            if trip.then:
                method, payload = trip.then
                method(world, walker, *payload)

    @intervention(check=lambda self, world, name, **_: self.town.edges_named(name))
    def close_street(
        self,
        world: World,
        name: Annotated[str, "street"],
        until: int | None = None,
        cordon: bool = False,
    ) -> None:
        """Close a street. People can still leave it and go home, unless it is a `cordon`."""
        self._close(self.town.edges_named(name), until, cordon)

    @intervention(check=lambda self, world, polygon=None, zone=None, **_: self._area(polygon, zone))
    def close_area(
        self,
        world: World,
        polygon: Annotated[list[tuple[float, float]], "area"] | ZoneName | None = None,
        until: int | None = None,
        cordon: bool = False,
        zone: ZoneName | None = None,
    ) -> None:
        """Close likewise every street that touches a `zone`, or a `polygon` of (lon, lat) corners.

        A zone's name can also stand first, as in `close_area("Lakeside")`.
        """
        self._close(self._area(polygon, zone), until, cordon)

    def _area(self, polygon: list[tuple[float, float]] | str | None, zone: str | None) -> list[int]:
        if (polygon is None) == (zone is None):
            raise InputError(
                "close_area needs either a polygon or a zone, as in close_area(zone='Lakeside') or "
                "close_area([(lon, lat), (lon, lat), (lon, lat)])."
            )
        if polygon is None or isinstance(polygon, str | int):
            return self._needed_zones().edges_in(zone if polygon is None else polygon)
        return self.town.edges_within(polygon)

    @intervention
    def reopen_streets(self, world: World) -> None:
        """Lift all closures."""
        self._change_closures([], [])

    def _close(self, edges: list[int], until: int | None, cordon: bool) -> None:
        cordons = [*self.cordons, edges] if cordon else self.cordons
        self._change_closures([*self.closed, edges], cordons)
        if until is not None:
            self.world.schedule(self._lift, edges, at=until)

    def _lift(self, world: World, edges: list[int]) -> None:
        self._change_closures(
            [other for other in self.closed if other is not edges],
            [other for other in self.cordons if other is not edges],
        )

    def _change_closures(self, closures: list[list[int]], cordons: list[list[int]]) -> None:
        before, self.closed, self.cordons = self.access, closures, cordons
        for cache in ("access", "router", "cut_off"):
            vars(self).pop(cache, None)
        if (self.router.closed, self.access.cordoned) == (before.router.closed, before.cordoned):
            return
        self.closures.add(" ".join(map(str, sorted(self.router.closed))))
        for walker in self.world.agents(Walker):
            if walker.trip:
                self._reroute(walker, walker.trip, before)
        self.world.announce(StreetsChanged())

    def _reroute(self, walker: Walker, trip: Trip, before: Access) -> None:
        """Finish the present stretch, then take the new shortest way, or stop if there is none."""
        route = before.route(trip.origin, trip.destination, may_enter=True) or [trip.origin]
        lengths_m = self.town.edge_length_m[before.edges(route)].tolist()
        node, walked_m = trip.origin, 0.0
        for end, length_m in zip(route[1:], lengths_m, strict=True):
            if walked_m >= (self.world.now - trip.departure) * trip.speed:
                break
            node, walked_m = end, walked_m + length_m
        there = trip.departure + ceil(walked_m / trip.speed)
        left_m = self._way_m(walker, node, trip.destination)
        if left_m == sum(lengths_m) - walked_m:
            trip.origin, trip.departure = node, there
            return
        trip.arrival.cancel()
        there = max(there, self.world.now)
        if left_m == inf:
            self._set_out(walker, node, node, there, 0.0, trip.speed)
        else:
            self._set_out(
                walker, node, trip.destination, there, left_m, trip.speed
            ).then = trip.then

    def _housed(self) -> list[tuple[Walker, int]]:
        """Those with a home or a lodging, and its node, while anything is closed."""
        walkers = self.world.agents(Walker) if self.closed else ()
        homes = [(walker, walker.lives_at()) for walker in walkers]
        return [(walker, home) for walker, home in homes if home is not None]

    @metric(unit="count")
    def people_cut_off(self, world: World) -> int:
        """People whose home or lodging no open street joins to the rest of the town."""
        return sum(bool(self.access.cut_off[home]) for _, home in self._housed())

    @metric(unit="count")
    def people_trapped(self, world: World) -> int:
        """People whom a cordon shuts in, or keeps from their home or lodging."""
        if not self.cordons:
            return 0
        inside = self.access.shut_in
        return sum(
            bool(inside[home] or inside[walker.trip.destination if walker.trip else walker.node])
            for walker, home in self._housed()
        )
