"""The one kind of cache that is saved: a scenario's own, that has an object in common with a field.

Computed again, it might hold a copy, and a change through the field would no longer reach it.
"""

import inspect
import zlib
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any

from econevents.engine.constants import within
from econevents.engine.contents import attributes_of
from econevents.engine.declarations import derived
from econevents.engine.state import Stateful
from econevents.engine.surroundings import Surroundings


def filled(members: Iterable[Stateful], around: Surroundings) -> Iterator[tuple[int, str, Any]]:
    """The scenario's own caches that have a value: the member's place, the name and the value."""
    own: dict[type, list[str]] = {}
    for place, member in enumerate(members):
        if (cls := type(member)) not in own:
            own[cls] = [
                name
                for base in cls.__mro__
                for name, each in vars(base).items()
                if isinstance(each, derived) and around.owns(base.__module__)
            ]
        if own[cls] and member._only_fields() is None:
            values = attributes_of(member)
            yield from ((place, name, values[name]) for name in own[cls] if name in values)


def shares(value: Any, saved_ids: set[int]) -> bool:
    return any(id(each) in saved_ids for _, each in within([("", value)]))


def edition(member: Stateful, name: str) -> int | None:
    """Differs once the method has been edited, when what it gave before is of no more use."""
    method = inspect.getattr_static(type(member), name, None)
    code = getattr(method.func, "__code__", None) if isinstance(method, derived) else None
    return code and zlib.crc32(_text(code).encode())


def _text(code: CodeType) -> str:
    values = [
        _text(each) if isinstance(each, CodeType) else repr(each)
        for each in code.co_consts
        if not isinstance(each, frozenset)  # whose order varies
    ]
    return f"{code.co_code.hex()}{code.co_names}{values}"
