"""What an agent holds at a moment, of money or of goods, and how it came by it."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from econevents.causal.snapshots import unpack
from econevents.engine.blocks import Numbered
from econevents.viewer.folders import Served


class Ledger(NamedTuple):
    """The tables of accounts and of legs, and a leg's columns."""

    register: str
    legs: str
    out: str
    into: str
    amount: str


MONEY = Ledger("accounts", "transactions", "payer", "payee", "amount")
GOODS = Ledger("stocks", "goods", "giver", "taker", "quantity")
_REGISTER = ["account", "good", "opening"]


def holdings(
    run: Served, agent: str, time: int, ledger: Ledger
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each account's `good` and `balance`, and the agent's legs so far.

    A leg has what it brought in as `net`, and the account at its far end as `other`.
    """
    _, _, out, into, amount = ledger
    register = run.rows(ledger.register, among={"owner": [agent]}).reindex(columns=_REGISTER)
    # A run lists its open accounts only when it stops.
    is_listed = any(file.stem == "end" for file in run.table_files(ledger.register))
    saved = [] if is_listed else _saved_accounts(run, agent, ledger)
    known = {name: rest for name, *rest in [*register.to_numpy().tolist(), *(saved or ())]}
    prefix = f"{agent}."
    by_name = not is_listed and all(name.startswith(prefix) for name in known)
    wanted = prefix if by_name else [*known]
    legs = run.rows(ledger.legs, None, time + 1, among={out: wanted, into: wanted})
    legs = legs.reindex(columns=["time", out, into, amount, "kind", "good"])
    for side in (out, into) if by_name else ():
        for name, good in legs.drop_duplicates(side)[[side, "good"]].to_numpy().tolist():
            if name.startswith(prefix):  # all that are opened after the build open empty
                known.setdefault(name, [good, np.nan if saved is None else 0])
    accounts = pd.DataFrame([*known.values()], index=[*known], columns=["good", "opening"])
    gained, lost = (
        legs.groupby(side)[amount].sum().reindex(accounts.index, fill_value=0)
        for side in (into, out)
    )
    receives, pays = legs[into].isin(known), legs[out].isin(known)
    legs = legs.assign(
        net=legs[amount] * (1 * receives - pays),
        other=legs[out].where(receives, legs[into]),
        is_internal=receives & pays,
    )
    return accounts.assign(balance=accounts["opening"] + gained - lost), legs


def _saved_accounts(run: Served, agent: str, ledger: Ledger) -> list[tuple[Any, ...]] | None:
    """The agent's accounts at the last checkpoint, or None if the run has none."""
    paths = (run.root.inside(run.checkpoint_path(mark)) for mark in reversed(run.marks))
    if (path := next((path for path in paths if path.is_file()), None)) is None:
        return None
    by_owner = _accounts_in(path, path.stat().st_mtime_ns)
    found = list(by_owner.get(agent, ()))
    crowd, _, place = agent.rpartition(":")
    for names, good, openings in by_owner.get(crowd, ()) if place.isdecimal() else ():
        if isinstance(names, Numbered) and int(place) < names.size:
            found.append((names.text(int(place)), good, int(openings[int(place)])))
    return [row for row in found if type(row[0]) is str and (row[1] is None) == (ledger is MONEY)]


@lru_cache(maxsize=4)
def _accounts_in(checkpoint: Path, _changed: int) -> dict[str, list[tuple[Any, ...]]]:
    """By owner: the name, good and opening balance. It is read as data, and runs no scenario."""
    found: dict[str, list[tuple[Any, ...]]] = {}
    state = unpack(checkpoint.read_bytes(), checkpoint.name)
    for name, owner, _sector, good, _floor, opening, *_ in state["accounts"]:
        if not isinstance(name, str):  # the like accounts of all members of a crowd
            name, opening = Numbered(*name), np.frombuffer(opening, "<i8")  # noqa: PLW2901
        found.setdefault(owner, []).append((name, good, opening))
    return found
