"""Shortest walks, from cached shortest-path trees."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from econevents.engine.errors import InputError
from econevents.geography.maps import Map

CACHE_BYTES = 256 * 2**20
"""The most that one router's trees may hold. Beyond it the oldest tree is forgotten."""


class Router:
    """Distances and routes on a map, with the `closed` edges out of use.

    No answer depends on what is cached, so a restored run walks as the unbroken one did.
    """

    def __init__(self, map: Map, closed: frozenset[int] = frozenset()) -> None:  # noqa: A002
        if strays := sorted(edge for edge in closed if not 0 <= edge < len(map.edge_ends)):
            raise InputError(
                f"Cannot close edge {strays[0]}: {map.name!r} has edges 0 to "
                f"{len(map.edge_ends) - 1}. Find them with `edges_named` or `edges_within`."
            )
        self.map = map
        self.closed = closed
        self._edges: dict[tuple[int, int], int] = {}
        ends = map.edge_ends.tolist()
        # Of two edges between the same nodes, walkers take the shorter.
        for edge in np.argsort(map.edge_length_m, kind="stable").tolist():
            a, b = ends[edge]
            if edge not in closed and (a, b) not in self._edges:
                self._edges[a, b] = self._edges[b, a] = edge
        nodes = len(map.lon)
        starts, stops = np.array(list(self._edges), dtype=np.int32).reshape(-1, 2).T
        lengths_m = map.edge_length_m[list(self._edges.values())]
        self._graph = csr_array((lengths_m, (starts, stops)), shape=(nodes, nodes))
        self._place_nodes = frozenset(place.node for place in map.places)
        self._capacity = max(1, CACHE_BYTES // (8 * nodes))
        # A memoryview gives plain Python numbers, several times faster than an array does.
        self._distances: dict[int, memoryview[float]] = {}
        self._parents: dict[int, memoryview[int]] = {}

    def distances_m(self, node: int) -> NDArray[np.float32]:
        """The distance from `node` to every node; infinite where there is no way."""
        if node not in self._distances:
            self._grow(node)
        return np.asarray(self._distances[node])

    def distance_m(self, a: int, b: int) -> float:
        """The shortest walk between two nodes. It is infinite if there is no way."""
        # Lengths are whole metres, so sums are exact and either end's tree gives the same.
        distances = self._distances
        if b in distances:
            return distances[b][a]
        if a in distances:
            return distances[a][b]
        self._grow(self._root(a, b))
        return self.distance_m(a, b)

    def route(self, a: int, b: int) -> list[int] | None:
        """The nodes from `a` to `b`, both included, or None if there is no way."""
        root = self._root(a, b)
        if root not in self._parents:
            self._grow(root)
        parents = self._parents[root]
        node = b if root == a else a
        nodes = [node]
        while node != root:
            node = parents[node]
            if node < 0:
                return None
            nodes.append(node)
        return nodes[::-1] if root == a else nodes

    def edge(self, a: int, b: int) -> int:
        """The open edge that a route takes between two adjacent nodes."""
        return self._edges[a, b]

    def _root(self, a: int, b: int) -> int:
        # Two trees may break a tie differently, so the ends alone decide which is used. Most
        # trips have a business at one end, which keeps the trees few.
        if (a in self._place_nodes) == (b in self._place_nodes):
            return min(a, b)
        return a if a in self._place_nodes else b

    def _grow(self, root: int) -> None:
        if len(self._distances) >= self._capacity:
            oldest = next(iter(self._distances))
            del self._distances[oldest], self._parents[oldest]
        distances, parents = dijkstra(self._graph, indices=[root], return_predecessors=True)
        self._distances[root] = distances[0].astype(np.float32).data.toreadonly()
        self._parents[root] = parents[0].data
