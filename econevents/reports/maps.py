"""Amounts drawn where they arise, over a town's streets and water."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from econevents.geography.drawing import draw_base
from econevents.geography.map_input import MapInput
from econevents.geography.maps import Map
from econevents.reports import style

DIVERGING = LinearSegmentedColormap.from_list(
    "gains", ["#8f3500", style.RED, "#f7f7f7", style.BLUE, "#00436b"]
)


def map_of(params: Mapping[str, Any]) -> Map | None:
    return next((value.map for value in params.values() if isinstance(value, MapInput)), None)


def plot_town(town: Map, points: pd.DataFrame) -> Figure:
    """A disc at each `lon` and `lat`, in its `colour`, with an area in proportion to `amount`."""
    figure, ax = sheet(town, "", 0.3)
    idle = points[points["amount"] <= 0]
    ax.scatter(idle["lon"], idle["lat"], s=9, marker="x", color=style.MUTED, linewidths=0.6)
    # The largest first, so that they do not bury the rest.
    busy = points[points["amount"] > 0].sort_values("amount", ascending=False)
    areas, colours = _areas(busy["amount"]), list(busy["colour"])
    ax.scatter(busy["lon"], busy["lat"], areas, colours, alpha=0.85, edgecolors="white", lw=0.5)
    return figure


def plot_gains(town: Map | None, points: pd.DataFrame, title: str) -> Figure:
    """Each `gain` at its `lon` and `lat`: blue above zero and red below, larger if further.

    With no `town`, the two are any coordinates of a plane.
    """
    figure, ax = sheet(town, title, 0.9) if town else _plane(title)
    known = points[["lon", "lat", "gain"]].astype(float).dropna()
    known = known.sort_values("gain", key=np.abs, ascending=False)
    sizes = known["gain"].abs()
    # One outlier would otherwise leave all the others white.
    limit = float(sizes[sizes > 0].quantile(0.95, interpolation="higher")) if sizes.any() else 1.0
    discs = ax.scatter(
        known["lon"],
        known["lat"],
        s=6 + _areas(sizes),
        c=known["gain"],
        cmap=DIVERGING,
        norm=Normalize(-limit, limit),
        edgecolors=style.MUTED,
        linewidths=0.25,
    )
    colour_bar(figure, ax, discs, "both" if sizes.max() > limit else "neither")
    return figure


def colour_bar(
    figure: Figure, ax: Axes, scale: ScalarMappable, extend: str = "neither"
) -> Colorbar:
    bar = figure.colorbar(
        scale, ax=ax, location="bottom", shrink=0.7, aspect=32, pad=0.02, extend=extend
    )
    bar.set_ticks(MaxNLocator(6, steps=[1, 2, 5, 10], symmetric=True))
    bar.ax.xaxis.set_major_formatter(style.short_labels())
    bar.ax.tick_params(labelsize=10, labelcolor=style.MUTED, color=style.GREY)
    bar.ax.spines["outline"].set_visible(False)
    return bar


def _areas(amounts: pd.Series) -> pd.Series:
    """In square points. The discs share a budget of ink, so a crowded map stays readable."""
    return amounts * min(520 / amounts.max(), 20_000 / amounts.sum()) if amounts.any() else amounts


def _plane(title: str) -> tuple[Figure, Axes]:
    figure = style.Picture(figsize=(6, 6.5), dpi=130, layout="compressed")
    ax = figure.add_subplot(aspect="equal")
    ax.set_axis_off()
    ax.set_title(style.legible(title, 66), loc="left", size=11, color=style.INK)
    return figure, ax


def sheet(town: Map, title: str, margin_inches: float) -> tuple[Figure, Axes]:
    figure = style.Picture(dpi=130, layout="compressed")
    ax = figure.add_subplot()
    draw_base(town, ax)
    # A veil, so that the discs stand out from dense streets.
    ax.add_artist(
        Rectangle((0, 0), 1, 1, transform=ax.transAxes, fc="white", alpha=0.35, zorder=0.9)
    )
    # Agents far from the places and homes must not stretch the frame.
    ax.set_autoscale_on(False)
    (west, east), (south, north) = ax.get_xlim(), ax.get_ylim()
    x, y = town.project([west, east], [south, north])
    tall = float(np.clip(np.ptp(y) / np.ptp(x), 0.4, 1.7))
    width = min(7.0, 7.5 / tall)
    figure.set_size_inches(width, width * tall + margin_inches + (0.4 if title else 0))
    _scale_bar(ax, float(np.ptp(x)))
    if title:
        text = title + (" (a fictional town)" if town.fictional else "")
        ax.set_title(style.legible(text, int(width * 11)), loc="left", size=11, color=style.INK)
    return figure, ax


def _scale_bar(ax: Axes, width_m: float) -> None:
    length_m = float(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(0, width_m)[1])
    label = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
    halo = [withStroke(linewidth=3, foreground="white")]
    ends = [0.03, 0.03 + length_m / width_m]
    ax.plot(ends, [0.025] * 2, transform=ax.transAxes, color=style.INK, path_effects=halo)
    ax.text(0.03, 0.035, label, transform=ax.transAxes, size=9, va="bottom", path_effects=halo)
