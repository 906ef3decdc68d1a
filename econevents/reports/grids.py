"""The report's section on a grid or a map: who stood where, at the start and at the end."""

from itertools import cycle

import pandas as pd

from econevents.geography.drawing import draw_base
from econevents.reports import style, words
from econevents.reports.arms import agents_of
from econevents.reports.blocks import Card, Plate, Section, embedded
from econevents.reports.positions import on_plane, stored_map
from econevents.runs.reading import Run

_WIDTH_POINTS = 230


def grid_section(run: Run) -> Section | None:
    is_grid = bool(cells := _cells(run, "grid"))
    if not (cells := cells or _cells(run, "map")):
        return None
    town = None if is_grid else stored_map(run)
    groups = sorted({group for each in cells.values() for group in each["group"]})
    colours = dict(zip(groups, cycle(style.PALETTE), strict=False))
    side = 1 + max(each[axis].max() - each[axis].min() for each in cells.values() for axis in "xy")
    figure = style.Picture(figsize=(7.5, 4.2), dpi=130, layout="compressed")
    axes = figure.subplots(1, len(cells), squeeze=False, sharex=True, sharey=True)[0]
    key = {}
    for ax, (time, each) in zip(axes, cells.items(), strict=True):
        if town:
            draw_base(town, ax)
        for group, own in each.groupby("group"):
            area = min(0.8 * _WIDTH_POINTS / side, 20) ** 2 if is_grid else 9
            key[str(group)] = ax.scatter(own["x"], own["y"], area, colours[group], marker="s", lw=0)
        if not town:
            ax.set_aspect("equal")
        ax.set_axis_off()
        ax.set_title(words.heading(words.moment(time)), size=9, color=style.MUTED)
    if any(key):
        labels = [style.legible(group.replace("_", " "), 24) for group in key]
        figure.legend(key.values(), labels, loc="outside lower center", ncols=6, frameon=False)
    title = "The grid" if is_grid else "Who is where"
    return Section(title, "Each square is one agent.", [Plate(Card("", embedded(figure)))])


def _cells(run: Run, plane: str) -> dict[int, pd.DataFrame]:
    """By time. On a map, only agents that have a group make a pattern."""
    tables = {run.info.begins: "baseline", run.info.time: "agents"}
    found = {t: on_plane(agents_of(run, table), run.roles, plane) for t, table in tables.items()}
    kept = {t: each[(each["group"] != "") | (plane == "grid")] for t, each in found.items()}
    return {time: each for time, each in kept.items() if len(each)}
