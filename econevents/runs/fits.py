"""A fit's folder, read as data."""

from __future__ import annotations

import json
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from econevents.engine.errors import InputError
from econevents.runs.reading import COPY_AGAIN, Run
from econevents.runs.seals import is_same_text

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


class Range(BaseModel):
    """The values that a parameter may take, all as likely."""

    low: float
    high: float
    whole: bool = False

    @property
    def levels(self) -> int:
        """How many there are, or 0 for any."""
        return round(self.high - self.low) + 1 if self.whole else 0

    def at(self, share: float) -> float:
        if self.whole:
            return round(self.low) + min(int(share * self.levels), self.levels - 1)
        # Short enough to be written in a table and read back the same.
        value = float(f"{self.low + share * (self.high - self.low):.12g}")
        return min(max(value, self.low), self.high)

    def share_of(self, value: Any) -> Any:
        """The inverse of `at`, for a value or an array."""
        return (value - self.low + self.whole / 2) / (self.high - self.low + self.whole)

    def __str__(self) -> str:
        return f"{self.low:.12g}..{self.high:.12g}"


class Target(BaseModel):
    """One observation: of a moment if `start` is `end`, or else of the period between them."""

    metric: str
    """A metric's label, or an outcome."""
    group: str = ""
    """For an outcome: the agents that it is the mean of, as in `tenure=tenant`."""
    per: str = ""
    """A metric that divides it."""
    do: str = ""
    """The change that it is the effect of."""
    start: int
    end: int
    value: float
    se: float | None = None
    held_out: bool = False

    @property
    def series(self) -> str:
        name = self.metric + f" per {self.per}" * bool(self.per)
        name += f" where {self.group}" * bool(self.group)
        return f"effect of {self.do} on {name}" if self.do else name


class FitPlan(BaseModel):
    """All that is decided before the first run."""

    format: int = FORMAT
    scenario: str
    ranges: dict[str, Range]
    runs: int
    discrepancy: float
    hold_out_from: int | None
    params: dict[str, Any]
    lineage: list[dict[str, Any]]
    hashes: dict[str, str]
    """Of the scenario's source files and inputs."""
    targets: list[Target]
    """By series, and in order of time."""

    @property
    def hash(self) -> str:
        own = self.model_dump(mode="json", include={*FitPlan.model_fields}, exclude_defaults=True)
        return checksum(own)

    def series(self) -> dict[str, list[int]]:
        """The places of each one's targets."""
        found: dict[str, list[int]] = {}
        for place, target in enumerate(self.targets):
            found.setdefault(target.series, []).append(place)
        return found


class Trial(BaseModel):
    """One run of a fit."""

    seed: int
    params: dict[str, int | float]
    digests: list[str] = []
    values: list[float] = []
    """What it gave for each target."""
    failure: str = ""
    seal: str = ""

    def sealed(self, plan: str) -> Trial:
        return self.model_copy(update={"seal": checksum([plan, self.model_dump(exclude={"seal"})])})


class ParameterFit(BaseModel):
    best: int | float
    median: float
    low: float
    high: float
    width: float
    """That of its 95% interval, as a share of what it was before the fit."""
    status: Literal["identified", "not identified", "only jointly", "several values"]
    note: str = ""


class SeriesFit(BaseModel):
    status: Literal["met", "missed", "out of reach", "held out"]
    p: float | None = None
    miss: float | None = None
    """The root mean square of the data less the fit."""
    luck: float | None = None
    """That of the model's luck, with the emulator's error."""
    error: float | None = None
    """That of the data's own errors, whether given or estimated."""
    discrepancy: float | None = None
    """That of what is allowed for the model's being wrong."""
    beyond: list[int] = []
    """The targets that no run came near."""


class Forecast(BaseModel):
    """Of a series' held-out values. Each score is a root mean squared error."""

    count: int
    inside: int
    model: float
    naive: float | None
    seasonal: float | None
    autoregressive: float | None


class Findings(BaseModel):
    parameters: dict[str, ParameterFit]
    series: dict[str, SeriesFit]
    forecasts: dict[str, Forecast]
    bands: list[tuple[float, float, float]]
    """For each target: the model's mean, and the ends of the band for 95% of observations."""
    failed_runs: int
    first_failure: str
    draws_sha256: str

    @property
    def missed(self) -> list[str]:
        return [k for k, each in self.series.items() if each.status in ("missed", "out of reach")]


class FitInfo(FitPlan):
    """The contents of `fit.json`. It has findings once the last run is done."""

    findings: Findings | None = None
    seal: str = ""
    """Ties the findings to the plan and the runs."""

    def sealed(self, trials: list[Trial]) -> FitInfo:
        found = self.findings.model_dump(exclude_defaults=True) if self.findings else None
        seal = checksum([self.hash, found, [trial.seal for trial in trials]])
        return self.model_copy(update={"seal": seal})


def checksum(plain: object) -> str:
    return sha256(json.dumps(plain).encode()).hexdigest()


def is_fit(path: Path) -> bool:
    return (path / "fit.json").is_file()


class FitFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        try:
            plain = json.loads((self.path / "fit.json").read_bytes())
            if plain["format"] > FORMAT:
                raise InputError(f"{path} has a newer format. Upgrade econevents.")
            self.info = FitInfo.model_validate(plain)
        except InputError:
            raise
        except FileNotFoundError:
            raise InputError(
                f"{path} holds no fit. Name the folder that `econevents fit` wrote."
            ) from None
        except (OSError, ValueError, KeyError, RecursionError, TypeError) as error:
            raise InputError(f"Cannot read the fit in {path}: {error}") from None

    @property
    def findings(self) -> Findings:
        if self.info.findings is None:
            raise InputError(f"The fit in {self.path} is unfinished. Run its command again.")
        return self.info.findings

    def base(self) -> Run:
        """The scenario as built, before any parameter is varied. It holds the code and inputs."""
        return Run(self.path / "base")

    def trial_path(self, seed: int) -> Path:
        return self.path / "runs" / f"{seed}.json"

    def trial(self, seed: int) -> Trial | None:
        """None if it has not been run."""
        if not (path := self.trial_path(seed)).is_file():
            return None
        try:
            trial = Trial.model_validate_json(path.read_bytes())
        except ValueError:
            trial = None
        if trial is None or trial.seed != seed or trial != trial.sealed(self.info.hash):
            raise InputError(
                f"{path} is damaged, or was made under another plan. Delete it, and run the "
                "fit's command again."
            )
        return trial

    def draws(self) -> pd.DataFrame:
        import pandas as pd

        path, seal = self.path / "draws.csv", self.findings.draws_sha256
        if not (path.is_file() and is_same_text(data := path.read_bytes(), seal)):
            raise InputError(f"{path} is missing, or is not as the fit wrote it. {COPY_AGAIN}")
        return pd.read_csv(BytesIO(data))
