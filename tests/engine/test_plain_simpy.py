"""Luck that a SimPy process keeps, and resources that a parameter sizes."""

import zipfile
from pathlib import Path

import pytest
import simpy

import econevents as ee


@pytest.fixture
def kiosk(examples):
    return ee.load(examples / "kiosk.py")


def test_kept_luck_follows_futures(kiosk):
    effect = ee.effect(ee.Simulation(kiosk).run("1d"), do="appeal=0.55", until="2d", futures=10)
    row = effect.table().loc["takings"]
    # 144 pass in a day, and one more in twenty of them buys.
    assert 3 < row["low"] < 7.2 < row["high"] < 12


def test_kept_luck_draws_what_fresh_luck_would():
    def draws(is_kept):
        class Dice(ee.Part):
            rolls = ee.record(value=float)

            def build(self, world):
                world.env.process(self.roll(world))

            def roll(self, world):
                kept = self.random("dice")
                while True:
                    self.rolls.add((kept if is_kept else self.random("dice")).uniform())
                    yield world.env.timeout(1000)

        sim = ee.Simulation(ee.Scenario(Dice)).run("3h")
        return [list(s.table("rolls")["value"]) for s in (sim, sim.fork("90m", future=1).run())]

    parent, fork = draws(is_kept=True)
    assert [parent, fork] == draws(is_kept=False)
    assert [a == b for a, b in zip(parent, fork, strict=True)] == [True] * 6 + [False] * 5


def test_a_released_run_with_kept_luck_replays_and_goes_on_with_futures(cli):
    with zipfile.ZipFile(Path(__file__).parents[1] / "formats/1/corrected/held-luck.zip") as files:
        files.extractall("old")
    old = ee.Simulation.open("old")
    before = old.table("transactions")
    assert old.verify(replay=True)
    assert old.run("12h").table("transactions")[: len(before)].equals(before)
    assert cli("verify", "old", "--replay", "--json")["ok"]
    forks = [ee.Simulation.open("old").fork("5h30m", future=n).run() for n in range(3)]
    assert forks[0].digest == old.digest
    assert len({fork.digest for fork in forks}) == 3
    assert forks[1].verify(replay=True)


def sales_by_hour(sim):
    legs = sim.table("transactions")
    return legs.groupby(legs["time"] // ee.HOUR).size()


def test_a_live_parameter_resizes_a_resource(kiosk):
    sim = ee.Simulation(kiosk, appeal=1, service_s=ee.HOUR).run("12h")
    more = sim.fork("6h", do="tills=3@6h..9h").run()
    assert list(sales_by_hour(sim)) == [1] * 11
    # Those who wait are served from 6h, and those being served at 9h finish.
    assert list(sales_by_hour(more).loc[5:]) == [1, 1, 3, 3, 3, 1, 1]
    assert more.verify(replay=True)


def test_a_larger_store_takes_what_was_waiting():
    store = simpy.Store(simpy.Environment(), 1)
    for item in "abcd":
        store.put(item)
    ee.resize(store, 3)
    assert (store.capacity, store.items) == (3, ["a", "b", "c"])
    with pytest.raises(ee.ScenarioError, match="capacity of 0 or more"):
        ee.resize(store, -1)
