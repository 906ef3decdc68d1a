"""Crowds beside ordinary agents: in tables, checkpoints, effects and their luck."""

import numpy as np
import pytest
from scipy import stats

import econevents as ee
from econevents.analysis import Activity
from econevents.causal import differences


class Shop(ee.Agent):
    till: ee.Account
    shelf: ee.Account
    price: int
    regular: ee.Account | None = None

    def wake(self, world):
        world.pay(self.till, self.regular, 1, "rebate")


class Shoppers(ee.Crowd):
    wallet: ee.Accounts
    larder: ee.Accounts
    ward: np.ndarray
    origin: str = "town"

    def wake(self, world):
        market, shops = world.part(Market), world.agents(Shop)
        prices = np.array([shop.price for shop in shops])
        going = self.draws("hunger").chance(market.appetite)
        shop = self.draws("shop").pick(shops, 1 / prices)[going]
        shelves = ee.Accounts(each.shelf for each in shops)
        bill = (self.wallet[going], market.tills[shop], prices[shop], "sale")
        world.post_each([bill, (shelves[shop], self.larder[going], 1, "sale")])


class Market(ee.Part):
    appetite: float = ee.param(0.3, "The chance of shopping", live=True)
    sales = ee.flow("sale")

    tills: ee.Accounts
    first: ee.Accounts

    def build(self, world):
        ward = np.array(["north", "south"] * 20)
        wallet, larder = world.open_accounts(40, 100), world.open_accounts(40, good="rice")
        world.add(Shoppers(size=40, wallet=wallet, larder=larder, ward=ward))
        for price in (3, 5):
            shelf = world.open_account(150, good="rice")
            world.add(Shop(till=world.open_account(), shelf=shelf, price=price, regular=wallet[7]))
        self.tills, self.first = ee.Accounts(s.till for s in world.agents(Shop)), wallet[:5]

    @ee.outcome(Shoppers, unit="count")
    def rice(self, world, shoppers):
        return shoppers.larder.balance

    @ee.outcome(Shop, unit="money")
    def takings(self, world, shop):
        return shop.till.balance / world.minor_units


class Guests(ee.Crowd):
    purse: ee.Accounts

    def wake(self, world):
        world.pay_each(self.purse, world.agents(Shop)[0].till, 2, "tip")
        if not self.purse.balance.any():
            world.remove(self)


class Fair(ee.Part):
    guests: Guests
    savings: ee.Accounts

    def build(self, world):
        purse = world.open_accounts(3, [2, 4, 6])
        world.pay(purse[2], purse[0], 2, "loan")
        self.guests = world.add(Guests(size=3, purse=purse))
        self.savings = world.open_accounts(40, 1, owner=world.agents(Shoppers)[0], name="savings")


market = ee.Scenario(Market)


@pytest.fixture(scope="module")
def sim():
    return ee.Simulation(market, seed=3).run("5h").run(ee.HOUR * 9 + 1800).run("2d")


def test_a_crowd_and_shops_keep_one_set_of_books_that_replays(sim):
    assert sim.verify(replay=True)
    legs, goods = sim.table("transactions"), sim.table("goods")
    assert set(legs["kind"]) == {"sale", "rebate"}
    assert legs[legs["kind"] == "sale"]["posting"].tolist() == goods["posting"].tolist()
    assert len(goods) == 300  # both shops have sold out
    assert sim.digest == ee.Simulation(market, seed=3).run("2d").digest


def test_each_member_has_its_row_among_the_agents_and_the_accounts(sim):
    agents, accounts = sim.table("agents").set_index("agent"), sim.table("accounts")
    crowd = sim.world.agents(Shoppers)[0]
    members = agents[agents["kind"] == "shoppers"]
    assert members.index.tolist() == [f"shoppers-1:{place}" for place in range(40)]
    assert members["rice"].tolist() == crowd.larder.balance.tolist()
    assert members["ward"].tolist() == crowd.ward.tolist()
    assert set(members["origin"]) == {"town"}
    assert agents.loc["shop-2", "price"] == 5
    assert members["price"].isna().all()
    closing = accounts.set_index("owner").loc[members.index, "closing"]
    assert closing.tolist() == crowd.wallet.balance.tolist()


def test_sales_of_an_undeclared_kind_are_never_shown_as_free(sim, tmp_path):
    with pytest.raises(ee.InputError, match=r"\['sale'\].*ee.roles.sellers"):
        Activity(sim).sales()
    assert "Best sellers" not in sim.report(tmp_path / "report.html").read_text("utf-8")

    class Declared(ee.Part):
        shops = ee.roles.sellers(Shop, paid="sale", goods="sale")

    sales = Activity(ee.Simulation(market.extend(Declared), seed=3).run("2d")).sales()
    assert sales["revenue"].sum() == pytest.approx(150 * (0.03 + 0.05))


def test_a_restore_keeps_what_was_one_account_as_one(sim):
    world = sim.fork("5h").world
    wallet, part = world.agents(Shoppers)[0].wallet, world.part(Market)
    assert world.agents(Shop)[0].regular is wallet[7]
    assert part.first[4] is wallet[4]
    assert part.tills[1] is world.agents(Shop)[1].till


def test_a_crowd_can_join_at_a_fork_and_leave(sim):
    fork = sim.fork("5h", scenario=market.extend(Fair)).run("6h").run("12h").run("1d")
    assert fork.verify(replay=True)
    accounts = fork.table("accounts").set_index("account")
    purses = accounts[accounts["sector"] == "guests"]
    assert purses["owner"].tolist() == ["guests-1:0", "guests-1:1", "guests-1:2"]
    assert (purses["time"] < fork.time).all()
    assert accounts.loc["shoppers-1:39.savings", "closing"] == 1
    assert fork.table("transactions").query("kind == 'loan'")["payer"].item() == "guests-1:2.purse"
    with pytest.raises(ee.ScenarioError, match="closed"):
        fork.world.pay_each(fork.world.part(Fair).guests.purse, fork.world.agents(Shop)[0].till, 0)


def test_an_effect_reaches_members_by_their_attributes(sim):
    effect = ee.effect(ee.Checkpoint(sim, 5 * ee.HOUR), do="appetite=0", until="9h", futures=3)
    rice = effect.outcomes.query("outcome == 'rice'")
    assert rice["agent"].nunique() == 40
    assert (rice["treated"] <= rice["control"]).all()
    assert rice["treated"].sum() < rice["control"].sum()
    assert set(effect.outcomes.query("outcome == 'takings'")["agent"]) == {"shop-1", "shop-2"}


def test_a_difference_between_two_crowds_names_the_member(sim):
    first, second = (sim.fork("5h").world for _ in range(2))
    assert differences.in_readings(first, second, 0) is None
    second.agents(Shoppers)[0].ward[6] = "east"
    assert differences.in_readings(first, second, 0).startswith("for shoppers-1:6, ward is")


def test_an_outcome_must_give_a_number_for_each_member():
    class Totals(ee.Part):
        @ee.outcome(Shoppers)
        def total(self, world, shoppers):
            return shoppers.wallet.balance.sum()

    with pytest.raises(ee.ScenarioError, match="for each of its 40 members"):
        ee.Simulation(market.extend(Totals))


def draws(size, purpose="x", seed=0):
    return ee.World(market, seed, {}).add(ee.Crowd(size=size)).draws(purpose)


def test_a_members_luck_depends_on_neither_the_crowds_size_nor_other_purposes():
    assert draws(5).uniform().tolist() == draws(50).uniform()[:5].tolist()
    crowd = ee.World(market, 0, {}).add(ee.Crowd(size=5))
    crowd.draws("other").uniform()
    assert crowd.draws("x").uniform().tolist() == draws(5).uniform().tolist()


def test_draws_follow_their_distributions_and_are_independent():
    luck, count = draws(50_000), 50_000
    first, second = luck.uniform(), luck.uniform()
    assert stats.kstest(first, "uniform").pvalue > 0.001
    assert stats.kstest(luck.normal(3, 2), "norm", (3, 2)).pvalue > 0.001
    assert stats.chisquare(np.bincount(luck.integer(2, 8))[2:]).pvalue > 0.001
    assert luck.chance(0.2).mean() == pytest.approx(0.2, abs=0.008)
    picked = np.bincount(luck.pick("abcd", [1, 3, 6, 0]))
    assert stats.chisquare(picked, np.array([0.1, 0.3, 0.6]) * count).pvalue > 0.001
    for other in (second, np.roll(first, 1), draws(count, seed=1).uniform()):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.02


def test_removing_an_option_moves_only_those_who_chose_it():
    before = np.array(list("abc"))[draws(500).pick("abc")]
    after = np.array(list("ac"))[draws(500).pick("ac")]
    assert (before == after).tolist() == (before != "b").tolist()
    assert draws(2).pick("ab", [[0, 1], [1, 0]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda luck: luck.chance([0.5, 0.5]), "each of 3 members"),
        (lambda luck: luck.integer(2, 1), "there must be 1 to"),
        (lambda luck: luck.integer(0, 2.5), "whole numbers too"),
        (lambda luck: luck.pick("ab", [1, -1]), "0 or more"),
        (lambda luck: luck.pick("ab", [[1, 0], [0, 0], [1, 1]]), "Nothing to pick"),
    ],
)
def test_a_draw_that_makes_no_sense_is_refused(mistake, message):
    with pytest.raises(ee.ScenarioError, match=message):
        mistake(draws(3))


def test_crowd_spreads_wealth_as_exchange_does():
    ginis = [
        ee.Simulation(name, people=1000).run("4d").metrics["gini"] for name in ("exchange", "crowd")
    ]
    assert ginis[1] == pytest.approx(ginis[0], abs=0.03)
