"""State of every allowed type, tangled as `plan` says, and payments that depend on all of it."""

import datetime
import enum
import zlib
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import networkx as nx
import numpy as np

import econevents as ee


@dataclass(frozen=True)
class Job:
    name: str


@dataclass
class Box:
    held: Any
    count: int = 0
    late: int = field(init=False)


@dataclass(unsafe_hash=True)
class Club:
    name: int
    links: Any = field(default=None, compare=False)


class Pair(NamedTuple):
    left: Any
    right: Any


class Doubled(Pair):
    def __new__(cls, left, right):
        return super().__new__(cls, 2 * left, right)


class Skill(enum.Flag):
    BAKES = 1
    BREWS = 2


BAKER = Job("baker")
TRADES = {"drink": [Job("brewer"), Pair(1, (2, 3))]}
GRID = np.arange(12.0).reshape(3, 4)
GRID.flags.writeable = False
STOCK = [1]
FALL_BACK = datetime.datetime(2025, 10, 26, 3, 30, fold=1, tzinfo=ZoneInfo("Europe/Helsinki"))


class Person(ee.Agent):
    HOME = (60, 25)
    served = 0
    held: Any = None

    def keep(self, world, held):
        self.held = held


def constants():
    return [BAKER, TRADES["drink"][0], TRADES["drink"][1], TRADES["drink"][1].right, Person.HOME]


def array_in(value):
    return value if isinstance(value, np.ndarray) and value.ndim else np.arange(6.0).reshape(2, 3)


def loop(a):
    ring = ([a],)
    ring[0].append(ring)
    return ring


def club(kind, name):
    made = Club(name)
    made.links = {made: 1} if kind is dict else kind([made])
    return made


def graph(a, frozen):
    made = nx.DiGraph([(2, 1), (0, 1)])
    made.nodes[1]["held"], made.label = a, "ties"
    return nx.freeze(made) if frozen else made


def chain(a):
    for _ in range(40):
        a = Box(a)
    return a


def departed(part, a):
    gone = part.world.add(Person(held=a), name=f"n{len(part.pool)}")
    part.world.remove(gone)
    return gone, part.world.add(Person(), name=f"n{len(part.pool)}")


def serve():
    Person.served += 1


# Each makes a value from the part, two earlier values, and a small number.
MAKERS = {
    "alias": lambda part, a, b, n: a,
    "list": lambda part, a, b, n: [a, b],
    "tuple": lambda part, a, b, n: (a, n),
    "mapping": lambda part, a, b, n: (dict, OrderedDict)[n % 2]({(n, BAKER): a, "b": b}),
    "tally": lambda part, a, b, n: (Counter("aab"), defaultdict(list, a=[a]))[n % 2],
    "deque": lambda part, a, b, n: deque([a, b], maxlen=4),
    "set": lambda part, a, b, n: (set, frozenset)[n % 2]([8 * n + 8, 0, 16]),
    "box": lambda part, a, b, n: Box(a),
    "pair": lambda part, a, b, n: Pair(a, b) if n % 2 else Doubled(n, a),
    "scalars": lambda part, a, b, n: [np.float32(n) / 3, Decimal(n), Skill(n % 4), FALL_BACK],
    "array": lambda part, a, b, n: np.ones((3, 4), ("f8", "i4")[n % 2], "CF"[n // 2 % 2]),
    "slice": lambda part, a, b, n: array_in(a)[n % 2 :],
    "reversed": lambda part, a, b, n: array_in(a)[:: -1 - n % 2],
    "transpose": lambda part, a, b, n: array_in(a).T,
    "overlap": lambda part, a, b, n: [(hidden := np.zeros(6))[:4], hidden[2:]],
    "broadcast": lambda part, a, b, n: np.broadcast_to(array_in(a), (2, *array_in(a).shape)),
    "constant": lambda part, a, b, n: constants()[n % 5],
    "lookalike": lambda part, a, b, n: Job("baker"),
    "grid": lambda part, a, b, n: GRID[n % 3] if n else GRID,
    "parameter": lambda part, a, b, n: part.plan[0],
    "cache": lambda part, a, b, n: part.offers_made[n % 2],
    "loop": lambda part, a, b, n: loop(a),
    "club": lambda part, a, b, n: club((set, dict)[n % 2], n),
    "graph": lambda part, a, b, n: graph(a, frozen=n % 2),
    "chain": lambda part, a, b, n: chain(a),
    "agent": lambda part, a, b, n: part.world.add(Person(held=a)),
    "departed": lambda part, a, b, n: departed(part, a),
    "event": lambda part, a, b, n: part.world.schedule(part.clerk.keep, a, after=f"{n}h"),
    "world": lambda part, a, b, n: setattr(part.world, "notice", a),
    "unsound": lambda part, a, b, n: UNSOUND[n % 3](),
}
UNSOUND = [lambda: STOCK, lambda: club(frozenset, 1), serve]


def inside(value):
    if isinstance(value, nx.Graph):
        return [value.nodes[1]["held"], getattr(value, "label", None), nx.is_frozen(value)]
    if isinstance(value, dict):
        return [*value, *value.values(), all(key in value for key in value)]
    if isinstance(value, list | tuple | deque | set | frozenset):
        return list(value)
    if isinstance(value, Box | Club):
        return [*vars(value).values()]
    return [value.held] if isinstance(value, Person) else None


def change(value):
    if isinstance(value, np.ndarray) and value.flags.writeable:
        value += 1
    elif isinstance(value, list | deque):
        value.append(len(value))
    elif isinstance(value, Box):
        value.count += 1
    elif isinstance(value, dict):
        value["n"] = len(value) + value.get("n", 0)


def describe(value):
    if isinstance(value, np.ndarray):
        flags = value.flags.writeable, value.flags.f_contiguous, np.shares_memory(value, GRID)
        return value.tolist(), value.dtype.str, flags
    if inside(value) is not None or hasattr(value, "pending"):
        return type(value).__name__
    return repr(value)


class Tangle(ee.Part):
    plan: list[tuple[int, str, int, int, int]] = ee.param([], "Pulse, maker and its arguments")

    pool: list = [0]
    newest: Any = None
    clerk: Person
    source: ee.Account
    sink: ee.Account

    @ee.derived
    def offers_made(self):
        return [Job("clerk"), (1, Job("porter"))]

    def build(self, world):
        self.source, self.sink = world.open_account(outside=True), world.open_account()
        self.clerk = world.add(Person())

    def pulse(self, world):
        for pulse, maker, a, b, n in self.plan:
            if pulse == world.now // ee.HOUR:
                pair = [self.pool[-1 - each % len(self.pool)] for each in (a, b)]
                self.newest = MAKERS[maker](self, *pair, n)
                self.pool.append(self.newest)
        special = [*constants(), GRID, *self.plan, *self.offers_made]
        waiting = deque([self.newest, self.clerk, getattr(world, "notice", None), *self.pool])
        met, story = {}, [Person.served, len(STOCK)]
        while waiting:
            value = waiting.popleft()
            story.append([value is each for each in special])
            if id(value) in met:
                story.append(met[id(value)][0])
                continue
            story.append(describe(value))
            if (held := inside(value)) is not None or isinstance(value, np.ndarray | Job):
                met[id(value)] = len(met), value
                waiting += held or ()
                change(value)
        world.pay(self.source, self.sink, 1 + zlib.crc32(repr(story).encode()))


scenario = ee.Scenario(Tangle)
