"""Finding the header among sheets and title rows, and matching it to the columns."""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from statistics import mode
from typing import Any

from econevents.engine.errors import InputError
from econevents.tables.cells import Cell, Sheet, as_text, filled
from econevents.tables.columns import Column, ColumnError, Schema, key, snake_case, title_key

_SEARCHED_ROWS = 100
# Above the likeness of "health" to "wealth", and below that of "incme" to "income".
MISSPELT = 0.85


@dataclass(frozen=True)
class Layout:
    """`header` is an index into the sheet's lines. The columns are listed by their position."""

    sheet: Sheet
    header: int
    columns: dict[int, Column]
    extras: dict[int, str]


def find_layout(sheets: list[Sheet], schema: Schema[Any]) -> Layout:
    found = [(sheet, _header(sheet, schema)) for sheet in sheets if sheet.lines]
    if not found:
        raise InputError("The table is empty. Give a header, and rows below it.")
    fitting = [
        (sheet, header)
        for sheet, header in found
        if sheet.name and sheet.lines[header + 1 :] and not _lacking(sheet.lines[header][1], schema)
    ]
    if len(fitting) > 1:
        raise InputError(
            f"The sheets {_listed([sheet.name for sheet, _ in fitting], 'and')} each have the "
            "columns. Hide all but one, or save that one as a file of its own."
        )
    sheet, header = max(fitting or found, key=lambda one: _fit(one[0].lines[one[1]][1], schema))
    if not named(sheet.lines[header][1], schema):
        sheet, header = _likely_header([sheet for sheet, _ in found])
    cells = sheet.lines[header][1]
    titles = {index: as_text(cell) for index, cell in enumerate(cells) if cell is not None}
    columns = match_columns(titles, schema)
    others = {index: title for index, title in titles.items() if index not in columns}
    if lacking := _lacking(cells, schema):
        raise _no_column(lacking, list(titles.values()), list(others.values()))
    absent = [
        c for c in schema.columns if c not in columns.values() and c.name not in schema.titles
    ]
    _check_spelling(list(others.values()), absent)
    if not sheet.lines[header + 1 :]:
        raise InputError("There are no rows below the header. Add some.")
    return Layout(sheet, header, columns, {i: snake_case(title) for i, title in others.items()})


def named(cells: list[Cell], schema: Schema[Any]) -> set[str]:
    """The columns that these cells would name, as a header."""
    keys = (title_key(cell) for cell in cells if isinstance(cell, str))
    return {schema.by_key[found].name for found in keys if found in schema.by_key}


def title_stem(title: str) -> str:
    """The key of what comes before any remark in brackets."""
    return key(re.split(r"[(\[]", title)[0])


def _fit(cells: list[Cell], schema: Schema[Any]) -> tuple[int, int]:
    return len(named(cells, schema)), len(filled(cells))


def _header(sheet: Sheet, schema: Schema[Any]) -> int:
    fits = [_fit(cells, schema) for _, cells in sheet.lines[:_SEARCHED_ROWS]]
    return fits.index(max(fits))


def _likely_header(sheets: list[Sheet]) -> tuple[Sheet, int]:
    """For the error, when no row names a column. The widest row may be a list that was split."""
    widths = [[len(filled(cells)) for _, cells in one.lines[:_SEARCHED_ROWS]] for one in sheets]
    split = [[width for width in each if width > 1] for each in widths]
    best = max(range(len(sheets)), key=lambda n: (len(split[n]), sum(split[n])))
    usual = mode(split[best] or [1])
    return sheets[best], next(n for n, width in enumerate(widths[best]) if width >= usual)


def _lacking(cells: list[Cell], schema: Schema[Any]) -> list[list[str]]:
    """The needs that a header leaves unmet. Any one of a need's names would meet it."""
    needs = [[column.name] for column in schema.columns if column.required]
    if schema.one_of or not needs:
        needs.append(list(schema.one_of) or [column.name for column in schema.columns])
    present = named(cells, schema)
    return [need for need in needs if present.isdisjoint(need)]


def match_columns(titles: dict[int, str], schema: Schema[Any]) -> dict[int, Column]:
    for title, count in Counter(map(snake_case, titles.values())).items():
        if count > 1:
            raise InputError(f"{count} columns are called {title!r}. Rename or delete all but one.")
    columns: dict[int, Column] = {}
    for column in schema.columns:
        fits = [i for i, title in titles.items() if schema.by_key.get(title_key(title)) is column]
        # Beside `category`, a column called `type` is something else.
        own = schema.titles.get(column.name)
        exact = [
            i for i in fits if (key if own else title_key)(titles[i]) == key(own or column.name)
        ]
        fits = exact or fits
        if own and not fits:
            raise _no_column([[own]], list(titles.values()), list(titles.values()))
        if len(fits) > 1:
            raise ColumnError(
                f"The columns {_listed([titles[index] for index in fits], 'and')} could each be "
                f"{column.name!r}. Give that name to the right one alone."
            )
        columns |= dict.fromkeys(fits, column)
    return columns


def _no_column(lacking: list[list[str]], titles: list[str], others: list[str]) -> InputError:
    spare = {key(title): title for title in others}
    faults = []
    for need in lacking:
        nearest = [spare[near] for name in need for near in get_close_matches(key(name), spare, 1)]
        hint = f" (the nearest is {nearest[0]!r})" if nearest else ""
        faults.append(f"no column {_listed(need, 'or')}{hint}")
    shown = _listed([title[:40] for title in titles[:30]], "and")
    return ColumnError(
        f"There is {', and '.join(faults)}. The header seems to be {shown}. "
        "Rename a column, or add one."
    )


def _check_spelling(others: list[str], absent: list[Column]) -> None:
    """An optional column under nearly its name would otherwise be passed over in silence."""
    names = {key(column.name): column.name for column in absent}
    for title in others:
        for near in get_close_matches(title_stem(title), names, 1, MISSPELT):
            raise ColumnError(
                f"The column {title!r} looks like {names[near]!r}. If it is that, in the same "
                "unit, give it that name. If not, give it a name that is less alike."
            )


def _listed(names: list[str], word: str) -> str:
    *first, last = map(repr, names)
    return f"{', '.join(first)} {word} {last}" if first else last
