"""What all figures share. Nothing here touches pyplot, or leaves Matplotlib's settings changed."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from io import BytesIO
from typing import Any

import matplotlib.dates
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

from econevents.engine.times import DAY, HOUR, date_at
from econevents.reports.words import START_DATE, YEAR, compact

INK = "#22272e"
MUTED = "#5f6771"
GREY = "#9aa1a9"
# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE = "#0072b2"
ORANGE = "#e69f00"
RED = "#d55e00"
PALETTE = (BLUE, RED, "#009e73", ORANGE, "#cc79a7", "#56b4e9", "#333333")


@contextmanager
def own_settings() -> Iterator[None]:
    """Ignore any matplotlibrc. One in someone else's folder could have LaTeX run on its text."""
    with matplotlib.style.context("default"):
        yield


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def card_figure(height: float = 1.7) -> Picture:
    """A small figure for the report. Fixed margins line it up with its neighbours."""
    figure = Picture(figsize=(3.3, height), dpi=200)
    figure.subplots_adjust(0.17, 0.38 / height, 0.95, 1 - 0.08 / height, hspace=0.22)
    return figure


def fit_labels(figure: Figure) -> None:
    """Widen a card's margin if its labels, such as 1.000025, would be cut off."""
    labels = (ax.yaxis.get_major_formatter().format_ticks([*ax.get_yticks()]) for ax in figure.axes)
    longest = max((len(label) for each in labels for label in each), default=0)
    figure.subplots_adjust(left=max(figure.subplotpars.left, 0.025 + 0.023 * longest))


def legible(text: str, width: int = 1000) -> str:
    """A user's text, wrapped, with no mathematics, and an ellipsis for what the font lacks."""
    font = get_font(findfont(FontProperties()))
    drawn = "".join(c if font.get_char_index(ord(c)) else "…" for c in " ".join(text.split()))
    lines = textwrap.fill(re.sub("…[… ]*…", "…", drawn), width, max_lines=3, placeholder=" …")
    return lines.replace("$", r"\$")


def tidy(ax: Axes, *, ticks: int = 4) -> None:
    """Light rules and short labels, for values on the vertical axis."""
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(GREY)
    ax.tick_params(labelsize=8.5, labelcolor=MUTED, color=GREY, length=3)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y", color="#e7e9ec", linewidth=0.7)
    ax.set_axisbelow(True)
    ax.yaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(short_labels())


def short_labels(scale: int = 1) -> FuncFormatter:
    return FuncFormatter(lambda value, _: compact(scale * value))


def mark_fork(ax: Axes, time: int) -> None:
    ax.axvline(time, color=MUTED, linewidth=0.9, linestyle=":")


def mark_reference(ax: Axes, reference: tuple[float, str] | None) -> None:
    if reference:
        line = ax.axhline(reference[0], color=MUTED, linewidth=0.8, linestyle="--", zorder=1.5)
        if reference[1]:
            # Named in a strip above the data, where it hides none of them.
            low, high = ax.get_ylim()
            ax.set_ylim(top=high + 0.17 * (high - low))
            look = {"fontsize": 8, "labelcolor": MUTED, "borderpad": 0, "borderaxespad": 0}
            ax.legend([line], [legible(reference[1], 40)], loc="upper right", frameon=False, **look)


def as_shares(ax: Axes, sign: str = "%") -> None:
    ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: compact(100 * y) + sign))


def label_x(ax: Axes, text: str) -> None:
    ax.set_xlabel(legible(text), size=8.5, color=MUTED, labelpad=2)


def _date_axis(ax: Axes, start: int, end: int, first_day: date) -> None:
    dates: Any = matplotlib.dates  # which has no types
    locator = dates.AutoDateLocator(minticks=2, maxticks=6)
    zero, ends = dates.date2num(first_day), (date_at(first_day, start), date_at(first_day, end))
    days = [d for d in locator.tick_values(*ends) if start <= round((d - zero) * DAY) <= end]
    formatter = dates.ConciseDateFormatter(locator)
    ax.set_xticks(
        [(day - zero) * DAY for day in days], formatter.format_ticks(days) if days else []
    )
    ax.set_xlim(start, end)
    years = dict.fromkeys(date_at(first_day, time).year for time in (start, max(start, end - 1)))
    if end - start <= 2 * YEAR:  # or else the ticks are years
        label_x(ax, f"{ends[0]:%B %Y}" if end - start <= 3 * DAY else " to ".join(map(str, years)))


def time_axis(ax: Axes, start: int, end: int) -> None:
    """Label an axis of seconds in hours, days or years, as fits, or with dates."""
    if first_day := START_DATE.get():
        _date_axis(ax, start, end, first_day)
        return
    if end <= 3 * DAY:
        name, size, steps = "hours", HOUR, [1, 2, 3, 6, 12]
    elif end <= 2 * YEAR:
        name, size, steps = "days", DAY, [1, 2, 7, 14, 28, 60, 120]
    else:
        name, size, steps = "years", YEAR, [1, 2, 5, 10, 20, 50]
    span = (end - start) / size
    fitting = [step for step in steps if 2 <= span / step <= 7]
    step = fitting[0] if fitting else float(MaxNLocator(4).tick_values(0, span)[1])
    ax.set_xlim(start, end)
    ax.xaxis.set_major_locator(MultipleLocator(step * size))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda time, _: f"{time / size:g}"))
    label_x(ax, name)
