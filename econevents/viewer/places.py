"""The streets and zones that a change can name, in the metres of the viewer's map."""

from typing import Any

import shapely

from econevents.geography import Map
from econevents.reports.zones import stored_zones
from econevents.viewer.folders import Served
from econevents.viewer.streets import edge_courses, metres, town_of

_DETAIL_DEGREES = 2e-5  # about two metres


def named_places(run: Served) -> dict[str, Any]:
    town = town_of(run)
    streets: dict[str, dict[str, Any]] = {}
    for edge, name in enumerate(town.edge_names):
        if name:  # an intervention ignores the case of its letters
            streets.setdefault(name.casefold(), {"name": name, "edges": []})["edges"].append(edge)
    (x, y), (east, north) = town.project(0, 0), town.project(1, 1)
    return {
        "courses": edge_courses(town),
        "streets": [streets[key] for key in sorted(streets)],
        "zones": _zones(run, town),
        # Longitude and latitude 0, and the length of a degree of each.
        "origin": [x, y],
        "degree": [east - x, north - y],
    }


def _zones(run: Served, town: Map) -> list[dict[str, Any]]:
    """A file may cover a whole country, so only those that reach the map."""
    zones, found = stored_zones(run), []
    frame = shapely.box(town.lon.min(), town.lat.min(), town.lon.max(), town.lat.max())
    for name, shape in zones.shapes.items() if zones else ():
        if (within := shape.intersection(frame)).area:
            rings = shapely.get_rings(shapely.get_parts(shape.simplify(_DETAIL_DEGREES)))
            found.append(
                {
                    "name": name,
                    "size": shape.area,
                    "middle": metres(town, within.representative_point().coords)[0],
                    "rings": [metres(town, ring.coords) for ring in rings],
                }
            )
    return found
