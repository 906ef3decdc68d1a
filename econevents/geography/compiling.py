"""Turning features into a map."""

from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from econevents.engine.errors import InputError
from econevents.geography.businesses import find_businesses
from econevents.geography.categories import Category
from econevents.geography.features import Dropped, Feature
from econevents.geography.homes import find_homes
from econevents.geography.maps import Map, pack_shapes
from econevents.geography.streets import Streets, walkable_lines
from econevents.geography.water import find_water

ATTRIBUTION = "© OpenStreetMap contributors, ODbL"
_MARGIN = 0.5  # Water is kept this share of the map's size beyond its streets.


def compile_map(
    name: str,
    features: list[Feature],
    categories: list[Category],
    area: BaseGeometry | None,
    dropped: Dropped,
) -> Map:
    """The map of the features within `area`. `dropped` holds what reading has left out."""
    # The order of a file's objects must not show in the map.
    features = sorted(features, key=lambda feature: (feature.kind, feature.id))
    inside = features if area is None else _within(features, area, dropped)
    lines = walkable_lines(inside, area, dropped)
    if not lines:
        raise _no_streets(name, features, area)
    streets = Streets(lines, dropped)
    places = find_businesses(_centred(inside, area), categories, streets, dropped)
    network = streets.network({place.node for place in places})
    nodes = np.searchsorted(network.points, [place.node for place in places]).tolist()
    buildings = [feature for feature in inside if _is_building(feature)]
    home_nodes, homes = find_homes(_centred(buildings, area), streets, network, dropped)
    positions = streets.points[network.points]
    low, high = positions.min(axis=0), positions.max(axis=0)
    margin = _MARGIN * (high - low).max()
    return Map(
        name=name,
        fictional=False,
        attribution=ATTRIBUTION,
        currency=None,
        lon=positions[:, 0].copy(),
        lat=positions[:, 1].copy(),
        edge_ends=network.edge_ends,
        edge_length_m=network.edge_length_m,
        edge_names=network.edge_names,
        places=[replace(place, node=node) for place, node in zip(places, nodes, strict=True)],
        home_nodes=home_nodes,
        home_lon=homes[:, 0].copy(),
        home_lat=homes[:, 1].copy(),
        dropped=sorted((what, why, count) for (what, why), count in dropped.items() if count),
        _projection=streets.projection,
        _edge_lines=pack_shapes(network.edge_lines),
        _water=pack_shapes(find_water(features, shapely.box(*(low - margin), *(high + margin)))),
        _buildings=pack_shapes([building.shape for building in buildings]),
    )


def _within(features: list[Feature], area: BaseGeometry, dropped: Dropped) -> list[Feature]:
    shapely.prepare(area)
    inside = [feature for feature in features if area.intersects(feature.shape)]
    dropped["objects", "outside the area"] += len(features) - len(inside)
    return inside


def _centred(features: list[Feature], area: BaseGeometry | None) -> list[Feature]:
    """A building that straddles the boundary belongs to the side that its middle is on."""
    return [feature for feature in features if area is None or area.covers(feature.shape.centroid)]


def _is_building(feature: Feature) -> bool:
    return feature.tags.get("building", "no") != "no" and feature.shape.area > 0


def _no_streets(name: str, features: list[Feature], area: BaseGeometry | None) -> InputError:
    if area is None:
        return InputError(
            f"The map {name!r} has no streets that one can walk. Export it again with the ways "
            "tagged `highway` and their nodes."
        )
    fix = "A box is west,south,east,north, with longitude first; check it against the map."
    if features:
        bounds = shapely.total_bounds([feature.shape for feature in features])
        fix += f" The map spans {','.join(f'{limit:.4f}' for limit in bounds)}."
        if shapely.transform(area, np.fliplr).intersects(shapely.box(*bounds)):
            fix += " Longitude and latitude seem swapped."
    return InputError(f"The map {name!r} has no streets that one can walk in this area. {fix}")
