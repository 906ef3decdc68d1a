"""`--series`, and the table `series` of a file of parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from econevents.causal.interventions import literal, live_parameter
from econevents.engine.errors import InputError, unknown
from econevents.engine.parameters import shown
from econevents.engine.scenario import Scenario
from econevents.tables.series import Series

Followed = Annotated[
    list[str] | None,
    typer.Option(
        "--series",
        metavar="NAME=FILE",
        help="A live parameter follows a table. Options follow commas: FILE,interpolate,mean=2.",
    ),
]
_OPTIONS = [field.name for field in fields(Series)][1:]


def typed_series(texts: Sequence[str] | None, scenario: Scenario) -> dict[str, Series]:
    """Without a NAME, each of the table's columns is followed by the parameter that it names."""
    found: dict[str, Series] = {}
    for text in texts or ():
        name, equals, rest = text.partition("=")
        is_named = bool(equals) and name.strip().isidentifier()
        pieces = (rest if is_named else text).split(",")
        # A file's name may hold commas too.
        ends = range(len(pieces), 0, -1)
        end = next((n for n in ends if Path(",".join(pieces[:n])).expanduser().is_file()), 1)
        options = {}
        for piece in pieces[end:]:
            option, equals, value = (part.strip() for part in piece.partition("="))
            options[option] = literal(value) if equals else True
        series = _series(",".join(pieces[:end]), options)
        live = [each.name for each in scenario.parameters.values() if each.live]
        named = {name.strip(): series} if is_named else series.by_parameter(live)
        for each in named:
            if live_parameter(each, scenario).name in found:
                raise InputError(f"{each} is given two series. Give it one.")
        found |= named
    return found


def written_series(table: Any, folder: Path, scenario: Scenario) -> dict[str, Series]:
    """Each is a file's name, or a table with `file` and options."""
    found = {}
    for name, given in table.items() if isinstance(table, Mapping) else [("NAME", None)]:
        options = dict(given) if isinstance(given, Mapping) else {"file": given}
        if not isinstance(file := options.pop("file", None), str):
            raise InputError(
                f'series={shown(table)} cannot be used. Write series.{name} = "FILE", or '
                f'series.{name} = {{file = "FILE", interpolate = true}}.'
            )
        found[live_parameter(name, scenario).name] = _series(folder / file, options)
    return found


def _series(file: str | Path, options: Mapping[str, Any]) -> Series:
    named = {option.replace("-", "_"): value for option, value in options.items()}
    for name in named.keys() - {*_OPTIONS}:
        raise unknown("option of a series,", name, _OPTIONS)
    return Series(file, **named)
