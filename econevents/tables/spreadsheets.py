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
            values = load_workbook(BytesIO(data), data_only=True)
            formulas = load_workbook(BytesIO(data))
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            "The file is damaged, has a password or is no Excel workbook. Open it, and save it "
            "as 'Excel Workbook (.xlsx)' without a password."
        ) from None
    return [
        Sheet(_lines(sheet, formulas[sheet.title]), name=sheet.title)
        for sheet in values.worksheets
        if sheet.sheet_state == "visible"
    ]


def _check_size(data: bytes) -> None:
    """Read the workbook through without keeping it, for all that would grow in openpyxl."""
    from openpyxl.worksheet.cell_range import CellRange

    covered = 0

    def refuse(name: str, *_: object) -> None:
        raise InputError(
            f"The workbook declares the XML entity {name!r}, and none is allowed. Save it again "
            "from Excel or LibreOffice."
        )

    def count(tag: str, attributes: dict[str, str]) -> None:
        nonlocal covered
        if tag.endswith(("mergeCell", "hyperlink")) and "ref" in attributes:
            size = CellRange(attributes["ref"]).size
            covered += size["rows"] * size["columns"] - 1
            _check_blanks(covered, f"Merged or linked cells, such as {attributes['ref']},")

    with ZipFile(BytesIO(data)) as archive:
        if (size := sum(part.file_size for part in archive.infolist())) > MOST_BYTES:
            raise InputError(
                f"The workbook unpacks to {size_text(size)}, over the limit of "
                f"{size_text(MOST_BYTES)}. Save the one sheet as 'CSV UTF-8'."
            )
        for part in archive.infolist():
            parser = ParserCreate()
            parser.EntityDeclHandler, parser.StartElementHandler = refuse, count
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
    # One formatted cell in a far corner stretches a sheet.
    blanks = sheet.max_row * sheet.max_column - len(sheet._cells)
    _check_blanks(blanks, f"The bounds of the sheet {sheet.title!r}, {sheet.dimensions},")
    rows = [
        [_cell(cell, source) for cell, source in zip(*pair, strict=True)]
        for pair in zip(sheet.iter_rows(), formulas.iter_rows(), strict=True)
    ]
    # A cell that is merged downward is seen as the value of each of its rows.
    for merged in sheet.merged_cells.ranges:
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return [(line, cells) for line, cells in enumerate(rows, 1) if filled(cells)]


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
