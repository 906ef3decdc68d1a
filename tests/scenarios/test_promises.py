"""The four promises, over every bundled scenario and every worked example."""

from pathlib import Path

import pytest

import econevents as ee
from econevents.discovery import installed

EXAMPLES = sorted((Path(__file__).parents[2] / "docs" / "examples").glob("*.py"))
PLANS = {"lodging_tax": "lodging_tax=0.1", "flood": "flood(days=1)@1d2h"}
FORK, END = "1d13h7m11s", "3d"


@pytest.fixture(scope="module", params=[*installed(), *EXAMPLES], ids=lambda it: Path(it).stem)
def sim(request):
    scenario = ee.load(request.param)
    # Of the maps, only this one needs a download.
    needs_map = "map" in scenario.parameters and scenario.parameters["map"].default == "pokhara"
    params = {"map": "generated"} if needs_map else {}
    return ee.Simulation(scenario, seed=1, do=PLANS.get(scenario.name, ()), **params).run(END)


def own_values(sim):
    live = [p.name for p in sim.scenario.parameters.values() if p.live]
    return [f"{name}={getattr(sim.world.params, name)!r}" for name in live]


def test_money_is_exact(sim):
    accounts, legs = sim.table("accounts"), sim.table("transactions")
    assert len(legs) > 1000
    assert accounts["closing"].sum() == accounts["opening"].sum()
    assert sim.verify()


def test_replay_is_exact(sim):
    restored = sim.fork(FORK).fork().run(END)
    assert restored.digest == sim.digest
    assert restored.metrics == sim.metrics
    assert restored.verify(replay=True)


def test_branches_share_their_luck(sim):
    assert sim.fork(FORK, do=own_values(sim)).run().digest == sim.digest
    assert sim.fork(FORK, future=1).run().digest != sim.digest


def test_results_are_honest(sim):
    null = ee.effect(sim, do=own_values(sim), until="4d", futures=2).table()
    assert len(null) >= 2
    assert (null[["estimate", "low", "high"]] == 0).all(axis=None)
    assert (null["p"] == 1).all()
