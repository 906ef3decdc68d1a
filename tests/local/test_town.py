"""Who is in the town, that it starts in balance, and how it answers shocks."""

import ast
from pathlib import Path
from typing import get_args, get_origin

import pandas as pd
import pytest

import econevents as ee
from econevents.economy import local

STEADY = ["hourly_wage", "price_index", "employment", "firms"]


def households(sim):
    return sim.table("agents").query("kind == 'household'")


def test_every_household_is_dealt_its_own_income(town):
    world = town().world
    dealt = {each: each.pension + each.remittance for each in world.agents(local.Household)}
    shares = world.part(local.Structure).shares
    profit = dict(zip(local.sectors.SECTORS, shares.value_added - shares.wage_share, strict=True))
    for firm in world.agents(local.Firm):
        for job in filter(lambda job: job.household, firm.jobs):
            dealt[job.household] += job.rate * job.hours / 7
            assert job.hours <= 40 + 1e-9
        for owner, share in firm.owners:
            dealt[owner] += share * firm.usual * profit[firm.category]
    assert [*dealt.values()] == pytest.approx([each.usual_income for each in dealt], rel=1e-3)


def test_it_starts_in_its_steady_state(usual):
    world = usual.world
    income = sum(each.usual_income for each in world.agents(local.Household)) * 28 / 100 / 0.1
    assert usual.metrics["resident_income"] == pytest.approx(income, rel=0.02)
    for firms in world.part(local.Businesses).by_sector.values():
        if (expected := sum(firm.usual for firm in firms) * 28) > 5e6:
            sold = sum(firm.all_takings + firm.takings for firm in firms)
            assert sold == pytest.approx(expected, rel=0.06), firms[0].category


@pytest.mark.slow
def test_nothing_drifts_in_a_year(town):
    sim = town(closure_rate=0.1)
    before = dict(sim.metrics)
    late = sim.run("1y").table("metrics").query("time > 270 * 86400").groupby("metric")["value"]
    assert [late.mean()[name] / before[name] for name in STEADY] == pytest.approx([1] * 4, abs=0.03)
    assert sim.metrics["firm_failures"] == 0


def test_at_full_scale_every_mapped_business_is_open(town):
    world = town(map="generated:30", scale=1).world
    mapped = {place.id for place in world.params.map.map.places}
    assert mapped <= {shop.place.id for shop in world.agents(local.Shop)}


def test_totals_are_for_the_whole_town_at_any_scale(town, usual):
    larger = town(scale=0.3).run("4w")
    assert len(households(larger)) == pytest.approx(3 * len(households(usual)), rel=0.03)
    for name in ("value_added", "resident_income", "employment", "firms"):
        assert larger.metrics[name] == pytest.approx(usual.metrics[name], rel=0.05)


def test_stated_numbers_are_kept(town):
    sim = town(household_count=300, arrivals_per_hour=10).run("2w")
    assert len(households(sim)) == 30
    assert sim.metrics["tourist_arrivals"] == pytest.approx(10 * 24 * 14, rel=0.2)
    assert "goes to further commuters" in " ".join(sim.table("data_notes")["note"])


def test_commuters_and_absentees_take_their_shares(town):
    legs = town(commuters=0.4, absentee_owners=0.5).run("2w").table("transactions")
    paid = legs.groupby("kind")["amount"].sum()
    assert paid["commuter_wage"] / paid["wage"] == pytest.approx(0.4 / 0.6, rel=0.03)
    assert paid["absentee_profit"] / paid["profit"] == pytest.approx(1, rel=0.03)


def test_households_differ(usual):
    rows = households(usual)
    assert usual.metrics["income_gini"] == pytest.approx(0.35, abs=0.02)
    assert (rows["tenure"] == "tenant").mean() == pytest.approx(0.4, abs=0.01)
    assert {*rows["livelihood"]} >= {"wages", "business", "rent", "remittances"}
    assert rows.query("skill == 'high'")["income"].mean() > rows["income"].mean()
    payers = usual.table("transactions").query("payee == 'markets.housing' and kind == 'order'")
    assert {*payers["payer"].str[:-7]} <= {*rows.query("tenure == 'tenant'")["agent"]}


def test_a_survey_and_a_register_are_used(town):
    place = town().world.params.map.map.places[0]
    survey = pd.DataFrame(
        {"income": [900, 3000], "wealth": [-200, 5000], "size": [5, 2], "weight": [3, 1]}
        | {"tenure": ["Rented", "own"], "skill": ["low", "high"], "group": ["a", "b"]}
    )
    register = pd.DataFrame(
        {
            "name": ["Inn", "Grill"],
            "category": ["lodging", "restaurant"],
            "owner": ["outside", None],
        }
        | {"lat": place.lat, "lon": place.lon, "rooms": [7, None], "seats": [None, 11]}
    )
    sim = town(households=survey, businesses=register, scale=1, household_count=40)
    kinds = households(sim).groupby(["income", "wealth", "size", "tenure", "skill", "own_group"])
    assert kinds.size().to_dict() == {
        (900, -200, 5, "tenant", "low", "a"): 30,
        (3000, 5000, 2, "owner", "high", "b"): 10,
    }
    shops = {shop.place.name: shop for shop in sim.world.agents(local.Shop)}
    assert (shops["Inn"].rooms, shops["Inn"].owners, shops["Grill"].seats) == (7, [], 11)
    assert sim.run("8d").verify()


def test_a_register_need_not_list_every_farm_but_must_have_rooms_for_the_visitors(town):
    place = town().world.params.map.map.places[0]
    rows = [{"category": "farm", "staff": 1}, {"category": "lodging", "rooms": 5}]
    register = [row | {"name": "A", "lat": place.lat, "lon": place.lon} for row in rows]
    world = town(businesses=register, scale=1, household_count=300).world
    farms = world.part(local.Businesses).by_sector["farm"]
    assert farms[0].size == pytest.approx(2)
    assert len(farms) > 1
    with pytest.raises(ee.InputError, match="hotels have 5 rooms, and 72 parties"):
        town(businesses=register, scale=1, arrivals_per_hour=1)


def test_both_resolutions_make_the_same_choices(town):
    daily, hourly = (town(resolution=each, seats=500).run("8d4h") for each in ("daily", "hourly"))
    a, b = (
        {*sim.table("transactions").query("kind == 'purchase'").groupby(["payer", "payee"]).groups}
        for sim in (daily, hourly)
    )
    assert len(a & b) > 0.99 * len(a | b)
    assert hourly.metrics["value_added"] == pytest.approx(daily.metrics["value_added"], rel=0.002)
    assert len(hourly.table("trips")) > 1000 > 0 == len(daily.table("trips"))
    assert hourly.table("transactions").query("kind == 'purchase'")["time"].nunique() > 500


def test_days_and_weeks_have_rhythms(town):
    sim = town(resolution="hourly", scale=0.3).run("2w")
    legs = sim.table("transactions").query("kind == 'purchase'")
    sector = legs["payee"].map(sim.table("accounts").set_index("account")["sector"])
    days = legs.groupby(legs["time"] // ee.DAY % 7).size()
    assert days[4] > 1.5 * days[6]
    hours = (legs["time"] - 4 * ee.HOUR) % ee.DAY / ee.HOUR + 4
    assert hours[sector == "bar"].median() > 20 > 16 > hours[sector == "cafe"].median()


def test_a_windfall_is_spent_faster_at_first_and_by_those_short_of_cash(town, usual):
    gift = town("transfer(500)")
    first = gift.run("2w").metrics["household_spending"]
    first -= usual.fork("2w").metrics["household_spending"]
    spent = households(gift.run("4w"))["spending"] - households(usual)["spending"]
    assert first > 0.55 * spent.sum() / 0.1
    months = households(usual).eval("wealth / income")
    assert spent[months < 2].mean() > 1.3 * spent[months > 6].mean()


def test_firms_use_their_slack_before_they_raise_prices(town):
    def boom(**params):
        params |= {"fastest_growth": 0}
        quiet, busy = (town(*do, **params).run("8w").metrics for do in ([], ["export_demand=1.2"]))
        return [busy[name] / quiet[name] - 1 for name in ("real_value_added", "price_index")]

    (real, prices), (real_without, prices_without) = boom(), boom(slack=0)
    assert real > real_without > 0
    assert prices_without > 5 * prices >= 0


@pytest.mark.slow
def test_in_a_slump_firms_borrow_fail_and_are_replaced_and_rents_fall_slowly(town):
    shock = ["export_demand=0.1@0..30w", "season=0@0..30w"]
    sim = town(*shock, reserve_weeks=0.3, credit_weeks=0.5).run("30w")
    slump, rent = dict(sim.metrics), sim.table("metrics").query("unit == 'housing'")["value"]
    assert min(slump[name] for name in ("firm_failures", "debt[firms]", "debt[households]")) > 0
    assert slump["laid_off"] > 0.1
    assert slump["price_index"] < 0.98
    assert 1 - rent.iloc[-1] > 5 * (1 - rent.iloc[56]) >= 0
    assert sim.run("70w").metrics["firms"] > slump["firms"]
    assert sim.verify()


def test_in_a_boom_firms_invest_and_hotels_fill(town, usual):
    sim = town("season=4", "export_demand=2").run("8w")
    assert sim.metrics["turned_away"] > 0.3 * sim.metrics["tourist_arrivals"]
    assert all(shop.guests <= shop.rooms for shop in sim.world.agents(local.Shop))
    assert any(firm.capacity > 1.01 * firm.usual / 0.75 for firm in sim.world.agents(local.Firm))


def test_few_seats_turn_diners_away(town, usual):
    full = town(seats=1).run("4w").metrics
    assert full["sold_out"] > usual.metrics["sold_out"] + 1000
    assert full["consumer_surplus"] < usual.metrics["consumer_surplus"] - 10_000


@pytest.mark.parametrize("resolution", ["daily", "hourly"])
def test_a_restore_in_the_midst_of_every_policy_is_exact(town, resolution):
    policies = [
        "transfer(50, every='2d', poorest=0.5, share=0.5, by='neighbourhood')@0..6d",
        "public_works(poorest=0.2)@1h..9d",
        "tax(['bar', 'grocery'], 0.1, fee=0.5, use='rebate')@5h..3d",
        "price_ceiling('grocery', 0.8)@1d..4d",
        "shut_down('cafe')@2d13h..5d",
        "minimum_wage=14@1d",
    ]
    sim = town(*policies, map="generated:30", resolution=resolution).run("2d13h20m7s").run("8d")
    assert sim.verify(replay=True)


def is_numeric(kind):
    return kind in (int, float) or (get_origin(kind) and any(map(is_numeric, get_args(kind))))


def test_every_number_is_a_parameter_with_a_unit_a_source_and_a_range():
    own = [p for p in ee.load("local").parameters.values() if hasattr(local, p.owner)]
    numeric = [p for p in own if is_numeric(p.type)]
    assert len(numeric) > 70
    assert [p.name for p in numeric if not (p.unit and p.source)] == []
    # These stand in, if they are set, for others that have a range or for the price list's.
    bare = [p for p in numeric if not p.plausible and (p.unit, p.default) != ("money", None)]
    # And these are no assumptions, so `--vary all` must leave them alone.
    levers = "scale season export_demand remittances public_spending vat_change llm_owners"
    assert {p.name for p in bare} == {*levers.split()}
    for each in (p for p in numeric if p.plausible and isinstance(p.default, int | float)):
        assert each.plausible[0] <= each.default <= each.plausible[1], each.name


def test_no_rule_has_a_number_of_its_own():
    """Only bounds on input, guards against rounding, and metres to the kilometre."""
    found = set()
    for file in Path(local.__file__).parent.glob("*.py"):
        for function in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            for line in function.body if isinstance(function, ast.FunctionDef) else ():
                found |= {n.value for n in ast.walk(line) if isinstance(n, ast.Constant)}
    numbers = {value for value in found if isinstance(value, int | float)}
    assert numbers <= {0, 1, 2, 0.5, 0.99, 1000, 1e6, 1e-9}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"household_count": 20}, "Raise scale or household_count"),
        ({"staff": {"hotel": 3}}, "staff"),
        ({"local_share": 1, "local_shares": {"farm": 0}}, "local_share=None"),
        ({"prices": [{"category": "cafe", "item": "tea", "price": 2}]}, "no menus"),
        ({"households": [{"income": each} for each in (0, 0, 5)]}, "Most incomes"),
        ({"households": [{"income": 5, "tenure": "lodger"}]}, "Unknown tenure 'lodger'"),
    ],
)
def test_bad_parameters_are_refused(town, params, message):
    with pytest.raises(ee.InputError, match=message):
        town(**params)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["helsinki", "pokhara-lakeside", "krems"])
def test_it_runs_on_real_maps_with_no_other_input(extracts, name):
    source = name if name == "helsinki" else extracts / f"{name}.osm.bz2"
    sim = ee.Simulation("local", map=source).run("2d")
    assert sim.metrics["visitor_revenue"] > 0
    assert sim.metrics["firms"] > len(sim.world.params.map.map.places)
    assert sim.verify()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("multiplier", "analytic_multiplier"),
        ("cash", "multiplier"),
        ("visitors", "resident_income_per_unit"),
        ("minimum_wage", "share_of_hours_bound"),
    ],
)
def test_the_studies_run(cli, name, finding):
    words = ["--map", "generated:30", "--until", "15d", "--seeds", 2, "--out", "out", "--json"]
    done = cli("study", f"local:{name}", *words, "--set", "household_count=400")
    assert all(row["estimate"] > 0 for row in done["effects"] if row["metric"] == finding)
    assert finding in {row["metric"] for row in done["effects"]}


@pytest.mark.slow
def test_the_collapse_needs_real_arrivals(cli, kenya):
    words = ["study", "local:collapse", "--map", "generated:30", "--seeds", 2, "--out", "out"]
    words += ["--set", "start_date=2020-01-25", "--until", "2020-04-15"]
    assert "needs a series of visitors" in cli(*words, status=2)
    series = f"season={kenya.parent / 'nepal-arrivals.xlsx'},totals_per=1d,mean=1,mean_in=2019"
    rows = cli(*words, "--series", series, "--json")["effects"]
    effect = {(r["contrast"], r["metric"]): r["estimate"] for r in rows if r["group"] == "all"}
    assert effect["no collapse vs collapse", "value_added"] > 0
    assert effect["relief vs collapse", "welfare"] > 0
