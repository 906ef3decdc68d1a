import numpy as np
import pytest

import econevents as ee
from econevents.economy import Business, Labour, Resident, Shops
from econevents.geography import Streets, Walker


@pytest.fixture(scope="module")
def town():
    return ee.Simulation("town", map="generated").run("2d12h30m")


def prices(sim, category):
    businesses = [b for b in sim.world.agents(Business) if b.category == category]
    return [offer.price for business in businesses for offer in business.menu.values()]


def legs(sim, kind):
    return sim.table("transactions").query("kind == @kind")


def test_a_price_ceiling_binds_while_it_lasts_and_causes_a_shortage(town):
    do = ["price_ceiling=10@3d..12d", "price_ceiling_on=restaurant", "adjust_prices=False"]
    capped = town.fork(do=do).run("11d")
    assert max(prices(capped, "restaurant")) == 1000 < max(prices(town, "restaurant"))
    assert prices(capped, "shop") == prices(town, "shop")
    dinners = [
        b.menu["set dinner"] for b in capped.world.part(Shops).markets["restaurant"].businesses
    ]
    assert sum(offer.stock.balance == 0 for offer in dinners) > len(dinners) / 2
    assert prices(capped.run("13d"), "restaurant") == prices(town, "restaurant")


def test_a_minimum_wage_binds_while_it_lasts(town):
    sim = town.fork(do="minimum_wage=25@3d..5d").run("5d")
    assert legs(sim, "wage").query("time > 3.5 * 86400")["amount"].min() == 25 * 8 * 100
    assert sim.run("6d").metrics["hourly_wage"] < 20


def test_a_grant_names_its_funder_and_recipients(town):
    sim = town.fork(do=["grant(50, 20)", "grant(7, 3, funder=government)"]).run("3d")
    paid = legs(sim, "grant").groupby("payer")
    assert paid["payee"].nunique().to_dict() == {"government.donors": 20, "government.treasury": 3}
    assert sim.metrics["granted"] == 50 * 20 + 7 * 3
    assert len(sim.table("grants")) == 23


@pytest.mark.parametrize("use", ["spend", "rebate", "keep"])
def test_what_becomes_of_vat(use, town):
    sim = town.fork(0, do=f"vat_use={use}").run("5d")
    paid = sim.table("transactions").query("payer == 'government.treasury'")
    assert {*paid["kind"]} == {"spend": {"purchase", "vat"}, "rebate": {"rebate"}, "keep": set()}[
        use
    ]
    assert sim.metrics["vat_collected"] == pytest.approx(0.13 * sim.metrics["revenue"], rel=1e-3)
    if use != "keep":
        assert paid["amount"].sum() > 0.6 * 100 * sim.metrics["vat_collected"]


def test_deposits_earn_interest_from_the_bank(town):
    sim = ee.Simulation(
        "town", map="generated", residents=5, arrivals_per_hour=0, deposit_rate=0.12
    )
    held = sim.run("30d").metrics["deposits"]
    assert legs(sim.run("30d1s"), "interest")["amount"].sum() == pytest.approx(held, abs=5)


@pytest.mark.slow
def test_outside_labour_costs_more_in_a_boom(town):
    calm, boom = (town.fork(do=f"arrivals_per_hour={n}").run("5w") for n in (2, 6))
    assert boom.metrics["positions"] > 1.5 * calm.metrics["positions"]
    assert boom.world.part(Labour).going_wage > 1.15 * calm.world.part(Labour).going_wage
    assert boom.metrics["businesses"] > calm.metrics["businesses"]


@pytest.mark.slow
def test_outside_owners_put_nothing_in_after_opening(town):
    slump = town.fork(do="arrivals_per_hour=0").run("7w")
    assert legs(slump, "investment")["time"].max() == 0
    assert slump.metrics["businesses"] < town.metrics["businesses"] - 5


def square(town, half_degrees):
    places = town.world.part(Streets).town.places
    lon, lat = np.median([(place.lon, place.lat) for place in places], axis=0).tolist()
    return [
        (lon + x * half_degrees, lat + y * half_degrees)
        for x, y in ((-1, -1), (-1, 1), (1, 1), (1, -1))
    ]


def test_a_closure_reroutes_walkers_refuses_trips_and_is_lifted(town):
    walking = {walker.id for walker in town.world.agents(Walker) if walker.trip}
    sim = town.fork(do=f"close_area({square(town, 0.0015)})@..4d").run("5d")
    trips, actions = sim.table("trips"), sim.table("actions")
    assert walking & {*trips.query(f"time == {town.time}")["agent"]}
    refused = actions.query("reason == 'unreachable'")["time"]
    assert town.time <= refused.min() < refused.max() < 4 * ee.DAY
    assert not sim.world.part(Streets).closed


def test_no_one_walks_a_closed_street(town):
    sim = town.fork(do=f"close_area({square(town, 0.001)})").run("3d")
    router, before = sim.world.part(Streets).router, town.world.part(Streets).router
    trips = sim.table("trips").query(f"time >= {town.time}")
    # Those who live inside may still walk out and home.
    cut_off = sim.world.part(Streets).access.cut_off
    trips = trips[~(cut_off[trips["origin"]] | cut_off[trips["destination"]])]
    ends = [*zip(trips["origin"], trips["destination"], strict=True)]
    assert [*trips["distance_m"]] == [router.distance_m(*pair) for pair in ends]
    assert sum(router.distance_m(*pair) > before.distance_m(*pair) for pair in ends) > 10
    assert sim.fork(do="reopen_streets").run("3d1s").world.part(Streets).router is before


def test_walks_take_their_time(town):
    trips = town.table("trips")
    assert (trips["arrival"] - trips["time"] == np.ceil(trips["distance_m"] / 1.3)).all()


def test_people_see_80_metres(town):
    world = town.fork().world
    streets = world.part(Streets)
    x, y = streets.town.x, streets.town.y
    for resident in world.agents(Resident)[:20]:
        near = {
            b
            for b in world.agents(Business)
            if np.hypot(x[b.node] - x[resident.node], y[b.node] - y[resident.node]) <= 80
        }
        seen = streets.look_around(resident).value
        assert {agent for agent in seen if isinstance(agent, Business)} == near


def test_actions_are_checked(town):
    world = town.fork().world
    shops, labour = world.part(Shops), world.part(Labour)
    cafe = shops.markets["cafe"].businesses[0]
    resident = next(
        r for r in world.agents(Resident) if not r.trip and r.node != cafe.node and not r.businesses
    )
    assert shops.buy(resident, cafe, "coffee").reason == "not_there"
    resident.node = cafe.node
    assert shops.buy(resident, cafe, "tea").reason == "not_on_menu"
    assert shops.buy(resident, cafe, "coffee", -1).reason == "bad_quantity"
    assert shops.buy(resident, cafe, "coffee", 9999).reason == "out_of_stock"
    assert shops.set_price(cafe, "coffee", float("nan")).reason == "bad_amount"
    assert shops.set_price(cafe, "coffee", 1e6)
    assert shops.buy(resident, cafe, "coffee").reason == "insufficient_funds"
    assert labour.set_positions(cafe, 0)
    assert labour.apply_for_job(resident, cafe).reason == "no_vacancy"
    shops.staff(cafe, 1, 1.0)
    assert shops.buy(resident, cafe, "coffee").reason == "sold_out"
