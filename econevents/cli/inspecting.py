"""Commands that read a run. But for `verify --replay`, they execute none of its code."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from econevents.cli import options
from econevents.cli.output import Answer, Json, columns, number
from econevents.engine.times import time_text
from econevents.minds import search_memories
from econevents.minds.llm.settings import LLM
from econevents.runs.fits import FitFolder, is_fit
from econevents.runs.reading import Run
from econevents.runs.studies import StudyFolder, is_study
from econevents.simulation import Simulation
from econevents.studies import Fit


def compare(
    first: options.Folder,
    second: Annotated[Path, typer.Argument(metavar="DIR2", help="Another, such as its fork.")],
    as_json: Json = False,
) -> Answer:
    """Show how two runs' metrics differ, and the first event at which they part."""
    from econevents.analysis.comparison import compare as compare_runs

    runs = Run(first), Run(second)
    comparison = compare_runs(*runs)
    metrics = json.loads(comparison.metrics.to_json(orient="records", double_precision=15))
    rows = [
        (row["metric"], *(number(row[key]) for key in ("first", "second", "difference")))
        for row in metrics
        if row["unit"] is None
    ]
    divergence = comparison.divergence
    heading = (f"at {time_text(comparison.time)}", first, second, "difference")
    parting = f"They part {divergence}" if divergence else "They never part."
    caveats = dict.fromkeys(text for run in runs for text in run.info.caveats)
    data = {
        "time": comparison.time,
        "identical": runs[0].info.digest == runs[1].info.digest and divergence is None,
        "metrics": metrics,
        "caveats": [*caveats],
        "first_divergence": divergence and asdict(divergence),
    }
    return Answer(data, "\n".join([columns([heading, *rows], right=[1, 2, 3]), parting, *caveats]))


def verify(
    folder: options.Folder,
    replay: Annotated[
        bool, typer.Option("--replay", help="Also run it again. This executes the folder's code.")
    ] = False,
    scenario: options.OwnScenario = None,
    settings: options.PrivateInputs = None,
    as_json: Json = False,
) -> Answer:
    """Reconcile the books, recompute the money metrics, and check every file and field."""
    from econevents.runs.audit import audit

    if is_study(folder):
        from econevents.studies.verifying import verify_study

        inputs = options.assignments(settings)
        verdict = verify_study(StudyFolder(folder), replay=replay, scenario=scenario, inputs=inputs)
    elif is_fit(folder):
        verdict = Fit(folder).verify(
            replay=replay, scenario=scenario, **options.assignments(settings)
        )
    elif replay:
        simulation = Simulation.open(folder, scenario, **options.assignments(settings))
        verdict = simulation.verify(replay=True)
    else:
        verdict = audit(Run(folder))
    data = {"ok": bool(verdict), "checks": [asdict(check) for check in verdict.checks]}
    return Answer(data, repr(verdict), status=0 if verdict else 1)


def memories(
    folder: options.Folder,
    query: Annotated[str, typer.Argument(help="What to look for, in plain words.")],
    count: Annotated[int, typer.Option(metavar="N", help="How many to show.")] = 10,
    agent: Annotated[str | None, typer.Option(metavar="ID", help="One agent's only.")] = None,
    api_base: Annotated[str | None, typer.Option(metavar="URL", help="For embeddings.")] = None,
    as_json: Json = False,
) -> Answer:
    """Search a run's long-term memories by meaning."""
    found = search_memories(folder, query, count=count, agent=agent, llm=LLM(api_base=api_base))
    rows = json.loads(found.to_json(orient="records"))
    lines = [
        (f"{r['similarity']:.2f}", time_text(r["time"]), r["agent"], repr(r["text"])) for r in rows
    ]
    return Answer({"memories": rows}, columns(lines) or "There are no such memories.")


def report(
    folder: options.Folder,
    against: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A run to set beside it. [default: a fork's parent]"),
    ] = None,
    as_json: Json = False,
) -> Answer:
    """Write report.html in the folder of a run, a study or a fit."""
    from econevents.reports.fit import write_fit_report
    from econevents.reports.page import write_report
    from econevents.reports.study import write_study_report

    if is_study(folder):
        path = write_study_report(StudyFolder(folder))
    elif is_fit(folder):
        path = write_fit_report(FitFolder(folder))
    else:
        path = write_report(Run(folder), None, Run(against) if against else None)
    return Answer({"path": str(path)}, f"Wrote {path}")
