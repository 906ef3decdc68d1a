"""The runs and studies under one folder, and their tables. Nothing outside it is ever opened."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache, partial, reduce
from operator import or_
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from econevents.engine.errors import InputError
from econevents.engine.files import patiently
from econevents.runs.reading import Run, RunInfo, joined
from econevents.runs.roles import Roles
from econevents.runs.watching import reached, was_killed, watch

_A_RUNS_OWN = {"tables", "checkpoints", "source", "parent"}
_DEEPEST = 8
_REPLACING_S = 0.3
Among = Mapping[str, list[str] | str]
"""For each column, the values wanted, or a text that they begin with."""
Reader = Callable[..., pd.DataFrame]


class Root:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        if not self.path.is_dir():
            raise InputError(f"{path} is no folder. Give a run, a study, or a folder of them.")

    def inside(self, *parts: str | Path) -> Path:
        """A path under the root, with links followed. Any other is refused."""
        if any("\0" in str(part) for part in parts):
            raise InputError("That is no path.")
        if not (path := self.path.joinpath(*parts).resolve()).is_relative_to(self.path):
            raise InputError("That is outside the folder being served.")
        return path

    def id_of(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def holders(self, name: str) -> Iterator[Path]:
        """The folders that hold a file of this name."""
        for folder, inner, files in os.walk(self.path):
            deep = len(Path(folder).relative_to(self.path).parts) >= _DEEPEST
            skipped = {"node_modules", *(_A_RUNS_OWN if "run.json" in files else ())}
            # A name that is no valid text could not be sent, and would hide all the others.
            shown = [n for n in inner if n not in skipped and n[0] != "." and n.isprintable()]
            inner[:] = [] if deep else sorted(shown)
            if name in files and not (Path(folder) / name).is_symlink():
                yield Path(folder)

    def run(self, name: str) -> Served:
        self.inside(name, "run.json")
        return Served(self, self.inside(name))

    def runs(self) -> list[dict[str, Any]]:
        """Each with its parent: the nearest run whose lineage is its own, less the last fork."""
        runs, studies = [], list(self.holders("study.json"))
        for path in self.holders("run.json"):
            try:
                runs.append(_cached_run(path, (path / "run.json").stat().st_mtime_ns))
            except (InputError, OSError):
                continue  # damaged or half made, which must not hide the others
        by_lineage: dict[str, list[Run]] = {}
        for run in runs:
            by_lineage.setdefault(json.dumps([run.info.seed, run.info.lineage]), []).append(run)
        return [self._listed(run, _parent(run, by_lineage, studies), studies) for run in runs]

    def _listed(self, run: Run, parent: Run | None, studies: list[Path]) -> dict[str, Any]:
        info, last = run.info, run.info.lineage[-1] if run.info.lineage else {}
        study = _study_of(run, studies)
        return info.model_dump(include={"scenario", "seed", "until"}) | {
            "id": self.id_of(run.path),
            "status": "stopped" if was_killed(run) else info.status,
            "time": reached(run),
            "parent": parent and self.id_of(parent.path),
            "forked_at": last.get("time"),
            "interventions": last.get("interventions", []),
            "study": study and self.id_of(study),
        }


@lru_cache(maxsize=20_000)
def _cached_run(path: Path, _changed: int) -> Run:
    return patiently(partial(Run, path), _REPLACING_S)


def _study_of(run: Run, studies: list[Path]) -> Path | None:
    return next((each for each in studies if run.path.is_relative_to(each)), None)


def _parent(run: Run, by_lineage: dict[str, list[Run]], studies: list[Path]) -> Run | None:
    lineage = run.info.lineage
    candidates = by_lineage.get(json.dumps([run.info.seed, lineage[:-1]]), []) if lineage else []
    return max(
        (other for other in candidates if _is_built_on(run.info, other.info)),
        # A study of a fork's effect holds a twin of the parent, which must not take its place.
        key=lambda other: (
            len(os.path.commonpath([other.path, run.path])),
            _study_of(other, studies) is None,
        ),
        default=None,
    )


def _is_built_on(fork: RunInfo, other: RunInfo) -> bool:
    """A fork that extends its parent's scenario may have another name, and more parameters."""
    inherited = {*fork.parts} - {*fork.lineage[-1]["parts"]}
    is_same_model = other.scenario == fork.scenario or {*other.parts} == inherited
    return is_same_model and all(fork.params.get(k) == v for k, v in other.params.items())


class Served(Run):
    """A run that may still be growing, whose tables are read a few files at a time."""

    def __init__(self, root: Root, path: Path) -> None:
        patiently(partial(super().__init__, path), _REPLACING_S)
        self.root, self.time = root, reached(self)
        self.is_running = self.info.status == "running"
        """Whether it lacks the rows that describe its end, as a run that was killed does too."""
        self.was_killed = was_killed(self)
        if self.was_killed:
            self.info.status = "stopped"
        elif self.is_running:
            watch(path)

    def source_path(self, name: str) -> Path:
        return self.root.inside(super().source_path(name))

    def table(self, name: str, start: int | None = None, end: int | None = None) -> pd.DataFrame:
        return _read(name, self.table_files(name), start, end, {})

    def table_files(self, name: str) -> list[Path]:
        return [*map(self.root.inside, super().table_files(name))]

    @cached_property
    def roles(self) -> Roles:
        return super().roles

    def rows(
        self,
        name: str,
        start: int | None = None,
        end: int | None = None,
        *,
        ending: bool = True,
        among: Among | None = None,
    ) -> pd.DataFrame:
        """From `start` to just before `end`, where a column of `among` holds one of its values.

        `ending` includes the rows that describe the run's present end.
        """
        files = [file for file in self.table_files(name) if ending or file.stem != "end"]
        return _read(name, files, start, end, among or {})

    def played(
        self,
        role: str,
        start: int | None = None,
        end: int | None = None,
        among: Among | None = None,
    ) -> pd.DataFrame:
        """The same from the tables that play a role, with its names for the columns."""
        found = []
        for name, table in self.roles.tables_for(role).items():
            own = {table.own_name(column): values for column, values in (among or {}).items()}
            found.append(self.rows(name, start, end, among=own).rename(columns=table.names))
        return joined(found)

    def latest(self, read: Reader, name: str, time: int, count: int, among: Among) -> pd.DataFrame:
        """The last that `rows` or `played` gives up to `time`, looking no further than it must."""
        span = self.info.pulse
        while True:
            rows = read(name, max(0, time - span), time + 1, among=among)
            if len(rows) >= count or span >= time:
                return rows.tail(count)
            span *= 16

    def agents(self) -> pd.DataFrame:
        """Everyone at the start or at the end, with the attributes that they had first."""
        both = [rows for name in ("baseline", "agents") if len(rows := self.rows(name))]
        everyone = pd.concat(both) if both else pd.DataFrame({"agent": [], "kind": []})
        return everyone.drop_duplicates("agent").set_index("agent")


def _read(
    name: str, files: list[Path], start: int | None, end: int | None, among: Among
) -> pd.DataFrame:
    low, high = start or 0, (1 << 62) if end is None else end
    wanted = (pc.field("time") >= low) & (pc.field("time") < high)
    if among:
        tests = [
            pc.starts_with(pc.field(k), v)
            if isinstance(v, str)
            else pc.field(k).isin(pa.array(v, pa.string()))
            for k, v in among.items()
        ]
        wanted &= reduce(or_, tests)
    try:
        spans = [_span(file, file.stat().st_mtime_ns) for file in files]
        found = [
            pq.read_table(file, filters=wanted, use_threads=False)
            for file, (first, last) in zip(files, spans, strict=True)
            if first < high and last >= low
        ] or [pq.read_schema(file).empty_table() for file in files[:1]]
    except (OSError, ValueError) as error:
        if isinstance(error, FileNotFoundError) and files[-1].stem == "end":
            # A run that goes on drops the rows of its former end, perhaps since they were listed.
            return _read(name, files[:-1], start, end, among)
        raise InputError(f"The table {name} cannot be read: {error}") from None
    return pa.concat_tables(found).to_pandas() if found else pd.DataFrame({"time": []})


@lru_cache(maxsize=100_000)
def _span(file: Path, _changed: int) -> tuple[int, int]:
    """The first and last time in a file, from its footer."""
    footer = pq.read_metadata(file)
    column = footer.schema.names.index("time")
    ranges = [footer.row_group(i).column(column).statistics for i in range(footer.num_row_groups)]
    if not footer.num_rows:
        return 0, -1
    if not all(each and each.has_min_max for each in ranges):
        return 0, 1 << 62
    return min(each.min for each in ranges), max(each.max for each in ranges)
