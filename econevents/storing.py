"""A recipe as a run folder keeps it: `run.json`, with copies of the sources and inputs."""

from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from econevents.causal.controls import controls_of
from econevents.causal.lineage import Fork, Recipe
from econevents.discovery import load
from econevents.engine.declarations import summary
from econevents.engine.errors import InputError, unknown
from econevents.engine.inputs import Input
from econevents.engine.scenario import Scenario
from econevents.runs.environment import platform_name, versions
from econevents.runs.reading import MetricInfo, Run, RunInfo, StoredInput
from econevents.runs.writing import RunWriter


def store(recipe: Recipe, path: Path, private: Collection[str]) -> RunWriter:
    """Start a run folder."""
    scenario, origin = recipe.scenario, recipe.scenario._origin
    given = {name: value for name, value in recipe.params.items() if isinstance(value, Input)}
    for name in private:
        if name not in given:
            raise unknown("input to keep private,", name, given)
    files = dict(origin.sources) if origin else {}
    inputs = {}
    for name, value in given.items():
        file = None if name in private else f"inputs/{name}{value.suffix}"
        inputs[name] = StoredInput(name=value.name, sha256=value.sha256, file=file)
        files |= {file: value.data} if file else {}
    info = RunInfo(
        scenario=scenario.name,
        seed=recipe.seed,
        pulse=scenario.pulse,
        parts=[part._kind for part in scenario.parts],
        params={name: scenario.parameters[name].plain(v) for name, v in recipe.params.items()},
        lineage=[fork.plain() for fork in recipe.lineage],
        metric_definitions={
            name: MetricInfo(doc=m.doc, money=m.money, cumulative=m.cumulative, kinds=[*m.kinds])
            for name, m in scenario._metrics().items()
        },
        outcomes={
            name: summary(getattr(part, name))
            for name, (part, _) in scenario._members("outcome").items()
        },
        source=origin.entry if origin else None,
        source_hashes=source_hashes(scenario),
        inputs=inputs,
        versions=versions(),
        platform=platform_name(),
        controls=controls_of(scenario),
    )
    return RunWriter.create(path, info, files)


def source_hashes(scenario: Scenario) -> dict[str, str]:
    sources = scenario._origin.sources if scenario._origin else {}
    return {name: sha256(data).hexdigest() for name, data in sources.items()}


def recipe_of(
    run: Run, scenario: str | Path | Scenario | None, inputs: Mapping[str, Any]
) -> Recipe:
    """Read a run's recipe, which executes its scenario's module."""
    info = run.info
    if scenario is not None:
        loaded = load(scenario)
    elif info.source is None:
        raise InputError(
            f"The scenario of {run.path} was defined in a notebook or a script, so the folder has "
            "no copy of it. Pass it in: ee.Simulation.open(DIR, scenario), or --scenario FILE."
        )
    else:
        is_file = info.source.lower().endswith(".py")
        loaded = load(run.source_path(info.source) if is_file else info.source)
    if differing := sorted({part._kind for part in loaded.parts} ^ set(info.parts)):
        raise InputError(
            f"The scenario's parts differ from the run's: {', '.join(differing)}. "
            "To add a part, fork the run with --scenario."
        )
    params = {name: value for name, value in info.params.items() if name in loaded.parameters}
    private = [name for name, stored in info.inputs.items() if stored.file is None]
    for name in inputs:
        if name not in private:
            raise InputError(f"{name} is no private input of {run.path}, so it cannot be set here.")
    for name in info.inputs.keys() & params.keys():
        if name in private and name not in inputs:
            raise InputError(
                f"The input {name} ({info.inputs[name].name}) is private, so it is not in "
                f"{run.path}. Supply it with --set {name}=FILE."
            )
        params[name] = inputs[name] if name in private else run.input(name)
    params = loaded._resolve(params)
    for name in inputs:
        if params[name].sha256 != info.inputs[name].sha256:
            raise InputError(f"{inputs[name]} is not the file that the run used as {name}.")
    lineage = tuple(Fork.read(fork, loaded) for fork in info.lineage)
    return Recipe(loaded, info.seed, params, lineage)
