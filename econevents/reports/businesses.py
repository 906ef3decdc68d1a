"""The report's section on the map: revenue by business, and how two runs differ in it."""

import pandas as pd

from econevents.geography.maps import Map
from econevents.reports import style, words
from econevents.reports.arms import Control, agents_of, numbers
from econevents.reports.attributes import businesses
from econevents.reports.blocks import Card, Cell, Plate, Section, Table, embedded
from econevents.reports.maps import plot_gains, plot_town, stored_map
from econevents.reports.words import heading, number
from econevents.runs.reading import Run

_LISTED = 6


def map_section(run: Run, control: Control | None) -> Section | None:
    if (town := stored_map(run)) is None:
        return None
    unit = words.money_unit(run.info)
    lead = f"Map: {town.name}. {town.attribution}."
    if town.fictional:
        lead = f"This map is fictional: the streets and businesses of “{town.name}” are invented."
    ours = _businesses(agents_of(run))
    plates = [_revenue(town, ours, unit)]
    if control is not None and control.agents is not None and len(ours):
        plates += _difference(town, ours, _businesses(control.agents), control.name, unit)
    return Section("The map", lead, plates)


def _businesses(agents: pd.DataFrame) -> pd.DataFrame:
    return businesses(agents).assign(sales=numbers(agents, "sales")).dropna()


def _revenue(town: Map, firms: pd.DataFrame, unit: str) -> Plate:
    totals = firms.groupby("category")["sales"].agg(["size", "sum"])
    totals = totals.sort_values("sum", ascending=False, kind="stable")
    # By name, so that a category has the same colour in a fork's report as in its parent's.
    colours = dict(zip(sorted(totals.index[: len(style.PALETTE)]), style.PALETTE, strict=False))
    points = firms.assign(
        amount=firms["sales"], colour=[colours.get(name, style.GREY) for name in firms["category"]]
    )
    image = embedded(plot_town(town, points), "webp")
    if firms.empty:
        return Plate(Card("Streets and water", image))
    places = words.decimals(totals["sum"])
    categories: list[list[Cell | str]] = [
        [
            Cell(heading(name), colour=colours.get(name, style.GREY)),
            f"{size:,}",
            number(total, places),
        ]
        for name, size, total in zip(totals.index, totals["size"], totals["sum"], strict=True)
    ]
    tables = [Table("By category", ["Category", "Businesses", "Revenue"], categories)]
    caption = "A disc's area is in proportion to the business's revenue over the whole run."
    if idle := int((firms["sales"] <= 0).sum()):
        caption += f" Crosses mark the {idle:,} of {len(firms):,} that sold nothing."
    if idle < len(firms):
        largest = firms[firms["sales"] > 0].nlargest(_LISTED, "sales")
        tables.append(_listing("The largest", "Revenue", largest, "sales"))
    return Plate(Card("Revenue by business", image, unit, caption), tables)


def _difference(
    town: Map, ours: pd.DataFrame, theirs: pd.DataFrame, other: str, unit: str
) -> list[Plate]:
    # A business that opened in one run only sold nothing in the other.
    firms = ours.combine_first(theirs).assign(gain=ours["sales"].sub(theirs["sales"], fill_value=0))
    if not firms["gain"].any():
        return []
    gainers, losers = firms[firms["gain"] > 0], firms[firms["gain"] < 0]
    tables = [
        _listing(title, "Difference", rows, "gain")
        for title, rows in (
            ("Gained most", gainers.nlargest(_LISTED, "gain")),
            ("Lost most", losers.nsmallest(_LISTED, "gain")),
        )
        if len(rows)
    ]
    caption = (
        f"This run less the {other}. Of {words.count(len(firms), 'business', 'businesses')}, "
        f"{len(gainers):,} sold more (blue) and {len(losers):,} sold less (red)."
    )
    image = embedded(plot_gains(town, firms, ""), "webp")
    return [Plate(Card("Difference in revenue", image, unit, caption), tables)]


def _listing(title: str, label: str, firms: pd.DataFrame, column: str) -> Table:
    places = words.decimals(firms[column])
    rows: list[list[Cell | str]] = [
        [Cell(name, category), number(value, places, signed=column == "gain")]
        for name, category, value in firms[["name", "category", column]].to_numpy()
    ]
    return Table(title, ["Business", label], rows)
