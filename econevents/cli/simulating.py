"""`run`, `resume`, `fork` and `rebuild`."""

from pathlib import Path
from typing import Annotated

import typer

from econevents.causal.interventions import Change
from econevents.cli import options
from econevents.cli.configuration import Configuration
from econevents.cli.llm import LlmOptions, estimate_answer, with_llm_options
from econevents.cli.output import Answer, Json, columns, dollars, number, warn
from econevents.cli.series import Followed, typed_series
from econevents.discovery import load
from econevents.engine.errors import InputError
from econevents.engine.times import DAY, moment, moment_text, seconds, time_text
from econevents.minds.llm.settings import LLM, StoppedError
from econevents.runs.claiming import discard
from econevents.runs.reading import Access, Run
from econevents.runs.watching import reached
from econevents.simulation import Simulation
from econevents.starting import require_reached, start_fork, start_run
from econevents.studies.progress import progress_bar

_BOOKKEEPING = {"checkpoints", "controls", "roles", "expected", "files", "tape", "seal"}


@with_llm_options
def run(
    scenario: options.ScenarioName,
    out: options.Out,
    until: Annotated[
        str | None,
        typer.Option(metavar="T", help="36h, or a date. [default: 14 days, or 14 pulses]"),
    ] = None,
    source: options.Map = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Each seed gives another town.")] = 0,
    settings: options.Settings = None,
    params: options.Params = None,
    do: options.Do = None,
    series: Followed = None,
    checkpoint_every: Annotated[
        str | None, typer.Option(metavar="T", help="More checkpoints make forks start sooner.")
    ] = None,
    private: options.Private = None,
    as_json: Json = False,
    *,
    llm: LlmOptions,
) -> Answer:
    """Build a scenario and run it."""
    loaded = load(scenario)
    typed = options.assignments(settings, source)
    configured = Configuration.read(params, loaded, overridden=typed)
    configured.check_private(private or ())
    values = configured.values | options.parameters(loaded, typed) | llm.params()
    first_day = loaded._start_date(values)
    end = 14 * max(DAY, loaded.pulse) if until is None else moment(until, first_day)
    followed = configured.series | typed_series(series, loaded)
    access = llm.access(Access())
    with configured.explaining(loaded, seed, values):
        runner = start_run(
            loaded,
            seed,
            values,
            [followed, *configured.interventions(loaded, 0, first_day), *(do or ())],
            None if llm.dry_run else out,
            every=None if checkpoint_every is None else seconds(checkpoint_every),
            private=private or (),
            until=end,
            access=access.access(),
        )
    return _finish(Simulation._of(runner), end, out, llm, access, is_new=True)


@with_llm_options
def resume(
    folder: options.Folder,
    until: Annotated[
        str | None, typer.Option(metavar="T", help="When to stop. [default: as last asked]")
    ] = None,
    scenario: options.OwnScenario = None,
    settings: options.PrivateInputs = None,
    as_json: Json = False,
    *,
    llm: LlmOptions,
) -> Answer:
    """Continue a stopped, killed or finished run."""
    simulation = Simulation.open(folder, scenario, **options.assignments(settings))
    for name, value in llm.params().items():
        if value != (
            now := simulation._recipe.value(
                name, max(simulation.time, simulation._folder.info.begins)
            )
        ):
            raise InputError(f"The run has {name}={now}. To change that, fork it with this option.")
    access = llm.access(simulation._folder.info.llm_access)
    return _finish(simulation, simulation._end(until), folder, llm, access, is_new=False)


@with_llm_options
def fork(
    folder: options.Folder,
    at: Annotated[str, typer.Option(metavar="T", help="The second at which to branch.")],
    out: options.Out,
    do: options.Do = None,
    series: Followed = None,
    until: Annotated[
        str | None, typer.Option(metavar="T", help="When to stop. [default: the parent's end]")
    ] = None,
    future: Annotated[
        int, typer.Option(metavar="N", help="Other luck from the fork on; 0 keeps the parent's.")
    ] = 0,
    scenario: Annotated[
        str | None, typer.Option(metavar="FILE", help="An extension of the parent's scenario.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A new part's parameter, or a private input."
        ),
    ] = None,
    as_json: Json = False,
    *,
    llm: LlmOptions,
) -> Answer:
    """Branch a run at any second, change something, and run on."""
    info, typed = Run(folder).info, options.assignments(settings)
    private = {name: typed.pop(name) for name in info.inputs.keys() & typed.keys()}
    parent = Simulation.open(folder, scenario if info.source is None else None, **private)
    loaded = None if scenario is None else load(scenario)
    params = options.parameters(loaded or parent.scenario, typed)
    time, end = parent._recipe.moment(at), None if until is None else parent._recipe.moment(until)
    if end is not None and end < time:
        raise InputError(f"--until {until} is before --at {at}. Both count from the run's start.")
    changes: list[Change] = [
        typed_series(series, loaded or parent.scenario),
        *(do or ()),
        *(f"{name}={value!r}" for name, value in llm.params().items()),
    ]
    # A run under way has rows past its last checkpoint, against which the fork checks its own.
    if time > reached(parent._folder):
        require_reached(parent._folder, time)
    if end is None and time > info.time:
        end = info.until
    recipe = parent._recipe.fork(time, changes, future, loaded, params)
    recipe.require_values(time, info.time if end is None else end)
    swapped = recipe.value("model", time) != recipe.value("model", time - 1)
    access = llm.access(info.llm_access, swapped=swapped)
    runner = start_fork(
        parent._recipe,
        parent._folder,
        recipe,
        None if llm.dry_run else out,
        until=end,
        access=None if access.replay_only else access.access(),
    )
    return _finish(Simulation._of(runner), runner.folder.info.until, out, llm, access, is_new=True)


def rebuild(
    folder: options.Folder,
    out: options.Out,
    scenario: options.OwnScenario = None,
    settings: options.PrivateInputs = None,
    as_json: Json = False,
) -> Answer:
    """Make a run again with every table, as for one that only measured, and check its digest."""
    again = Simulation.open(folder, scenario, **options.assignments(settings)).rebuild(out)
    text = f"Rebuilt {folder} in {out}, with the same digest, {again.digest[:12]}."
    return Answer({"path": str(out), "digest": again.digest}, text)


def _finish(
    simulation: Simulation, end: int, path: Path, llm: LlmOptions, access: LLM, *, is_new: bool
) -> Answer:
    start = max(simulation.time, simulation._folder.info.begins)
    simulation._recipe.warn_of_idle_interventions(end)
    if llm.dry_run:
        return estimate_answer(simulation.estimate(end, llm=access))
    try:
        with progress_bar(f"Running to {time_text(end)}") as show:
            simulation.run(end, llm=access, progress=lambda now: show(now - start, end - start))
    except (KeyboardInterrupt, StoppedError) as stop:
        warn(f"Stopped. {stop} Continue with `econevents resume {path}`.".replace("  ", " "))
    except InputError:
        # After a wrong key or model, the same command should work again once that is put right.
        info = simulation._folder.info
        if is_new and info.status == "stopped" and not info.llm.calls:
            discard(simulation.path)
        raise
    info = simulation._folder.info
    metrics = [(name, number(value)) for name, value in info.metrics.items() if "[" not in name]
    money = "" if info.currency == "XXX" else f" Money is in {info.currency}."
    text = (
        f"{info.scenario} {info.status} at {moment_text(info.time, info.start_date)} in {path}, "
        f"with digest {info.digest[:12]}.{money}\n{columns(metrics, right=[1])}"
    )
    if info.llm.calls:
        cost = dollars(info.llm.cost_usd)
        tokens = info.llm.prompt_tokens + info.llm.completion_tokens
        text += f"\nThe run has bought {info.llm.calls:,} calls and {tokens:,} tokens, for {cost}."
    text = "\n".join([text, *info.caveats])
    data = {"path": str(path), **info.model_dump(mode="json", exclude=_BOOKKEEPING)}
    return Answer(data, text, status=0 if info.status == "finished" else 1)
