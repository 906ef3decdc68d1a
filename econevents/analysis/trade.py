"""Sales and prices, by seller and item."""

import pandas as pd

from econevents.analysis.sources import NoTableError, Source, by_period
from econevents.engine.times import Time
from econevents.runs.conventions import SELLER_COLUMN
from econevents.runs.reading import joined

_OFFER = [SELLER_COLUMN, "item"]


def purchases(source: Source) -> pd.DataFrame:
    """A row for each item sold: `time`, the seller, `item`, `quantity`, `buyer` and `amount`."""

    def make() -> pd.DataFrame:
        kinds = dict.fromkeys((role.paid, role.goods) for role in source.roles.sellers)
        return joined(
            [_goods(source, *each) if each[1] else _services(source, each[0]) for each in kinds]
        )

    return source.keep("purchases", make)


def _payments(source: Source, kinds: tuple[str, ...]) -> pd.DataFrame:
    legs = source.table(
        "transactions", time=int, posting=int, payer=str, payee=str, amount=int, kind=str
    )
    return legs[legs["kind"].isin(kinds)]


def _services(source: Source, kinds: tuple[str, ...]) -> pd.DataFrame:
    """With no goods to name it, each payment buys one of its own kind."""
    paid = _payments(source, kinds)
    return paid[["time", "amount"]].assign(
        item=paid["kind"],
        quantity=1,
        buyer=_owners(source, "accounts", paid["payer"]),
        **{SELLER_COLUMN: _owners(source, "accounts", paid["payee"])},
    )


def _goods(source: Source, payments: tuple[str, ...], kinds: tuple[str, ...]) -> pd.DataFrame:
    goods = source.table(
        "goods", time=int, posting=int, giver=str, quantity=int, kind=str, good=str
    )
    sold = goods[goods["kind"].isin(kinds)].rename(columns={"good": "item"})
    if sold.empty:  # so an economy without shops is spared reading its ledger
        return sold.assign(buyer="", amount=0, **{SELLER_COLUMN: ""})
    paid = _payments(source, payments)
    if paid.empty:
        _require_free(source, sold, payments)
    # A posting may sell several items. Its payments follow their order, and the last item takes
    # any that are left over, so that revenue always adds up to the ledger's.
    sold = sold.assign(leg=sold.groupby("posting").cumcount())
    last = paid["posting"].map(sold.groupby("posting")["leg"].max()).fillna(0).astype(int)
    paid = paid.assign(leg=paid.groupby("posting").cumcount().clip(upper=last))
    amounts = paid.groupby(["posting", "leg"], as_index=False)["amount"].sum()
    rows = sold.merge(amounts, "left", ["posting", "leg"])
    first = paid.drop_duplicates("posting").set_index("posting")
    payers, payees = (rows["posting"].map(first[side]) for side in ("payer", "payee"))
    # Goods may come straight from a wholesaler, so whoever is paid is the seller.
    givers, paid_to = _owners(source, "stocks", rows["giver"]), _owners(source, "accounts", payees)
    return rows[["time", "item", "quantity"]].assign(
        **{SELLER_COLUMN: paid_to.where(payees.notna() & (paid_to != payees), givers)},
        buyer=_owners(source, "accounts", payers),
        amount=rows["amount"].fillna(0).astype(int),
    )


def _require_free(source: Source, sold: pd.DataFrame, payments: tuple[str, ...]) -> None:
    """Goods that were paid for under another name must not show a revenue of 0."""
    legs = source.table("transactions", posting=int, kind=str)
    if others := sorted(legs["kind"][legs["posting"].isin(sold["posting"])].unique()):
        raise NoTableError(
            f"Goods were sold for payments of the kinds {others}, but sales are taken to be "
            f"{list(payments)}. Say which they are, with ee.roles.sellers(…, paid=…)."
        )


def _owners(source: Source, table: str, accounts: pd.Series) -> pd.Series:
    books = source.table(table, account=str, owner=str).dropna().drop_duplicates("account")
    owners = accounts.map(books.set_index("account")["owner"])
    return accounts if owners.isna().all() else owners.fillna(accounts)


def sales(source: Source, every: Time) -> pd.DataFrame:
    rows = by_period(purchases(source), every)
    sums = rows.groupby(["time", *_OFFER])[["quantity", "amount"]].sum()
    offers = rows[_OFFER].drop_duplicates().sort_values(_OFFER)
    times = pd.DataFrame({"time": source.periods(rows["time"], every, len(offers))})
    grid = pd.MultiIndex.from_frame(times.merge(offers, "cross"))
    table = sums.reindex(grid, fill_value=0).reset_index()
    return table.assign(revenue=table["amount"] / source.minor_units).drop(columns="amount")


def prices(source: Source) -> pd.DataFrame:
    rows = source.played("prices", time=int, seller=str, item=str, price=float)
    rows = rows.rename(columns={"seller": SELLER_COLUMN})
    # Of several prices set in one second, only the last was ever on offer for any time.
    rows = rows.drop_duplicates(["time", *_OFFER], keep="last").reset_index(drop=True)
    first = rows.groupby(_OFFER)["price"].transform("first")
    return rows.assign(
        price=rows["price"] / source.minor_units, relative=rows["price"] / first.where(first > 0)
    )
