"""`study`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from econevents.cli import options
from econevents.cli.configuration import Configuration
from econevents.cli.llm import LlmOptions, estimate_answer, with_llm_options
from econevents.cli.output import Answer, Json, columns, dollars, number, warn
from econevents.cli.series import Followed, typed_series
from econevents.discovery import load
from econevents.engine.errors import InputError
from econevents.minds.llm.settings import StoppedError
from econevents.runs.studies import last_access
from econevents.studies.conducting import estimate_study, job_for, run_study
from econevents.studies.progress import progress_bar
from econevents.studies.results import StudyResult


@with_llm_options
def study(
    name: Annotated[str, typer.Argument(metavar="SCENARIO:NAME", help="Such as pokhara:tourism.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or this study's own.")],
    seeds: Annotated[int | None, typer.Option(metavar="N", help="How many towns.")] = None,
    futures: Annotated[int | None, typer.Option(metavar="N", help="How many of each.")] = None,
    workers: Annotated[int, typer.Option(metavar="N", help="Processes on this machine.")] = 1,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Of Dask.")] = None,
    source: options.Map = None,
    until: Annotated[str | None, typer.Option(metavar="T", help="When each run stops.")] = None,
    settings: options.Settings = None,
    params: options.Params = None,
    series: Followed = None,
    private: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Keep this parameter's file out of the study's folder."),
    ] = None,
    measure_only: Annotated[
        bool, typer.Option("--measure-only", help="Keep all tables of the first replication only.")
    ] = False,
    as_json: Json = False,
    *,
    llm: LlmOptions,
) -> Answer:
    """Run an experiment over many seeds, or resume it, and write its effects and report."""
    scenario, _, title = name.rpartition(":")
    if not scenario:
        raise InputError(f"Name the study as SCENARIO:NAME. `econevents list {name}` shows them.")
    loaded, models = load(scenario), llm.model or []
    typed = options.assignments(settings, source)
    configured = Configuration.read(params, loaded, overridden=typed)
    configured.check_private(private or ())
    values = configured.values | options.parameters(loaded, typed) | llm.agents()
    design = configured.study(loaded, title, values)
    followed = configured.series | typed_series(series, loaded)
    # The build takes a parameter's own value, so one may be given beside its series.
    own = {key: values[key] for key in followed.keys() & values.keys()}
    loaded, values = loaded.extend(**own) if own else loaded, values | followed
    access = llm.access(last_access(out))
    if llm.dry_run:
        job = job_for(loaded, design, seeds, futures, until, models, values)
        return estimate_answer(estimate_study(job, access))
    try:
        with progress_bar("Replications") as progress:
            run_study(
                loaded,
                design,
                out=out,
                seeds=seeds,
                futures=futures,
                until=until,
                workers=workers,
                scheduler=scheduler,
                models=models,
                llm=access,
                progress=progress,
                private=private or (),
                measure_only=measure_only,
                **values,
            )
    except (KeyboardInterrupt, StoppedError) as stop:
        warn(" ".join(f"Stopped. {stop} Run the same command again to resume.".split()))
    return _summary(StudyResult(out))


def _summary(result: StudyResult) -> Answer:
    from econevents.analysis.contrasts import is_quadratic
    from econevents.reports import caveats

    plan, table = result._folder.plan, result.effects()
    counts = {str(k): int(v) for k, v in result.replications()["status"].value_counts().items()}
    differences = [name for name, weights in plan.contrasts.items() if len(weights) > 1]
    shown = table["contrast"].isin(differences or list(plan.contrasts)) | is_quadratic(table, plan)
    last = table[shown & (table["time"] == plan.until)]
    last = last.sort_values("group", key=lambda group: group != "all", kind="stable")
    effects = json.loads(last.to_json(orient="records", double_precision=12, date_format="iso"))
    keys = ("estimate", "low", "high", "ratio", "p_adjusted", "n")
    labels = ("contrast", "metric", *["group"] * bool((last["group"] != "all").any()))
    rows = [
        (*(each[key] for key in labels), *(number(each[key]) for key in keys), each["note"])
        for each in effects
    ]
    figures = range(len(labels), len(labels) + len(keys))
    whole = last[last["group"] == "all"].set_index(["contrast", "metric"])
    lines = [
        columns([(*labels, *keys, ""), *rows], right=figures),
        *caveats.notes(last),
        *caveats.attrition_lines(whole),
    ]
    text = "\n".join(lines) + (
        "\n"
        f"Replications: {', '.join(f'{count} {status}' for status, count in counts.items())}. "
        f"Wrote effects.csv and report.html in {result.path}."
    )
    usages = result._folder.usages()
    if calls := sum(usage.calls for usage in usages):
        costs = [usage.cost_usd for usage in usages]
        cost = dollars(None if None in costs else sum(filter(None, costs)))
        text += f" The study has bought {calls:,} calls, for {cost}."
    data = {
        "calls": calls,
        "path": str(result.path),
        "plan": plan.hash,
        "replications": counts,
        "effects": effects,
    }
    complete = "used" in counts and counts.keys() <= {"used", "excluded"}
    return Answer(data, text, status=0 if complete else 1)
