"""The report's section on who paid whom, by sector."""

import numpy as np
import pandas as pd

from econevents.reports.blocks import Cell, Section, Table
from econevents.reports.words import decimals, heading, money_unit, number
from econevents.runs.matrix import places
from econevents.runs.reading import Run

_MOST_FLOWS = 24
OUTSIDE = "\N{DAGGER}"


def sector_flows(run: Run) -> pd.DataFrame:
    """`amount`, in the main unit, by `payer`, `payee` and `kind`. Outside sectors are marked."""
    accounts = run.table("accounts")
    label = accounts["sector"].mask(accounts["outside"], accounts["sector"] + OUTSIDE)
    # As numbers, since a crowd has millions of legs. The last is for an account that is not listed.
    sector, labels = pd.factorize(np.append(label.fillna("unknown"), "unknown"), sort=True)
    owner = np.append(pd.factorize(accounts["owner"])[0], -1)
    inside = np.append(~accounts["outside"], False)
    legs = run.table("transactions")
    # The first checkpoint follows the build, which tells its payments from a grant at second 0.
    first = run.marks[0]
    legs = legs.iloc[first.rows["transactions"] :] if first.time == 0 else legs[legs["time"] > 0]
    payer, payee = (places(legs[side], accounts["account"]) for side in ("payer", "payee"))
    # One part may keep the accounts of several outside sectors, and those are not one owner.
    internal = (owner[payer] == owner[payee]) & (owner[payer] >= 0)
    internal &= (inside[payer] & inside[payee]) | (sector[payer] == sector[payee])
    legs = legs[["kind", "amount"]].assign(payer=sector[payer], payee=sector[payee])[~internal]
    flows = legs.groupby(["payer", "payee", "kind"])["amount"].sum() / run.info.minor_units
    rows: pd.DataFrame = flows.sort_values(ascending=False, kind="stable").reset_index()
    return rows.assign(payer=labels[rows["payer"]], payee=labels[rows["payee"]])


def flows_section(run: Run) -> Section | None:
    flows = sector_flows(run)
    if flows.empty:
        return None
    lead = (
        f"All payments in this run, in {money_unit(run.info)}, but for those that set it up and "
        "those between one owner's accounts, such as deposits."
    )
    if any(name.endswith(OUTSIDE) for name in {*flows["payer"], *flows["payee"]}):
        lead += f" {OUTSIDE} marks a sector outside the simulation, which can pay without limit."
    between = flows[flows["payer"] != flows["payee"]]
    tables = [_largest(flows), *([_balances(between)] if len(between) else [])]
    return Section("Flows of money", lead, tables)


def _largest(flows: pd.DataFrame) -> Table:
    pairs = flows.groupby(["payer", "payee"]).agg(
        amount=("amount", "sum"), kinds=("kind", lambda kinds: ", ".join(kinds.head(4)))
    )
    pairs = pairs.sort_values("amount", ascending=False, kind="stable")
    shown, rest = pairs.head(_MOST_FLOWS), pairs["amount"].iloc[_MOST_FLOWS:]
    places, top = decimals(shown["amount"]), shown["amount"].max()
    rows: list[list[Cell | str]] = [
        [heading(payer), Cell(heading(payee), kinds), Cell(number(paid, places), bar=paid / top)]
        for (payer, payee), paid, kinds in zip(
            shown.index, shown["amount"], shown["kinds"], strict=True
        )
    ]
    note = f"Smaller flows come to {number(rest.sum(), places)}." if len(rest) else ""
    return Table("Who paid whom", ["From", "To", "Amount"], rows, note, text_columns=2)


def _balances(flows: pd.DataFrame) -> Table:
    sums = {side: flows.groupby(side)["amount"].sum() for side in ("payee", "payer")}
    sides = pd.DataFrame(sums).fillna(0)
    sides = sides.sort_index(key=lambda names: names.str.endswith(OUTSIDE), kind="stable")
    places = decimals(flows["amount"])
    rows = [
        [
            heading(name),
            number(got, places),
            number(paid, places),
            number(got - paid, places, signed=True),
        ]
        for name, got, paid in zip(sides.index, sides["payee"], sides["payer"], strict=True)
    ]
    note = "Payments within a sector are left out. The last column adds up to zero."
    return Table("Each sector's balance", ["Sector", "Received", "Paid", "Net"], rows, note)
