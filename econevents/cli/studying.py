"""`study`, and the two studies that need no code: `effect` and `choose`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from econevents.causal.interventions import literal
from econevents.cli import options
from econevents.cli.llm import LlmOptions, estimate_answer, with_llm_options
from econevents.cli.options import flag, option
from econevents.cli.output import Answer, Json, warn
from econevents.cli.series import Followed
from econevents.cli.settings import Settings
from econevents.cli.summaries import summary
from econevents.discovery import load
from econevents.engine.errors import InputError
from econevents.minds.llm.settings import StoppedError
from econevents.runs.fits import is_fit
from econevents.runs.reading import Run
from econevents.runs.studies import REFIT, is_study, last_access
from econevents.simulation import Simulation
from econevents.studies.conducting import conduct, estimate_study, keeping_private
from econevents.studies.designs import Arm, Study
from econevents.studies.levels import spelled_out
from econevents.studies.planning import prepare, usual_groups
from econevents.studies.results import StudyResult

Start = Annotated[
    str, typer.Argument(metavar="SCENARIO|DIR", help="A name, a .py file, or a run's folder.")
]
Out = Annotated[Path, option("DIR", "A new folder, or this study's own.")]
Until = Annotated[str, option("T", "When each run stops.")]
At = Annotated[str | None, option("T", "When the arms part. [default: the start, or a run's end]")]
Seeds = Annotated[int | None, option("N", "How many towns, for each draw if there are draws.")]
Futures = Annotated[int | None, option("N", "How many futures of each.")]
By = Annotated[list[str] | None, option("ATTRIBUTE", "Who gains, by this. [default: wealth]")]
Metrics = Annotated[list[str] | None, option("NAME", "Estimate only these. [default: all]")]
Vary = Annotated[list[str] | None, option("NAME=LOW..HIGH", "Draw a parameter, or `all`.")]
Fit = Annotated[Path | None, option("DIR", "Draw parameters from this fit, and take its settings.")]
Draws = Annotated[int | None, option("N", "How many sets of parameters. [default: 40]")]
MeasureOnly = Annotated[bool, flag("--measure-only", "Keep all tables of one replication only.")]

_CONTROL = "no change"
_REPLICATIONS, _FOR_EACH_DRAW = 10, 2


@with_llm_options
def study(
    name: Annotated[str, typer.Argument(metavar="SCENARIO:NAME", help="Such as pokhara:tourism.")],
    out: Out,
    seeds: Seeds = None,
    futures: Futures = None,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    source: options.Map = None,
    until: Annotated[str | None, option("T", "When each run stops.")] = None,
    settings: options.Settings = None,
    params: options.Params = None,
    series: Followed = None,
    vary: Vary = None,
    fit: Fit = None,
    draws: Draws = None,
    private: options.Private = None,
    measure_only: MeasureOnly = False,
    as_json: Json = False,
    *,
    llm: LlmOptions,
) -> Answer:
    """Run an experiment over many seeds, or resume it, and write its effects and report."""
    scenario, _, title = name.rpartition(":")
    if not scenario:
        raise InputError(f"Name the study as SCENARIO:NAME. `econevents list {name}` shows them.")
    given = Settings.read(load(scenario), settings, source, params, series, private, vary)
    design = given.file.study(given.scenario, title, given.values)
    chosen: dict[str, Any] = {"seeds": seeds, "futures": futures, "until": until}
    if (
        (vary or fit or _draws_refits(given.values))
        and not (design.vary or design.fit)
        and seeds is futures is None
    ):
        chosen["seeds" if design.seeds > 1 else "futures"] = _FOR_EACH_DRAW
    chosen |= {"vary": vary or None, "fit": fit, "draws": draws}
    design = replace(design, **{key: value for key, value in chosen.items() if value is not None})
    return _run(given, design, out, private, measure_only, workers, scheduler, llm, is_brief=False)


@with_llm_options
def effect(
    start: Start,
    do: Annotated[list[str], option("X", "The change: NAME=VALUE or name(argument=VALUE).")],
    until: Until,
    out: Out,
    at: At = None,
    seeds: Seeds = None,
    futures: Futures = None,
    by: By = None,
    metric: Metrics = None,
    vary: Vary = None,
    fit: Fit = None,
    draws: Draws = None,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    source: options.Map = None,
    settings: options.Settings = None,
    params: options.Params = None,
    series: Followed = None,
    private: options.Private = None,
    measure_only: MeasureOnly = False,
    as_json: Json = False,
    *,
    llm: LlmOptions,
) -> Answer:
    """Measure one change: its effect with intervals, and who gains. It writes a study."""
    given, run = _started(start, settings, source, params, series, private, vary)
    change = " and ".join(do)
    design = Study(
        "effect",
        f"The effect of {change}.",
        arms={_CONTROL: Arm(), change: Arm(*do)},
        until=until,
        outcomes=metric or (),
        vary=vary or (),
        fit=fit,
        draws=draws,
    )
    design = _completed(design, given, run, at, seeds, futures, by)
    return _run(given, design, out, private, measure_only, workers, scheduler, llm, is_brief=True)


@with_llm_options
def choose(
    start: Start,
    designs: Annotated[
        list[str],
        typer.Option("--design", metavar="X", help="As for --do. LOW..HIGH tries several values."),
    ],
    until: Until,
    out: Out,
    maximise: Annotated[str | None, option("NAME", "The objective: a metric or outcome.")] = None,
    minimise: Annotated[str | None, option("NAME", "Or one to keep low.")] = None,
    budget: Annotated[
        str | None, option("METRIC=AMOUNT", "The most that a design may add to this metric.")
    ] = None,
    steps: Annotated[int, option("N", "How many values of each range to try.")] = 5,
    at: At = None,
    seeds: Seeds = None,
    futures: Futures = None,
    by: By = None,
    metric: Metrics = None,
    vary: Vary = None,
    fit: Fit = None,
    draws: Draws = None,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    source: options.Map = None,
    settings: options.Settings = None,
    params: options.Params = None,
    series: Followed = None,
    private: options.Private = None,
    measure_only: MeasureOnly = False,
    as_json: Json = False,
    *,
    llm: LlmOptions,
) -> Answer:
    """Rank policies by an objective, within a budget, and try the winner again on fresh seeds."""
    if not (maximise or minimise):
        raise InputError("Name the objective, with --maximise NAME or --minimise NAME.")
    cost, equals, amount = (budget or "").rpartition("=")
    if budget and not equals:
        raise InputError(f"Cannot read --budget {budget}. Write METRIC=AMOUNT, naming the cost.")
    given, run = _started(start, settings, source, params, series, private, vary)
    arms = {text: Arm(text) for each in designs for text in spelled_out(each, steps)}
    design = Study(
        "choice",
        f"A choice among {len(arms)} designs.",
        arms={_CONTROL: Arm(), **arms},
        until=until,
        outcomes=metric or (),
        vary=vary or (),
        fit=fit,
        draws=draws,
        maximise=maximise,
        minimise=minimise,
        budget=(cost.strip(), literal(amount)) if budget else None,
    )
    design = _completed(design, given, run, at, seeds, futures, by)
    return _run(given, design, out, private, measure_only, workers, scheduler, llm, is_brief=True)


def _started(
    start: str, settings: Sequence[str] | None, *others: Any
) -> tuple[Settings, Simulation | None]:
    """The settings, and the run if `start` names one. Its private inputs are among `--set`."""
    path = Path(start)
    if is_fit(path) or is_study(path):
        fix = (
            f"Name its scenario, and add --fit {start}" if is_fit(path) else "Name one of its runs"
        )
        raise InputError(f"{start} is no scenario and no run. {fix}.")
    if not (path / "run.json").is_file():
        return Settings.read(load(start), settings, *others), None
    typed = options.assignments(settings)
    inputs = {name: typed.pop(name) for name in Run(path).info.inputs.keys() & typed.keys()}
    run = Simulation.open(path, **inputs)
    return Settings.read(run.scenario, [f"{k}={v}" for k, v in typed.items()], *others), run


def _completed(
    design: Study,
    given: Settings,
    run: Simulation | None,
    at: str | None,
    seeds: int | None,
    futures: int | None,
    by: list[str] | None,
) -> Study:
    """A scenario is replicated over seeds, and a run over futures, unless the user says."""
    values = {"stand_in": run._recipe.params.get("stand_in") if run else None} | given.values
    is_drawn = design.vary or design.fit or _draws_refits(values)
    count = _FOR_EACH_DRAW if is_drawn else _REPLICATIONS
    if seeds is None:
        seeds = 1 if run or (futures or 1) > 1 else count
    # A replay would take a scenario's own study of this name for it.
    name = design.name + " (command)" * (design.name in given.scenario.studies)
    design = replace(
        design,
        name=name,
        start=run,
        at=at or (run.time if run else 0),
        seeds=seeds,
        futures=(count if seeds == 1 else 1) if futures is None else futures,
        by=by or (),
    )
    return given.file.with_events(design, given.scenario, given.values)


def _draws_refits(values: Mapping[str, Any]) -> bool:
    return bool(values.get("stand_in")) and REFIT not in values


def _run(
    given: Settings,
    design: Study,
    out: Path,
    private: list[str] | None,
    measure_only: bool,
    workers: int,
    scheduler: str | None,
    llm: LlmOptions,
    *,
    is_brief: bool,
) -> Answer:
    values, access = given.values | llm.agents(), llm.access(last_access(out))
    ask = partial(prepare, given.scenario, design, llm.model or [], values)
    job = keeping_private(ask, private or (), out)
    if is_brief and not job.plan.by:
        job = job.planning(by=usual_groups(job))
    for arm in job.plan.arms if is_brief else ():
        first = job.plan.replications()[0]
        job.recipe(arm, first, job.do[arm]).warn_of_idle_interventions(job.plan.until)
    if llm.dry_run:
        return estimate_answer(estimate_study(job, access))
    try:
        conduct(job.planning(measure_only=measure_only), out, workers, scheduler, access)
    except (KeyboardInterrupt, StoppedError) as stop:
        warn(" ".join(f"Stopped. {stop} Run the same command again to resume.".split()))
    return summary(StudyResult(out), is_brief=is_brief)
