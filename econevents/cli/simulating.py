"""`run`, `resume` and `fork`."""

from pathlib import Path
from typing import Annotated

import typer

from econevents.cli import options
from econevents.cli.output import Answer, Json, columns, number, progress_bar
from econevents.discovery import load
from econevents.engine.errors import InputError
from econevents.engine.times import seconds, time_text
from econevents.simulation import Simulation


def run(
    scenario: Annotated[str, typer.Argument(help="A name from `econevents list`, or a .py file.")],
    out: options.Out,
    until: Annotated[str, typer.Option(metavar="T", help="When to stop: 36h, 14d, 20y.")] = "14d",
    source: Annotated[
        str | None, typer.Option("--map", metavar="NAME|FILE", help="The map to run on.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Each seed gives another town.")] = 0,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter.")
    ] = None,
    params: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Parameters, as TOML or JSON.")
    ] = None,
    do: options.Do = None,
    checkpoint_every: Annotated[
        str | None, typer.Option(metavar="T", help="More checkpoints make forks start sooner.")
    ] = None,
    private: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Keep this parameter's file out of the run folder."),
    ] = None,
    as_json: Json = False,
) -> Answer:
    """Build a scenario and run it."""
    end, loaded = seconds(until), load(scenario)
    typed = options.assignments(settings) | ({} if source is None else {"map": source})
    simulation = Simulation(
        loaded,
        seed=seed,
        out=out,
        do=do or (),
        checkpoint_every=checkpoint_every,
        private=private or (),
        **options.parameters(loaded, params, typed),
    )
    return _finish(simulation, end, out)


def resume(
    folder: options.Folder,
    until: Annotated[
        str | None, typer.Option(metavar="T", help="When to stop. [default: as first asked]")
    ] = None,
    scenario: options.OwnScenario = None,
    settings: options.PrivateInputs = None,
    as_json: Json = False,
) -> Answer:
    """Continue a stopped, killed or finished run."""
    end = None if until is None else seconds(until)
    return _finish(Simulation.open(folder, scenario, **options.assignments(settings)), end, folder)


def fork(
    folder: options.Folder,
    at: Annotated[str, typer.Option(metavar="T", help="The second at which to branch.")],
    out: options.Out,
    do: options.Do = None,
    until: Annotated[
        str | None, typer.Option(metavar="T", help="When to stop. [default: the parent's end]")
    ] = None,
    future: Annotated[
        int, typer.Option(metavar="N", help="Other luck from the fork on; 0 keeps the parent's.")
    ] = 0,
    scenario: Annotated[
        str | None, typer.Option(metavar="FILE", help="An extension of the parent's scenario.")
    ] = None,
    settings: options.PrivateInputs = None,
    as_json: Json = False,
) -> Answer:
    """Branch a run at any second, change something, and run on."""
    from econevents.runs.reading import Run

    end = None if until is None else seconds(until)
    if end is not None and end < seconds(at):
        raise InputError(f"--until {until} is before --at {at}. Both count from the run's start.")
    stand_in = scenario if Run(folder).info.source is None else None
    parent = Simulation.open(folder, stand_in, **options.assignments(settings))
    child = parent.fork(at, do=do or (), future=future, scenario=scenario, out=out)
    return _finish(child, end, out)


def _finish(simulation: Simulation, end: int | None, path: Path) -> Answer:
    end = simulation._folder.info.until if end is None else end
    try:
        with progress_bar(simulation.time, end) as progress:
            simulation.run(end, progress=progress)
    except KeyboardInterrupt:
        typer.echo(f"Stopped. Continue with `econevents resume {path}`.", err=True)
    info = simulation._folder.info
    metrics = [(name, number(value)) for name, value in info.metrics.items() if "[" not in name]
    money = "" if info.currency == "XXX" else f" Money is in {info.currency}."
    text = (
        f"{info.scenario} {info.status} at {time_text(info.time)} in {path}, "
        f"with digest {info.digest[:12]}.{money}\n{columns(metrics, right=[1])}"
    )
    data = {"path": str(path), **info.model_dump(mode="json", exclude={"checkpoints"})}
    return Answer(data, text, status=0 if info.status == "finished" else 1)
