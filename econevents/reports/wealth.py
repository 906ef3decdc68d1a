"""The report's section on the distribution of wealth."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from econevents.analysis.measures import gini
from econevents.reports import style, words
from econevents.reports.arms import Control, agents_of
from econevents.reports.blocks import Card, Cards, Section, Table, embedded
from econevents.reports.positions import wealth_of
from econevents.reports.words import heading, number
from econevents.runs.reading import Run


@dataclass(frozen=True)
class _Distribution:
    label: str
    colour: str
    wealth: pd.Series

    def held_by(self, poorest: np.ndarray) -> np.ndarray:
        """The Lorenz curve: the share of wealth that these shares of the population hold."""
        running = np.append(0, np.sort(self.wealth).cumsum())
        if running[-1] <= 0:
            return np.full(len(poorest), np.nan)
        return np.asarray(
            np.interp(poorest, np.linspace(0, 1, len(running)), running / running[-1])
        )


def wealth_section(run: Run, control: Control | None) -> Section | None:
    unit = words.money_unit(run.info)
    agents, baseline = agents_of(run), agents_of(run, "baseline")
    roles = run.roles
    now = wealth_of(agents, roles)
    if len(now):
        lead = f"The wealth of {words.count(len(now), 'agent')}, in {unit}."
        then = wealth_of(baseline, roles)
        since = int(baseline["time"].max()) if len(then) else 0
    else:
        since = int(baseline["time"].max()) if len(baseline) else 0
        then, now = _money(run, baseline.index, since), _money(run, agents.index, run.info.time)
        lead = (
            "The scenario reports no wealth, so this is the money that "
            f"{words.count(len(now), 'owner')} hold, in {unit}. Outside accounts are left out, "
            "and so are any that no agent owns. Each moment counts those then alive."
        )
    if len(now) < 2:
        return None
    shown = []
    if len(then) and since < run.info.time:
        shown.append(_Distribution("At the fork" if since else "At the start", style.GREY, then))
    label = "At the end" if run.info.time else "At the start"
    if control and control.agents is not None and len(other := wealth_of(control.agents, roles)):
        shown.append(_Distribution(f"{heading(control.name)}, at the end", style.ORANGE, other))
        label = "This run, at the end"
    shown.append(_Distribution(label, style.BLUE, now))
    if pd.concat([each.wealth for each in shown]).nunique() == 1:
        return Section("Wealth", f"{lead} Each has {number(now.max())}.", [])
    cards = [_histogram(shown, unit), *([_lorenz(shown)] if now.sum() > 0 else [])]
    key = [(each.label, each.colour) for each in shown]
    return Section("Wealth", lead, [Cards(cards, key), _summary(shown)])


def _money(run: Run, alive: pd.Index, time: int) -> pd.Series:
    """What each of these agents held at a time. If none has an account, any owner counts."""
    accounts = run.table("accounts").drop_duplicates("account", keep="last").set_index("account")
    held = accounts[~accounts["outside"]]
    # A treasury would pass for the richest of the people.
    if (personal := held["owner"].isin(alive)).any():
        held = held[personal]
    balances = held["closing" if time == run.info.time else "opening"]
    if 0 < time < run.info.time:
        legs = run.table("transactions", end=time)
        paid, got = (legs["amount"].groupby(legs[side]).sum() for side in ("payer", "payee"))
        balances = balances + got.sub(paid, fill_value=0).reindex(held.index, fill_value=0)
    owners = held["owner"].fillna(held.index.to_series())
    return balances.groupby(owners).sum() / run.info.minor_units


def _histogram(shown: list[_Distribution], unit: str) -> Card:
    values = np.concatenate([each.wealth for each in shown])
    figure = style.card_figure(2.3)
    ax = figure.add_subplot()
    edges = _edges(values)
    for each in shown:
        shares = np.histogram(each.wealth, edges)[0] / len(each.wealth)
        earlier = each.colour == style.GREY
        ax.stairs(
            shares, edges, fill=earlier, color=each.colour, alpha=0.4 if earlier else 1, lw=1.4
        )
    style.tidy(ax)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(style.short_labels())
    style.label_x(ax, unit)
    return Card("Distribution", embedded(figure), caption="The share that has each amount.")


def _edges(values: np.ndarray) -> np.ndarray:
    """Bins that each span as many possible amounts: a few coins would otherwise make a comb."""
    distinct = np.unique(values)
    span = np.ptp(distinct)
    millionths = math.gcd(*(round(step * 1e6) for step in np.diff(distinct).tolist()))
    coin = max(millionths, span) / 1e6
    width = coin * np.ceil(span / coin / 20)
    return np.asarray(distinct[0] - coin / 2 + width * np.arange((span + coin / 2) // width + 2))


def _lorenz(shown: list[_Distribution]) -> Card:
    figure = style.card_figure(2.3)
    ax = figure.add_subplot()
    poorest = np.linspace(0, 1, 201)
    ax.plot([0, 1], [0, 1], color=style.MUTED, linewidth=0.8, linestyle=":")
    for each in shown:
        ax.plot(poorest, each.held_by(poorest), color=each.colour, linewidth=1.4)
    style.tidy(ax, ticks=6)
    ax.margins(0.02)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    style.label_x(ax, "the poorest")
    caption = "The share of all wealth that the poorest hold. The dotted line is equality."
    return Card("Lorenz curve", embedded(figure), caption=caption)


def _summary(shown: list[_Distribution]) -> Table:
    places = words.decimals([x for each in shown for x in each.wealth.agg(["mean", "median"])])
    shares = [each.held_by(np.array([0.5, 0.9])) for each in shown]
    rows = [
        ["Mean", *(number(each.wealth.mean(), places) for each in shown)],
        ["Median", *(number(each.wealth.median(), places) for each in shown)],
        ["Gini coefficient", *(number(gini(each.wealth), 3) for each in shown)],
        ["Poorer half's share", *(words.percent(half, 1) for half, _ in shares)],
        ["Richest tenth's share", *(words.percent(1 - rest, 1) for _, rest in shares)],
    ]
    return Table("", ["", *(each.label for each in shown)], rows)
