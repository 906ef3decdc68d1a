"""Rows written inline: an array of tables in a file of parameters, or a list of dicts."""

import json
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from econevents.engine.errors import InputError
from econevents.engine.parameters import key_path, shown
from econevents.tables.cells import MOST_BLANKS, Line, Sheet, decoded, tidy
from econevents.tables.columns import Column, Schema, snake_case, title_key
from econevents.tables.frames import stored_bytes
from econevents.tables.headers import MISSPELT, Layout, match_columns, title_stem

# Shorter names, such as `lat` and `alt`, have other words among their rearrangements.
_LEAST_REARRANGED = 4


def inline_name(file: str, parameter: str) -> str:
    """No table's file is called this, since it has no suffix at its end."""
    return f"{file}#{parameter}"


def inline_key(name: str) -> str | None:
    """The parameter in a name that `inline_name` made."""
    found = re.search(r"#(\w+)$", name)
    return found[1] if found else None


def inline_bytes(parameter: str, rows: Sequence[Any]) -> bytes:
    if not rows:
        raise InputError(f"{parameter} has no rows. Add some, or leave it out.")
    titles: dict[str, str] = {}
    tidied = [_row(key_path(parameter, index), row, titles) for index, row in enumerate(rows)]
    # Rows that each have keys of their own would make a table of their number squared.
    if len(titles) * len(rows) - sum(map(len, tidied)) > MOST_BLANKS:
        raise InputError(
            f"The rows of {parameter} have {len(titles):,} different keys, which is too many. "
            "A key names a column: give each row the same ones."
        )
    return stored_bytes([*titles.values()], [[row.get(name) for name in titles] for row in tidied])


def _row(where: str, row: Any, titles: dict[str, str]) -> dict[str, Any]:
    """The cells by column. `titles` gains each new column's first spelling."""
    if not isinstance(row, Mapping):
        raise InputError(
            f"A table's rows have keys and values, and this is a list in which {where} is "
            f"{shown(row)}. Write each row as a TOML table, a JSON object or a dict."
        )
    cells = {}
    for title, value in row.items():
        path, name = key_path(where, title), snake_case(str(tidy(str(title)) or ""))
        if not name:
            raise InputError(f"{path} has no name. Give it one, or delete it.")
        if name in cells:
            raise InputError(f"{path} is given twice, in two spellings. Delete one.")
        if isinstance(value, list | tuple | set | Mapping):
            raise InputError(
                f"{path}={shown(value)} cannot be used: a cell holds one number, text or truth "
                "value. Give each value a key of its own."
            )
        cells[name] = value
        titles.setdefault(name, str(title))
    return cells


def inline_layout(parameter: str, data: bytes, schema: Schema[Any]) -> Layout:
    """Rows count from 0. A column that no row has is blank in all, so that errors name a key."""
    stored = json.loads(decoded(data))
    header = [str(tidy(title)) for title in stored["columns"]]
    rows: list[Line] = [(n, list(map(tidy, row))) for n, row in enumerate(stored["data"])]
    try:
        columns = match_columns(dict(enumerate(header)), schema)
    except InputError as error:
        raise type(error)(f"{parameter}: {error}") from None
    extras = {index: title for index, title in enumerate(header) if index not in columns}
    for index, title in extras.items():
        if column := _meant(title, schema):
            own = [position for position, other in columns.items() if other is column]
            having = [(n, cells) for n, cells in rows if cells[index] is not None]
            # In a row that has the column as well, it is something else: `type` beside `category`.
            if having and not any(cells[i] is not None for _, cells in having for i in own):
                n, cells = having[0]
                raise InputError(
                    f"{key_path(key_path(parameter, n), title)}={shown(cells[index])} looks like "
                    f"{header[own[0]] if own else column.name!r}. If it is that, in the same unit, "
                    "give it that name. If not, give it a name that is less alike."
                )
    for column in schema.columns:
        if column not in columns.values() and (column.required or column.name in schema.one_of):
            columns[len(header)] = column
            header.append(column.name)
    sheet = Sheet([(-1, [*header]), *rows])
    return Layout(sheet, 0, columns, {index: snake_case(title) for index, title in extras.items()})


def _meant(title: str, schema: Schema[Any]) -> Column | None:
    """The column of which a key is another name, or a misspelling."""
    stem = title_stem(title)
    near = [title_key(title), *get_close_matches(stem, schema.by_key, 1, MISSPELT)]
    if len(stem) >= _LEAST_REARRANGED:
        near += [name for name in schema.by_key if sorted(name) == sorted(stem)]
    return next((schema.by_key[name] for name in near if name in schema.by_key), None)
