"""A study's figures, one to a file, from the estimates that may be published."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from econevents.analysis.assumptions import drivers, effects_by_draw
from econevents.analysis.contrasts import headline, is_level
from econevents.analysis.outcomes import WHOLE
from econevents.publishing.exhibits import Plot, label_y, new_axes, parameter_unit
from econevents.publishing.study_tables import StudyResults
from econevents.reports import style, words
from econevents.reports.plots import RANGE_KEY, TIE_KEY, draw_path, draw_points
from econevents.reports.units import Quantity

_MOST_LINES, _MOST_DOTS, _MOST_OF_A_KIND = 6, 24, 8


def study_plots(results: StudyResults) -> Iterator[Plot]:
    """Those of the leading metrics, and then those of groups, doses and assumptions."""
    paths = headline(results.all, results.plan)
    for metric in results.leading:
        rows = paths[paths["metric"] == metric]
        last = rows[rows["time"] == rows["time"].max()]
        if has_path := rows["time"].nunique() > 1:
            yield _path(results, metric, rows)
        if len(last) > (_MOST_LINES if has_path else 0):
            yield _dots(results, f"{metric} at the end", last, list(last["contrast"]), "")
    for kind in (_groups, _doses, _assumptions):
        yield from islice(kind(results), _MOST_OF_A_KIND)


def _unit(results: StudyResults, metric: str, contrast: str, period: str | None = None) -> str:
    shown, is_difference = results.quantity(metric), results.is_difference(contrast)
    unit = shown.unit(of_difference=is_difference) or results.unit(metric)
    period = shown.period(results.plan.at, results.plan.until) if period is None else period
    return ", ".join(filter(None, ["Effect" if is_difference else "Level", unit, period]))


def _legible(names: Sequence[str], width: int) -> list[str]:
    """A name that the font lacks letters for is known by its place, which is the tables' too."""
    texts = [style.legible(name, width) for name in names]
    return [f"{text} (no. {n})" if "…" in text else text for n, text in enumerate(texts, 1)]


def _legend(ax: Axes, names: Sequence[str]) -> None:
    lines = [Line2D([], [], color=colour) for colour in style.PALETTE[: len(names)]]
    columns = 1 + (max(map(len, names)) <= 34)
    labels, below = _legible(names, 70), (0.5, -0.2)
    ax.legend(
        lines,
        labels,
        loc="upper center",
        bbox_to_anchor=below,
        ncols=columns,
        fontsize=8,
        frameon=False,
    )


def _keys(rows: pd.DataFrame) -> str:
    return f" {RANGE_KEY}" * ("range_low" in rows) + f" {TIE_KEY}" * bool(rows["low"].isna().any())


def _axes(
    results: StudyResults, shown: Quantity, lines: int = 0, of: str = ""
) -> tuple[Figure, Axes]:
    figure, ax = new_axes(
        shown.title + f": {of}" * bool(of), results.info.caveats, 2.8 + 0.15 * lines
    )
    ax.yaxis.set_major_formatter(style.short_labels(shown.scale))
    return figure, ax


def _path(results: StudyResults, metric: str, rows: pd.DataFrame) -> Plot:
    shown, contrasts = results.quantity(metric), [*rows["contrast"].unique()]
    drawn = contrasts[:_MOST_LINES]
    figure, ax = _axes(results, shown, len(drawn))
    if results.is_difference(drawn[0]):
        ax.axhline(0, color=style.GREY, linewidth=0.8)
    for contrast, colour in zip(drawn, style.PALETTE, strict=False):
        path = rows[rows["contrast"] == contrast].sort_values("time")
        draw_path(ax, path["time"], path, colour)
    style.time_axis(ax, int(rows["time"].min()), int(rows["time"].max()))
    label_y(ax, _unit(results, metric, drawn[0], "running total" * (shown.kind == "total")))
    _legend(ax, drawn)
    caption = f"{shown.title} over time, with 95% intervals."
    caption += f" {shown.doc.removesuffix('.')}." * bool(shown.doc) + _keys(rows)
    if len(contrasts) > len(drawn):
        caption += f" These are the first {len(drawn)} of {len(contrasts)} contrasts."
    return Plot(f"{metric} over time", caption, figure)


def _dots(results: StudyResults, name: str, rows: pd.DataFrame, names: list[str], of: str) -> Plot:
    metric, count = rows["metric"].iloc[0], len(rows)
    shown = results.quantity(metric)
    rows, labels = rows.head(_MOST_DOTS), _legible(names[:_MOST_DOTS], 34)
    height = 1.1 + len(rows) * (0.12 + 0.13 * max(label.count("\n") + 1 for label in labels))
    figure, ax = new_axes(shown.title + f": {of}" * bool(of), results.info.caveats, height)
    places, contrast = np.arange(len(rows)), rows["contrast"].iloc[0]
    if results.is_difference(contrast):
        ax.axvline(0, color=style.GREY, linewidth=0.8)
    if is_drawn := "range_low" in rows:
        ax.hlines(places, rows["range_low"], rows["range_high"], color=style.BLUE, alpha=0.2, lw=6)
    ax.hlines(places, rows["low"], rows["high"], color=style.BLUE, lw=1.4)
    draw_points(ax, rows["estimate"], places, rows, style.BLUE)
    ax.set_yticks(places, labels)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(style.short_labels(shown.scale))
    time = int(rows["time"].max())
    style.label_x(ax, _unit(results, metric, contrast, results.period(metric, time)))
    caption = f"{shown.title}{f', {of},' * bool(of)} {words.moment(time)}"
    caption += ", with 95% intervals." + f" {RANGE_KEY}" * is_drawn
    caption += " A hollow dot has no interval." * bool(rows["low"].isna().any())
    caption += f" These are the first {len(rows)} of {count}." * (count > len(rows))
    return Plot(name, caption, figure)


def _groups(results: StudyResults) -> Iterator[Plot]:
    rows = results.last[~is_level(results.last, results.plan)].dropna(subset="estimate")
    rows = rows[rows["group"] != WHOLE]
    division = rows["group"].str.replace(r"=.*|^un(?=treated)", "", regex=True)
    for (contrast, metric, by), own in rows.groupby(["contrast", "metric", division], sort=False):
        if len(own) > 1 and own["estimate"].any():
            names = [group.replace("_", " ").replace("=", " ", 1) for group in own["group"]]
            yield _dots(results, f"{metric} by {by}", own, names, str(contrast))


def _doses(results: StudyResults) -> Iterator[Plot]:
    plan, last = results.plan, results.last[results.last["group"] == WHOLE]
    labels = [*plan.doses][:_MOST_LINES]
    for metric in results.leading if labels else ():
        shown, rows = results.quantity(metric), last[last["metric"] == metric]
        figure, ax = _axes(results, shown, len(labels))
        for label, colour in zip(labels, style.PALETTE, strict=False):
            doses = pd.Series(plan.doses[label]).sort_values()
            path = rows.drop_duplicates("contrast").set_index("contrast").reindex(doses.index)
            draw_path(ax, doses, path, colour)
            draw_points(ax, doses, path["estimate"], path, colour, 4)
        style.label_x(ax, "Dose")
        label_y(ax, _unit(results, metric, plan.control))
        _legend(ax, labels)
        caption = f"{shown.title} against the dose, with 95% intervals.{_keys(rows)}"
        yield Plot(f"{metric} by dose", caption, figure)


def _assumptions(results: StudyResults) -> Iterator[Plot]:
    plan, draws = results.plan, pd.DataFrame(results.plan.draws)
    for contrast, metric, effects in effects_by_draw(results.folder) if plan.draws else ():
        for driver in drivers(draws, effects)[:1] if metric in results.leading else ():
            shown, name = results.quantity(metric), driver.parameter
            figure, ax = _axes(results, shown, of=contrast)
            ax.axhline(0, color=style.GREY, linewidth=0.8)
            ax.scatter(draws.loc[effects.index, name], effects, 12, style.BLUE, linewidths=0)
            ax.plot(*driver.curve.linspace(), color=style.BLUE, linewidth=1.2)
            unit = parameter_unit(name, results.info)
            style.label_x(ax, words.label(name, results.info) + f", {unit}" * bool(unit))
            label_y(ax, _unit(results, metric, contrast))
            caption = (
                f"{shown.title}, {contrast}, against the assumption that matters most. Each dot is "
                "a draw, and the line holds the other parameters at their means."
            )
            yield Plot(f"{metric} by {name}", caption, figure)
