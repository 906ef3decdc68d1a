"""Writing a run folder.

Every file appears whole or not at all, and `run.json` is written last. So its newest checkpoint
always tells which rows count, whenever the writer may have died.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from econevents.engine.errors import InputError
from econevents.engine.files import write_file
from econevents.engine.recording import Columns, Record
from econevents.runs.reading import Mark, Run, RunInfo, begins_before

FILE_ROWS = 100_000
_ARROW = {int: pa.int64(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}
# Rows that describe the run's present end, and are replaced when it goes on. The other files are
# named by their first row, so this one sorts last.
_TAIL = "end.parquet"


def require_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(
            f"{path} is in use, and nothing is ever overwritten. Choose another --out, or continue "
            f"a run in it with `econevents resume {path}`."
        )


class RunWriter(Run):
    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self.rows: dict[str, int] = dict(self.marks[-1].rows) if self.marks else {}
        self._batches: dict[str, list[pa.Table]] = {}

    @classmethod
    def create(cls, path: Path, info: RunInfo, sources: Mapping[str, bytes]) -> "RunWriter":
        require_unused(path)
        try:
            (path / "tables").mkdir(parents=True)
        except OSError as error:
            raise InputError(f"Cannot create {path}: {error.strerror}.") from None
        for name, data in sources.items():
            write_file(path / "source" / name, data)
        write_file(path / "run.json", info.model_dump_json(indent=2).encode())
        return cls(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another process is writing to {self.path}. Wait for it.") from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from None
        try:
            if Run(self.path).marks != self.marks:
                raise InputError(f"{self.path} has been continued elsewhere. Open it again.")
            yield
        finally:
            lock.release()

    def save_info(self) -> None:
        write_file(self.path / "run.json", self.info.model_dump_json(indent=2).encode())

    def take(self, record: Record) -> None:
        """Take a record's waiting rows, and write them once they fill a file."""
        if record.cells or record.name not in self.rows:
            batches = self._batches.setdefault(record.name, [])
            batches.append(_arrow(record.columns, record.drain()))
            self.rows.setdefault(record.name, 0)
            if sum(map(len, batches)) >= FILE_ROWS:
                self._write_batches(record.name)

    def flush(self) -> None:
        """Write all rows taken so far. A table with none gets an empty file."""
        for name in list(self._batches):
            self._write_batches(name)

    def _write_batches(self, name: str) -> None:
        table = pa.concat_tables(self._batches.pop(name))
        self._write_table(name, f"{self.rows[name]:012}.parquet", table)
        self.rows[name] += len(table)

    def end_with(self, name: str, columns: Columns, rows: Sequence[Sequence[Any]]) -> None:
        cells = {column: [row[index] for row in rows] for index, column in enumerate(columns)}
        self._write_table(name, _TAIL, _arrow(columns, cells))

    def replace_table(self, name: str, time: int, rows: Sequence[Mapping[str, Any]]) -> None:
        """Write a table whose rows need not all have the same columns."""
        names = dict.fromkeys(chain(["agent", "kind"], *rows))
        columns = {column: _column([row.get(column) for row in rows]) for column in names}
        times = pa.array([time] * len(rows), pa.int64())
        self._write_table(name, _TAIL, pa.table(columns | {"time": times}))

    def _write_table(self, name: str, file: str, table: pa.Table) -> None:
        write_file(self.path / "tables" / name / file, _bytes(table))

    def rewind(self, mark: Mark | None) -> None:
        """Drop the rows that were written after a checkpoint, or all of them."""
        self._batches.clear()
        self.rows = {name: count for name, count in (mark.rows if mark else {}).items() if count}
        for path in (self.path / "tables").glob("*/*.parquet"):
            table = path.parent.name
            if table != "baseline" and not begins_before(path, self.rows.get(table, 0)):
                path.unlink()
        for pattern in (".*.partial", "checkpoints/.*.partial", "tables/*/.*.partial"):
            for path in self.path.glob(pattern):  # what a killed writer was in the middle of
                path.unlink(missing_ok=True)

    def remember(self, parent: Run) -> None:
        """Keep how the parent turned out, so that a report can set the two side by side."""
        for name in {"metrics", "agents"}.intersection(parent.table_names()):
            files = sorted((parent.path / "tables" / name).glob("[!.]*.parquet"))
            if files and parent.info.status != "running":
                write_file(self.path / "parent" / f"{name}.parquet", _bytes(pq.read_table(files)))

    def inherit(self, parent: Run, mark: Mark | None) -> None:
        """Copy a parent's history up to one of its checkpoints, so that a fork stands alone."""
        if mark is None:
            return
        self.rows = {name: count for name, count in mark.rows.items() if count}
        self.info.checkpoints = [each for each in parent.marks if each.time <= mark.time]
        files = parent.files_before(mark)
        files += [p for each in self.marks if (p := parent.checkpoint_path(each)).is_file()]
        for path in files:
            copy = self.path / path.relative_to(parent.path)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)


def _bytes(table: pa.Table) -> Any:
    buffer = pa.BufferOutputStream()
    # Times and postings only rise. As differences they take half the time and a third of the room.
    numbers = {f.name: "DELTA_BINARY_PACKED" for f in table.schema if f.type == pa.int64()}
    others = [name for name in table.column_names if name not in numbers]
    # A dictionary of a city's ids saves no room and doubles the time, so give it up early.
    options = {"use_dictionary": others, "dictionary_pagesize_limit": 2**17}
    pq.write_table(table, buffer, write_statistics=["time"], column_encoding=numbers, **options)
    return buffer.getvalue()


def _arrow(columns: Columns, cells: Mapping[str, list[Any]]) -> pa.Table:
    return pa.table({name: pa.array(cells[name], _ARROW[kind]) for name, kind in columns.items()})


def _column(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):  # such as numbers for one kind, text for another
        return pa.array([None if value is None else str(value) for value in values])
