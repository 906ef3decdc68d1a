"""From mapped ways to one connected walking network."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from econevents.geography.features import Dropped, Feature, Point, lines_of, name_of
from econevents.geography.projection import Floats, Ints, Projection

REACH_M = 150
"""How far from a street a business or a home may lie."""

_STEP_M = 20  # A straight street gets a point this often, so that each door has one near it.
_EDGE_M = 120  # Longer edges are cut, so that homes and closures are placed as finely.
_WALKABLE = {
    *("trunk", "primary", "secondary", "tertiary", "unclassified", "residential", "road"),
    *("trunk_link", "primary_link", "secondary_link", "tertiary_link", "living_street", "service"),
    *("pedestrian", "footway", "path", "steps", "track", "bridleway", "cycleway", "corridor"),
}


class _Way(NamedTuple):
    name: str
    tunnel: bool
    residential: bool
    points: list[int]


class Network(NamedTuple):
    points: Ints
    """For each node, its row in `Streets.points`, ascending."""
    edge_ends: Ints
    edge_length_m: Floats
    edge_names: list[str]
    edge_lines: list[BaseGeometry]
    edge_residential: list[bool]


class Streets:
    """The largest connected set of walkable ways, with every point along them."""

    def __init__(self, lines: list[tuple[Feature, list[Point]]], dropped: Dropped) -> None:
        corners = np.array([point for _, line in lines for point in line])
        self.projection = Projection.around(*np.median(corners, axis=0))
        # Ways meet where they share a position, since tables of features keep no node ids.
        rows: dict[Point, int] = {}
        ways = [
            _Way(
                name_of(feature),
                feature.tags.get("tunnel") == "yes",
                feature.tags["highway"] in {"residential", "living_street"},
                [rows.setdefault(point, len(rows)) for point, _ in groupby(self._stepped(line))],
            )
            for feature, line in lines
        ]
        self.points: Floats = np.array(list(rows))
        self._metres = self.projection.metres(self.points)
        self._ways = _largest_component(ways, len(rows))
        dropped["streets", "not connected to the main network"] += len(ways) - len(self._ways)
        # No door opens onto the tunnel that runs beneath it.
        above = [way for way in self._ways if not way.tunnel] or self._ways
        self._doors = np.unique(np.concatenate([way.points for way in above]))
        self._tree = KDTree(self._metres[self._doors])

    def nearest(self, positions: Floats, among: Ints | None = None) -> tuple[Ints, Floats]:
        """The street point nearest each (lon, lat), and its distance in metres."""
        doors, tree = self._doors, self._tree
        if among is not None:
            doors = np.intersect1d(doors, among)
            tree = KDTree(self._metres[doors])
        distance_m, found = tree.query(self.projection.metres(positions))
        return np.asarray(doors[found]), np.asarray(distance_m)

    def network(self, doors: set[int]) -> Network:
        """Cut the ways into edges, with nodes at their ends, their junctions and `doors`."""
        visits = Counter(point for way in self._ways for point in way.points)
        stops = doors | {point for point, count in visits.items() if count > 1}
        metres = self._metres.tolist()
        edges = [
            (way, points, length_m)
            for way in self._ways
            for points, length_m in _cut(way.points, stops, metres)
        ]
        ends = np.array([(points[0], points[-1]) for _, points, _ in edges])
        nodes = np.unique(ends)
        return Network(
            nodes,
            np.searchsorted(nodes, ends),
            # Whole metres add up exactly, in either direction.
            np.array([max(1, round(length_m)) for _, _, length_m in edges], dtype=float),
            [way.name for way, _, _ in edges],
            [shapely.LineString(self.points[points]) for _, points, _ in edges],
            [way.residential for way, _, _ in edges],
        )

    def _stepped(self, line: list[Point]) -> Iterator[Point]:
        _, _, east_m, north_m = self.projection
        for (lon, lat), (next_lon, next_lat) in pairwise(line):
            east, north = next_lon - lon, next_lat - lat
            steps = ceil(_length(east * east_m, north * north_m) / _STEP_M)
            for step in range(steps):
                yield round(lon + east * step / steps, 7), round(lat + north * step / steps, 7)
        yield line[-1]


def walkable_lines(
    features: list[Feature], area: BaseGeometry | None, dropped: Dropped
) -> list[tuple[Feature, list[Point]]]:
    """The stretches of street inside `area` on which one may walk."""
    lines = []
    for feature in features:
        if feature.kind != "way" or "highway" not in feature.tags:
            continue
        if reason := _why_not_walk(feature.tags):
            dropped["streets", reason] += 1
        else:
            lines += [(feature, line) for line in _stretches(feature.shape, area) if len(line) > 1]
    return lines


def _why_not_walk(tags: dict[str, str]) -> str | None:
    # A trunk road is the high street in some countries, and a motorway in all but name in others.
    speed = tags.get("maxspeed", "")
    fast = tags["highway"].startswith("trunk") and speed.isdecimal() and int(speed) >= 90
    motorway = (fast or tags.get("motorroad") == "yes") and "foot" not in tags
    if motorway or tags["highway"] not in _WALKABLE:
        return "not for walking (motorways, building works and the like)"
    access = tags.get("foot") or tags.get("access") or tags.get("service")
    return "private, or closed to walkers" if access in {"no", "private"} else None


def _stretches(shape: BaseGeometry, area: BaseGeometry | None) -> Iterator[list[Point]]:
    for line in lines_of(shape if area is None else _clipped(shape, area)):
        # To OpenStreetMap's own precision, so that every format gives the same positions.
        points = shapely.get_coordinates(line).round(7).tolist()
        yield [(lon + 0.0, lat + 0.0) for (lon, lat), _ in groupby(points)]


def _clipped(shape: BaseGeometry, area: BaseGeometry) -> BaseGeometry:
    lines = shapely.GeometryCollection(lines_of(shape))
    return shape if area.covers(shape) else lines.intersection(area)


def _largest_component(ways: list[_Way], size: int) -> list[_Way]:
    starts, ends = np.array([pair for way in ways for pair in pairwise(way.points)]).T
    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(size, size))
    _, labels = connected_components(links, directed=False)
    largest = np.bincount(labels).argmax()
    return [way for way in ways if labels[way.points[0]] == largest]


def _cut(
    points: list[int], stops: set[int], metres: list[list[float]]
) -> Iterator[tuple[list[int], float]]:
    start, length_m = 0, 0.0
    for end, (before, point) in enumerate(pairwise(points), start=1):
        (x, y), (next_x, next_y) = metres[before], metres[point]
        length_m += _length(next_x - x, next_y - y)
        # A ring is also cut just short of closing, or it would be an edge with one end.
        closing = end + 1 < len(points) and points[end + 1] == points[start]
        if point in stops or length_m > _EDGE_M - _STEP_M or end + 1 == len(points) or closing:
            yield points[start : end + 1], length_m
            start, length_m = end, 0.0


def _length(x: float, y: float) -> float:
    # Unlike `hypot`, a square root is the same to the last bit on every platform.
    return sqrt(x * x + y * y)
