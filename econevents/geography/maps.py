"""A compiled map: streets that one can walk, with the businesses and homes along them."""

from __future__ import annotations

import hashlib
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from econevents.engine.errors import InputError, unknown
from econevents.engine.packing import inflated, packed, unpacked
from econevents.geography.projection import Floats, Ints, Projection

if TYPE_CHECKING:
    import geopandas as gpd
    import networkx as nx
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from scipy.spatial import KDTree
    from shapely.geometry.base import BaseGeometry

FORMAT = 1
MOST_STORED_BYTES = 1_000_000_000
_ARRAYS = {
    "lon": "<f8",
    "lat": "<f8",
    "edge_ends": "<i8",
    "edge_length_m": "<f8",
    "home_nodes": "<i8",
    "home_lon": "<f8",
    "home_lat": "<f8",
}


@dataclass(frozen=True, slots=True)
class Place:
    """A business, reached at `node`. `hours` holds (open, close) in seconds from Monday 00:00."""

    id: int
    name: str
    category: str
    node: int
    lon: float
    lat: float
    hours: tuple[tuple[int, int], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Map:
    """A connected, undirected walking network with its places and homes. `load_map` makes one.

    Nodes and edges are known by their index. Every run in a process shares one map, so treat
    its lists as read-only, as its arrays are.
    """

    name: str
    """What reports call it."""
    fictional: bool
    """Whether it is made up, and no real place."""
    attribution: str
    """The credit to print with any picture of it."""
    currency: str | None
    """The local one, such as NPR, if it is known."""
    lon: Floats
    """Each node's longitude."""
    lat: Floats
    """Each node's latitude."""
    edge_ends: Ints
    """For each edge, the two nodes that it joins."""
    edge_length_m: Floats
    """Each edge's length."""
    edge_names: list[str]
    """The name of each edge's street."""
    places: list[Place]
    """The businesses."""
    home_nodes: Ints
    """For each home, the node at which it is reached."""
    home_lon: Floats
    """Each home's longitude."""
    home_lat: Floats
    """Each home's latitude."""
    dropped: list[tuple[str, str, int]]
    _projection: Projection
    # Shapes stay as well-known binary until they are asked for: most runs never draw.
    _edge_lines: bytes
    _water: bytes
    _buildings: bytes
    matched: str = ""
    """For a `place:`, the name and position of what was found."""

    def __post_init__(self) -> None:
        for name in _ARRAYS:
            getattr(self, name).flags.writeable = False

    def __repr__(self) -> str:
        return f"<Map {self.name!r}: {len(self.lon):,} nodes, {len(self.places):,} places>"

    def _repr_png_(self) -> bytes:
        from econevents.geography.drawing import as_png

        return as_png(self.plot())

    @cached_property
    def digest(self) -> str:
        """A hash of the geography. Renaming the map, or its file, does not change it."""
        return hashlib.sha256(packed(self._geography())).hexdigest()

    @cached_property
    def x(self) -> Floats:
        """Each node's position from west to east, in metres."""
        return self._metres[:, 0]

    @cached_property
    def y(self) -> Floats:
        """Each node's position from south to north, in metres."""
        return self._metres[:, 1]

    @cached_property
    def edge_lines(self) -> list[BaseGeometry]:
        """Each edge's course in lon/lat, from its first end to its second."""
        return unpack_shapes(self._edge_lines)

    @cached_property
    def water(self) -> list[BaseGeometry]:
        """Polygons, and lines for rivers that are mapped without banks."""
        return unpack_shapes(self._water)

    @cached_property
    def buildings(self) -> list[BaseGeometry]:
        """Their outlines, in lon/lat."""
        return unpack_shapes(self._buildings)

    @cached_property
    def _metres(self) -> Floats:
        metres = np.array(self.project(self.lon, self.lat))
        metres.flags.writeable = False
        return metres.T

    @cached_property
    def _node_tree(self) -> KDTree:
        from scipy.spatial import KDTree

        return KDTree(self._metres)

    def project(self, lon: ArrayLike, lat: ArrayLike) -> tuple[Any, Any]:
        """Metres east and north of the middle of the map, for numbers or arrays."""
        return self._projection.project(lon, lat)

    def snap(self, lon: ArrayLike, lat: ArrayLike) -> tuple[Ints, Floats]:
        """The node nearest each point, however far, and its distance in metres."""
        points = np.column_stack(self.project(lon, lat))
        if not np.isfinite(points).all():
            raise InputError("A longitude or latitude is missing or infinite. Give numbers.")
        distance_m, nodes = self._node_tree.query(points)
        return np.asarray(nodes, dtype=np.int64), np.asarray(distance_m)

    def edges_named(self, street: str) -> list[int]:
        """The edges of a street, whatever the case of its letters."""
        wanted = street.strip().casefold()
        names = {name.casefold(): name for name in self.edge_names if name}
        if wanted not in names:
            raise unknown("street", street, names.values())
        return [edge for edge, name in enumerate(self.edge_names) if name.casefold() == wanted]

    def edges_within(self, polygon: Sequence[tuple[float, float]]) -> list[int]:
        """The edges that lie in, or cross, a polygon of (lon, lat) corners."""
        area = _polygon(polygon)
        edges: list[int] = np.flatnonzero(shapely.intersects(area, self.edge_lines)).tolist()
        if edges:
            return edges
        swapped = shapely.transform(area, np.fliplr)
        if shapely.intersects(swapped, self.edge_lines).any():
            fix = "Longitude and latitude seem swapped: write each corner as (lon, lat)."
        else:
            west, south, east, north = self._box()
            fix = f"The map spans longitude {west} to {east} and latitude {south} to {north}."
        raise InputError(f"The polygon {polygon!r} touches no street of {self.name!r}. {fix}")

    def with_places(self, places: Sequence[Place]) -> Map:
        """The same streets and homes, with these places instead of the mapped ones."""
        ordered = sorted(places, key=lambda place: place.id)
        for first, second in pairwise(ordered):
            if first.id == second.id:
                raise InputError(
                    f"{first.name!r} and {second.name!r} share the id {first.id}. "
                    "Give each place its own."
                )
        for place in ordered:
            if not (0 <= place.node < len(self.lon) and 0 <= place.id < 2**53):
                raise InputError(
                    f"{place.name!r} has node {place.node} and id {place.id}. A node is from 0 "
                    f"to {len(self.lon) - 1} (`snap` finds it), and an id from 0 to 2**53 - 1."
                )
        dropped = [row for row in self.dropped if row[0] not in {"places", "opening hours"}]
        return replace(self, places=ordered, dropped=dropped)

    def summary(self) -> dict[str, Any]:
        """What was kept and dropped, as plain data."""
        return {
            "name": self.name,
            "matched": self.matched or None,
            "digest": self.digest,
            "fictional": self.fictional,
            "attribution": self.attribution,
            "currency": self.currency,
            "box": self._box(),
            "nodes": len(self.lon),
            "edges": len(self.edge_ends),
            "street_km": round(float(self.edge_length_m.sum()) / 1000, 1),
            "businesses": len(self.places),
            "categories": dict(Counter(place.category for place in self.places).most_common()),
            "homes": len(self.home_nodes),
            "dropped": [{"what": what, "why": why, "count": n} for what, why, n in self.dropped],
        }

    def to_bytes(self) -> bytes:
        """The whole map as compressed MessagePack: data only, so safe to exchange."""
        labels = {
            "format": FORMAT,
            "name": self.name,
            "fictional": self.fictional,
            "attribution": self.attribution,
            "currency": self.currency,
            "dropped": self.dropped,
        }
        labels |= {"matched": self.matched} if self.matched else {}
        return zlib.compress(packed(labels | self._geography()))

    @classmethod
    def from_bytes(cls, data: bytes) -> Map:
        """Read a compiled map, as a run's folder stores it."""
        try:
            fix = "Clip its source with a box."
            plain = inflated(data, MOST_STORED_BYTES, "The compiled map", fix)
            stored = unpacked(plain)
            if (version := stored["format"]) == FORMAT:
                return cls._from_stored(stored)
        except InputError:
            raise
        except (zlib.error, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"The stored map is damaged ({error}). Copy it again from where it came."
            ) from error
        raise InputError(
            f"The stored map has format {version}, and this release reads format {FORMAT}. "
            "Upgrade econevents."
        )

    def graph(self) -> nx.MultiGraph[int]:
        """The network for NetworkX. An edge's key is its index."""
        import networkx as nx

        graph: nx.MultiGraph[int] = nx.MultiGraph(name=self.name)
        rows = np.column_stack([self.lon, self.lat, self.x, self.y]).tolist()
        for node, (lon, lat, x, y) in enumerate(rows):
            graph.add_node(node, lon=lon, lat=lat, x=x, y=y)
        for edge, (a, b) in enumerate(self.edge_ends.tolist()):
            length_m, name = float(self.edge_length_m[edge]), self.edge_names[edge]
            graph.add_edge(a, b, edge, length_m=length_m, name=name, geometry=self.edge_lines[edge])
        return graph

    def businesses(self) -> gpd.GeoDataFrame:
        """The places as a table, indexed by id."""
        import geopandas as gpd

        columns = ("id", "name", "category", "node", "hours")
        return gpd.GeoDataFrame(
            {column: [getattr(place, column) for place in self.places] for column in columns},
            geometry=[shapely.Point(place.lon, place.lat) for place in self.places],
            crs="EPSG:4326",
        ).set_index("id")

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the water, streets and places, on `ax` or in a new figure."""
        from econevents.geography.drawing import draw_map

        return draw_map(self, ax)

    def _box(self) -> list[float]:
        limits = self.lon.min(), self.lat.min(), self.lon.max(), self.lat.max()
        return [round(float(limit), 5) for limit in limits]

    def _geography(self) -> dict[str, Any]:
        arrays = {key: getattr(self, key).astype(kind).tobytes() for key, kind in _ARRAYS.items()}
        return arrays | {
            "edge_names": self.edge_names,
            "places": [_place_row(place) for place in self.places],
            "projection": tuple(self._projection),
            "edge_lines": self._edge_lines,
            "water": self._water,
            "buildings": self._buildings,
        }

    @classmethod
    def _from_stored(cls, stored: dict[str, Any]) -> Map:
        arrays = {key: np.frombuffer(stored[key], kind) for key, kind in _ARRAYS.items()}
        arrays["edge_ends"] = arrays["edge_ends"].reshape(-1, 2)
        return cls(
            name=stored["name"],
            fictional=stored["fictional"],
            attribution=stored["attribution"],
            currency=stored["currency"],
            edge_names=stored["edge_names"],
            places=[_stored_place(row) for row in stored["places"]],
            dropped=[tuple(row) for row in stored["dropped"]],
            _projection=Projection(*stored["projection"]),
            _edge_lines=stored["edge_lines"],
            _water=stored["water"],
            _buildings=stored["buildings"],
            matched=stored.get("matched", ""),
            **arrays,
        )


def pack_shapes(shapes: Sequence[BaseGeometry]) -> bytes:
    return shapely.to_wkb(shapely.GeometryCollection(list(shapes)), byte_order=1)


def unpack_shapes(data: bytes) -> list[BaseGeometry]:
    return list(shapely.get_parts(shapely.from_wkb(data)))


def _place_row(place: Place) -> tuple[object, ...]:
    # Places made from `snap` or from a table hold NumPy's numbers, which MessagePack refuses.
    hours = [(int(start), int(end)) for start, end in place.hours]
    position = int(place.node), float(place.lon), float(place.lat)
    return int(place.id), str(place.name), str(place.category), *position, hours


def _stored_place(row: list[Any]) -> Place:
    number, name, category, node, lon, lat, hours = row
    return Place(number, name, category, node, lon, lat, tuple(map(tuple, hours)))


def _polygon(corners: Sequence[tuple[float, float]]) -> shapely.Polygon:
    rule = "Give three or more (lon, lat) corners, in their order around the area."
    try:
        points = np.asarray_chkfinite(corners, dtype=float).reshape(len(corners), 2)
        area = shapely.Polygon(points)
    except (TypeError, ValueError) as error:
        raise InputError(f"{corners!r} is not a polygon. {rule}") from error
    if area.is_empty or not area.is_valid:
        raise InputError(f"{corners!r} is not a polygon: it is flat, or its sides cross. {rule}")
    return area
