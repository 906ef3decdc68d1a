"""Where the money of one kind of payment went: as tables, as flows and on the map."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from econevents.analysis.tracing import trace
from econevents.engine.errors import InputError
from econevents.reports import style, words
from econevents.reports.arms import agents_of
from econevents.reports.maps import plot_town
from econevents.reports.positions import on_map, stored_map
from econevents.runs.reading import Run

RULE = (
    "Marked money mixes evenly into an account, and each payment carries the marked share of the "
    "balance that it is paid from. What reaches an outside account has left town."
)
_MOST_FLOWS = 10


class Trail:
    """`holdings`, `flows` and `exits` are tables, in the main unit. See `RULE` for the method."""

    def __init__(self, run: Run, kind: str) -> None:
        run.require_closed()
        self.kind, self._run = kind, run
        times = sorted({*run.table("metrics")["time"], run.info.time} - {0}) or [0]
        tables = trace(run.table("transactions"), run.table("accounts"), kind, times)
        self.holdings, self.flows, self.exits = (
            table.assign(amount=table["amount"] / run.info.minor_units) for table in tables
        )

    def plot(self) -> Figure:
        """Which sectors hold it over time, and the largest flows that carried it."""
        figure = style.Picture(figsize=(11, 3.8), dpi=120, layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=[1, 1.1])
        unit = style.legible(words.money_unit(self._run.info))
        held = self.holdings.pivot_table("amount", "time", "sector", aggfunc="sum", fill_value=0)
        if len(held):
            labels = [style.legible(str(name)) for name in held]
            left.stackplot(held.index, held.T, labels=labels, colors=style.PALETTE, alpha=0.85)
            left.legend(frameon=False, fontsize=9, loc="upper right")
            left.margins(y=0.25)
        style.tidy(left)
        with words.dated(self._run.info.start_date):
            style.time_axis(left, 0, max(self._run.info.time, 1))
        left.set_title(f"Still in town, by who holds it ({unit})", loc="left", size=10)
        flows = self.flows[self.flows["kind"] != self.kind].head(_MOST_FLOWS)[::-1]
        names = [style.legible(f"{f.payer} → {f.payee} ({f.kind})") for f in flows.itertuples()]
        right.barh(names, flows["amount"], color=np.where(flows["left"], style.RED, style.BLUE))
        right.spines[["top", "right", "left"]].set_visible(False)
        right.tick_params(labelsize=8.5, labelcolor=style.MUTED, length=0)
        right.xaxis.set_major_formatter(style.short_labels())
        right.set_title(
            f"Passed on in town (blue), or out of it (red) ({unit})", loc="left", size=10
        )
        return figure

    def map(self) -> Figure:
        """Blue where it is held at the end, and red where it was paid out of town."""
        town, agents = stored_map(self._run), agents_of(self._run)
        if town is None or (sites := on_map(agents, self._run.roles, town)).empty:
            raise InputError("This run has no map, or its agents have no `lon` and `lat`.")
        last = self.holdings[self.holdings["time"] == self._run.info.time]
        points = pd.concat([last.assign(colour=style.BLUE), self.exits.assign(colour=style.RED)])
        points = points.join(sites, on="owner").dropna(subset="lon")
        return plot_town(town, points.reset_index(drop=True))
