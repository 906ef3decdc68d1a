"""Figures of a run's metrics, and of a study's estimates, over time."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from econevents.analysis.contrasts import estimate_study, headline
from econevents.engine.errors import InputError, unknown
from econevents.engine.measuring import label_of
from econevents.reports import style, words
from econevents.reports.arms import control_of
from econevents.reports.caveats import BY_STAND_IN
from econevents.reports.metrics import draw_line
from econevents.reports.plots import RANGE_KEY, draw_path, draw_points, key_to_ties, make_panels
from econevents.reports.series import Readings
from econevents.runs.reading import Run
from econevents.runs.studies import StudyFolder

Names = str | Sequence[str] | None


def plot_run(run: Run, metrics: Names, against: Run | None) -> Figure:
    """A panel per metric, beside `against` if it is given, or else beside a fork's parent."""
    run.require_closed()
    if not run.info.time:
        raise InputError('There is nothing to plot at the start. Run it first, as in run("7d").')
    control = control_of(run, against)
    readings = Readings(run, control)
    ours, theirs = _by_label(readings.ours), _by_label(readings.theirs)
    moving = pd.concat([ours, theirs]).nunique()[ours.columns] > 1
    whole = [name for name in ours.columns[moving] if "[" not in name]
    whole.sort(key=lambda name: not readings.definition(name).leads)
    names = _chosen(metrics, ours.columns) or whole or list(ours.columns[moving][:12])
    fork = control and control.fork
    note = "The dotted line marks the fork." if fork else ""
    title = f"{run.info.scenario}, seed {run.info.seed}" + BY_STAND_IN * bool(run.info.caveats)
    figure, axes = make_panels(names, title, note, 2.3)
    for ax, name in zip(axes, names, strict=True):
        metric = readings.definition(name.partition("[")[0])
        for table, colour in ((theirs, style.ORANGE), (ours, style.BLUE)):
            values = table.reindex(columns=[name])[name]
            if metric.cumulative:
                # A total is zero until its part joins, and in an arm that it never joins.
                values = readings.per_period(values.mask(values.ffill().isna(), 0.0))
                ax.axhline(0, linewidth=0)
            draw_line(ax, values, colour, steps=metric.cumulative)
        if fork:
            style.mark_fork(ax, fork)
        style.tidy(ax, ticks=5)
        with words.dated(run.info.start_date):
            style.time_axis(ax, 0, run.info.time)
        style.mark_reference(ax, words.reference(metric, run.info))
        if metric.unit == "share":
            style.as_shares(ax)
        unit = [text] if (text := words.metric_unit(metric, run.info)) else []
        unit += [words.per(readings.period)] * metric.cumulative
        ax.set_ylabel(style.legible(" ".join(unit)), size=8.5, color=style.MUTED)
    if control:
        _key(figure, {"this run": style.BLUE, control.name: style.ORANGE})
    return figure


def plot_study(folder: StudyFolder, metrics: Names) -> Figure:
    """A panel per metric, with each contrast in the band of its interval."""
    plan, table = folder.plan, headline(estimate_study(folder), folder.plan)
    names = _chosen(metrics, table["metric"]) or list(table["metric"].unique())
    table = table[table["metric"].isin(names)]
    note = f"With 95% intervals over {'seeds' if plan.seeds > 1 else 'futures'}{key_to_ties(table)}"
    note += f"\n{RANGE_KEY}" * bool(plan.draws)
    title = f"{plan.scenario}:{plan.study}" + BY_STAND_IN * bool(folder.caveats)
    figure, axes = make_panels(names, title, note, 2.3)
    colours = dict(zip(table["contrast"].unique(), cycle(style.PALETTE), strict=False))
    for ax, name in zip(axes, names, strict=True):
        rows = table[table["metric"] == name].sort_values("time")
        once = rows["time"].nunique() == 1
        ax.axhline(0, color=style.GREY, linewidth=0.8)
        for place, (contrast, colour) in enumerate(colours.items()):
            path = rows[rows["contrast"] == contrast]
            if once:
                ax.vlines([place] * len(path), path["low"], path["high"], color=colour)
                if plan.draws:
                    ends = path["range_low"], path["range_high"]
                    ax.vlines([place] * len(path), *ends, color=colour, alpha=0.2, lw=6)
                draw_points(ax, [place] * len(path), path["estimate"], path, colour)
            else:
                draw_path(ax, path["time"], path, colour)
        style.tidy(ax, ticks=5)
        with words.dated(folder.start_date):
            if once:
                ax.set(xticks=[], xlim=(-1, len(colours)))
                style.label_x(ax, words.moment(int(rows["time"].max())))
            else:
                style.time_axis(ax, int(rows["time"].min()), int(rows["time"].max()))
    _key(figure, colours)
    return figure


def _by_label(readings: pd.DataFrame) -> pd.DataFrame:
    """A row per time, and a column for each name that `Simulation.metrics` uses."""
    labels = [*map(label_of, readings["metric"], readings["unit"])]
    values = readings.assign(label=labels).groupby(["time", "label"])["value"].last()
    return values.unstack().reindex(columns=list(dict.fromkeys(labels))).astype(float)


def _chosen(names: Names, known: Iterable[str]) -> list[str]:
    chosen, offered = [names] if isinstance(names, str) else list(names or ()), set(known)
    for name in chosen:
        if name not in offered:
            raise unknown("metric", name, offered)
    return chosen


def _key(figure: Figure, colours: Mapping[str, str]) -> None:
    width, height = figure.get_size_inches()
    figure.set_size_inches(width + 1.3, height)
    figure.legend(
        [Line2D([], [], color=colour, linewidth=2) for colour in colours.values()],
        # Older Matplotlibs leave out a label that begins with an underscore.
        [style.legible(label.replace("_", " "), 18) for label in colours],
        loc="outside right center",
        frameon=False,
        fontsize=9,
        handlelength=1.2,
    )
