"""The report's section on a grid: who stood where, at the start and at the end."""

from itertools import cycle

from econevents.reports import style, words
from econevents.reports.arms import agents_of
from econevents.reports.blocks import Card, Plate, Section, embedded
from econevents.reports.positions import on_plane
from econevents.runs.reading import Run

_WIDTH_POINTS = 230


def grid_section(run: Run) -> Section | None:
    roles = run.roles
    cells = {
        time: found
        for time, table in ((run.info.begins, "baseline"), (run.info.time, "agents"))
        if len(found := on_plane(agents_of(run, table), roles, "grid"))
    }
    if not cells:
        return None
    groups = sorted({group for each in cells.values() for group in each["group"]})
    colours = dict(zip(groups, cycle(style.PALETTE), strict=False))
    side = 1 + max(each[axis].max() - each[axis].min() for each in cells.values() for axis in "xy")
    figure = style.Picture(figsize=(7.5, 4.2), dpi=130, layout="compressed")
    axes = figure.subplots(1, len(cells), squeeze=False, sharex=True, sharey=True)[0]
    key = {}
    for ax, (time, each) in zip(axes, cells.items(), strict=True):
        for group, own in each.groupby("group"):
            area = min(0.8 * _WIDTH_POINTS / side, 20) ** 2
            key[str(group)] = ax.scatter(own["x"], own["y"], area, colours[group], marker="s", lw=0)
        ax.set_aspect("equal")
        ax.set_axis_off()
        ax.set_title(words.heading(words.moment(time)), size=9, color=style.MUTED)
    if any(key):
        labels = [style.legible(group.replace("_", " "), 24) for group in key]
        figure.legend(key.values(), labels, loc="outside lower center", ncols=6, frameon=False)
    return Section("The grid", "Each square is one agent.", [Plate(Card("", embedded(figure)))])
