"""Regions, climate, job markets, demography and talk."""

import pytest

import econevents as ee
from econevents.economy import JobMarkets
from econevents.geography import Climate, Region, Settlement, Settler
from econevents.society import Demography, Network

YEAR = ee.seconds("1y")


class Dice(ee.Part):
    rolls = ee.record(person=str, roll=float)

    def pulse(self, world):
        for person in world.agents(Settler):
            self.rolls.add(person.id, person.random("dice").uniform())


@pytest.fixture(scope="module")
def realm():
    lively = {"residents": 540, "birth_rate": 0.1, "death_rate": 0.1}
    return ee.Simulation(ee.load("canal").extend(Dice), **lively).run("10y")


@pytest.mark.slow
def test_with_births_deaths_and_migration_the_books_balance_and_a_null_fork_is_exact(realm):
    assert {*realm.table("lives")["event"]} == {"birth", "death", "move"}
    assert realm.verify(replay=True)
    assert realm.fork("4y7mo1s", do="birth_rate=0.1").fork().run("10y").digest == realm.digest


def test_one_more_birth_leaves_the_draws_of_everyone_else_unchanged(realm):
    fork = realm.fork("2y3mo", do="birth('Highseat')").run()
    for table, keys in (
        ("rolls", ["time", "person", "roll"]),
        ("lives", ["time", "event", "person"]),
    ):
        usual, other = (
            {*run.table(table)[keys].itertuples(index=False, name=None)} for run in (realm, fork)
        )
        usual, other = ({row for row in rows if "move" not in row} for rows in (usual, other))
        assert usual < other
    newcomers = {*fork.table("rolls")["person"]} - {*realm.table("rolls")["person"]}
    parents = fork.table("lives").query("event == 'birth'").set_index("person")["other"]
    assert sum(parents[child] not in newcomers for child in newcomers) == 1


def test_a_newcomer_changes_only_the_heirs_and_listeners_that_it_becomes(realm):
    worlds = [realm.fork("2y3mo", do=do).run("3y1s").world for do in ([], "birth('Highseat')")]
    changed = 0
    usual, other = ({each.id: each for each in world.agents(Settler)} for world in worlds)
    for name in usual:
        a, b = (
            {each.id for each in world.part(Network).listeners(people[name], 3)}
            for world, people in zip(worlds, (usual, other), strict=True)
        )
        changed += a != b
        assert a == b or b - usual.keys()
    assert 0 < changed < 30


def test_children_share_an_estate(realm):
    lives, legs = realm.table("lives"), realm.table("transactions").query("kind == 'inheritance'")
    parents = lives.query("event == 'birth'").set_index("person")["other"] + ".purse"
    shared = legs[legs.duplicated("payer", keep=False)]
    assert len(shared) > 5
    assert [*parents[shared["payee"].str.removesuffix(".purse")]] == [*shared["payer"]]
    assert shared.groupby("payer")["amount"].agg(lambda a: a.max() - a.min()).max() <= 1


def test_the_network_keeps_up_with_the_living(realm):
    world = realm.fork().run("10y1s").world
    assert {*world.part(Network).graph} == {*world.agents(Settler)}
    young = [each for each in world.agents(Settler) if each.age == 16]
    assert sum(bool(world.part(Network).following(each)) for each in young) > len(young) / 2


def test_no_trade_holds_more_than_its_places_and_a_mover_loses_the_job(realm):
    world = realm.fork().run("10y2mo").world
    jobs, region = world.part(JobMarkets), world.part(Region)
    jobs.match()
    for town in world.agents(Settlement):
        held = [jobs.job(each) for each in region.people(town)]
        assert all(held.count(name) <= t.places[town] for name, t in jobs.trades.items())
        assert None not in held or [*jobs.vacancies(town)] == ["rebel"]
    mover = next(each for each in jobs.jobs if each.purse.balance > 100)
    demography = world.part(Demography)
    assert demography.move_to(mover, demography.neighbours(mover.town)[0])
    assert jobs.filled.total() == len(jobs.jobs)
    assert (jobs.job(mover), mover in region.people(mover.town)) == (None, True)


def test_freight_takes_the_cheapest_open_way_and_costs_more_on_a_ruin():
    world = ee.Simulation("canal", residents=270).world
    region = world.part(Region)
    south, north = region.named("Southmouth"), region.named("Highseat")
    sound = region.freight(south)[north]
    for stretch in region.stretches:
        stretch.condition = 0
    assert region.freight(south)[north] == pytest.approx(2 * sound)
    sea = next(stretch for stretch in region.stretches if stretch.kind == "sea")
    sea.is_open, sea.condition = True, 1
    assert region.freight(south)[north] == pytest.approx(south.distance_km(north) / 5)
    assert region.freight(south, "canal")[north] == pytest.approx(2 * sound)


def test_a_disaster_and_a_closed_route_reach_the_economy(realm):
    struck = realm.fork("2y", do="disaster('Highseat', 1)").run("2y1d").world
    assert struck.part(Climate).shock(struck.part(Region).named("Highseat")) == 1
    closed = realm.fork("2y", do="close_routes('canal')@2y..3y").run("4y").table("metrics")
    traffic = closed.query("metric == 'canal_traffic'").set_index("time")["value"]
    assert traffic[3 * YEAR] == 0 < traffic[4 * YEAR]
    with pytest.raises(ee.InputError, match="Highseat"):
        realm.fork("2y", do="disaster('Highsaet', 1)")


@pytest.mark.parametrize(("do", "hops"), [("response_chance=0", 0), ("response_chance=0.3", 3)])
def test_talk_spreads_as_far_as_people_respond(do, hops):
    remarks = ee.Simulation("canal", residents=270, do=do).run("1y").table("remarks")
    assert remarks["hops"].max() == hops
    assert remarks["listeners"].min() >= 3


@pytest.mark.parametrize(
    ("name", "until"), [("canal", "1y"), ("governance", "1y"), ("information", "1d")]
)
def test_the_report_shows_the_regions_map(name, until):
    assert "The region" in ee.Simulation(name).run(until).report().read_text()
