"""A bank that holds residents' deposits."""

from econevents.economy.town.households import Households, MovedIn, MovingOut, Resident
from econevents.economy.town.prices import LARGEST
from econevents.engine.declarations import action, metric, on, param
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.times import MONTH
from econevents.engine.world import World


class Bank(Part):
    """Gives each resident a deposit account, and pays interest on it monthly. It lends nothing."""

    needs = needs(after=[Households])

    deposit_rate: float = param(
        0,
        "Yearly interest on deposits, paid monthly",
        live=True,
        ge=0,
        le=LARGEST,
        label="Interest on deposits",
        unit="a year",
        source="assumed",
    )

    funds: Account
    accounts: dict[Resident, Account] = {}

    def build(self, world: World) -> None:
        self.funds = world.open_account(outside=True, sector="bank")
        for resident in world.agents(Resident):
            self._open(world, MovedIn(resident))

    @on(MovedIn)
    def _open(self, world: World, news: MovedIn) -> None:
        if news.resident not in self.accounts:
            self.accounts[news.resident] = world.open_account(owner=news.resident, name="deposit")

    @on(MovingOut)
    def _close(self, world: World, news: MovingOut) -> None:
        self.accounts.pop(news.resident, None)

    def pulse(self, world: World) -> None:
        if world.now % MONTH == 0 and world.now and self.deposit_rate:
            for account in self.accounts.values():
                interest = round(account.balance * self.deposit_rate / 12)
                world.pay(self.funds, account, interest, "interest")

    @action
    def deposit(self, resident: Resident, amount: float) -> Result:
        """Move cash from your wallet to the bank. You can do so from anywhere."""
        return self._move(resident.wallet, self.accounts[resident], amount, "deposit")

    @action
    def withdraw(self, resident: Resident, amount: float) -> Result:
        """Move money from the bank to your wallet. You can do so from anywhere."""
        return self._move(self.accounts[resident], resident.wallet, amount, "withdrawal")

    def _move(self, source: Account, target: Account, amount: float, kind: str) -> Result:
        if not 0 < amount < 1e12:
            return refuse("bad_amount")
        return self.world.pay(source, target, self.world.money(amount), kind)

    @metric(money=True)
    def deposits(self, world: World) -> int:
        """Residents' money in the bank."""
        return sum(account.balance for account in self.accounts.values())
