import numpy as np
import pandas as pd
import pytest
from scipy import stats

import econevents as ee
from econevents.analysis import gini, quintiles, rank_correlation
from econevents.analysis.estimates import paired


class Farmer(ee.Agent):
    wallet: ee.Account
    acres: int

    def wake(self, world):
        crop = self.random("rain").integer(0, 2 * world.params.price)
        world.pay(world.part(Farms).buyer, self.wallet, 100 * self.acres * crop, "crop")


class Farms(ee.Part):
    """A rise in `price` adds exactly that much to the mean earnings of an acre in an hour."""

    price: int = ee.param(10, live=True)
    buyer: ee.Account
    earned = ee.flow("crop")

    def build(self, world):
        self.buyer = world.open_account(outside=True)
        for acres in range(1, 11):
            world.add(Farmer(wallet=world.open_account(), acres=acres))

    @ee.outcome(Farmer)
    def savings(self, world, farmer):
        return farmer.wallet.balance / 100


@pytest.fixture(scope="module")
def effect():
    sim = ee.Simulation(ee.Scenario(Farms)).run("5h")
    start = sim.checkpoint()
    sim.run("9h")
    return ee.effect(start, do="price=13", until="15h", futures=30)


def test_a_known_effect_is_recovered(effect):
    row = effect.table().loc["earned"]
    assert row["estimate"] == pytest.approx(3 * 55 * 10, rel=0.05)
    assert row["low"] < row["estimate"] < row["high"] < 1.1 * row["low"]
    assert row["control"] == pytest.approx(10 * 55 * 10, rel=0.05)
    assert row["n"] == 30


def test_the_first_future_is_the_plain_fork(effect):
    fork = effect.start.fork(do="price=13")
    before = fork.metrics["earned"]
    last = effect.pairs.query("future == 0").iloc[-1]
    assert last["treated"] == fork.run("15h").metrics["earned"] - before


def test_effects_over_time_start_from_zero(effect):
    path = effect.over_time().set_index("time")["estimate"]
    assert [*path.index] == [hour * 3600 for hour in range(5, 16)]
    assert path.iloc[0] == 0
    assert path.is_monotonic_increasing


def test_effects_by_group(effect):
    table = effect.by("acres_quintile").loc["savings"]
    assert [*table["agents"]] == [2] * 5
    assert table["estimate"].to_numpy() == pytest.approx(30 * np.arange(1.5, 10, 2), rel=0.1)
    with pytest.raises(ee.InputError, match="Did you mean 'acres'"):
        effect.by("acre")


def test_bad_requests(effect):
    with pytest.raises(ee.InputError, match="after the checkpoint"):
        ee.effect(effect.start, until="5h")
    with pytest.raises(ee.InputError, match="2 or more futures"):
        ee.effect(effect.start, until="6h", futures=1)


def test_paired_agrees_with_scipy():
    control, treated = np.random.default_rng(0).normal(size=(2, 12))
    row = paired(pd.DataFrame({"control": control, "treated": treated, "g": 1}), ["g"]).iloc[0]
    test = stats.ttest_rel(treated, control)
    assert [*row[["low", "high", "p"]]] == pytest.approx([*test.confidence_interval(), test.pvalue])


def test_measures():
    a, b = np.random.default_rng(0).integers(0, 9, size=(2, 40))
    assert gini(a) == pytest.approx(np.abs(a[:, None] - a).mean() / (2 * a.mean()))
    assert rank_correlation(a, b) == pytest.approx(stats.spearmanr(a, b).statistic)
    assert [*quintiles([50, 10, 20, 30, 40])] == [5, 1, 2, 3, 4]
    assert [*quintiles([7, 7, 7])] == [3, 3, 3]
