"""A study's results, as a command prints them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from econevents.cli.output import Answer, columns, dollars, number
from econevents.runs.studies import StudyFolder
from econevents.studies.results import StudyResult

if TYPE_CHECKING:
    import pandas as pd


def summary(result: StudyResult, *, is_brief: bool) -> Answer:
    """A brief one shows the leading metrics alone, and ends on the answer."""
    from econevents.analysis.contrasts import is_quadratic
    from econevents.reports.answers import answers, leading

    folder, plan, table = result._folder, result._folder.plan, result.effects()
    counts = {str(k): int(v) for k, v in result.replications()["status"].value_counts().items()}
    differences = [name for name, weights in plan.contrasts.items() if len(weights) > 1]
    shown = table["contrast"].isin(differences or list(plan.contrasts)) | is_quadratic(table, plan)
    last = table[shown & (table["time"] == plan.until)]
    last = last.sort_values("group", key=lambda group: group != "all", kind="stable")
    usages = folder.usages()
    data: dict[str, Any] = {
        "calls": sum(usage.calls for usage in usages),
        "path": str(result.path),
        "plan": plan.hash,
        "replications": counts,
        "effects": _records(last),
    }
    closing = (
        f"Replications: {', '.join(f'{count} {status}' for status, count in counts.items())}. "
        f"Wrote effects.csv and report.html in {result.path}."
    )
    if data["calls"]:
        costs = [usage.cost_usd for usage in usages]
        cost = dollars(None if None in costs else sum(filter(None, costs)))
        closing += f" The study has bought {data['calls']:,} calls, for {cost}."
    if caveats := folder.caveats:
        data["caveats"], closing = caveats, "\n".join([closing, *caveats, *_unfamiliar(table)])
    if is_brief:
        last = last[last["metric"].isin(leading(folder, last)) | (last["group"] != "all")]
    lines = [*(() if is_brief and plan.objective else _effects(folder, last, is_brief)), closing]
    if plan.draws:
        data["assumptions"] = _records(result.assumptions())
    if plan.objective:
        lines += ["", *_choice(folder, data)]
    elif is_brief:
        lines += ["", *answers(folder, last)]
    complete = "used" in counts and counts.keys() <= {"used", "excluded"}
    if is_brief and (last.empty or data.get("ranking") == []):
        complete = False
        lines += ["No run has a value of what was asked for. Check the names."] * last.empty
    if again := folder.confirmation():
        complete = complete and all(map(again.is_done, again.plan.replications()))
    return Answer(data, "\n".join(lines), status=0 if complete else 1)


def _unfamiliar(table: pd.DataFrame) -> Iterator[str]:
    rows = table[
        (table["metric"] == "unfamiliar_situations") & (table["time"] == table["time"].max())
    ]
    if (share := rows[["control", "treated"]].max(axis=None)) > 0:
        yield f"Up to {share:.1%} of an arm's plans were made outside what it had seen."


def _records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records", double_precision=12, date_format="iso"))


def _effects(folder: StudyFolder, last: pd.DataFrame, is_brief: bool) -> Iterator[str]:
    from econevents.reports import caveats
    from econevents.reports.assumptions import meaning

    ranges = ["range_low", "range_high", "same_sign"] * bool(folder.plan.draws)
    keys = ("estimate", "low", "high", *ranges, *["ratio"] * (not is_brief), "p_adjusted", "n")
    labels = ["contrast"] * (not is_brief or last["contrast"].nunique() > 1)
    labels += ["metric", *["group"] * bool((last["group"] != "all").any())]
    rows = [
        (*(each[key] for key in labels), *(number(each[key]) for key in keys), each["note"])
        for each in _records(last)
    ]
    yield columns([(*labels, *keys, ""), *rows], range(len(labels), len(labels) + len(keys)))
    yield from [meaning(folder.plan)] * bool(ranges)
    yield from caveats.notes(last)
    index = ["contrast", "metric"] if "contrast" in labels else ["metric"]
    yield from caveats.attrition_lines(last[last["group"] == "all"].set_index(index))


def _choice(folder: StudyFolder, data: dict[str, Any]) -> list[str]:
    from econevents.analysis.rankings import ranking
    from econevents.reports.choices import verdict

    ranked = ranking(folder)
    data["confirmed"], said = verdict(folder, ranked)
    data["ranking"] = _records(ranked)
    keys = [key for key in ranked.columns[2:-1] if ranked[key].notna().any()]
    rows = [
        (r["arm"], *(number(r[key]) for key in keys), "" if r["within_budget"] else "over budget")
        for r in data["ranking"]
    ]
    return [columns([("design", *keys, ""), *rows], range(1, len(keys) + 1)), said]
