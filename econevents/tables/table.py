"""A table as a parameter: a CSV, XLSX or GeoJSON file, or a DataFrame."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

from econevents.engine.errors import InputError
from econevents.engine.inputs import Input
from econevents.tables.cells import Sheet
from econevents.tables.columns import Schema
from econevents.tables.frames import FRAME_NAME, frame_bytes, json_sheets
from econevents.tables.headers import find_layout
from econevents.tables.rows import Rejected, Rows, read_rows
from econevents.tables.spreadsheets import csv_sheets, xlsx_sheets

T = TypeVar("T")

_MOST_LISTED = 20
# For each suffix, its reader and what its user calls a row.
_FORMATS: dict[str, tuple[Callable[[bytes], list[Sheet]], str]] = {
    ".csv": (csv_sheets, "line"),
    ".tsv": (csv_sheets, "line"),
    ".txt": (csv_sheets, "line"),
    ".xlsx": (xlsx_sheets, "row"),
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
        if not isinstance(source, str | PathLike):
            return cls(FRAME_NAME, frame_bytes(source))
        table = super().load(Path(source), params)
        table._format()
        return table

    @property
    def unit(self) -> str:
        """What a row's number counts: "line", "row" or "feature"."""
        return self._format()[1]

    def read(self, model: type[T]) -> Rows[T]:
        """The accepted and the rejected rows. A fault of the whole file raises InputError."""
        schema, (reader, unit) = Schema(model), self._format()
        try:
            return read_rows(find_layout(reader(self.data), schema), schema, unit)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def rows(self, model: type[T]) -> list[T]:
        """Every row, as an instance of `model`. Any bad rows are listed in one InputError."""
        rows = self.read(model)
        if rows.rejected:
            raise self.error(rows.rejected)
        return [row.value for row in rows.accepted]

    def error(self, rejected: Sequence[Rejected], fix: str = "") -> InputError:
        """The error that lists these rows of the table."""
        count, fix = len(rejected), fix or "Correct or delete what is listed."
        lines = [f"{self.name}: {count:,} {'row' if count == 1 else 'rows'} cannot be used. {fix}"]
        lines += [f"  {self.unit} {row.line}: {row.reason}" for row in rejected[:_MOST_LISTED]]
        if count > _MOST_LISTED:
            lines.append(f"  and {count - _MOST_LISTED:,} more.")
        return InputError("\n".join(lines))

    def _format(self) -> tuple[Callable[[bytes], list[Sheet]], str]:
        if self.name == FRAME_NAME:
            return json_sheets, "row"
        if self.suffix.lower() not in _FORMATS:
            raise InputError(
                f"{self.name}: A table is a .csv, .tsv, .txt, .xlsx or .geojson file. Save it as "
                "'CSV UTF-8' or 'Excel Workbook (.xlsx)', or read it with pandas or GeoPandas "
                "and pass the DataFrame."
            )
        return _FORMATS[self.suffix.lower()]
