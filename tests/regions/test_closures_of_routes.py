"""Closures of routes that overlap each other, or the opening of a route."""

import pytest

import econevents as ee
from econevents.geography import Region


@pytest.fixture(scope="module")
def realm():
    return ee.Simulation("canal", residents=270, sea_route_year=3).run("1y")


def years_open(sim, kind):
    """Of the years 1 to 4, as seen in the middle of each."""
    found = []
    for year in range(1, 5):
        stretches = sim.run(f"{year}y6mo").world.part(Region).stretches
        (is_open,) = {each.is_open for each in stretches if each.kind == kind}
        found += [year] * is_open
    return found


@pytest.mark.parametrize(
    ("periods", "years"),
    [
        (["1y..3y", "2y"], []),
        (["1y..3y", "2y..4y"], [4]),
        (["1y..4y", "2y..3y"], [4]),
        (["1y..2y", "2y..3y"], [3, 4]),
        (["1y..2y", "3y..4y"], [2, 4]),
    ],
)
def test_a_route_is_closed_while_any_closure_lasts(periods, years, realm):
    do = [f"close_routes(canal)@{period}" for period in periods]
    assert years_open(realm.fork(do=do), "canal") == years


@pytest.mark.parametrize(
    ("do", "years"),
    [
        (["close_routes(sea)@2y..4y"], [4]),
        (["close_routes(sea)@1y..2y"], [3, 4]),
        (["close_routes(sea)@3y1mo..4y3mo", "sea_route=False@3y2mo"], []),
    ],
)
def test_the_sea_opens_only_when_both_the_scenario_and_the_closures_allow(do, years, realm):
    assert years_open(realm.fork(do=do), "sea") == years
