"""A study's folder, read as data."""

from __future__ import annotations

import json
import math
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel

from econevents.engine.errors import InputError
from econevents.runs.reading import COPY_AGAIN, Access, Run, read_table
from econevents.runs.tape import Tape, Usage

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
MOST_REPLICATIONS = 1_000_000
NOISE_FLOOR = "noise floor"
CONFIRMATION = "confirmation"
REFIT = "stand_in_draw"
"""Drawn like a parameter, though its values are labels with no order."""
_FUTURES_PER_LUCK = 1_000_000
_READINGS = {"arm": "text", "metric": "text", "group": "any", "time": "time", "value": "number"}
READING_COLUMNS = list(_READINGS)


class Replication(NamedTuple):
    seed: int
    future: int


class ArmPlan(BaseModel):
    folder: str
    params: dict[str, Any]
    do: list[str]
    luck: int
    control: str | None = None
    """If it is not the plan's."""
    series: list[str] = []
    """Those that it follows from the start."""

    def future_in(self, replication: Replication) -> int:
        return replication.future + _FUTURES_PER_LUCK * self.luck


class Objective(BaseModel):
    """What the arms are ranked by."""

    metric: str
    group: str
    sign: int
    """1 to maximise, or -1."""
    cost: str = ""
    """The metric to which an arm may add no more than the `budget`."""
    budget: float | None = None

    @property
    def limit(self) -> float:
        """The most that a cost may be, so that rounding puts nothing over the budget."""
        return math.inf if self.budget is None else self.budget * (1 + 1e-9) + 1e-12


class Plan(BaseModel):
    """The contents of `study.json`: all that is decided before the first run."""

    format: int = FORMAT
    scenario: str
    study: str
    doc: str
    seeds: int
    futures: int
    at: int
    until: int
    params: dict[str, Any]
    arms: dict[str, ArmPlan]
    control: str
    contrasts: dict[str, dict[str, float]]
    doses: dict[str, dict[str, float]] = {}
    quadratic: tuple[str, str] | None = None
    outcomes: list[str]
    by: list[str]
    treated: tuple[str, str] | None
    floors: dict[str, float]
    follow: str | None
    precision: float
    hashes: dict[str, str]
    """Of the scenario's source files and inputs."""
    private: list[str] = []
    """The inputs of which no run keeps a copy."""
    measure_only: bool = False
    """Whether all replications but the first keep only what their readings come from."""
    first_seed: int = 0
    history: list[dict[str, Any]] = []
    """The lineage that all arms take over from a run or a fit."""
    draws: list[dict[str, int | float]] = []
    """Sets of parameters. Each gets `seeds` towns of its own, or else `futures` of the one town."""
    drawn_from: dict[str, str] = {}
    objective: Objective | None = None
    hash: str = ""

    def hashed(self) -> Plan:
        # Without defaults, so that a field which a later release adds changes no old hash.
        text = json.dumps(self.model_dump(mode="json", exclude={"hash"}, exclude_defaults=True))
        return self.model_copy(update={"hash": sha256(text.encode()).hexdigest()})

    @property
    def unit(self) -> str:
        """What its intervals count. Futures of one seed share a town."""
        return "seed" if self.seeds > 1 else "future"

    def is_whole(self, replication: Replication) -> bool:
        """Whether its runs keep all their tables and checkpoints."""
        return not self.measure_only or replication == (self.first_seed, 0)

    def inputs_of(self, arm: str) -> dict[str, str]:
        """The hash of each file that an arm is given, by parameter."""
        names = self.params | self.arms[arm].params
        return {name: self.hashes[key] for name in names if (key := f"{arm}/{name}") in self.hashes}

    def replications(self) -> list[Replication]:
        seeds, futures, draws = self.seeds, self.futures, len(self.draws) or 1
        seeds, futures = (seeds * draws, futures) if seeds > 1 else (seeds, futures * draws)
        if seeds * max(futures, 1) > MOST_REPLICATIONS:
            raise InputError(
                f"{seeds:,} seeds with {futures:,} futures each are over the limit of "
                f"{MOST_REPLICATIONS:,} replications. Ask for fewer."
            )
        return [Replication(self.first_seed + s, f) for s in range(seeds) for f in range(futures)]

    def draw_of(self, replication: Replication) -> int:
        if self.seeds > 1:
            return (replication.seed - self.first_seed) // self.seeds
        return replication.future // self.futures

    def drawn(self, replication: Replication) -> dict[str, int | float]:
        """The parameters that were drawn for it, if any."""
        return self.draws[self.draw_of(replication)] if self.draws else {}

    def warm_up(self, replication: Replication, arm: str) -> str:
        """The folder, within its seed's, of the history that comes before the fork."""
        is_shared = self.seeds > 1 or not self.draws
        return f"start-{self.arms[arm].folder}" + f"-draw-{self.draw_of(replication)}" * (
            not is_shared
        )


def is_noise_floor(arm: str) -> bool:
    """With several models each has its own, as in `noise floor (MODEL)`."""
    return arm.partition(" (")[0] == NOISE_FLOOR


def is_study(path: Path) -> bool:
    return (path / "study.json").is_file()


def last_access(root: Path) -> Access:
    """How the model was reached when the study last ran, if it has."""
    path = root / "access.json"
    try:
        return Access.model_validate_json(path.read_bytes()) if path.is_file() else Access()
    except ValueError:
        raise InputError(
            f"{path} is damaged. Delete it, and give the model's options again."
        ) from None


def replication_path(root: Path, replication: Replication) -> Path:
    return root / "runs" / f"seed-{replication.seed}" / f"future-{replication.future}"


class StudyFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        try:
            plain = json.loads((self.path / "study.json").read_bytes())
            if plain["format"] > FORMAT:
                raise InputError(f"{path} has a newer format. Upgrade econevents.")
            self.plan = Plan.model_validate(plain)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, RecursionError, TypeError) as error:
            raise InputError(f"Cannot read the study in {path}: {error}") from None
        if not all(arm.folder.replace("-", "").isalnum() for arm in self.plan.arms.values()):
            raise InputError(f"{path}/study.json names a folder outside the study.")
        contrasts = self.plan.contrasts.values()
        if self.plan.control not in self.plan.arms or not (contrasts and all(contrasts)):
            raise InputError(f"{path}/study.json lacks its control or a contrast. {COPY_AGAIN}")
        for name in {name for weights in contrasts for name in weights} - self.plan.arms.keys():
            raise InputError(f"{path}/study.json has a contrast of no arm, {name!r}. {COPY_AGAIN}")

    def run(self, replication: Replication, arm: str) -> Run:
        return Run(replication_path(self.path, replication) / self.plan.arms[arm].folder)

    def runs(self, replication: Replication) -> dict[str, Run]:
        return {arm: self.run(replication, arm) for arm in self.plan.arms}

    def first_run(self) -> Run:
        """The control of the first replication in use, which stands for all in names and units."""
        return self.run(self.used()[0], self.plan.control)

    def confirmation(self) -> StudyFolder | None:
        """The study that tries this one's winner again, once it has begun."""
        path = self.path / CONFIRMATION
        return StudyFolder(path) if self.plan.objective and is_study(path) else None

    def usages(self) -> list[Usage]:
        return [Tape(path.parent).usage() for path in self.path.rglob("tape.sqlite")]

    def is_done(self, replication: Replication) -> bool:
        return (replication_path(self.path, replication) / "readings.parquet").is_file()

    def status(self, replication: Replication) -> tuple[str, str]:
        """`used`, `excluded`, `failed` or `unfinished`, and why."""
        failure = replication_path(self.path, replication) / "failure.txt"
        if not self.is_done(replication):
            if failure.is_file():
                text = failure.read_text(encoding="utf-8", errors="replace")
                return "failed", text.strip().rpartition("\n")[2]
            return "unfinished", ""
        for arm in self.plan.arms if self.plan.floors else ():
            metrics = self.run(replication, arm).info.metrics
            for name, floor in self.plan.floors.items():
                if not metrics.get(name, floor - 1) >= floor:
                    return "excluded", f"{name} is {metrics.get(name)} in {arm}, below {floor:g}"
        return "used", ""

    @property
    def start_date(self) -> date | None:
        """Where its runs show dates."""
        first = next(filter(self.is_done, self.plan.replications()), None)
        return self.run(first, self.plan.control).info.start_date if first else None

    @property
    def caveats(self) -> list[str]:
        first = next(filter(self.is_done, self.plan.replications()), None)
        runs = self.runs(first).values() if first else ()
        return list(dict.fromkeys(text for run in runs for text in run.info.caveats))

    def statuses(self) -> pd.DataFrame:
        import pandas as pd

        rows = [(*each, *self.status(each)) for each in self.plan.replications()]
        table = pd.DataFrame(rows, columns=["seed", "future", "status", "reason"])
        if not self.plan.draws:
            return table
        return table.assign(draw=[*map(self.plan.draw_of, self.plan.replications())])

    def used(self) -> list[Replication]:
        return [each for each in self.plan.replications() if self.status(each)[0] == "used"]

    def readings_of(self, replication: Replication) -> pd.DataFrame:
        return read_table(replication_path(self.path, replication) / "readings.parquet", _READINGS)

    def readings(self) -> pd.DataFrame:
        """What each replication in use has stored."""
        import pandas as pd

        parts = [self.readings_of(each).assign(**each._asdict()) for each in self.used()]
        if not parts:
            return pd.DataFrame(columns=[*READING_COLUMNS, "seed", "future"])
        return pd.concat(parts, ignore_index=True)
