"""Finding the businesses among a map's features."""

from collections import defaultdict
from math import dist

import numpy as np

from econevents.geography.categories import Category, categorise
from econevents.geography.features import KINDS, PLACE_KEYS, Dropped, Feature, name_of
from econevents.geography.hours import Hours, weekly_hours
from econevents.geography.maps import Place
from econevents.geography.streets import REACH_M, Streets

_TWIN_M = 75


def find_businesses(
    features: list[Feature], categories: list[Category], streets: Streets, dropped: Dropped
) -> list[Place]:
    """The places, in order of id. Each one's `node` is still a row of `streets.points`."""
    keys = {*PLACE_KEYS, *(key for category in categories for key in category.tags)}
    # A way with missing nodes comes in pieces, and is still one business.
    whole = {_id(feature): feature for feature in features if not keys.isdisjoint(feature.tags)}
    # Of a business mapped twice, the copy with opening hours is the one to keep.
    tagged = sorted(
        whole.values(), key=lambda one: not weekly_hours(one.tags.get("opening_hours", ""))
    )
    places = []
    namesakes: defaultdict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for feature in tagged:
        category = categorise(feature.tags, categories)
        if category is None:
            dropped["places", "in no category (benches, schools, car parks and the like)"] += 1
            continue
        position = np.round(feature.shape.centroid.coords, 7)
        (door,), (distance_m,) = streets.nearest(position)
        (metres,) = streets.projection.metres(position).tolist()
        name = name_of(feature)
        others = namesakes[name.casefold(), category.name]
        if distance_m > REACH_M:
            dropped["places", f"over {REACH_M} m from the network"] += 1
        elif name and any(dist(metres, other) <= _TWIN_M for other in others):
            dropped["places", f"same name and category as another within {_TWIN_M} m"] += 1
        else:
            others.append(metres)
            lon, lat = position[0].tolist()
            name = name or f"Unnamed {category.name}"
            hours = _hours(feature, category, dropped)
            places.append(Place(_id(feature), name, category.name, int(door), lon, lat, hours))
    return sorted(places, key=lambda place: place.id)


def _id(feature: Feature) -> int:
    # Nodes, ways and relations are numbered apart, and objects not yet uploaded are negative.
    return abs(feature.id) * 10 + KINDS.index(feature.kind) + (5 if feature.id < 0 else 0)


def _hours(feature: Feature, category: Category, dropped: Dropped) -> Hours:
    text = feature.tags.get("opening_hours")
    if text is None:
        why = "not mapped"
    elif hours := weekly_hours(text):
        return hours
    else:
        why = "invalid" if hours is None else "never open in a typical week"
    dropped["opening hours", f"{why}, so the category's default is used"] += 1
    return weekly_hours(category.hours) or ()
