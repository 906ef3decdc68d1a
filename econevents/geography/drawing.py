"""Pictures of maps. The axes are in degrees, so draw on them with longitude and latitude."""

from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO
from itertools import cycle
from math import cos, radians
from typing import Any, Protocol

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from shapely.geometry.base import BaseGeometry

_LEAST_MARGIN_DEGREES = 0.0004
_WATER = "#b9dcee"
# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {
    "lodging": "#0072b2",
    "restaurant": "#d55e00",
    "cafe": "#e69f00",
    "bar": "#cc79a7",
    "grocery": "#009e73",
    "shop": "#56b4e9",
    "service": "#333333",
}
_OTHER_COLOURS = ("#6a3d9a", "#8c564b", "#999933", "#882255", "#44aa99")


class Drawable(Protocol):
    """What is drawn of a map."""

    @property
    def name(self) -> str: ...
    @property
    def fictional(self) -> bool: ...
    @property
    def home_lon(self) -> Any: ...
    @property
    def home_lat(self) -> Any: ...
    @property
    def attribution(self) -> str: ...
    @property
    def places(self) -> Sequence[Any]: ...
    @property
    def water(self) -> Sequence[BaseGeometry]: ...
    @property
    def buildings(self) -> Sequence[BaseGeometry]: ...
    @property
    def edge_lines(self) -> Sequence[BaseGeometry]: ...
    def project(self, lon: Any, lat: Any) -> tuple[Any, Any]: ...


def as_png(figure: Figure) -> bytes:
    """At a size that fits a notebook's window."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=90, bbox_inches="tight")
    return buffer.getvalue()


class _Sheet(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    _repr_png_ = as_png


def draw_base(map: Drawable, ax: Axes) -> None:  # noqa: A002
    """Draw the water, buildings, streets and attribution, beneath whatever is drawn next."""
    rivers = [shape for shape in map.water if not shape.area]
    _fill(ax, [shape for shape in map.water if shape.area], _WATER)
    ax.add_collection(LineCollection(_courses(rivers), colors=_WATER, linewidths=1.5, zorder=0.1))
    _fill(ax, map.buildings, "#e0dbd3")
    lon, lat = _frame(map)
    width = float(np.clip(0.02 / np.ptp(lat), 0.35, 0.8))
    streets = _courses(map.edge_lines)
    ax.add_collection(LineCollection(streets, colors="#8c8c8c", linewidths=width, zorder=0.5))
    ax.set_xlim(*lon)
    ax.set_ylim(*lat)
    ax.set_aspect(1 / cos(radians(lat[0])))
    ax.set_axis_off()
    ax.text(
        1, -0.005, map.attribution, transform=ax.transAxes, ha="right", va="top", size=8, c="#555"
    )


def draw_map(map: Drawable, ax: Axes | None = None) -> Figure:  # noqa: A002
    """The base map with the places coloured by category."""
    if ax is None:
        x, y = map.project(*_frame(map))
        tall = float(np.clip(np.ptp(y) / np.ptp(x), 0.4, 1.4))
        ax = _Sheet(figsize=(9, 7 * tall + 0.6), dpi=130, layout="compressed").add_subplot()
    draw_base(map, ax)
    groups: defaultdict[str, list[Any]] = defaultdict(list)
    for place in map.places:
        groups[place.category].append(place)
    others = cycle(_OTHER_COLOURS)
    # The commonest first, so that they do not bury the rest.
    for category, places in sorted(groups.items(), key=lambda group: -len(group[1])):
        ax.scatter(
            [place.lon for place in places],
            [place.lat for place in places],
            s=24 if len(map.places) < 150 else 12,
            color=_COLOURS.get(category) or next(others),
            edgecolors="white",
            linewidths=0.3,
            label=f"{category} ({len(places):,})",
        )
    if groups:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, markerscale=1.8)
    ax.set_title(map.name + (" (fictional)" if map.fictional else ""), parse_math=False)
    return ax.figure.figure


def _frame(map: Drawable) -> tuple[tuple[float, float], tuple[float, float]]:  # noqa: A002
    """The limits around the places and homes. Whole roads would run far into the country."""
    lon = np.append(map.home_lon, [place.lon for place in map.places])
    lat = np.append(map.home_lat, [place.lat for place in map.places])
    aspect = 1 / cos(radians(lat.mean()))
    margin = max(0.03 * np.ptp(lon) / aspect, 0.03 * np.ptp(lat), _LEAST_MARGIN_DEGREES)
    return (
        (lon.min() - margin * aspect, lon.max() + margin * aspect),
        (lat.min() - margin, lat.max() + margin),
    )


def _courses(lines: Sequence[BaseGeometry]) -> list[np.ndarray]:
    return [shapely.get_coordinates(line) for line in lines]


def _fill(ax: Axes, shapes: Sequence[BaseGeometry], colour: str) -> None:
    if shapes:
        ax.add_artist(PathPatch(outline_path(shapes), facecolor=colour, linewidth=0, zorder=0.1))


def outline_path(shapes: Sequence[BaseGeometry]) -> Path:
    """Polygons as one path, which is far quicker to draw than a patch each."""
    # Matplotlib leaves a hole only where a ring runs against its outline.
    polygons = shapely.orient_polygons(shapely.get_parts(np.array(shapes, dtype=object)))
    points, ring = shapely.get_coordinates(shapely.get_rings(polygons), return_index=True)
    codes = np.where(np.diff(ring, prepend=-1), Path.MOVETO, Path.LINETO)
    return Path(points, codes)
