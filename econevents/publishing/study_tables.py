"""A study's tables. Names and units come from the recipe, so a rebuilt study is shown alike."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from econevents.analysis.assumptions import driver_table
from econevents.analysis.contrasts import (
    estimate_study,
    headline,
    is_last,
    is_level,
    is_quadratic,
    mean_effects,
    multipliers,
)
from econevents.analysis.estimates import EXACT
from econevents.analysis.outcomes import WHOLE
from econevents.analysis.rankings import ranking
from econevents.publishing.disclosure import publishable
from econevents.publishing.exhibits import Row, Table, stored_unit
from econevents.publishing.recipes import PackageRecipe
from econevents.reports import caveats, changes, choices, words
from econevents.reports.assumptions import meaning, sign_text
from econevents.reports.blocks import Cell
from econevents.reports.opening import multiplier_text
from econevents.reports.units import Quantity, quantity
from econevents.runs.reading import with_dates
from econevents.runs.studies import StudyFolder

_MULTIPLIER = Quantity("Multiplier", "", "measure", False, "")
_RATIO = "(multiplier)"  # which no metric can be called
_FIRST = ["contrast", "metric", "title", "unit", "period", "group"]
_OF_PATHS = ["contrast", "metric", "unit", "time", "estimate", "low", "high", "n"]


class StudyResults:
    """The estimates that may be published, and what they are called."""

    def __init__(self, folder: StudyFolder, recipe: PackageRecipe) -> None:
        self.folder, self.recipe, self.plan, self.info = folder, recipe, folder.plan, recipe.run
        table = publishable(estimate_study(folder), recipe)
        self.all = table.drop(columns=["date", "caveat"], errors="ignore")
        self.last = self.all[is_last(self.all)]
        self.leading = [name for name in recipe.leading if name in {*table["metric"]}]

    def quantity(self, metric: str) -> Quantity:
        return quantity(metric, self.info, self.plan.study)

    def unit(self, metric: str) -> str:
        return stored_unit(metric, self.info, self.plan.study)

    def is_difference(self, contrast: str) -> bool:
        return len(self.plan.contrasts[contrast]) > 1

    def period(self, metric: str, time: int) -> str:
        """What a last reading covers. A metric may have none as late as the end."""
        shown = self.quantity(metric)
        if shown.kind == "level" and time < self.plan.until:
            return f"last read {words.moment(time)}"
        return shown.period(self.plan.at, time)

    def named(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With each row's title, unit and period."""
        names, ends = rows["metric"].unique(), self.last.groupby("metric")["time"].max()
        described = {
            "title": {name: self.quantity(name).title for name in names},
            "unit": {name: self.unit(name) for name in names},
            "period": {x: self.period(x, int(ends.get(x, self.plan.until))) for x in names},
        }
        rows = rows.assign(**{key: rows["metric"].map(each) for key, each in described.items()})
        first = [name for name in _FIRST if name in rows]
        return rows[[*first, *rows.columns.drop(first)]]

    def main(self) -> pd.DataFrame:
        """The leading metrics at the end, their means since the fork, and any multipliers."""
        rows = headline(self.last, self.plan)
        rows = rows[rows["metric"].isin(self.leading)]
        levels = [name for name in self.leading if self.quantity(name).kind == "level"]
        means = self.named(mean_effects(self.folder, levels).dropna(subset="estimate"))
        means = means.merge(rows[["contrast", "metric"]])
        period = "mean since the change" if self.plan.at else "mean over the run"
        parts = [self.named(rows), means.assign(period=period)]
        for role in self.info.roles.multipliers:
            ratios = self.named(multipliers(self.folder, role.total, role.per))
            text = multiplier_text(role.total, role.per)
            own = {"metric": _RATIO, "title": _MULTIPLIER.title, "unit": "ratio", "period": text}
            parts.append(ratios.assign(**own, control=float("nan"), treated=float("nan")))
        table = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
        order = {"contrast": [*self.plan.contrasts], "metric": [*self.leading, _RATIO]}
        return table.sort_values([*order], key=lambda each: each.map(order[str(each.name)].index))


def study_tables(results: StudyResults) -> Iterator[Table]:
    """Those that this study has rows for: first the printed ones, and then the long data."""
    plan, last = results.plan, results.named(results.last)
    level, whole, fitted = is_level(last, plan), last["group"] == WHOLE, is_quadratic(last, plan)
    yield _estimates(results, "main", "Main results", results.main())
    yield _arms(results)
    if plan.objective:
        yield from _choice(results)
    if plan.draws:
        yield _drivers(results)
    yield _estimates(results, "effects", "Effects on every outcome", last[~level & whole])
    yield _estimates(results, "groups", "Effects by group", last[~level & ~whole])
    yield _estimates(results, "levels", "Outcomes in each arm", last[level & whole & ~fitted])
    title = "The quadratic y = a·x² + b·x + c, with errors clustered by run"
    yield _estimates(results, "quadratic", title, last.assign(title=last["metric"])[fitted])
    yield from _data(results)


def _panels(rows: pd.DataFrame, row: Callable[[Any], Row]) -> dict[str, list[Row]]:
    groups = rows.groupby("contrast", sort=False)
    return {str(name): [*map(row, own.itertuples())] for name, own in groups}


def _interval(shown: Quantity, low: float, high: float, places: int) -> str:
    ends = ", ".join(shown.number(each, places) for each in (low, high))
    return f"[{ends}]" if pd.notna(low) else ""


def _estimates(results: StudyResults, name: str, title: str, rows: pd.DataFrame) -> Table:
    plan, is_drawn = results.plan, bool(results.plan.draws)
    pairs = [name for name, arms in plan.contrasts.items() if sorted(arms.values()) == [-1, 1]]
    has_control = (rows["contrast"].isin(pairs) & rows["control"].notna()).any()
    are_effects = any(map(results.is_difference, rows["contrast"].unique()))
    is_tested = are_effects or name == "quadratic"
    wanted = {"Control": has_control and not is_drawn, "Estimate": True, "95% interval": True}
    wanted |= {"Range": is_drawn, "Same sign": is_drawn and are_effects}
    wanted |= dict.fromkeys(["p", "Holm p"], is_tested and not is_drawn)
    wanted["n"] = rows["n"].nunique() > 1
    columns = [column for column, is_wanted in wanted.items() if is_wanted]

    def row(each: Any) -> Row:
        shown = _MULTIPLIER if each.metric == _RATIO else results.quantity(each.metric)
        is_difference = results.is_difference(each.contrast)
        places = shown.places(each.estimate, each.low, each.high)
        details = [each.group] * (each.group != WHOLE)
        details += [shown.unit(of_difference=is_difference) or each.unit, each.period]
        details += [f"{caveats.count(each.unmatched)} unmatched"] * bool(each.unmatched > 0)
        control = each.control if each.contrast in pairs else float("nan")
        cells = {
            "Control": shown.number(control) + "%" * (shown.is_share and pd.notna(control)),
            "Estimate": shown.number(each.estimate, places, signed=is_difference),
            "95% interval": _interval(shown, each.low, each.high, places)
            or str(each.note).partition(":")[0],
            "p": words.p_value(each.p),
            "Holm p": words.p_value(each.p_adjusted),
            "n": f"{each.n:,}",
        }
        if is_drawn:
            cells["Range"] = _interval(shown, each.range_low, each.range_high, places)
            cells["Same sign"] = sign_text(each.same_sign)
        return [
            Cell(each.title, ", ".join(filter(None, details))),
            *map(cells.__getitem__, columns),
        ]

    data, note = with_dates(rows, results.info.start_date), _note(results, rows, columns)
    return Table(name, title, data, ["Outcome", *columns], _panels(rows, row), note)


def _note(results: StudyResults, rows: pd.DataFrame, columns: list[str]) -> str:
    plan = results.plan
    count = "n" if "n" in columns else f"{max(rows['n'], default=0):,}"
    units = "seeds, each another economy" if plan.seeds > 1 else "futures of one economy"
    said = [
        f"Means over {count} {units}, with Student's intervals. Arms are paired by their luck.",
        f"They part {words.moment(plan.at)}, and end {words.moment(plan.until)}.",
        meaning(plan) if plan.draws else "The intervals cover luck, and not the assumptions.",
    ]
    if "Holm p" in columns:
        said.append("Holm's adjustment covers all of the study's tests of this kind at that time.")
    if (rows["note"] == EXACT).any():
        said.append("Exact: the same in every replication, by construction.")
    said += caveats.notes(rows) + [caveats.ATTRITION] * bool((rows["unmatched"] > 0).any())
    return " ".join(said)


def _arms(results: StudyResults) -> Table:
    plan, rows = results.plan, []
    params = {k: v for k, v in plan.params.items() if k not in plan.drawn_from}
    for name, arm in (results.recipe.study or plan).arms.items():
        info = results.info.model_copy(update={"params": params | arm.params})
        built = [
            f"{words.label(k, info)}: {changes.value_text(k, v, info)}"
            for k, v in arm.params.items()
        ]
        built += [changes.describe(text, 0, info) for text in arm.series]
        earlier = [*changes.texts_of(plan.history), *arm.series]
        done = [changes.describe(text, plan.at, info, earlier) for text in arm.do]
        done += ["Other luck"] * bool(arm.luck)
        rows.append([name, "; ".join(built), "; ".join(done)])
    labels = {"built_with": "How it differs from the start", "change": "What changes at the fork"}
    note = f"The control is {plan.control}. The change comes {words.moment(plan.at)}."
    if past := changes.texts_of(plan.history):
        described = (changes.describe(x, 0, results.info, past[:n]) for n, x in enumerate(past))
        note += f" All arms also have: {'; '.join(described)}."
    for metric, floor in plan.floors.items():
        note += f" A replication is excluded if any arm ends with {metric} below {floor:g}."
    printed = {"": [[cell or words.MISSING for cell in row] for row in rows]}
    data, columns = (
        pd.DataFrame(rows, columns=["arm", *labels]),
        ["Arm", "From the start", "Change"],
    )
    return Table("arms", "The arms of the study", data, columns, printed, note, 3, labels)


def _choice(results: StudyResults) -> Iterator[Table]:
    folder, goal = results.folder, results.plan.objective
    if goal is None or (ranked := ranking(folder)).empty:
        return
    shown, drawn, rows = results.quantity(goal.metric), bool(folder.plan.draws), list[Row]()
    cost = results.quantity(goal.cost) if goal.cost else None
    each: Any
    for each in ranked.itertuples():
        places = shown.places(each.estimate, each.low, each.high)
        rows.append(
            [
                Cell(each.arm, "" if each.within_budget else "over budget"),
                shown.number(each.estimate, places, signed=True),
                _interval(shown, each.low, each.high, places),
                *([_interval(shown, each.range_low, each.range_high, places)] if drawn else []),
                f"{each.chance_best:.0%}",
                *([cost.text(each.cost)] if cost else []),
            ]
        )
    unit = [
        shown.title,
        shown.unit(of_difference=True),
        shown.period(folder.plan.at, folder.plan.until),
    ]
    note = (
        f"The aim is {choices.aim(goal)}. Effects are against the control "
        f"({', '.join(filter(None, unit))}). {choices.verdict(folder, ranked)[1]} The winner is "
        "flattered by its having won, so quote its effect from the fresh replications."
    )
    note += f" {meaning(folder.plan)}" if drawn else ""
    columns = ["Arm", "Effect", "95% interval", *["Range"] * drawn, "Chance best"]
    columns += ["Cost"] * bool(cost)
    data = ranked.assign(metric=goal.metric, unit=results.unit(goal.metric), group=goal.group)
    labels = {"cost": f"What it adds to {goal.cost} ({results.unit(goal.cost)})"} if cost else {}
    yield Table("ranking", "The arms, ranked", data, columns, {"": rows}, note, labels=labels)
    if (again := folder.confirmation()) and again.used():
        fresh = StudyResults(again, results.recipe)
        title, main = "The winner, on fresh replications", fresh.main()
        own = fresh.last[(fresh.last["metric"] == goal.metric) & ~is_level(fresh.last, again.plan)]
        if goal.group != WHOLE:
            main = pd.concat([fresh.named(own[own["group"] == goal.group]), main])
        yield _estimates(fresh, "confirmation", title, main)


def _drivers(results: StudyResults) -> Table:
    rows = driver_table(results.folder)
    rows = results.named(rows[rows["metric"].isin(results.last["metric"])]).drop(columns="period")

    def row(each: Any) -> Row:
        shown = results.quantity(each.metric)
        places = shown.places(each.at_lowest, each.at_highest)
        return [
            Cell(shown.title, shown.unit(of_difference=True)),
            each.parameter,
            f"{each.share:.0%}",
            *(shown.number(x, places, signed=True) for x in (each.at_lowest, each.at_highest)),
            words.number(each.flips_at),
        ]

    columns = ["Outcome", "Parameter", "Share", "At lowest", "At highest", "Sign flips at"]
    note = (
        "Share is of the variance between draws, beyond what stronger drivers explain. The effect "
        "at the end is given at the parameter's least and greatest draw, with the others at their "
        "means. Parameters that matter only together are not seen."
    )
    title = "The assumptions that drive each effect"
    return Table("assumptions", title, rows, columns, _panels(rows, row), note, 2)


def _data(results: StudyResults) -> Iterator[Table]:
    folder, plan = results.folder, results.plan
    paths = results.named(results.all[results.all["group"] == WHOLE])
    paths = paths[[*_OF_PATHS, *["range_low", "range_high"] * bool(plan.draws)]]
    title = "Each contrast and arm at every reading. Totals count from the fork"
    yield Table("paths", title, with_dates(paths, results.info.start_date))
    readings = folder.readings().merge(results.last[["metric", "group", "time"]].drop_duplicates())
    if results.recipe.private:  # a group that is large on average may be one agent in some seed
        readings = readings[readings["group"] == WHOLE]
    readings = results.named(readings)[
        ["seed", "future", "arm", "metric", "unit", "group", "time", "value"]
    ]
    title = "Each arm's last readings in each replication, for estimators of your own"
    order = ["seed", "future", "arm", "metric", "group"]  # releases have stored them in others
    yield Table("replications", title, readings.sort_values(order))
    digests = pd.DataFrame(
        [
            (*each, arm, run.info.digest)
            for each in plan.replications()
            for arm, run in folder.runs(each).items()
        ],
        columns=["seed", "future", "arm", "digest"],
    )
    yield Table("runs", "Every run, with the hash of its history", folder.statuses().merge(digests))
    if plan.draws:
        draws = pd.DataFrame(plan.draws)
        labels = {str(name): f"{name}, from {plan.drawn_from.get(name)}" for name in draws.columns}
        data = draws if "draw" in draws else draws.rename_axis("draw").reset_index()
        yield Table("draws", "The sets of parameters that were drawn", data, labels=labels)
