"""Values of state as plain lists. `decoding` reads them back.

Each value is saved by its actual type, under the name that the scenario knows it by, and a
changeable one that comes again is saved as its number. Which values are constants, equal tuples
that are one tuple, and how arrays lie in memory are noted apart, as `links`. So two worlds can be
compared by their values alone.
"""

import datetime
from collections import deque
from collections.abc import Iterable, Mapping
from enum import Enum
from types import MethodType
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from econevents.causal import kinds
from econevents.causal.arrays import blocks_of
from econevents.causal.classes import described, registered_name
from econevents.causal.kinds import PLAIN, Layout, UnsavableError, layout_of
from econevents.engine.clock import Event
from econevents.engine.constants import Constants, shown
from econevents.engine.contents import bases_of, is_graph, uncached_attributes
from econevents.engine.crowds import Accounts
from econevents.engine.declarations import derived
from econevents.engine.driver import Driver
from econevents.engine.ledger import Account, Bank, Seat
from econevents.engine.sets import in_order, usual_order
from econevents.engine.state import Agent, Replaced, Stateful
from econevents.engine.world import World

MOST_DEPTH = 200
"""Of tuples, sets and the like inside each other. Lists, dicts and dataclasses have no limit."""
TOO_DEEP = (
    f"tuples or the like nested more than {MOST_DEPTH} deep, which a checkpoint cannot hold. "
    "Keep them side by side in a list"
)
_PUT_OFF_DEPTH = 24
_OF_GRAPHS = {"graph", "_node", "_adj", "_succ", "_pred", "__networkx_cache__"}


class Encoder:
    def __init__(self, world: World, constants: Constants, changed: Mapping[int, Any]) -> None:
        """`changed` has what the run has changed outside the world, by id."""
        self._types, self._present = world.scenario._types, Driver(world).agents
        self._constants = constants.names
        self._changed = changed.keys() & constants.names.keys()
        held: list[Account | Bank] = [*Driver(world).accounts(), *Driver(world).banks()]
        self.accounts = {account: index for index, account in enumerate(held)}
        """The open accounts, then the closed ones that something still refers to."""
        self.departed: dict[Agent, int] = {}
        """Removed agents that something still refers to, and how many had their id before."""
        self._members: dict[int, list[Any]] = {}
        self._namesakes: dict[str, int] = {}
        self._known: dict[type, str] = {}
        self._seen: dict[int, int] = {}
        self._alive: list[Any] = []  # or else a later value might get the id of an earlier one
        self._fixed: list[Any] = []  # each unchangeable value, each time that it is saved
        self._arrays: dict[int, np.ndarray] = {}
        self._orders: list[list[int] | None] = []
        self._path: list[Any] = []
        self._put_off: deque[Any] = deque()
        self._in_frozenset = 0

    def name_of(self, cls: type) -> str:
        if name := self._known.get(cls):
            return name
        if (name := registered_name(cls, self._types)) is None:
            raise UnsavableError(
                f"a {cls.__name__}, a class that the scenario does not know. Import it in the "
                f"module of a part that uses it, or pass types=[{cls.__name__}] to the scenario"
            )
        self._known[cls] = name
        return name

    def classes(self) -> dict[str, list[Any]]:
        return {name: described(cls, self._types) for cls, name in self._known.items()}

    def links(self) -> dict[str, Any]:
        names = self._constants
        first: dict[int, int] = {}
        fixed = [first.setdefault(id(value), number) for number, value in enumerate(self._fixed)]
        return {
            "constants": {n: names[key] for key, n in self._seen.items() if key in names},
            "fixed constants": {n: names[key] for key, n in first.items() if key in names},
            "repeats": {number: was for number, was in enumerate(fixed) if was != number},
            "blocks": blocks_of(self._arrays, names),
            "orders": {number: order for number, order in enumerate(self._orders) if order},
        }

    def saved_ids(self) -> set[int]:
        """Of all that has been saved, but for constants, and of the memory of its arrays."""
        memory = [id(bases_of(array)[-1]) for array in self._arrays.values()]
        return {*self._seen, *map(id, self._fixed), *memory} - self._constants.keys() - {id(())}

    def whole(self, value: Any) -> Any:
        """One value, followed by the pieces of it that lay too deep to save in their place."""
        encoded = self._members.get(id(value)) or self._encode(value)
        if not self._put_off:
            return encoded
        pieces = ["pieces", encoded]
        while self._put_off:
            self._path.append(piece := self._put_off.popleft())
            pieces.append(self._changeable(piece))
            self._path.pop()
        return pieces

    def _all(self, values: Iterable[Any]) -> list[Any]:
        # A comprehension would be one more frame for each level of nesting.
        encoded = []
        for value in values:
            if (kind := type(value)) in PLAIN or (kind is int and value.bit_length() < 64):
                encoded.append(value)
            else:
                encoded.append(self._members.get(id(value)) or self._encode(value))
        return encoded

    def _encode(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind is Account or kind is Bank or kind is Seat:
            return self._account(value)
        if (key := id(value)) in self._seen:
            return ["same", self._seen[key]]
        path = self._path
        if not (kind is list or kind is dict or layout_of(kind)):
            if kind in PLAIN or (kind is int and -(1 << 63) <= value < 1 << 64):
                return value
            if isinstance(value, Stateful):
                return self._member(value)
            if len(path) >= _PUT_OFF_DEPTH + MOST_DEPTH:
                raise UnsavableError(TOO_DEEP)
            if (encoded := self._unchangeable(value)) is not None:
                return encoded
        self._seen[key] = len(self._seen)
        self._alive.append(value)
        if self._changed:
            self._refuse_if_changed(value)
        if len(path) >= _PUT_OFF_DEPTH and (empty := self._empty(value)):
            self._put_off.append(value)
            return ["later", empty]
        path.append(value)
        encoded = self._changeable(value)
        path.pop()
        return encoded

    def _account(self, account: Account | Bank) -> list[Any]:
        if type(account) is Seat:
            return ["seat", self._account(account.bank), account.place]
        return ["account", self.accounts.setdefault(account, len(self.accounts))]

    def _empty(self, value: Any) -> Any:
        """What a restore can make at once and fill in later."""
        kind: type = type(value)
        if kind in (list, dict):
            return [kind.__name__]
        if layout_of(kind) and not (self._in_frozenset and kinds.hashes_fields(value)):
            return ["object", self.name_of(kind)]
        return None

    def _refuse_if_changed(self, value: Any) -> None:
        for each in bases_of(value) if type(value) is np.ndarray else [value]:
            if id(each) in self._changed:
                raise UnsavableError(
                    f"the constant {shown(self._constants[id(each)])}, which has been changed in "
                    "place, and so for every other branch too. Give the field a copy, as by "
                    "copy.deepcopy"
                )

    def _member(self, member: Stateful) -> list[Any]:
        if not hasattr(member, "id"):
            raise UnsavableError(f"a {type(member).__name__} that was never given to world.add()")
        if member._present or not isinstance(member, Agent):
            return self._members.setdefault(id(member), ["member", member.id])
        if member not in self.departed:
            before = self._namesakes.get(member.id, int(member.id in self._present))
            self.departed[member], self._namesakes[member.id] = before, before + 1
        before = self.departed[member]
        return ["member", member.id, before] if before else ["member", member.id]

    def _unchangeable(self, value: Any) -> list[Any] | None:
        kind = type(value)
        self._path.append(value)
        if kind is tuple:
            encoded = ["tuple", *self._all(value)]
        elif isinstance(value, Enum | np.generic | MethodType | Replaced):
            self._path.pop()
            return self._single(value)
        elif isinstance(value, tuple) and hasattr(value, "_fields"):
            encoded = self._with(value, ["namedtuple", self.name_of(kind), *self._all(value)])
        elif kind is frozenset:
            encoded = self._frozenset(value)
        else:
            encoded = _as_text(value)
        self._path.pop()
        if encoded:
            self._fixed.append(value)
        return encoded or None

    def _single(self, value: Any) -> list[Any]:
        kind = type(value)
        if isinstance(value, Enum):
            if type(value._value_) in (int, str):
                return ["enum", self.name_of(kind), *self._all([value._value_])]
            return ["named", self.name_of(kind), value._name_]
        if isinstance(value, np.generic) and kind is value.dtype.type:
            return ["scalar", *_array(np.asarray(value))]
        if isinstance(owner := getattr(value, "__self__", None), Stateful):
            return ["method", self._member(owner), *_method(owner, value)]
        raise UnsavableError(kinds.advice(value))

    def _frozenset(self, value: frozenset[Any]) -> list[Any]:
        self._in_frozenset += 1
        encoded = ["frozenset", *self._all(self._in_order(value))]
        self._in_frozenset -= 1
        unfinished = {id(each) for each in (*self._path, *self._put_off)}
        if (early := kinds.hashed_too_soon(value, unfinished)) is not None:
            raise UnsavableError(
                f"a frozenset with a {type(early).__name__} that is hashed by its fields, which a "
                "restore could fill in only afterwards. Use a set or a tuple"
            )
        return encoded

    def _in_order(self, members: set[Any] | frozenset[Any]) -> list[Any]:
        ordered = in_order(members, self._seen)
        self._orders.append(usual_order(members, ordered))
        return ordered

    def _changeable(self, value: Any) -> list[Any]:
        kind: Any = type(value)
        if kind is list:
            return ["list", *self._all(value)]
        if kind is dict:
            return ["mapping", "dict", None, self._all(value), self._all(value.values())]
        if layout := layout_of(kind):
            return self._object(value, layout)
        if kind in kinds.MAPPINGS.values():
            return self._mapping(value)
        if kind is set:
            return ["set", *self._all(self._in_order(value))]
        if kind is deque:
            return ["deque", value.maxlen, *self._all(value)]
        if kind is np.ndarray:
            self._arrays[self._seen[id(value)]] = value
            return ["array", *_array(value)]
        if kind is Accounts:
            places = None if value._places is None else value._places.astype("<i8").tobytes()
            return ["accounts", self._encode(value._base), places]
        if kind is Event:
            call = self._all((value.target, value.payload))
            return ["event", value.time, value.handler, value.number, value.pending, *call]
        if is_graph(kind) and kind.__name__ in kinds.GRAPHS:
            return self._graph(value)
        raise UnsavableError(kinds.advice(value))

    def _object(self, value: Any, layout: Layout) -> list[Any]:
        kind = type(value)
        names, read, spare_slots = layout
        has = getattr(value, "__dict__", ())
        if spare_slots:
            has = [*has, *(name for name in spare_slots if hasattr(value, name))]
        for name in has:
            if name not in names and not isinstance(getattr(kind, name, None), derived):
                raise UnsavableError(f"a {kind.__name__} whose {name!r} is not declared")
        try:
            values = read(value)
        except AttributeError:
            names = tuple(name for name in names if hasattr(value, name))
            values = [getattr(value, name) for name in names]
        return ["object", self._known.get(kind) or self.name_of(kind), names, self._all(values)]

    def _mapping(self, value: Any) -> list[Any]:
        kind = type(value)
        factory = getattr(value, "default_factory", None)
        if factory is not None and factory not in kinds.FACTORIES.values():
            raise UnsavableError("a defaultdict with a factory of its own. Use a plain dict")
        name = factory and factory.__name__
        encoded = ["mapping", kind.__name__, name, self._all(value), self._all(value.values())]
        return self._with(value, encoded) if getattr(value, "__dict__", None) else encoded

    def _graph(self, graph: Any) -> list[Any]:
        # Its own dicts, since adding the edges again would change the order of neighbours.
        inner = (graph.graph, graph._node, graph._adj, getattr(graph, "_pred", None))
        encoded = ["graph", type(graph).__name__, *self._all(inner)]
        if getattr(graph, "frozen", None) is not True:
            return self._with(graph, encoded, _OF_GRAPHS)
        barred = {name for name, each in vars(graph).items() if each is graph.add_node}
        return self._with(graph, ["frozen", encoded], _OF_GRAPHS | barred)

    def _with(self, value: Any, encoded: list[Any], known: Iterable[str] = ()) -> list[Any]:
        """Adds the attributes that have been set on a container."""
        own = {k: v for k, v in uncached_attributes(value).items() if k not in known}
        return ["attributes", encoded, list(own), self._all(own.values())] if own else encoded


def _method(owner: Stateful, method: Any) -> list[Any]:
    """Its name, how many later replacements cover it, and how many subclasses override it."""
    function = getattr(method, "__func__", None)
    bases = type(owner).__mro__
    for name in (method.__name__, *dir(type(owner))):
        versions = [vars(base)[name] for base in bases if name in vars(base)]
        if name.startswith("__") or not any(v is function or not function for v in versions):
            continue
        found, covers = getattr(owner, name), 0
        while found != method and type(found) is Replaced:
            found, covers = found.args[0], covers + 1
        if found == method:
            return [name, covers] if covers else [name]
        if function:
            return [name, 0, versions.index(function)]
    if not method.__name__.startswith("__") and getattr(owner, method.__name__, None) == method:
        return [method.__name__]
    raise UnsavableError(kinds.advice(method))


def _as_text(value: Any) -> list[Any]:
    """Numbers and times. Empty for anything else."""
    kind = type(value)
    if kind is datetime.timedelta:
        return ["timedelta", value.days, value.seconds, value.microseconds]
    if kind is datetime.datetime and (value.tzinfo or value.fold):
        return ["datetime", str(value.replace(tzinfo=None)), value.fold, *_zone(value.tzinfo)]
    if kind not in kinds.AS_TEXT:
        return []
    try:
        return ["text", kind.__name__, str(value)]
    except ValueError:  # Python writes at most 4,300 decimal digits
        return ["ratio", kind.__name__, hex(value.numerator), hex(value.denominator)]


def _zone(zone: datetime.tzinfo | None) -> list[Any]:
    if zone is None:
        return []
    if type(zone) is ZoneInfo and zone.key:
        return [zone.key]
    if (offset := zone.utcoffset(None)) is None:
        raise UnsavableError("a time in a zone that a checkpoint cannot hold. Use ZoneInfo(name)")
    is_named = zone.tzname(None) != datetime.timezone(offset).tzname(None)
    return [zone.tzname(None) if is_named else None, offset.total_seconds()]


def _array(array: np.ndarray) -> list[Any]:
    if array.dtype.hasobject or array.dtype.names:
        raise UnsavableError("an array of objects or records. Use a list, or an array per column")
    return [array.dtype.str, list(array.shape), array.tobytes()]
