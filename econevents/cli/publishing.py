"""`publish`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from econevents.cli.options import option
from econevents.cli.output import Answer, Json, warn
from econevents.reports.words import count


def publish(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A finished study or fit.")],
    out: Annotated[Path, option("FILE.zip", "A new file to write.")],
    private: Annotated[
        list[str] | None, option("NAME", "Leave this parameter's file out too.")
    ] = None,
    disclose: Annotated[
        list[str] | None,
        option("NAME", "With private inputs, still give results by this attribute or metric."),
    ] = None,
    as_json: Json = False,
) -> Answer:
    """Write a replication package: tables, figures, the model, and one command to redo them."""
    from econevents.publishing import packing

    made = packing.publish(folder, out, private=private or (), disclose=disclose or ())
    if made.doubts:
        warn("\n  ".join(["These may keep it from being reproduced exactly:", *made.doubts]))
    lines = [
        f"Wrote {out} ({made.size_bytes / 1e6:,.1f} MB), with {count(len(made.tables), 'table')} "
        f"and {count(len(made.figures), 'figure')}."
    ]
    if made.private:
        lines.append(f"Private, and left out: {', '.join(made.private)}.")
        lines += made.withheld
        lines.append("Its README.md says what can still be inferred. Read that first.")
        lines.append("If a grouping is safe to show, publish again with --disclose NAME.")
    lines.append("Before you send it, unzip it and run the command in its README.md.")
    return Answer(asdict(made) | {"path": str(out)}, "\n".join(lines))
