"""Following money through the ledger.

Money has no serial numbers, so the attribution is a rule: marked money mixes evenly into an
account, and each payment carries the marked share of the balance that it is paid from. Money that
reaches an outside account has left, and is followed no further.
"""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from econevents.engine.errors import unknown


class Traced(NamedTuple):
    holdings: pd.DataFrame
    """By `time` and `owner`: the `sector`, the `amount` held, and its mean `hands`."""
    flows: pd.DataFrame
    """By `payer` and `payee` sector and `kind`: `amount`, mean `hands`, whether it `left`."""
    exits: pd.DataFrame
    """By the `owner` who paid it out of town: the `amount`."""


def trace(legs: pd.DataFrame, accounts: pd.DataFrame, kind: str, times: list[int]) -> Traced:
    """Mark all payments of one kind. Amounts are in the tables' unit, and times in order."""
    if kind not in (kinds := set(legs["kind"].unique())):
        raise unknown("kind of payment", kind, kinds)
    books = accounts.assign(owner=accounts["owner"].fillna(accounts["account"]))
    books = books.set_index("account")
    balance, owner, sector, outside = (
        books[c].to_dict() for c in ("opening", "owner", "sector", "outside")
    )
    # For each account, the marked amount, and that amount times the hands that it has been in.
    marked: defaultdict[object, list[float]] = defaultdict(lambda: [0.0, 0.0])
    flows: defaultdict[tuple[object, ...], list[float]] = defaultdict(lambda: [0.0, 0.0])
    exits: defaultdict[object, float] = defaultdict(float)
    held = []
    columns = legs[["payer", "payee", "amount", "kind"]]
    ends = legs["time"].searchsorted(times)
    for time, (start, end) in zip(times, pairwise([0, *ends]), strict=True):
        for payer, payee, amount, label in columns[start:end].itertuples(index=False, name=None):
            moved = hands = 0.0
            if payer in marked and marked[payer][0] > 0:
                source = marked[payer]
                share = min(1.0, amount / max(balance[payer], source[0]))
                moved, hands = share * source[0], share * source[1]
                source[0], source[1] = source[0] - moved, source[1] - hands
            balance[payer], balance[payee] = balance[payer] - amount, balance[payee] + amount
            moved = amount if label == kind else moved
            if not moved:
                continue
            if owner[payer] != owner[payee]:
                flow = flows[sector[payer], sector[payee], label, outside[payee]]
                flow[0], flow[1], hands = flow[0] + moved, flow[1] + hands, hands + moved
            if outside[payee]:
                exits[owner[payer]] += moved
            else:
                marked[payee][0] += moved
                marked[payee][1] += hands
        held += [(time, owner[a], sector[a], *sums) for a, sums in marked.items() if sums[0] > 0]
    holdings = pd.DataFrame(held, columns=["time", "owner", "sector", "amount", "hands"])
    holdings = holdings.groupby(["time", "owner", "sector"], as_index=False).sum()
    moves = pd.DataFrame(
        [(*key, *sums) for key, sums in flows.items()],
        columns=["payer", "payee", "kind", "left", "amount", "hands"],
    )
    return Traced(
        holdings.assign(hands=holdings["hands"] / holdings["amount"]),
        moves.assign(hands=moves["hands"] / moves["amount"]).sort_values("amount", ascending=False),
        pd.DataFrame(exits.items(), columns=["owner", "amount"]),
    )
