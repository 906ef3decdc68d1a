"""The map of a region: its settlements, and its routes at the first pulse and the last."""

from collections.abc import Iterable
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from econevents.engine.columns import TABLE_ROLES
from econevents.reports import style, words
from econevents.reports.arms import agents_of
from econevents.reports.blocks import Card, Plate, Section, embedded
from econevents.reports.positions import on_plane
from econevents.reports.units import quantity
from econevents.runs.reading import Run, RunInfo

_LINES = {"river": "#56b4e9", "canal": style.BLUE, "sea": "#009e73"}
_GROUPS = (style.RED, style.INK, style.ORANGE, "#cc79a7", "#009e73")
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f0c987", style.RED, "#4a1600"])
_MOST_NAMED = 40


def shading(info: RunInfo, metrics: Iterable[str], groups: int) -> str | None:
    """Of the metrics that have a value for each place, the one to colour them by, if any.

    It is the first that leads, or with no groups to tell apart, the first of all.
    """
    known = [name for name in info.metric_definitions if name in {*metrics}]
    leads = [name for name in known if info.metric_definitions[name].leads]
    return next(iter(leads or known * (groups < 2)), None)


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
    readings = run.table("metrics")
    readings = readings[readings["unit"].isin(towns.index)]
    metric = shading(run.info, readings["metric"].unique(), towns["group"].nunique())
    readings = readings[readings["metric"] == metric]
    scale = ScalarMappable(Normalize(readings["value"].min(), readings["value"].max()), _SHADES)
    for ax, time in zip(axes, times, strict=True):
        _draw_routes(ax, routes[routes["time"] == time])
        if metric:
            then = readings if time is None else readings[readings["time"] <= time + 1]
            values = then.groupby("unit")["value"].last().reindex(towns.index).to_numpy(float)
            ax.scatter(towns["x"], towns["y"], 2 * _areas(towns), scale.to_rgba(values), zorder=3)
        else:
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
    if metric:
        shown = quantity(metric, run.info)
        bar = figure.colorbar(scale, ax=axes, shrink=0.6, format=style.short_labels(shown.scale))
        bar.set_label(style.legible(f"{shown.doc or shown.title} {shown.unit()}", 36), size=8)
        bar.ax.tick_params(labelsize=8, labelcolor=style.MUTED)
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


def _areas(towns: pd.DataFrame) -> pd.Series:
    return 6 + 44 * towns["people"] / max(towns["people"].max(), 1)


def _draw_towns(ax: Axes, towns: pd.DataFrame) -> None:
    for (group, rows), colour in zip(towns.groupby("group"), cycle(_GROUPS), strict=False):
        label = style.legible(f"{group!s} settlement") if group else ""
        areas = _areas(towns)[rows.index]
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
