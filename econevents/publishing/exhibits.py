"""A package's tables and figures, before they are written in any format."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from econevents.reports import style, words
from econevents.reports.blocks import Cell
from econevents.reports.units import quantity
from econevents.runs.reading import RunInfo
from econevents.runs.roles import Label

Row = Sequence[Cell | str]


@dataclass(frozen=True)
class Table:
    """`data` has every digit, for CSV and Stata. The rest is what is printed, as plain text."""

    name: str
    title: str
    data: pd.DataFrame
    columns: Sequence[str] = ()
    """With none, it is too long to print, and goes in the folder `data`."""
    panels: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """The rows, under their headings."""
    note: str = ""
    text_columns: int = 1
    labels: Mapping[str, str] = field(default_factory=dict)
    """For those columns of `data` that `LABELS` lacks, or that mean something else here."""

    @property
    def path(self) -> str:
        """In the package, without a suffix."""
        return f"{'tables' if self.columns else 'data'}/{self.name}"

    def label(self, column: str) -> str:
        """What a column of `data` holds."""
        return self.labels.get(column) or LABELS[column]


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Exhibits:
    tables: Sequence[Table]
    plots: Sequence[Plot]

    def figures(self) -> dict[str, Plot]:
        """By their paths in the package, which suit any file system and LaTeX."""
        return {f"figures/{n:02}-{_slug(p.name)}.pdf": p for n, p in enumerate(self.plots, 1)}


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub("[^a-z0-9]+", "-", plain)[:50].strip("-") or "figure"


def new_axes(title: str, caveats: Sequence[str], height: float = 2.9) -> tuple[Figure, Axes]:
    """A figure as wide as a page's text. It carries its caveats wherever it is pasted."""
    figure = style.Picture(figsize=(5.5, height + 0.4 * bool(caveats)), layout="constrained")
    ax = figure.add_subplot()
    ax.set_title(style.legible(title, 70), loc="left", size=10, color=style.INK)
    if caveats:
        figure.supxlabel(style.legible(" ".join(caveats), 100), size=7, color=style.MUTED)
    style.tidy(ax, ticks=5)
    return figure, ax


def stored_unit(metric: str, info: RunInfo, study: str = "") -> str:
    """That of its figures in CSV and Stata, such as `share`, `EUR` or `count`."""
    shown, name = quantity(metric, info, study), metric.partition("[")[0]
    declared = info.metric_definitions.get(name)
    plain = declared.unit if declared else info.roles.outcomes.get(name, "")
    return "share" if shown.is_share else shown.plain_unit or plain


def parameter_unit(name: str, info: RunInfo) -> str:
    """`name` may be that of a mapping's entry, as `local_shares.farm` is."""
    unit = info.roles.parameters.get(name.partition(".")[0], Label()).unit
    return words.money_unit(info) if unit == "money" else unit


def label_y(ax: Axes, text: str) -> None:
    ax.set_ylabel(style.legible(text, 36), size=8.5, color=style.MUTED)


LABELS = {
    "contrast": "Weighted sum of arms. One arm's name means its level",
    "arm": "Arm of the study",
    "metric": "Metric or outcome, as the model names it",
    "title": "Metric or outcome, in words",
    "unit": "Unit. A share is a fraction here, and a percentage in print",
    "period": "What the figure covers",
    "group": "Agents, grouped as they were before the change",
    "time": "Seconds since the start",
    "date": "Date and time of day",
    "control": "Mean of the arms with negative weights",
    "treated": "Mean of the arms with positive weights",
    "estimate": "Mean over replications",
    "low": "Lower end of the 95% interval",
    "high": "Upper end of the 95% interval",
    "p": "p-value of Student's test",
    "p_adjusted": "p-value, adjusted by Holm's method",
    "p_permutation": "p-value from flipping the differences' signs",
    "n": "Independent replications",
    "ratio": "Geometric mean of the paired ratios",
    "ratio_low": "Lower end of the ratio's 95% interval",
    "ratio_high": "Upper end of the ratio's 95% interval",
    "cliffs_delta": "Cliff's delta between the arms",
    "n_needed": "Replications needed for the planned precision",
    "note": "Why there is no interval: tied, exact or too few",
    "unpaired": "Replications in which only some arms have a value",
    "agents": "Agents compared, mean over replications",
    "unmatched": "Agents that only some arms have",
    "exits_control": "Agents that left the control",
    "exits_treated": "Agents that left the treated arm",
    "entries_control": "Agents that joined the control",
    "entries_treated": "Agents that joined the treated arm",
    "range_low": "Lower end of 95% of the effect over drawn parameters",
    "range_high": "Upper end of 95% of the effect over drawn parameters",
    "sd_luck": "Standard deviation of one replication's luck",
    "sd_assumptions": "Standard deviation of the true effect between draws",
    "same_sign": "Share of draws in which the effect has the estimate's sign",
    "caveat": "What every result of this model must say",
    "parameter": "Parameter, as the model names it",
    "share": "Share of the variance between draws that it explains",
    "at_lowest": "Effect at the parameter's least draw",
    "at_highest": "Effect at the parameter's greatest draw",
    "flips_at": "Value of the parameter at which the effect changes sign",
    "rank": "Place by the objective, those within the budget first",
    "chance_best": "Chance of being the best arm within the budget",
    "cost": "What it adds to the budget's metric",
    "within_budget": "Whether its mean cost is within the budget",
    "seed": "Seed: which simulated economy",
    "future": "Future: which luck after the fork",
    "draw": "Number of the set of drawn parameters",
    "status": "Result",
    "reason": "Why it was excluded",
    "digest": "Hash of all that happened in the run",
    "value": "Value",
    "series": "Observed series",
}
