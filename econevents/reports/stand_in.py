"""How well a stand-in imitates its model, as one HTML file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from econevents.engine.files import write_file
from econevents.minds.llm.situations import Situation
from econevents.minds.llm.stand_ins import Imitation, StandIn
from econevents.reports import style, words
from econevents.reports.blocks import Card, Cards, Section, Table, embedded
from econevents.reports.page import render
from econevents.runs.tape import Usage

Answered = list[tuple[Situation, Mapping[str, int]]]


@style.own_settings()
def write_stand_in_report(
    folder: Path,
    stand_in: StandIn,
    asked: Sequence[tuple[Situation, Mapping[str, int] | None]],
    usage: Usage,
) -> None:
    contents, answered = stand_in._contents, defaultdict[str, Answered](list)
    for situation, plan in asked:
        answered[situation.kind()] += [(situation, plan)] if plan else []
    columns, *rows = stand_in._test_rows()
    sections = [
        Section("On held-out answers", stand_in._TESTED, [Table("", columns, rows, "", 3)]),
        *(_section(fitted, answered[kind]) for kind, fitted in contents.kinds.items()),
    ]
    page = render("stand_in.html", contents=contents, usage=usage, sections=sections)
    write_file(folder / "report.html", page.encode())


def _section(fitted: Imitation, answered: Answered) -> Section:
    terms, first = fitted.terms, answered[0][0]
    names = [f"{n} (multiple)" if n in first.amounts else n for n in [*terms.facts, *terms.texts]]
    seen = zip(names, terms.lows, terms.highs, strict=True)
    rows = [[name, words.number(low), words.number(high)] for name, low, high in seen]
    note = "Plans made well outside these are counted in the metric unfamiliar_situations."
    table = Table("What it has seen", ["Fact", "Least", "Most"], rows, note)
    key = [("The model", style.BLUE), ("The stand-in", style.RED)]
    cards = Cards(list(_cards(fitted, answered)), key)
    return Section(
        f"The {first.name} plan",
        f"Each curve gives the share of answers up to a value. The prompt: {first.prompt}",
        [cards, table],
    )


def _cards(fitted: Imitation, answered: Answered) -> Iterator[Card]:
    random, own = np.random.default_rng(0), []
    for situation, _ in answered:
        chances = random.random((20, 1 + len(fitted.answers)))
        own.append(situation.learnt(fitted.plans(situation, chances)))
    real = [situation.learnt(np.array([*plan.values()])) for situation, plan in answered]
    for name, *values in zip(fitted.answers, np.transpose(real), np.vstack(own).T, strict=True):
        figure = style.card_figure(2.2)
        ax = figure.add_subplot()
        for each, colour in zip(values, (style.BLUE, style.RED), strict=True):
            ax.ecdf(each, color=colour, linewidth=1.3)
        low, high = np.quantile(values[0], [0.01, 0.99])
        margin = 0.15 * (high - low) or 1
        ax.set_xlim(low - margin, high + margin)
        style.tidy(ax)
        style.label_x(ax, answered[0][0].scale_of(name))
        style.fit_labels(figure)
        yield Card(words.heading(name), embedded(figure))
