"""The report's section on who gains and who loses between two runs."""

import pandas as pd

from econevents.analysis.estimates import SIDES
from econevents.analysis.groups import attrition, groups
from econevents.reports import caveats, style, words
from econevents.reports.arms import Control, agents_of, numbers
from econevents.reports.blocks import Card, Cards, Cell, Section, Table, embedded
from econevents.reports.positions import wealth_of
from econevents.reports.units import quantity
from econevents.reports.words import heading, number
from econevents.runs.reading import Run

_FIFTHS = ("poorest", "2nd", "3rd", "4th", "richest")


def gains_section(run: Run, control: Control | None) -> Section | None:
    baseline, agents = agents_of(run, "baseline"), agents_of(run)
    if control is None or control.agents is None or baseline.empty:
        return None
    wealth = wealth_of(baseline, run.roles)
    fifths = groups(baseline.assign(wealth=wealth), "wealth_quintile") if len(wealth) else wealth
    cards, rows, moves = [], list[list[Cell | str]](), {}
    for name in run.info.outcomes:
        values = pd.DataFrame(
            {"control": numbers(control.agents, name), "treated": numbers(agents, name)}
        )
        gains = (values["treated"] - values["control"]).reindex(baseline.index).dropna()
        moves[name] = _moves(numbers(baseline, name), values)
        if gains.empty:
            continue
        counts = [f"{each.sum():,}" for each in (gains > 0, gains < 0, gains == 0)]
        shown = quantity(name, run.info)
        unit, gains = shown.unit(of_difference=True), shown.scale * gains
        about = ". ".join(filter(None, [shown.doc.removesuffix("."), unit and f"In {unit}"]))
        rows.append([Cell(shown.title, about), number(_mean(gains), signed=True), *counts])
        if len(means := gains.groupby(fifths.reindex(gains.index)).agg(_mean)):
            cards.append(Card(shown.title, _bars(means), f"{unit} per agent".strip(), shown.doc))
    moved = [
        [heading(name), *map(caveats.count, counts)]
        for name, counts in moves.items()
        if counts.any()
    ]
    if not (rows or moved):
        return None
    when = words.moment(int(baseline["time"].max()))
    span = words.duration(run.info.time - int(baseline["time"].max()))
    lead = f"Each agent's outcome in this run less that in the {control.name}, {span} later."
    note = f"Only agents who were there {when}, and at the end of both runs, are counted."
    columns = ["Outcome", "Mean difference", "Higher", "Lower", "Same"]
    tables = [Table("", columns, rows, note)] * bool(rows)
    if moved:
        arms = control.name, "this run"
        columns = [f"{move}, {arm}" for move in ("Exits", "Entries") for arm in arms]
        note = "The unmatched have a value at the end of one run only, and are not compared."
        tables.append(Table("Exits and entries", ["Outcome", "Unmatched", *columns], moved, note))
    if not cards:
        return Section("Who gains and who loses", lead, tables)
    lead += f" The bars are means by fifth of wealth, as it stood {when}."
    return Section("Who gains and who loses", lead, [Cards(cards), *tables])


def _moves(before: pd.Series, after: pd.DataFrame) -> pd.Series:
    has = after.reindex(after.index.union(before.index)).notna()
    had = pd.DataFrame(dict.fromkeys(has, has.index.isin(before.index)), has.index)
    return attrition(had, has, {side: [side] for side in SIDES}).sum().drop("agents")


def _mean(gains: pd.Series) -> float:
    """Exactly zero where gains and losses cancel but for rounding errors."""
    return float(gains.mean()) if abs(gains.mean()) > 1e-9 * gains.abs().mean() else 0.0


def _bars(means: pd.Series) -> str:
    figure = style.card_figure(1.9)
    ax = figure.add_subplot()
    colours = [style.BLUE if mean >= 0 else style.RED for mean in means]
    bars = ax.bar(means.index, means.to_numpy(), width=0.62, color=colours)
    places = 0 if means.abs().max() >= 100 else words.decimals(means)
    labels = [number(mean, places, signed=True) for mean in means]
    ax.bar_label(bars, labels, size=8, color=style.INK, padding=2)
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    style.tidy(ax)
    ax.use_sticky_edges = False
    ax.margins(y=0.18)
    ax.set_xticks(range(1, 6), _FIFTHS)
    ax.set_xlim(0.4, 5.6)
    style.label_x(ax, "fifth of wealth")
    style.fit_labels(figure)
    return embedded(figure)
