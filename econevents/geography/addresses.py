"""The street and the zone of each agent, for the table of agents."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import shapely

from econevents.geography.maps import Map
from econevents.geography.zones import Zones

Point = tuple[float, float]

_REACH_M = 150


class _Directory:
    """The nearest named street to any point. It remembers, since few agents move house."""

    def __init__(self, town: Map) -> None:
        self._metres = town._projection.metres
        named = sorted((name, edge) for edge, name in enumerate(town.edge_names) if name)
        self._names = [*(name for name, _ in named), None]
        lines = np.array([town.edge_lines[edge] for _, edge in named], dtype=object)
        self._tree = shapely.STRtree(shapely.transform(lines, self._metres))
        self._known: dict[Point, str | None] = {}
        self._most_known = len(town.home_nodes) + len(town.lon) + 100_000

    def streets(self, points: Sequence[Point]) -> list[str | None]:
        if len(self._known) > self._most_known:
            self._known = {}
        known = self._known
        if new := [point for point in dict.fromkeys(points) if point not in known]:
            near = shapely.points(self._metres(np.array(new)))
            first = np.full(len(new), len(self._names) - 1)  # At a junction, the first by name.
            np.minimum.at(first, *self._tree.query_nearest(near, max_distance=_REACH_M))
            known.update(zip(new, [self._names[index] for index in first.tolist()], strict=True))
        return [known[point] for point in points]


_directory = lru_cache(maxsize=4)(_Directory)


def streets_at(town: Map, points: Sequence[Point]) -> list[str | None]:
    return _directory(town).streets(points)


def add_addresses(
    town: Map, zones: Zones | None, rows: Sequence[dict[str, Any]], points: Sequence[Point]
) -> None:
    """Give each row the `street` and `zone` of its point. Its own become `own_street` and so on."""
    found = {}
    # With no zones, a user's own `street` keeps the meaning that it has always had.
    if rows and (zones or not any("street" in row for row in rows)):
        found["street"] = streets_at(town, points)
    if rows and zones:
        found["zone"] = zones.at(*np.array(points).T)
    for column, values in found.items():
        for row, value in zip(rows, values, strict=True):
            if column in row:
                _keep_aside(row, column)
            row[column] = value


def _keep_aside(row: dict[str, Any], column: str) -> None:
    spare = f"own_{column}"
    while spare in row:
        spare = f"own_{spare}"
    row[spare] = row.pop(column)
