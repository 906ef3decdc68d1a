"""Reading polygons from GeoJSON, a GeoPackage or a zipped shapefile."""

import json
import sqlite3
import warnings
import zipfile
import zlib
from collections.abc import Collection
from contextlib import closing
from io import BytesIO
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np
import shapely

from econevents.engine.errors import InputError, unknown
from econevents.engine.inputs import Input
from econevents.engine.packing import size_text

MOST_FEATURES = 100_000
_SMALLER = "Keep only the zones around your town."
_SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")
# What the readers raise for a damaged file. GDAL's errors are RuntimeErrors.
_DAMAGE = (
    *(ValueError, KeyError, IndexError, TypeError, AttributeError, RuntimeError, EOFError),
    *(zipfile.BadZipFile, zlib.error, sqlite3.Error, shapely.errors.ShapelyError),
)


def read_polygons(file: Input, layer: str | None, crs: str | None) -> gpd.GeoDataFrame:
    """The file's polygons in longitude and latitude, with their columns."""
    try:
        frame = _read(file, layer)
    except InputError:
        raise
    except _DAMAGE as error:
        # GDAL's own message names our temporary file.
        cause = "" if isinstance(error, RuntimeError) else f" ({type(error).__name__}: {error})"
        raise InputError(
            f"Cannot read {file.name}: it is damaged, or is not what its name says{cause}. "
            "Export it again."
        ) from None
    if len(frame) > MOST_FEATURES:
        raise InputError(f"{file.name} is over the limit of {MOST_FEATURES:,} shapes. {_SMALLER}")
    if isinstance(frame, gpd.GeoDataFrame) and len(frame):
        if not np.isfinite(frame.geometry.get_coordinates().to_numpy()).all():
            raise InputError(f"A corner in {file.name} is no number. Export it again.")
        if len(polygons := frame[shapely.area(_mended(frame.geometry)) > 0]):
            polygons = _in_degrees(polygons, file.name, crs)
            return polygons.set_geometry(_mended(polygons.geometry), crs=polygons.crs)
    raise InputError(
        f"{file.name} holds no polygons. Zones are areas, so points and boundary lines will not do."
    )


def _mended(shapes: gpd.GeoSeries) -> np.ndarray:
    """Boundaries that were traced by hand often cross themselves."""
    flat = shapely.force_2d(shapes.to_numpy())
    return np.asarray(shapely.make_valid(flat, method="structure", keep_collapsed=False))


def _read(file: Input, layer: str | None) -> gpd.GeoDataFrame:
    if (suffix := file.suffix.lower()) not in (".gpkg", ".zip"):
        return _geojson(file)
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # GDAL's remarks on what it has mended
        if suffix == ".zip":
            return gpd.read_file(_shapefile(file, layer, Path(folder)), rows=MOST_FEATURES + 1)
        (path := Path(folder) / "zones.gpkg").write_bytes(file.data)
        layer = _chosen(_area_tables(path), layer, file)
        return gpd.read_file(path, layer=layer, rows=MOST_FEATURES + 1)


def _geojson(file: Input) -> gpd.GeoDataFrame:
    # Not through GDAL, which goes by a file's content, and follows the links and paths in it.
    document = json.loads(file.data)
    features = [document] if document["type"] == "Feature" else document["features"]
    rows = [each.get("properties") or {"id": each.get("id")} for each in features]
    shapes = [shapely.geometry.shape(g) if (g := each["geometry"]) else None for each in features]
    crs = (document.get("crs") or {}).get("properties", {}).get("name")
    return gpd.GeoDataFrame(rows, geometry=np.array(shapes, dtype=object), crs=crs)


def _area_tables(path: Path) -> list[str]:
    """Views are left out: a small one can compute rows of any size."""
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute(
            "SELECT table_name FROM gpkg_geometry_columns JOIN sqlite_master ON name = table_name "
            "WHERE type = 'table' AND geometry_type_name NOT LIKE '%POINT' "
            "AND geometry_type_name NOT LIKE '%LINESTRING' LIMIT 1000"
        )
        return [name for (name,) in rows]


def _shapefile(file: Input, layer: str | None, folder: Path) -> Path:
    """Unpack one shapefile, under names of our own."""
    with zipfile.ZipFile(BytesIO(file.data)) as archive:
        members = {
            PurePosixPath(member.filename): member
            for member in archive.infolist()
            if not PurePosixPath(member.filename).name.startswith("._")  # macOS's notes
        }
        stems = [path.with_suffix("") for path in members if path.suffix.lower() == ".shp"]
        if not stems:
            raise InputError(
                f"{file.name} holds no .shp file. Zip a shapefile, with all its files."
            )
        names = [stem.name for stem in stems]
        layers = {stem.name if names.count(stem.name) == 1 else str(stem): stem for stem in stems}
        stem = layers[_chosen(layers, layer, file)]
        parts = {
            path.suffix.lower(): member
            for path, member in members.items()
            if path.suffix.lower() in _SHAPEFILE and path.with_suffix("") == stem
        }
        if missing := [suffix for suffix in _SHAPEFILE[:3] if suffix not in parts]:
            raise InputError(f"{file.name} lacks {stem.name}{missing[0]}. Zip it with the others.")
        if sum(member.file_size for member in parts.values()) > file.most_bytes:
            limit = size_text(file.most_bytes)
            raise InputError(f"{file.name} unpacks to more than the limit of {limit}. {_SMALLER}")
        for suffix, member in parts.items():
            # Only these two methods stop unpacking at the size that the archive states.
            is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if not is_usual or member.flag_bits & 1:
                raise InputError(
                    f"{file.name} has a password or an unusual compression. Zip it again, plainly."
                )
            with archive.open(member) as stream:
                data = stream.read(member.file_size)
            if suffix == ".shp" and int.from_bytes(data[:4]) != 9994:
                raise ValueError(f"{member.filename} is no shapefile")
            (folder / f"zones{suffix}").write_bytes(data)
    return folder / "zones.shp"


def _chosen(layers: Collection[str], layer: str | None, file: Input) -> str:
    if not layers:
        raise InputError(f"{file.name} holds no polygons. Export your zones as a layer of areas.")
    if layer is None and len(layers) > 1:
        raise InputError(
            f"{file.name} has several layers: {', '.join(sorted(layers))}. Say which holds the "
            "zones, with --set zone_layer=NAME."
        )
    if layer is not None and layer not in layers:
        raise unknown(f"layer of {file.name},", layer, layers)
    return layer or next(iter(layers))


def _in_degrees(frame: gpd.GeoDataFrame, name: str, crs: str | None) -> gpd.GeoDataFrame:
    fix = "Give its coordinate system, as in --set zone_crs=EPSG:32644."
    # A GeoPackage has placeholders for "undefined".
    stated = None if frame.crs is None or frame.crs.name.startswith("Undefined") else frame.crs
    try:
        frame = frame.set_crs(crs or stated or "EPSG:4326", allow_override=True)
        degrees = frame.to_crs("EPSG:4326")
    except RuntimeError:
        given = repr(crs) if crs else "the coordinate system that it states"
        raise InputError(f"Cannot convert {name} from {given}. {fix}") from None
    if not (np.abs(degrees.geometry.get_coordinates().to_numpy()) <= 180).all():
        x, y = frame.total_bounds[:2]
        numbers = f"its numbers, such as {x:.0f} and {y:.0f},"
        if crs or stated:
            raise InputError(f"{name} is said to be in {frame.crs}, but {numbers} are not. {fix}")
        raise InputError(
            f"{name} states no coordinate system, and {numbers} cannot be degrees. {fix}"
        )
    # To the map's own precision, so that every format gives the same corners.
    rounded = shapely.transform(degrees.geometry.to_numpy(), lambda points: points.round(7))
    return degrees.set_geometry(rounded, crs=degrees.crs)
