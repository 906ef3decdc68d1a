"""What a value holds, one level down, so that it can be searched, watched and compared."""

import dataclasses
import inspect
import itertools
import random
import zlib
from collections import deque
from collections.abc import Iterator
from functools import cache, cached_property
from operator import is_
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

import numpy as np

ATOMS = frozenset({type(None), bool, int, float, str, bytes})
UNSET = object()
_GRAPH_PARTS = ("graph", "_node", "_adj", "_pred")


@cache
def slots_of(cls: type) -> tuple[str, ...]:
    """The slots that Python classes have declared, under the names by which they are read."""
    return tuple(
        name
        for base in cls.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType)
    )


def attributes_of(value: object) -> dict[str, Any]:
    """All that has been set on an object, in its `__dict__` or in slots."""
    found: dict[str, Any] = getattr(value, "__dict__", {})
    cls: type = type(value)
    if slots := slots_of(cls):
        return found | {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return found


def uncached_attributes(value: object) -> dict[str, Any]:
    return {
        name: each
        for name, each in attributes_of(value).items()
        if not isinstance(inspect.getattr_static(type(value), name, None), cached_property)
    }


def is_graph(kind: type) -> bool:
    return kind.__module__.startswith("networkx.") and hasattr(kind, "add_edge")


def bases_of(array: np.ndarray) -> list[Any]:
    """An array, what it is a view of, and so on to the owner of its memory."""
    chain: list[Any] = [array]
    while True:
        last = chain[-1]
        base = last.obj if isinstance(last, memoryview) else getattr(last, "base", None)
        if base is None:
            return chain
        chain.append(base)


def contents(value: Any) -> list[Any] | None:
    """What differs if the value is changed in place. None if it is not one to look into."""
    if isinstance(value, list | tuple | deque | set | frozenset):
        return list(value)
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, np.ndarray):
        return [str((value.dtype, value.shape)), zlib.crc32(value.tobytes())]
    if isinstance(value, itertools.count):
        return [repr(value)]
    if type(value) is random.Random:
        return list(value.getstate()[1])
    if isinstance(value, np.random.Generator):
        return [repr(value.bit_generator.state)]
    named = _named(value)
    return None if named is None else list(named.values())


def _named(value: Any) -> dict[str, Any] | None:
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name, UNSET) for field in dataclasses.fields(kind)}
    if is_graph(kind):
        return {name: getattr(value, name, None) for name in _GRAPH_PARTS}
    return vars(value) if kind is SimpleNamespace else None


def branches(value: Any) -> Iterator[tuple[str, Any, Any]]:
    """What it holds besides numbers and text: each with how it is reached, and by which key."""
    pairs: Any
    if isinstance(value, np.ndarray):
        how, pairs = "attribute", () if value.base is None else [("base", bases_of(value)[-1])]
    elif isinstance(value, list | tuple | deque):
        how, pairs = "item", () if ATOMS.issuperset(map(type, value)) else enumerate(value)
    elif isinstance(value, dict | set | frozenset):
        yield from (("key", key, key) for key in value if type(key) not in ATOMS)
        how, pairs = "item", value.items() if isinstance(value, dict) else ()
    else:
        how, pairs = "attribute", (_named(value) or {}).items()
    yield from ((how, key, each) for key, each in pairs if type(each) not in ATOMS)


def same(one: Any, other: Any) -> bool:
    """One object, or equal ones with nothing inside them, such as two numbers or dates."""
    if one is other:
        return True
    return type(one) is type(other) and contents(one) is None and repr(one) == repr(other)


def all_same(ones: list[Any], others: list[Any]) -> bool:
    return len(ones) == len(others) and (
        all(map(is_, ones, others)) or all(map(same, ones, others))
    )


def alike(one: Any, other: Any) -> bool:
    """Whether two values are of one class and hold the same things."""
    if type(one) is not type(other):
        return False
    if isinstance(one, set | frozenset):
        return bool(one == other)
    held = contents(one)
    return same(one, other) if held is None else all_same(held, contents(other) or [])
