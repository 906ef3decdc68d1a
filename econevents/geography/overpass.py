"""The process that `download` starts: it asks Nominatim and Overpass through OSMnx.

It reads a request on standard input, and writes the features to standard output, or the cause
of a failure as the last line of standard error.
"""

import json
import os
import re
import sys
from typing import Any

import osmnx as ox
import shapely
from osmnx._nominatim import _download_nominatim_element
from shapely.geometry.base import BaseGeometry

from econevents.engine.errors import InputError
from econevents.engine.packing import size_text
from econevents.geography.download import MOST_REPLY_BYTES, pack
from econevents.geography.features import Selection, from_frame
from econevents.geography.geocoding import choose
from econevents.geography.projection import Box, Projection

_LARGEST_KM2 = 1000


def fetch(place: str | None, box: Box | None, wanted: Selection) -> bytes:
    _configure()
    area, matched = _area(place, box)
    # The outline is repeated for every tag in the query, so it had better be short.
    hull = shapely.Polygon(shapely.get_coordinates(area.convex_hull))
    try:
        frame = ox.features_from_polygon(hull, wanted)
    except ValueError as error:
        if "No matching features" not in str(error):
            raise
        sys.exit("nothing is mapped there. A box is west,south,east,north, with longitude first.")
    kinds, ids = frame.index.get_level_values(0), frame.index.get_level_values(1)
    return pack(area, from_frame(frame, kinds, ids, wanted), matched)


def _configure() -> None:
    settings = ox.settings
    settings.overpass_url = os.environ.get("ECONEVENTS_OVERPASS_URL") or settings.overpass_url
    settings.nominatim_url = os.environ.get("ECONEVENTS_NOMINATIM_URL") or settings.nominatim_url
    settings.doh_url_template = None
    settings.use_cache = False
    settings.http_user_agent = f"econevents, through {settings.http_user_agent}"
    # Asking for a free slot sleeps a minute when there is no network. One query needs no slot,
    # and OSMnx still waits when it is told to.
    settings.overpass_rate_limit = False
    settings.requests_kwargs = {"hooks": {"response": [_receive, _check]}}


def _receive(response: Any, **_: object) -> None:
    """Read the body in pieces, since Requests would hold any amount of it."""
    body = bytearray()
    for piece in response.iter_content(2**16):
        body += piece
        if len(body) > MOST_REPLY_BYTES:
            limit = size_text(MOST_REPLY_BYTES)
            sys.exit(f"the reply is over the limit of {limit}. Take a smaller area.")
    response._content = bytes(body)


def _check(response: Any, **_: object) -> None:
    """Stop at replies that OSMnx would only log, and take for a whole map."""
    if response.status_code in {429, 504} or response.is_redirect:
        return
    if not response.ok:
        sys.exit(f"the server answered {response.status_code} {response.reason}. Try later.")
    reply = response.json()
    if isinstance(reply, dict) and "remark" in reply:
        sys.exit(f"Overpass stopped early ({reply['remark']!r}). Try later, or a smaller area.")


def _area(place: str | None, box: Box | None) -> tuple[BaseGeometry, str]:
    outlines: list[BaseGeometry] = [] if box is None else [shapely.box(*box)]
    matched = ""
    if place is not None:
        outline, matched = _place(place, box)
        outlines.append(outline)
    area = shapely.intersection_all(outlines)
    if not area.area:
        sys.exit(f"the box lies outside {matched}. It is west,south,east,north, longitude first.")
    _, _, east_m, north_m = Projection.around(area.centroid.x, area.centroid.y)
    if (size_km2 := area.convex_hull.area * east_m * north_m / 1e6) > _LARGEST_KM2:
        spans = f"{matched or 'it'} spans {size_km2:,.0f} km²"
        sys.exit(f"{spans}, and the limit is {_LARGEST_KM2:,}. Give a box.")
    return area, matched


def _place(place: str, box: Box | None) -> tuple[BaseGeometry, str]:
    is_id = bool(re.fullmatch(r"[RW]\d+", place))
    try:
        # OSMnx's public geocoder gives one result: the first with an outline, wherever that is.
        return choose(_download_nominatim_element(place, by_osmid=is_id, limit=50), box)
    except OSError:
        raise
    except InputError as error:
        sys.exit(str(error))
    except (KeyError, TypeError, ValueError, shapely.errors.ShapelyError):
        sys.exit("no usable reply from Nominatim. Try later, or give a box.")


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(fetch(**json.load(sys.stdin)))
    except OSError as error:
        sys.exit(f"no usable reply from the server ({type(error).__name__}). Check the network.")
