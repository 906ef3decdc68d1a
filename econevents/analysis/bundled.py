"""The bundled parts' tables that reports and the viewer show.

A scenario may give one of these names to a table of its own. Its columns tell the two apart.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pyarrow.parquet as pq

from econevents.engine.recording import Columns
from econevents.runs.reading import Run

# The columns that readers cannot do without.
TABLES: Mapping[str, Columns] = {
    "closures": {"edges": str},
    "conversations": dict.fromkeys(("conversation", "speaker", "listeners", "text"), str),
    "decisions": dict.fromkeys(("agent", "key", "action", "refusal", "problem"), str),
    "follows": {"follower": str, "followed": str, "following": bool},
    "memories": {"agent": str},
    "opinions": {"member": str},
    "posts": {"author": str},
    "price_changes": {"business": str, "item": str, "price": float},
    "remarks": {"speaker": str},
    "rides": {"agent": str, "mode": str, "distance_m": float, "fare": int},
    "routes": {"kind": str} | dict.fromkeys(("x1", "y1", "x2", "y2", "condition"), float),
    "stress": {"agent": str, "score": str, "value": float, "reason": str},
    "trips": {"agent": str, "origin": int, "destination": int, "arrival": int},
    "whereabouts": {"agent": str, "node": int},
}
_STORED_AS = {
    str: ("string", "large_string"),
    int: ("int64",),
    float: ("double", "int64"),
    bool: ("bool",),
}


def is_namesake(name: str, files: Iterable[Path]) -> bool:
    """Whether the table in these files has a bundled table's name, but not its columns."""
    if name not in TABLES or (file := next(iter(files), None)) is None:
        return False
    try:
        schema = pq.read_schema(file)
    except (OSError, ValueError):
        return False  # damaged, as its reader will say
    found = {field.name: str(field.type) for field in schema}
    return any(found.get(column) not in _STORED_AS[kind] for column, kind in TABLES[name].items())


def has_bundled(run: Run, name: str) -> bool:
    """Whether a run has the bundled table of this name."""
    files = (run.path / "tables" / name).glob("[!.]*.parquet")
    return name in run.table_names() and not is_namesake(name, files)
