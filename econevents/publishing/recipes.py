"""What a package keeps in place of the runs: all that is needed to make them again.

Runs are large, and their tables and checkpoints copy any survey that their agents came from.
"""

import re
from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from pydantic import BaseModel

from econevents.analysis.contrasts import estimate_study, headline, is_last, is_quadratic
from econevents.engine.errors import InputError, unknown
from econevents.publishing.leaks import without_folders
from econevents.reports.answers import leading
from econevents.reports.units import quantity
from econevents.runs.fits import FitFolder, FitPlan
from econevents.runs.reading import Run, RunInfo, StoredInput
from econevents.runs.studies import Plan, StudyFolder
from econevents.runs.tape import Tape

RECIPE = "recipe/recipe.json"
SOURCE, TAPES = "recipe/source", "recipe/tapes"
BASE = "base"
"""A fit has no arms, so its inputs are listed under this name."""
_MOST_MEASURES = 8
_HISTORY = {"metrics", "metrics_at_fork", "checkpoints", "expected", "files", "tape", "seal", "llm"}

Files = dict[str, bytes]


class PackageRecipe(BaseModel):
    """The contents of `recipe.json`. It has the plan of a study, or that of a fit."""

    format: int = 1
    private: dict[str, str]
    """For each input that is left out, the name that its file had."""
    tapes: Literal["none", "included", "withheld"] = "none"
    disclosed: list[str] = []
    """The attributes and metrics whose groups are published in spite of the private inputs."""
    study: Plan | None = None
    fit: FitPlan | None = None
    inputs: dict[str, dict[str, StoredInput]]
    """By arm and parameter."""
    series: dict[str, Any] = {}
    """The values of each series that an arm follows."""
    measures: list[str] = []
    """The outcomes that the study's own `measure` gives."""
    leading: list[str] = []
    shortened: list[str] = []
    """The source files from which the folders of absolute paths were removed."""
    run: RunInfo
    """One run's names, units and versions, with nothing of what happened in it."""

    def private_hashes(self) -> dict[str, str]:
        """The parameter of each private file, by its SHA-256."""
        listed = (pair for inputs in self.inputs.values() for pair in inputs.items())
        return {stored.sha256: name for name, stored in listed if stored.file is None}


def of_study(
    folder: StudyFolder, private: Collection[str], disclosed: Collection[str]
) -> tuple[PackageRecipe, Files]:
    """A study's recipe, and the files that it names."""
    plan, runs = folder.plan, folder.runs(folder.used()[0])
    recipe, files = _common(runs, runs[plan.control], private)
    info, names = recipe.run, folder.readings()["metric"].unique()
    groupings = [*plan.by, *dict.fromkeys(name.partition("[")[0] for name in names if "[" in name)]
    for name in sorted({*disclosed} - {*groupings}):
        raise unknown("grouping to disclose,", name, groupings)
    recipe.disclosed, info.caveats = sorted({*disclosed}), folder.caveats
    measures = [name for name in names if quantity(name, info).kind == "measure"]
    recipe.measures = [*dict.fromkeys(name.partition("[")[0] for name in measures)]
    # Even the name of a metric's group may come from a private file.
    recipe.leading = [
        name
        for name in _leading(folder, measures)
        if not recipe.private or "[" not in name or name.partition("[")[0] in disclosed
    ]
    for fork in (fork for run in runs.values() for fork in run.info.lineage):
        recipe.series |= fork.get("series", {})
    arms = {k: a.model_copy(update={"params": _portable(a.params)}) for k, a in plan.arms.items()}
    changes = {"params": _portable(plan.params), "arms": arms, "private": [*recipe.private]}
    changes["hashes"] = plan.hashes | info.source_hashes
    recipe.study = plan.model_copy(update=changes).hashed()
    if any(folder.path.rglob("tape.sqlite")):
        # Prompts state each agent's circumstances, and replies may repeat them.
        recipe.tapes = "withheld" if recipe.private else "included"
        files |= {} if recipe.private else _tapes(folder.path)
    return recipe, files


def _leading(folder: StudyFolder, measures: list[str]) -> list[str]:
    """The objective, a study's own measures if they are few, and the leading metrics."""
    plan, table = folder.plan, estimate_study(folder)
    effects = headline(table[is_last(table) & ~is_quadratic(table, plan)], plan)
    first = [plan.objective.metric] if plan.objective else []
    first += measures * (len(measures) <= _MOST_MEASURES)
    return [*dict.fromkeys([*first, *leading(folder, effects)])]


def of_fit(folder: FitFolder, private: Collection[str]) -> tuple[PackageRecipe, Files]:
    """A fit's recipe, and the files that it names."""
    base = folder.base()
    recipe, files = _common({BASE: base}, base, private)
    plan = folder.info.model_dump(include={*FitPlan.model_fields})
    recipe.fit = FitPlan.model_validate(plan | {"params": recipe.run.params})
    return recipe, files


def _common(
    runs: Mapping[str, Run], first: Run, private: Collection[str]
) -> tuple[PackageRecipe, Files]:
    if first.info.source is None:
        raise InputError(
            "The scenario was defined in a notebook or a script, so there is no copy of its code "
            "to publish. Put it in a .py file of its own, and run the study or fit from that."
        )
    info = RunInfo.model_validate(first.info.model_dump(exclude=_HISTORY))
    info.params, info.inputs, info.lineage = _portable(info.params), {}, []
    stored = [pair for run in runs.values() for pair in run.info.inputs.items()]
    for name in sorted({*private} - dict(stored).keys()):
        raise unknown("input to keep private,", name, dict(stored))
    hidden = {name: each.name for name, each in stored if each.file is None or name in private}
    for name in hidden:
        if len({each.sha256 for other, each in stored if other == name}) > 1:
            raise InputError(f"The arms have different files as {name}, so it cannot be private.")
    recipe, files = PackageRecipe(private=dict(sorted(hidden.items())), inputs={}, run=info), {}
    for arm, run in runs.items():
        recipe.inputs[arm] = {}
        for name, each in run.info.inputs.items():
            path = None
            if name not in hidden and (kept := run.input(name)):
                path = f"recipe/inputs/{each.sha256[:8]}-{Path(each.file or name).name}"
                files[path] = kept.data
            recipe.inputs[arm][name] = each.model_copy(update={"file": path})
    # Only what the run lists, since anything may have been put beside it.
    for name in first.info.source_hashes:
        code = first.source_path(name).read_bytes().decode(errors="surrogateescape")
        files[f"{SOURCE}/{name}"] = data = without_folders(code).encode(errors="surrogateescape")
        if without_folders(code) != code:
            recipe.shortened.append(name)
            info.source_hashes[name] = sha256(data).hexdigest()
    return recipe, files


def _portable(params: Mapping[str, Any]) -> dict[str, Any]:
    return {k: without_folders(v) if isinstance(v, str) else v for k, v in params.items()}


def _tapes(root: Path) -> Files:
    """One for each seed, since a seed's arms and futures share most of their replies."""
    files = {}
    for seed in sorted({path.name for path in root.glob("**/runs/seed-*")}):
        with TemporaryDirectory() as scratch:
            tape = gather_tapes(root, int(re.sub(r"\D", "", seed)), Path(scratch))
            if tape.path.exists():
                files[f"{TAPES}/{seed}/{tape.path.name}"] = tape.path.read_bytes()
    return files


def gather_tapes(root: Path, seed: int, into: Path) -> Tape:
    """All of one seed's replies, from a study's folder or a package's tapes."""
    tape = Tape(into)
    for path in sorted(root.glob(f"**/seed-{seed}/**/{tape.path.name}")):
        tape.inherit(Tape(path.parent))
    return tape
