"""Many postings at once: which of them are refused, and how the rest enter the books."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from econevents.engine.blocks import Block, Coded
from econevents.engine.crowds import Accounts
from econevents.engine.errors import ScenarioError
from econevents.engine.ledger import LIMIT, Account, Bank, Ledger, Seat, whole
from econevents.engine.recording import LARGEST, size_of

Whole = NDArray[np.int64]
Mask = NDArray[np.bool_]
Legs = Sequence[tuple[Account | Accounts, Account | Accounts, ArrayLike, str]]


class _Leg(NamedTuple):
    """One leg of every posting, with accounts by their slots."""

    payers: Whole
    payees: Whole
    amounts: Whole
    kind: str
    good: str | None


class _Slots:
    """Numbers the accounts of a batch, so that each has one balance however it was given."""

    def __init__(self) -> None:
        self.starts: dict[Account | Bank, int] = {}
        self.size = 0

    def of(self, side: Account | Accounts) -> tuple[Whole, set[str | None]]:
        """The slots of one side of a leg, and what its accounts hold."""
        if isinstance(side, Account):
            return np.array(self._slot(side)), {side.good}
        if not isinstance(side, Accounts):
            raise ScenarioError(
                f"Payments in bulk go between accounts, not {type(side).__name__}s. Give a "
                "crowd's, such as `people.wallet`, one account, or ee.Accounts([…])."
            )
        base, places = side._base, side._places
        if isinstance(base, Bank):
            chosen = np.arange(len(base)) if places is None else places
            return chosen + self._start(base, len(base)), {base.good}
        # One that no one chose may well be closed.
        used = range(len(base)) if places is None else np.flatnonzero(np.bincount(places)).tolist()
        slots = np.zeros(len(base), np.int64)
        slots[used] = [self._slot(base[place]) for place in used]
        return slots if places is None else slots[places], {base[place].good for place in used}

    def _slot(self, account: Account) -> int:
        if isinstance(account, Seat):
            return self._start(account.bank, len(account.bank)) + account.place
        return self._start(account, 1)

    def _start(self, holder: Account | Bank, size: int) -> int:
        if holder not in self.starts:
            if not holder.is_open:
                raise ScenarioError(f"Nothing can move to or from {holder.id}: it is closed.")
            self.starts[holder] = self.size
            self.size += size
        return self.starts[holder]

    def read(self, field: str) -> Whole:
        values = np.empty(self.size, np.int64)
        for holder, start in self.starts.items():
            size = len(holder) if isinstance(holder, Bank) else 1
            values[start : start + size] = getattr(holder, field)
        return values

    def write(self, balances: Whole) -> None:
        for holder, start in self.starts.items():
            if isinstance(holder, Bank):
                holder.balance[:] = balances[start : start + len(holder)]
            else:
                holder.balance = int(balances[start])

    def holder_of(self, slot: int) -> Account | Bank:
        return [holder for holder, start in self.starts.items() if start <= slot][-1]


def post_each(ledger: Ledger, given: Legs) -> Mask:
    """Make each posting or refuse it, as `World.post_each` says."""
    slots = _Slots()
    legs = _checked(given, slots)
    made = np.ones(len(legs[0].amounts), bool)
    if not len(made):
        return made
    balances, floors = slots.read("balance"), slots.read("floor")
    # Within this no sum below can overflow. As floats, the sums themselves cannot.
    if (total := sum(leg.amounts.sum(dtype=float) for leg in legs)) >= LIMIT:
        raise ledger.past_limit(f"one batch of payments comes to {size_of(int(total))}", LIMIT)
    if (most := int(balances.max())) > LARGEST - 2 * LIMIT:
        raise ledger.past_limit(f"an account holds {size_of(most)}", LARGEST - 2 * LIMIT)
    room = balances - floors
    for leg in legs:
        refused = _reserve(leg, made, room)
        if len(outside := refused[floors[leg.payers[refused]] == -LIMIT]):
            raise ledger.exhausted(slots.holder_of(leg.payers[outside[0]]))
        made[refused] = False
    legs = [leg._replace(amounts=leg.amounts * made) for leg in legs]
    for leg in legs:
        np.subtract.at(balances, leg.payers, leg.amounts)
        np.add.at(balances, leg.payees, leg.amounts)
    slots.write(balances)
    _record(ledger, legs, tuple(slots.starts))
    return made


def _reserve(leg: _Leg, made: Mask, room: Whole) -> Whole:
    """Take what the leg needs from its payers' `room`. Returns the postings that it refuses."""
    wanted = leg.amounts * (made & (leg.payers != leg.payees))
    np.subtract.at(room, leg.payers, wanted)
    doubtful = np.flatnonzero((room < 0)[leg.payers] & (wanted > 0))
    # A short payer loses its payments from the last one back, until the rest are covered.
    doubtful = doubtful[np.argsort(leg.payers[doubtful], kind="stable")][::-1]
    payers, amounts = leg.payers[doubtful], wanted[doubtful]
    later = np.cumsum(amounts) - amounts
    is_last = np.diff(payers, prepend=-1) != 0
    later -= np.maximum.accumulate(later * is_last)
    is_refused = room[payers] + later < 0
    np.add.at(room, payers[is_refused], amounts[is_refused])
    refused: Whole = doubtful[is_refused]
    return refused


def _record(ledger: Ledger, legs: list[_Leg], holders: tuple[Account | Bank, ...]) -> None:
    postings = np.cumsum(np.logical_or.reduce([leg.amounts > 0 for leg in legs]))
    postings += ledger.postings
    ledger.postings = int(postings[-1])
    money, goods = ([leg for leg in legs if (leg.good is None) == so] for so in (True, False))
    for leg in money:
        if total := int(leg.amounts.sum()):
            ledger.totals[leg.kind] += total
    for table, ours in ((ledger.transactions, money), (ledger.goods, goods)):
        if not ours or not len(rows := np.flatnonzero(_woven([leg.amounts for leg in ours]))):
            continue
        values = [
            postings[rows // len(ours) if ours[1:] else rows],
            Coded(holders, _woven([leg.payers for leg in ours])[rows]),
            Coded(holders, _woven([leg.payees for leg in ours])[rows]),
            _woven([leg.amounts for leg in ours])[rows],
            _texts([leg.kind for leg in ours], rows),
        ]
        values += [_texts([leg.good for leg in ours], rows)] if ours is goods else []
        table.add_block(Block(len(rows), tuple(values)))


def _woven(columns: list[Whole]) -> Whole:
    """The legs of each posting follow each other."""
    return np.stack(columns, axis=1).ravel() if columns[1:] else columns[0]


def _texts(of_legs: list[Any], rows: Whole) -> str | Coded:
    return Coded(of_legs, rows % len(of_legs)) if of_legs[1:] else of_legs[0]


def _checked(given: Legs, slots: _Slots) -> list[_Leg]:
    """With arrays of one length. A leg that makes no sense raises before anything moves."""
    legs = []
    for payer, payee, amount, kind in given:
        (payers, gives), (payees, takes) = slots.of(payer), slots.of(payee)
        if type(kind) is not str:
            raise ScenarioError(f"The kind of a payment is text, not {kind!r}.")
        if len(held := gives | takes) > 1:
            raise ScenarioError(
                f"Nothing can move from {payer!r} to {payee!r}: all must hold the same thing."
            )
        amounts = wholes(amount, f"The amount of a {kind!r}")
        legs.append(_Leg(payers, payees, amounts, kind, next(iter(held), None)))
    sizes = {len(column) for leg in legs for column in leg[:3] if column.ndim}
    if len(sizes) != 1:
        found = " and ".join(map(str, sorted(sizes))) or "none"
        raise ScenarioError(
            f"The rows of accounts and amounts in a batch must have one length, but have {found}. "
            "Choose the same members from each, as in `wallet[chosen]` and `price[chosen]`."
        )
    spread = partial(np.broadcast_to, shape=sizes.pop())
    return [_Leg(spread(a), spread(b), spread(c), kind, good) for a, b, c, kind, good in legs]


def wholes(amount: ArrayLike, what: str) -> Whole:
    """One amount or a row of them as an array, or an error that says how to get one."""
    amounts = np.asarray(amount)
    if not amounts.ndim:
        return np.array(whole(amount if np.isscalar(amount) else amounts.item(), what))
    if amounts.ndim > 1 or (amounts.size and amounts.dtype.kind not in "iu"):
        raise ScenarioError(
            f"{what} must be a row of whole numbers of minor units (or pieces), not "
            f"{amounts.dtype} of shape {amounts.shape}. Round it, as by np.rint(x).astype(int)."
        )
    for extreme in (amounts.min(), amounts.max()) if amounts.size else ():
        whole(extreme, what)
    return amounts.astype(np.int64, copy=False)
