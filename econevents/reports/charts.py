"""A model's own pictures, which `roles.chart` declares: several metrics together, or a loop."""

from collections.abc import Iterator
from itertools import pairwise

import pandas as pd
from matplotlib.axes import Axes

from econevents.engine.roles import Chart
from econevents.reports import style
from econevents.reports.blocks import Card, Cards, embedded
from econevents.reports.units import quantity
from econevents.runs.reading import Run, RunInfo

_MOST_ARROWS = 12


def own_charts(run: Run) -> Iterator[Cards]:
    """Each with its key. A chart that has no two points yet is left out."""
    for chart in run.roles.charts:
        rows = run.table("metrics").query("unit.isna()")
        table = rows.groupby(["time", "metric"])["value"].last().unstack()
        table = table.reindex(columns=[*chart.metrics, *filter(None, [chart.against])])
        if len(table.dropna()) > 1:
            yield _cards(chart, table, run.info)


def _cards(chart: Chart, table: pd.DataFrame, info: RunInfo) -> Cards:
    figure = style.card_figure(2.2)
    ax, first = figure.add_subplot(), quantity(chart.metrics[0], info)
    key = [(quantity(n, info).title, c) for n, c in zip(chart.metrics, style.PALETTE, strict=False)]
    for name, (_, colour) in zip(chart.metrics, key, strict=False):
        if chart.against:
            _draw_loop(ax, table[[chart.against, name]].dropna(), colour)
        else:
            ax.plot(table.index, table[name], color=colour, linewidth=1.4)
    style.tidy(ax)
    if first.is_share:
        style.as_shares(ax)
    if chart.against:
        along = quantity(chart.against, info)
        ax.xaxis.set_major_formatter(style.short_labels(along.scale))
        style.label_x(ax, ", ".join(filter(None, [along.title, along.unit()])))
    else:
        style.time_axis(ax, 0, info.time)
    style.fit_labels(figure)
    caption = "The arrows follow time." * bool(chart.against)
    return Cards(
        [Card(chart.title, embedded(figure), first.plain_unit, caption)], key * (len(key) > 1)
    )


def _draw_loop(ax: Axes, points: pd.DataFrame, colour: str) -> None:
    ax.plot(*points.to_numpy().T, color=colour, linewidth=1.2)
    steps = list(pairwise(points.to_numpy()))
    head = {"arrowstyle": "-|>", "color": colour, "lw": 0, "shrinkA": 0, "shrinkB": 0}
    for start, end in steps[:: 1 + len(steps) // _MOST_ARROWS]:
        ax.annotate("", tuple((start + end) / 2), tuple(start), arrowprops=head)
