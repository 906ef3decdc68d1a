"""The open economy's books close, and its exchange rate does what it should."""

import pandas as pd
import pytest
from econevents_scenarios.open_macro.studies import LIKE_NEPAL, REGIMES

import econevents as ee
from econevents.economy.national import Border, CentralBank, ExchangeRate, Remittances

MONTH = ee.seconds("1mo")
STOP = "remittance_flow=0"
# A peg that breaks, with every policy, and so tight that firms fail.
HARSH = LIKE_NEPAL | {
    "do": [f"{STOP}@8y", "import_price=1.5@12y", "regime='float'@15y"],
    "first_reserves": 0.5,
    "productivity_shock": 0.1,
    "credit_limit": 0.02,
    "innovators": 0.3,
    "policy": {"adaptive": 5, "len": 1, "cats": 1, "learner": 1, "neural": 1, "random": 1},
}


@pytest.fixture(scope="module", params=[{}, HARSH], ids=["usual", "harsh"])
def sim(request):
    return ee.Simulation("open_macro", seed=2, households=60, **request.param).run("20y")


@pytest.fixture(scope="module")
def start():
    return ee.Simulation("open_macro", seed=3, households=100, **LIKE_NEPAL).run("3y")


def cents(sim, metric):
    rows = sim.table("metrics").query("metric == @metric and time > 0")
    return (rows.set_index(["time", "unit"])["value"] * 100).round().astype(int)


def by_month(rows, values):
    return values.groupby(rows["time"] // MONTH).sum().reindex(range(240), fill_value=0)


def last_year(sim, metric, unit=None):
    rows = sim.table("metrics").query("metric == @metric and time > @sim.time - 360 * 86400")
    return (rows.query("unit == @unit") if unit else rows)["value"].mean()


def test_gdp_with_net_exports_is_gdp_by_income_and_what_the_tables_say(sim):
    assert len(cents(sim, "gdp")) == 240
    assert cents(sim, "gdp").equals(cents(sim, "gdp_by_income"))
    legs, goods = sim.table("transactions"), sim.table("goods")
    signs = dict.fromkeys(["consumption", "investment", "research", "export", "tourism"], 1)
    spent = by_month(legs, legs["amount"] * legs["kind"].map(signs | {"import": -1}))
    into, out = (goods[side].str.endswith(".stock").astype(int) for side in ("taker", "giver"))
    stocked = by_month(goods, goods["quantity"] * (into - out))
    assert [*(spent + stocked * cents(sim, "price_level").to_numpy())] == [*cents(sim, "gdp")]
    assert {"import", "export", "tourism"} <= {*legs["kind"]}
    assert "side work" in {*goods["kind"]}


def test_the_balance_of_payments_closes_in_the_ledger_each_month(sim):
    legs, abroad = sim.table("transactions"), "exchange_rate.abroad"
    inward = legs["amount"] * ((legs["payer"] == abroad).astype(int) - (legs["payee"] == abroad))
    assert (by_month(legs, inward) == 0).all()
    balance = cents(sim, "balance_of_payments").unstack()
    assert (balance.sum(axis=1) == 0).all()
    for kind in balance:
        assert [*balance[kind]] == [*by_month(legs, inward * (legs["kind"] == kind))]
    current = balance[["export", "tourism", "remittance", "import"]].sum(axis=1)
    assert [*current] == [*cents(sim, "current_account")]
    assert (cents(sim, "sector_balance").groupby("time").sum() == 0).all()


def test_twenty_years_keep_the_promises(sim):
    fork = ee.seconds("11y3d")
    assert sim.verify()
    assert sim.fork(fork).fork().run("20y").digest == sim.digest
    same = f"habit={sim.world.params.habit}"
    assert sim.fork(fork, do=same).run().digest == sim.digest
    null = ee.effect(sim, do=same, until="20y3mo", futures=2).table().query("n == 2")
    assert (null[["estimate", "low", "high"]] == 0).all(axis=None)


def test_reserves_change_by_the_current_account_at_the_months_rate(start):
    sim = start.fork(do=[STOP, "regime='float'"]).run("3y5mo")
    exchange, before = sim.world.part(ExchangeRate), sim.metrics["reserves"]
    now = sim.run("3y6mo").metrics
    lost = 100 * now["current_account"] / (now["exchange_rate"] * exchange.world_prices)
    assert now["exchange_rate"] > 1.2
    assert (now["reserves"] - before) * exchange.first_gdp == pytest.approx(lost, abs=1)


def test_under_a_peg_a_stop_lowers_consumption_imports_reserves_and_gdp(start):
    usual, stopped = (start.fork(do=do).run("6y") for do in ([], STOP))
    floated = start.fork(do=[STOP, "regime='float'"]).run("6y")
    for metric in (["consumption_per_household", "recipients"], ["real_imports"], ["reserves"]):
        assert last_year(stopped, *metric) < 0.8 * last_year(usual, *metric)
    assert stopped.metrics["exchange_rate"] == 1
    assert last_year(stopped, "real_gdp") < 0.9 * last_year(usual, "real_gdp")
    assert last_year(floated, "real_gdp") > 0.95 * last_year(usual, "real_gdp")
    assert last_year(floated, "real_consumption") < 0.9 * last_year(usual, "real_consumption")
    flexible = start.fork(do=[STOP, *REGIMES["peg, flexible prices"]]).run("6y")
    assert last_year(flexible, "real_gdp") > 0.95 * last_year(usual, "real_gdp")


def test_a_peg_gives_way_when_its_reserves_are_spent_unless_it_may_borrow():
    poor = LIKE_NEPAL | {"first_reserves": 1, "households": 50, "do": f"{STOP}@1y"}
    broken = ee.Simulation("open_macro", **poor).run("3y")
    path = broken.table("metrics").query("unit.isna()").pivot_table("value", "time", "metric")
    assert (path["exchange_rate"][path["reserves"].shift().cummin() >= 0] == 1).all()
    assert broken.metrics["exchange_rate"] > 1.3
    held = ee.Simulation("open_macro", least_reserves=None, **poor).run("3y").metrics
    assert held["exchange_rate"] == 1
    assert held["reserves"] < broken.metrics["reserves"] < 0


def test_a_devaluation_holds_and_earns_reserves(start):
    usual, cheaper = (start.fork(do=do).run("3y6mo").metrics for do in ([], "devalue(0.2)"))
    assert cheaper["exchange_rate"] == 1.2
    assert cheaper["reserves"] > usual["reserves"]


def test_a_float_begins_in_the_month_that_it_is_set_for(start):
    sim = start.fork(do=[STOP, "regime='float'@3y1mo"]).run("3y2mo")
    assert sim.metrics["exchange_rate"] > 1.1


def test_a_float_settles_however_readily_buyers_switch():
    sim = ee.Simulation("open_macro", households=50, trade_elasticity=20, exchange_speed=0.9)
    rates = sim.run("3y").table("metrics").query("metric == 'exchange_rate'")["value"]
    assert rates.diff().abs().max() < 0.03


def test_a_steady_series_is_the_same_as_its_value():
    steady = ee.Series(pd.DataFrame({"time": ["0mo", "6mo"], "flow": 0.25}))
    given, followed = (
        ee.Simulation("open_macro", households=20, remittance_flow=each).run("6mo")
        for each in (0.25, steady)
    )
    assert given.digest == followed.digest


@pytest.mark.parametrize("at", [ee.seconds("9y"), ee.seconds("9y") - 1])
def test_a_border_that_opens_late_finds_the_worlds_prices_level_with_its_own(at):
    macro = ee.load("macro")
    closed = ee.Simulation(macro, households=30, inflation_target=0.05).run("9y")
    opened = closed.fork(at, scenario=macro.extend(ExchangeRate, Border, Remittances)).run("9y1mo")
    assert opened.metrics["real_exchange_rate"] == pytest.approx(1, abs=0.05)
    assert opened.metrics["gdp"] == opened.metrics["gdp_by_income"]


def test_a_payment_from_abroad_must_be_of_a_known_kind():
    class Aid(ee.Part):
        is_known: bool = ee.param(True)

        def pulse(self, world):
            exchange = world.part(ExchangeRate)
            exchange.kinds |= {"aid": 1} if self.is_known else {}
            world.pay(exchange.abroad, world.part(CentralBank).treasury, 100_000, "aid")

    aided = ee.load("open_macro").extend(Aid, households=10)
    assert ee.Simulation(aided).run("1mo").metrics["balance_of_payments[aid]"] == 1000
    with pytest.raises(ee.ScenarioError, match="balance of payments does not close"):
        ee.Simulation(aided, is_known=False).run("1mo")


def test_only_recipients_are_sent_money_and_it_is_not_taxed(start):
    legs = start.table("transactions").query("kind == 'remittance' and time < @MONTH")
    recipients = start.world.part(Remittances).recipients
    assert {*legs["payee"]} == {each.deposit.id for each in recipients}
    assert len(recipients) == 50
    assert legs["amount"].sum() == pytest.approx(0.25 * start.world.part(ExchangeRate).first_gdp)
    taxes = [start.fork(do=do).run("3y1mo").metrics["taxes"] for do in ([], STOP)]
    assert taxes[0] == taxes[1]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("export_demand", "export"),
        ("tourism_demand", "tourism"),
        ("remittance_flow", "remittance"),
        ("import_share", "import"),
    ],
)
def test_each_flow_follows_a_series(name, kind):
    table = pd.DataFrame({"time": ["0mo", "1mo", "2mo"], name: [0.1, 0, 0.2]})
    sim = ee.Simulation("open_macro", households=50, regime="peg", **{name: ee.Series(table)})
    first, second, third = cents(sim.run("3mo"), "balance_of_payments").unstack()[kind].abs()
    assert second == 0
    assert third / first == pytest.approx(2, rel=0.15)


def test_dearer_imports_turn_spending_home(start):
    usual, dear = (start.fork(do=do).run("3y1mo").metrics for do in ([], "import_price=2"))
    assert dear["consumer_prices"] > 1.1 * usual["consumer_prices"]
    share = usual["real_imports"] / (usual["real_consumption"] + usual["real_investment"])
    # An elasticity of 1.5 weighs the share by 2 ** -0.5, and each piece costs twice as much.
    expected = 2**-1.5 / (share * 2**-0.5 + 1 - share)
    assert dear["real_imports"] / usual["real_imports"] == pytest.approx(expected, rel=0.05)
