"""Reading OpenStreetMap XML, as the website, Overpass, JOSM and osmium write it.

OSMnx's reader keeps objects that JOSM marks as deleted, and loses a whole street to one missing
node, so it is not used here.
"""

import bz2
import gzip
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, iterparse

import shapely
from shapely.geometry.base import BaseGeometry

from econevents.engine.errors import InputError
from econevents.geography.features import (
    KINDS,
    MISSING_NODES,
    Dropped,
    Feature,
    Point,
    Selection,
    known_stretches,
)

_OPENERS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open}


class _Objects(NamedTuple):
    """A file's objects. Shapes are made last, since Overpass lists ways before their nodes."""

    points: dict[int, Point]
    ways: dict[int, list[int]]
    members: dict[int, list[int]]
    centres: dict[tuple[str, int], Point]
    tags: dict[tuple[str, int], dict[str, str]]


def read_xml(path: Path, wanted: Selection, dropped: Dropped) -> list[Feature]:
    objects = _Objects({}, {}, {}, {}, {})
    try:
        for element in _elements(path):
            if element.get("action") == "delete" or element.get("visible") == "false":
                dropped["objects", "marked as deleted"] += 1
            else:
                _add(element, objects, wanted)
    except (OSError, EOFError, zlib.error, ParseError, KeyError, ValueError) as error:
        cause = f"an object has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"Cannot read the map {path}: it is cut short, damaged or not OpenStreetMap XML "
            f"({cause}). Download or export it again, as .osm, .osm.bz2, .osm.gz or .osm.pbf."
        ) from error
    features = []
    for (kind, number), tags in objects.tags.items():
        shape = _shape(kind, number, objects, dropped)
        if not shape.is_empty:
            features.append(Feature(kind, number, tags, shape))
    return features


def _elements(path: Path) -> Iterator[Element]:
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        # Expat fetches no external entities, and limits the expansion of internal ones.
        for _, element in iterparse(file):  # noqa: S314
            if element.tag in KINDS:
                yield element
                element.clear()
            elif element.tag == "remark" and "error" in (remark := element.text or ""):
                raise ValueError(f"Overpass stopped early: {remark.strip()}")
    if element.tag != "osm":
        raise ValueError(f"it holds <{element.tag}>, not <osm>")


def _add(element: Element, objects: _Objects, wanted: Selection) -> None:
    kind, number = element.tag, int(element.attrib["id"])
    tags = {tag.attrib["k"]: tag.attrib["v"] for tag in element.findall("tag")}
    if kind == "node":
        objects.points[number] = _point(element)
    elif kind == "way":
        stops = element.findall("nd")
        objects.ways[number] = [int(stop.attrib["ref"]) for stop in stops]
        # Overpass's `out geom` puts the positions here, and lists no nodes.
        objects.points.update(
            (int(stop.attrib["ref"]), _point(stop)) for stop in stops if "lat" in stop.attrib
        )
    elif tags.get("type") == "multipolygon":
        ways = element.findall("member[@type='way']")
        objects.members[number] = [int(way.attrib["ref"]) for way in ways]
    else:
        return
    if not wanted.keys().isdisjoint(tags):
        objects.tags[kind, number] = tags
        if (centre := element.find("center")) is not None:
            objects.centres[kind, number] = _point(centre)


def _point(element: Element) -> Point:
    lon, lat = float(element.attrib["lon"]), float(element.attrib["lat"])
    if not (abs(lon) <= 180 and abs(lat) <= 90):
        raise ValueError(f"longitude {lon}, latitude {lat} is not on the Earth")
    return lon, lat


def _shape(kind: str, number: int, objects: _Objects, dropped: Dropped) -> BaseGeometry:
    if kind == "node":
        return shapely.Point(objects.points[number])
    if kind == "way":
        nodes = objects.ways[number]
        if len(nodes) > 1 and all(node in objects.points for node in nodes):
            points = [objects.points[node] for node in nodes]
            closed = len(nodes) > 3 and nodes[0] == nodes[-1]
            return shapely.Polygon(points) if closed else shapely.LineString(points)
        shape: BaseGeometry = shapely.MultiLineString(known_stretches(nodes, objects.points))
        dropped[MISSING_NODES] += 1
    else:
        ways = [objects.ways.get(way, []) for way in objects.members[number]]
        lines = [line for nodes in ways for line in known_stretches(nodes, objects.points)]
        shape = shapely.build_area(shapely.node(shapely.MultiLineString(lines)))
        if shape.is_empty:
            dropped["outlines", "they do not close within the file"] += 1
    if shape.is_empty and (kind, number) in objects.centres:
        return shapely.Point(objects.centres[kind, number])
    return shape
