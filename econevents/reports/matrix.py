"""The report's section on the social accounting matrix."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from econevents.analysis import Activity
from econevents.reports import style, words
from econevents.reports.blocks import Card, Plate, Section, Table, embedded
from econevents.reports.maps import DIVERGING
from econevents.runs.reading import Run, RunInfo
from econevents.runs.studies import StudyFolder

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
        blocks.append(_plate("Who pays whom", matrix, info))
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


def matrix_sections(folder: StudyFolder) -> Iterator[Section]:
    """What a study's first pair of arms differ by, in the replication that keeps its tables."""
    plan, first = folder.plan, folder.used()[0]
    pairs = {k: w for k, w in plan.contrasts.items() if sorted(w.values()) == [-1, 1]}
    if not (pairs and plan.is_whole(first) and folder.first_run().roles.social_accounts):
        return
    name, weights = next(iter(pairs.items()))
    one, other = (w * Activity(folder.run(first, a)).social_accounts() for a, w in weights.items())
    accounts = one.index.union(other.index, sort=False)
    change = one.add(other, fill_value=0).reindex(index=accounts, columns=accounts).fillna(0)
    if len(change) <= _MOST_ACCOUNTS and change.any(axis=None):
        lead = f"How all payments differ in the first replication of {name}. It has no interval."
        plate = _plate("Where the money went", change, folder.first_run().info)
        yield Section("Social accounts", lead, [plate])


def _plate(title: str, matrix: pd.DataFrame, info: RunInfo) -> Plate:
    # So that the largest cell has three digits.
    step = 10.0 ** (math.floor(math.log10(np.abs(matrix.to_numpy()).max())) - 2)
    unit = f"{words.money_unit(info)}, in units of {words.compact(step)}"
    caption = "Each column pays each row. A dot is less than half a unit."
    return Plate(Card(title, embedded(_picture(matrix / step)), unit, caption))


def _picture(matrix: pd.DataFrame) -> style.Picture:
    side = 1.6 + _CELL_INCHES * len(matrix)
    figure = style.Picture(figsize=(side, 0.8 * side), dpi=130, layout="constrained")
    ax, cells = figure.subplots(), matrix.to_numpy()
    depths = np.sign(cells) * np.sqrt(np.abs(cells) / np.abs(cells).max())
    ax.imshow(depths, cmap=DIVERGING, vmin=-1, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(cells):
        if value:
            colour = "white" if abs(depths[row, column]) > 0.35 else style.INK
            text = words.number(value, 0) if abs(value) > 0.5 else "\N{MIDDLE DOT}"
            ax.text(column, row, text, ha="center", va="center", size=7.5, color=colour)
    labels = [style.legible(words.heading(name), 22) for name in matrix.index]
    ax.set_xticks(range(len(labels)), labels, rotation=90)
    ax.set_yticks(range(len(labels)), labels)
    ax.tick_params(top=False, labeltop=True, labelbottom=False, length=0, labelsize=8.5)
    ax.spines[:].set_visible(False)
    return figure
