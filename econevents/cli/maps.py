"""`map`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from econevents.cli.output import Answer, Json, columns
from econevents.engine.errors import InputError


def load(
    source: Annotated[
        str,
        typer.Argument(
            help="A name, an .osm or .osm.pbf file, W,S,E,N, or 'place:Krems, Austria'."
        ),
    ],
    box: Annotated[str | None, typer.Option(metavar="W,S,E,N", help="Clip to this box.")] = None,
    categories: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own mapping of tags to categories.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the map.")] = None,
    as_json: Json = False,
) -> Answer:
    """Load or download a map, cache it, and say what was kept and dropped."""
    from econevents.geography import load_map
    from econevents.geography.housing import housed

    if plot and plot.suffix.lower() not in {".png", ".svg", ".pdf"}:
        raise InputError(f"Cannot draw to {plot}. Name a .png, .svg or .pdf file.")
    limits: Any = box and box.split(",")
    town = housed(load_map(source, box=limits, categories=categories), spread=False)
    if plot:
        town.plot().savefig(plot)
    summary = town.summary()
    lines = [
        f"{town.name}: {summary['street_km']:,} km of streets, {summary['nodes']:,} nodes, "
        f"{summary['homes']:,} homes, {summary['businesses']:,} businesses",
        columns([(f"{n:,}", kind) for kind, n in summary["categories"].items()], right=[0]),
    ]
    if town.dropped:
        rows = [(f"{count:,}", what, why) for what, why, count in town.dropped]
        lines += ["Dropped:", columns(rows, right=[0])]
    return Answer(summary, "\n".join([*lines, town.attribution]))
