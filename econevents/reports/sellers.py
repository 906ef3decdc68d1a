"""The report's section on the map: revenue by seller, and how two runs differ in it."""

import pandas as pd

from econevents.geography.maps import Map
from econevents.reports import style, words
from econevents.reports.arms import Control, agents_of, numbers
from econevents.reports.blocks import Card, Cell, Plate, Section, Table, embedded
from econevents.reports.maps import plot_gains, plot_town
from econevents.reports.positions import playing, sellers_on_map, stored_map
from econevents.reports.words import heading, number, several
from econevents.runs.reading import Run
from econevents.runs.roles import Roles

_LISTED = 6


def seller_noun(roles: Roles) -> str:
    """Their class, if they have only one."""
    nouns = {role.kinds[0].replace("_", " ") for role in roles.sellers if role.kinds}
    return nouns.pop() if len(nouns) == 1 else "seller"


def map_section(run: Run, control: Control | None) -> Section | None:
    if (town := stored_map(run)) is None:
        return None
    unit, roles = words.money_unit(run.info), run.roles
    noun = seller_noun(roles)
    lead = f"Map: {town.name}. {town.attribution}."
    if town.fictional:
        lead = f"This map is fictional: the streets and places of “{town.name}” are invented."
    for role in roles.social_accounts:
        if role.per and (share := run.info.params[role.per]) != 1:
            lead += f" It shows, and its tables add up, only the {share:.0%} that are simulated."
    ours = _with_revenue(agents_of(run), roles, town, run)
    plates = [_revenue(town, ours, noun, unit)]
    if control is not None and control.agents is not None and len(ours):
        theirs = _with_revenue(control.agents, roles, town, None)
        stated = _with_revenue(agents_of(run), roles, town, None)
        plates += _difference(town, stated, theirs, control.name, noun, unit)
    return Section("The map", lead, plates)


def _with_revenue(agents: pd.DataFrame, roles: Roles, town: Map, run: Run | None) -> pd.DataFrame:
    """By a seller's outcome, or else by the ledger of `run`."""
    sites = sellers_on_map(agents, roles, town).assign(revenue=float("nan"))
    for role in roles.sellers:
        own = playing(agents, role)
        if role.outcome:
            sites["revenue"] = sites["revenue"].fillna(numbers(own, role.outcome))
        elif run:
            takings = _takings(run, role.paid).reindex(own.index, fill_value=0)
            sites["revenue"] = sites["revenue"].fillna(takings)
    return sites.dropna()


def _takings(run: Run, kinds: tuple[str, ...]) -> pd.Series:
    legs, accounts = run.table("transactions"), run.table("accounts").drop_duplicates("account")
    paid = legs[legs["kind"].isin(kinds)]
    owners = paid["payee"].map(accounts.set_index("account")["owner"])
    return paid["amount"].groupby(owners).sum() / run.info.minor_units


def _revenue(town: Map, sellers: pd.DataFrame, noun: str, unit: str) -> Plate:
    totals = sellers.groupby("category")["revenue"].agg(["size", "sum"])
    totals = totals.sort_values("sum", ascending=False, kind="stable")
    # By name, so that a category has the same colour in a fork's report as in its parent's.
    colours = dict(zip(sorted(totals.index[: len(style.PALETTE)]), style.PALETTE, strict=False))
    points = sellers.assign(
        amount=sellers["revenue"],
        colour=[colours.get(name, style.GREY) for name in sellers["category"]],
    )
    image = embedded(plot_town(town, points), "webp")
    if sellers.empty:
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
    columns = ["Category", heading(several(noun)), "Revenue"]
    tables = [Table("By category" if len(categories) > 1 else "In all", columns, categories)]
    caption = f"A disc's area is in proportion to the {noun}'s revenue over the whole run."
    if idle := int((sellers["revenue"] <= 0).sum()):
        caption += f" Crosses mark the {idle:,} of {len(sellers):,} that sold nothing."
    if idle < len(sellers):
        largest = sellers[sellers["revenue"] > 0].nlargest(_LISTED, "revenue")
        tables.append(_listing("The largest", [noun, "Revenue"], largest, "revenue"))
    return Plate(Card(f"Revenue by {noun}", image, unit, caption), tables)


def _difference(
    town: Map, ours: pd.DataFrame, theirs: pd.DataFrame, other: str, noun: str, unit: str
) -> list[Plate]:
    # One that opened in one run only sold nothing in the other.
    gains = ours["revenue"].sub(theirs["revenue"], fill_value=0)
    sellers = ours.combine_first(theirs).assign(gain=gains)
    if not sellers["gain"].any():
        return []
    gainers, losers = sellers[sellers["gain"] > 0], sellers[sellers["gain"] < 0]
    tables = [
        _listing(title, [noun, "Difference"], rows, "gain")
        for title, rows in (
            ("Gained most", gainers.nlargest(_LISTED, "gain")),
            ("Lost most", losers.nsmallest(_LISTED, "gain")),
        )
        if len(rows)
    ]
    caption = (
        f"This run less the {other}. Of {words.count(len(sellers), noun)}, "
        f"{len(gainers):,} sold more (blue) and {len(losers):,} sold less (red)."
    )
    image = embedded(plot_gains(town, sellers, ""), "webp")
    return [Plate(Card("Difference in revenue", image, unit, caption), tables)]


def _listing(title: str, labels: list[str], sellers: pd.DataFrame, column: str) -> Table:
    places = words.decimals(sellers[column])
    rows: list[list[Cell | str]] = [
        [Cell(name, category), number(value, places, signed=column == "gain")]
        for name, category, value in sellers[["name", "category", column]].to_numpy()
    ]
    return Table(title, [*map(heading, labels)], rows)
