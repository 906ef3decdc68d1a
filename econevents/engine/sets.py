"""The order in which a set is saved, which depends on neither hash seeds nor addresses."""

import dataclasses
from collections.abc import Collection, Mapping
from enum import Enum
from numbers import Number
from types import MethodType
from typing import Any

from econevents.engine.clock import Event
from econevents.engine.ledger import Account
from econevents.engine.state import Stateful

_DEPTH = 6


def in_order(members: Collection[Any], seen: Mapping[int, int]) -> list[Any]:
    """`seen` numbers the values saved so far, by their ids, which tells lookalikes apart."""
    if set(map(type, members)) in ({int}, {str}):
        return sorted(members)
    return sorted(members, key=lambda member: (text_of(member), seen.get(id(member), -1)))


def text_of(value: Any, depth: int = _DEPTH) -> str:
    """Describes a key or a member of a set in the same words in every process."""
    kind = type(value)
    if isinstance(value, Stateful | Account):
        return getattr(value, "id", "")
    if isinstance(value, Enum):
        return f"{kind.__name__}.{value.name}"
    if kind is MethodType:
        return f"{text_of(value.__self__, depth)}.{value.__name__}"
    if kind is Event:
        return f"{value.target.id} {value.number}"
    if dataclasses.is_dataclass(kind):
        items = [getattr(value, field.name, None) for field in dataclasses.fields(kind)]
    elif isinstance(value, dict):
        items = [*value.items()]
    elif isinstance(value, Collection) and not isinstance(value, str | bytes):
        items = [*value] if getattr(value, "ndim", 1) else []
    else:
        return repr(value)
    # Only what can change can hold itself, so only that counts towards the depth.
    depth -= not isinstance(value, tuple | frozenset)
    texts = [text_of(item, depth) for item in items] if depth else []
    return f"{kind.__name__}({', '.join(sorted(texts) if kind in (set, frozenset) else texts)})"


def usual_order(members: Collection[Any], ordered: list[Any]) -> list[int] | None:
    """The order to add them in, where that is needed and enough for a loop to go as it does now.

    Only numbers have the same hashes in every process.
    """
    if not all(map(_is_numeric, ordered)):
        return None
    now = list(members)
    if now == list(set(ordered)) or now != list(set(now)):
        return None
    places = {id(member): place for place, member in enumerate(ordered)}
    return [places[id(member)] for member in now]


def _is_numeric(value: Any) -> bool:
    return all(map(_is_numeric, value)) if isinstance(value, tuple) else isinstance(value, Number)
