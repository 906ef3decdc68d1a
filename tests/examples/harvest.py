"""A scenario whose true effect is known: a subsidy adds exactly its expected value."""

import os
import signal
from pathlib import Path

import econevents as ee


class Farmer(ee.Agent):
    wallet: ee.Account
    acres: int

    def wake(self, world):
        harvest = world.part(Harvest)
        crop = self.random("rain").exponential(harvest.price + harvest.bonus)
        world.pay(harvest.buyer, self.wallet, round(100 * self.acres * crop), "crop")


class Harvest(ee.Part):
    price: float = ee.param(10, live=True)
    bonus: float = ee.param(0, live=True)
    unused: float = ee.param(0, live=True)
    farmers: int = ee.param(10)
    fails_on_seed: int = ee.param(-1)

    buyer: ee.Account
    chosen = ee.record(farmer=str)
    earned = ee.flow("crop")

    @ee.derived
    def everyone(self):
        return self.world.agents(Farmer)

    def build(self, world):
        self.buyer = world.open_account(outside=True)
        for acres in range(1, self.farmers + 1):
            world.add(Farmer(wallet=world.open_account(), acres=acres))

    def pulse(self, world):
        if world._luck.seed == self.fails_on_seed:
            raise ZeroDivisionError("a bad year")
        # The worker that finds this file dies in mid-run.
        if world._luck.seed == 2 and (mark := Path(os.environ.get("KILL_FILE", "none"))).exists():
            mark.unlink()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    @ee.intervention
    def gift(self, world, amount: float):
        for farmer in self.random("gift").sample(self.everyone, 3):
            world.pay(self.buyer, farmer.wallet, world.money(amount), "gift")
            self.chosen.add(farmer)

    @ee.outcome(Farmer)
    def savings(self, world, farmer):
        return farmer.wallet.balance / 100


def richest(run, control):
    return {"richest": run.table("agents")["savings"].max()}


subsidy = ee.Study(
    "subsidy",
    "A higher price, a gift, and two controls.",
    arms={
        "plain": ee.Arm(),
        "dear": ee.Arm("price=13"),
        "gift": ee.Arm("gift(50)"),
        "null": ee.Arm("price=10"),
        "placebo": ee.Arm(luck=1),
    },
    at="2h",
    until="6h",
    seeds=4,
    measure=richest,
    by=["acres_quintile"],
    treated=("chosen", "farmer"),
    follow="gift",
)

scenario = ee.Scenario(Harvest, studies=[subsidy])
