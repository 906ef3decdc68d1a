"""Homes for a map on which few of the buildings have been drawn."""

import logging
from dataclasses import replace
from functools import lru_cache

import numpy as np
import shapely

from econevents.geography.maps import Map
from econevents.geography.projection import Floats

log = logging.getLogger("econevents")

_SPACING_M = 25
_SQUARE_M = 250
_LEAST_COVER = 0.15


@lru_cache(maxsize=4)  # so that the arms of a study share one map, and one warning
def housed(town: Map, *, spread: bool) -> Map:
    """The map with its homes `spread` along the streets, or else with a warning if they huddle."""
    if spread:
        return _along_streets(town)
    homes, streets = _squares(*town.project(town.home_lon, town.home_lat)), _squares(town.x, town.y)
    if homes < _LEAST_COVER * streets:
        log.warning(
            "The map %r has homes in only %d of the %d squares of %d m that its %.0f km of streets "
            "cover, so all residents will live there. If its buildings are not mapped, use "
            "--set spread_homes=true to put homes along the streets.",
            *(town.name, homes, streets, _SQUARE_M, town.edge_length_m.sum() / 1000),
        )
    return town


def _squares(x: Floats, y: Floats) -> int:
    return len(np.unique(x // _SQUARE_M + 1j * (y // _SQUARE_M)))


def _along_streets(town: Map) -> Map:
    ends_m = np.cumsum(town.edge_length_m)
    steps_m = np.arange(min(_SPACING_M, ends_m[-1]) / 2, ends_m[-1], _SPACING_M)
    edges = ends_m.searchsorted(steps_m)
    shares = 1 - (ends_m[edges] - steps_m) / town.edge_length_m[edges]
    lines = np.array(town.edge_lines, dtype=object)[edges]
    points = shapely.line_interpolate_point(lines, shares, normalized=True)
    lon, lat = shapely.get_coordinates(points).round(7).T.copy()
    return replace(
        town,
        home_nodes=town.edge_ends[edges, (shares > 0.5).astype(int)],
        home_lon=lon,
        home_lat=lat,
        dropped=[row for row in town.dropped if row[0] not in {"homes", "buildings as homes"}],
    )
