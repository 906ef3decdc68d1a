"""What a study takes over from a run that it starts from, or from a fit."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from econevents.causal.lineage import Fork
from econevents.causal.replay import digests_until
from econevents.engine.errors import InputError
from econevents.engine.scenario import Scenario
from econevents.runs.fits import FitFolder
from econevents.runs.reading import Run
from econevents.simulation import Simulation
from econevents.starting import require_reached
from econevents.storing import source_hashes

log = logging.getLogger("econevents")


@dataclass(frozen=True)
class Origin:
    params: Mapping[str, Any] = field(default_factory=dict)
    history: tuple[Fork, ...] = ()
    seed: int = 0
    private: tuple[str, ...] = ()
    run: Path | None = None
    digest: str | None = None
    """The run's, at the last pulse before the study forks."""


def of_run(start: Simulation, at: int, given: Collection[str]) -> Origin:
    recipe, run = start._recipe, start._folder
    for name in sorted(given):
        raise InputError(
            f"A run keeps its own parameters, so {name} cannot be set. Change it by an "
            "intervention (--do), or name the scenario in place of the run."
        )
    run.require_intact()
    require_reached(run, at)
    private = _private(run)
    return Origin(recipe.params, recipe.lineage, recipe.seed, private, run.path, digest_at(run, at))


def digest_at(run: Run, time: int) -> str | None:
    return digests_until(run, 0, time).get(time - time % run.info.pulse)


def of_fit(folder: FitFolder, scenario: Scenario, given: Collection[str]) -> Origin:
    """The map, tables, parameters and series under which it was fitted, but for those `given`."""
    run, params = folder.base(), dict[str, Any]()
    for name, value in run.info.params.items():
        if name in scenario.parameters and name not in given:
            params[name] = run.input(name) if name in run.info.inputs else value
            if name in _private(run):
                raise InputError(
                    f"The input {name} is private, so it is not in {folder.path}. Supply it with "
                    f"--set {name}=FILE."
                )
    history = []
    for plain in run.info.lineage:
        fork = Fork.read(plain, scenario)
        if kept := tuple(
            it for it in fork.interventions if it.name not in given or it.start or it.end
        ):
            history.append(replace(fork, interventions=kept))
    if folder.info.scenario != scenario.name:
        log.warning("The fit is of %s, and this is %s.", folder.info.scenario, scenario.name)
    elif {*run.info.source_hashes.values()} - {*source_hashes(scenario).values()}:
        log.warning("The scenario's code has changed since the fit, whose draws may not suit it.")
    private = tuple(name for name in _private(run) if name in scenario.parameters)
    return Origin(params, tuple(history), private=private)


def _private(run: Run) -> tuple[str, ...]:
    return tuple(name for name, stored in run.info.inputs.items() if stored.file is None)
