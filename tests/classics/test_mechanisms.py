"""Each effect has an interval, and its control removes it. No published figure is required."""

from collections import defaultdict
from itertools import product
from math import prod

import pytest
from econevents_scenarios.bubble import Market, Trader

import econevents as ee


def results(scenario, study, **options):
    table = ee.run_study(scenario, study, out="study", **options).effects()
    return table[table["time"] == table["time"].max()].set_index(["contrast", "metric"])


def test_traders_herd_only_in_sight_of_each_other():
    found = results("herding", "sight", seeds=5)
    for metric in ("against_own_tip", "conformity", "all_wrong"):
        assert found.loc[("sight vs no sight", metric), "low"] > 0
    assert found.loc[("no sight", "against_own_tip"), "estimate"] == 0


def test_the_herding_rule_is_bayes_rule():
    """Against traders who weigh every set of tips that could have led to the trades they see."""
    chances = {
        tips: prod(2 / 3 if tip == 1 else 1 / 3 for tip in tips)
        for tips in product((1, -1), repeat=6)
    }
    trades = dict.fromkeys(chances, ())
    for turn in range(6):
        evidence = defaultdict(float)
        for tips, if_rising in chances.items():
            evidence[trades[tips], tips[turn]] += if_rising - chances[tuple(-t for t in tips)]
        for tips, seen in trades.items():
            odds = round(evidence[seen, tips[turn]], 12) or tips[turn]
            trades[tips] = (*seen, 1 if odds > 0 else -1)
    conformity = sum(p * (6 + abs(sum(trades[tips]))) / 12 for tips, p in chances.items())
    all_wrong = sum(p for tips, p in chances.items() if 1 not in trades[tips])

    metrics = ee.Simulation("herding").run("1000d").metrics
    assert metrics["conformity"] == pytest.approx(conformity, abs=0.015)
    assert metrics["all_wrong"] == pytest.approx(all_wrong, abs=0.03)


@pytest.mark.slow
def test_the_loop_needs_memory_and_outlasts_a_slow_sweep():
    found = results("hysteresis", "sweep", seeds=4, customers=30).xs("loop_area", level="metric")
    assert found.loc["no memory", "low"] < 0 < found.loc["no memory", "high"]
    assert found.loc["memory vs no memory", "low"] > 0
    assert found.loc["memory, slow vs no memory", "low"] > found.loc["memory", "estimate"] / 2


def test_the_bubble_and_its_crash_need_speculators():
    found = results("bubble", "speculation", seeds=5)
    for metric in ("overvaluation", "worst_fall"):
        assert found.loc[("speculators vs no speculators", metric), "low"] > 0
    assert abs(found.loc[("no speculators", "overvaluation"), "estimate"]) < 0.05


def test_orders_meet_by_price_and_then_by_time():
    world = ee.Simulation("bubble").world
    market, (buyer, dear, first, second, *_) = world.part(Market), world.agents(Trader)
    for seller, cents in ((dear, 120), (first, 100), (second, 100)):
        assert market.order(seller, "sell", cents)
    cash, shares = buyer.cash.balance, buyer.shares.balance
    assert market.order(buyer, "buy", cash + 1).reason == "insufficient_funds"
    assert market.order(buyer, "buy", 150)
    assert (buyer.cash.balance, buyer.shares.balance) == (cash - 100, shares + 1)
    assert [*market.book] == [dear, second]
    assert market.order(first, "sell", 100).reason == "out_of_stock"


def test_the_market_closes_after_its_last_dividend():
    sim = ee.Simulation("bubble").run("17d")
    assert sim.table("actions")["time"].max() < ee.seconds("15d")
    assert sim.table("transactions")["time"].max() < ee.seconds("15d")
    assert sum(trader.shares.balance for trader in sim.world.agents(Trader)) == 18


@pytest.mark.slow
@pytest.mark.parametrize("study", ["grid", "homes"])
def test_a_town_divides_only_if_households_wish_for_like_neighbours(study):
    found = results("segregation", study, seeds=4, until="10mo")
    assert (found.loc["30% vs no wish", "low"] > 0).all()
    mixed = found.loc[("no wish", "like_neighbours")]
    assert mixed["low"] < 0.5 < mixed["high"]
