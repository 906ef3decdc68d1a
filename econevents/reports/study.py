"""A study as one HTML file, made from its folder's data alone."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from econevents.analysis.contrasts import estimate_study, headline, is_last, is_level, is_quadratic
from econevents.analysis.groups import COUNTS
from econevents.analysis.outcomes import WHOLE
from econevents.engine.files import write_file
from econevents.reports import caveats, style, words
from econevents.reports.answers import leading, study_opening
from econevents.reports.arms import agents_of
from econevents.reports.assumptions import assumption_sections
from econevents.reports.blocks import Card, Cell, Plate, Section, Table, embedded
from econevents.reports.choices import choice_sections
from econevents.reports.curves import curve_sections
from econevents.reports.effects import MOST_LINES, group_cards, path_cards
from econevents.reports.matrix import matrix_sections
from econevents.reports.page import render
from econevents.reports.plots import RANGE_KEY, TIE_KEY
from econevents.reports.positions import on_map, stored_map
from econevents.reports.regions import region_section
from econevents.reports.traces import RULE, Trail
from econevents.reports.units import Quantity, quantity
from econevents.reports.words import MISSING, heading, number
from econevents.reports.zones import zone_sections
from econevents.runs.reading import Run, RunInfo
from econevents.runs.seals import stamped
from econevents.runs.studies import Plan, StudyFolder, is_noise_floor

log = logging.getLogger("econevents")

_MOST_ACROSS = 4


@style.own_settings()
def write_study_report(folder: StudyFolder, table: pd.DataFrame | None = None) -> Path:
    with words.dated(folder.start_date):
        return _write(folder, table)


def _write(folder: StudyFolder, table: pd.DataFrame | None) -> Path:
    plan, statuses = folder.plan, folder.statuses()
    table = estimate_study(folder) if table is None else table
    sections = [
        *(_results(folder, table) if folder.used() else ()),
        Section("The plan and the runs", "Written before the first run.", _plan(plan, statuses)),
    ]
    settings = [plan.params | arm.params for arm in plan.arms.values()]
    models = {"a stand-in" if each.get("stand_in") else each.get("model") for each in settings}
    page = render(
        "study.html",
        plan=plan,
        opening=study_opening(folder, table),
        caveats=folder.caveats,
        outdated=_is_outdated(folder.path / "effects.csv"),
        planned=len(statuses),
        used=int((statuses["status"] == "used").sum()),
        agents=", ".join(sorted(model or "rules" for model in models)),
        sections=[section for section in sections if section.blocks],
    )
    write_file(folder.path / "report.html", stamped(page, plan.hash))
    return folder.path / "report.html"


def _results(folder: StudyFolder, table: pd.DataFrame) -> Iterator[Section]:
    plan, info = folder.plan, folder.first_run().info
    level, last, whole = is_level(table, plan), is_last(table), table["group"] == WHOLE
    unit = "seeds, each another economy" if plan.seeds > 1 else "futures of one economy"
    unit += ", which cover luck alone" * bool(plan.draws)
    fitted = is_quadratic(table, plan)
    levels, by_group = table[level & last & whole & ~fitted], table[~level & last & ~whole]
    effects = table[~level & last & whole]
    leads = leading(folder, effects)
    effects = effects.sort_values("metric", key=lambda names: ~names.isin(leads), kind="stable")
    yield from choice_sections(folder)
    yield from assumption_sections(folder, effects, leads)
    yield from curve_sections(folder, levels, _coefficients(table[fitted]))
    yield Section(
        "Effects",
        f"At the end, with 95% intervals over {unit}. Holm's adjustment covers all of these "
        "rows. Metrics that are totals count from the fork. Every figure is in effects.csv.",
        list(_effects(effects, plan, info)),
    )
    yield Section("Exits and entries", caveats.ATTRITION, _attrition(table[~level & last]))
    paths = headline(table, plan)
    paths = paths[paths["metric"].isin(paths["metric"][paths["estimate"] != 0])]
    paths = paths.sort_values("metric", key=lambda names: ~names.isin(leads), kind="stable")
    yield Section(
        "Over time",
        f"With 95% intervals, for {MOST_LINES} contrasts at most. {TIE_KEY}"
        + f" {RANGE_KEY}" * bool(plan.draws),
        path_cards(paths, plan, info),
    )
    yield from zone_sections(folder, by_group)
    yield Section(
        "By group",
        "Mean effects on agents, grouped as they were before the change.",
        [*group_cards(by_group, plan, info), *_effects(by_group, plan, info)],
    )
    yield Section(
        "Each arm",
        "At the end. Agents' outcomes are means over each arm's own survivors, so read "
        "differences from “Effects”.",
        _levels(levels, plan, info),
    )
    yield from matrix_sections(folder)
    yield from _region(folder)
    yield from _trail(folder)


def _is_outdated(effects: Path) -> bool:
    return effects.is_file() and b",note," not in effects.read_bytes().partition(b"\n")[0]


def _estimate(row: Any, scale: int = 1, *, signed: bool = False) -> Cell:
    return _interval(
        *(scale * x for x in (row.estimate, row.low, row.high)), n=row.n, signed=signed
    )


def _interval(*figures: float, n: int, signed: bool = False) -> Cell:
    value, low, high = figures
    if not math.isfinite(value):
        return Cell(MISSING)
    places = words.decimals(figures)
    span = words.between(low, high, places) or "tied" * (n > 1)
    return Cell(number(value, places, signed=signed), span)


def _effects(table: pd.DataFrame, plan: Plan, info: RunInfo) -> Iterator[Table]:
    is_drawn = "range_low" in table
    columns = ["Outcome", "Difference", *["Range"] * is_drawn, "Ratio", "p", "Holm"]
    columns += [*["Permutation"] * (not is_drawn), "Cliff's δ", "n"]
    for contrast, rows in table.groupby("contrast", sort=False):
        moved, unmoved = caveats.apart_from_zeros(rows, info)
        cells: list[list[Cell | str]] = [
            [
                _outcome(each, shown, plan),
                _estimate(each, shown.scale, signed=True),
                *([shown.between(each.range_low, each.range_high) or MISSING] if is_drawn else []),
                _interval(each.ratio, each.ratio_low, each.ratio_high, n=each.n),
                *map(words.p_value, (each.p, each.p_adjusted)),
                *([] if is_drawn else [words.p_value(each.p_permutation)]),
                number(each.cliffs_delta, 2),
                f"{each.n:,}",
            ]
            for each in _rows(moved)
            for shown in [quantity(each.metric, info, plan.study)]
        ]
        yield Table(str(contrast), columns, cells, " ".join([*unmoved, *caveats.notes(rows)]))


def _outcome(row: Any, shown: Quantity, plan: Plan) -> Cell:
    details = [row.group] * (row.group != WHOLE)
    details += [shown.unit(of_difference=True), shown.period(plan.at, plan.until)]
    details += [f"{caveats.count(row.unmatched)} unmatched"] * bool(row.unmatched > 0)
    return Cell(shown.title, ", ".join(filter(None, details)))


def _attrition(table: pd.DataFrame) -> list[Table]:
    tables = []
    for contrast, rows in caveats.with_attrition(table).groupby("contrast", sort=False):
        cells: list[list[Cell | str]] = [
            [
                Cell(heading(each.metric), "" if each.group == WHOLE else each.group),
                *(caveats.count(getattr(each, name)) for name in COUNTS),
            ]
            for each in _rows(rows)
        ]
        tables.append(Table(str(contrast), ["Outcome", *caveats.HEADINGS], cells))
    return tables


def _coefficients(table: pd.DataFrame) -> list[Table]:
    rows = [
        [r.contrast, r.metric, _estimate(r), *map(words.p_value, (r.p, r.p_adjusted)), f"{r.n:,}"]
        for r in _rows(table)
    ]
    columns, note = ["Arm", "Term", "Estimate", "p", "Holm", "n"], " ".join(caveats.notes(table))
    return [Table("", columns, rows, note, text_columns=2)] if rows else []


def _rows(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


def _levels(table: pd.DataFrame, plan: Plan, info: RunInfo) -> list[Table]:
    """Arms across or metrics across, whichever are fewer, and no more than a page can hold."""
    shown = {name: quantity(name, info, plan.study) for name in table["metric"].unique()}
    found, most = {}, table["n"].max()
    for row in _rows(table):
        cell = _estimate(row, shown[row.metric].scale)
        fewer = f" (n = {row.n:,})" * bool(row.n < most)
        found[row.metric, row.contrast] = Cell(cell.text, (cell.detail + fewer).strip())
    arms, tables = list(table["contrast"].unique()), []
    titles = {name: Cell(each.title, each.unit()) for name, each in shown.items()}
    is_turned = len(arms) > len(shown)
    across = list(shown) if is_turned else arms
    for part in (across[at : at + _MOST_ACROSS] for at in range(0, len(across), _MOST_ACROSS)):
        if is_turned:
            columns = [", ".join(filter(None, [shown[m].title, shown[m].unit()])) for m in part]
            rows = [[arm, *(found.get((m, arm), MISSING) for m in part)] for arm in arms]
        else:
            columns = part
            rows = [[titles[m], *(found.get((m, arm), MISSING) for arm in part)] for m in shown]
        note = f"n = {most:,}" + ", unless a cell says fewer" * bool(table["n"].min() < most) + "."
        tables.append(Table("", ["Arm" if is_turned else "Outcome", *columns], rows, note))
    return tables


def _region(folder: StudyFolder) -> Iterator[Section]:
    arm = [*folder.plan.arms][:2][-1]
    for first in filter(folder.plan.is_whole, folder.used()[:1]):
        if section := region_section(folder.run(first, arm), f"The first replication of {arm}. "):
            yield section


def _trail(folder: StudyFolder) -> list[Section]:
    kind, used = folder.plan.follow, folder.used()
    if not (kind and used and folder.plan.is_whole(used[0])):
        return []
    for arm in reversed(folder.plan.arms):
        run = folder.run(used[0], arm)
        if not is_noise_floor(arm) and (run.table("transactions")["kind"] == kind).any():
            lead = f"Payments of the kind “{kind}”, in the first replication of {arm}. {RULE}"
            return [Section("Follow the money", lead, list(_trail_plates(run, kind)))]
    log.warning("No arm has a payment of the kind %r to follow.", kind)
    return []


def _trail_plates(run: Run, kind: str) -> Iterator[Plate]:
    trail = Trail(run, kind)
    yield Plate(Card("Who held it, and how it moved", embedded(trail.plot())))
    if (town := stored_map(run)) and len(on_map(agents_of(run), run.roles, town)):
        left = trail.flows[trail.flows["left"]].head(8)
        rows = [[r.kind, number(r.amount, 0), number(r.hands, 1)] for r in _rows(left)]
        caption = "Blue: held at the end. Red: paid out of town from here."
        card = Card("On the map", embedded(trail.map(), "webp"), caption=caption)
        yield Plate(card, [Table("How it left", ["As", "Amount", "Hands"], rows)])


def _plan(plan: Plan, statuses: pd.DataFrame) -> list[Table]:
    arms = [
        [
            name + " (control)" * (name == plan.control),
            ", ".join(f"{key}={value}" for key, value in arm.params.items()) or MISSING,
            ", ".join([*arm.do, *["other luck"] * bool(arm.luck)]) or MISSING,
        ]
        for name, arm in plan.arms.items()
    ]
    floors = "".join(
        f" A replication is excluded if any arm has {k} below {v:g}."
        for k, v in plan.floors.items()
    )
    note = f"{words.count(plan.seeds, 'seed')} of {words.count(plan.futures, 'future')}"
    note += f", for each of {len(plan.draws)} draws" * bool(plan.draws) + f".{floors}"
    if past := [text for fork in plan.history for text in fork["interventions"]]:
        note += f" All arms also have {', '.join(past)}."
    columns = ["Arm", "From the build", f"Changed {words.moment(plan.at)}"]
    tables = [Table("Arms", columns, arms, note, text_columns=3)]
    if len(others := statuses[statuses["status"] != "used"]):
        rows = [[str(cell) for cell in row[:4]] for row in others.itertuples(index=False)]
        tables.append(
            Table("Not used", ["Seed", "Future", "Status", "Reason"], rows, text_columns=4)
        )
    return tables
