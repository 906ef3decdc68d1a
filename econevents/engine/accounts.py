"""Who owns which account, and what each is called."""

from collections import defaultdict

from econevents.engine.ledger import Account, Ledger
from econevents.engine.recording import Timed
from econevents.engine.state import Stateful


class Owners:
    """An account takes its name from the field that holds it, such as `resident-7.wallet`.

    Such names are easy to read, and stay the same when another part opens accounts of its own.
    """

    def __init__(self, ledger: Ledger, clock: Timed) -> None:
        self.accounts: defaultdict[str, list[Account]] = defaultdict(list)
        self._ledger = ledger
        self._clock = clock
        # Accounts that can still be renamed: opened in this second, and after the last posting.
        self._unused: set[Account] = set()
        self._moment = (0, 0)

    def opened(self, account: Account) -> None:
        if account.owner is not None:
            self.accounts[account.owner].append(account)
        else:
            self._renamable().add(account)

    def adopt(self, owner: Stateful) -> None:
        """Give `owner` the accounts in its fields that belong to no one."""
        for name in owner._fields:
            account = getattr(owner, name, None)
            if type(account) is Account and account.owner is None:
                if account in self._renamable():
                    account.id = f"{owner.id}.{name}"
                account.owner = owner.id
                account.sector = account.sector or owner._kind
                self.accounts[owner.id].append(account)
                self._unused.discard(account)

    def fix_names(self) -> None:
        self._unused = set()

    def _renamable(self) -> set[Account]:
        if self._moment != (moment := (self._clock.now, self._ledger.postings)):
            self._unused, self._moment = set(), moment
        return self._unused
