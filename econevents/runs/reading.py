"""A run folder, read as data. Nothing here executes a scenario."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from econevents.engine.census import CLASS
from econevents.engine.errors import InputError, unknown
from econevents.engine.inputs import Input
from econevents.engine.times import FOREVER
from econevents.runs.conventions import Schema, completed
from econevents.runs.roles import Roles
from econevents.runs.seals import field_seals, file_seal
from econevents.runs.tape import Usage

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
STARTING = ".starting"
"""Marks a folder whose first `run.json` is still to come."""
COPY_AGAIN = "Copy the folder again from where it came."

Second = Annotated[int, Field(ge=0, le=FOREVER)]

_LEGS = {"time": "time", "posting": "number", "kind": "any"}
_BOOKS = {"account": "any", "owner": "any", "sector": "any", "outside": "truth"}
_BOOKS |= dict.fromkeys(("credit", "opening", "closing"), "number")
_CENSUS = {"time": "time", "agent": "text", "kind": "text"}
# What readers rely on in the engine's own tables. Whether the figures are right is for `verify`.
_COLUMNS = {
    "transactions": _LEGS | {"payer": "any", "payee": "any", "amount": "number"},
    "goods": _LEGS | {"giver": "any", "taker": "any", "quantity": "number", "good": "any"},
    "accounts": _BOOKS,
    "stocks": _BOOKS | {"good": "any"},
    "actions": {"time": "time", "agent": "any", "action": "any", "ok": "truth"},
    "metrics": {"time": "time", "metric": "text", "unit": "any", "value": "number"},
    "agents": _CENSUS,
    "baseline": _CENSUS,
    "pulses": {"time": "time", "digest": "text"},
}


@dataclass(frozen=True)
class Mark:
    """A second at which a checkpoint was taken, and how many rows each table had by then."""

    time: Second
    digest: str
    usable: bool
    rows: dict[str, int]


class StoredInput(BaseModel):
    name: str
    sha256: str
    file: str | None
    """None for a private input."""


class MetricInfo(BaseModel):
    doc: str
    money: bool
    cumulative: bool
    kinds: list[str]
    unit: str = ""
    leads: bool = False
    reference: float | str | None = None
    less: list[str] = []
    per: str | None = None


class ControlField(BaseModel):
    name: str
    type: str
    options: list[str] | None
    min: float | None
    max: float | None
    required: bool
    default: bool | int | float | str | None
    unit: str = ""
    """The text among its annotations, as in `Annotated[float, "money"]`."""


class Control(BaseModel):
    """An intervention or a live parameter, as a form shows it."""

    name: str
    doc: str
    label: str = ""
    unit: str = ""
    is_call: bool
    takes_period: bool
    fields: list[ControlField]


class Access(BaseModel):
    """How the model was last reached. A server's address is left out, as it may hold a secret."""

    budget_usd: float | None = None
    max_calls: int | None = None
    price: tuple[float, float] | None = None
    own_server: bool = False


class _Fork(BaseModel):
    time: Second
    future: int
    interventions: list[str]
    parts: list[str]


class RunInfo(BaseModel):
    """The contents of `run.json`."""

    format: int = FORMAT
    scenario: str
    seed: int
    status: str = "running"
    time: Second = 0
    until: int = 0
    digest: str = ""
    currency: str = ""
    minor_units: int = 0
    pulse: int
    start_date: date | None = None
    """Where times are shown as dates, the day at whose midnight the run begins."""
    parts: list[str]
    params: dict[str, Any]
    lineage: list[dict[str, Any]]
    metrics: dict[str, float] = {}
    metrics_at_fork: dict[str, float] = {}
    metric_definitions: dict[str, MetricInfo]
    outcomes: dict[str, str]
    source: str | None
    """An installed scenario's name, a file under `source/`, or None if it has to be passed in."""
    source_hashes: dict[str, str]
    inputs: dict[str, StoredInput]
    versions: dict[str, str]
    platform: str
    llm: Usage = Usage()
    llm_access: Access = Access()
    notes: list[str] = []
    caveats: list[str] = []
    """What every result from it must say, such as that a stand-in made its plans."""
    checkpoint_every: int | None = None
    checkpoints: list[Mark] = []
    controls: list[Control] = []
    roles: Roles = Roles()
    stand_ins: dict[str, str] = {}
    """The class that `Scenario.replace` has put in the place of each of these parts."""
    part_versions: dict[str, int] = {}
    """As they were when each part's history began. Format 1 has none, and they count as 1."""
    earlier_code: dict[str, int] = {}
    """For an earlier release, `edited code` or `other versions`: the second up to which it ran."""
    parent_code: dict[str, int] | None = None
    """The same for the parent whose tables a fork keeps. Format 1 has none."""
    expected: dict[int, str] = {}
    """While a fork catches up with its parent: the digests that it must pass through."""
    left_out: list[str] = []
    """In a run that only measures: the tables whose rows are counted and hashed, but not kept."""
    files: dict[str, str] = {}
    tape: tuple[int, str] = (0, "")
    """How many entries the tape had when it was last closed, and their checksum."""
    seal: dict[str, str] = {}

    @property
    def has_begun(self) -> bool:
        """False if a new run or fork was killed before it reached the second where it begins."""
        return bool(self.digest)

    @property
    def begins(self) -> int:
        """The second of the last fork, or 0."""
        return int(self.lineage[-1]["time"]) if self.lineage else 0

    @field_validator("lineage")
    @classmethod
    def _holds_forks(cls, lineage: list[dict[str, Any]]) -> list[dict[str, Any]]:
        for fork in lineage:
            _Fork.model_validate(fork, strict=True)
        return lineage


def classes_of(agents: pd.DataFrame) -> pd.Series:
    """Each agent's class, as in `business`, whether or not it has a `kind` of its own."""
    return agents[CLASS].fillna(agents["kind"]) if CLASS in agents else agents["kind"]


def with_dates(table: pd.DataFrame, start: date | None) -> pd.DataFrame:
    """With a last column `date` for its `time`, in a run that has dates."""
    import pandas as pd

    if start is None or "time" not in table or "date" in table:
        return table
    return table.assign(date=pd.Timestamp(start) + pd.to_timedelta(table["time"], unit="s"))


def joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Several tables as one, in the order of time."""
    import pandas as pd

    filled = [table for table in tables if len(table)]
    if len(filled) < 2:
        return [*filled, *tables, pd.DataFrame({"time": []})][0]
    return pd.concat(filled).sort_values("time", kind="stable", ignore_index=True)


def begins_before(file: Path, row: int) -> bool:
    """A table's files are named by their first row."""
    return file.stem.isdigit() and int(file.stem) < row


class Run:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.info, self._stored = _read_info(self.path / "run.json")

    @property
    def is_sealed(self) -> bool:
        """Whether it has checksums, as all have from format 2 on."""
        return bool(self.info.format > 1 or self.info.seal or self.info.files)

    def edited_fields(self) -> list[str]:
        """The fields of `run.json` that are not as they were written."""
        if not (self.is_sealed and self._stored):
            return []
        if not self.info.seal:
            return ["seal"]
        now = field_seals(self._stored)
        return [name for name in now | self.info.seal if now.get(name) != self.info.seal.get(name)]

    def require_intact(self, *paths: Path) -> None:
        """Before `run.json` and these files are built on, which would hide an edit for good."""
        # Continuing a run sets these anew.
        edited = set(self.edited_fields()) - {"status", "until", "llm_access"}
        if edited:
            raise InputError(
                f"{self.path / 'run.json'} has been edited at {', '.join(sorted(edited))}. "
                f"To change a run, fork it. {COPY_AGAIN}"
            )
        for path in paths if self.is_sealed else ():
            if self.info.files.get(path.relative_to(self.path).as_posix()) != file_seal(path):
                is_checkpoint = path.suffix == ".checkpoint"
                fix = "Delete it, and the run is replayed from an earlier one."
                raise InputError(
                    f"{path} is not the file that the run wrote. "
                    f"{fix if is_checkpoint else COPY_AGAIN}"
                )

    @property
    def marks(self) -> list[Mark]:
        return self.info.checkpoints

    def checkpoint_path(self, mark: Mark) -> Path:
        return self.path / "checkpoints" / f"{mark.time:012}.checkpoint"

    def table_names(self) -> list[str]:
        """With those that were left out, so that no reader takes one of them for empty."""
        stored = {path.name for path in (self.path / "tables").glob("*") if path.is_dir()}
        return sorted({*stored, *self.info.left_out})

    def _require_kept(self, name: str) -> None:
        if name in self.info.left_out:
            raise InputError(
                f"{self.path} only measured, and left out its table {name}. Get it all back with "
                f"`econevents rebuild {self.path} --out DIR`."
            )

    def table(self, name: str, start: int | None = None, end: int | None = None) -> pd.DataFrame:
        """A table, or its rows from `start` to just before `end`."""
        if name not in self.table_names():
            raise unknown("table", name, self.table_names())
        self._require_kept(name)
        folder = self.path / "tables" / name
        bounds = [("time", sign, t) for sign, t in ((">=", start), ("<", end)) if t is not None]
        if not any(folder.glob("*.parquet")):
            raise InputError(f"The table {folder} is damaged: its files are gone. {COPY_AGAIN}")
        return read_table(folder, _COLUMNS.get(name, {}), bounds)

    def table_files(self, name: str) -> list[Path]:
        self._require_kept(name)
        return sorted((self.path / "tables" / name).glob("[!.]*.parquet"))

    @property
    def roles(self) -> Roles:
        """Those that its scenario declared, with conventions for the rest."""
        return completed(self.info.roles, self.table_names(), self._schema)

    def _schema(self, name: str) -> Schema | None:
        import pyarrow.parquet as pq

        try:
            return {each.name: str(each.type) for each in pq.read_schema(self.table_files(name)[0])}
        except (IndexError, OSError, ValueError):
            return None  # empty so far, or damaged, as its reader will say

    def played(self, role: str) -> pd.DataFrame:
        """The rows of the tables that play a role, with its names for the columns."""
        tables = self.roles.tables_for(role)
        return joined([self.table(name).rename(columns=t.names) for name, t in tables.items()])

    def parent_table(self, name: str) -> pd.DataFrame | None:
        """A fork's copy of its parent's `metrics` or `agents`, or None if it has none."""
        path = self.path / "parent" / f"{name}.parquet"
        return read_table(path, _COLUMNS.get(name, {})) if path.is_file() else None

    def source_path(self, name: str) -> Path:
        """A file under `source/`. A folder from elsewhere must not reach outside itself."""
        root = (self.path / "source").resolve()
        if not (path := (root / name).resolve()).is_relative_to(root) or not path.is_file():
            raise InputError(f"{self.path} is incomplete: it has no file source/{name}.")
        return path

    def input(self, name: str) -> Input | None:
        """The copy of a parameter's file, or None if it has none or it is private."""
        stored = self.info.inputs.get(name)
        if stored is None or stored.file is None:
            return None
        found = Input(stored.name, self.source_path(stored.file).read_bytes())
        if found.sha256 != stored.sha256:
            raise InputError(f"source/{stored.file} in {self.path} has changed since the run.")
        return found

    def files_before(self, mark: Mark) -> list[Path]:
        """The tables' files up to a checkpoint, which must hold just the rows that it counted."""
        import pyarrow.parquet as pq

        found = []
        for name, count in mark.rows.items():
            if name in self.info.left_out:
                continue
            folder = self.path / "tables" / name
            files = [path for path in folder.glob("*.parquet") if begins_before(path, count)]
            try:
                rows = sum(pq.read_metadata(file).num_rows for file in files)
            except (OSError, ValueError) as error:
                raise InputError(f"The table {folder} is damaged: {error}") from None
            if rows != count:
                raise InputError(
                    f"{folder} has {rows:,} of its {count:,} rows. Copy the run again."
                )
            found += files
        return found

    def require_closed(self) -> None:
        if self.info.status == "running":
            raise InputError(
                f"{self.path} is still running, or was killed. Wait for it, or continue it with "
                f"`econevents resume {self.path}`."
            )
        counted = self.marks and {"transactions", "goods"} <= self.marks[-1].rows.keys()
        if not counted or self.info.minor_units < 1:
            where = "minor_units" if counted else "checkpoints"
            raise InputError(f"{self.path / 'run.json'} is damaged at {where}. {COPY_AGAIN}")


def read_table(
    path: Path, columns: Mapping[str, str], bounds: Sequence[tuple[str, str, int]] = ()
) -> pd.DataFrame:
    """A Parquet table with these columns, each of `time`, `number`, `truth`, `text` or `any`."""
    import pandas as pd
    from pyarrow import ArrowException

    try:
        table = pd.read_parquet(path, filters=list(bounds) or None)
    except (ArrowException, OSError, ValueError) as error:
        raise InputError(f"The table {path} is damaged: {error}") from None
    for name, kind in columns.items():
        if name not in table or not _holds(table[name], kind):
            fault = f"has a value that is no {kind}" if name in table else "is missing"
            raise InputError(
                f"The table {path} is damaged: its column {name} {fault}. {COPY_AGAIN}"
            )
    return table


def _holds(column: pd.Series, kind: str) -> bool:
    if kind == "any" or column.empty:
        return True
    dtypes = {"time": "iu", "number": "iuf", "truth": "b", "text": "OU"}[kind]
    return column.dtype.kind in dtypes and (kind == "number" or not column.hasnans)


def _read_info(path: Path) -> tuple[RunInfo, dict[str, Any]]:
    if path.parent.suffix == ".zip":
        raise InputError(f"{path.parent} is an archive. Unzip it, and give the folder.")
    if not path.is_file() and (path.parent / STARTING).exists():
        raise InputError(
            f"{path.parent} was stopped before it held anything. Give the command that made it "
            "again: it takes the folder as it is."
        )
    if not path.is_file():
        raise InputError(f"{path.parent} is no run folder: it has no run.json. Check the path.")
    try:
        plain = json.loads(path.read_bytes())
        newer = plain["format"] > FORMAT
        if not newer:
            return RunInfo.model_validate(plain), plain
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is damaged at {where}: {first['msg']}.") from None
    except (ValueError, KeyError, RecursionError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None
    raise InputError(
        f"{path.parent} has format {plain['format']}, and this econevents reads up to {FORMAT}. "
        "Upgrade econevents."
    )
