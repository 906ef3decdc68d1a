"""Runs, effects and studies as a notebook's cell shows them. All text is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape

import pandas as pd

from econevents.analysis.contrasts import estimate_study, headline, is_last, is_level
from econevents.analysis.estimates import TIED
from econevents.analysis.outcomes import WHOLE
from econevents.analysis.rankings import ranking
from econevents.reports import caveats, choices, words
from econevents.reports.assumptions import meaning
from econevents.reports.fit import verdict
from econevents.runs.fits import FitFolder
from econevents.runs.reading import RunInfo
from econevents.runs.studies import StudyFolder

_MOST_OPEN_ROWS = 10
_MOST_ROWS = 60


def run_html(info: RunInfo) -> str:
    with words.dated(info.start_date):
        return _run_html(info)


def _run_html(info: RunInfo) -> str:
    facts = [f"Seed {info.seed}, {words.moment(info.time)}. Digest {info.digest[:12]}."]
    facts += info.caveats
    if info.time < info.until:
        state = "It failed before" if info.status == "failed" else "It has yet to reach"
        facts.append(f"{state} its end, {words.moment(info.until)}.")
    for fork in info.lineage:
        changes = [" ".join(words.intervention(t, fork["time"])) for t in fork["interventions"]]
        changes += [f"future {fork['future']}"] * bool(fork["future"])
        what = "; ".join(change.strip() for change in changes) or "no intervention"
        facts.append(f"Forked {words.moment(fork['time'])}: {what}.")
    if info.llm.calls or info.llm.inherited_calls:
        calls, cost = words.count(info.llm.calls, "call"), words.cost(info.llm.cost_usd)
        facts.append(f"{calls} to a model, at {cost}; {info.llm.inherited_calls:,} inherited.")
    rows = []
    for name, value in list(info.metrics.items())[:_MOST_ROWS]:
        metric = info.metric_definitions.get(name.partition("[")[0])
        unit = words.money_unit(info) if metric and metric.money else ""
        rows.append([name, words.number(value), unit, metric.doc if metric else ""])
    summary = words.count(len(info.metrics), "metric")
    if len(rows) < len(info.metrics):
        summary = f"The first {len(rows)} of {summary}"
    # `run` returns its simulation, so most cells that show one did not ask for a long table.
    details = (
        f"<details{' open' * (len(rows) <= _MOST_OPEN_ROWS)}><summary>{summary}</summary>"
        f"{_table(['metric', 'value', '', ''], rows, numbers=[1])}</details>"
    )
    return _output(f"Simulation of {info.scenario}", facts, details if rows else "")


def effect_html(
    change: str,
    table: pd.DataFrame,
    attrition: pd.DataFrame,
    start: int,
    end: int,
    futures: int,
    said: Sequence[str],
) -> str:
    facts = [
        *said,
        f"Treated less control {words.moment(end)}, with 95% intervals over {futures} futures.",
        f"Totals count from the checkpoint, {words.moment(start)}. p is not adjusted.",
    ]
    same = (table[["estimate", "low", "high"]] == 0).all(axis=1)
    unmoved = (table["estimate"] == 0) & (table["note"] == TIED)
    rows = []
    for name, row in table[~same & ~unmoved].iterrows():
        places = words.decimals([row["control"], row["treated"]])
        arms = [words.number(row[arm], places) for arm in ("control", "treated")]
        rows.append([str(name), *arms, *_estimate(row), words.p_value(row["p"]), str(row["n"])])
    columns = ["metric", "control", "treated", "estimate", "interval", "p", "n"]
    body = _table(columns, rows, numbers=range(1, 7))
    for title, chosen in (("Exactly zero", same), ("Tied at zero", unmoved)):
        counts = table["n"][chosen].items()
        if names := [f"{name}{f' (n = {n})' * (n < futures)}" for name, n in counts]:
            body += _paragraphs([f"{title}: {', '.join(names)}."])
    body += _paragraphs([*caveats.notes(table), *caveats.attrition_lines(attrition)])
    return _output(f"Effect of {change}", facts, body)


def study_html(folder: StudyFolder) -> str:
    plan, statuses = folder.plan, folder.statuses()["status"].value_counts()
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    facts, rows = [plan.doc, *folder.caveats, f"Replications: {counts}."], []
    facts += [choices.verdict(folder, ranking(folder))[1]] if plan.objective else []
    everything = estimate_study(folder)
    table = headline(everything, plan)
    table = table[is_last(table)]
    for _, row in table.iterrows():
        ratio, p = words.number(row["ratio"]), words.p_value(row["p_adjusted"])
        span = [words.between(row["range_low"], row["range_high"])] if plan.draws else []
        rows.append(
            [row["contrast"], row["metric"], *_estimate(row), *span, ratio, p, str(row["n"])]
        )
    if rows:
        unit = "seeds" if plan.seeds > 1 else "futures"
        facts.append(f"At the end, with 95% intervals over {unit}. p is adjusted by Holm's method.")
    facts += [meaning(plan)] if plan.draws else []
    if len(rows) > _MOST_ROWS:
        facts.append(f"These are the first {_MOST_ROWS} of {len(rows):,} rows: see effects().")
    columns = [
        "contrast",
        "metric",
        "estimate",
        "interval",
        *["range"] * bool(plan.draws),
        "ratio",
        "p",
        "n",
    ]
    body = _table(columns, rows[:_MOST_ROWS], numbers=range(2, len(columns)))
    whole = everything[(everything["group"] == WHOLE) & ~is_level(everything, plan)]
    attrition = caveats.attrition_lines(whole.set_index(["contrast", "metric"]))
    body += _paragraphs([*caveats.notes(table), *attrition])
    return _output(f"Study {plan.scenario}:{plan.study}", facts, body)


def fit_html(folder: FitFolder) -> str:
    rows = [
        [name, words.number(each.median), words.between(each.low, each.high), each.status]
        for name, each in folder.findings.parameters.items()
    ]
    body = _table(["parameter", "median", "95% of draws", ""], rows, numbers=[1, 2])
    facts = [f"{len(folder.info.targets):,} observations, and {folder.info.runs:,} runs."]
    return _output(f"Fit of {folder.info.scenario}", facts, body + _paragraphs(verdict(folder)))


def _estimate(row: pd.Series) -> list[str]:
    places = words.decimals(row[["estimate", "low", "high"]])
    estimate, low, high = (words.number(row[name], places) for name in ("estimate", "low", "high"))
    missing = "tied" if row["note"] == TIED else words.MISSING
    return [estimate, missing if pd.isna(row["low"]) else f"{low} to {high}"]


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]], numbers: Iterable[int]) -> str:
    sides = dict.fromkeys(numbers, "right")

    def line(tag: str, cells: Sequence[str]) -> str:
        return "".join(
            f'<{tag} style="text-align: {sides.get(index, "left")}">{escape(cell)}</{tag}>'
            for index, cell in enumerate(cells)
        )

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
    head = f"<thead><tr>{line('th', columns)}</tr></thead>"
    return f"<table>{head}<tbody>{body}</tbody></table>" if rows else ""


def _output(title: str, facts: Iterable[str], body: str) -> str:
    lead = "".join(f"<br>{escape(fact)}" for fact in facts if fact)
    # Without these classes, Jupyter sets whatever lies between two dollar signs as mathematics.
    plain = "tex2jax_ignore mathjax_ignore"
    return f'<div class="{plain}"><p><b>{escape(title)}</b>{lead}</p>{body}</div>'
