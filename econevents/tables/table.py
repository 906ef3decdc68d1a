"""A table as a parameter: a file in one of several formats, a DataFrame, or rows written inline."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

from econevents.engine.errors import InputError
from econevents.engine.inputs import Input
from econevents.engine.packing import size_text
from econevents.tables.cells import MOST_BYTES, Sheet
from econevents.tables.columns import Schema, Titles
from econevents.tables.datasets import parquet_sheets, spss_sheets, stata_sheets
from econevents.tables.frames import FRAME_NAME, frame_bytes, json_sheets
from econevents.tables.headers import find_layout
from econevents.tables.inline import inline_bytes, inline_key, inline_layout, inline_name
from econevents.tables.rows import Rejected, Rows, read_rows
from econevents.tables.spreadsheets import csv_sheets, xlsx_sheets

T = TypeVar("T")

_MOST_LISTED = 20
_MOST_PLACES = 5
# For each suffix, its reader and what its user calls a row.
_FORMATS: dict[str, tuple[Callable[[bytes], list[Sheet]], str]] = {
    ".csv": (csv_sheets, "line"),
    ".tsv": (csv_sheets, "line"),
    ".txt": (csv_sheets, "line"),
    ".xlsx": (xlsx_sheets, "row"),
    ".dta": (stata_sheets, "row"),
    ".sav": (spss_sheets, "row"),
    ".parquet": (parquet_sheets, "row"),
    ".geojson": (json_sheets, "feature"),
    ".json": (json_sheets, "feature"),
}


class Table(Input):
    """A user's table. Declare one as `banks: ee.Table | None = ee.param(None)`.

    Describe a row with a dataclass or a pydantic model, whose fields are the columns. A field
    with a default is an optional column, and pydantic's `AliasChoices` gives it other names.
    """

    @classmethod
    def load(cls, source: Any, params: Mapping[str, Any]) -> Self:
        return cls._load_as("rows", source, params)

    @classmethod
    def _load_as(cls, key: str, source: Any, params: Mapping[str, Any]) -> Self:
        if isinstance(source, list | tuple):
            return cls._inline(key, source)
        if not isinstance(source, str | PathLike):
            return cls(FRAME_NAME, frame_bytes(source))
        path = Path(source).expanduser()
        with suppress(OSError):  # Reading it names the cause.
            if (size := path.stat().st_size) > MOST_BYTES:
                raise InputError(
                    f"{path} is {size_text(size)}, over the limit of {size_text(MOST_BYTES)} for "
                    "a table. Delete the columns or rows that you do not need."
                )
        file = Input.load(path, params)
        _file_format(file.name)
        return cls(file.name, file.data)

    @classmethod
    def _inline(cls, key: str, rows: Sequence[Any], file: str = "") -> Self:
        """The rows of the parameter `key`, perhaps from a file of parameters."""
        return cls(inline_name(file, key), inline_bytes(key, rows))

    @property
    def suffix(self) -> str:
        return ".json" if inline_key(self.name) else super().suffix

    @property
    def unit(self) -> str:
        """What a row's number counts: "line", "row" or "feature"."""
        return self._format()[1]

    def read(self, model: type[T], columns: Titles | None = None) -> Rows[T]:
        """The accepted and the rejected rows. A fault of the whole file raises InputError.

        `columns` gives the table's own header for any of the model's fields, or None for none.
        """
        (reader, _), key = self._format(), inline_key(self.name)
        try:
            schema = Schema(model, columns)
            if key:
                layout = inline_layout(key, self.data, schema)
            else:
                layout = find_layout(reader(self.data), schema)
            return read_rows(layout, schema, self._place)
        except InputError as error:
            raise type(error)(f"{self._heading}{error}") from None

    def rows(self, model: type[T], columns: Titles | None = None) -> list[T]:
        """Every row, as an instance of `model`. Any bad rows are listed in one InputError."""
        rows = self.read(model, columns)
        if rows.rejected:
            raise self.error(rows.rejected)
        return [row.value for row in rows.accepted]

    def error(self, rejected: Sequence[Rejected], fix: str = "") -> InputError:
        """The error that lists these rows of the table, with each reason once."""
        count, fix = len(rejected), fix or "Correct or delete what is listed."
        rows = "row" if count == 1 else "rows"
        lines = [f"{self._heading}{count:,} {rows} cannot be used. {fix}"]
        alike: dict[str, list[Rejected]] = {}
        for row in rejected:
            alike.setdefault(row.reason, []).append(row)
        groups = list(alike.values())
        lines += [f"  {self._fault(*group)}" for group in groups[:_MOST_LISTED]]
        if more := sum(map(len, groups[_MOST_LISTED:])):
            lines.append(f"  and {more:,} more.")
        return InputError("\n".join(lines))

    @property
    def _heading(self) -> str:
        """The file to mend. Rows given in Python have none."""
        file = self.name.rpartition("#")[0] if inline_key(self.name) else self.name
        return file and f"{file}: "

    def _place(self, line: int) -> str:
        key = inline_key(self.name)
        return f"{key}[{line}]" if key else f"{self.unit} {line}"

    def _fault(self, row: Rejected, *alike: Rejected) -> str:
        place = self._place(row.line)
        if alike:
            places = [self._place(each.line) for each in (row, *alike)[:_MOST_PLACES]]
            more = ", …" if len(alike) >= _MOST_PLACES else ""
            return f"{len(alike) + 1:,} rows ({', '.join(places)}{more}): {row.reason}"
        if not (row.column and inline_key(self.name)):
            return f"{place}: {row.reason}"
        if row.reason.startswith(f"{row.column} "):
            return f"{place}.{row.reason}"
        return f"{place}.{row.column}: {row.reason}"

    def _format(self) -> tuple[Callable[[bytes], list[Sheet]], str]:
        if self.name == FRAME_NAME or inline_key(self.name):
            return json_sheets, "row"
        return _file_format(self.name)


def _file_format(name: str) -> tuple[Callable[[bytes], list[Sheet]], str]:
    if (suffix := Path(name).suffix.lower()) not in _FORMATS:
        raise InputError(
            f"{name}: A table is a .csv, .tsv, .txt, .xlsx, .dta, .sav, .parquet or .geojson file. "
            "Save it as 'CSV UTF-8' or 'Excel Workbook (.xlsx)', or read it with pandas or "
            "GeoPandas and pass the DataFrame."
        )
    return _FORMATS[suffix]
