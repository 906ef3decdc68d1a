"""Options that several commands share, and reading the parameters that they give."""

import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from econevents.causal.interventions import literal
from econevents.engine.errors import InputError
from econevents.engine.scenario import Scenario

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder to write to.")]
Do = Annotated[
    list[str] | None,
    typer.Option(
        metavar="X",
        help="An intervention: NAME=VALUE or name(argument=VALUE), then perhaps @2d or @2d..5d.",
    ),
]
Map = Annotated[str | None, typer.Option("--map", metavar="NAME|FILE", help="The map to run on.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter.")
]
Params = Annotated[Path | None, typer.Option(metavar="FILE", help="Parameters, as TOML or JSON.")]
PrivateInputs = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=FILE", help="An input that the run kept private."),
]
OwnScenario = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="The scenario, if the folder holds no copy of it."),
]


def assignments(settings: Sequence[str] | None) -> dict[str, str]:
    pairs = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(
                f"Cannot read --set {setting}. Write --set NAME=VALUE, with no spaces."
            )
        pairs[name.strip()] = value
    return pairs


def parameters(scenario: Scenario, file: Path | None, settings: dict[str, str]) -> dict[str, Any]:
    """Values from a `--params` file, overridden by those from `--set`."""
    values = {} if file is None else _read_params(file)
    for name, value in values.items():
        if scenario._parameter(name).input_type and file and isinstance(value, str):
            values[name] = file.parent / value if (file.parent / value).is_file() else value
    for name, text in settings.items():
        is_file = scenario._parameter(name).input_type and literal(text) is not None
        values[name] = text if is_file else literal(text)
    return values


def _read_params(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        values = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as TOML or .json in UTF-8: {error}.") from None
    if not isinstance(values, dict):
        raise InputError(f'{path} must map parameters to values, as in {{"residents": 200}}.')
    return values
