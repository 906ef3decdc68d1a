"""What a run says of the user's tables: the columns it used and lacks, and what it assumed."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from multiprocessing import parent_process
from typing import Any

from econevents.tables import Rows

log = logging.getLogger("econevents.notes")

_MOST_NAMED = 12
_INSTEAD = {
    "households": {
        "size": "each household is one person",
        "income": "it follows from the town's usual wage",
        "wealth": "savings are drawn at random",
        "weight": "each row has a weight of 1",
        "latitude": "homes are drawn at random",
        "longitude": "homes are drawn at random",
        "ward": "there is none to group by",
        "id": "a register cannot name the household as an owner",
    },
    "businesses": {
        "staff": "it follows from expected demand",
        "owner": "owners are drawn at random",
        "opening_hours": "they are the category's usual hours",
    },
    "prices": {
        "cost": "it is the bundled list's share of the price, for that category",
        "meals": "a grocery item makes as many as its price buys on the bundled list",
    },
}
_IN_WARDS = {
    "latitude": "homes are drawn at random within each household's ward",
    "longitude": "homes are drawn at random within each household's ward",
    "ward": "a household with no position may live anywhere on the map",
}


def describe(
    table: str,
    rows: Rows[Any],
    parameter: str,
    renamed: Mapping[str, str],
    has_zones: bool = False,
    also_used: Collection[str] = (),
) -> Iterator[str]:
    """Sentences on a table. `parameter` maps its columns, and `renamed` its further ones."""
    used = [
        name if title == name else f"{name} (from {title!r})"
        for name, title in rows.columns.items()
    ]
    used += [name for name in rows.others if name in also_used]
    yield f"Used: {', '.join(used)}."
    given = Counter(name for row in rows.accepted for name in row.value.model_fields_set)
    lacking: dict[str, list[str]] = {}
    assumed = _INSTEAD[table]
    if has_zones and "ward" in rows.columns:
        assumed = assumed | _IN_WARDS
    for name, instead in assumed.items():
        if name not in rows.columns:
            lacking.setdefault(instead, []).append(name)
        elif blanks := len(rows.accepted) - given[name]:
            yield f"{name} is blank in {blanks:,} of {len(rows.accepted):,} rows, where {instead}."
    for instead, names in lacking.items():
        yield f"No {' or '.join(names)}, so {instead}."
    for name, labels in rows.labelled_numbers.items():
        codes = _some([f"{value} ({label!r})" for value, label in labels.items()])
        yield f"In {name}, these labelled values count as numbers: {codes}."
    if others := [name for name in rows.others if name not in also_used]:
        fate = "Not used" if table == "prices" else "Only attributes to group by"
        yield f"{fate}: {_some([renamed.get(name, name) for name in others])}."
    for name, new in renamed.items():
        yield f"The column {name} is kept as {new}, since the results have their own {name}."
    if others and lacking:
        example = next(iter(lacking.values()))[0]
        yield (
            "If it has one that is missing under another name, say so: "
            f"""--set '{parameter}={{"{example}": "YOUR_COLUMN"}}'."""
        )


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


@lru_cache(maxsize=256)
def say_once(text: str) -> None:
    """A study builds the same town many times, here and in its workers."""
    if parent_process() is None:
        log.warning("%s", text)
