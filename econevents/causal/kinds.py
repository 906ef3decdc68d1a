"""The kinds of value that a checkpoint can hold, and what to tell the user about the rest."""

import dataclasses
import datetime
import inspect
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from econevents.engine.contents import slots_of
from econevents.engine.state import Stateful

PLAIN = frozenset({type(None), bool, float, str, bytes})
AS_TEXT: dict[type, Callable[[str], Any]] = {
    int: lambda text: int(text, 0),  # beyond 64 bits
    complex: complex,
    Decimal: Decimal,
    Fraction: Fraction,
    datetime.date: datetime.date.fromisoformat,
    datetime.datetime: datetime.datetime.fromisoformat,
}
MAPPINGS = {kind.__name__: kind for kind in (dict, Counter, OrderedDict, defaultdict)}
FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, dict, set, deque, Counter)}
GRAPHS = ("Graph", "DiGraph", "MultiGraph", "MultiDiGraph")


class UnsavableError(Exception):
    """Its text completes "Person.field holds …"."""


class Layout(NamedTuple):
    """The fields of a plain dataclass, how to read them all, and its slots that are no fields."""

    names: tuple[str, ...]
    read: Callable[[Any], Iterable[Any]]
    spare_slots: tuple[str, ...]


@cache
def layout_of(cls: type) -> Layout | None:
    if not dataclasses.is_dataclass(cls) or issubclass(cls, Stateful | Enum):
        return None
    try:
        object.__new__(cls)
    except TypeError:
        raise UnsavableError(
            f"a {cls.__name__}, a dataclass that is also a built-in type, which a checkpoint "
            "cannot hold. Keep what it inherits in one of its fields"
        ) from None
    names = tuple(field.name for field in dataclasses.fields(cls))
    # Given a single name, attrgetter returns no tuple.
    read = attrgetter(*names) if len(names) > 1 else lambda v: [getattr(v, n) for n in names]
    return Layout(names, read, tuple(name for name in slots_of(cls) if name not in names))


def hashes_fields(value: Any) -> bool:
    """Whether an agent or a dataclass cannot be hashed until its fields are restored."""
    kind: Any = type(value)
    if kind.__hash__ in (None, object.__hash__):
        return False
    blank = object.__new__(kind)
    if isinstance(value, Stateful):
        blank.id = getattr(value, "id", "")
    with suppress(AttributeError):
        return hash(blank) not in (hash(value), id(blank), object.__hash__(blank))
    return True


def hashed_too_soon(members: Iterable[Any], unfinished: Collection[int]) -> Any:
    """Something that hashing the members would read before a restore has filled it in."""
    waiting, seen = list(members), set()
    while waiting:
        value = waiting.pop()
        kind: type = type(value)
        is_member = isinstance(value, Stateful)
        if isinstance(value, tuple):
            waiting += value
        elif id(value) not in seen and (is_member or layout_of(kind)):
            seen.add(id(value))
            if not hashes_fields(value):
                continue
            if is_member or id(value) in unfinished:
                return value
            hashed = [field.name for field in dataclasses.fields(value) if field.compare]
            waiting += [getattr(value, name, None) for name in hashed]
    return None


def advice(value: object) -> str:
    kind = type(value)
    if inspect.isroutine(value):
        name = getattr(value, "__name__", "function").strip("<>")
        return (
            f"a function ({name}), which a checkpoint cannot hold. Make it a method, and keep "
            "only its numbers in fields"
        )
    if kind.__module__.startswith("networkx.") and "view" in kind.__module__:
        return (
            "a view of a graph, which a checkpoint cannot hold. Keep a copy, or take the view "
            "in a method marked @ee.derived"
        )
    return (
        f"a {kind.__name__}, which a checkpoint cannot hold. Use numbers, text, lists, "
        "dicts, dataclasses, arrays or graphs; or mark a cache with @ee.derived"
    )
