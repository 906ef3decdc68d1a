"""The values that a scenario's code can reach outside the world, each under a name."""

import datetime
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any

from econevents.engine.contents import ATOMS, branches, contents
from econevents.engine.inputs import Input
from econevents.engine.sets import text_of
from econevents.engine.state import Stateful

_SIMPLE = (datetime.date, datetime.timedelta, Decimal, Fraction, complex)
_LONGEST_NAME = 200


class Constants:
    """Names such as `jobs:BAKER` or `jobs:TRADES['bread']`, by which a restore finds them again."""

    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        """By the id of the value."""
        self.values: dict[str, Any] = {}
        self.texts: dict[str, str] = {}

    def add(self, name: str, value: Any) -> None:
        if type(value) is str:
            self.texts.setdefault(value, value)
        elif isinstance(value, _SIMPLE) or contents(value) is not None:
            while self.values.setdefault(name, value) is not value:
                name += "'"
            self.names.setdefault(id(value), name)

    def with_parameters(self, params: Mapping[str, Any]) -> "Constants":
        both = Constants()
        both.names, both.values, both.texts = dict(self.names), dict(self.values), self.texts
        roots = [(f"params:{k}", v) for k, v in params.items() if type(v) not in ATOMS]
        for name, value in within(roots):
            both.add(name, value)
        return both

    def find(self, names: Iterable[str]) -> dict[str, Any]:
        """Those that still exist. One that has moved to another file is known by its own name."""
        found = {name: self.values.get(name) for name in names}
        if lost := {name.partition(":")[2]: name for name in found if name not in self.values}:
            for name, value in reversed(self.values.items()):
                if (own := name.partition(":")[2]) in lost:
                    found[lost[own]] = value
        return {name: value for name, value in found.items() if value is not None}


def shown(name: str) -> str:
    """A constant as its own module writes it."""
    return name.partition(":")[2]


def is_opaque(value: object) -> bool:
    return isinstance(value, Stateful | Enum | Input)


def named_branches(name: str, value: Any, count: int) -> Iterator[tuple[str, Any]]:
    """The values inside one, with their names. `count` shortens those of a long chain."""
    stem = name if len(name) < _LONGEST_NAME else f"{name[: _LONGEST_NAME // 2]}…{count}"
    for how, key, each in branches(value):
        if how == "attribute":
            yield f"{stem}.{key}", each
        else:
            yield f"{stem}[{text_of(key)}]" if how == "item" else f"{stem}{{{text_of(key)}}}", each


def within(roots: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """These values and all that they hold, each once."""
    waiting, seen = deque(roots), set()
    while waiting:
        name, value = waiting.popleft()
        if id(value) not in seen and not is_opaque(value):
            seen.add(id(value))
            yield name, value
            waiting += named_branches(name, value, len(seen))


def is_frozen(value: Any) -> bool:
    """Whether the value itself cannot be changed in place, whatever it holds."""
    if options := getattr(type(value), "__dataclass_params__", None):
        return bool(options.frozen)
    return isinstance(value, tuple | frozenset) or contents(value) is None
