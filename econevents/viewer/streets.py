"""A town's map, and who moves on it in a few hours. The cost does not grow with the run."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from econevents.engine.errors import InputError
from econevents.engine.times import DAY, HOUR
from econevents.geography import Map
from econevents.geography.access import access_to
from econevents.geography.map_input import MapInput
from econevents.reports.positions import has_town, sellers_on_map
from econevents.reports.sellers import seller_noun
from econevents.runs.conventions import SELLERS_KEY
from econevents.viewer.folders import Served

LONGEST_WINDOW = 6 * HOUR
_LONGEST_TRIP = 12 * HOUR


def town_of(run: Served) -> Map:
    if not has_town(run) or (stored := run.input("map")) is None:
        raise InputError("This run has no map, or keeps it private.")
    return MapInput(stored.name, stored.data).map


def metres(town: Map, points: Any) -> list[list[float]]:
    lon, lat = np.asarray(points, dtype=float).reshape(-1, 2).T
    rounded: list[list[float]] = np.column_stack(town.project(lon, lat)).round(1).tolist()
    return rounded


@lru_cache(maxsize=4)
def _courses(town: Map) -> tuple[list[list[float]], list[list[int]]]:
    """The nodes and after them the streets' bends, and each street as a list of those."""
    points, courses = np.column_stack([town.lon, town.lat]).tolist(), []
    for (first, last), line in zip(town.edge_ends.tolist(), town.edge_lines, strict=True):
        bends = shapely.get_coordinates(line)[1:-1].tolist()
        courses.append([first, *range(len(points), len(points) + len(bends)), last])
        points += bends
    return metres(town, points), courses


def edge_courses(town: Map) -> list[list[int]]:
    return _courses(town)[1]


def base_map(run: Served) -> dict[str, Any]:
    town, agents = town_of(run), run.agents()
    points, courses = _courses(town)
    water = [part for shape in town.water for part in shapely.get_parts(shape)]
    placed = sellers_on_map(agents, run.roles, town)
    sellers = [
        {"id": name, "name": each["name"], "category": each["category"], "x": x, "y": y}
        for (name, each), (x, y) in zip(
            placed.iterrows(), metres(town, placed[["lon", "lat"]]), strict=True
        )
    ]
    walkers = run.played("whereabouts", 0, 1).reindex(columns=["agent"])["agent"]
    return {
        "attribution": town.attribution,
        "fictional": town.fictional,
        "nodes": points,
        "edges": [pair for course in courses for pair in pairwise(course)],
        "water": [metres(town, part.exterior.coords) for part in water if part.area],
        "rivers": [metres(town, part.coords) for part in water if not part.area],
        "buildings": metres(town, shapely.get_coordinates(shapely.centroid(town.buildings))),
        "sellers": sellers,
        SELLERS_KEY: sellers,
        "seller_noun": seller_noun(run.roles),
        "walkers": [*dict.fromkeys(str(agent).partition("-")[0] for agent in walkers)],
    }


def window(run: Served, start: int, end: int) -> dict[str, Any]:
    if not 0 <= end - start <= LONGEST_WINDOW:
        raise InputError("A window ends after it starts, and lasts six hours at most.")
    # Where everyone is gets written down each midnight, so no earlier day has to be read.
    midnight = min(start, max(run.time - 1, 0)) // DAY * DAY
    noted = run.played("whereabouts", midnight, midnight + 1)
    standing = dict(_columns(noted, "agent", "node"))
    town, trips = town_of(run), []
    closures = list(_columns(run.played("closures", end=end), "time", "edges"))
    for time, agent, origin, goal, arrival in _columns(
        run.played("trips", max(0, midnight - _LONGEST_TRIP), end),
        *("time", "agent", "origin", "destination", "arrival"),
    ):
        if arrival > start:
            closed = next((edges for since, edges in reversed(closures) if since <= time), "")
            path = _path(town, closed, origin, goal)
            trips.append({"agent": agent, "start": time, "end": arrival, "path": path})
        elif arrival >= midnight:
            standing[agent] = goal
    gone = dict(_columns(run.rows("accounts", midnight, end, ending=False), "owner", "time"))
    kinds = [kind for role in run.roles.sellers for kind in role.paid]
    sales = run.rows("transactions", max(0, end - DAY), end, among={"kind": kinds})
    takings = sales.groupby("payee")["amount"].sum().items() if len(sales) else ()
    return {
        "standing": {a: node for a, node in standing.items() if gone.get(a, end) > start},
        "trips": trips,
        "gone": {agent: time for agent, time in gone.items() if agent and time > start},
        "takings": {str(a).split(".")[0]: paid / run.info.minor_units for a, paid in takings},
    }


def _columns(rows: Any, *names: str) -> Iterable[tuple[Any, ...]]:
    return zip(*(rows[name].tolist() for name in names), strict=True) if len(rows) else ()


def _path(town: Map, closed: str, origin: int, goal: int) -> list[int]:
    # A trip that was made was allowed, so whose home it led to, and any cordon, can be left aside.
    access = access_to(town, frozenset(map(int, closed.split())), frozenset())
    route, courses = access.route(origin, goal, may_enter=True) or [], edge_courses(town)
    path = [origin]
    for a, edge in zip(route, access.edges(route), strict=False):
        course = courses[edge]
        path += course[1:] if course[0] == a else course[-2::-1]
    return path
