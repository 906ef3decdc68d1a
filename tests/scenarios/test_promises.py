"""The four promises, over every bundled scenario and every worked example."""

from pathlib import Path

import pytest

import econevents as ee
from econevents.discovery import installed

EXAMPLES = sorted((Path(__file__).parents[2] / "docs" / "examples").glob("*.py"))
PLANS = {"lodging_tax": "lodging_tax=0.1", "flood": "flood(days=1)@1d2h"}
# Two are laboratory sessions of under ten people, students only eat out, and
# Schelling's model has no money.
FEW_LEGS = {"bubble": 100, "herding": 20, "segregation": 0, "students": 500}


def times(scenario):
    """A second in the middle of a pulse, the run's end, and a later time."""
    pulses = (37, 72, 96) if scenario.pulse < ee.DAY else (4, 7, 9)
    fork, end, later = (count * scenario.pulse for count in pulses)
    return fork + scenario.pulse // 8 + 11, end, later


@pytest.fixture(
    scope="module",
    params=[*installed(), *(pytest.param(path, marks=pytest.mark.slow) for path in EXAMPLES)],
    ids=lambda it: Path(it).stem,
)
def sim(request):
    scenario = ee.load(request.param)
    # Of the maps, only this one needs a download. On its own, `local` is too large for a test.
    needs_map = "map" in scenario.parameters and scenario.parameters["map"].default == "pokhara"
    params = {"map": "generated"} if needs_map or scenario.name == "local" else {}
    sim = ee.Simulation(scenario, seed=1, do=PLANS.get(scenario.name, ()), **params)
    return sim.run(times(scenario)[1])


def own_values(sim):
    live = [p for p in sim.scenario.parameters.values() if p.live]
    return [f"{p.name}={p.plain(getattr(sim.world.params, p.name))!r}" for p in live]


def test_money_is_exact(sim):
    accounts, legs = sim.table("accounts"), sim.table("transactions")
    assert len(legs) >= FEW_LEGS.get(sim.scenario.name, 1001)
    assert accounts["closing"].sum() == accounts["opening"].sum()
    assert sim.verify()


def test_replay_is_exact(sim):
    restored = sim.fork(times(sim.scenario)[0]).fork().run(sim.time)
    assert restored.digest == sim.digest
    assert restored.metrics == sim.metrics
    assert restored.verify(replay=True)


def test_branches_share_their_luck(sim):
    fork = times(sim.scenario)[0]
    assert sim.fork(fork, do=own_values(sim)).run().digest == sim.digest
    assert sim.fork(fork, future=1).run().digest != sim.digest


def test_results_are_honest(sim):
    null = ee.effect(sim, do=own_values(sim), until=times(sim.scenario)[2], futures=2).table()
    assert (null["estimate"].dropna() == 0).all()
    # A reading that only one future has, such as a rare action's success, gets no interval.
    null = null[null["n"] == 2]
    assert len(null) >= 2
    assert (null[["estimate", "low", "high"]] == 0).all(axis=None)
    assert (null["p"] == 1).all()
