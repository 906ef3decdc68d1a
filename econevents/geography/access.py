"""Ways out of, and home to, the places that closed streets cut off."""

from functools import cached_property, lru_cache
from itertools import pairwise
from math import inf

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components, dijkstra

from econevents.geography.maps import Map
from econevents.geography.routing import Router

_router = lru_cache(maxsize=6)(Router)


class Access:
    """Walks on a map with `closed` edges, of which the `cordoned` let no one through.

    The open streets fall into pieces. The largest is the town, and the others are cut off. Each
    node that is cut off has one way out: the shortest to the town, over closed streets if need be.
    If cordons divide the map, each side has a largest piece of its own.
    """

    def __init__(self, town: Map, closed: frozenset[int], cordoned: frozenset[int]) -> None:
        self.town, self.cordoned = town, cordoned
        self.router = _router(town, closed)
        self._passable = _router(town, cordoned) if closed else self.router

    @cached_property
    def _pieces(self) -> NDArray[np.int32]:
        return connected_components(self.router._graph, directed=False)[1]

    @cached_property
    def _sides(self) -> NDArray[np.int32]:
        return connected_components(self._passable._graph, directed=False)[1]

    @cached_property
    def cut_off(self) -> NDArray[np.bool_]:
        """For each node, whether no open street joins it to the town."""
        return _outside_the_largest(self._pieces)

    @cached_property
    def shut_in(self) -> NDArray[np.bool_]:
        """For each node, whether a cordon lies between it and the town."""
        return _outside_the_largest(self._sides)

    @cached_property
    def _ways_out(self) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int32]]:
        """For each node, the length of its way out, the next node on it, and the last."""
        graph, pieces, sides = self._passable._graph, self._pieces, self._sides
        by_size = np.lexsort((pieces, -np.bincount(pieces)[pieces]))
        largest = pieces[by_size[np.unique(sides[by_size], return_index=True)[1]]]
        towns = np.flatnonzero(np.isin(pieces, largest)).tolist()
        return dijkstra(graph, indices=towns, return_predecessors=True, min_only=True)

    def _way_out(self, node: int) -> list[int]:
        nodes, onward = [node], self._ways_out[1]
        while (node := int(onward[node])) >= 0:
            nodes.append(node)
        return nodes

    def route(self, a: int, b: int, *, may_enter: bool = False) -> list[int] | None:
        """The nodes from `a` to `b`. Anyone may leave a place that is cut off, but not enter it."""
        if (direct := self.router.route(a, b)) is not None:
            return direct
        out, back = self._way_out(a), self._way_out(b)
        if len(back) > 1 and not may_enter:
            return None
        # Neighbours' ways out can meet before they reach the town.
        while len(out) > 1 and len(back) > 1 and out[-2] == back[-2]:
            del out[-1], back[-1]
        between = self.router.route(out[-1], back[-1])
        return between and [*out[:-1], *between, *back[-2::-1]]

    def edges(self, route: list[int]) -> list[int]:
        """The edges along a route: open ones, where there is a choice."""
        open_edges = self.router._edges
        return [
            open_edges[ends] if ends in open_edges else self._passable.edge(*ends)
            for ends in pairwise(route)
        ]

    def distance_m(self, a: int, b: int, *, may_enter: bool = False) -> float:
        """The length of that route; infinite if there is none."""
        if (direct_m := self.router.distance_m(a, b)) < inf:
            return direct_m
        route = self.route(a, b, may_enter=may_enter)
        return float(self.town.edge_length_m[self.edges(route)].sum()) if route else inf

    def distances_m(self, goal: int) -> NDArray[np.float32]:
        """The distance from every node to a `goal` that is no one's home."""
        direct_m = self.router.distances_m(goal)
        if not self.router.closed:
            return direct_m
        out_m, _, last = self._ways_out
        return np.where(np.isinf(direct_m), direct_m[last] + out_m, direct_m).astype(np.float32)


def _outside_the_largest(pieces: NDArray[np.int32]) -> NDArray[np.bool_]:
    outside: NDArray[np.bool_] = pieces != np.bincount(pieces).argmax()
    return outside


access_to = lru_cache(maxsize=4)(Access)
