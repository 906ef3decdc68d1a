"""Turning the lines below a header into instances of a row model."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from econevents.engine.errors import InputError
from econevents.tables.cells import Cell, as_text, is_missing
from econevents.tables.columns import Column, Schema
from econevents.tables.footnotes import find_strays
from econevents.tables.headers import Layout
from econevents.tables.numerals import CURRENCY, ascii_digits, decimal_marks, meanings

T = TypeVar("T")
Extra = dict[str, str | int | float | bool]
Cells = dict[int, Cell]
"""A column's cells, by line."""

# Leading zeros, telephone numbers, and more digits than a float holds.
_CODE = re.compile(r"0\d|\+|\d{16,}$|\d+[eE]\d+$")


@dataclass(frozen=True)
class Row(Generic[T]):
    """`extra` holds the columns that the model does not name, without their blanks."""

    line: int
    value: T
    extra: Extra


@dataclass(frozen=True, order=True)
class Rejected:
    """`line` is as an editor or spreadsheet shows it. Features and DataFrame rows count from 1.

    Inline rows count from 0, as their keys do. `column` is the first at fault, if any one is,
    and `value` its text, if that is a word that is not known.
    """

    line: int
    reason: str
    column: str = field(default="", compare=False)
    value: str = field(default="", compare=False)


class RowError(InputError):
    """Why a row is rejected, with the column at fault."""

    def __init__(self, reason: object, column: str = "", value: str = "") -> None:
        super().__init__(str(reason))
        self.column, self.value = column, value


@dataclass(frozen=True)
class Rows(Generic[T]):
    accepted: list[Row[T]]
    rejected: list[Rejected]
    columns: dict[str, str] = field(default_factory=dict, compare=False)
    """The header under which each of the model's columns was found."""
    others: list[str] = field(default_factory=list, compare=False)
    """The further columns, as `extra` names them."""
    labelled_numbers: dict[str, dict[str, str]] = field(default_factory=dict, compare=False)
    """By column, the values that have a label and were read as numbers all the same."""


def read_rows(layout: Layout, schema: Schema[T], place: Callable[[int], str]) -> Rows[T]:
    """`place` says what the user calls a row."""
    strays = find_strays(layout, schema)
    lines = [row for row in layout.sheet.lines[layout.header + 1 :] if row[0] not in strays]
    cells = {
        index: {line: row[index] if index < len(row) else None for line, row in lines}
        for index in (*layout.columns, *layout.extras)
    }
    labelled = _apply_labels(cells, layout)
    numeric = {index: column for index, column in layout.columns.items() if column.is_number}
    marks = decimal_marks(cell for index in numeric for cell in cells[index].values())
    # Semicolons hint at decimal commas, so points in another column settle nothing.
    if layout.sheet.delimiter == ";" and marks == {"."}:
        marks = set()
    for index, column in numeric.items():
        cells[index] = dict(_numbers(cells[index], column, marks, place))
    extras = {name: _extras(cells[index], marks) for index, name in layout.extras.items()}
    header = layout.sheet.lines[layout.header][1]
    rows = Rows[T](
        accepted=[],
        rejected=[Rejected(*stray) for stray in strays.items()],
        # One that is blank throughout is as good as absent.
        columns={
            column.name: as_text(header[index])
            for index, column in layout.columns.items()
            if any(cell is not None for cell in cells[index].values())
        },
        others=list(layout.extras.values()),
        labelled_numbers=labelled,
    )
    for line, _ in lines:
        given = [(column, cells[index][line]) for index, column in layout.columns.items()]
        try:
            value = _instance(given, schema)
        except RowError as error:
            rows.rejected.append(Rejected(line, str(error), error.column))
        else:
            extra = {name: values[line] for name, values in extras.items() if line in values}
            rows.accepted.append(Row(line, value, extra))
    rows.rejected.sort()
    return rows


def _apply_labels(cells: dict[int, Cells], layout: Layout) -> dict[str, dict[str, str]]:
    """Put labels in place of codes, and give those that a column of numbers goes without."""
    unused = {}
    for index in sorted(cells.keys() & layout.sheet.labels.keys()):
        labels, values = layout.sheet.labels[index], set(cells[index].values()) - {None}
        column = layout.columns.get(index)
        if column and column.is_number:
            if found := {as_text(code): text for code, text in labels.items() if code in values}:
                unused[column.name] = found
        # A further column in which only some values have labels is a count or a scale.
        elif column or values <= labels.keys():
            cells[index] = {line: labels.get(cell, cell) for line, cell in cells[index].items()}
    return unused


def _numbers(
    cells: Cells, column: Column, file: set[str], place: Callable[[int], str]
) -> Iterator[tuple[int, Cell]]:
    """The cells, with numbers in place of the text that spells one."""
    marks, currencies = decimal_marks(cells.values()), set()
    for line, cell in cells.items():
        if not isinstance(cell, str) or not (found := meanings(cell, marks, file, column.most)):
            yield line, cell
            continue
        where = f"In {place(line)}, {column.name} {cell!r}"
        if len(found) > 1:
            raise InputError(
                f"{where} could be {found[1]} or {found[0]}, and the other numbers do not settle "
                f"it. Write the column without thousands separators ({found[1]}), or with four "
                f"decimals ({found[0]:.4f})."
            )
        currencies |= {sign.rstrip(".") for sign in CURRENCY.findall(cell)}
        if len(currencies) > 1:
            raise InputError(f"{where} has another currency than those above. Convert it.")
        yield line, found[0]


def _extras(cells: Cells, file: set[str]) -> Mapping[int, str | int | float | bool]:
    """A column that nobody described: truth values or numbers if all its cells plainly are."""
    texts = {line: as_text(cell) for line, cell in cells.items() if not is_missing(cell)}
    if {text.casefold() for text in texts.values()} <= {"true", "false"}:
        return {line: text.casefold() == "true" for line, text in texts.items()}
    marks, numbers = decimal_marks(cells.values()), {}
    for line, text in texts.items():
        cell = cells[line]
        if isinstance(cell, float) and math.isfinite(cell):
            numbers[line] = cell
            continue
        found = meanings(text, marks, file, math.inf)
        if len(found) != 1 or _CODE.match(ascii_digits(text)) or CURRENCY.search(text):
            return _one_spelling(texts)
        numbers[line] = found[0]
    kind = int if all(float(number).is_integer() for number in numbers.values()) else float
    return {line: kind(number) for line, number in numbers.items()}


def _one_spelling(texts: dict[int, str]) -> dict[int, str]:
    """Results are grouped by these values, so "Tenant" joins the commoner "tenant"."""
    usual = {text.casefold(): text for text, _ in reversed(Counter(texts.values()).most_common())}
    return {line: usual[text.casefold()] for line, text in texts.items()}


def _instance(given: list[tuple[Column, Cell]], schema: Schema[T]) -> T:
    values: dict[str, Any] = {}
    faults: dict[str, str] = {}
    for column, cell in given:
        # "NA" is a blank only where a blank may be: a business can be called that.
        if is_missing(cell) and (column.nullable or not column.required):
            if column.required:
                values[column.aliases[0]] = None
        elif fault := _fault(column, cell):
            faults[column.name] = f"{column.name} {fault}"
        else:
            values[column.aliases[0]] = as_text(cell) if column.is_text else cell
    if schema.one_of and all(is_missing(c) for column, c in given if column.name in schema.one_of):
        faults[""] = f"It has none of {', '.join(schema.one_of)}. Fill one in, or delete the row."
    if faults:
        raise RowError(" ".join(faults.values()), next(iter(faults)))
    try:
        return schema.adapter.validate_python(values)
    except ValidationError as error:
        errors = error.errors()
        first = str(errors[0]["loc"][0]) if errors[0]["loc"] else ""
        raise RowError(" ".join(map(_reason, errors)), first) from None


def _fault(column: Column, cell: Cell) -> str | None:
    if cell is None:
        return "is blank. Give it a value."
    if isinstance(cell, date | time | timedelta) and not column.is_time:
        return (
            f"is the date or time {as_text(cell)}, which Excel may have made of what was typed. "
            f"Format the cell as {'a number' if column.is_number else 'text'}, and type it again."
        )
    if column.is_number and (
        isinstance(cell, bool) or not isinstance(cell, int | float) or not math.isfinite(cell)
    ):
        return f"{cell!r} is not a number. Write digits alone, such as 1234.5."
    return None


def _reason(error: Mapping[str, Any]) -> str:
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
    if error["type"] == "int_from_float":
        message = "should be a whole number"
    return f"{error['loc'][0]} {error['input']!r} {message}." if error["loc"] else f"{message}."
