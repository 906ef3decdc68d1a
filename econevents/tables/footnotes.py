"""Lines that are no rows of the table, although their cells might pass for one."""

import math
import re
from typing import Any

from econevents.tables.cells import Cell, Line, Unreadable, as_text, filled, is_missing
from econevents.tables.columns import Schema
from econevents.tables.headers import Layout, named
from econevents.tables.numerals import Number, readings

_WORDS = "(?:sub|grand )?totals?|sum|summe|gesamt|totale|average|mean|median|yhteensä|जम्मा|कुल|योग"
# "Total (3 wards)" and "Ward 3 total", but not "Total Finance".
_TOTAL = re.compile(
    rf"(?:{_WORDS})(?: ?[:(].*| (?:for|of|all|ward) .*)?|subtotal .*|.* (?:sub)?total:?",
    re.IGNORECASE,
)
# Fewer numbers than this add up by chance: households of 1, 2 and 3.
_LEAST_ADDED = 6


def find_strays(layout: Layout, schema: Schema[Any]) -> dict[int, str]:
    """The reason for each such line. Titles above the header need none."""
    lines, header = layout.sheet.lines, layout.sheet.lines[layout.header][1]
    body, names = lines[layout.header + 1 :], named(header, schema)
    width = max([*layout.columns, *layout.extras]) + 1
    # A delimiter may end every row. One that ends only some may have split a cell in two.
    most_cells = max(len(header), min(len(cells) for _, cells in body))
    strays = {
        line: "This looks like a row, but is above the header. Move it below, or delete it."
        for line, cells in lines[: layout.header]
        if len(filled(cells)) >= max(3, len(layout.columns)) and any(map(_numbers, cells))
    }
    for line, cells in body:
        if lost := [cell for cell in cells if isinstance(cell, Unreadable)]:
            strays[line] = lost[0].reason
        elif named([cells[i] for i in layout.columns if i < len(cells)], schema) == names:
            strays[line] = "This repeats the header. Delete it."
        elif filled(cells[width:]) or len(cells) > most_cells:
            strays[line] = _too_long(cells, width, layout.sheet.delimiter)
        elif label := _total_label(cells):
            strays[line] = f"This looks like a row of totals ({label!r}). Delete it."
    rows = [(line, cells) for line, cells in body if line not in strays]
    if _ends_in_sums(rows, layout):
        strays[rows[-1][0]] = "This looks like a row of totals: it sums those above. Delete it."
    return strays


def _numbers(cell: Cell) -> list[Number]:
    if isinstance(cell, str):
        return list(readings(cell).values())
    return [cell] if isinstance(cell, int | float) else []


def _too_long(cells: list[Cell], width: int, delimiter: str) -> str:
    if not delimiter:
        return f"{as_text(filled(cells[width:])[0])!r} has no header. Give it one, or delete it."
    return (
        f"It has {len(cells)} cells, and the header {width}. "
        f"Put quotes around any value that contains {delimiter!r}."
    )


def _total_label(cells: list[Cell]) -> str | None:
    # A business called Total has other words in its row.
    words = [c for c in cells if isinstance(c, str) and not is_missing(c) and not readings(c)]
    is_label = words and words == filled(cells)[:1] and _TOTAL.fullmatch(words[0])
    if is_label and any(map(_numbers, cells)):
        return words[0]
    return None


def _ends_in_sums(rows: list[Line], layout: Layout) -> bool:
    added = 0
    for index in (index for index, column in layout.columns.items() if column.is_number):
        column = [_numbers(cells[index]) if index < len(cells) else [] for _, cells in rows]
        if len(column) < 3 or not column[-1]:
            continue
        above = [numbers for numbers in column[:-1] if numbers]
        sums = [(sum(numbers[style] for numbers in above), column[-1][style]) for style in (0, -1)]
        if not any(math.isclose(total, last, rel_tol=1e-6) for total, last in sums):
            return False
        added += sum(1 for numbers in above if numbers[0] not in (0, column[-1][0]))
    return added >= _LEAST_ADDED
