"""From mapped ways to one connected walking network, through OSMnx."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from math import ceil, sqrt
from typing import NamedTuple

import networkx as nx
import numpy as np
import osmnx as ox
import shapely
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
_WALKABLE_IF_SIGNED = {"busway", "bus_guideway", "motorway", "motorway_link", "raceway"}
_ALLOWED = {"yes", "designated", "permissive", "official", "destination"}
_BARRED = {"no", "private", "military", "permit", "restricted", "use_sidepath"}
_FAST_KMH = 90
_KMH_PER_MPH = 1.609344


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
        # Walkers ignore direction, so one edge serves both ways, and halves OSMnx's work.
        graph: nx.MultiDiGraph[int] = nx.MultiDiGraph(crs="EPSG:4326")
        # Where ways overlap, the first with a name is the street.
        for feature, line in sorted(lines, key=lambda pair: not name_of(pair[0])):
            nodes = [rows.setdefault(point, len(rows)) for point in self._stepped(line)]
            street = {
                "name": name_of(feature),
                "tunnel": feature.tags.get("tunnel") == "yes",
                "residential": feature.tags["highway"] in {"residential", "living_street"},
            }
            for a, b in pairwise(nodes):
                if a != b and not (graph.has_edge(a, b) or graph.has_edge(b, a)):
                    graph.add_edges_from([(a, b, street)])
        graph.add_nodes_from((node, {"x": lon, "y": lat}) for (lon, lat), node in rows.items())
        self._graph = ox.distance.add_edge_lengths(ox.truncate.largest_component(graph))
        apart = sum(rows[line[0]] not in self._graph for _, line in lines)
        dropped["streets", "not connected to the main network"] += apart
        self.points: Floats = np.array(list(rows))
        self._metres = self.projection.metres(self.points)
        # No door opens onto the tunnel that runs beneath it.
        above = [(a, b) for a, b, edge in self._graph.edges(data=True) if not edge["tunnel"]]
        self._doors = np.unique(above or list(self._graph))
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
        """The edges between junctions, changes of street and `doors`."""
        # A network that is a single ring has no other node to start from.
        stops = doors | {min(self._graph)}
        stops.update(self._cuts(self._simplified(stops)))
        edges = ox.convert.graph_to_gdfs(self._simplified(stops), nodes=False).sort_index()
        ends = np.array(edges.index.tolist())[:, :2]
        nodes = np.unique(ends)
        return Network(
            nodes,
            np.searchsorted(nodes, ends),
            # Whole metres add up exactly, in either direction and on every platform.
            edges["length"].to_numpy().round().clip(min=1),
            edges["name"].tolist(),
            list(edges.geometry),
            edges["residential"].tolist(),
        )

    def _simplified(self, stops: set[int]) -> "nx.MultiDiGraph[int]":
        self._graph.add_nodes_from(stops, stop=True)
        return ox.simplification.simplify_graph(
            self._graph,
            node_attrs_include=["stop"],
            edge_attrs_differ=["name", "residential"],
            remove_rings=False,
            track_merged=True,
        )

    def _cuts(self, simplified: "nx.MultiDiGraph[int]") -> Iterator[int]:
        """The points to keep so that no edge is too long, or ends where it starts."""
        for start, end, edge in simplified.edges(data=True):
            if start == end:
                yield edge["merged_edges"][-1][0]
            length_m = 0.0
            for a, b in edge.get("merged_edges", ()):
                step_m = self._graph.edges[a, b, 0]["length"]
                length_m += step_m
                if length_m > _EDGE_M:
                    yield a
                    length_m = step_m

    def _stepped(self, line: list[Point]) -> Iterator[Point]:
        _, _, east_m, north_m = self.projection
        for (lon, lat), (next_lon, next_lat) in pairwise(line):
            east, north = next_lon - lon, next_lat - lat
            x, y = east * east_m, north * north_m
            # Unlike `hypot`, a square root is the same to the last bit on every platform.
            steps = ceil(sqrt(x * x + y * y) / _STEP_M)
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
    kind, is_signed = tags["highway"], tags.get("foot") in _ALLOWED
    fast = kind.startswith("trunk") and _is_fast(tags.get("maxspeed", ""))
    motorway = (fast or tags.get("motorroad") == "yes") and "foot" not in tags
    if motorway or not (kind in _WALKABLE or (is_signed and kind in _WALKABLE_IF_SIGNED)):
        return "not for walking (motorways, building works and the like)"
    access = tags.get("foot") or tags.get("access") or tags.get("service", "")
    is_barred = {value.strip() for value in access.split(";")} <= _BARRED
    return "private, or closed to walkers" if is_barred else None


def _is_fast(limit: str) -> bool:
    """A limit is in km/h unless it says mph. It may list several, or name a class of road."""
    if limit == "none" or limit.endswith((":motorway", ":nsl_dual", ":nsl_single")):
        return True
    unit_kmh = _KMH_PER_MPH if "mph" in limit.lower() else 1
    return any(float(speed) * unit_kmh >= _FAST_KMH for speed in re.findall(r"\d+\.?\d*", limit))


def _stretches(shape: BaseGeometry, area: BaseGeometry | None) -> Iterator[list[Point]]:
    for line in lines_of(shape if area is None else _clipped(shape, area)):
        # To OpenStreetMap's own precision, so that every format gives the same positions.
        points = shapely.get_coordinates(line).round(7).tolist()
        yield [(lon + 0.0, lat + 0.0) for (lon, lat), _ in groupby(points)]


def _clipped(shape: BaseGeometry, area: BaseGeometry) -> BaseGeometry:
    lines = shapely.GeometryCollection(lines_of(shape))
    return shape if area.covers(shape) else lines.intersection(area)
