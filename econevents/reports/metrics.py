"""The report's sections on metrics: what changed, each metric over time, and metrics by unit."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from econevents.reports import style, words
from econevents.reports.arms import Control
from econevents.reports.blocks import Card, Cards, Cell, Section, Table, embedded
from econevents.reports.series import Readings, Series
from econevents.reports.units import Quantity, quantity
from econevents.reports.words import heading, moment, number

_MOST_UNITS, _FEW_UNITS = 25, 10


def changes_section(readings: Readings, control: Control | None) -> Section | None:
    if control is None or readings.compared_at is None or not (metrics := readings.series()):
        return None
    rows, same = list[list[Cell | str]](), []
    for series in metrics:
        if not differs(readings, series):
            same.append(series.name.replace("_", " "))
            continue
        shown, (theirs, ours) = quantity(series.name, readings.info), readings.since_fork(series)
        kind = "total" if series.info.cumulative else "mean"
        label = Cell(shown.title, ", ".join(filter(None, [kind, shown.unit()])))
        *arms, difference = _compared(shown, theirs, ours, shown.places(theirs, ours))
        # A percentage means nothing where the sign has changed.
        change = words.percent(ours - theirs, theirs * (ours >= 0), signed=True)
        change = "points" if shown.is_share else change
        last = _compared(shown, *readings.ending(series), shown.places(theirs, ours))[-1]
        rows.append(
            [label, *arms, Cell(difference, change), "" if series.info.cumulative else last]
        )
    since = "the start"
    if readings.counted_from == control.fork:
        since = "the fork"
    elif readings.counted_from:
        since = f"the last reading before the fork, {moment(readings.counted_from)}"
    lead = f"The two runs {moment(readings.compared_at)}. Totals and means count from {since}."
    if not rows:
        return Section("What changed", f"{lead} No metric differs.", [])
    columns = ["Metric", heading(control.name), "This run", "Difference", "At the end"]
    note = f"The same in both: {', '.join(same)}." if same else ""
    return Section("What changed", lead, [Table("", columns, rows, note)])


def differs(readings: Readings, series: Series) -> bool:
    pairs = readings.since_fork(series), readings.ending(series)
    return not all(np.isclose(*pair, rtol=1e-12, atol=0, equal_nan=True) for pair in pairs)


def _compared(shown: Quantity, theirs: float, ours: float, places: int) -> list[str]:
    difference = shown.number(ours - theirs, places, signed=True)
    if ours != theirs and not difference.strip("0."):  # too small for its row, but not zero
        difference = shown.number(ours - theirs, signed=True)
    return [shown.number(theirs, places), shown.number(ours, places), difference]


def _unit(readings: Readings, series: Series) -> list[str]:
    return [text] if (text := words.metric_unit(series.info, readings.info)) else []


def metrics_section(
    readings: Readings, control: Control | None, names: dict[str, str]
) -> Section | None:
    cards, steady, totals = [], list[list[Cell | str]](), False
    for series in readings.series():
        if pd.concat([series.ours, series.theirs]).nunique() > 1 and readings.info.time:
            cards.append(metric_card(readings, series, control))
            totals |= series.info.cumulative
        else:
            value = quantity(series.name, readings.info).text(series.ours.max())
            steady.append([Cell(heading(series.name, series.info.doc), series.info.doc), value])
    lead, blocks = [], list[Table | Cards]()
    if cards:
        if totals:
            lead.append("Running totals are drawn as what each period added.")
        if totals and (rest := readings.info.time % readings.period):
            lead.append(
                f"The last part of a period ({words.duration(rest)}) is counted, not drawn."
            )
        if control is not None and control.fork:
            lead.append("The dotted line marks the fork.")
        blocks.append(Cards(cards, key_to_arms(readings, control)))
    if steady:
        blocks.append(
            Table("The same at every reading" if cards else "", ["Metric", "Value"], steady)
        )
    for name, values in readings.by_unit().items():
        blocks.append(_units(readings, name, values, control, names))
    return Section("Metrics", " ".join(lead), blocks) if blocks else None


def key_to_arms(readings: Readings, control: Control | None) -> list[tuple[str, str]]:
    if control is None or not len(readings.theirs):
        return []
    key = [("This run", style.BLUE), (heading(control.name), style.ORANGE)]
    return key + [("Difference", style.INK)] * bool(readings.compared_at)


def metric_card(readings: Readings, series: Series, control: Control | None) -> Card:
    ours, theirs, total = series.ours, series.theirs, series.info.cumulative
    unit = _unit(readings, series)
    last = " ".join([number(ours.ffill().iloc[-1]), *unit])
    if total:
        ours, theirs = readings.per_period(ours), readings.per_period(theirs)
        unit.append(words.per(readings.period))
    figure = style.card_figure(2.5 if readings.compared_at else 1.7)
    ratios = [5, 3] if readings.compared_at else [1]
    axes = figure.subplots(len(ratios), sharex=True, squeeze=False, height_ratios=ratios)[:, 0]
    draw_line(axes[0], theirs, style.ORANGE, steps=total)
    draw_line(axes[0], ours, style.BLUE, steps=total)
    if total:
        axes[0].axhline(0, color=style.GREY, linewidth=0)
    if readings.compared_at:
        _difference(axes[1], ours, theirs, steps=total)
    for ax, ticks in zip(axes, (4, 3), strict=False):
        style.tidy(ax, ticks=ticks)
        if control is not None and control.fork:
            style.mark_fork(ax, control.fork)
    style.mark_reference(axes[0], words.reference(series.info, readings.info))
    if series.info.unit == "share":
        last = words.percent(ours.ffill().iloc[-1], 1)
        for ax, sign in zip(axes, ("%", " pt"), strict=False):
            style.as_shares(ax, sign)
    style.time_axis(axes[-1], 0, readings.info.time)
    style.fit_labels(figure)
    doc = series.info.doc.removesuffix(".")
    caption = f"{doc + '. ' if doc else ''}{'In all' if total else 'Last reading'}: {last}."
    return Card(heading(series.name, series.info.doc), embedded(figure), " ".join(unit), caption)


def draw_line(ax: Axes, values: pd.Series, colour: str, *, steps: bool) -> None:
    if steps:
        ax.stairs(values.to_numpy()[1:], values.index, baseline=None, color=colour, linewidth=1.4)
    else:
        marker = "o" if values.count() < 3 else ""
        ax.plot(values.index, values.to_numpy(), color=colour, linewidth=1.4, marker=marker, ms=3)


def _difference(ax: Axes, ours: pd.Series, theirs: pd.Series, *, steps: bool) -> None:
    ours, theirs = ours.align(theirs, join="inner")
    # Differencing totals leaves rounding errors, which an axis of their own would magnify.
    gap = (ours - theirs).mask(np.isclose(ours, theirs, rtol=1e-9, atol=0), 0.0)
    ax.axhline(0, color=style.GREY, linewidth=0.7, zorder=0.9)
    draw_line(ax, gap, style.INK, steps=steps)
    ax.margins(y=0.12)
    if not gap.abs().max() > 0:
        ax.set_ylim(-1, 1)
        ax.yaxis.set_visible(False)
        if gap.count():
            ax.text(0.02, 0.6, "no difference", transform=ax.transAxes, size=8.5, c=style.MUTED)


def _units(
    readings: Readings,
    name: str,
    values: pd.DataFrame,
    control: Control | None,
    names: dict[str, str],
) -> Table:
    info = readings.definition(name)
    gaps = (values["ours"] - values["theirs"]).abs()
    ranked = values.assign(gap=gaps).sort_values(["gap", "ours"], ascending=False)
    is_same = ranked["gap"] == 0
    # A long list is left to those that differ.
    omits_same = len(ranked) > _FEW_UNITS and 0 < is_same.sum() < len(ranked)
    shown = (ranked[~is_same] if omits_same else ranked).head(_MOST_UNITS)
    title = heading(name.removesuffix("_in"))
    written = quantity(name, readings.info)
    places = written.places(*shown["ours"], *shown["theirs"])
    note = [info.doc.removesuffix(".") + "."] if info.doc else []
    if readings.compared_at:
        kind = "Totals" if info.cumulative else "Means"
        note.append(f"{kind} over {words.duration(readings.compared_at - readings.counted_from)}.")
    else:
        note.append(f"Read {moment(readings.info.time)}.")
    if measure := written.unit():
        note.append(f"In {measure}.".replace("In per ", "Per "))
    labels = [Cell(names[unit], unit) if unit in names else Cell(unit) for unit in shown.index]
    if len(values) > 1 and len(values.drop_duplicates()) == 1:
        labels, shown = [Cell(f"Each of {len(values):,}")], shown.head(1)
    elif omits_same and len(shown) == (~is_same).sum():
        note.append(f"The other {is_same.sum():,} are the same in both.")
    elif len(shown) < len(values):
        which = "differ most" if gaps.max() > 0 else "are highest"
        note.append(f"Of {len(values):,}, these {len(shown)} {which}.")
    triples = list(zip(labels, shown["theirs"], shown["ours"], strict=True))
    if control is not None and readings.compared_at:
        rows: list[list[Cell | str]] = [
            [unit, *_compared(written, theirs, ours, places)] for unit, theirs, ours in triples
        ]
        columns = ["", heading(control.name), "This run", "Difference"]
        return Table(title, columns, rows, " ".join(note))
    # A bar cannot show a sign.
    top = shown["ours"].max() if shown["ours"].min() >= 0 else 0
    bars: list[list[Cell | str]] = [
        [unit, Cell(written.number(ours, places), bar=ours / top if top else None)]
        for unit, _, ours in triples
    ]
    return Table(title, ["", "Value"], bars, " ".join(note))
