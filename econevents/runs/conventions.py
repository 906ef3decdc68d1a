"""What stands in for roles that a folder does not declare, as none did in release 0.1.0.

This is the one place outside the models that knows their names. Add nothing here for a new model.
"""

from collections.abc import Callable, Iterable, Mapping

from econevents.engine.recording import Columns
from econevents.engine.roles import Position, Sellers, Wages, Wealth
from econevents.runs.roles import ENGINE_TABLES, Roles, TableRole

SELLER_COLUMN = "business"
"""What `Activity` calls a seller's id."""
SELLERS_KEY = "businesses"
"""Where the viewer's route `map` lists the sellers, beside `sellers`."""

_SELLERS = Sellers(
    kinds=("business",),
    paid=("purchase",),
    goods=("sale",),
    outcome="sales",
    group="category",
    note="net of VAT",
)
_POSITIONS = [
    Position(on="map", attributes=("lon", "lat")),
    Position(on="region", attributes=("x_km", "y_km"), group="group", home_of="town"),
]
# A table of one of these names plays the role only if it has the columns that readers need.
_TABLES: Mapping[str, tuple[str, Columns]] = {
    "closures": ("closures", {"edges": str}),
    "conversations": (
        "conversations",
        dict.fromkeys(("conversation", "speaker", "listeners", "text"), str),
    ),
    "decisions": (
        "decisions",
        dict.fromkeys(("agent", "key", "action", "refusal", "problem"), str),
    ),
    "follows": ("follows", {"follower": str, "followed": str, "following": bool}),
    "memories": ("memories", {"agent": str}),
    "posts": ("posts", {"author": str}),
    "price_changes": ("prices", {"business": str, "item": str, "price": float}),
    "rides": ("journeys", {"agent": str, "mode": str, "distance_m": float, "fare": int}),
    "routes": (
        "routes",
        {"kind": str} | dict.fromkeys(("x1", "y1", "x2", "y2", "condition"), float),
    ),
    "stress": ("stress", {"agent": str, "score": str, "value": float, "reason": str}),
    "trips": ("trips", {"agent": str, "origin": int, "destination": int, "arrival": int}),
    "whereabouts": ("whereabouts", {"agent": str, "node": int}),
}
_ACTORS = ("agent", "author", "speaker", "buyer", "giver", "asker", "member", "person", "business")
# The units of a table of one of these names, if it has all of these columns.
_UNITS: Mapping[str, Mapping[str, str]] = {
    "arrivals": {"tourist": "agent", "nights": "count", "daily_budget": "money"},
    "battles": {"town": "agent", "rebels": "count", "soldiers": "count", "loot": "money"},
    "failures": {"firm": "agent", "successor": "agent", "debt": "money"},
    "grants": {"resident": "agent", "amount": "money"},
    "price_changes": {"business": "agent", "price": "money"},
    "rides": {"agent": "agent", "fare": "money"},
}
_STORED_AS = {
    str: ("string", "large_string"),
    int: ("int64",),
    float: ("double", "int64"),
    bool: ("bool",),
}

Schema = Mapping[str, str]


def completed(
    declared: Roles, tables: Iterable[str], schema_of: Callable[[str], Schema | None]
) -> Roles:
    """`schema_of` gives the Arrow type of each of a table's columns, or None if it cannot tell."""
    found = {}
    for name in tables:
        table = declared.tables.get(name, TableRole())
        if name not in ENGINE_TABLES:
            found[name] = table if table.role or table.units else _table(name, schema_of(name))
    return declared.model_copy(
        update={
            "sellers": declared.sellers or [_SELLERS],
            "positions": [*declared.positions, *_POSITIONS],
            "wages": declared.wages or [Wages(paid=("wage",))],
            "wealth": [*declared.wealth, Wealth(attribute="wealth")],
            "tables": found,
        }
    )


def for_bare_tables() -> Roles:
    """For tables that come with no folder."""
    return completed(Roles(), _TABLES, lambda _: None)


def _table(name: str, schema: Schema | None) -> TableRole:
    role, columns = _TABLES.get(name, ("", {}))
    fits = schema is None or all(schema.get(c) in _STORED_AS[kind] for c, kind in columns.items())
    actors = [column for column in _ACTORS if (schema or {}).get(column) in _STORED_AS[str]]
    units = _UNITS.get(name, {})
    has_units = all(
        (schema or {}).get(column) in _STORED_AS[str if unit == "agent" else int]
        for column, unit in units.items()
    )
    return TableRole(
        role=role if role and fits else None,
        names={SELLER_COLUMN: "seller"} if role == "prices" and fits else {},
        units={**dict.fromkeys(actors, "agent"), **(units if has_units else {})},
    )
