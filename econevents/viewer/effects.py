"""A fork's effect over many futures: the `effect` command on its parent, and what that found."""

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from econevents.analysis.contrasts import (
    estimate_study,
    headline,
    is_last,
    is_level,
    mean_effects,
    multipliers,
)
from econevents.analysis.estimates import TIED
from econevents.causal.interventions import stored
from econevents.engine.errors import InputError
from econevents.engine.times import time_text
from econevents.reports import words
from econevents.reports.changes import describe, texts_of
from econevents.reports.opening import multiplier_text
from econevents.reports.units import Quantity, quantity
from econevents.runs.studies import StudyFolder, is_study
from econevents.viewer.folders import Served
from econevents.viewer.forking import Forks, why_not_opened

FUTURES = 10


def measure(run: Served, forks: Forks) -> str:
    """Start the study, or resume it."""
    parent, name = _parent(run), _study_name(run)
    if (why := _why_not(run, parent)) or parent is None:
        raise InputError(why)
    command = ["effect", str(parent.path), f"--out={run.root.inside(name)}", "--measure-only"]
    command += [f"--at={time_text(run.info.begins)}", f"--until={time_text(_end(run))}"]
    command += [f"--do={text}" for text in run.info.lineage[-1]["interventions"]]
    return forks.launch(name, [*command, f"--futures={FUTURES}"])


def effect_of(run: Served, forks: Forks) -> dict[str, Any]:
    """What the fork changed, how far its study has come, and the findings once it has ended."""
    name, info = _study_name(run), run.info
    texts, first = texts_of(info.lineage), len(texts_of(info.lineage[:-1]))
    with words.dated(info.start_date):
        said = [describe(texts[i], info.begins, info, texts[:i]) for i in range(first, len(texts))]
    answer = {
        "study": name,
        "changes": said,
        "span": words.duration(max(0, _end(run) - run.info.begins)),
        "futures": FUTURES,
        "why": _why_not(run, _parent(run)),
        "done": 0,
        "findings": [],
    }
    if not is_study(path := run.root.inside(name)):
        return answer
    if not forks.is_running(name):
        for file in path.rglob("*"):  # a study reads its own files, wherever they may lead
            run.root.inside(file)
    folder = StudyFolder(run.root.inside(name, "study.json").parent)
    answer["done"] = sum(map(folder.is_done, folder.plan.replications()))
    if forks.is_running(name) or not folder.used():
        return answer
    report = f"/report?{urlencode({'of': name})}" if (path / "report.html").is_file() else None
    return answer | {"findings": [*_findings(folder)], "report": report, "caveats": folder.caveats}


def _end(run: Served) -> int:
    return run.info.until if run.info.status == "running" else run.time


def _study_name(run: Served) -> str:
    """By what it measures, so that it is found again, and never taken for another fork's."""
    recipe = run.info.model_dump(mode="json", include={"scenario", "seed", "params", "lineage"})
    key = sha256(json.dumps([recipe, _end(run)]).encode()).hexdigest()
    return f"effects/{run.path.name}-{key[:8]}"


def _parent(run: Served) -> Served | None:
    own = run.root.id_of(run.path)
    name = next((each["parent"] for each in run.root.runs() if each["id"] == own), None)
    return run.root.run(name) if name else None


def _why_not(run: Served, parent: Served | None) -> str | None:
    fork = run.info.lineage[-1] if run.info.lineage else {}
    if not (texts := fork.get("interventions")):
        return "This run changes nothing, so it has no effect to measure."
    if fork["parts"] or any(stored(text, fork.get("series", {})) != text for text in texts):
        return "A fork that adds a part or follows a series needs a study of its own."
    if _end(run) <= run.info.begins:
        return "This branch has not run past its fork."
    if parent is None:
        return "The futures start from this run's parent, which is not in the folder."
    if parent.info.time < run.info.begins:
        return "The futures start from this run's parent, which has to run past the fork and stop."
    return why_not_opened(parent)


def _findings(folder: StudyFolder) -> Iterator[dict[str, Any]]:
    """Multipliers and the leading metrics come first."""
    plan, info = folder.plan, folder.first_run().info
    for role in info.roles.multipliers:
        for _, row in multipliers(folder, role.total, role.per).iterrows():
            ratio = Quantity("Multiplier", "", "measure", False, "")
            yield _finding(ratio, multiplier_text(role.total, role.per), row, leads=True)
    rows = headline(estimate_study(folder), plan)
    rows = rows[is_last(rows) & ~is_level(rows, plan)]
    shown = {name: quantity(name, info) for name in rows["metric"]}
    means = mean_effects(folder, [name for name, each in shown.items() if each.kind == "level"])
    means = means[means["contrast"].isin(rows["contrast"])].dropna(subset="estimate")
    by_name = {row["metric"]: row for table in (rows, means) for _, row in table.iterrows()}
    leading = {name for name, metric in info.metric_definitions.items() if metric.leads}
    for name in sorted(by_name, key=lambda name: name not in leading):
        is_mean = name in {*means["metric"]}
        period = "mean since the fork" if is_mean else shown[name].period(plan.at, plan.until)
        yield _finding(shown[name], period, by_name[name], leads=name in leading)


def _finding(shown: Quantity, period: str, row: pd.Series, *, leads: bool) -> dict[str, Any]:
    estimate, low, high = (float(row[key]) for key in ("estimate", "low", "high"))
    places, is_tied = shown.places(estimate, low, high), row["note"] == TIED
    span = shown.between(low, high, places)
    return {
        "title": shown.title,
        "doc": shown.doc,
        "period": period,
        "value": shown.text(estimate, places, difference=True),
        "interval": span or ("the same in every future" if is_tied else "no interval"),
        "leads": leads,
        "moved": estimate != 0 or low < high,
        "clear": low > 0 or high < 0,
    }
