"""Who owns which account, and what each is called."""

from collections import defaultdict

from econevents.engine.ledger import Account, Ledger
from econevents.engine.recording import Timed
from econevents.engine.state import Agent, Stateful


def sector_of(owner: Stateful) -> str:
    return owner._kind if isinstance(owner, Agent) else owner.id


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
        self._fresh: dict[Account, tuple[int, int]] = {}
        self._second = 0

    def opened(self, account: Account) -> None:
        if account.owner is not None:
            self.accounts[account.owner].append(account)
        else:
            self._renamable()[account] = self._ledger.lengths()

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

    def fix_names(self) -> None:
        self._fresh = {}

    def _renamable(self) -> dict[Account, tuple[int, int]]:
        if self._second != self._clock.now:
            self._fresh, self._second = {}, self._clock.now
        return self._fresh
