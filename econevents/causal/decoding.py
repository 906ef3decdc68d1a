"""Saved values back into objects. Nothing here imports or runs anything that a file names."""

import dataclasses
import datetime
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from fractions import Fraction
from types import MethodType
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from econevents.causal import kinds
from econevents.causal.arrays import Memory
from econevents.causal.classes import Classes
from econevents.engine.clock import Event
from econevents.engine.contents import alike
from econevents.engine.crowds import Accounts
from econevents.engine.errors import InputError
from econevents.engine.ledger import Account
from econevents.engine.state import Replaced, Stateful

_FROM_TEXT = {kind.__name__: parse for kind, parse in kinds.AS_TEXT.items()}


class Decoder:
    """Reads values in the order in which they were encoded. Each tag has a method of its name.

    A constant is read like any value, and the scenario's own is given in its place. `finish` says
    which turned out to differ.
    """

    def __init__(
        self,
        classes: Classes,
        members: Mapping[str, list[Stateful]],
        accounts: list[Account],
        links: Mapping[str, Any],
        constants: Mapping[str, Any],
        texts: Mapping[str, str],
    ) -> None:
        self._classes, self._members, self._accounts = classes, members, accounts
        self._constants, self._texts = constants, texts
        self._constant_names = links.get("constants", {})
        self._fixed_names = links.get("fixed constants", {})
        self._repeats, self._orders = links.get("repeats", {}), links.get("orders", {})
        self._memory = Memory(links.get("blocks", []), constants)
        self._seen: list[Any] = []
        self._fixed: list[Any] = []
        self._sets = 0
        self._copies: dict[int, tuple[Any, str]] = {}
        self._empty: deque[Any] = deque()
        self._filling: Any = None
        self._unfinished = 0  # counts the values given out that may not be filled in yet
        self._keyed: list[tuple[Any, list[Any], list[Any] | None]] = []

    def all(self, values: Iterable[Any]) -> list[Any]:
        read = list(values)
        for place, value in enumerate(read):  # a comprehension would be one more frame a level
            if type(value) is list:
                read[place] = self._decode(value)
        if texts := self._texts:
            return [texts.get(value, value) if type(value) is str else value for value in read]
        return read

    def finish(self) -> set[str]:
        """Returns the names of the constants that are no longer as they were saved."""
        for container, keys, values in self._keyed:
            _fill(container, keys, values)
        self._memory.finish()
        return self._memory.changed | {
            name for copy, name in self._copies.values() if not alike(copy, self._constants[name])
        }

    def _decode(self, value: list[Any]) -> Any:
        read = getattr(self, f"_read_{value[0]}")(*value[1:])
        if self._copies and id(read) in self._copies:
            return self._constants[self._copies[id(read)][1]]
        return read

    def _keep(self, value: Any) -> Any:
        if self._filling is not None:
            value, self._filling = self._filling, None
            return value
        if self._constants and (name := self._constant_names.get(len(self._seen))):
            self._stand_in(value, name)
        self._seen.append(value)
        return value

    def _keep_fixed(self, value: Any) -> Any:
        number = len(self._fixed)
        if number in self._repeats:
            value = self._fixed[self._repeats[number]]
        elif number in self._fixed_names:
            self._stand_in(value, self._fixed_names[number])
        self._fixed.append(value)
        return value

    def _stand_in(self, copy: Any, name: str) -> None:
        if name in self._constants:
            self._copies[id(copy)] = (copy, name)

    def _read_same(self, index: int) -> Any:
        self._unfinished += 1
        return self._seen[index]

    def _read_later(self, empty: list[str]) -> Any:
        self._unfinished += 1
        if empty[0] == "object":
            value = object.__new__(self._classes.find(empty[1]))
        else:
            value = [] if empty[0] == "list" else {}
        self._empty.append(self._keep(value))
        return value

    def _read_pieces(self, first: Any, *pieces: Any) -> Any:
        value = self._decode(first)
        for piece in pieces:
            self._filling = self._empty.popleft()
            self._decode(piece)
        return value

    def _read_account(self, index: int) -> Account:
        return self._accounts[index]

    def _read_seat(self, bank: list[Any], place: int) -> Any:
        return self._decode(bank)[place]

    def _read_accounts(self, base: list[Any], places: bytes | None) -> Any:
        accounts = self._keep(Accounts(()))
        accounts._base = self._decode(base)
        accounts._places = None if places is None else np.frombuffer(places, "<i8")
        return accounts

    def _read_member(self, name: str, before: int = 0) -> Stateful:
        self._unfinished += 1
        return self._members[name][before]

    def _read_method(self, member: list[Any], name: str, covers: int = 0, base: int = 0) -> Any:
        owner = self._decode(member)
        method = getattr(owner, _handler(name))
        if base:
            versions = [vars(each)[name] for each in type(owner).__mro__ if name in vars(each)]
            return MethodType(versions[base], owner)
        while covers and type(method) is Replaced:
            method, covers = method.args[0], covers - 1
        return method

    def _read_tuple(self, *items: Any) -> Any:
        return self._keep_fixed(tuple(self.all(items)))

    def _read_frozenset(self, *items: Any) -> Any:
        return self._keep_fixed(frozenset(self._set_members(items)))

    def _read_set(self, *items: Any) -> Any:
        value, before = self._keep(set()), self._unfinished
        return self._with_keys(value, self._set_members(items), before)

    def _set_members(self, items: Iterable[Any]) -> list[Any]:
        order, self._sets = self._orders.get(self._sets), self._sets + 1
        members = self.all(items)
        return [members[place] for place in order] if order else members

    def _read_mapping(self, kind: str, factory: str | None, keys: Any, values: Any) -> Any:
        empty: Any = defaultdict(kinds.FACTORIES[factory]) if factory else kinds.MAPPINGS[kind]()
        mapping, before = self._keep(empty), self._unfinished
        return self._with_keys(mapping, self.all(keys), before, values)

    def _with_keys(self, container: Any, keys: list[Any], before: int, values: Any = None) -> Any:
        """A key's hash may depend on fields that are still to come. Then it is added at the end."""
        must_wait = self._unfinished != before
        values = None if values is None else self.all(values)
        if must_wait:
            self._keyed.append((container, keys, values))
        else:
            _fill(container, keys, values)
        return container

    def _read_text(self, kind: str, text: str) -> Any:
        return self._keep_fixed(_FROM_TEXT[kind](text))

    def _read_ratio(self, kind: str, *terms: str) -> Any:
        value = Fraction(int(terms[0], 16), int(terms[1], 16))
        return self._keep_fixed(int(value) if kind == "int" else value)

    def _read_timedelta(self, *parts: int) -> Any:
        return self._keep_fixed(datetime.timedelta(*parts))

    def _read_datetime(
        self, text: str, fold: int, name: str | None = None, offset: float | None = None
    ) -> Any:
        zone: datetime.tzinfo | None
        if offset is not None:
            ahead = datetime.timedelta(seconds=offset)
            zone = datetime.timezone(ahead, name) if name else datetime.timezone(ahead)
        else:
            try:
                zone = ZoneInfo(name) if name else None
            except ZoneInfoNotFoundError:
                raise InputError(
                    f"The checkpoint needs the time zone {name}. Install tzdata."
                ) from None
        time = datetime.datetime.fromisoformat(text)
        return self._keep_fixed(time.replace(tzinfo=zone, fold=fold))

    def _read_enum(self, name: str, value: Any) -> Any:
        return self._classes.find(name)(*self.all([value]))

    def _read_named(self, name: str, member: str) -> Any:
        cls = self._classes.find(name)
        if member not in cls.__members__:
            raise InputError(f"The checkpoint holds {cls.__name__}.{member}. Declare it again.")
        return cls[member]

    def _read_namedtuple(self, name: str, *items: Any) -> Any:
        cls, values = self._classes.find(name, length=len(items)), self.all(items)
        saved = self._classes.declared(name)
        if saved and saved != self._classes.fields[name]:
            given = cls._field_defaults | dict(zip(saved, values, strict=True))
            values = [given[f] if f in given else _lacking(name, f) for f in cls._fields]
        elif not saved and (len(values) != len(cls._fields) or cls.__dictoffset__):
            # Format 1 has no attributes, but the class may compute them.
            return self._keep_fixed(cls(*values))
        return self._keep_fixed(tuple.__new__(cls, values))  # its own __new__ has had its turn

    def _read_scalar(self, dtype: str, _: list[int], data: bytes) -> Any:
        return np.frombuffer(data, dtype)[0]

    def _read_array(self, dtype: str, shape: list[int], data: bytes) -> Any:
        return self._keep(self._memory.array(len(self._seen), dtype, shape, data))

    def _read_list(self, *items: Any) -> Any:
        value = self._keep([])
        value.extend(self.all(items))
        return value

    def _read_deque(self, limit: int | None, *items: Any) -> Any:
        value = self._keep(deque(maxlen=limit))
        value.extend(self.all(items))
        return value

    def _read_event(self, time: int, handler: str, number: int, pending: bool, *call: Any) -> Any:
        event = self._keep(Event.__new__(Event))
        target, payload = self.all(call)
        event.__init__(time, target, _handler(handler), payload, number)
        event.pending = pending
        return event

    def _read_graph(self, kind: str, *inner: Any) -> Any:
        import networkx

        graph = self._keep(getattr(networkx, kinds.GRAPHS[kinds.GRAPHS.index(kind)])())
        graph.graph, graph._node, graph._adj, predecessors = self.all(inner)
        if graph.is_directed():
            graph._pred = predecessors
        return graph

    def _read_frozen(self, graph: list[Any]) -> Any:
        import networkx

        return networkx.freeze(self._read_graph(*graph[1:]))

    def _read_attributes(self, encoded: list[Any], names: list[str], values: list[Any]) -> Any:
        # Not by `_decode`, since a constant must be left as it is.
        value = getattr(self, f"_read_{encoded[0]}")(*encoded[1:])
        vars(value).update(zip(names, self.all(values), strict=True))
        return value

    def _read_object(self, name: str, names: list[str], values: list[Any]) -> Any:
        cls = self._classes.find(name, names)
        value = self._keep(object.__new__(cls))
        if names == self._classes.fields[name]:
            for field_name, each in zip(names, self.all(values), strict=True):
                object.__setattr__(value, field_name, each)
            return value
        saved = dict(zip(names, self.all(values), strict=True))
        for field in dataclasses.fields(cls):
            if field.name in saved:
                object.__setattr__(value, field.name, saved[field.name])
            elif field.name in self._classes.declared(name):
                continue  # it was unset
            elif field.default is not dataclasses.MISSING:
                object.__setattr__(value, field.name, field.default)
            elif field.default_factory is not dataclasses.MISSING:
                object.__setattr__(value, field.name, field.default_factory())
            else:
                _lacking(name, field.name)
        return value


def _fill(container: Any, keys: list[Any], values: list[Any] | None) -> None:
    if values is None:
        container.update(keys)
    else:
        for key, value in zip(keys, values, strict=True):
            container[key] = value


def _lacking(name: str, field: str) -> Any:
    raise InputError(f"{name}.{field} is not in the checkpoint: give it a default.")


def _handler(name: str) -> str:
    if name.startswith("__"):
        raise InputError(f"The checkpoint names the method {name}, which no scenario schedules.")
    return name
