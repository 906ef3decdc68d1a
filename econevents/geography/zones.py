"""Wards, districts and the like: named polygons, laid over a map."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike
from pydantic import Field

from econevents.engine.errors import InputError, unknown
from econevents.engine.inputs import Input
from econevents.geography.maps import Map

if TYPE_CHECKING:
    import geopandas as gpd
    from shapely.geometry.base import BaseGeometry

log = logging.getLogger("econevents")

_FORMATS = "Give GeoJSON, a GeoPackage (.gpkg), or a shapefile zipped with all its files (.zip)."
_WHOLE_NUMBER = re.compile(r"(\d{1,100})(?:[.,]0{1,2})?")

ZoneName = Annotated[str, Field(coerce_numbers_to_str=True), "zone"]
"""An intervention's argument that names a zone. Wards are often numbered."""


class ZonesInput(Input):
    """The file of zones as it was given, or a GeoDataFrame as GeoJSON."""

    most_bytes = 200_000_000

    @classmethod
    def load(cls, source: Any, params: Mapping[str, Any]) -> Self:
        if hasattr(source, "to_crs"):
            text = source.to_json(drop_id=True, to_wgs84=source.crs is not None, default=str)
            return cls("zones.geojson", text.encode())
        if not isinstance(source, str | PathLike):
            raise InputError(f"zones={source!r} is no file. {_FORMATS}")
        file = super().load(source, params)
        if file.suffix.lower() not in (".geojson", ".json", ".gpkg", ".zip"):
            raise InputError(f"Cannot read zones from {file.name}. {_FORMATS}")
        return file


class Zones:
    """Named areas on a map. Where they overlap, a point belongs to the smallest."""

    def __init__(self, town: Map, source: str, shapes: Mapping[str, BaseGeometry]) -> None:
        self.town, self.source = town, source
        self.shapes = dict(sorted(shapes.items(), key=lambda pair: _order(pair[0])))
        self._names = {_key(name): name for name in shapes}
        self._by_size = sorted(self.shapes, key=lambda name: shapes[name].area)
        self._tree = shapely.STRtree([shapes[name] for name in self._by_size])

    def at(self, lon: ArrayLike, lat: ArrayLike) -> list[str | None]:
        """The zone of each point, or None if it lies in none."""
        points = np.asarray(shapely.points(np.column_stack([lon, lat])))
        smallest = np.full(len(points), len(self._by_size))
        np.minimum.at(smallest, *self._tree.query(points, predicate="intersects"))
        names = [*self._by_size, None]
        return [names[index] for index in smallest.tolist()]

    def named(self, name: object) -> str:
        """A zone's name as its file spells it. Case is ignored, and 3, 3.0 and 03 are one."""
        if (found := self._names.get(_key(name))) is None:
            error = unknown(f"ward or zone of {self.source},", str(name), self.shapes)
            raise InputError(f"{error} `zone_column` says which column has the names.")
        return found

    def homes_in(self, name: object) -> list[int]:
        """Which of the map's homes lie in a zone. It is an error if none does."""
        if homes := self._homes.get(zone := self.named(name)):
            return homes
        raise InputError(
            f"The zone {zone!r} of {self.source} has no homes on the map {self.town.name!r}, so no "
            "household can be placed there. Take a larger map, leave those households out, or, "
            "if its buildings are not mapped, use --set spread_homes=true."
        )

    def edges_in(self, name: object) -> list[int]:
        """The edges that lie in, or cross, a zone. It is an error if none does."""
        touches = shapely.intersects(self.shapes[zone := self.named(name)], self.town.edge_lines)
        if not touches.any():
            raise InputError(
                f"The zone {zone!r} touches no street of {self.town.name!r}. Take a larger map."
            )
        edges: list[int] = np.flatnonzero(touches).tolist()
        return edges

    @cached_property
    def _homes(self) -> dict[str | None, list[int]]:
        homes = defaultdict(list)
        for home, zone in enumerate(self.at(self.town.home_lon, self.town.home_lat)):
            homes[zone].append(home)
        return dict(homes)


@lru_cache(maxsize=4)  # Every branch of a run gets the same.
def load_zones(
    file: ZonesInput, town: Map, column: str | None, layer: str | None, crs: str | None
) -> Zones:
    from econevents.geography.zone_files import read_polygons

    frame = read_polygons(file, layer, crs)
    _require_overlap(frame, town, file.name)
    pieces, spellings = defaultdict(list), dict[str, str]()
    for name, shape in zip(_names(frame, column, file.name), frame.geometry, strict=True):
        key = _key(name)
        pieces[key].append(shape)
        spellings[key] = min(name, spellings.get(key, name))  # whatever the order of the rows
    zones = Zones(town, file.name, {spellings[k]: shapely.union_all(v) for k, v in pieces.items()})
    if outside := len(zones._homes.get(None, ())):
        log.warning(
            "%s of the map's %s homes lie in no zone of %s. Results by zone leave them out.",
            *(f"{outside:,}", f"{len(town.home_nodes):,}", file.name),
        )
    return zones


def _require_overlap(frame: gpd.GeoDataFrame, town: Map, source: str) -> None:
    streets, shapes = shapely.STRtree(town.edge_lines), frame.geometry.to_numpy()
    if streets.query(shapes, predicate="intersects").size:
        return
    if streets.query(shapely.transform(shapes, np.fliplr), predicate="intersects").size:
        fix = "Its longitude and latitude seem swapped: export it with longitude first."
    else:
        fix = "Check the map, and the file's coordinate system, which `zone_crs` can override."
    ours, theirs = (",".join(f"{x:.4f}" for x in box) for box in (town._box(), frame.total_bounds))
    raise InputError(
        f"The zones of {source} miss the map {town.name!r}. They span {theirs}, and the map spans "
        f"{ours} (west,south,east,north). {fix}"
    )


def _names(frame: gpd.GeoDataFrame, column: str | None, source: str) -> list[str]:
    table = frame.drop(columns=frame.geometry.name).astype(object)
    columns = {
        str(name): [*map(_text, table[name].where(table[name].notna(), ""))] for name in table
    }
    if column is None:
        able = [name for name, values in columns.items() if _could_name(values)]
        if len(able) != 1:
            listed = ", ".join(f"{n} ({', '.join(columns[n][:2])})" for n in able or columns)
            raise InputError(
                f"Say which column of {source} names the zones, with --set zone_column=NAME. "
                + (f"It could be: {listed}." if listed else "It has no columns, so add one.")
            )
        (column,) = able
    elif column not in columns:
        raise unknown(f"column of {source},", column, columns)
    if blanks := columns[column].count(""):
        raise InputError(
            f"In {source}, {column} is blank for {blanks:,} of {len(frame):,} polygons. Name them, "
            "or choose another column with --set zone_column=NAME."
        )
    return columns[column]


def _could_name(values: list[str]) -> bool:
    """Not a column that is the same for all, such as the district, or one of measurements."""
    is_measured = all(re.fullmatch(r"(-?\d+(\.\d+)?(e[-+]\d+)?)?", value) for value in values)
    is_measured = is_measured and any(re.search(r"\.\d{3}", value) for value in values)
    return any(values) and len(set(values)) >= min(2, len(values)) and not is_measured


def _text(value: object) -> str:
    # A column of whole numbers is often stored as decimals.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _key(name: object) -> str:
    text = " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()
    return str(int(number[1])) if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def _order(name: str) -> str:
    """Ward 2 comes before Ward 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), _key(name))
