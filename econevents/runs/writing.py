"""Writing a run folder.

Every file appears whole or not at all, and is on the disk before `run.json` names it. So the newest
checkpoint always tells which rows count, whenever the writer or the power may have died.
"""

import json
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from econevents.engine.census import Census
from econevents.engine.errors import InputError
from econevents.engine.files import PARTIAL, remove_file, write_file
from econevents.engine.recording import Columns, Record
from econevents.runs.arrow import agents_table, codes_in, drained, joined, tables_of
from econevents.runs.claiming import one_writer
from econevents.runs.reading import COPY_AGAIN, FORMAT, STARTING, Mark, Run, RunInfo, begins_before
from econevents.runs.seals import field_seals, file_seal, files_in
from econevents.runs.tape import Tape

FILE_ROWS = 100_000
# Each file lists a crowd's ids anew, which pays only if it uses them many times. Memory bounds it.
_USES_OF_A_CODE, _MOST_FILE_ROWS = 24, 12_000_000
# Rows that describe the run's present end, and are replaced when it goes on. The other files are
# named by their first row, so this one sorts last.
_TAIL = "end.parquet"
_MEASURED = ("metrics", "agents", "baseline", "pulses")


class RunWriter(Run):
    """The run in `path` or, given its `info`, a new one whose `run.json` is still to be saved."""

    def __init__(
        self, path: str | Path, info: RunInfo | None = None, *, is_temporary: bool = False
    ) -> None:
        if info is None:
            super().__init__(path)
        else:
            self.path, self.info, self._stored = Path(path), info, {}
        self.is_temporary = is_temporary
        self.rows: dict[str, int] = dict(self.marks[-1].rows) if self.marks else {}
        self._batches: dict[str, list[pa.Table]] = {}
        self._batched: Counter[str] = Counter()

    def reopened(self) -> "RunWriter":
        """The folder as it is on the disk."""
        return RunWriter(self.path, is_temporary=self.is_temporary)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with one_writer(self.path):
            if Run(self.path).marks != self.marks:
                raise InputError(f"{self.path} has been continued elsewhere. Open it again.")
            self.require_intact()
            if not self.is_sealed:
                self.info.files = {n: file_seal(self.path / n) for n in files_in(self.path)}
                self.info.format, self._stored = FORMAT, {}
            yield

    def write(self, path: Path, data: bytes) -> None:
        """One of the files that `run.json` vouches for."""
        write_file(path, data, sync=not self.is_temporary)
        self.info.files[path.relative_to(self.path).as_posix()] = sha256(data).hexdigest()

    def save_info(self) -> None:
        self.info.seal = field_seals(json.loads(self.info.model_dump_json()))
        text = self.info.model_dump_json(indent=2)
        write_file(self.path / "run.json", text.encode(), sync=not self.is_temporary)
        self._stored = {}

    def account_for_tape(self) -> None:
        tape = Tape(self.path)
        self.info.llm, self.info.tape = tape.usage(), tape.seal(self.info.tape)

    def take(self, record: Record) -> None:
        """Take a record's waiting rows, and write them once they fill a file."""
        if record.name in self.info.left_out:
            self.rows[record.name] = self.rows.get(record.name, 0) + record.waiting()
            record.drain()
        elif record.cells or record.name not in self.rows:
            has_blocks, fresh = record.bulk, list(drained(record))
            self._batches.setdefault(record.name, []).extend(fresh)
            self._batched[record.name] += sum(map(len, fresh))
            self.rows.setdefault(record.name, 0)
            wanted = _USES_OF_A_CODE * max(map(codes_in, fresh)) if has_blocks else 0
            if self._batched[record.name] >= max(FILE_ROWS, min(wanted, _MOST_FILE_ROWS)):
                self._write_batches(record.name)

    def flush(self) -> None:
        """Write all rows taken so far. A table with none gets an empty file."""
        for name in list(self._batches):
            self._write_batches(name)

    def _write_batches(self, name: str) -> None:
        table = joined(self._batches.pop(name))
        self._write_table(name, f"{self.rows[name]:012}.parquet", table)
        self.rows[name] += self._batched.pop(name)

    def end_with(self, name: str, columns: Columns, rows: Sequence[Sequence[Any]]) -> None:
        if name not in self.info.left_out:
            self._write_table(name, _TAIL, joined(tables_of(columns, rows)))

    def write_agents(self, name: str, time: int, census: Census) -> None:
        table = agents_table(census)
        self._write_table(name, _TAIL, table.append_column("time", pa.repeat(time, len(table))))

    def _write_table(self, name: str, file: str, table: pa.Table) -> None:
        self.write(self.path / "tables" / name / file, _bytes(table))

    def only_measure(self, keep: Collection[str] = (), *, checkpoints: bool = True) -> None:
        """Drop all tables but those that readings come from, and `keep`. Repeat it after a kill.

        Checkpoints that are dropped stay listed, with their checksums.
        """
        with self.locked():
            names = self.info.left_out = sorted({*self.table_names()} - {*_MEASURED, *keep})
            self.info.files = {
                file: seal
                for file, seal in self.info.files.items()
                if not (file.startswith("tables/") and Path(file).parent.name in names)
            }
            self.save_info()
            gone = [self.path / "tables" / name for name in names]
            for path in gone if checkpoints else [*gone, self.path / "checkpoints"]:
                if path.exists():
                    shutil.rmtree(path)

    def rewind(self, mark: Mark | None) -> None:
        """Drop what was written after a checkpoint, or all rows."""
        self._batches.clear()
        self._batched.clear()
        self.rows = {name: count for name, count in (mark.rows if mark else {}).items() if count}
        for name in {*self.info.files, *files_in(self.path)}:
            if self._is_after(Path(name), mark):
                remove_file(self.path / name)
                self.info.files.pop(name, None)
        for pattern in (STARTING, PARTIAL, f"checkpoints/{PARTIAL}", f"tables/*/{PARTIAL}"):
            for path in self.path.glob(pattern):  # what a killed writer was in the middle of
                path.unlink(missing_ok=True)

    def _is_after(self, file: Path, mark: Mark | None) -> bool:
        if file.suffix == ".checkpoint":
            return file.stem.isdigit() and (mark is None or int(file.stem) > mark.time)
        table = file.parent.name
        is_rows = file.match("tables/*/*.parquet") and table != "baseline"
        return is_rows and not begins_before(file, self.rows.get(table, 0))

    def remember(self, parent: Run) -> None:
        """Keep how the parent turned out, so that a report can set the two side by side."""
        for name in {"metrics", "agents"}.intersection(parent.table_names()):
            files = sorted((parent.path / "tables" / name).glob("[!.]*.parquet"))
            if files and parent.info.status != "running":
                parent.require_intact(*files)
                self.write(self.path / "parent" / f"{name}.parquet", _bytes(pq.read_table(files)))

    def inherit(self, parent: Run, mark: Mark | None) -> None:
        """Copy a parent's history up to one of its checkpoints, so that a fork stands alone."""
        tape = Tape(parent.path)
        if tape.seal(most=parent.info.tape[0]) != parent.info.tape:
            raise InputError(f"{tape.path} is not the tape that the run wrote. {COPY_AGAIN}")
        Tape(self.path).inherit(tape)
        if mark is None:
            return
        self.info.left_out = list(parent.info.left_out)
        self.rows = {name: count for name, count in mark.rows.items() if count}
        self.info.checkpoints = [each for each in parent.marks if each.time <= mark.time]
        files = parent.files_before(mark)
        files += [p for each in self.marks if (p := parent.checkpoint_path(each)).is_file()]
        parent.require_intact(*files)
        for path in files:
            self.write(self.path / path.relative_to(parent.path), path.read_bytes())


def _bytes(table: pa.Table) -> Any:
    buffer = pa.BufferOutputStream()
    # Times and postings only rise. As differences they take half the time and a third of the room.
    numbers = {f.name: "DELTA_BINARY_PACKED" for f in table.schema if f.type == pa.int64()}
    others = [name for name in table.column_names if name not in numbers]
    # A dictionary of a city's ids saves no room and doubles the time, so give it up early.
    options = {"use_dictionary": others, "dictionary_pagesize_limit": 2**17}
    if coded := [f.name for f in table.schema if pa.types.is_dictionary(f.type)]:
        # One that is ready costs little. With no stored schema, readers get plain text.
        options = {"use_dictionary": coded, "dictionary_pagesize_limit": 2**30}
        options |= {"row_group_size": 2 * _MOST_FILE_ROWS, "store_schema": False}
    pq.write_table(table, buffer, write_statistics=["time"], column_encoding=numbers, **options)
    return buffer.getvalue()
