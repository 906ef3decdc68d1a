"""Choosing among the places that Nominatim has for a name, or refusing to."""

from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from econevents.engine.errors import InputError
from econevents.geography.projection import Box

Result = dict[str, Any]

_CLEAR_LEAD = 0.05  # In Nominatim's importance, which runs from 0 to 1.
_MOST_LISTED = 5


def choose(results: list[Result], box: Box | None) -> tuple[BaseGeometry, str]:
    """The outline of the best match, and its name and position. A `box` rules out the rest."""
    found = [(shapely.make_valid(shapely.geometry.shape(r["geojson"])), r) for r in results]
    found.sort(key=lambda pair: -_importance(pair[1]))
    if box is not None:
        found = [pair for pair in found if pair[0].intersects(shapely.box(*box))] or found
    outlines = [(shape, result) for shape, result in found if shape.area]
    if not outlines:
        only = f", only a point or a line for {_described(found[0][1])}" if found else ""
        raise InputError(
            f"Nominatim has no outline by that name{only}. Add the country, or give a box."
        )
    best_shape, best = found[0]
    # A town is often mapped twice: as a point, and as the boundary around it.
    own = [(s, r) for s, r in outlines if _name(r) == _name(best) and s.intersects(best_shape)]
    if not own:
        raise _unsettled(f"the best match, {_described(best)}, has no outline", outlines)
    outline, result = own[0]
    rivals = [
        (shape, other)
        for shape, other in outlines
        if _name(other) == _name(best)
        and not shape.intersects(outline)
        and _importance(other) > _importance(best) - _CLEAR_LEAD
    ]
    if rivals and best_shape.area:
        raise _unsettled("several places match equally well", [own[0], *rivals])
    return outline, _described(result)


def _unsettled(why: str, outlines: list[tuple[BaseGeometry, Result]]) -> InputError:
    listed = "; ".join(
        f"place:{result['osm_type'][0].upper()}{result['osm_id']} for {_described(result)}"
        for _, result in outlines[:_MOST_LISTED]
    )
    return InputError(f"{why}. Add the region or country, give a box, or choose one: {listed}.")


def _importance(result: Result) -> float:
    return float(result.get("importance") or 0)


def _name(result: Result) -> str:
    return str(result.get("name") or result["display_name"].partition(",")[0]).casefold()


def _described(result: Result) -> str:
    lon, lat = float(result["lon"]), float(result["lat"])
    return f"{result['display_name']!r} at longitude {lon:.4f}, latitude {lat:.4f}"
