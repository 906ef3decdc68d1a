"""The order in which a set is saved, which depends on neither hash seeds nor addresses."""

import dataclasses
from collections.abc import Collection, Mapping
from enum import Enum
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
    return sorted(members, key=lambda member: (_text(member, _DEPTH), seen.get(id(member), -1)))


def _text(value: Any, depth: int) -> str:
    kind = type(value)
    if isinstance(value, Stateful | Account):
        return getattr(value, "id", "")
    if isinstance(value, Enum):
        return f"{kind.__name__}.{value.name}"
    if kind is MethodType:
        return f"{_text(value.__self__, depth)}.{value.__name__}"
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
    texts = [_text(item, depth) for item in items] if depth else []
    return f"{kind.__name__}({', '.join(sorted(texts) if kind in (set, frozenset) else texts)})"
