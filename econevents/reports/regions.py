"""The map of a region: its settlements, and its routes at the first pulse and the last."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from econevents.engine.columns import TABLE_ROLES
from econevents.reports import style, words
from econevents.reports.arms import agents_of
from econevents.reports.blocks import Card, Plate, Section, embedded
from econevents.reports.positions import on_plane
from econevents.runs.reading import Run

_LINES = {"river": "#56b4e9", "canal": style.BLUE, "sea": "#009e73"}
_GROUPS = (style.RED, style.INK, style.ORANGE, "#cc79a7", "#009e73")
_MOST_NAMED = 40


def region_section(run: Run, which: str = "") -> Section | None:
    roles = run.roles
    if not roles.tables_for("routes") and all(r.on != "region" for r in run.info.roles.positions):
        return None
    if (towns := on_plane(agents_of(run), roles, "region")).empty:
        return None
    routes = run.played("routes").reindex(columns=["time", *TABLE_ROLES["routes"]]).dropna()
    times = sorted({routes["time"].min(), routes["time"].max()}) if len(routes) else [None]
    shape = (np.ptp(towns["y"]) + 1) / (np.ptp(towns["x"]) + 1)
    height = np.clip(1 + shape * 5 / len(times), 3, 6.5)
    figure = style.Picture(figsize=(7.5, height), dpi=170, layout="compressed")
    axes = figure.subplots(1, len(times), squeeze=False, sharex=True, sharey=True)[0]
    for ax, time in zip(axes, times, strict=True):
        _draw_routes(ax, routes[routes["time"] == time])
        _draw_towns(ax, towns)
        if len(towns) <= _MOST_NAMED:
            _name_towns(ax, towns)
        ax.set_aspect("equal")
        ax.margins(0.2, 0.05)
        ax.spines[:].set_visible(False)
        ax.tick_params(labelsize=7, labelcolor=style.MUTED, length=0)
        style.label_x(ax, "km")
        if time is not None:
            ax.set_title(words.heading(words.moment(int(time) + 1)), size=9, color=style.MUTED)
    _key(figure)
    lead = f"{which}A disc's area follows its people at the end"
    lead += ", and a line's width its condition." if len(routes) else "."
    return Section("The region", lead, [Plate(Card("", embedded(figure)))])


def _draw_routes(ax: Axes, routes: pd.DataFrame) -> None:
    for kind, x1, y1, x2, y2, condition in routes.iloc[:, 1:].itertuples(index=False):
        look = {"color": _LINES.get(kind, style.GREY), "linewidth": 0.3 + 2.2 * condition}
        # A sea route is bowed, or it would hide the way that it bypasses.
        along, bow = np.linspace(0, 1, 30), 1.6 * (kind == "sea")
        aside = bow * along * (1 - along)
        xs = x1 + along * (x2 - x1) + aside * (y2 - y1)
        ys = y1 + along * (y2 - y1) - aside * (x2 - x1)
        ax.plot(xs, ys, label=style.legible(kind), linestyle="--" if bow else "-", **look)


def _draw_towns(ax: Axes, towns: pd.DataFrame) -> None:
    largest = max(towns["people"].max(), 1)
    for (group, rows), colour in zip(towns.groupby("group"), cycle(_GROUPS), strict=False):
        label = style.legible(f"{group!s} settlement") if group else ""
        areas = 6 + 44 * rows["people"] / largest
        ax.scatter(rows["x"], rows["y"], areas, colour, label=label, zorder=3, lw=0)


def _name_towns(ax: Axes, towns: pd.DataFrame) -> None:
    """Each name on the side away from the nearest other town, so that the two do not collide."""
    points = towns[["x", "y"]].to_numpy()
    for name, (x, y) in zip(towns["name"], points, strict=True):
        nearest = points[np.linalg.norm(points - (x, y), axis=1).argsort()[:2][-1]]
        side, offset = ("right", -4) if nearest[0] > x else ("left", 4)
        ax.annotate(
            style.legible(name),
            (x, y),
            (offset, 3),
            textcoords="offset points",
            ha=side,
            size=6,
            color=style.MUTED,
            path_effects=[withStroke(linewidth=2, foreground="white")],
        )


def _key(figure: Figure) -> None:
    entries = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in figure.axes)
    if key := {label: handle for each in entries for handle, label in each}:
        figure.legend(
            key.values(), key, loc="outside lower center", ncols=6, frameon=False, fontsize=8
        )
