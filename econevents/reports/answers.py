"""A study's leading effects: in sentences, and as the first screen of its report."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from econevents.analysis.assumptions import driver_table
from econevents.analysis.contrasts import headline, is_last, mean_effects, multipliers
from econevents.analysis.estimates import TIED
from econevents.analysis.outcomes import WHOLE
from econevents.analysis.rankings import ranking
from econevents.reports import changes, choices, words
from econevents.reports.assumptions import driver_text
from econevents.reports.blocks import Finding, Opening
from econevents.reports.effects import MOST_LINES, dots_card, path_cards
from econevents.reports.opening import MOST_FINDINGS, listed, multiplier_text, place_of
from econevents.reports.units import Quantity, quantity
from econevents.runs.reading import RunInfo
from econevents.runs.studies import Plan, StudyFolder

_MOST_LEADING = 8


def leading(folder: StudyFolder, effects: pd.DataFrame) -> list[str]:
    """The metrics to show first: all if they are few, or else those that the scenario says lead."""
    names = [str(name) for name in effects["metric"].unique()]
    if len(names) <= _MOST_LEADING:
        return names
    declared = folder.first_run().info.metric_definitions
    leads = [name for name in names if name in declared and declared[name].leads]
    whole = effects[~effects["metric"].str.contains("[", regex=False) & (effects["estimate"] != 0)]
    return leads or [str(name) for name in whole["metric"].unique()[:_MOST_LEADING]]


def answers(folder: StudyFolder, effects: pd.DataFrame) -> Iterator[str]:
    """`effects` are the contrasts at the end."""
    if not folder.used():
        return
    plan, info = folder.plan, folder.first_run().info
    rows = effects[(effects["group"] == WHOLE) & effects["metric"].isin(leading(folder, effects))]
    strongest = driver_table(folder).groupby(["contrast", "metric"]).head(1) if plan.draws else None
    means = _means(folder, rows, info).set_index(["contrast", "metric"])
    for contrast, own in rows.dropna(subset="estimate").groupby("contrast", sort=False):
        with words.dated(info.start_date):
            yield f"{contrast}, {words.moment(plan.until)}, with 95% intervals:"
        for _, row in own.iterrows():
            shown = quantity(row["metric"], info, plan.study)
            places = shown.places(*row[["estimate", "low", "high"]])
            spans = [shown.between(row["low"], row["high"], places) or row["note"]]
            if strongest is not None and row["range_low"] < row["range_high"]:
                spans[0] = f"luck: {spans[0]}"
                spans.append(
                    f"assumptions: {shown.between(row['range_low'], row['range_high'], places)}"
                )
                spans += [f"same sign in {row['same_sign']:.0%}"] * bool(row["same_sign"] < 1)
                key = (strongest["contrast"] == contrast) & (strongest["metric"] == row["metric"])
                drivers = strongest.loc[key, ["parameter", "share", "flips_at"]].to_numpy()
                spans += [f"driven by {driver_text(*each)}" for each in drivers]
            text = f"{shown.text(row['estimate'], places, difference=True)} [{'; '.join(spans)}]"
            mean = means.reindex([(contrast, row["metric"])]).iloc[0]
            if pd.notna(mean["estimate"]) and mean["estimate"] != row["estimate"]:
                places = shown.places(*mean[["estimate", "low", "high"]])
                span = shown.between(mean["low"], mean["high"], places) or mean["note"]
                text += (
                    f"; on average {shown.number(mean['estimate'], places, signed=True)} [{span}]"
                )
            yield f"  {shown.title}: {text}"


def _means(folder: StudyFolder, rows: pd.DataFrame, info: RunInfo) -> pd.DataFrame:
    """Since the fork, for those of these metrics that are no totals."""
    names = [name for name in rows["metric"].unique() if quantity(name, info).kind == "level"]
    return mean_effects(folder, names).dropna(subset="estimate")


def study_opening(folder: StudyFolder, table: pd.DataFrame) -> Opening:
    """With one contrast, its leading effects. With several, each one's effect on the first."""
    plan, said = folder.plan, folder.plan.doc.removesuffix(".") or folder.plan.study
    if not folder.used() or (paths := headline(table, plan)).empty:
        return Opening(plan.scenario, said, "No replication has a result yet.", [], None)
    run, last = folder.first_run(), paths[is_last(paths)]
    names = _first(folder, last, run.info)
    last = last[last["metric"].isin(names)]
    is_one = last["contrast"].nunique() == 1
    rows = pd.concat(
        [last[last["metric"] == name] for name in names[: MOST_FINDINGS if is_one else 1]]
    )
    if plan.objective and len(ranked := ranking(folder)):
        order = {f"{arm} vs {plan.control}": place for place, arm in enumerate(ranked["arm"])}
        rows = rows.sort_values("contrast", key=lambda each: each.map(order), kind="stable")
    rows = rows.head(MOST_LINES)
    rows = rows.assign(has_path=rows["metric"].isin(paths["metric"][~is_last(paths)]))
    findings = list(_findings(folder, rows, run.info, by_metric=is_one))
    first = rows[rows["metric"] == names[0]]
    own = paths[(paths["metric"] == names[0]) & paths["contrast"].isin(first["contrast"])]
    cards = path_cards(own, plan, run.info) or [dots_card(first, plan, run.info)]
    unit = words.count(int(rows["n"].max()), plan.unit if not plan.draws else "replication")
    setting = f"Over {words.duration(plan.until - plan.at)}, with 95% intervals from {unit}."
    if plan.at:
        setting = f"Changed {words.moment(plan.at)}. {setting}"
    if (more := last["contrast"].nunique() - rows["contrast"].nunique()) > 0:
        setting += f" {words.count(more, 'more row')} below."
    if is_one and (change := _change(plan, rows["contrast"].iloc[0], run.info)):
        said = change
    if plan.objective:
        said, setting = f"Seeking {choices.aim(plan.objective)}", choices.verdict(folder, ranked)[1]
    key = cards[0].key if not is_one else ()
    return Opening(place_of(run), said, setting, findings, cards[0].cards[0], key)


def _first(folder: StudyFolder, last: pd.DataFrame, info: RunInfo) -> list[str]:
    """The objective, a study's own few measures, the leading metrics, and then the rest."""
    plan, names = folder.plan, [str(name) for name in last["metric"].unique()]
    measures = [name for name in names if quantity(name, info).kind == "measure"]
    leads = [n for n in names if n in info.metric_definitions and info.metric_definitions[n].leads]
    goal = [plan.objective.metric] if plan.objective else []
    order = [*goal, *measures * (len(measures) <= _MOST_LEADING), *leads, *measures, *names]
    found = [name for name in dict.fromkeys(order) if name in names]
    moved = {*last["metric"][last["estimate"] != 0]}
    return [name for name in found if name in moved] or found


def _findings(
    folder: StudyFolder, rows: pd.DataFrame, info: RunInfo, *, by_metric: bool
) -> Iterator[Finding]:
    plan, found = folder.plan, []
    for role in info.roles.multipliers if by_metric else ():
        ratios = multipliers(folder, role.total, role.per)
        for row in ratios[ratios["contrast"].isin(rows["contrast"])].itertuples():
            plain = Quantity("Multiplier", "", "measure", False, "")
            found.append(
                _finding(plain.title, multiplier_text(role.total, role.per), plain, row, False)
            )
    means = {(row.contrast, row.metric): row for row in _means(folder, rows, info).itertuples()}
    for row in rows.itertuples():
        shown = quantity(str(row.metric), info, plan.study)
        mean = means.get((row.contrast, row.metric))
        period = "mean since the change" if mean and plan.at else "mean over the run"
        period = period if mean else shown.period(plan.at, plan.until)
        period = period or "at the end" * bool(row.has_path)
        is_difference = len(plan.contrasts[str(row.contrast)]) > 1
        title, detail = shown.title, period
        if not by_metric:  # the first row says what all of them measure
            title, detail = str(row.contrast), "" if found else f"{title}, {period}".strip(", ")
        found.append(_finding(title, detail, shown, mean or row, is_difference))
    yield from found[: MOST_FINDINGS if by_metric else None]


def _finding(title: str, detail: str, shown: Quantity, row: Any, is_difference: bool) -> Finding:
    places = shown.places(row.estimate, row.low, row.high)
    span = shown.between(row.low, row.high, places) or ("tied" if row.note == TIED else "")
    if "range_low" in row._fields and row.range_low < row.range_high:
        wider = shown.between(row.range_low, row.range_high, places)
        span = span if wider == span else f"luck {span}; assumptions {wider}"
    value = shown.text(row.estimate, places, difference=is_difference)
    return Finding(title, value, span or "no interval", detail)


def _change(plan: Plan, contrast: str, info: RunInfo) -> str:
    """How the one arm of a pair differs from the other, if it only adds to it."""
    if sorted((weights := plan.contrasts[contrast]).values()) != [-1, 1]:
        return ""
    other, arm = (plan.arms[name] for name in sorted(weights, key=weights.__getitem__))
    if not ({*other.do} <= {*arm.do} and other.series == arm.series):
        return ""
    ours, theirs = plan.params | arm.params, plan.params | other.params
    info = info.model_copy(
        update={"params": {k: v for k, v in ours.items() if k not in plan.drawn_from}}
    )
    earlier = [*changes.texts_of(plan.history), *other.series, *other.do]
    texts = [
        changes.setting(k, v, theirs.get(k), info) for k, v in ours.items() if theirs.get(k) != v
    ]
    texts += [changes.describe(x, plan.at, info, earlier) for x in arm.do if x not in other.do]
    return listed(texts)
