"""Double-entry books for money, in whole minor units, and for goods, in whole pieces."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from econevents.engine.blocks import Block, Numbered
from econevents.engine.errors import CheckError, InputError, ScenarioError
from econevents.engine.recording import LARGEST, Recorder, Timed, size_of
from econevents.engine.results import OK, Result
from econevents.engine.times import time_text

# Leaves room for sums in the tables' 64-bit columns.
LIMIT = 1 << 60
_COUNT_LESS = (
    "Use smaller amounts, slower growth or a shorter run, or count in a larger unit (a part's "
    "build may set world.minor_units = 1)."
)
INSUFFICIENT_FUNDS = Result("insufficient_funds")
OUT_OF_STOCK = Result("out_of_stock")

ACCOUNT_COLUMNS = {
    "account": str,
    "owner": str,
    "sector": str,
    "outside": bool,
    "credit": int,
    "opening": int,
    "closing": int,
}
STOCK_COLUMNS = {**ACCOUNT_COLUMNS, "good": str}
_LEG_COLUMNS = {"posting": int, "payer": str, "payee": str, "amount": int, "kind": str}
_GOODS_COLUMNS = {
    "posting": int,
    "giver": str,
    "taker": str,
    "quantity": int,
    "kind": str,
    "good": str,
}


@dataclass(eq=False, slots=True, repr=False)
class Account:
    """A balance of money, or of one `good`. Read it freely; only a posting may change it."""

    id: str
    owner: str | None
    sector: str | None
    good: str | None
    floor: int
    opening: int
    balance: int
    is_open: bool = True

    @property
    def outside(self) -> bool:
        """Whether it stands for the rest of the world, and so may go below zero without limit."""
        return self.floor == -LIMIT

    def __repr__(self) -> str:
        return f"<Account {self.id}: {self.balance} {self.good or 'minor units'}>"

    def row(self) -> tuple[object, ...]:
        """Its row in the table of accounts, or of stocks."""
        outside = self.outside
        credit, sector = 0 if outside else -self.floor, self.sector or "other"
        row = (self.id, self.owner, sector, outside, credit, self.opening, self.balance)
        return row if self.good is None else (*row, self.good)


@dataclass(eq=False, repr=False)
class Bank:
    """The like accounts of all members of a crowd, which is their `owner`, as arrays."""

    id: Numbered
    owner: str | None
    sector: str | None
    good: str | None
    floor: int
    opening: NDArray[np.int64]
    balance: NDArray[np.int64]
    is_open: bool = True
    seats: dict[int, "Seat"] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.id.size

    def __getitem__(self, place: int) -> "Seat":
        return self.seats.get(place) or self.seats.setdefault(place, Seat(self, place))

    def rows(self) -> Block:
        """Its rows in the table of accounts, or of stocks."""
        owners = self.owner and Numbered(self.owner, len(self))
        row = (self.id, owners, self.sector or "other", False, -self.floor)
        good = () if self.good is None else (self.good,)
        return Block(len(self), (*row, self.opening, self.balance.copy(), *good))


class Seat(Account):
    """One account of a bank, which serves wherever an ordinary one does."""

    __slots__ = ("bank", "place")

    def __init__(self, bank: Bank, place: int) -> None:
        self.bank, self.place, self.id = bank, place, bank.id.text(place)
        self.good, self.floor, self.opening = bank.good, bank.floor, int(bank.opening[place])
        self.follow_bank()

    def follow_bank(self) -> None:
        bank = self.bank
        self.owner = bank.owner and Numbered(bank.owner, len(bank)).text(self.place)
        self.sector, self.is_open = bank.sector, bank.is_open

    @property
    def balance(self) -> int:
        return int(self.bank.balance[self.place])

    @balance.setter
    def balance(self, amount: int) -> None:
        self.bank.balance[self.place] = amount


Leg = tuple[Account, Account, int, str]


def whole(amount: object, what: str) -> int:
    """`amount` as an int, or an error that says how to get one."""
    if isinstance(amount, bool) or not isinstance(amount, int | np.integer):
        raise ScenarioError(
            f"{what} must be a whole number of minor units (or pieces), not {amount!r}. "
            "Use world.money(x) for an amount in the main unit, or round(x) for a share of one."
        )
    if not 0 <= amount < LIMIT:
        shown, fix = size_of(int(amount)), f" {_COUNT_LESS}" if amount > 0 else ""
        raise ScenarioError(f"{what} must be from 0 to {LIMIT - 1:,}, not {shown}.{fix}")
    return int(amount)


class Ledger:
    def __init__(self, clock: Timed, recorder: Recorder) -> None:
        self.postings = 0
        self.totals: defaultdict[str, int] = defaultdict(int)
        """Money moved so far, by kind."""
        self.books: dict[str | None, dict[Account, None]] = {}
        """The open accounts of each good, in order of opening. Money is the good `None`."""
        self.issued: defaultdict[str | None, int] = defaultdict(int)
        self.banks: dict[Bank, None] = {}
        self.transactions = recorder.declare("transactions", _LEG_COLUMNS)
        self.goods = recorder.declare("goods", _GOODS_COLUMNS)
        self._clock = clock
        self._money, self._goods = self.transactions.cells, self.goods.cells
        self._closed_accounts = recorder.declare("accounts", ACCOUNT_COLUMNS, hashed=False)
        self._closed_stocks = recorder.declare("stocks", STOCK_COLUMNS, hashed=False)

    def accounts(self) -> list[Account]:
        return [account for book in self.books.values() for account in book]

    def open(self, account: Account | Bank) -> None:
        book = self.books.setdefault(account.good, {})
        opening = sum(account.opening.tolist()) if isinstance(account, Bank) else account.opening
        if (issued := self.issued[account.good] + opening) > LARGEST:
            what = f"the opening balances of {account.good or 'money'} come to {size_of(issued)}"
            raise self.past_limit(what, LARGEST)
        if isinstance(account, Bank):
            self.banks[account] = None
        else:
            book[account] = None
        self.issued[account.good] = issued

    def lengths(self) -> tuple[int, int]:
        return len(self._money), len(self._goods)

    def rename(self, account: Account, name: str, since: tuple[int, int]) -> None:
        for cells, start in zip((self._money, self._goods), since, strict=True):
            cells[start:] = [name if cell is account.id else cell for cell in cells[start:]]
        account.id = name

    def close(self, account: Account) -> None:
        _require_empty(account)
        del self.books[account.good][account]
        account.is_open = False
        (self._closed_stocks if account.good else self._closed_accounts).add(*account.row())

    def close_bank(self, bank: Bank) -> None:
        for place in np.flatnonzero(bank.balance)[:1].tolist():
            _require_empty(bank[place])
        del self.banks[bank]
        bank.is_open = False
        for seat in bank.seats.values():
            seat.follow_bank()
        (self._closed_stocks if bank.good else self._closed_accounts).add_block(bank.rows())

    def pay(self, payer: Account, payee: Account, amount: int, kind: str = "payment") -> Result:
        """Move `amount` minor units, unless the payer is short. Paying zero leaves no trace."""
        try:
            plain = payer.good is payee.good is None and payer.is_open and payee.is_open
        except AttributeError:
            plain = False
        # The usual payment is spelled out here for speed. `post` handles and explains the rest.
        if not (plain and type(amount) is int and 0 < amount < LIMIT and type(kind) is str):
            return self.post([(payer, payee, amount, kind)])
        if (left := payer.balance - amount) < payer.floor and payer is not payee:
            if payer.floor == -LIMIT:
                raise self.exhausted(payer)
            return INSUFFICIENT_FUNDS
        payer.balance = left
        payee.balance += amount
        self.totals[kind] += amount
        self.postings = posting = self.postings + 1
        self._money += (self._clock.now, posting, payer.id, payee.id, amount, kind)
        return OK

    def post(self, legs: Sequence[Leg]) -> Result:
        """Make all the (payer, payee, amount, kind) legs or none. A leg moves money or one good.

        Only the balances at the end count, so one leg may pass on what another brings in.
        """
        legs = _checked(legs)
        dips = False
        for payer, payee, amount, _ in legs:
            payer.balance = left = payer.balance - amount
            payee.balance += amount
            if left < payer.floor:
                dips = True
        for payer, _, _, _ in legs if dips else ():
            if payer.balance < payer.floor:
                for giver, taker, amount, _ in legs:
                    giver.balance += amount
                    taker.balance -= amount
                if payer.floor == -LIMIT:
                    raise self.exhausted(payer)
                return INSUFFICIENT_FUNDS if payer.good is None else OUT_OF_STOCK
        if legs:
            self.postings += 1
        now, posting = self._clock.now, self.postings
        for payer, payee, amount, kind in legs:
            if payer.good is None:
                self.totals[kind] += amount
                self._money += (now, posting, payer.id, payee.id, amount, kind)
            else:
                self._goods += (now, posting, payer.id, payee.id, amount, kind, payer.good)
        return OK

    def check(self, *, goods: bool = True) -> None:
        """Raise unless the books balance, and fit the tables' columns."""
        # No balance, and no sum of balances or of payments, can exceed this one figure.
        if (turnover := self.issued.get(None, 0) + sum(self.totals.values())) > LARGEST:
            kind = max(self.totals, key=self.totals.__getitem__)
            what = (
                f"the opening money and all payments so far, of which {kind!r} is the largest "
                f"kind, come to {size_of(turnover)} minor units"
            )
            raise self.past_limit(what, LARGEST)
        for good, book in self.books.items() if goods else [(None, self.books.get(None, {}))]:
            balances = [account.balance for account in book]
            gap = sum(balances) - self.issued[good]
            for bank in self.banks:
                gap += int(bank.balance.sum()) if bank.good == good else 0
            if gap:
                raise CheckError(
                    f"At {time_text(self._clock.now)} the books of {good or 'money'} are out by "
                    f"{gap}. Some code has set a `balance`: use world.pay or world.post instead."
                )
            if good is not None and (most := max(balances, default=0)) > LARGEST:
                name = list(book)[balances.index(most)].id
                raise self.past_limit(f"{name} holds {size_of(most)} {good}", LARGEST)

    def exhausted(self, account: Account | Bank) -> InputError:
        """An outside account is never short, so its floor must not pass for a refusal."""
        what = f"the outside account {account.id} would owe too many"
        return self.past_limit(f"{what} {account.good or 'minor units'}", LIMIT)

    def past_limit(self, what: str, limit: int) -> InputError:
        return InputError(
            f"At {time_text(self._clock.now)} {what}. The books are exact only up to their limit "
            f"of {size_of(limit)}. {_COUNT_LESS}"
        )


def _require_empty(account: Account) -> None:
    if account.balance:
        raise ScenarioError(
            f"{account.id} still holds {account.balance} {account.good or 'minor units'}. "
            "Pay its balance to someone first: nothing may vanish."
        )


def _checked(legs: Sequence[Leg]) -> list[Leg]:
    """The legs that move something. A leg that makes no sense raises before anything moves."""
    moving = []
    for leg in legs:
        payer, payee, amount, kind = leg
        if not (isinstance(payer, Account) and isinstance(payee, Account) and type(kind) is str):
            raise ScenarioError(
                f"A payment takes two accounts, an amount and a kind as text, not {leg!r}. "
                "For an agent, give one of its accounts, such as `person.wallet`. For a crowd's, "
                "use world.pay_each."
            )
        if payer.good != payee.good or not (payer.is_open and payee.is_open):
            raise ScenarioError(
                f"Nothing can move from {payer!r} to {payee!r}: "
                "both must be open, and hold the same thing."
            )
        if type(amount) is int and 0 < amount < LIMIT:
            moving.append(leg)
        elif amount := whole(amount, f"The amount of a {kind!r}"):
            moving.append((payer, payee, amount, kind))
    return moving
