"""A run's tables as the analyses need them: with known columns, and cut into periods."""

from collections.abc import Callable
from numbers import Integral
from os import PathLike, fspath
from typing import Any, Protocol

import pandas as pd
from pandas.api.types import infer_dtype

from econevents.engine.errors import InputError
from econevents.engine.times import Time, seconds, time_text
from econevents.runs.conventions import for_bare_tables
from econevents.runs.reading import Run, joined
from econevents.runs.roles import Roles, TableRole

_MOST_ROWS = 10_000_000


class HasTables(Protocol):
    def table(self, name: str, /) -> pd.DataFrame: ...


class NoTableError(InputError):
    """The run has no such table, or has one of its own under that name."""


class Source:
    def __init__(self, run: HasTables | str | PathLike[str]) -> None:
        self._run = Run(fspath(run)) if isinstance(run, str | PathLike) else run
        if not callable(getattr(self._run, "table", None)):
            raise InputError(
                f"Activity takes a Simulation or a run folder's path, not {type(run).__name__!r}."
            )
        self._kept: dict[object, tuple[int, pd.DataFrame]] = {}

    @property
    def _facts(self) -> object:
        """Read each time, since a simulation may have run on."""
        if isinstance(self._run, Run):
            return self._run.info
        path = getattr(self._run, "path", None)
        return self._run if path is None else Run(path).info

    @property
    def end(self) -> int:
        return int(getattr(self._facts, "time", 0))

    @property
    def minor_units(self) -> int:
        return int(getattr(self._facts, "minor_units", 100))

    def parameter(self, name: str) -> Any:
        """Its value at the start."""
        return getattr(self._facts, "params", {})[name]

    @property
    def roles(self) -> Roles:
        if isinstance(self._run, Run):
            return self._run.roles
        path = getattr(self._run, "path", None)
        return for_bare_tables() if path is None else Run(path).roles

    def played(self, role: str, /, **columns: type) -> pd.DataFrame:
        """As `table`, from those that play a role."""
        # With none, one of the role's own name gives the plainest error.
        tables = self.roles.tables_for(role) or {role: TableRole()}
        return joined([self._read(name, table.names, columns) for name, table in tables.items()])

    def table(self, name: str, /, **columns: type) -> pd.DataFrame:
        """The given columns of a table, as the given types."""
        return self._read(name, {}, columns)

    def _read(self, name: str, names: dict[str, str], columns: dict[str, type]) -> pd.DataFrame:
        try:
            table = self._run.table(name).rename(columns=names)
        except (InputError, KeyError) as error:
            if isinstance(error, InputError) and not str(error).startswith("Unknown table"):
                raise
            raise NoTableError(
                f"This analysis needs the table {name!r}, which the run lacks. "
                "Run a scenario with a part that records it."
            ) from None
        if missing := [column for column in columns if column not in table]:
            raise NoTableError(
                f"This analysis needs the table {name!r} to have the columns "
                f"{', '.join(columns)}, and this run's lacks {', '.join(missing)}."
            )
        # Before pandas 3, a cast to `str` would turn a null into the word "None".
        types = {column: kind for column, kind in columns.items() if kind is not str}
        texts = {
            column: table[column].astype(object).map(str, na_action="ignore").astype(object)
            for column in columns.keys() - types.keys()
            if infer_dtype(table[column]) not in ("string", "empty") and table[column].notna().any()
        }
        try:
            return table[list(columns)].assign(**texts).astype(types).reset_index(drop=True)
        except (ValueError, TypeError) as error:
            raise NoTableError(
                f"The table {name!r} has a value of the wrong type: {error}"
            ) from None

    def keep(self, key: object, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """A costly table that several analyses share, made again if the run has gone on."""
        end = self.end
        if key not in self._kept or self._kept[key][0] != end:
            self._kept[key] = (end, make())
        return self._kept[key][1]

    def periods(self, times: pd.Series, every: Time, series: int = 1) -> range:
        """The start of each period of the run, for a result with so many rows in each."""
        step = period(every)
        starts = range(0, max(self.end, int(times.max()) + 1 if len(times) else 0), step)
        if len(starts) * series > _MOST_ROWS:
            raise InputError(
                f"every={time_text(step)} would give {len(starts) * series:,} rows, and the most "
                f"is {_MOST_ROWS:,}. Choose a longer period."
            )
        return starts


def period(every: Time) -> int:
    if not (step := seconds(every)):
        raise InputError(f"every={every!r} is no length of time. Give one such as 6h or 1d.")
    return step


def by_period(rows: pd.DataFrame, every: Time) -> pd.DataFrame:
    """The rows, each with the start of its period as its time."""
    return rows.assign(time=rows["time"] - rows["time"] % period(every))


def require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) < 2**32:
        raise InputError(f"{name}={value!r} must be a whole number from {least} to {2**32 - 1}.")
