"""What a checkpoint could flatten comes back as it was, or is refused by the field's name."""

import datetime
import enum
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import networkx as nx
import numpy as np
import pytest

import econevents as ee
from econevents.causal.snapshots import snapshot, unpack
from econevents.causal.values import MOST_DEPTH


@dataclass(eq=False)
class Link:
    after: Any = None
    late: int = field(init=False)


class Slotted(Link):
    __slots__ = ("extra",)


@dataclass
class Basket(list):
    pass


@dataclass(unsafe_hash=True)
class Club:
    name: str
    links: Any = field(default=None, compare=False)


class Point(NamedTuple):
    x: int


class Scaled(Point):
    def __new__(cls, x):
        return super().__new__(cls, 10 * x)


class Odd(enum.Enum):
    TOKEN = object()


class Person(ee.Agent):
    wealth: int = 0
    friends: list = []

    def greet(self, world):
        return "hello"


class Banker(Person):
    def greet(self, world):
        return "good day"


class Holder(ee.Part):
    value: Any = None
    spare: list = [1]

    @ee.step
    def choose(self):
        return 1


class Doubling(ee.Part):
    @ee.replaces(Holder.choose)
    def double(self, usual):
        return 2 * usual()


def restored(make, *parts):
    """What `make(world)` builds, after a restore. Saving it again must give the same."""

    class Maker(ee.Part):
        def build(self, world):
            world.part(Holder).value = make(world)

    sim = ee.Simulation(ee.Scenario(Holder, Maker, *parts))
    fork = sim.fork()
    assert unpack(snapshot(fork.world), "") == unpack(snapshot(sim.world), "")
    return fork.world.part(Holder).value


def test_views_stay_views_whether_or_not_their_base_is_saved():
    def make(world):
        grid, hidden = np.zeros((3, 2), order="F"), np.arange(6)
        return grid[1], grid, grid.T, hidden[:4], hidden[:1:-1]

    row, grid, turned, front, back = restored(make)
    row += 1
    front[3] = 9
    assert row.base is grid
    assert grid.flags.f_contiguous
    assert turned.tolist() == [[0, 1, 0], [0, 1, 0]]
    assert back.tolist() == [5, 4, 9, 2]


def test_arrays_stay_read_only():
    def make(world):
        dates, empty = np.arange(4).astype("M8[D]"), np.zeros((0, 2))
        dates.flags.writeable = empty.flags.writeable = False
        return dates, dates[1:], empty, np.broadcast_to(np.array(2.0), 3)

    arrays = restored(make)
    assert not any(array.flags.writeable for array in arrays)
    assert (str(arrays[1][0]), arrays[3].tolist()) == ("1970-01-02", [2, 2, 2])


@pytest.mark.parametrize(
    "value",
    [
        datetime.datetime(2025, 10, 26, 3, 30, fold=1, tzinfo=ZoneInfo("Europe/Helsinki")),
        datetime.datetime(2025, 1, 1, tzinfo=datetime.timezone(datetime.timedelta(hours=1), "X")),
        datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC),
        [Odd.TOKEN, Scaled(2), np.str_(""), np.datetime64("2025-01")],
        [{8, 0, 16}, frozenset([8, 0])],
    ],
    ids=["zone", "named offset", "utc", "classes", "order of numbers"],
)
def test_details_are_kept(value):
    assert repr(restored(lambda world: value)) == repr(value)


def test_numbers_too_long_to_print_are_kept():
    assert restored(lambda world: [10**5000, Fraction(1, 3**9999)]) == [
        10**5000,
        Fraction(1, 3**9999),
    ]


def test_a_shared_tuple_is_one_tuple_even_in_a_cycle():
    def make(world):
        ring = ([], frozenset("ab"))
        ring[0].append(ring)
        return ring, ring[1]

    ring, letters = restored(make)
    assert ring[0][0] is ring
    assert ring[1] is letters


def test_a_key_that_holds_its_own_dict_can_be_found():
    def make(world):
        club = Club("chess")
        club.links = {club: 1}, {(club,)}
        return club

    club = restored(make)
    assert club in club.links[0]
    assert (club,) in club.links[1]


def test_attributes_of_containers_are_kept():
    def make(world):
        graph, tally, point = nx.DiGraph([(1, 2)]), Counter(a=0), Scaled(1)
        graph.label = tally.label = point.label = ["mine"]
        assert graph.nodes
        return graph, tally, point, graph.reverse(copy=False)

    graph, tally, point, view = restored(make)
    assert graph.label is tally.label is point.label
    graph.add_edge(2, 3)
    assert nx.is_frozen(view)
    assert list(view.edges) == [(2, 1), (3, 2)]


def test_what_was_unset_stays_unset():
    def make(world):
        person = world.add(Person())
        del person.friends, world.part(Holder).spare
        return person, Link()

    person, link = restored(make)
    assert "friends" not in vars(person)
    assert "spare" not in vars(person.world.part(Holder))
    assert not hasattr(link, "late")


def test_an_attribute_of_the_world_is_kept():
    def make(world):
        world.rates = [1]
        return world.part(Holder), world.rates

    holder, rates = restored(make)
    assert holder.world.rates is rates


def test_methods_are_the_same_methods():
    def make(world):
        banker = world.add(Banker())
        return world.part(Holder).choose, banker.greet, super(Banker, banker).greet

    choose, own, inherited = restored(make, Doubling)
    assert (choose(), own(None), inherited(None)) == (2, "good day", "hello")


def test_a_step_kept_before_it_was_replaced_is_still_the_old_one():
    class Keeper(ee.Part):
        def build(self, world):
            world.part(Holder).value = world.part(Holder).choose

    scenario = ee.Scenario(Holder, Keeper)
    joined = ee.Simulation(scenario).fork(scenario=scenario.extend(Doubling)).run("1h")
    holder = joined.fork().world.part(Holder)
    assert (holder.value(), holder.choose()) == (1, 2)


def test_agents_who_had_one_name_in_turn_stay_apart():
    def make(world):
        people = []
        for wealth in range(3):
            if people:
                world.remove(people[-1])
            people.append(world.add(Person(wealth=wealth), name="ann"))
        return people

    people = restored(make)
    assert [person.wealth for person in people] == [0, 1, 2]
    assert people[0].world.agents() == (people[2],)


@pytest.mark.parametrize("wrap", [Link, lambda x: [x], lambda x: {"next": (x,)}])
def test_a_long_chain_is_restored(wrap):
    def make(world):
        chain = end = []
        for _ in range(5000):
            chain = wrap(chain)
        return end, chain

    end, at = restored(make)
    for _ in range(5000):
        at = at.after if type(at) is Link else at[0] if type(at) is list else at["next"][0]
    assert at is end


def nested(depth):
    value = 0
    for _ in range(depth):
        value = (value,)
    return value


def test_tuples_nest_as_far_as_the_limit():
    assert restored(lambda world: nested(MOST_DEPTH)) == nested(MOST_DEPTH)


def slotted():
    value = Slotted()
    value.extra = 1
    return value


def knot():
    club = Club("chess")
    club.links = frozenset([club])
    return club


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: nested(5000), f"nested more than {MOST_DEPTH} deep"),
        (slotted, "'extra' is not declared"),
        (Basket, "also a built-in type"),
        (knot, "frozenset with a Club"),
        (lambda: nx.path_graph(3).subgraph([0, 1]), "a view of a graph"),
    ],
)
def test_the_rest_is_refused_by_the_fields_name(make, cause):
    with pytest.raises(ee.ScenarioError, match=f"^Holder.value holds .*{cause}"):
        restored(lambda world: make())


def test_an_undeclared_attribute_cannot_pass_for_a_field_that_is_unset():
    class Own(Person):
        def __init__(self):
            self.friends, self.wealth, self.debt = [], 0, 0

    def swap(world):
        person = world.add(Person())
        del person.wealth
        person.debt = 5

    class Adder(ee.Part):
        def build(self, world):
            world.add(Own())

    with pytest.raises(ee.ScenarioError, match=r"Own\.debt is not declared"):
        ee.Simulation(ee.Scenario(Adder, types=[Own]))
    with pytest.raises(ee.ScenarioError, match=r"Person\.debt is not declared"):
        restored(swap)


def test_a_step_assigned_by_hand_is_refused():
    with pytest.raises(ee.ScenarioError, match=r"Holder\.choose is not declared"):
        restored(lambda world: setattr(world.part(Holder), "choose", lambda: 3))


@pytest.mark.slow
def test_sets_are_saved_alike_under_any_hash_seed(command, tmp_path):
    (tmp_path / "sets.py").write_text(
        "import econevents as ee\n"
        "class Sets(ee.Part):\n"
        "    value: list = [set('abcdefgh'), {(c, 1) for c in 'abcd'}, {frozenset('xyz'), None}]\n"
        "scenario = ee.Scenario(Sets)\n"
    )
    saved = []
    for seed in (1, 2):
        command("run", "sets.py", "--until", "1h", "--out", f"r{seed}", hash_seed=seed)
        saved.append({file.read_bytes() for file in tmp_path.glob(f"r{seed}/checkpoints/*")})
    assert saved[0] == saved[1] != set()
