from dataclasses import replace
from itertools import pairwise
from math import inf
from random import Random

import networkx as nx
import numpy as np
import pytest

from econevents.engine.errors import InputError
from econevents.geography import routing
from econevents.geography.loading import load_map
from econevents.geography.routing import Router


@pytest.fixture(scope="module")
def town():
    return load_map("generated")


def trips(town, count=300):
    random = Random(1)
    return [tuple(random.choices(range(len(town.lon)), k=2)) for _ in range(count)]


@pytest.mark.parametrize("closures", [0, 150])
def test_routes_are_as_short_as_networkx_finds(town, closures):
    closed = frozenset(Random(2).sample(range(len(town.edge_ends)), closures))
    router, graph = Router(town, closed), town.graph()
    graph.remove_edges_from((*town.edge_ends[edge].tolist(), edge) for edge in closed)
    cut_off = 0
    for a, b in trips(town):
        route = router.route(a, b)
        if nx.has_path(graph, a, b):
            edges = [router.edge(*pair) for pair in pairwise(route)]
            assert (route[0], route[-1]) == (a, b)
            assert closed.isdisjoint(edges)
            shortest_m = nx.shortest_path_length(graph, a, b, weight="length_m")
            assert town.edge_length_m[edges].sum() == router.distance_m(a, b) == shortest_m
        else:
            assert (route, router.distance_m(a, b)) == (None, inf)
            cut_off += 1
    assert bool(cut_off) == bool(closures)


def test_answers_do_not_depend_on_what_is_cached(town, monkeypatch):
    # With all lengths equal, nearly every trip has several shortest routes.
    town = replace(town, edge_length_m=np.ones(len(town.edge_ends)))
    warm = Router(town)
    for node in range(len(town.lon)):
        warm.distances_m(node)
    monkeypatch.setattr(routing, "CACHE_BYTES", 3 * 8 * len(town.lon))
    forgetful = Router(town)
    for a, b in trips(town):
        assert forgetful.distances_m(b)[a] == forgetful.distance_m(a, b) == warm.distance_m(b, a)
        assert forgetful.route(a, b) == warm.route(a, b) == warm.route(b, a)[::-1]
    assert len(forgetful._distances) == len(forgetful._parents) == 3


def test_trips_to_one_place_share_one_tree(town):
    router, shop = Router(town), town.places[0].node
    for node in set(range(len(town.lon))) - {place.node for place in town.places}:
        router.distance_m(node, shop)
        router.route(shop, node)
    assert list(router._distances) == [shop]


def test_a_tree_is_float32_and_cannot_be_changed(town):
    router = Router(town)
    distances = router.distances_m(5)
    assert (distances.dtype, distances.shape) == (np.float32, town.lon.shape)
    assert not distances.flags.writeable
    assert (router.route(5, 5), router.distance_m(5, 5)) == ([5], 0)
    assert type(router.distance_m(5, 6)) is float


def test_the_longer_of_two_parallel_edges_serves_when_the_shorter_closes(village):
    village.way((400, 0), (440, 0), highway="path", name="Straight")
    village.way((400, 0), (420, -15), (440, 0), highway="path", name="Bent")
    town = village.load()
    (straight,), (bent,) = town.edges_named("Straight"), town.edges_named("Bent")
    a, b = town.edge_ends[straight].tolist()
    for closed, edge, distance_m in [((), straight, 40), ([straight], bent, 50)]:
        router = Router(town, frozenset(closed))
        assert (router.edge(b, a), router.distance_m(a, b)) == (edge, distance_m)


def test_every_edge_can_be_closed_but_no_other(town):
    edges = len(town.edge_ends)
    assert Router(town, frozenset(range(edges))).route(0, 1) is None
    with pytest.raises(InputError, match=f"Cannot close edge {edges}"):
        Router(town, frozenset({edges}))
