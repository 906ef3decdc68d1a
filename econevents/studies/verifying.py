"""Checking a study's folder: each thing that its report shows, against what it came from.

The plan describes the runs, the runs give the readings, and the readings give the estimates.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from econevents.analysis.contrasts import as_csv, as_first_released, estimate_study
from econevents.analysis.estimates import TIED
from econevents.engine.errors import InputError
from econevents.runs.audit import Check, Verdict, audit, failures
from econevents.runs.environment import FIRST_RELEASE, TOLERANCE
from econevents.runs.reading import Run
from econevents.runs.seals import report_problems
from econevents.runs.studies import CONFIRMATION, Plan, Replication, StudyFolder, replication_path
from econevents.simulation import Simulation, Source
from econevents.studies.choosing import confirmation_of
from econevents.studies.ranges import merged
from econevents.studies.readings import SEAL, as_table, measured, recorded, seal
from econevents.studies.results import StudyResult

_KEYS = ["arm", "metric", "group", "time"]


def verify_study(
    folder: StudyFolder,
    *,
    replay: bool,
    scenario: Source | None,
    inputs: Mapping[str, Any] | None = None,
) -> Verdict:
    """Only with `replay` is any of the study's code executed. That needs its private `inputs`."""
    plan, inputs = folder.plan, inputs or {}
    for name in sorted(inputs.keys() - set(plan.private)):
        raise InputError(f"{name} is no private input of {folder.path}, so it cannot be set here.")
    done = [each for each in plan.replications() if folder.is_done(each)]
    runs, readings = [], []
    for each in done:
        where = f"seed {each.seed}, future {each.future}"
        for arm in plan.arms:
            runs += failures(f"{where}, {arm}", partial(_arm, folder, each, arm))
        readings += failures(f"{where}: readings", partial(_readings, folder, each))
        if replay:
            runs += _replayed(folder, each, scenario, inputs, where)
    for path in sorted(folder.path.glob("runs/*/start-*")):
        where = f"the warm-up {path.relative_to(folder.path).as_posix()}"
        runs += failures(where, partial(_warm_up, folder, path))
    digest = plan.hashed().hash
    how = "replay, and give their readings" if replay else "reconcile"
    if plan.measure_only and not replay:
        how = "the first replication reconciles. The others' books need --replay"
    checks = [
        Check("plan", digest == plan.hash, f"its hash is {digest[:12]}"),
        _guarded("replications", partial(_replications, folder)),
        *(
            runs
            or [Check("runs", True, f"all {len(done) * len(plan.arms)} are as planned, and {how}")]
        ),
        *(readings or [Check("readings", True, _how_known(folder, done))]),
        _guarded("runs.csv", partial(_statuses, folder)),
        _guarded("effects.csv", partial(_effects, folder, done)),
        *(
            _guarded(name, partial(_further, folder, name, table))
            for name, table in StudyResult(folder.path)._further_tables().items()
        ),
        *failures("report", partial(_report, folder, done)),
    ]
    if plan.objective:
        found = failures(CONFIRMATION, partial(_confirmation, folder, replay, scenario, inputs))
        checks += found or [Check(CONFIRMATION, True, "is of the winner, if any, and passes too")]
    return Verdict(tuple(checks))


def _guarded(name: str, check: Callable[[], tuple[bool, str]]) -> Check:
    try:
        return Check(name, *check())
    except InputError as error:
        return Check(name, False, str(error))


def _replications(folder: StudyFolder) -> tuple[bool, str]:
    plan, statuses = folder.plan, folder.statuses()
    planned = {replication_path(folder.path, each) for each in plan.replications()}
    planned |= {path / arm.folder for path in planned for arm in plan.arms.values()}
    found = [*folder.path.glob("runs/*/future-*"), *folder.path.glob("runs/*/future-*/*")]
    if extra := sorted(path for path in found if path.is_dir() and path not in planned):
        return False, f"the plan has no place for {extra[0].relative_to(folder.path).as_posix()}"
    lacking = statuses[~statuses["status"].isin(["used", "excluded"])]
    if len(lacking):
        seed, future, status, _ = lacking.iloc[0]
        return False, (
            f"{len(lacking):,} of {len(statuses):,} are missing, unfinished or failed, from seed "
            f"{seed}, future {future} ({status}). Run the study's command again to resume it."
        )
    return True, f"all {len(statuses):,} are done"


def _arm(folder: StudyFolder, each: Replication, name: str) -> Iterator[str]:
    plan, run = folder.plan, folder.run(each, name)
    arm = plan.arms[name]
    future = arm.future_in(each)
    planned = [(0, 0, arm.series), (plan.at, future, arm.do)]
    if plan.at == future == 0:
        planned = [(0, 0, arm.series + arm.do)]
    same = _same_build(run, plan, each, name) | {
        "time of the fork, luck or interventions": _has_lineage(run, plan, planned),
        "tables": plan.is_whole(each) == (not run.info.left_out),
        "end": (run.info.time, run.info.status) == (plan.until, "finished"),
    }
    yield from _unlike(same)
    yield from _faults(audit(run))


def _has_lineage(run: Run, plan: Plan, planned: list[tuple[int, int, list[str]]]) -> bool:
    """A fork at the start that changes nothing is not listed."""
    past, own = run.info.lineage[: len(plan.history)], run.info.lineage[len(plan.history) :]
    forks = [(fork["time"], fork["future"], fork["interventions"]) for fork in own]
    is_same = [each for each in forks if any(each)] == [each for each in planned if any(each)]
    return is_same and past == plan.history and not any(fork["parts"] for fork in own)


def _same_build(run: Run, plan: Plan, each: Replication, arm: str) -> dict[str, bool]:
    # A run that a later release made may have more parameters.
    info, planned = run.info, merged(plan.params | plan.arms[arm].params, plan.drawn(each))
    files = {f"{other}/{name}" for other in plan.arms for name in plan.inputs_of(other)}
    return {
        "scenario": info.scenario == plan.scenario,
        "code": info.source_hashes == {k: v for k, v in plan.hashes.items() if k not in files},
        "seed": info.seed == each.seed,
        "parameters": all(info.params.get(name, ...) == value for name, value in planned.items()),
        "input files": {k: v.sha256 for k, v in info.inputs.items()} == plan.inputs_of(arm),
        "private files": all((k in plan.private) != bool(v.file) for k, v in info.inputs.items()),
    }


def _unlike(same: Mapping[str, bool]) -> Iterator[str]:
    if unlike := [what for what, ok in same.items() if not ok]:
        yield f"this is not the run that the plan describes. It differs in: {'; '.join(unlike)}"


def _faults(verdict: Verdict) -> list[str]:
    return [f"{check.name}: {check.detail}" for check in verdict.checks if not check.ok]


def _warm_up(folder: StudyFolder, path: Path) -> Iterator[str]:
    """Resuming forks its arms from here. One that is gone, or never began, is made again."""
    plan = folder.plan
    seeds = [each for each in plan.replications() if path.parent.name == f"seed-{each.seed}"]
    users = [
        (each, arm) for each in seeds for arm in plan.arms if path.name == plan.warm_up(each, arm)
    ]
    if not (users and (path / "run.json").is_file()):
        return
    run, (each, arm) = Run(path), users[0]
    is_planned = _has_lineage(run, plan, [(0, 0, plan.arms[arm].series)])
    in_time = run.info.time <= plan.at
    yield from _unlike(_same_build(run, plan, each, arm) | {"history": is_planned and in_time})
    if run.info.status != "running":  # as a kill leaves it, which is no fault
        yield from _faults(audit(run))


def _readings(folder: StudyFolder, each: Replication) -> Iterator[str]:
    plan, stored, runs = folder.plan, folder.readings_of(each), folder.runs(each)
    is_sealed = SEAL in stored.attrs
    if is_sealed and stored.attrs[SEAL] != seal(stored, plan, each, runs):
        yield "their seal is broken: they were edited, or belong to other runs or another plan"
    if not is_sealed and not _is_first_release(runs.values()):
        yield "their seal is gone"
    rest = _beyond(stored, as_table(recorded(plan, runs, matched=is_sealed)))
    # A `measure` gives no groups, so any that are left came from nowhere.
    if rest is None or (rest["group"] != "all").any():
        yield "they differ from what the runs' tables give"


def _is_first_release(runs: Iterable[Run]) -> bool:
    return all(f"econevents {run.info.versions.get('econevents')}" == FIRST_RELEASE for run in runs)


def _beyond(stored: pd.DataFrame, expected: pd.DataFrame) -> pd.DataFrame | None:
    """The stored readings beyond those expected, or None if one of those is missing or unlike."""
    ours, theirs = (
        table.assign(nth=table.groupby(_KEYS, dropna=False).cumcount()).set_index([*_KEYS, "nth"])[
            "value"
        ]
        for table in (stored, expected)
    )
    found = theirs.index.isin(ours.index).all() and _close(ours.reindex(theirs.index), theirs).all()
    return stored[~ours.index.isin(theirs.index)] if found else None


def _close(ours: pd.Series, theirs: pd.Series) -> np.ndarray:
    return np.isclose(ours.astype(float), theirs.astype(float), TOLERANCE, 1e-12, equal_nan=True)


def _how_known(folder: StudyFolder, done: list[Replication]) -> str:
    if all(SEAL in folder.readings_of(each).attrs for each in done):
        return "they follow from the runs' tables, and their seals are whole"
    return (
        f"they follow from the runs' tables. None was sealed by {FIRST_RELEASE}, so only "
        "--replay checks those of a `measure`"
    )


def _replayed(
    folder: StudyFolder,
    each: Replication,
    scenario: Source | None,
    inputs: Mapping[str, Any],
    where: str,
) -> list[Check]:
    plan, runs = folder.plan, folder.runs(each)
    arms = {}
    for name, run in runs.items():
        own = {key: file for key, file in inputs.items() if key in run.info.inputs}
        arms[name] = Simulation.open(run.path, scenario, **own)
    found = []
    for name, arm in arms.items():
        plain = {check.name for check in audit(runs[name]).checks}  # these are reported already
        found += [
            Check(f"{where}, {name}: {check.name}", False, check.detail)
            for check in arm.verify(replay=True).checks
            if not check.ok and check.name not in plain
        ]
    # A study that was passed to run_study is not stored, and so neither is its `measure`.
    if study := arms[plan.control].scenario.studies.get(plan.study):
        stored = folder.readings_of(each)
        rows = [*recorded(plan, runs, matched=SEAL in stored.attrs)]
        rest = _beyond(stored, as_table([*rows, *measured(plan, arms, study.measure)]))
        if rest is None or len(rest):
            found.append(Check(f"{where}: readings", False, "they differ when measured again"))
    return found


def _stored(folder: StudyFolder, name: str) -> bytes:
    if not (path := folder.path / name).is_file():
        raise InputError("it is missing. Run the study's command again to write it.")
    return path.read_bytes().replace(b"\r\n", b"\n")


def _statuses(folder: StudyFolder) -> tuple[bool, str]:
    same = _stored(folder, "runs.csv") == as_csv(folder.statuses())
    return same, f"{'follows' if same else 'differs'} from the runs"


def _effects(folder: StudyFolder, done: list[Replication]) -> tuple[bool, str]:
    stored, table = _cells(_stored(folder, "effects.csv")), estimate_study(folder)
    if _same_cells(stored, _cells(as_csv(table))):
        return True, "follows from the readings"
    is_old = all(_is_first_release(folder.runs(each).values()) for each in done)
    if not (is_old and _same_cells(stored, _cells(as_csv(as_first_released(folder))))):
        return False, "differs from the readings"
    if not (corrections := _corrections(stored, table)):
        return True, "follows from the readings"
    return True, (
        f"is as {FIRST_RELEASE} wrote it, and that release reproduces it. Corrected "
        f"since: {'; '.join(corrections)}. `econevents report` shows the corrected figures."
    )


def _further(folder: StudyFolder, name: str, table: Callable[[], pd.DataFrame]) -> tuple[bool, str]:
    same = _same_cells(_cells(_stored(folder, name)), _cells(as_csv(table())), labels=0)
    return same, f"{'follows' if same else 'differs'} from the readings"


def _confirmation(
    folder: StudyFolder, replay: bool, scenario: Source | None, inputs: Mapping[str, Any]
) -> Iterator[str]:
    planned, again = confirmation_of(folder), folder.confirmation()
    if planned != (again and again.plan):
        yield "it is missing, or is not of this winner. Run the study's command again."
    elif again:
        yield from _faults(verify_study(again, replay=replay, scenario=scenario, inputs=inputs))


def _report(folder: StudyFolder, done: list[Replication]) -> list[str]:
    is_old = any(_is_first_release(folder.runs(each).values()) for each in done)
    return report_problems(folder.path / "report.html", [folder.plan.hash], may_be_bare=is_old)


def _corrections(stored: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    """Which corrections touch the rows that differ between the first release's table and ours."""
    keys, figures = ["contrast", "metric", "group", "time"], stored.columns[4:]
    ours = _cells(as_csv(table))
    theirs = ours[keys].merge(stored.drop_duplicates(keys), "left", keys).fillna("")
    same = pd.DataFrame({name: _equal(ours[name], theirs[name]) for name in figures})
    changed = table[~same.all(axis=1).to_numpy()]
    touched = {
        "agents are compared only if all of a contrast's arms have them": changed["unmatched"] > 0,
        "a reading counts only in futures where all of its arms have it": changed["unpaired"] > 0,
        "tied differences get no interval, and the sign test's p": changed["note"] == TIED,
        "a quadratic's p is adjusted by Holm's method": changed["unpaired"].isna(),
    }
    found = [correction for correction, rows in touched.items() if rows.any()]
    return found or ["tied ratios and levels get no interval, or no p of 0"] * bool(len(changed))


def _cells(text: bytes) -> pd.DataFrame:
    try:
        return pd.read_csv(BytesIO(text), dtype=str, keep_default_na=False)
    except ValueError as error:
        raise InputError(f"it is damaged: {error}") from None


def _same_cells(ours: pd.DataFrame, theirs: pd.DataFrame, labels: int = 4) -> bool:
    if not (ours.columns.equals(theirs.columns) and ours.index.equals(theirs.index)):
        return False
    return ours.iloc[:, :labels].equals(theirs.iloc[:, :labels]) and all(
        _equal(ours[name], theirs[name]).all() for name in ours.columns[labels:]
    )


def _equal(ours: pd.Series, theirs: pd.Series) -> pd.Series:
    a, b = (pd.to_numeric(cells, errors="coerce") for cells in (ours, theirs))
    return (ours == theirs) | (a.notna() & _close(a, b))
