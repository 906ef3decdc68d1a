"""Values over time, from a file or from pandas, for a live parameter to follow."""

from __future__ import annotations

import calendar
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, replace
from datetime import date, datetime, timedelta
from numbers import Integral
from typing import Any, Literal, NamedTuple, get_type_hints

from pydantic import AliasChoices, BaseModel, Field, create_model

from econevents.engine.errors import InputError, unknown
from econevents.engine.parameters import Parameter
from econevents.engine.times import seconds
from econevents.tables.columns import key
from econevents.tables.dates import read_dates, read_times
from econevents.tables.rows import Rows
from econevents.tables.table import Table

_MONTHS = [calendar.month_name[number].lower() for number in range(1, 13)]


class Points(NamedTuple):
    """In order of time, which is a date or the seconds since the start. None is a blank."""

    times: list[datetime] | list[int]
    values: list[Any]
    name: str


@dataclass(frozen=True)
class Series:
    """A table for a live parameter to follow. Give it, or a pandas Series, as that parameter.

    The table has a `date` or `time` column and one or more of values, or else a `year` column and
    one for each month. Each value holds until the next.

        ee.Simulation("town", start_date="2019-01-01", vat=ee.Series("rates.csv"))
    """

    source: Any
    """A file, a DataFrame, or a pandas Series whose index is dates or times."""
    _: KW_ONLY
    column: str | None = None
    """Which holds the values. By default the one named as the parameter, or the only one."""
    dates: str | None = None
    """Which holds the dates or times, if it is called neither `date` nor `time`."""
    day_first: bool | None = None
    """Whether 03/04/2020 is in April, where no other date tells."""
    totals_per: str | None = None
    """Each value is a total for its period, and the parameter a rate for this long, as in `1h`."""
    mean: float | None = None
    """Scale the values to have this mean over time."""
    mean_in: int | None = None
    """The year that is to have that mean. By default the whole table."""
    interpolate: bool = False
    """Move in a straight line from each value to the next, a step each pulse."""
    repeat: bool = False
    """Repeat its last year after its end, and its first before its start."""
    gaps: Literal["refuse", "hold"] = "refuse"
    """With `hold`, the last value holds through a gap, and after the end."""

    def __post_init__(self) -> None:
        for name, kind in get_type_hints(Series).items():
            if name not in ("source", "_"):
                option = Parameter(name, "Series", kind, None, "", False, {})
                object.__setattr__(self, name, option.checked(getattr(self, name)))
        if self.totals_per is not None and not seconds(self.totals_per):
            raise InputError("totals_per is a length of time, such as 1h.")
        if self.totals_per and self.interpolate:
            raise InputError("Interpolating would change each period's total. Choose one option.")
        if self.mean_in is not None and (self.mean is None or not 1 <= self.mean_in < 9999):
            raise InputError("mean_in is a year, and needs a mean, as in mean=2,mean_in=2019.")

    def points(self, parameter: str, *, is_number: bool) -> Points:
        """Read the source. Messages name it."""
        if _is_pandas(self.source):
            return self._from_pandas()
        table = Table.load(self.source, {})
        if (points := self._by_month(table)) is not None:
            return points
        column = self.column or self._only_column(table, parameter)
        rows = _read(table, self._model(column, float if is_number else str)).accepted
        cells = {f"{table.unit} {row.line}": row.value.date for row in rows}
        return self._sorted(table.name, cells, [row.value.value for row in rows])

    def by_parameter(self, known: Collection[str]) -> dict[str, Series]:
        """One for each column, which must be named as a parameter."""
        table, names = Table.load(self.source, {}), {key(name): name for name in known}
        columns = self._columns(table, names)
        for column in columns:
            if key(column) not in names:
                raise InputError(
                    f"{table.name}: {unknown('live parameter', column, known)} To follow one "
                    "column alone, write NAME=FILE."
                )
        return {names[key(column)]: replace(self, column=column) for column in columns}

    def _model(self, column: str | None = None, kind: type = float) -> Any:
        names = AliasChoices(*([self.dates] if self.dates else ["date", "time"]))
        fields: dict[str, Any] = {"date": (str | date, Field(validation_alias=names))}
        if column:
            fields["value"] = (kind | None, Field(validation_alias=AliasChoices(column)))
        return create_model("Point", **fields)

    def _columns(self, table: Table, wanted: Collection[str]) -> list[str]:
        """Those beside the dates. A blank one counts if `wanted`, so that none stands in for it."""
        try:
            rows = _read(table, self._model())
        except InputError as error:
            if "no column 'date'" in str(error):
                error.add_note("Or name the column of dates with the option dates=NAME.")
            raise
        filled = {name for row in rows.accepted for name in row.extra}
        columns = [name for name in rows.others if name in filled or key(name) in wanted]
        if not columns:
            raise InputError(
                f"{table.name} has dates, but no values. Put them in a column beside the dates, "
                "under a header."
            )
        return columns

    def _only_column(self, table: Table, parameter: str) -> str:
        columns = self._columns(table, {key(parameter), "value"})
        for wanted in (parameter, "value"):
            if named := [name for name in columns if key(name) == key(wanted)]:
                return named[0]
        if len(columns) != 1:
            raise InputError(
                f"{table.name} has the columns {', '.join(columns)} beside its dates. "
                f"Say which holds {parameter}, with the option column=NAME."
            )
        return columns[0]

    def _by_month(self, table: Table) -> Points | None:
        """A row for each year and a column for each month, if that is what it has."""
        months: dict[str, Any] = {
            name: (float | None, Field(validation_alias=AliasChoices(name, name[:3], name[:4])))
            for name in _MONTHS
        }
        try:
            table.read(create_model("Year", january=(str | None, months["january"][1])))
        except InputError:
            return None
        year = (int, Field(validation_alias=AliasChoices(self.dates or "year"), ge=1000, le=9998))
        rows = _read(table, create_model("Year", year=year, **months)).accepted
        cells = {
            f"{table.unit} {row.line}, {name.title()}": f"{row.value.year}-{number}"
            for row in rows
            for number, name in enumerate(_MONTHS, 1)
        }
        values = [getattr(row.value, name) for row in rows for name in _MONTHS]
        return self._sorted(table.name, cells, values)

    def _from_pandas(self) -> Points:
        series = self.source
        index = series.index.to_timestamp() if hasattr(series.index, "qyear") else series.index
        if getattr(index, "tz", None):
            index = index.tz_localize(None)
        cells = {f"row {row}": _text(label) for row, label in enumerate(index, 1)}
        values = series.astype(object).where(series.notna(), None).tolist()
        return self._sorted(str(series.name or "Series"), cells, values)

    def _sorted(self, name: str, cells: dict[str, str], values: list[Any]) -> Points:
        try:
            times: Any = read_times(cells) or read_dates(cells, self.day_first)
            rows: dict[Any, str] = {}
            for (row, text), time in zip(cells.items(), times, strict=True):
                if rows.setdefault(time, row) != row:
                    raise InputError(f"{text} is in both {rows[time]} and {row}. Delete one.")
            if all(value is None for value in values):
                raise InputError("It has no values. Fill some in.")
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        order = sorted(range(len(times)), key=times.__getitem__)
        return Points([times[at] for at in order], [values[at] for at in order], name)


def _read(table: Table, model: type[BaseModel]) -> Rows[Any]:
    rows = table.read(model)
    if rows.rejected:
        raise table.error(rows.rejected)
    return rows


def _text(label: object) -> str:
    if isinstance(label, timedelta):
        return f"{round(label.total_seconds())}s"
    return str(int(label)) if isinstance(label, Integral) else str(label)


def as_series(value: object) -> Series | None:
    """The Series that a parameter's value stands for, if it is one or is pandas' own."""
    return value if isinstance(value, Series) else Series(value) if _is_pandas(value) else None


def _is_pandas(value: object) -> bool:
    # Without importing pandas, which a short run has no other need of.
    return getattr(value, "ndim", 0) == 1 and hasattr(value, "index")
