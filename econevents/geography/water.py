"""Lakes, rivers and the sea, for pictures."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from econevents.geography.features import WATER_TAGS, Feature, lines_of


def find_water(features: list[Feature], frame: shapely.Polygon) -> list[BaseGeometry]:
    """The polygons and lines of water within `frame`."""
    shapes, coast = [], []
    for feature in features:
        tags = feature.tags
        if tags.get("natural") == "coastline":
            coast += lines_of(feature.shape)
        elif "tunnel" not in tags and any(tags.get(key) in WATER_TAGS[key] for key in WATER_TAGS):
            shape = shapely.make_valid(feature.shape)
            shapes.append(shape if frame.covers(shape) else shape.intersection(frame))
    parts = shapely.get_parts(np.array([*shapes, *_sea(coast, frame)], dtype=object))
    return [part for part in parts if part.length > 0]


def _sea(coast: list[BaseGeometry], frame: shapely.Polygon) -> list[BaseGeometry]:
    """OpenStreetMap has no outline of the sea, only coastlines with the water on their right."""
    if not coast:
        return []
    points = [shapely.get_coordinates(line) for line in coast]
    middles = np.concatenate([(line[1:] + line[:-1]) / 2 for line in points])
    right = np.concatenate([np.diff(line, axis=0)[:, ::-1] * (0.01, -0.01) for line in points])
    # A clipped coast stops short of the frame, so carry each loose end out to it.
    ends = shapely.get_parts(shapely.MultiLineString([line.coords for line in coast]).boundary)
    spurs = shapely.shortest_line(ends, frame.exterior)
    borders = shapely.union_all([frame.exterior, *coast, *spurs], grid_size=1e-7)
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(borders)))
    return [
        face.intersection(frame)
        for face in faces
        if shapely.contains_xy(face, middles + right).sum()
        > shapely.contains_xy(face, middles - right).sum()
    ]
