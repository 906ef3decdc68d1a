"""A map on which hardly any buildings have been drawn."""

import numpy as np
import pytest

import econevents as ee
from econevents.geography import Streets


@pytest.fixture
def one_building(sketch):
    steps = range(0, 1001, 250)
    for at in steps:
        sketch.way(*[(x, at) for x in steps], highway="residential")
        sketch.way(*[(at, y) for y in steps], highway="residential")
    sketch.node(500, 510, shop="convenience", name="Corner Shop")
    sketch.square(10, 10, 10, building="yes")
    return sketch.save()


def homes(source, **params):
    sim = ee.Simulation("town", map=source, residents=30, **params).run("1h")
    return sim, sim.table("agents").query("kind == 'resident'")[["lon", "lat"]].drop_duplicates()


def test_residents_who_would_huddle_are_warned_of(one_building, caplog):
    assert len(homes(one_building)[1]) == 1
    assert caplog.text.count("spread_homes=true") == 1


def test_homes_can_be_spread_along_the_streets(one_building, caplog):
    sim, points = homes(one_building, spread_homes=True)
    town = sim.world.part(Streets).town
    assert len(town.home_nodes) == pytest.approx(10_000 / 25, abs=4)
    assert len(points) > 25
    x, y = town.project(town.home_lon, town.home_lat)
    assert np.hypot(x - town.x[town.home_nodes], y - town.y[town.home_nodes]).max() <= 61
    assert "spread_homes" not in caplog.text
    one_building.unlink()
    assert sim.verify(replay=True)


def test_a_town_with_its_buildings_gets_no_warning(caplog):
    homes("generated:12")
    assert "spread_homes" not in caplog.text
