"""CSV files and Excel workbooks as sheets of cells."""

import csv
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO, StringIO
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError, ParserCreate
from zipfile import BadZipFile, ZipFile

from econevents.engine.errors import InputError
from econevents.engine.packing import size_text
from econevents.tables.cells import (
    MOST_BLANKS,
    MOST_BYTES,
    Cell,
    Line,
    Sheet,
    Unreadable,
    decoded,
    filled,
    tidy,
)

# The first of equals is taken, so in a table of one column a comma belongs to its number.
_DELIMITERS = "\t;,|"
_DAMAGE = (
    BadZipFile,
    EOFError,
    ExpatError,
    LookupError,
    OSError,
    ParseError,
    RuntimeError,
    TypeError,
    ValueError,
    zlib.error,
)


def csv_sheets(data: bytes) -> list[Sheet]:
    """The file as each delimiter splits it. The header will show which is right."""
    lines = StringIO(decoded(data), newline="").readlines()
    if lines and (declared := re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)):
        lines[0], delimiters = "", declared[1]
    else:
        used = [mark for mark in _DELIMITERS[1:] if any(mark in line for line in lines)]
        delimiters = "".join([_DELIMITERS[0], *used])
    return [Sheet(list(_records(lines, mark)), delimiter=mark) for mark in delimiters]


def _records(lines: list[str], delimiter: str) -> Iterator[Line]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for record in reader:
            cells = [tidy(text) for text in record]
            spans_lines = any("\n" in text or "\r" in text for text in record)
            if spans_lines and not _quotes_close(lines[start : reader.line_num], delimiter):
                reason = f"A quote is not closed, and swallows all up to line {reader.line_num}."
                cells = [Unreadable(f"{reason} Close it or remove it.")]
            if filled(cells):
                yield start + 1, cells
            start = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"Line {start + 1} cannot be read ({error}). Look there for a quote that is not closed."
        ) from None


def _quotes_close(lines: list[str], delimiter: str) -> bool:
    # Only here is the reader strict: elsewhere it would refuse a space after a closing quote.
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def xlsx_sheets(data: bytes) -> list[Sheet]:
    """The sheets that are not hidden."""
    from openpyxl import load_workbook

    try:
        _check_size(data)
        # openpyxl warns of styles and drop-down lists that it would lose on saving.
        with warnings.catch_warnings(action="ignore"):
            # Read-only mode passes over pivot tables and charts, which can take minutes to load.
            values, formulas = (
                load_workbook(BytesIO(data), read_only=True, data_only=only, keep_links=False)
                for only in (True, False)
            )
            return [
                Sheet(_lines(sheet, formulas[sheet.title]), name=sheet.title)
                for sheet in values.worksheets
                if sheet.sheet_state == "visible"
            ]
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            "The file is damaged, has a password or is no Excel workbook. Open it, and save it "
            "as 'Excel Workbook (.xlsx)' without a password."
        ) from None


def _check_size(data: bytes) -> None:
    """Read the workbook through without keeping it, for all that would grow in openpyxl."""

    def refuse(name: str, *_: object) -> None:
        raise InputError(
            f"The workbook declares the XML entity {name!r}, and none is allowed. Save it again "
            "from Excel or LibreOffice."
        )

    with ZipFile(BytesIO(data)) as archive:
        if (size := sum(part.file_size for part in archive.infolist())) > MOST_BYTES:
            raise InputError(
                f"The workbook unpacks to {size_text(size)}, over the limit of "
                f"{size_text(MOST_BYTES)}. Save the one sheet as 'CSV UTF-8'."
            )
        for part in archive.infolist():
            parser = ParserCreate()
            parser.EntityDeclHandler = refuse
            # Pictures are no XML, and openpyxl reports broken XML where it matters.
            with archive.open(part) as file, suppress(ExpatError):
                parser.ParseFile(file)


def _check_blanks(count: int, what: str) -> None:
    if count > MOST_BLANKS:
        raise InputError(
            f"{what} make {count:,} blank cells, over the limit of {MOST_BLANKS:,}. Copy the "
            "table alone into a new workbook, or save it as 'CSV UTF-8'."
        )


def _lines(sheet: Any, formulas: Any) -> list[Line]:
    from openpyxl.cell.read_only import EMPTY_CELL
    from openpyxl.utils import get_column_letter

    merges, has_formulas = _outline(sheet)
    # Many programs state a sheet's bounds wrongly.
    sheet.reset_dimensions()
    formulas.reset_dimensions()
    pairs = (
        zip(sheet.rows, formulas.rows, strict=True)
        if has_formulas
        else ((r, r) for r in sheet.rows)
    )
    rows: dict[int, list[Cell]] = {}
    width, stored = 1, 0
    for line, (row, sources) in enumerate(pairs, 1):
        width = max(width, len(row))
        stored += sum(cell is not EMPTY_CELL for cell in row)
        # One formatted cell in a far corner stretches a sheet.
        if (blanks := line * width - stored) > MOST_BLANKS:
            corner = f"{get_column_letter(width)}{line}"
            _check_blanks(blanks, f"The bounds of the sheet {sheet.title!r}, A1:{corner},")
        if filled(cells := list(map(_cell, row, sources))):
            rows[line] = cells
    for cells in rows.values():
        cells.extend([None] * (width - len(cells)))
    # A cell that is merged downward is seen as the value of each of its rows.
    for merged in merges:
        left, right = merged.min_col - 1, min(merged.max_col, width)
        if left < width:
            value = rows[merged.min_row][left] if merged.min_row in rows else None
            _check_blanks(merged.max_row * width - stored, f"Merged cells, such as {merged},")
            for line in range(merged.min_row, merged.max_row + 1):
                cells = rows.setdefault(line, [None] * width)
                cells[left:right] = [value, *[None] * (right - left - 1)]
    return [(line, rows[line]) for line in sorted(rows) if filled(rows[line])]


def _outline(sheet: Any) -> tuple[list[Any], bool]:
    """A sheet's merged ranges, which read-only mode leaves out, and whether it has formulas."""
    from openpyxl.worksheet.cell_range import CellRange

    merges, covered, has_formulas = [], 0, False

    def note(tag: str, attributes: dict[str, str]) -> None:
        nonlocal covered, has_formulas
        if tag == "f" or tag.endswith(":f"):
            has_formulas = True
        elif tag.endswith("mergeCell"):
            merges.append(merged := CellRange(attributes["ref"]))
            covered += merged.size["rows"] * merged.size["columns"] - 1
            _check_blanks(covered, f"Merged cells, such as {merged},")

    parser = ParserCreate()
    parser.StartElementHandler = note
    with sheet._get_source() as file:
        parser.ParseFile(file)
    return merges, has_formulas


def _cell(cell: Any, source: Any) -> Cell:
    # A formula whose result is empty text has the type "str".
    if source.data_type == "f" and cell.value is None and cell.data_type != "str":
        return Unreadable(
            f"Cell {cell.coordinate} is a formula whose result was not saved. Open the workbook "
            "in Excel or LibreOffice, and save it again."
        )
    if cell.data_type == "e" and cell.value != "#N/A":
        return Unreadable(f"Cell {cell.coordinate} holds the error {cell.value}. Correct it.")
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return tidy(cell.value)
