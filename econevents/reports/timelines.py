"""Small figures of activity over time, which share one period and one time axis."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from econevents.analysis.sources import NoTableError
from econevents.engine.times import DAY, HOUR, WEEK
from econevents.reports import style, words
from econevents.reports.blocks import Card, embedded
from econevents.runs.reading import Run

MOST_LINES = 4
_MOST_PERIODS = 60
_LONGEST_LABEL = 24


def rows_of(analysis: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """An analysis's result, or no rows if the run lacks its table."""
    try:
        return analysis()
    except NoTableError:
        return pd.DataFrame()


class Timeline:
    def __init__(self, run: Run) -> None:
        self.end = max(run.info.time, 1)
        self.forks = [fork["time"] for fork in run.info.lineage if fork["time"]]
        self.every = HOUR if self.end <= 2 * DAY else DAY
        if self.end > _MOST_PERIODS * DAY:
            self.every = WEEK * ceil(self.end / (WEEK * _MOST_PERIODS))
        if (pulse := run.info.pulse) > HOUR:  # or some periods would hold a pulse more
            self.every = pulse * ceil(self.every / pulse) if self.every > 1.5 * pulse else pulse
        self.per = words.per(self.every)
        # A last part of a period would look like a slump, so it is drawn only when alone.
        self.edges = np.arange(0, self.end + 1, min(self.every, self.end))

    def totals(self, rows: pd.DataFrame, by: str, value: str) -> pd.DataFrame:
        """A column for each of the largest groups, with its sum in each period."""
        sums = rows.groupby(["time", by])[value].sum().unstack(fill_value=0)
        largest = sums.sum().nlargest(MOST_LINES).index
        return sums[largest].reindex(self.edges[:-1], fill_value=0)

    def steps(
        self,
        title: str,
        lines: pd.DataFrame,
        unit: str,
        caption: str,
        band: Sequence[pd.Series] = (),
    ) -> Card:
        """Each column's value in each period, with a band between two series if they are given."""
        figure, ax = _sheet(lines)
        times = np.repeat(self.edges, 2)[1:-1]
        if band:
            low, high = map(self._at_both_ends, band)
            ax.fill_between(times, low, high, color=style.BLUE, alpha=0.15, linewidth=0)
        for name, colour in zip(lines, style.PALETTE, strict=False):
            ax.plot(times, self._at_both_ends(lines[name]), color=colour, lw=1.4)
        ax.update_datalim([(0, 0)])
        return self._card(figure, title, lines, unit, caption)

    def _at_both_ends(self, values: pd.Series) -> np.ndarray:
        return values.reindex(self.edges[:-1]).to_numpy(dtype=float).repeat(2)

    def levels(self, title: str, lines: pd.DataFrame, unit: str, caption: str) -> Card:
        """Each column as a level that holds from its time until the next, or the run's end."""
        figure, ax = _sheet(lines)
        lines = lines.reindex(sorted({*lines.index, self.end})).ffill()
        for name, colour in zip(lines, style.PALETTE, strict=False):
            ax.step(lines.index, lines[name].to_numpy(), where="post", color=colour, lw=1.4)
        return self._card(figure, title, lines, unit, caption)

    def _card(
        self, figure: Figure, title: str, lines: pd.DataFrame, unit: str, caption: str
    ) -> Card:
        ax = figure.axes[0]
        if _key_rows(lines):
            figure.legend(
                ax.get_lines(),
                [_label(str(name)) for name in lines],
                loc="upper left",
                ncols=2,
                frameon=False,
                fontsize=7.5,
                labelcolor=style.MUTED,
                borderaxespad=0,
                handlelength=1,
                handletextpad=0.5,
                columnspacing=1,
                labelspacing=0.35,
            )
        ax.autoscale_view()
        style.tidy(ax)
        for time in self.forks:
            style.mark_fork(ax, time)
        style.time_axis(ax, 0, self.end)
        style.fit_labels(figure)
        return Card(title, embedded(figure), unit, caption)


def _sheet(lines: pd.DataFrame) -> tuple[Figure, Axes]:
    """A card with room above it for a key."""
    height = 1.7 + 0.17 * _key_rows(lines)
    figure = style.card_figure(height)
    figure.subplots_adjust(top=1.62 / height)
    return figure, figure.add_subplot()


def _key_rows(lines: pd.DataFrame) -> int:
    return ceil(len(lines.columns) / 2) if any(lines.columns) else 0


def _label(name: str) -> str:
    short = name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
    # Older Matplotlibs leave out a label that begins with an underscore.
    return style.legible(short.replace("_", " "))
