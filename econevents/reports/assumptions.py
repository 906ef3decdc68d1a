"""A study report's account of its drawn parameters: luck and assumptions apart, and the drivers."""

import math
from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from econevents.analysis.assumptions import Driver, drivers, effects_by_draw, flip
from econevents.reports import caveats, style
from econevents.reports.blocks import Card, Cards, Cell, Section, Table, embedded
from econevents.reports.units import Quantity, quantity
from econevents.reports.words import MISSING, number
from econevents.runs.studies import Plan, StudyFolder

_MOST_CARDS = 12
_ENOUGH_DRAWS = 39


def meaning(plan: Plan) -> str:
    """What the two intervals cover."""
    count = len(plan.draws)
    text = (
        f"The interval covers luck, and more runs narrow it. The range also covers {count} draws "
        "of the assumptions, and only better knowledge of them narrows that."
    )
    if count < _ENOUGH_DRAWS:
        text += f" With so few, it may hold only {(count - 1) / (count + 1):.0%} of further draws."
    return text


def sign_text(share: float) -> str:
    return MISSING if math.isnan(share) else f"{share:.0%}"


def driver_text(parameter: str, share: float, flips_at: float) -> str:
    flips = "" if math.isnan(flips_at) else f", sign flips at {flips_at:.3g}"
    return f"{parameter} ({share:.0%}{flips})"


def assumption_sections(
    folder: StudyFolder, effects: pd.DataFrame, leading: Collection[str]
) -> Iterator[Section]:
    """`effects` are the contrasts at the end, for all agents. `leading` metrics get a figure."""
    if not (plan := folder.plan).draws:
        return
    draws, cards, texts = pd.DataFrame(plan.draws), list[Card](), {}
    info = folder.first_run().info
    is_one = effects["contrast"].nunique() == 1
    for contrast, metric, own in effects_by_draw(folder):
        found = drivers(draws, own)
        texts[contrast, metric] = "; ".join(driver_text(*d[:2], flip(d, own)) for d in found[:3])
        if found and metric in leading and len(cards) < _MOST_CARDS:
            shown = quantity(metric, info, plan.study)
            image = _scatter(draws.loc[own.index], own, found[0], shown.scale)
            unit = shown.unit(of_difference=True)
            cards.append(Card(shown.title, image, unit, "" if is_one else contrast))
    columns = ["Outcome", "Driven by", "Difference", "Range", "Sign holds", "Luck", "Assumptions"]
    note = (
        "Luck is the standard deviation of one replication's effect, and Assumptions that of the "
        "true effect between draws. A driver's share is of the variance between draws. Outcomes "
        "that neither lead nor have a driver are under “Effects”."
    )
    tables = []
    for name, rows in effects.groupby("contrast", sort=False):
        cells = [
            _row(row, quantity(metric, info, plan.study), texts.get((str(name), metric), ""))
            for row in caveats.apart_from_zeros(rows, info)[0].itertuples()
            for metric in [str(row.metric)]
            if metric in leading or texts.get((str(name), metric))
        ]
        tables.append(Table(str(name), columns, cells, note, text_columns=2))
    lead = meaning(plan) + " Each dot is a draw, against the assumption that matters most." * bool(
        cards
    )
    sources = [
        [name, source, *map(number, draws[name].quantile([0, 0.5, 1]))]
        for name, source in plan.drawn_from.items()
    ]
    drawn = Table("Drawn", ["Parameter", "From", "Least", "Median", "Most"], sources, "", 2)
    yield Section("Luck and assumptions", lead, [*[Cards(cards)] * bool(cards), *tables, drawn])


def _row(row: Any, shown: Quantity, driven: str) -> list[Cell | str]:
    places = shown.places(row.estimate, row.range_low, row.range_high)
    return [
        Cell(shown.title, shown.unit(of_difference=True)),
        driven or MISSING,
        Cell(
            shown.number(row.estimate, places, signed=True),
            shown.between(row.low, row.high, places),
        ),
        shown.between(row.range_low, row.range_high, places) or MISSING,
        sign_text(row.same_sign),
        shown.number(row.sd_luck, places),
        shown.number(row.sd_assumptions, places),
    ]


def _scatter(draws: pd.DataFrame, effects: pd.Series, driver: Driver, scale: int) -> str:
    figure = style.card_figure(2.2)
    ax = figure.add_subplot()
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    ax.scatter(draws[driver.parameter], effects, 9, style.BLUE, alpha=0.6, linewidths=0)
    ax.plot(*driver.curve.linspace(), color=style.BLUE, linewidth=1.2)
    if math.isfinite(flips_at := flip(driver, effects)):
        ax.axvline(flips_at, color=style.RED, linewidth=0.9, linestyle=":")
    style.tidy(ax)
    ax.yaxis.set_major_formatter(style.short_labels(scale))
    style.label_x(ax, driver.parameter)
    style.fit_labels(figure)
    return embedded(figure)
