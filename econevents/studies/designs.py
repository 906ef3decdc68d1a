"""What a researcher declares: arms, contrasts and outcomes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from itertools import product, starmap
from pathlib import Path
from statistics import fmean
from typing import Any

from econevents.causal.interventions import Change
from econevents.engine.errors import InputError
from econevents.engine.times import When
from econevents.simulation import Simulation
from econevents.studies.fitting.results import Fit
from econevents.studies.levels import levels_of, setting
from econevents.studies.ranges import Vary

Weights = Mapping[str, float]
Measure = Callable[[Simulation, Simulation], Mapping[str, float | Mapping[int, float]]]


class Arm:
    """One condition: interventions from the fork on, and parameters that differ from the build.

    An arm with another `luck` has other futures than the rest, as a placebo should. One that is
    `llm_only` is left out unless the study is given a model.
    """

    def __init__(self, *do: Change, luck: int = 0, llm_only: bool = False, **params: Any) -> None:
        self.do, self.luck, self.llm_only, self.params = do, luck, llm_only, params


class Grid(dict[str, Arm]):
    """Arms, with the contrasts that their design suggests."""

    contrasts: dict[str, Weights]


def grid(*, live: bool = True, **factors: Any) -> Grid:
    """An arm for each combination of values, set at the fork or, unless `live`, at the build.

    A factor is a list, array, range or other series of levels. A text or other lone value is one.
    Beside each arm against the first, it estimates each factor's main effect: the slope, for
    numbers, or else each value against the first. With one factor it is a dose-response sweep.
    """
    levels = {factor: levels_of(factor, given) for factor, given in factors.items()}
    cells = [dict(zip(levels, labels, strict=True)) for labels in product(*levels.values())]
    arms = Grid()
    for cell in cells:
        name = ", ".join(f"{factor}={label}" for factor, label in cell.items())
        if name in arms:
            raise InputError(f"Two arms of the grid would be called {name!r}. Name them in a dict.")
        values = {factor: levels[factor][label] for factor, label in cell.items()}
        arms[name] = Arm(*starmap(setting, values.items())) if live else Arm(**values)
    arms.contrasts = {}
    for factor, named in levels.items():
        first, *others = named
        if others and all(type(value) in (int, float) for value in named.values()):
            doses = [named[cell[factor]] for cell in cells]
            mean = fmean(doses)
            spread = sum((dose - mean) * (dose - mean) for dose in doses)
            slopes = [(dose - mean) / spread for dose in doses]
            arms.contrasts[f"per unit of {factor}"] = dict(zip(arms, slopes, strict=True))
        elif len(factors) > 1:
            share = len(named) / len(cells)
            for label in others:
                arms.contrasts[f"main effect of {factor}={label}"] = {
                    name: share * ((cell[factor] == label) - (cell[factor] == first))
                    for name, cell in zip(arms, cells, strict=True)
                }
    return arms


@dataclass
class Study:
    """An experiment. docs/studies.md describes each field. The first arm is the control."""

    name: str
    doc: str = ""
    _: KW_ONLY
    arms: Mapping[str, Arm]
    until: When
    at: When = 0
    seeds: int = 10
    futures: int = 1
    params: Mapping[str, Any] = field(default_factory=dict)
    outcomes: Iterable[str] = ()
    measure: Measure | None = None
    contrasts: Mapping[str, Weights] | None = None
    doses: Mapping[str, Weights] = field(default_factory=dict)
    quadratic: tuple[str, str] | None = None
    by: Iterable[str] = ()
    treated: tuple[str, str] | None = None
    floors: Mapping[str, float] = field(default_factory=dict)
    follow: str | None = None
    precision: float = 0.1
    noise_floor: str | None = None
    compares_models: bool = False
    start: Simulation | None = None
    vary: Vary = ()
    fit: Fit | str | Path | None = None
    draws: int | None = None
    maximise: str | None = None
    minimise: str | None = None
    budget: tuple[str, float] | None = None
    units: Mapping[str, str] = field(default_factory=dict)
