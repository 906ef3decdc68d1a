"""What a table's columns can hold, and the roles that a table can play."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from econevents.engine.errors import ScenarioError
from econevents.engine.recording import Columns

ColumnUnit = Literal["money", "share", "count", "agent"]
_TYPES: Mapping[object, type] = {
    **{kind: kind for kind in (int, float, str, bool)},
    "money": int,
    "share": float,
    "count": int,
    "agent": str,
}
TABLE_ROLES: Mapping[str, Columns] = {
    "prices": {"seller": str, "item": str, "price": int},
    "trips": {"agent": str, "origin": int, "destination": int, "distance_m": float, "arrival": int},
    "journeys": {"agent": str, "mode": str, "distance_m": float, "fare": int},
    "whereabouts": {"agent": str, "node": int},
    "notes": {"subject": str, "note": str},
    "closures": {"edges": str},
    "payouts": {"recipient": str, "amount": int},
    "routes": {"kind": str} | dict.fromkeys(("x1", "y1", "x2", "y2", "condition"), float),
    "follows": {"follower": str, "followed": str, "following": bool},
    "posts": {"post": str, "author": str, "topic": str, "sentiment": float}
    | dict.fromkeys(("text", "about", "origin"), str),
    "conversations": dict.fromkeys(("conversation", "speaker", "listeners", "text"), str),
    "memories": {"agent": str, "text": str, "importance": float},
    "stress": {"agent": str, "score": str, "value": float, "reason": str},
    "decisions": dict.fromkeys(
        ("agent", "model", "key", "action", "arguments", "refusal", "problem"), str
    ),
}
"""For each role, what a table's first columns must hold, whatever it calls them."""


@dataclass(frozen=True)
class RecordColumns:
    """A table as a part declares it. One that is not `hashed` stays out of the digest."""

    declared: Mapping[str, type | ColumnUnit]
    role: str | None = None
    hashed: bool = True

    def __post_init__(self) -> None:
        kinds = self.declared.values()
        if "time" in self.declared or not all(kind in list(_TYPES) for kind in kinds):
            raise ScenarioError(
                "A record's columns are int, float, str or bool, or one of the units 'money', "
                "'share', 'count' and 'agent'. It adds `time` itself."
            )
        if self.role is None:
            return
        if self.role not in TABLE_ROLES:
            raise ScenarioError(f"A table's role is one of {list(TABLE_ROLES)}, not {self.role!r}.")
        wanted = TABLE_ROLES[self.role]
        if [*self.columns.values()][: len(wanted)] != [*wanted.values()]:
            order = ", ".join(f"{name} ({kind.__name__})" for name, kind in wanted.items())
            raise ScenarioError(f"A table of {self.role} begins with columns for: {order}.")

    @property
    def columns(self) -> Columns:
        return {name: _TYPES[kind] for name, kind in self.declared.items()}

    @property
    def units(self) -> dict[str, str]:
        return {name: kind for name, kind in self.declared.items() if isinstance(kind, str)}
