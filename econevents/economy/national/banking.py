"""The bank. It holds all deposits, makes money by lending to firms, and destroys it when repaid."""

from econevents.economy.national.agents import Buyer, Failing, Firm, Household
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.firms import Firms
from econevents.economy.national.month import Stage, hold
from econevents.engine.declarations import flow, metric, on, param
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World


class Banking(Part):
    """The one bank. It pays interest on all deposits, and lends to firms.

    Firms borrow a share of their investment, and whatever they lack for a bill, up to a limit. A
    loan makes new money, and repaying it destroys that money. A failed firm's debt is written off.
    It comes after `Firms`, which start with some debt, and after `CentralBank`, which sets its
    rates.
    """

    needs = needs(after=[Firms, CentralBank])

    loan_spread: float = param(
        0.02,
        "Over the policy rate, which deposits earn",
        live=True,
        ge=0,
        unit="a year",
        source="assumed",
    )
    debt_share: float = param(
        0.2,
        "Of investment, that firms borrow",
        live=True,
        ge=0,
        le=1,
        label="Share of investment borrowed",
        unit="share",
        source="assumed",
    )
    loan_months: float = param(
        36,
        "Each month, one over this is repaid",
        live=True,
        ge=1,
        le=1200,
        label="Term of loans",
        unit="months",
        source="assumed",
    )
    credit_limit: float = param(
        0.1,
        "Debt, over the value of a firm's capital",
        live=True,
        ge=0,
        unit="times capital",
        source="assumed",
    )

    credit: Account
    """Outside. It stands below zero by what firms owe."""
    reserve: Account
    """Outside: interest passes through it, and write-offs are charged to it."""

    written_off = flow("write-off", doc="Loans written off so far")

    def build(self, world: World) -> None:
        self.credit, self.reserve = (
            world.open_account(outside=True, sector="bank") for _ in range(2)
        )
        for firm in world.agents(Firm):
            # The debt that its past investment would have left, and which has been spent.
            usual = self.debt_share * self.loan_months * firm.investment
            firm.debt = round(min(usual, self.headroom(firm)))
            world.pay(self.credit, world.part(CentralBank).issue, firm.debt, "old loan")

    def pulse(self, world: World) -> None:
        hold(world, Stage.INTEREST, self._settle)

    def loan_rate(self) -> float:
        """What a loan costs in a year, as a fraction: the policy rate plus the spread."""
        return self.world.part(CentralBank).rate() + self.loan_spread

    def headroom(self, firm: Firm) -> int:
        """How much more a firm may borrow.

        Capital is valued at the going price, so that a firm cannot talk its limit up.
        """
        value = firm.capital.balance * self.world.part(CentralBank).figures.price
        return max(0, round(self.credit_limit * value) - firm.debt)

    def _lend(self, firm: Firm, amount: int) -> None:
        amount = max(0, min(amount, self.headroom(firm)))
        self.world.pay(self.credit, firm.deposit, amount, "loan")
        firm.debt += amount

    def finance(self, firm: Firm, investment: int) -> None:
        """Lend a firm `debt_share` of an investment, within its limit."""
        self._lend(firm, round(self.debt_share * investment))

    def cover(self, firm: Firm, bill: int) -> bool:
        """Lend what a firm lacks for a bill, within its limit. False if it still cannot pay."""
        self._lend(firm, bill - firm.deposit.balance)
        return firm.deposit.balance >= bill

    def _settle(self, world: World) -> None:
        central, firms = world.part(CentralBank), world.part(Firms)
        monthly = central.rate() / 12
        central.settle(self.reserve, self.money_stock(world) + self.credit.balance)
        for saver in world.agents(Buyer):
            interest = round(saver.deposit.balance * monthly)
            world.pay(self.reserve, saver.deposit, interest, "interest")
            if isinstance(saver, Household):
                saver.earned += interest
        for firm in list(firms.active):
            interest = round(firm.debt * self.loan_rate() / 12)
            if not self.cover(firm, interest):
                firms.fail(firm)
                continue
            world.pay(firm.deposit, self.reserve, interest, "interest")
            self._repay(firm, round(firm.debt / self.loan_months))
        world.pay(self.reserve, firms.owners, max(0, self.reserve.balance), "payout")

    def _repay(self, firm: Firm, amount: int) -> None:
        amount = min(amount, firm.deposit.balance)
        self.world.pay(firm.deposit, self.credit, amount, "repayment")
        firm.debt -= amount

    @on(Failing)
    def _write_off(self, world: World, news: Failing) -> None:
        self._repay(news.firm, news.firm.debt)
        world.pay(self.reserve, self.credit, news.firm.debt, "write-off")
        news.firm.debt = 0

    @metric(money=True)
    def money_stock(self, world: World) -> int:
        """The deposits of households and firms."""
        return sum([each.deposit.balance for each in world.agents(Buyer)])

    @metric(money=True)
    def loans(self, world: World) -> int:
        """What firms owe the bank."""
        return -self.credit.balance
