"""A square table whose rows and columns have the same codes, such as a social accounting matrix."""

import math
from collections import Counter
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from econevents.engine.errors import InputError
from econevents.tables.cells import Cell, Line, Sheet, Unreadable, as_text, is_missing
from econevents.tables.numerals import decimal_marks, meanings, readings
from econevents.tables.table import Table

_SEARCHED = 12
_FEWEST = 3
_TOTALS = {"total", "totals", "sum", "grand total"}
_LARGEST = 1e30


class Matrix(NamedTuple):
    codes: list[str]
    cells: NDArray[np.float64]


class _Layout(NamedTuple):
    matches: int
    header: list[Cell]
    lines: list[Line]
    labels: int


def read_matrix(table: Table) -> Matrix:
    """Its columns are put in the order of its rows. Totals are left out, and blanks are zero."""
    layout = max(_layouts(table._format()[0](table.data)), key=lambda each: each.matches)
    if layout.matches < _FEWEST:
        raise InputError(
            "It is no matrix. A column on the left must give each account a code, and the header "
            "must have the same codes. In a DataFrame, give the index a name."
        )
    header = [_code(cell) for cell in layout.header]
    rows = [
        (line, cells + [None] * (len(header) - len(cells)))
        for line, cells in layout.lines
        if _is_account(cells, layout.labels, header)
    ]
    for line, cells in rows:
        if isinstance(cells[0], Unreadable):
            raise InputError(f"{table._place(line)}: {cells[0].reason}")
        if cells[layout.labels] is None:
            raise InputError(f"{table._place(line)} has no code. Give it one, or delete it.")
    codes = [as_text(cells[layout.labels]) for _, cells in rows]
    places = [place for place in range(layout.labels + 1, len(header)) if header[place]]
    own = {code.casefold() for code in codes}
    places = [
        place
        for place in places
        if header[place] in own
        or (header[place] not in _TOTALS and any(_is_amount(cells[place]) for _, cells in rows))
    ]
    _require_square([code.casefold() for code in codes], [header[place] for place in places])
    places = [header.index(code.casefold(), layout.labels + 1) for code in codes]
    marks = decimal_marks(cells[place] for _, cells in rows for place in places)
    numbers = [
        [
            _number(cells[place], marks, f"{table._place(line)}, column {code}")
            for place, code in zip(places, codes, strict=True)
        ]
        for line, cells in rows
    ]
    return Matrix(codes, np.array(numbers))


def _code(cell: Cell) -> str:
    return as_text(cell).casefold()


def _is_amount(cell: Cell) -> bool:
    return isinstance(cell, int | float) or (isinstance(cell, str) and bool(readings(cell)))


def _layouts(sheets: list[Sheet]) -> list[_Layout]:
    found = [_Layout(0, [], [], 0)]
    for sheet, top, labels in product(sheets, range(_SEARCHED), range(_SEARCHED)):
        if lines := sheet.lines[top + 1 :]:
            header = sheet.lines[top][1]
            down = {_code(cells[labels]) for _, cells in lines if len(cells) > labels}
            across = {_code(cell) for cell in header[labels + 1 :]} - {"", *_TOTALS}
            found.append(_Layout(len(down & across), header, lines, labels))
    return found


def _is_account(cells: list[Cell], labels: int, header: list[str]) -> bool:
    """It is no total, and no note beneath the table."""
    if any(_code(cell) in _TOTALS for cell in cells[: labels + 1]):
        return False
    code = _code(cells[labels]) if len(cells) > labels else ""
    has_values = any(cell is not None for cell in cells[labels + 1 :])
    return has_values or isinstance(cells[0], Unreadable) or bool(code and code in header)


def _require_square(rows: list[str], columns: list[str]) -> None:
    for side, codes, other, others in (
        ("row", rows, "column", columns),
        ("column", columns, "row", rows),
    ):
        for code, count in Counter(codes).items():
            if count > 1:
                raise InputError(f"It has {count} {side}s for {code!r}. Give each its own code.")
            if code not in others:
                raise InputError(
                    f"It has a {side} for {code!r}, but no {other}. Add that, or delete the {side}."
                )


def _number(cell: Cell, marks: set[str], where: str) -> float:
    if isinstance(cell, Unreadable):
        raise InputError(f"{where}: {cell.reason}")
    if is_missing(cell):
        return 0.0
    if isinstance(cell, str):
        # Accountants write a negative amount in brackets.
        text = f"-{cell[1:-1]}" if cell[0] + cell[-1] == "()" else cell
        values = meanings(text, marks, marks, math.inf)
    else:
        values = [cell] if isinstance(cell, int | float) and not isinstance(cell, bool) else []
    if len(values) > 1:
        raise InputError(f"{where}: {cell} has two readings. Save it with no thousands separators.")
    if not values or abs(values[0]) > _LARGEST:
        raise InputError(f"{where}: {as_text(cell)!r} is no amount. Write a number, or nothing.")
    return float(values[0])
