"""Policies reach whom they say, and welfare counts what they cost."""

import math
from pathlib import Path

import pytest

import econevents as ee
from econevents.economy import local

OWN_TOWN = Path(__file__).parents[2] / "docs" / "examples" / "own-town"


def households(sim):
    return sim.table("agents").query("kind == 'household'").set_index("agent")


def change(sim, control, metric):
    return sim.metrics[metric] - control.metrics[metric]


def bought(sim, sector, kind="purchase"):
    legs, accounts = sim.table("transactions"), sim.table("accounts").set_index("account")
    own = (legs["kind"] == kind) & (legs["payee"].map(accounts["sector"]) == sector)
    return legs["amount"][own].sum() / 100 / 0.1


@pytest.mark.parametrize(
    ("target", "query"),
    [
        ("where='tenure=tenant, size>=4'", "tenure == 'tenant' and size >= 4"),
        ("where='skill=Low|middle and wealth<9000'", "skill != 'high' and wealth < 9000"),
        ("where='livelihood!=wages'", "livelihood != 'wages'"),
        ("below=700", "income / size < 700"),
        ("poorest=0.25", "income / size <= (income / size).quantile(0.25)"),
    ],
)
def test_a_transfer_reaches_its_target(town, target, query):
    sim = town(f"transfer(10, per='person', {target})")
    expected = households(sim).query(query, engine="python")["size"]
    paid = sim.run("1h").table("transfers").set_index("household")["amount"]
    assert len({*paid.index} ^ {*expected.index}) <= ("poorest" in target)
    assert paid.to_dict().items() <= (households(sim)["size"] * 1000).to_dict().items()
    assert 10 < len(paid) < 150


def test_policies_apply_to_a_zone(town):
    zones = {"zones": OWN_TOWN / "wards.zip", "zone_column": "WARD_NAME", "map": "helsinki"}
    zones |= {"household_count": 1000}
    agents = town(**zones).table("agents").set_index("agent")
    zone = agents["zone"].mode()[0]
    sim = town(f"transfer(5, zone={zone!r})", f"tax(fee=1, zone={zone!r})", **zones).run("2d")
    inside = {*agents.query("zone == @zone").index}
    assert {*sim.table("transfers")["household"]} == {*households(sim).index} & inside
    legs = sim.table("transactions")
    taxed = legs[legs["posting"].isin(legs.query("kind == 'levy'")["posting"])]
    assert set() < {*taxed.query("kind != 'levy'")["payee"].str[:-5]} <= inside


def test_a_regular_transfer_keeps_its_lottery_and_ends(town):
    call = "transfer(5, every='2d', by='neighbourhood', share={})@1d..7d"
    few, many = (town(call.format(share)).run("9d") for share in (0.3, 0.6))
    paid = few.table("transfers").groupby("time")["household"].agg(set)
    assert [*paid.index // ee.DAY] == [1, 3, 5]
    assert paid.iloc[0] == paid.iloc[2] < {*many.table("transfers")["household"]}
    rows = households(few)
    assert rows.index.isin(paid.iloc[0]).reshape(-1).tolist() == (
        rows["neighbourhood"].isin(rows["neighbourhood"][[*paid.iloc[0]]]).tolist()
    )


def test_a_gift_is_worth_its_amount(town):
    gift, none = town("transfer(100)").run("1h"), town().run("1h")
    gain = households(gift)["welfare"] - households(none)["welfare"]
    assert gain.tolist() == pytest.approx([100] * len(gain))
    assert change(gift, none, "total_welfare") == pytest.approx(gift.metrics["transferred"])


def test_a_levy_is_charged_to_its_buyers_and_put_to_its_use(town, usual):
    runs = {
        use: town(f"tax('lodging', fee=20, buyers='visitors', use={use!r})@0..3w").run("4w")
        for use in ("keep", "spend", "rebate")
    }
    levies = runs["keep"].table("transactions").query("kind == 'levy'")
    assert ({*levies["payer"]}, {*levies["amount"]}) == ({"visitors.pool"}, {2000})
    assert levies["time"].max() < ee.seconds("3w")
    assert change(runs["keep"], usual, "tourist_arrivals") < 0
    levied = runs["keep"].metrics["levied"]
    assert change(runs["rebate"], runs["keep"], "resident_income") == pytest.approx(
        levied, rel=0.05
    )
    assert 0.5 * levied < change(runs["spend"], runs["keep"], "value_added") < 1.5 * levied


@pytest.mark.slow
def test_a_small_tax_loses_the_harberger_triangle(town):
    apart = {"commuters": 1, "absentee_owners": 1, "household_count": 4000, "arrivals_per_hour": 0}
    # With frequent meals out, little is saved up for them at the end, which in one town is noise.
    apart |= {"days_between": {"restaurant": 1.3}, "seats": 500}
    control = town(**apart).run("16w")
    taxed = town("tax('restaurant', 0.1, use='rebate')", **apart).run("16w")
    triangle = 0.1 * (bought(control, "restaurant") - bought(taxed, "restaurant")) / 2
    unpaid = taxed.world.part(local.Taxes).funds["rebate"].balance / 100 / 0.1
    assert -change(taxed, control, "total_welfare") - unpaid == pytest.approx(triangle, rel=0.2)


def test_a_binding_ceiling_on_groceries_is_a_loss(town, usual):
    assert town("price_ceiling('grocery', 1.5)").run("4w").digest == usual.digest
    capped = town("price_ceiling('grocery', 0.9)").run("4w")
    assert capped.metrics["sector_prices[grocery]"] == pytest.approx(0.9)
    assert change(capped, usual, "sold_out") > 1000
    assert change(capped, usual, "total_welfare") < change(capped, usual, "consumer_surplus") < 0


@pytest.mark.parametrize(
    ("sector", "policy"),
    [
        ("grocery", "price_ceiling('grocery', 0.1)"),
        ("restaurant", "tax('restaurant', fee=5000, buyers='residents')"),
        ("office", "tax('office', 10)"),
    ],
)
def test_a_policy_that_stops_all_sales_costs_what_a_shutdown_does(town, sector, policy):
    stopped, shut = (town(do).run("6d").metrics for do in (policy, f"shut_down({sector!r})"))
    assert stopped["consumer_surplus"] == pytest.approx(shut["consumer_surplus"], rel=0.25)
    assert shut["consumer_surplus"] < -10_000


def test_a_tighter_ceiling_is_worse_and_shortages_count_in_poverty(town, usual):
    loose, tight = (town(f"price_ceiling('grocery', {to})").run("4w") for to in (0.9, 0.8))
    assert change(tight, loose, "total_welfare") < 0
    assert change(tight, usual, "poverty_rate") > 0.03


def test_a_rent_ceiling_withdraws_homes_slowly(town):
    sim, housing = town("rent_ceiling(0.7)").run("2w"), local.sectors.INDEX["housing"]
    early = sim.world.part(local.Markets).served[housing]
    assert 0.5 < sim.run("12w").world.part(local.Markets).served[housing] < early > 0.9


def test_a_ceiling_on_hotels_rations_rooms(town, usual):
    capped = town("price_ceiling('lodging', 0.7)").run("4w")
    assert change(capped, usual, "turned_away") > 0.2 * usual.metrics["tourist_arrivals"]


def test_a_rent_ceiling_moves_money_from_landlords_to_tenants(town, usual):
    gain = households(town("rent_ceiling(0.98)", vacancy=0.3).run("4w"))["welfare"]
    rows = households(town(vacancy=0.3).run("4w"))
    gain -= rows["welfare"]
    assert gain[rows.eval("tenure == 'tenant' and livelihood != 'rent'")].min() > 0
    assert gain[rows.eval("tenure == 'owner' and livelihood == 'rent'")].max() < 0


def test_a_shutdown_costs_the_whole_surplus_and_is_lifted(town, usual):
    sim = town("shut_down('restaurant')@0..2w").run("2w")
    assert bought(sim, "restaurant") == 0
    lost = -change(sim, usual.fork("2w"), "consumer_surplus")
    assert lost == pytest.approx(math.log(2.5) * bought(usual, "restaurant") / 2, rel=0.2)
    assert bought(sim.run("4w"), "restaurant") > 0


def test_welfare_counts_travel_and_variety(town):
    names = [name for name in town().world.params.map.map.edge_names if name]
    street = max(sorted({*names}), key=names.count)
    closed, usual = (town(*do, scale=0.3).run("3d") for do in ([f"close_street({street!r})"], []))
    assert change(closed, usual, "price_index") == pytest.approx(0, abs=1e-6)
    assert change(closed, usual, "consumer_surplus") < -100


def test_public_works_hire_and_buy(town, usual):
    sim = town("public_works(20, wage=10, poorest=0.5)@0..10d12h").run("1d")
    workers = round(len(households(sim)) / 2) / 0.1
    assert sim.metrics["works_wages"] == pytest.approx(workers * 200)
    assert change(sim, usual.fork("1d"), "employment") == pytest.approx(workers / 2, rel=0.02)
    assert sim.run("4w").metrics["works_wages"] == pytest.approx(1.5 * workers * 200)
    assert sim.metrics["employment"] < 1.05 * usual.metrics["employment"]
    extra = bought(sim, "builder", "public_purchase") - bought(usual, "builder", "public_purchase")
    assert extra == pytest.approx(0.8 * sim.metrics["works_wages"] * 0.4 / 0.6, rel=0.05)


def test_a_minimum_wage_raises_low_pay_and_prices_and_cuts_some_hours(town, usual):
    sim = town("minimum_wage=14").run("4w")
    found = sim.scenario.studies["minimum_wage"].measure(sim, usual)
    assert found["own_wage_elasticity"] == pytest.approx(-0.2, abs=0.05)
    assert change(sim, usual, "hourly_wage") > 0.5
    assert change(sim, usual, "price_index") > 0.003


def test_vat_is_passed_on_faster_as_it_rises(town):
    up, down = (town(f"vat_change={each}").run("4w").metrics for each in (0.03, -0.03))
    assert 0.03 > up["price_index"] - 1 > 1.3 * (1 - down["price_index"]) > 0
    assert up["taxes"] > down["taxes"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("transfer()", "either an amount or months"),
        ("transfer(5, every='1h')", "every day at most"),
        ("transfer(5, where='tenur=tenant')", "Did you mean 'tenure'"),
        ("transfer(5, where='tenure=tennant')", "Did you mean 'tenant'"),
        ("transfer(5, where='income<1,000')", "no commas in numbers"),
        ("transfer(5, where='skill>low')", "skill is text"),
        ("transfer(5, zone='North')", "no zones"),
        ("public_works(by='village')", "Unknown attribute"),
        ("tax('hotel', 0.1)", "lodging"),
        ("tax('housing', fee=5)", "firms that deliver"),
        ("tax('office', 0.1, buyers='visitors')", "would raise nothing"),
        ("tax('shop', -0.1, use='rebate')", "A subsidy raises nothing"),
        ("price_ceiling('grocery', 45)", "level"),
    ],
)
def test_a_bad_policy_is_refused_before_the_run(town, call, message):
    with pytest.raises(ee.InputError, match=message):
        town(f"{call}@5d", map="generated:30")


def test_a_step_can_be_replaced():
    class Dearer(ee.Part):
        @ee.replaces(local.Supply.target_price)
        def more(self, usual, firm):
            return 1.1 * usual(firm)

    scenario = ee.load("local").extend(Dearer, map="generated:30", resolution="daily")
    assert ee.Simulation(scenario).run("2w").metrics["price_index"] > 1.02
