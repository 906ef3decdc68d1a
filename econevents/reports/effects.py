"""A study's estimates as small figures, each in its own unit."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from econevents.reports import style
from econevents.reports.blocks import Card, Cards, embedded
from econevents.reports.plots import draw_path, draw_points
from econevents.reports.units import Quantity, quantity
from econevents.runs.reading import RunInfo
from econevents.runs.studies import Plan

MOST_LINES = 6
_MOST_DOTS = 12


def _is_difference(rows: pd.DataFrame, plan: Plan) -> bool:
    return len(plan.contrasts.get(rows["contrast"].iloc[0], {})) > 1


def _unit(shown: Quantity, rows: pd.DataFrame, plan: Plan, period: str) -> str:
    is_difference = _is_difference(rows, plan)
    texts = ["effect" * is_difference, shown.unit(of_difference=is_difference), period]
    return ", ".join(filter(None, texts))


def path_cards(table: pd.DataFrame, plan: Plan, info: RunInfo) -> list[Cards]:
    """Each metric that has estimates at several times, with a line for each contrast."""
    table = table[table.groupby("metric")["time"].transform("nunique") > 1]
    colours = dict(zip(table["contrast"].unique()[:MOST_LINES], style.PALETTE, strict=False))
    cards = []
    for metric, rows in table[table["contrast"].isin(colours)].groupby("metric", sort=False):
        shown, figure = quantity(str(metric), info, plan.study), style.card_figure(2.0)
        ax = figure.add_subplot()
        ax.axhline(0, color=style.GREY, linewidth=0.8)
        for contrast, colour in colours.items():
            path = rows[rows["contrast"] == contrast].sort_values("time")
            draw_path(ax, path["time"], path, colour)
        style.tidy(ax)
        ax.yaxis.set_major_formatter(style.short_labels(shown.scale))
        style.time_axis(ax, int(rows["time"].min()), int(rows["time"].max()))
        style.fit_labels(figure)
        unit = _unit(shown, rows, plan, "running total" * (shown.kind == "total"))
        cards.append(Card(shown.title, embedded(figure), unit))
    return [Cards(cards, list(colours.items()))] if cards else []


def dots_card(rows: pd.DataFrame, plan: Plan, info: RunInfo, by: str = "contrast") -> Cards:
    """One metric's estimate and interval for each contrast or each group, on a line of its own."""
    rows, shown = rows.head(_MOST_DOTS), quantity(rows["metric"].iloc[0], info, plan.study)
    figure = style.card_figure(max(1.2, 0.55 + 0.3 * len(rows)))
    ax, places = figure.add_subplot(), np.arange(len(rows))
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    if "range_low" in rows:
        ax.hlines(places, rows["range_low"], rows["range_high"], color=style.BLUE, alpha=0.2, lw=5)
    ax.hlines(places, rows["low"], rows["high"], color=style.BLUE, alpha=0.6, lw=1.6)
    draw_points(ax, rows["estimate"], places, rows, style.BLUE, 4)
    for place, label in zip(places, rows[by], strict=True):
        text = style.legible(label.replace("_", " ").replace("=", " ")[:48])
        ax.text(0, place - 0.2, text, transform=ax.get_yaxis_transform(), size=7.5, c=style.MUTED)
    style.tidy(ax)
    ax.set(ylim=(len(rows) - 0.6, -0.7), yticks=[])
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(style.short_labels(shown.scale))
    figure.subplots_adjust(left=0.05)
    unit = _unit(shown, rows, plan, shown.period(plan.at, plan.until))
    return Cards([Card(shown.title, embedded(figure), unit)])


def group_cards(table: pd.DataFrame, plan: Plan, info: RunInfo) -> list[Cards]:
    """The first contrast's effect on each outcome, for each division into a few groups."""
    first = table[table["contrast"].isin(table["contrast"].head(1))].dropna(subset="estimate")
    divisions = first.groupby(["metric", first["group"].str.split("=").str[0]], sort=False)
    cards = [
        dots_card(rows, plan, info, "group").cards[0]
        for _, rows in divisions
        if 1 < len(rows) <= _MOST_DOTS and rows["estimate"].any()
    ]
    return [Cards(cards[:_MOST_DOTS], [(first["contrast"].iloc[0], style.BLUE)])] if cards else []
