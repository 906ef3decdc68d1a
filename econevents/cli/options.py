"""Options that several commands share, and reading the parameters that they give."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from econevents.causal.interventions import literal
from econevents.engine.errors import InputError
from econevents.engine.scenario import Scenario


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


ScenarioName = Annotated[str, typer.Argument(help="A name from `econevents list`, or a .py file.")]
Workers = Annotated[int, option("N", "Processes on this machine.")]
Scheduler = Annotated[str | None, option("ADDRESS", "Of a Dask cluster.")]
Private = Annotated[
    list[str] | None, option("NAME", "Keep this parameter's file out of the folder.")
]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
Out = Annotated[Path, option("DIR", "A new or empty folder to write to.")]
Do = Annotated[
    list[str] | None,
    option(
        "X", "An intervention: NAME=VALUE or name(argument=VALUE), then perhaps @2d or @2d..5d."
    ),
]
Map = Annotated[str | None, typer.Option("--map", metavar="NAME|FILE", help="The map to run on.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter.")
]
Params = Annotated[Path | None, option("FILE", "Parameters, tables and events, as TOML or JSON.")]
PrivateInputs = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=FILE", help="An input that the run kept private."),
]
OwnScenario = Annotated[
    str | None, option("FILE", "The scenario, if the folder holds no copy of it.")
]


def assignments(settings: Sequence[str] | None, source: str | None = None) -> dict[str, str]:
    """The text of each `--set`, and of `--map`, which is short for one."""
    pairs = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(
                f"Cannot read --set {setting}. Write --set NAME=VALUE, with no spaces."
            )
        pairs[name.strip()] = value
    return pairs if source is None else pairs | {"map": source}


def parameters(scenario: Scenario, settings: dict[str, str]) -> dict[str, Any]:
    """The values that `--set` gives."""
    values = {}
    for name, text in settings.items():
        is_file = scenario._parameter(name).input_type and literal(text) is not None
        values[name] = text if is_file else literal(text)
    return values
