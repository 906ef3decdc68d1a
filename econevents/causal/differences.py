"""In words, how two worlds differ that ought to be the same."""

import math
from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any

import numpy as np

from econevents.causal.snapshots import snapshot, unpack
from econevents.engine.census import census
from econevents.engine.driver import Driver
from econevents.engine.measuring import labelled, measure
from econevents.engine.parameters import shown
from econevents.engine.world import World

_MOST_NAMED = 3
_BOOKKEEPING = {
    "time": "the time",
    "currency": "the currency",
    "parts": "the parts",
    "events": "the pending events",
    "accounts": "the accounts",
    "postings": "the count of postings",
    "counts": "the totals",
    "issued": "the money issued",
    "pulse": "the pulse",
    "wakeups": "the wake-ups to come",
    "chain": "the digest",
    "unhashed": "the rows of the open pulse",
}


def is_same(a: Any, b: Any, near: float) -> bool:
    """Equal, but that floats need only be so `near`, relatively."""
    if isinstance(a, float) and isinstance(b, float):
        both_nan = math.isnan(a) and math.isnan(b)
        return both_nan or math.isclose(a, b, rel_tol=near, abs_tol=near)
    if a == b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(is_same(a[key], b[key], near) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        # A checkpoint numbers shared values, so one real difference shifts all later numbers.
        return a[:1] == b[:1] == ["same"] or (
            len(a) == len(b) and all(map(is_same, a, b, repeat(near)))
        )
    return False


def in_state(first: World, second: World, near: float) -> list[str]:
    """The first few fields that differ, by name."""
    a, b = (unpack(snapshot(world), "in memory") for world in (first, second))
    found = list(_in_members(a["members"], b["members"], near))
    found += [what for key, what in _BOOKKEEPING.items() if not is_same(a[key], b[key], near)]
    draws = [{k: dict(v) for k, v in state["draws"].items() if v} for state in (a, b)]
    found += ["the luck drawn in this pulse"] * (draws[0] != draws[1])
    return found[:_MOST_NAMED]


def _in_members(first: list[Any], second: list[Any], near: float) -> Iterator[str]:
    if [row[:3] for row in first] != [row[:3] for row in second]:
        yield "the agents"
        return
    named = set()
    for (name, kind, _, scheduled, ours), (*_, theirs_scheduled, theirs) in zip(
        first, second, strict=True
    ):
        if ours != theirs:
            for field in ours | theirs:
                if (kind, field) not in named and not is_same(
                    ours.get(field), theirs.get(field), near
                ):
                    named.add((kind or name, field))
                    yield f"{name}.{field}{_values(ours.get(field), theirs.get(field))}"
        if scheduled != theirs_scheduled and not named:
            named.add((name, ""))
            yield f"the events that {name} has scheduled"


def _values(a: Any, b: Any) -> str:
    return "" if list in (type(a), type(b)) else f" ({shown(a)} against {shown(b)})"


def in_rows(first: World, second: World, starts: Mapping[str, int], near: float) -> str | None:
    """The first row that differs. Those of `first` count from `starts`; `second` has no others."""
    records = Driver(first).records
    for name in sorted(records, key=lambda name: (not records[name].hashed, name == "pulses")):
        ours = records[name].cells[starts.get(name, 0) :]
        theirs = Driver(second).records[name].cells
        if ours == theirs:
            continue
        columns = records[name].columns
        for at in range(0, max(len(ours), len(theirs)), len(columns)):
            rows = [cells[at : at + len(columns)] for cells in (ours, theirs)]
            if not is_same(rows[0], rows[1], near):
                a, b = (dict(zip(columns, row, strict=False)) or "nothing" for row in rows)
                return f"the table {name} has {a} against {b}"
    return None


def in_readings(first: World, second: World, near: float) -> str | None:
    """The first metric, attribute or outcome that differs."""
    if found := in_values(labelled(measure(first)), labelled(measure(second)), near):
        return f"the metric {found}"
    ours, theirs = census(first), census(second)
    pairs = list(zip(ours.rows, theirs.rows, strict=False))
    for a, b in zip(ours.crowds, theirs.crowds, strict=False):
        pairs += _unlike_members(a, b)
    for a, b in pairs:
        if a != b and (found := in_values(a, b, near)):
            return f"for {a['agent']}, {found}"
    return None


def _unlike_members(first: dict[str, Any], second: dict[str, Any]) -> list[tuple[Any, Any]]:
    """The rows of the members of two crowds that are not plainly equal."""
    if first["agent"] != second["agent"]:
        a, b = ({"agent": str(row["agent"]), "size": row["agent"].size} for row in (first, second))
        return [(a, b)]
    differs = np.zeros(first["agent"].size, bool)
    for name in {*first, *second} - {"agent"}:
        x, y = first.get(name), second.get(name)
        differs |= (x != y) & ((x == x) | (y == y))  # NaN equals nothing
    return [(_member(first, place), _member(second, place)) for place in np.flatnonzero(differs)]


def _member(crowd: dict[str, Any], place: Any) -> dict[str, Any]:
    own = {name: each[place].item() for name, each in crowd.items() if type(each) is np.ndarray}
    return crowd | own | {"agent": crowd["agent"].text(place)}


def in_values(first: Mapping[str, Any], second: Mapping[str, Any], near: float) -> str | None:
    for name in {**first, **second}:
        if not is_same(a := first.get(name), b := second.get(name), near):
            return f"{name} is {shown(a)} against {shown(b)}"
    return None
