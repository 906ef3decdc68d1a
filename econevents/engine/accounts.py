"""Who owns which account, and what each is called."""

from collections import defaultdict

from econevents.engine.crowds import Accounts, Crowd
from econevents.engine.errors import ScenarioError
from econevents.engine.ledger import Account, Bank, Ledger
from econevents.engine.recording import Timed
from econevents.engine.state import Agent, Stateful


def sector_of(owner: Stateful) -> str:
    return owner._kind if isinstance(owner, Agent) else owner.id


def require_one_each(crowd: Crowd, count: int, name: str) -> None:
    if count != crowd.size:
        raise ScenarioError(
            f"{crowd.id} has {crowd.size} members, but {count} accounts called {name!r}. "
            "Open one for each."
        )


class Owners:
    """An account takes its name from the field that holds it, such as `resident-7.wallet`.

    Such names are easy to read, and stay the same when another part opens accounts of its own.
    """

    def __init__(self, ledger: Ledger, clock: Timed) -> None:
        self.accounts: defaultdict[str, list[Account]] = defaultdict(list)
        self._ledger = ledger
        self._clock = clock
        # Accounts opened in this second, with the lengths of the ledger's tables then. Their rows
        # are not yet hashed or written, so they can still be renamed.
        self._fresh: dict[Account | Bank, tuple[int, int]] = {}
        self._second = 0

    def opened(self, account: Account | Bank) -> None:
        if account.owner is None:
            self._renamable()[account] = self._ledger.lengths()
        elif isinstance(account, Account):
            self.accounts[account.owner].append(account)

    def adopt(self, owner: Stateful) -> None:
        """Give `owner` the accounts in its fields that belong to no one."""
        for name in owner._fields:
            account = getattr(owner, name, None)
            if type(account) is Account and account.owner is None:
                if since := self._renamable().pop(account, None):
                    self._ledger.rename(account, f"{owner.id}.{name}", since)
                account.owner = owner.id
                account.sector = account.sector or sector_of(owner)
                self.accounts[owner.id].append(account)
            elif type(account) is Accounts and isinstance(owner, Crowd):
                bank = account._base
                if isinstance(bank, Bank) and bank.owner is None and account._places is None:
                    self._adopt_bank(owner, name, bank)

    def _adopt_bank(self, crowd: Crowd, name: str, bank: Bank) -> None:
        require_one_each(crowd, len(bank), name)
        if since := self._renamable().pop(bank, None):
            bank.id = bank.id._replace(name=crowd.id, ending=f".{name}")
            for place, seat in bank.seats.items():
                self._ledger.rename(seat, bank.id.text(place), since)
        bank.owner, bank.sector = crowd.id, bank.sector or sector_of(crowd)
        for seat in bank.seats.values():
            seat.follow_bank()

    def banks_of(self, owner: Stateful) -> list[Bank]:
        return [bank for bank in self._ledger.banks if bank.owner == owner.id]

    def close_all(self, owner: Stateful) -> None:
        for account in self.accounts.pop(owner.id, ()):
            self._ledger.close(account)
        for bank in self.banks_of(owner):
            self._ledger.close_bank(bank)

    def fix_names(self) -> None:
        self._fresh = {}

    def _renamable(self) -> dict[Account | Bank, tuple[int, int]]:
        if self._second != self._clock.now:
            self._fresh, self._second = {}, self._clock.now
        return self._fresh
