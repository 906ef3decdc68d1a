"""A study report's curves: the fitted quadratic of each arm, and the response to each dose."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from econevents.analysis.curves import standardised
from econevents.reports import style
from econevents.reports.blocks import Card, Cards, Section, Table, embedded
from econevents.reports.plots import TIE_KEY, draw_path
from econevents.reports.units import quantity
from econevents.reports.words import heading
from econevents.runs.studies import StudyFolder


def curve_sections(
    folder: StudyFolder, levels: pd.DataFrame, coefficients: list[Table]
) -> Iterator[Section]:
    """`levels` holds each arm's estimates at the end."""
    plan = folder.plan
    if plan.quadratic and folder.used():
        x, y = (heading(name).lower() for name in plan.quadratic)
        points = standardised(folder.readings(), *plan.quadratic)
        cards = [_fit(str(arm), rows, x) for arm, rows in points.groupby("arm", sort=False)]
        lead = (
            f"Of {y} on {x}, both standardised within each run. It is a correlation. The "
            "coefficients a and b, with errors clustered by run, are those of y = a·x² + b·x + c."
        )
        yield Section("The quadratic", lead, [Cards(cards), *coefficients] if cards else [])
    if plan.doses:
        key = list(zip(plan.doses, style.PALETTE, strict=False))
        cards = [_response(folder, str(name), rows, key) for name, rows in levels.groupby("metric")]
        lead = f"Each outcome at the end against the dose, with 95% intervals. {TIE_KEY}"
        yield Section("Dose and response", lead, [Cards(cards, key)] if cards else [])


def _fit(arm: str, points: pd.DataFrame, label: str) -> Card:
    figure = style.card_figure(2.2)
    ax = figure.add_subplot()
    ax.scatter(points["x"], points["y"], s=7, color=style.BLUE, alpha=0.35, linewidths=0)
    along = np.linspace(points["x"].min(), points["x"].max())
    fitted = np.linalg.lstsq(np.vander(points["x"], 3), points["y"].to_numpy())[0]
    ax.plot(along, np.polyval(fitted, along), color=style.RED, linewidth=1.4)
    style.tidy(ax)
    style.label_x(ax, label)
    return Card(arm, embedded(figure))


def _response(
    folder: StudyFolder, metric: str, rows: pd.DataFrame, key: list[tuple[str, str]]
) -> Card:
    shown = quantity(metric, folder.first_run().info, folder.plan.study)
    figure = style.card_figure(2.6)
    ax = figure.add_subplot()
    for label, colour in key:
        doses = pd.Series(folder.plan.doses[label]).sort_values()
        path = rows.drop_duplicates("contrast").set_index("contrast").reindex(doses.index)
        draw_path(ax, doses, path, colour)
        ax.plot(doses, path["estimate"], "o", color=colour, ms=2.5)
    style.tidy(ax)
    ax.yaxis.set_major_formatter(style.short_labels(shown.scale))
    style.label_x(ax, "dose")
    style.fit_labels(figure)
    return Card(shown.title, embedded(figure), shown.unit())
