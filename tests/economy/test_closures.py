"""Who can still walk where, when streets are closed."""

from itertools import pairwise
from math import inf
from random import Random

import numpy as np
import pytest

import econevents as ee
from econevents.economy import Business, Households, Labour, Resident, Tourist
from econevents.geography import Streets, load_map
from econevents.geography.access import Access
from econevents.viewer.streets import _courses, _path

CLOSE = "close_street('Lantern Road'{})@..3d"


@pytest.fixture(scope="module")
def town():
    return ee.Simulation("town", map="generated:30", residents=8, arrivals_per_hour=0.3).run("2h")


@pytest.fixture(scope="module")
def closed(town):
    return town.fork(do=CLOSE.format("")).run("2d23h")


def living_there(sim):
    cut_off = sim.world.part(Streets).access.cut_off
    return [each for each in sim.world.agents(Resident) if cut_off[each.lives_at()]]


def everywhere(*, cordon=False):
    return f"close_area([(-180,-80),(180,-80),(180,80),(-180,80)], {cordon=})"


def test_people_leave_a_closed_street_to_work_and_shop_and_come_home(closed):
    residents = living_there(closed)
    assert len(residents) == 2
    for resident in residents:
        trips = closed.table("trips").query("agent == @resident.id and distance_m > 0")
        assert (trips["origin"] == resident.lives_at()).sum() >= 2
        assert (trips["destination"] == resident.lives_at()).sum() >= 2
        done = closed.table("actions").query("agent == @resident.id and ok")["action"]
        assert "buy" in {*done}
        assert ("work_shift" in {*done}) == (resident in closed.world.part(Labour).jobs)
    assert closed.metrics["people_cut_off"] >= 2
    assert closed.metrics["people_trapped"] == 0
    assert closed.table("metrics").query("metric == 'meals_missed'")["value"].max() == 0


def test_a_cordon_shuts_them_in_and_counts_them(town):
    sim = town.fork(do=CLOSE.format(", cordon=True")).run("2d23h")
    names = [each.id for each in living_there(sim)]
    assert sim.table("trips").query("agent in @names and distance_m > 0").empty
    assert sim.metrics["people_trapped"] >= len(names) == 2
    assert sim.metrics["workers_cut_off"] >= 2
    after = sim.run("4d").metrics
    assert after["people_trapped"] == after["people_cut_off"] == after["workers_cut_off"] == 0


def test_a_closure_outlasts_a_cordon_of_the_same_street(town):
    sim = town.fork(do=[CLOSE.format(""), "close_street('Lantern Road', True)@3h..1d5h"])
    assert sim.run("1d").metrics["people_trapped"] >= 2
    assert sim.run("2d").metrics["people_trapped"] == 0 < sim.metrics["people_cut_off"]


def test_a_business_that_is_cut_off_loses_its_custom_and_no_one_is_caught_there(town):
    noon = town.fork().run("12h")
    world = noon.world
    shop = max(
        (b for b in world.agents(Business) if b.category == "grocery"), key=lambda b: b.weight
    )
    lon, lat = (float(each[shop.node]) for each in (map_of(noon).lon, map_of(noon).lat))
    area = [(lon - 1e-5, lat - 1e-5), (lon + 1e-5, lat - 1e-5), (lon, lat + 1e-5)]
    world = noon.fork(do=f"close_area({area})").run("12h1s").world
    streets = world.part(Streets)
    inside, outside = [r for r in world.agents(Resident) if r.lives_at() != shop.node][:2]
    inside.node, outside.node = shop.node, outside.lives_at()
    inside.busy_until = outside.busy_until = 0
    assert streets.walk(outside, shop.node).reason == "unreachable"
    assert world.part(Households).go_home(inside)
    assert inside.trip.destination == inside.lives_at()


def map_of(sim):
    return sim.world.part(Streets).town


def test_with_every_street_closed_residents_and_tourists_still_sleep_at_home(town):
    afternoon = town.fork().run("15h")
    sim = afternoon.fork(do=everywhere()).run("1d")
    people = [p for p in sim.world.agents() if isinstance(p, Resident | Tourist) and p.lives_at()]
    assert {type(person) for person in people} == {Resident, Tourist}
    assert all((p.trip.destination if p.trip else p.node) == p.lives_at() for p in people)
    cordoned = afternoon.fork(do=everywhere(cordon=True)).run("1d").world
    assert any(each.node != each.lives_at() for each in cordoned.agents(Resident))


def test_a_checkpoint_on_the_way_out_continues_exactly(closed):
    name = living_there(closed)[0].id
    left = closed.table("trips").query(f"agent == {name!r} and distance_m > 0")["time"].iloc[0]
    do = f"close_street('High Street')@{left + 20}s"
    sim = closed.fork(int(left) + 5, do=do).run(int(left) + 10).run("1d")
    assert sim.fork(int(left) + 10).run().digest == sim.digest


def test_the_viewer_draws_each_walk_along_streets_to_its_end(closed):
    streets = closed.world.part(Streets)
    steps = {frozenset(pair) for course in _courses(streets.town)[1] for pair in pairwise(course)}
    edges = closed.table("closures")["edges"].iloc[0]
    trips = closed.table("trips").query("time > 7200")
    assert streets.access.cut_off[trips["destination"]].any()
    for origin, goal in zip(trips["origin"], trips["destination"], strict=True):
        path = _path(streets.town, edges, origin, goal)
        assert (path[0], path[-1]) == (origin, goal)
        assert {frozenset(pair) for pair in pairwise(path)} <= steps


@pytest.mark.parametrize("seed", range(4))
def test_only_a_cordon_keeps_anyone_from_home(seed):
    town, luck = load_map("generated:30"), Random(seed)
    edges, nodes = range(len(town.edge_ends)), range(len(town.lon))
    shut = luck.sample(edges, len(edges) // 2)
    cordoned = frozenset(shut[: seed * len(shut) // 4])
    access, cordons = Access(town, frozenset(shut), cordoned), Access(town, cordoned, cordoned)
    for a, b in (luck.sample(nodes, 2) for _ in range(100)):
        route = access.route(a, b, may_enter=True)
        assert (route is None) == (cordons.router.distance_m(a, b) == inf)
        if route:
            assert (route[0], route[-1]) == (a, b)
            assert not cordoned & {*access.edges(route)}
        # Shops are chosen by the distance that is then walked.
        assert access.distances_m(b)[a] == np.float32(access.distance_m(a, b))
