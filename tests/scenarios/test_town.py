"""The town is alive, and behaves as an economy should."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import econevents as ee
from econevents.economy import Business, Owners, Shopping, Shops, Tourist

WEEK = 7 * ee.DAY


@pytest.fixture(scope="module", params=["adaptive", "sticky"])
def half_year(request):
    return ee.Simulation("town", map="generated", rules=request.param).run("26w")


@pytest.fixture(scope="module")
def fortnight():
    return ee.Simulation("town", map="generated", residents=300).run("2w")


def purchases(sim):
    legs, agents = sim.table("transactions"), sim.table("agents").set_index("agent")
    legs = legs[legs["kind"] == "purchase"]
    legs = legs.assign(buyer=legs["payer"].str[:-7], business=legs["payee"].str[:-5])
    return legs.assign(category=legs["business"].map(agents["category"]))


@pytest.mark.slow
def test_the_last_week_is_like_the_fourth(half_year):
    actions, bought = half_year.table("actions"), purchases(half_year)
    done = actions[actions["ok"]]
    weekly = done.groupby([done["time"] // WEEK, "action"]).size().unstack()[["eat", "work_shift"]]
    weekly["residents"] = bought[bought["buyer"].str.startswith("resident")].pipe(
        lambda rows: rows.groupby(rows["time"] // WEEK)["amount"].sum()
    )
    weekly["revenue"] = bought.groupby(bought["time"] // WEEK)["amount"].sum()
    assert (weekly.loc[25] / weekly.loc[3]).between(0.8, 1.25).all()
    readings = half_year.table("metrics").groupby("metric")["value"]
    assert 0.9 < readings.min()["price_index"] <= readings.max()["price_index"] < 1.1
    assert readings.mean()["meals_missed"] < 0.01
    assert readings.min()["employment"] > 0.75
    assert half_year.verify()


@pytest.mark.slow
def test_adjustments_fire_under_adaptive_rules_alone(half_year):
    actions = half_year.table("actions")["action"].value_counts()
    books = half_year.world.part(Owners).books
    assert np.median([each.profit for each in books.values()]) > 0
    if half_year.world.params.rules == "sticky":
        assert "set_wage" not in actions
        assert half_year.metrics["repriced_share"] < 0.25
        return
    changes = half_year.table("price_changes").groupby(["business", "item"])["price"].diff()
    assert (changes > 0).sum() > 5 < (changes < 0).sum()
    readings = half_year.table("metrics").set_index("metric")["value"]
    for name in ("hourly_wage", "positions"):
        assert readings[name].diff().min() < 0 < readings[name].diff().max()
    assert actions["set_wage"] > 50
    assert half_year.metrics["owner_income"] > 0


@pytest.mark.slow
def test_the_rule_policy_uses_every_action(half_year):
    used = {*half_year.table("actions")["action"], "set_wage"}
    assert used == {*half_year.scenario._members("action")}


@pytest.mark.slow
def test_foods_share_falls_with_income(fortnight):
    bought = purchases(fortnight).query("buyer.str.startswith('resident')")
    food = (
        bought[bought["category"].isin(["grocery", "restaurant"])].groupby("buyer")["amount"].sum()
    )
    residents = fortnight.table("agents").set_index("agent").loc[food.index]
    share = food / residents["real_consumption"]
    fit = stats.linregress(np.log(residents["income"]), share)
    assert fit.slope < 0
    assert fit.pvalue < 0.001


@pytest.mark.slow
def test_demand_falls_with_distance(fortnight):
    world = fortnight.world
    router, trips = world.part(Shops).streets.router, fortnight.table("trips")
    groceries = [b.node for b in world.part(Shops).markets["grocery"].businesses]
    walks = trips[trips["destination"].isin(groceries)]
    by_chance = [
        router.distance_m(origin, node) for origin in walks["origin"] for node in groceries
    ]
    assert walks["distance_m"].mean() < 0.85 * np.mean(by_chance)


@pytest.mark.slow
def test_demand_falls_with_price(fortnight):
    dearer = max(fortnight.world.part(Shops).markets["cafe"].businesses, key=lambda b: b.takings).id

    class Greed(ee.Part):
        def build(self, world):
            cafe = next(b for b in world.agents(Business) if b.id == dearer)
            for name, offer in cafe.menu.items():
                world.part(Shops).set_price(cafe, name, 1.3 * offer.price / 100)

    def visits(sim):
        return len(purchases(sim.run("3w")).query(f"business == {dearer!r} and time >= 2 * @WEEK"))

    do = "adjust_prices=False"
    greedy = fortnight.fork(scenario=fortnight.scenario.extend(Greed), do=do)
    assert visits(greedy) < 0.75 * visits(fortnight.fork(do=do))


@pytest.mark.slow
def test_tourists_start_at_their_steady_number(half_year):
    present = half_year.table("metrics").query("metric == 'tourists'")["value"]
    assert abs(present.iloc[0] - present.mean()) < 2.5 * present.std()
    assert present.mean() == pytest.approx(2 * 24 * 3, rel=0.1)


@pytest.mark.slow
def test_tourists_stay_away_from_high_prices_unless_inelastic(fortnight):
    def arrivals(*do):
        return fortnight.fork(do=["adjust_prices=True", *do]).run("4w").metrics["tourist_arrivals"]

    assert arrivals("vat=0.6") < arrivals() - 20
    assert arrivals("vat=0.6", "tourist_elasticity=0") == arrivals("tourist_elasticity=0")


@pytest.mark.parametrize("name", ["town", "pokhara"])
def test_a_grant_of_one_unit_changes_the_digest_and_no_arrival(name):
    sim = ee.Simulation(name, map="generated").run("5d")
    granted = sim.fork("1d", do="grant(amount=0.01, recipients=1)").run()
    assert granted.digest != sim.digest
    assert sim.compare(granted).divergence.second["kind"] == "grant"
    assert len(sim.table("arrivals")) > 200
    assert granted.table("arrivals").equals(sim.table("arrivals"))


def test_more_arrivals_leave_the_other_tourists_as_they_were():
    sim = ee.Simulation("pokhara", map="generated").run("3d")
    usual, boom = (s.table("arrivals") for s in (sim, sim.fork(0, do="arrivals_per_hour=4").run()))
    assert len(boom) > 1.7 * len(usual)
    assert len(usual.merge(boom)) == len(usual)


@pytest.mark.slow
def test_closing_a_business_leaves_other_choices_alone():
    class Observer(ee.Part):
        choices = ee.record(who=str, business=str)

        @ee.replaces(Shopping.choose_shop)
        def watch(self, usual, customer, category):
            business = usual(customer, category)
            self.choices.add(customer, business)
            return business

    scenario = ee.load("pokhara").extend(Observer)
    sim = ee.Simulation(scenario, map="generated:500", arrivals_per_hour=10).run("1d12h")
    restaurants = sim.world.part(Shops).markets["restaurant"].businesses
    closed = max(restaurants, key=lambda business: business.usual_load).id
    arms = [sim.fork(do=do).run("1d21h") for do in ((), f"close_business({closed!r})")]
    tables = [arm.table("choices").query(f"time >= {sim.time}") for arm in arms]
    first = pd.concat(
        [t.groupby("who")["business"].first() for t in tables], axis=1, keys=["a", "b"]
    ).dropna()
    assert (first["a"] == closed).any()
    assert not (first["b"] == closed).any()
    elsewhere = first[first["a"] != closed]
    assert len(elsewhere) > 500
    assert (elsewhere["a"] != elsewhere["b"]).mean() < 0.02


def test_a_town_with_no_tourists_lives_on():
    sim = ee.Simulation("town", map="generated", arrivals_per_hour=0, residents=30).run("6w")
    assert not sim.world.agents(Tourist)
    assert sim.metrics["meals_missed"] < 0.05
    assert (
        sim.metrics["businesses"]
        < sim.table("metrics").query("metric == 'businesses'")["value"].iloc[0]
    )
