"""A recipe as a run folder keeps it: `run.json`, with copies of the sources and inputs."""

import logging
from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from econevents.causal.controls import controls_of
from econevents.causal.edits import edited_classes
from econevents.causal.lineage import Fork, Recipe
from econevents.discovery import load
from econevents.engine.declarations import summary
from econevents.engine.errors import InputError, unknown
from econevents.engine.files import write_file
from econevents.engine.inputs import Input
from econevents.engine.scenario import Scenario
from econevents.engine.times import time_text
from econevents.runs.environment import (
    EDITED,
    FIRST_RELEASE,
    OTHER_VERSIONS,
    differences,
    earlier_code,
    platform_name,
    versions,
)
from econevents.runs.reading import MetricInfo, Run, RunInfo, StoredInput
from econevents.runs.roles import roles_of
from econevents.runs.writing import RunWriter

log = logging.getLogger("econevents")


def store(recipe: Recipe, path: Path, private: Collection[str], *, is_temporary: bool) -> RunWriter:
    """Put the sources and inputs in a new run's folder. Its `run.json` is still to be saved."""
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
        parts=list(scenario._parts),
        params=scenario._plain(recipe.params),
        start_date=recipe.shown_date,
        lineage=[fork.plain() for fork in recipe.lineage],
        metric_definitions=_definitions(scenario),
        outcomes=_outcomes(scenario),
        source=origin.entry if origin else None,
        source_hashes=source_hashes(scenario),
        inputs=inputs,
        caveats=[each._caveat for each in given.values() if each._caveat],
        versions=versions(),
        platform=platform_name(),
        controls=controls_of(scenario),
        roles=roles_of(scenario),
        stand_ins=_stand_ins(scenario),
        parent_code={},
        part_versions={key: part.version for key, part in scenario._parts.items()},
    )
    for name, data in files.items():
        write_file(path / "source" / name, data, sync=not is_temporary)
    return RunWriter(path, info, is_temporary=is_temporary)


def _stand_ins(scenario: Scenario) -> dict[str, str]:
    return {key: part.__name__ for key, part in scenario._parts.items() if key != part._kind}


def _definitions(scenario: Scenario) -> dict[str, MetricInfo]:
    return {
        name: MetricInfo.model_validate(m, from_attributes=True)
        for name, m in scenario._metrics().items()
    }


def _outcomes(scenario: Scenario) -> dict[str, str]:
    declared = scenario._members("outcome")
    return {name: summary(getattr(part, name)) for name, (part, _) in declared.items()}


def note_changes(run: Run, scenario: Scenario) -> None:
    """Before a run is continued: keep on record whatever now differs from what made its past."""
    info, hashes = run.info, source_hashes(scenario)
    _note_past(info, info, info.time, is_edited=bool(info.source) and hashes != info.source_hashes)
    if (origin := scenario._origin) and origin.folder and _is_inside(origin.folder, run.path):
        info.source_hashes = hashes
    info.versions, info.platform = versions(), platform_name()
    info.metric_definitions |= _definitions(scenario)
    info.outcomes |= _outcomes(scenario)
    info.controls, info.roles = controls_of(scenario), roles_of(scenario)


def _is_inside(folder: Path, run: Path) -> bool:
    return folder.is_relative_to((run / "source").resolve())


def inherit_notes(info: RunInfo, scenario: Scenario, parent: RunInfo, base: Scenario) -> None:
    """The same for a new fork under `scenario`, of a `parent` that was opened under `base`."""
    began = {*parent.source_hashes.values()}
    loaded = [each for each in (base, scenario) if each._origin]
    # An extension loads its parent's files too, though perhaps under other names.
    is_edited = any(began - {*source_hashes(each).values()} for each in loaded)
    info.part_versions |= {name: parent.part_versions.get(name, 1) for name in parent.parts}
    is_edited = is_edited or bool(edited_classes(base, scenario))
    info.parent_code = earlier_code(parent) | ({EDITED: parent.time} if is_edited else {})
    _note_past(info, parent, info.begins, is_edited=is_edited)


def _note_past(info: RunInfo, past: RunInfo, time: int, *, is_edited: bool) -> None:
    info.earlier_code = {code: min(until, time) for code, until in earlier_code(past).items()}
    notes = [
        f"Up to {time_text(time)}, {each.partition(' and is ')[0]}."
        for each in differences(past)
        if not each.startswith("econevents ")
    ]
    if notes:
        info.earlier_code[OTHER_VERSIONS] = time
    if is_edited:
        info.earlier_code[EDITED] = time
        notes.append(f"The scenario's code was changed at {time_text(time)}.")
        log.warning("%s A replay from the start may now differ.", notes[-1])
    info.notes = list(dict.fromkeys([*past.notes, *notes]))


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
    replaced = {name for _, name in _stand_ins(loaded).items() ^ info.stand_ins.items()}
    if differing := sorted((loaded._parts.keys() ^ set(info.parts)) | replaced):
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
    return Recipe(loaded, info.seed, params, lineage, earlier_code(info).get(FIRST_RELEASE, 0))
