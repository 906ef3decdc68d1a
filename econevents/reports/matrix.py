"""The report's section on the social accounting matrix."""

import math

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm

from econevents.analysis import Activity
from econevents.reports import style, words
from econevents.reports.blocks import Card, Plate, Section, Table, embedded
from econevents.runs.reading import Run

_CELL_INCHES = 0.33
_MOST_ACCOUNTS = 60


def matrix_section(run: Run, activity: Activity) -> Section | None:
    if not run.roles.social_accounts or (matrix := activity.social_accounts()).empty:
        return None
    role, info = run.roles.social_accounts[0], run.info
    lead = "All payments in the run, by the accounts between which they passed."
    if role.per and (share := info.params[role.per]) != 1:
        lead += f" The ledger's amounts are divided by {share:g}, to stand for the whole."
    blocks: list[Table | Plate] = []
    if len(matrix) <= _MOST_ACCOUNTS:
        # So that the largest cell has three digits.
        step = 10.0 ** (math.floor(math.log10(matrix.to_numpy().max())) - 2)
        unit = f"{words.money_unit(info)}, in units of {words.compact(step)}"
        caption = "Each column pays each row. A dot is less than half a unit."
        blocks.append(
            Plate(Card("Who pays whom", embedded(_picture(matrix / step)), unit, caption))
        )
    rows = [
        [
            words.heading(name),
            info.metric_definitions[name].doc,
            words.number(info.metrics[name], 2),
        ]
        for name in role.equal
        if name in info.metrics
    ]
    if rows:
        columns = ["Measure", "Is", words.money_unit(info)]
        blocks.append(Table("Measures that must agree", columns, rows, text_columns=2))
    return Section("Social accounts", lead, blocks)


def _picture(matrix: pd.DataFrame) -> style.Picture:
    side = 1.6 + _CELL_INCHES * len(matrix)
    figure = style.Picture(figsize=(side, 0.8 * side), dpi=130, layout="constrained")
    ax, cells = figure.subplots(), matrix.to_numpy()
    ax.imshow(cells, cmap="Blues", norm=PowerNorm(0.5, 0, cells.max()), aspect="auto")
    for (row, column), value in np.ndenumerate(cells):
        if value:
            colour = "white" if value > 0.35 * cells.max() else style.INK
            text = f"{value:.0f}" if value >= 0.5 else "\N{MIDDLE DOT}"
            ax.text(column, row, text, ha="center", va="center", size=7.5, color=colour)
    labels = [style.legible(words.heading(name), 22) for name in matrix.index]
    ax.set_xticks(range(len(labels)), labels, rotation=90)
    ax.set_yticks(range(len(labels)), labels)
    ax.tick_params(top=False, labeltop=True, labelbottom=False, length=0, labelsize=8.5)
    ax.spines[:].set_visible(False)
    return figure
