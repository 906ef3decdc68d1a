"""The command line. Each group of commands is a thin module over the Python API."""

from collections.abc import Callable

import typer

from econevents.cli import (
    drafting,
    fitting,
    inspecting,
    maps,
    models,
    publishing,
    scenarios,
    serving,
    simulating,
    studying,
)
from econevents.cli.output import Answer, guarded

app = typer.Typer(
    help="Simulate an economy, fork it at any second, and measure the effect.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_COMMANDS: dict[str, Callable[..., Answer]] = {
    "list": scenarios.describe,
    "run": simulating.run,
    "resume": simulating.resume,
    "fork": simulating.fork,
    "rebuild": simulating.rebuild,
    "compare": inspecting.compare,
    "verify": inspecting.verify,
    "report": inspecting.report,
    "effect": studying.effect,
    "choose": studying.choose,
    "study": studying.study,
    "fit": fitting.fit,
    "publish": publishing.publish,
    "probe": models.probe,
    "distil": models.distil,
    "memories": inspecting.memories,
    "map": maps.load,
    "serve": serving.serve,
    "new": scenarios.new,
    "draft": drafting.draft,
}
for name, command in _COMMANDS.items():
    app.command(name)(guarded(command))


def main() -> None:
    app(prog_name="econevents")
