"""Figures of effects with their intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from econevents.engine.errors import InputError
from econevents.reports import caveats, style, words
from econevents.runs.reading import RunInfo

_MOST_LABELS = 30
_INTERVALS = "Treated less control, with 95% intervals"
RANGE_KEY = "The paler band is the range over assumptions."
TIE_KEY = "A dotted line has no interval, as where all replications tied."


def draw_path(ax: Axes, along: Any, rows: pd.DataFrame, colour: str) -> None:
    """Estimates in the band of their intervals. The line is dotted where there are none."""
    known, estimates = rows["low"].notna().to_numpy(), rows["estimate"]
    ax.fill_between(along, rows["low"], rows["high"], color=colour, alpha=0.2, lw=0)
    if "range_low" in rows:
        ax.fill_between(along, rows["range_low"], rows["range_high"], color=colour, alpha=0.1, lw=0)
    if known.all():
        ax.plot(along, estimates, color=colour, linewidth=1.5)
        return
    # An interval between two ties makes no band.
    alone = known & ~np.r_[False, known[:-1]] & ~np.r_[known[1:], False]
    ends = rows["low"][alone], rows["high"][alone]
    ax.vlines(np.asarray(along)[alone], *ends, color=colour, alpha=0.4)
    ax.plot(along, estimates.where(known), color=colour, linewidth=1.5)
    ax.plot(along, estimates, color=colour, linewidth=1.5, linestyle=":", zorder=2.5)


def draw_points(ax: Axes, x: Any, y: Any, rows: pd.DataFrame, colour: str, size: int = 5) -> None:
    """A dot for each estimate, hollow if it has no interval."""
    ax.plot(x, y, "o", color=colour, markersize=size)
    if (bare := rows["low"].isna().to_numpy()).any():
        ax.scatter(
            np.asarray(x)[bare], np.asarray(y)[bare], (size - 2) ** 2, "white", lw=0, zorder=3
        )


def key_to_ties(table: pd.DataFrame) -> str:
    bare = table["estimate"].notna() & table["low"].isna()
    return "\nDotted or hollow: no interval, as where all replications tied" * bool(bare.any())


def note_unmatched(ax: Axes, count: float) -> None:
    if count > 0:
        text = f"Left out: {caveats.count(count)} in one arm only"
        ax.annotate(
            text,
            (1, 0),
            (-3, 3),
            "axes fraction",
            "offset points",
            ha="right",
            size=8,
            c=style.MUTED,
        )


def plot_effects(table: pd.DataFrame, names: Sequence[str], title: str, info: RunInfo) -> Figure:
    """A panel per metric of `Effect.over_time()`: the estimate, in the band of its interval."""
    key = key_to_ties(table[table["metric"].isin(names)])
    figure, axes = make_panels(names, title, _INTERVALS + key, 2.3)
    for ax, name in zip(axes, names, strict=True):
        rows = table[table["metric"] == name].sort_values("time")
        ax.axhline(0, color=style.GREY, linewidth=0.8)
        draw_path(ax, rows["time"], rows, style.BLUE)
        if rows["estimate"].count() == 1:  # which makes no line and no band
            ax.vlines(rows["time"], rows["low"], rows["high"], color=style.BLUE, clip_on=False)
            ax.plot(rows["time"], rows["estimate"], "o", color=style.BLUE, clip_on=False)
        style.tidy(ax, ticks=5)
        start, end = int(table["time"].min()), int(table["time"].max())
        with words.dated(info.start_date):
            style.time_axis(ax, start if start < end else 0, end)
        if rows["estimate"].isna().all():
            note = "not measured in both arms"
            ax.text(0.5, 0.6, note, transform=ax.transAxes, ha="center", size=9, c=style.MUTED)
        if metric := info.metric_definitions.get(name.partition("[")[0]):
            unit = filter(
                None, [words.metric_unit(metric, info), "running total" * metric.cumulative]
            )
            ax.set_ylabel(style.legible(", ".join(unit)), size=8.5, color=style.MUTED)
    return figure


def plot_groups(
    table: pd.DataFrame, attribute: str, units: Mapping[str, str], title: str
) -> Figure:
    """A panel of `Effect.by(attribute)` for each outcome in `units`: its groups' intervals."""
    names = [*units]
    panels = [table[table["outcome"] == name] for name in names]
    unmatched = [float(np.sum(panel.get("unmatched", 0))) for panel in panels]
    panels = [panel.dropna(subset="estimate") for panel in panels]
    labelled = [len(panel) if len(panel) <= _MOST_LABELS else 10 for panel in panels]
    height = 1.1 + 0.24 * max([3, *labelled])
    subtitle = f"By {attribute.replace('_', ' ')}. {_INTERVALS}{key_to_ties(pd.concat(panels))}"
    figure, axes = make_panels(names, title, subtitle, height)
    for ax, panel, left_out, unit in zip(axes, panels, unmatched, units.values(), strict=True):
        ax.set_xlabel(style.legible(unit), size=8.5, color=style.MUTED)
        crowded = len(panel) > _MOST_LABELS
        rows = panel.sort_values("estimate", ascending=False) if crowded else panel
        places = np.arange(len(rows))
        ax.axvline(0, color=style.GREY, linewidth=0.8)
        ax.hlines(places, rows["low"], rows["high"], color=style.BLUE, alpha=0.5, lw=1.6)
        draw_points(ax, rows["estimate"], places, rows, style.BLUE, 2 if crowded else 5)
        note_unmatched(ax, left_out)
        style.tidy(ax)
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(style.short_labels())
        ax.set_ylim(len(rows) - 0.4 + 0.5 * (left_out > 0), -0.6)
        if crowded:
            ax.set_yticks([])
            ax.set_ylabel(f"{len(rows):,} groups, by estimate", size=8.5, color=style.MUTED)
        else:
            labels = [_group(g, attribute, row) for row, g in enumerate(rows[attribute], 1)]
            ax.set_yticks(places, labels)
    return figure


def _group(group: object, attribute: str, row: int) -> str:
    text = f"{group:.10g}" if isinstance(group, float) else str(group)
    if attribute.endswith("_quintile"):
        text = {"1": "lowest 1", "5": "highest 5"}.get(text, text)
    label = style.legible(text if len(text) <= 24 else text[:23] + "…")
    # A name that cannot be drawn whole is known by its row in the table.
    return f"{label} (row {row})" if "…" in label else label


def make_panels(
    names: Sequence[str], title: str, subtitle: str, height: float
) -> tuple[Figure, list[Axes]]:
    if not names:
        raise InputError("There is nothing to plot. Name a metric or an outcome that has values.")
    columns = 2 if len(names) == 4 else min(len(names), 3)
    rows, width = math.ceil(len(names) / columns), max(3.3 * columns, 5.5)
    layout = ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.12)
    figure = style.Picture(figsize=(width, rows * height + 0.9), dpi=110, layout=layout)
    figure.suptitle(style.legible(title, int(width * 9)), size=12, weight="bold", color=style.INK)
    lines = [style.legible(line, int(width * 13)) for line in subtitle.split("\n")]
    figure.supxlabel("\n".join(lines), size=9, color=style.MUTED)
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(len(names))]
    for ax, name in zip(axes, names, strict=True):
        ax.set_title(style.legible(words.heading(name), 32), loc="left", size=10, color=style.INK)
    return figure, axes
