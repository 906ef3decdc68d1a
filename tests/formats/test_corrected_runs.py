"""Runs of release 0.1.0 whose results were wrong. These files are never made again.

`fee.zip` charges each business a daily fee at the till, and another at night. `street.zip` stops
while Lantern Road, where two residents live, is closed from 2h to 3d. `routes.zip` stops at 1y4mo,
with the canal closed for 3mo..1y, 6mo..1y6mo, 1y2mo..3y and 2y6mo..4y.
"""

import zipfile
from pathlib import Path

import pytest

import econevents as ee
from econevents.economy import Owners
from econevents.geography import Region, Streets


def opened(name):
    with zipfile.ZipFile(Path(__file__).parent / "1" / "corrected" / f"{name}.zip") as files:
        files.extractall("old")
    sim = ee.Simulation.open("old")
    assert sim.verify()
    return sim


@pytest.mark.parametrize(
    ("name", "part"), [("fee", "Owners"), ("street", "Streets"), ("routes", "Region")]
)
def test_a_replay_names_the_correction_and_the_release_that_reproduces_the_run(name, part):
    (failure,) = [check for check in opened(name).verify(replay=True).checks if not check.ok]
    assert f"Corrected in {part}, version 2" in failure.detail
    assert "econevents 0.1.0 (commit c304c87), which reproduces that" in failure.detail


def test_a_fee_that_was_passed_on_becomes_a_cost():
    sim = opened("fee")
    assert sim.metrics["price_index"] > 1.09
    assert sim.run("6d").metrics["price_index"] < 1.03
    books = sim.world.part(Owners).books.values()
    assert all(each.charges > 0 and each.levy_rate == 0 for each in books)
    assert sim.verify()


def test_people_who_were_shut_in_get_out_and_the_street_reopens():
    sim = opened("street")
    stopped = sim.time
    assert sim.run("2d23h").metrics["people_cut_off"] == 2
    cut_off = sim.world.part(Streets).access.cut_off
    walks = sim.table("trips").query("distance_m > 0 and time > 7200")
    assert stopped <= walks[cut_off[walks["origin"]]]["time"].min()
    assert not sim.run("3d1h").world.part(Streets).closed
    assert sim.verify()


def test_a_closure_of_routes_under_way_is_joined_by_the_next():
    sim = opened("routes")
    for until, is_open in (("2y", False), ("3y6mo", False), ("4y1mo", True)):
        stretches = sim.run(until).world.part(Region).stretches
        assert {each.is_open for each in stretches if each.kind == "canal"} == {is_open}
    assert sim.verify()
