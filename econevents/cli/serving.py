"""`serve`."""

import json
import socket
import sys
import webbrowser
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from econevents.cli.llm import LlmOptions, Price
from econevents.cli.output import Answer, Json
from econevents.engine.errors import InputError


def serve(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run, or a folder of runs.")],
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 for any.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the viewer at once.")] = True,
    budget_usd: Annotated[
        float | None, typer.Option(metavar="X", help="The most that all forks may spend.")
    ] = None,
    max_calls: Annotated[int | None, typer.Option(metavar="N", help="The same, in calls.")] = None,
    api_base: Annotated[str | None, typer.Option(metavar="URL", help="Your own server.")] = None,
    price: Price = None,
    as_json: Json = False,
) -> Answer:
    """Watch, inspect, compare and fork runs in a browser, until Ctrl-C."""
    import uvicorn

    from econevents.viewer.folders import Root
    from econevents.viewer.forking import Allowance
    from econevents.viewer.server import HOST, Viewer

    LlmOptions(budget_usd=budget_usd, max_calls=max_calls, price=price)  # refuses a bad value
    given = {"api-base": api_base, "price": price}
    options = tuple(f"--{name}={value}" for name, value in given.items() if value)
    viewer = Viewer(Root(folder), Allowance(budget_usd, max_calls, options))
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"Cannot use port {port}: {error.strerror}. Try --port 0.") from None
    url = f"http://{HOST}:{listener.getsockname()[1]}/#token={viewer.token}"
    # Now, and not as an answer, since the command goes on.
    line = json.dumps({"url": url}) if as_json else f"Open {url}\nCtrl-C stops."
    print(line, file=sys.__stdout__, flush=True)
    if browser:
        webbrowser.open(url)
    with listener, closing(viewer.forks), suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(viewer.app, log_level="warning", lifespan="off")).run(
            [listener]
        )
    raise typer.Exit
