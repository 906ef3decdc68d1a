"""Downloading an area from OpenStreetMap, once, with a deadline."""

import json
import os
import subprocess
import sys
import zlib

import shapely
from shapely.geometry.base import BaseGeometry

from econevents.engine.errors import InputError
from econevents.engine.packing import inflated, packed, unpacked
from econevents.geography.cache import cache_key, cached
from econevents.geography.features import Feature, Selection
from econevents.geography.projection import Box

DEADLINE_S = 300
MOST_REPLY_BYTES = 500_000_000

_OFFLINE = (
    "`econevents run town --map helsinki --out DIR` needs no network, and `--map FILE` reads an "
    ".osm or .osm.pbf file from openstreetmap.org/export or download.geofabrik.de."
)


def download(
    name: str, place: str | None, box: Box | None, wanted: Selection
) -> tuple[BaseGeometry, list[Feature], str]:
    """The outline of a place, a box or their overlap, its features, and which place it is."""
    request = json.dumps({"place": place, "box": box, "wanted": wanted})
    area, features, matched = cached(
        "downloads", cache_key(request), lambda: _fetch(name, request), _unpack
    )
    if place and not matched:  # The first release kept no name, and may have taken a namesake.
        middle = area.centroid
        matched = f"an earlier download, at longitude {middle.x:.4f}, latitude {middle.y:.4f}"
    return area, features, matched


def pack(area: BaseGeometry, features: list[Feature], matched: str = "") -> bytes:
    rows = [(kind, number, tags, shape.wkb) for kind, number, tags, shape in features]
    return zlib.compress(packed((area.wkb, rows, matched)))


def _unpack(data: bytes) -> tuple[BaseGeometry, list[Feature], str]:
    try:
        area, rows, *matched = unpacked(
            inflated(data, MOST_REPLY_BYTES, "The download", "Take a smaller area.")
        )
    except zlib.error as error:
        raise InputError(f"The download is damaged ({error}). Try again.") from error
    features = [Feature(kind, n, tags, shapely.from_wkb(shape)) for kind, n, tags, shape in rows]
    return shapely.from_wkb(area), features, "".join(matched)


def _fetch(name: str, request: str) -> bytes:
    if os.environ.get("ECONEVENTS_OFFLINE", "0") not in {"", "0"}:
        raise InputError(
            f"The map {name!r} is not cached, and ECONEVENTS_OFFLINE forbids downloading it. "
            f"{_OFFLINE}"
        )
    # OSMnx retries without end, keeps its settings in globals and patches `socket`. In a
    # process of its own it can be stopped, and leaves this one as it was.
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-X", "utf8", "-m", "econevents.geography.overpass"],
            input=request.encode(),
            capture_output=True,
            timeout=DEADLINE_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"Cannot download the map {name!r}: the server did not deliver within {DEADLINE_S} "
            f"seconds. Try later, or a smaller area. {_OFFLINE}"
        ) from None
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"Cannot download the map {name!r}: {cause} {_OFFLINE}")
    return child.stdout
