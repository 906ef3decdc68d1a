"""What a checkpoint can hold, and what it says about the rest."""

import datetime
import enum
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest

import econevents as ee


class Mood(enum.Enum):
    GLAD = 1


class Point(NamedTuple):
    x: int
    y: float


@dataclass(frozen=True)
class Loan:
    amount: int


@dataclass(frozen=True)
class Mortgage(Loan):
    years: int = 30


class Person(ee.Agent):
    wallet: ee.Account
    friends: list = []

    def greet(self, world):
        pass


class Banker(Person):
    pass


class Holder(ee.Part):
    value: object = None


def restored(make):
    """The value that `make(world)` builds, before and after a checkpoint."""

    class Maker(ee.Part):
        def build(self, world):
            world.part(Holder).value = make(world)

    sim = ee.Simulation(ee.Scenario(Holder, Maker))
    return sim.world.part(Holder).value, sim.fork().world.part(Holder).value


@pytest.mark.parametrize(
    "value",
    [
        [1, 2.5, "पोखरा", b"x", None, True, 2**80, -(2**70), float("inf")],
        (1, (2, [3])),
        {(1, 2): {"a": frozenset({1})}, 3: {4}},
        deque([1, 2], maxlen=3),
        Counter("aab"),
        defaultdict(list, a=[1]),
        [Mood.GLAD, Point(1, 2.0), Mortgage(5, 10)],
        [Decimal("1.10"), Fraction(1, 3), np.float32(0.1), np.int8(3), np.bool_(True)],
        [datetime.date(2025, 1, 2), datetime.datetime(2025, 1, 2, 3), datetime.timedelta(1, 2)],
    ],
    ids=repr,
)
def test_values_come_back_with_their_own_types(value):
    before, after = restored(lambda world: value)
    assert after is not before
    assert repr(after) == repr(before)


def test_arrays_come_back_writable():
    before, after = restored(lambda world: np.arange(6, dtype="f4").reshape(2, 3).T)
    np.testing.assert_array_equal(after, before, strict=True)
    assert after.flags.writeable


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_graphs_keep_the_order_of_neighbours(kind):
    def make(world):
        graph = kind(name="ties")
        graph.add_nodes_from(range(4), age=3)
        graph.add_edges_from([(2, 3), (3, 1), (0, 3)], weight=2)
        return graph

    before, after = restored(make)
    assert nx.utils.graphs_equal(before, after)
    assert [*nx.all_neighbors(after, 3)] == [*nx.all_neighbors(before, 3)]
    after.add_edge(1, 2)
    assert 1 in {*nx.all_neighbors(after, 2)}


def test_shared_and_circular_values_stay_so():
    def make(world):
        shared = [1]
        shared.append(shared)
        return {"a": shared, "b": shared}

    _, after = restored(make)
    assert after["a"] is after["b"] is after["a"][1]


def test_agents_accounts_and_events_are_linked_again():
    def make(world):
        banker = world.add(Banker(wallet=world.open_account(5)))
        gone = world.add(Person(wallet=world.open_account(), friends=[banker]))
        world.remove(gone)
        return banker, banker.wallet, gone, world.schedule(banker.greet, at=9), banker.greet

    _, (banker, wallet, gone, event, method) = restored(make)
    assert type(banker) is Banker
    assert banker.world.agents(Person) == (banker,)
    assert wallet is banker.wallet
    assert (wallet.id, wallet.balance) == ("banker-1.wallet", 5)
    assert gone.friends == [banker]
    assert banker.world.events() == [event]
    assert method.__self__ is banker


def test_defaults_are_not_shared():
    assert Person(wallet=None).friends is not Person(wallet=None).friends


def test_a_class_defined_out_of_sight_must_be_listed():
    @dataclass
    class Hidden:
        size: int

    class Maker(ee.Part):
        thing: object = Hidden(3)

    with pytest.raises(ee.ScenarioError, match=r"Maker.thing holds a Hidden.*types=\[Hidden\]"):
        ee.Simulation(ee.Scenario(Maker))
    assert (
        ee.Simulation(ee.Scenario(Maker, types=[Hidden])).fork().world.part(Maker).thing.size == 3
    )


def test_state_is_migrated_across_versions():
    def scenario(version):
        class Stock(ee.Part):
            if version == 1:
                kilos: int = 3
            else:
                grams: int

                def migrate(self, world, version, old):
                    self.grams = 1000 * old[self]["kilos"]

        Stock.version = version
        return ee.Scenario(Stock)

    old, new = ee.Simulation(scenario(1)).run("1h"), scenario(2)
    migrated = old.fork(scenario=new)
    assert migrated.world.part(new.parts[0]).grams == 3000
    with pytest.raises(ee.InputError, match="later version"):
        migrated.run("2h").fork(scenario=scenario(1))
