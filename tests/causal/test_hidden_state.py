"""Constants keep their identity, and state outside the world is refused or warned of."""

from pathlib import Path

import pytest

import econevents as ee

SOURCE = """
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

import econevents as ee

@dataclass(frozen=True)
class Job:
    name: str

@dataclass
class Firm:
    size: int

BAKER, MILL, IDLE = Job("baker"), Firm(3), "out of work"
TRADES = {{"drink": [Job("brewer"), (1, 2)]}}
GRID, STOCK, LOG, TICKETS = np.arange(6.0).reshape(3, 2), [1], [], itertools.count(1)
total = 0

class Person(ee.Agent):
    served = 0
    HOME = Job("none")
    SEEN = []

def closure():
    calls = 0
    def count():
        nonlocal calls
        calls += 1
        return calls
    return count

count = closure()

def remember(memo=[]):
    memo.append(1)

class Payer(ee.Part):
    rates: list[int] = ee.param([1, 2])
    a: Any = None
    b: Any = None
    source: ee.Account
    sink: ee.Account
    paid = ee.flow("payment")

    @ee.derived
    def firms(self):
        return [Firm(1), np.zeros(2)]

    def build(self, world):
        self.source, self.sink = world.open_account(outside=True), world.open_account()
        {build}

    def pulse(self, world):
        global total
        amount = 1
        {pulse}
        world.pay(self.source, self.sink, int(amount))

scenario = ee.Scenario(Payer)
"""


def payer(pulse, build="pass"):
    Path("payer.py").write_text(SOURCE.format(pulse=pulse, build=build))
    return ee.Simulation("payer.py")


def holding(constant):
    return f"self.a = {constant} if self.a is None else self.a; amount += self.a is {constant}"


@pytest.mark.parametrize(
    ("pulse", "build", "paid"),
    [
        (
            "self.b += 1; amount = self.a.sum()",
            "self.a = np.zeros((3, 2)); self.b = self.a[1]",
            2 + 4 + 6 + 8,
        ),
        ("amount += np.shares_memory(self.a, GRID)", "self.a = GRID[1]", 8),
        ("self.a.size += 1; amount = self.firms[0].size", "self.a = self.firms[0]", 2 + 3 + 4 + 5),
        ("self.a += 1; amount = self.firms[1][1]", "self.a = self.firms[1][1:]", 1 + 2 + 3 + 4),
        *[
            (holding(constant), "pass", 8)
            for constant in [
                "BAKER",
                "MILL",
                "IDLE",
                "GRID",
                "TRADES",
                "TRADES['drink'][0]",
                "TRADES['drink'][1]",
                "Person.HOME",
                "self.rates",
            ]
        ],
    ],
)
def test_a_null_fork_pays_what_its_parent_did(pulse, build, paid, caplog):
    sim = payer(pulse, build).run("2h").run("4h")
    # Opening the folder loads the file again, so every constant is another object.
    fork = ee.Simulation.open(sim.path).fork("2h").run()
    assert (fork.digest, fork.metrics["paid"]) == (sim.digest, paid / 100)
    assert not caplog.records


def test_an_equal_value_does_not_become_the_constant():
    sim = payer("amount += self.a is BAKER", "self.a = Job('baker')").run("1h")
    assert sim.fork().run("2h").metrics["paid"] == 0.02


def test_a_constant_that_has_been_edited_comes_back_as_it_was(caplog):
    sim = payer("amount = len(self.a[0].name) + (self.b is MILL) + len(TRADES)", BOTH).run("1h")
    Path("edited.py").write_text(Path("payer.py").read_text().replace('"brewer"', '"vintner"'))
    assert sim.fork(scenario="edited.py").run("2h").metrics["paid"] == 0.16
    assert "the constant TRADES['drink'], " in caplog.text


BOTH = "self.a, self.b = TRADES['drink'], MILL"


@pytest.mark.parametrize(
    ("pulse", "named"),
    [
        ("Person.served += 1; amount = Person.served", r"Person\.served changed"),
        ("Person.SEEN.append(1)", r"Person\.SEEN changed"),
        ("Firm.count = 1", r"Firm\.count changed"),
        ("type(self).rate = 2", r"Payer\.rate changed"),
        ("self.a = STOCK; self.a[0] += 1", r"Payer\.a holds the constant STOCK, which has been"),
        ("self.b = GRID[1]; self.b += 1", r"Payer\.b holds the constant GRID"),
    ],
)
def test_state_on_a_class_or_in_a_constant_is_refused(pulse, named):
    with pytest.raises(ee.ScenarioError, match=named):
        payer(pulse).run("2h")


@pytest.mark.parametrize(
    ("pulse", "build", "named"),
    [
        ("total += 1; next(TICKETS)", "pass", "TICKETS, total"),
        ("LOG.append(self.a); self.a.append(1)", "self.a = []", "LOG"),
        ("count()", "pass", "closure.count.calls"),
        ("remember()", "pass", "remember.memo"),
        ("remember.last = world.now", "pass", "remember.last"),
        ("pass", "Person.served += 1", "Person.served"),
    ],
)
def test_other_state_outside_the_world_is_warned_of_once(pulse, build, named, caplog):
    payer(pulse, build).run("1h").run("2h").fork().run("3h")
    (warning,) = caplog.messages
    assert warning.startswith(f"The scenario changed {named}, which")


def test_branches_do_not_share_a_constant_that_only_the_build_reads(caplog):
    sim = payer("self.a[0] += 1; amount = self.a[0]", "self.a = STOCK")
    fork = sim.fork()
    assert sim.run("2h").digest == fork.run("2h").digest
    assert "changed STOCK" in caplog.text


def test_what_the_user_changes_between_runs_is_not_the_scenarios_doing(caplog):
    sim = payer("pass").run("1h")
    sim.scenario.parts[0].note = "mine"
    assert sim.run("2h").metrics["paid"] == 0.02
    assert not caplog.records
