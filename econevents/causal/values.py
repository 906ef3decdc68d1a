"""Values of state, as plain lists and back.

Each value is saved by its actual type, under the name that the scenario knows it by. Nothing here
imports or runs anything that a file names. A list, or other changeable value, that two fields
share is still shared after a restore.
"""

import dataclasses
import datetime
import inspect
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from operator import attrgetter
from types import MethodType
from typing import Any

import numpy as np

from econevents.causal.sets import in_order
from econevents.engine.clock import Event
from econevents.engine.declarations import derived
from econevents.engine.errors import InputError
from econevents.engine.ledger import Account
from econevents.engine.state import Agent, Stateful, title_of

Reader = Callable[[Any], Iterable[Any]]

PLAIN = frozenset({type(None), bool, float, str, bytes})
_AS_TEXT: dict[type, Callable[[str], Any]] = {
    int: int,  # beyond 64 bits
    complex: complex,
    Decimal: Decimal,
    Fraction: Fraction,
    datetime.date: datetime.date.fromisoformat,
    datetime.datetime: datetime.datetime.fromisoformat,
}
_FROM_TEXT = {kind.__name__: parse for kind, parse in _AS_TEXT.items()}
_MAPPINGS = {kind.__name__: kind for kind in (dict, Counter, OrderedDict, defaultdict)}
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, dict, set, deque, Counter)}
_COMMONEST = frozenset({list, dict, defaultdict})
_GRAPHS = ("Graph", "DiGraph", "MultiGraph", "MultiDiGraph")


class UnsavableError(Exception):
    """Its text completes "Person.field holds …"."""


class Encoder:
    def __init__(self, types: Mapping[str, type], accounts: Iterable[Account]) -> None:
        self._names = {title_of(cls): name for name, cls in types.items()}
        self.accounts = {account: index for index, account in enumerate(accounts)}
        """The open accounts, then the closed ones that something still refers to."""
        self.departed: dict[Agent, None] = {}
        """Agents that have been removed, but that something still refers to."""
        self._seen: dict[int, int] = {}
        self._known: dict[type, str] = {}

    def name_of(self, cls: type) -> str:
        if name := self._known.get(cls):
            return name
        if (name := self._names.get(title_of(cls))) is None:
            raise UnsavableError(
                f"a {cls.__name__}, a class that the scenario does not know. Import it in the "
                f"module of a part that uses it, or pass types=[{cls.__name__}] to the scenario"
            )
        self._known[cls] = name
        return name

    def all(self, values: Iterable[Any]) -> list[Any]:
        return [
            value
            if (kind := type(value)) in PLAIN or (kind is int and value.bit_length() < 64)
            else self.encode(value)
            for value in values
        ]

    def encode(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind is Account:
            return ["account", self.accounts.setdefault(value, len(self.accounts))]
        if id(value) in self._seen:
            return ["same", self._seen[id(value)]]
        if layout := _layout(kind):
            self._seen[id(value)] = len(self._seen)
            return self._object(value, *layout)
        if kind in PLAIN or (kind is int and -(1 << 63) <= value < 1 << 64):
            return value
        if isinstance(value, Stateful):
            if not hasattr(value, "id"):
                raise UnsavableError(f"a {kind.__name__} that was never given to world.add()")
            if isinstance(value, Agent) and not value._present:
                self.departed[value] = None
            return ["member", value.id]
        if kind not in _COMMONEST and (encoded := self._unchangeable(value)) is not None:
            return encoded
        self._seen[id(value)] = len(self._seen)
        return self._changeable(value)

    def _object(self, value: Any, names: tuple[str, ...], read: Reader) -> list[Any]:
        kind = type(value)
        for name in getattr(value, "__dict__", ()):
            if name not in names and not isinstance(getattr(kind, name, None), derived):
                raise UnsavableError(f"a {kind.__name__} whose {name!r} is not declared")
        return ["object", self.name_of(kind), names, self.all(read(value))]

    def _unchangeable(self, value: Any) -> list[Any] | None:
        kind = type(value)
        if kind is tuple:
            return ["tuple", *self.all(value)]
        if kind is frozenset:
            return ["frozenset", *self.all(in_order(value, self._seen))]
        if kind in _AS_TEXT:
            return ["text", kind.__name__, str(value)]
        if kind is datetime.timedelta:
            return ["timedelta", value.days, value.seconds, value.microseconds]
        if isinstance(value, Enum):
            return ["enum", self.name_of(kind), self.encode(value.value)]
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return ["namedtuple", self.name_of(kind), *self.all(value)]
        if isinstance(value, np.generic):
            return ["scalar", *_array(np.asarray(value))]
        if kind is MethodType and isinstance(value.__self__, Stateful):
            return ["method", self.encode(value.__self__), value.__name__]
        return None

    def _changeable(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is list:
            return ["list", *self.all(value)]
        if kind is set:
            return ["set", *self.all(in_order(value, self._seen))]
        if kind in _MAPPINGS.values():
            factory = getattr(value, "default_factory", None)
            if factory is not None and factory not in _FACTORIES.values():
                raise UnsavableError("a defaultdict with a factory of its own. Use a plain dict")
            name = factory and factory.__name__
            return ["mapping", kind.__name__, name, self.all(value), self.all(value.values())]
        if kind is deque:
            return ["deque", value.maxlen, *self.all(value)]
        if kind is np.ndarray:
            return ["array", *_array(value)]
        if kind is Event:
            call = self.all((value.target, value.payload))
            return ["event", value.time, value.handler, value.number, value.pending, *call]
        if kind.__module__.startswith("networkx.") and kind.__name__ in _GRAPHS:
            # Its own dicts, since adding the edges again would change the order of neighbours.
            inner = (value.graph, value._node, value._adj, getattr(value, "_pred", None))
            return ["graph", kind.__name__, *self.all(inner)]
        raise UnsavableError(_advice(value))


def _array(array: np.ndarray) -> list[Any]:
    if array.dtype.hasobject or array.dtype.names:
        raise UnsavableError("an array of objects or records. Use a list, or an array per column")
    return [array.dtype.str, list(array.shape), array.tobytes()]


@cache
def _layout(cls: type) -> tuple[tuple[str, ...], Reader] | None:
    """The fields of a plain dataclass, and how to read them all."""
    if not dataclasses.is_dataclass(cls) or issubclass(cls, Stateful | Enum):
        return None
    names = tuple(field.name for field in dataclasses.fields(cls))
    # Given a single name, attrgetter returns no tuple.
    return names, attrgetter(*names) if len(names) > 1 else lambda v: [getattr(v, n) for n in names]


def _advice(value: object) -> str:
    if inspect.isroutine(value):
        name = getattr(value, "__name__", "function").strip("<>")
        return (
            f"a function ({name}), which a checkpoint cannot hold. Make it a method, and keep "
            "only its numbers in fields"
        )
    return (
        f"a {type(value).__name__}, which a checkpoint cannot hold. Use numbers, text, lists, "
        "dicts, dataclasses, arrays or graphs; or mark a cache with @ee.derived"
    )


class Decoder:
    """Reads values in the order in which they were encoded. Each tag has a method of its name."""

    def __init__(
        self, types: Mapping[str, type], members: Mapping[str, Stateful], accounts: list[Account]
    ) -> None:
        self._types, self._members, self._accounts = types, members, accounts
        self._seen: list[Any] = []

    def all(self, values: Iterable[Any]) -> list[Any]:
        return [self.decode(value) if type(value) is list else value for value in values]

    def decode(self, value: list[Any]) -> Any:
        return getattr(self, f"_read_{value[0]}")(*value[1:])

    def class_of(self, name: str) -> Any:
        if name not in self._types:
            raise InputError(f"The checkpoint holds a {name}, and this scenario has no such class.")
        return self._types[name]

    def _keep(self, value: Any) -> Any:
        self._seen.append(value)
        return value

    def _read_same(self, index: int) -> Any:
        return self._seen[index]

    def _read_account(self, index: int) -> Account:
        return self._accounts[index]

    def _read_member(self, name: str) -> Stateful:
        return self._members[name]

    def _read_method(self, member: list[Any], name: str) -> Any:
        return getattr(self.decode(member), _handler(name))

    def _read_tuple(self, *items: Any) -> Any:
        return tuple(self.all(items))

    def _read_frozenset(self, *items: Any) -> Any:
        return frozenset(self.all(items))

    def _read_text(self, kind: str, text: str) -> Any:
        return _FROM_TEXT[kind](text)

    def _read_timedelta(self, *parts: int) -> Any:
        return datetime.timedelta(*parts)

    def _read_enum(self, name: str, value: Any) -> Any:
        return self.class_of(name)(*self.all([value]))

    def _read_namedtuple(self, name: str, *items: Any) -> Any:
        return self.class_of(name)(*self.all(items))

    def _read_scalar(self, dtype: str, _: list[int], data: bytes) -> Any:
        return np.frombuffer(data, dtype)[0]

    def _read_array(self, dtype: str, shape: list[int], data: bytes) -> Any:
        return self._keep(np.frombuffer(data, dtype).reshape(shape).copy())

    def _read_list(self, *items: Any) -> Any:
        value = self._keep([])
        value.extend(self.all(items))
        return value

    def _read_set(self, *items: Any) -> Any:
        value = self._keep(set())
        value.update(self.all(items))
        return value

    def _read_deque(self, limit: int | None, *items: Any) -> Any:
        value = self._keep(deque(maxlen=limit))
        value.extend(self.all(items))
        return value

    def _read_mapping(self, kind: str, factory: str | None, keys: Any, values: Any) -> Any:
        mapping = self._keep(defaultdict(_FACTORIES[factory]) if factory else _MAPPINGS[kind]())
        for key, value in zip(self.all(keys), self.all(values), strict=True):
            mapping[key] = value
        return mapping

    def _read_event(self, time: int, handler: str, number: int, pending: bool, *call: Any) -> Any:
        event = self._keep(Event.__new__(Event))
        target, payload = self.all(call)
        event.__init__(time, target, _handler(handler), payload, number)
        event.pending = pending
        return event

    def _read_graph(self, kind: str, *inner: Any) -> Any:
        import networkx

        graph = self._keep(getattr(networkx, _GRAPHS[_GRAPHS.index(kind)])())
        graph.graph, graph._node, graph._adj, predecessors = self.all(inner)
        if graph.is_directed():
            graph._pred = predecessors
        return graph

    def _read_object(self, name: str, names: list[str], values: list[Any]) -> Any:
        cls = self.class_of(name)
        value = self._keep(object.__new__(cls))
        saved = dict(zip(names, self.all(values), strict=True))
        for field in dataclasses.fields(cls):
            if field.name in saved:
                object.__setattr__(value, field.name, saved[field.name])
            elif field.default is not dataclasses.MISSING:
                object.__setattr__(value, field.name, field.default)
            elif field.default_factory is not dataclasses.MISSING:
                object.__setattr__(value, field.name, field.default_factory())
            else:
                raise InputError(
                    f"{name}.{field.name} is not in the checkpoint: give it a default."
                )
        return value


def _handler(name: str) -> str:
    if name.startswith("__"):
        raise InputError(f"The checkpoint names the method {name}, which no scenario schedules.")
    return name
