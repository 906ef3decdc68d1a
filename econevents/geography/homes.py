"""Guessing where people live from a map's buildings."""

import numpy as np
import shapely

from econevents.geography.features import PLACE_KEYS, Dropped, Feature
from econevents.geography.projection import Floats, Ints
from econevents.geography.streets import REACH_M, Network, Streets

_DWELLINGS = {
    *("apartments", "bungalow", "cabin", "detached", "dormitory", "farm", "house", "hut"),
    *("residential", "semidetached_house", "terrace"),
}
_SMALLEST_M2 = 15
_FLAT_M2 = 120  # Of a block's floor area, with its share of stairs and shops.
_MOST_FLATS = 100


def find_homes(
    buildings: list[Feature], streets: Streets, network: Network, dropped: Dropped
) -> tuple[Ints, Floats]:
    """The node and the (lon, lat) of each dwelling; a block of flats is listed once per flat."""
    shapes = np.array([building.shape for building in buildings], dtype=object)
    _, _, east_m, north_m = streets.projection
    area_m2 = shapely.area(shapes) * east_m * north_m
    # The middle of the bounds, which unlike a centroid is the same on every platform.
    bounds = shapely.bounds(shapes)
    positions = ((bounds[:, :2] + bounds[:, 2:]) / 2).round(7) + 0.0
    counts = np.array(list(map(_dwellings, buildings, area_m2.tolist())), dtype=np.int64)
    far = (counts > 0) & (streets.nearest(positions)[1] > REACH_M)
    dropped["buildings as homes", "too small, or used for something else"] += int(sum(counts == 0))
    dropped["buildings as homes", f"over {REACH_M} m from the network"] += int(far.sum())
    positions = positions[~far].repeat(counts[~far], axis=0)
    if not len(positions):
        nodes = np.unique(network.edge_ends[network.edge_residential])
        if not len(nodes):
            nodes = np.arange(len(network.points))
        dropped["homes", "no dwellings are mapped, so street nodes stand in"] += len(nodes)
        return nodes, streets.points[network.points[nodes]]
    points, _ = streets.nearest(positions, among=network.points)
    return np.searchsorted(network.points, points), positions


def _dwellings(building: Feature, area_m2: float) -> int:
    tags = building.tags
    # Most buildings are mapped with no use at all, and most of those are homes.
    unspecified = tags["building"] == "yes" and tags.keys().isdisjoint(PLACE_KEYS)
    if area_m2 < _SMALLEST_M2 or not (unspecified or tags["building"] in _DWELLINGS):
        return 0
    mapped = tags.get("building:levels", "").partition(".")[0]
    levels = int(mapped) if mapped.isdecimal() else 3 if tags["building"] == "apartments" else 1
    return 1 if levels < 3 else min(_MOST_FLATS, max(1, int(area_m2 * levels / _FLAT_M2)))
