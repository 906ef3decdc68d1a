"""A firm's week: it pays for what it has sold, and pays out what is left."""

from dataclasses import dataclass

from econevents.economy.local.agents import Firm
from econevents.economy.local.council import Council
from econevents.economy.local.markets import Markets
from econevents.economy.local.sectors import INDEX, WEEK_DAYS, YEAR_WEEKS, assumed, is_dawn
from econevents.economy.local.structure import Structure
from econevents.economy.local.work import Work
from econevents.engine.declarations import derived
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY
from econevents.engine.world import World

_HOUSING = INDEX["housing"]


@dataclass(frozen=True)
class BooksClosed:
    """Announced each week for each open firm, after its bills and before it pays out."""

    firm: Firm
    is_solvent: bool


class Books(Part):
    """Has each firm pay its suppliers, staff, landlord and taxes weekly, and then its owners.

    Inputs follow sales at once, hours more slowly and premises very slowly, so a slump makes
    losses. A firm meets those from its reserve, and then borrows.
    """

    needs = needs(Structure, Markets, Work, Council)

    sales_weeks: float = assumed(
        8, "Over how long a firm judges its demand", "weeks", (4, 13), ge=1
    )
    staffing_weeks: float = assumed(6, "How slowly its hours follow sales", "weeks", (2, 13), ge=1)
    lease_weeks: float = assumed(104, "How slowly its premises do", "weeks", (26, 260), ge=1)

    @derived
    def _payouts(self) -> list[tuple[float, float]]:
        """For each sector, the shares of profit that are taxed and that are saved elsewhere."""
        shares = self.world.part(Structure).shares
        gross = (shares.value_added - shares.wage_share).tolist()
        pairs = zip(shares.profit_tax.tolist(), shares.retained.tolist(), gross, strict=True)
        return [(tax / whole, kept / whole) if whole > 0 else (0, 0) for tax, kept, whole in pairs]

    def pulse(self, world: World) -> None:
        if is_dawn(world):
            today = world.now // DAY % WEEK_DAYS
            for firm in world.agents(Firm):
                if firm.payday == today and firm.is_open and firm.usual:
                    world.announce(BooksClosed(firm, self._pay_bills(world, firm)))
                    self._pay_out(world, firm)

    def _pay_bills(self, world: World, firm: Firm) -> bool:
        """False if it could pay only a part of each."""
        sold, takings, cash, sector = firm.sold, firm.takings, firm.cash, INDEX[firm.category]
        daily = sold / WEEK_DAYS
        firm.demand += (daily - firm.demand) / self.sales_weeks
        firm.staffed_for += (daily - firm.staffed_for) / self.staffing_weeks
        firm.housed_for += (daily - firm.housed_for) / self.lease_weeks
        firm.all_sold, firm.all_takings = firm.all_sold + sold, firm.all_takings + takings
        firm.sold, firm.takings = 0.0, 0

        markets, council = world.part(Markets), world.part(Council)
        shares = world.part(Structure).shares
        needed = shares.inputs[:, sector] * sold
        needed[_HOUSING] = shares.inputs[_HOUSING, sector] * firm.housed_for * WEEK_DAYS
        orders, imported = markets.quote(needed)
        payroll, replaced = world.part(Work).payroll(firm)
        imported += shares.imports.item(sector) * sold + replaced
        tax = takings * (1 - 1 / (1 + council.tax_rate(sector)))
        interest = max(0, takings - cash.balance) * markets.interest_rate / YEAR_WEEKS

        due = orders.sum() + imported + tax + firm.wage_bill + interest
        # Each payment is rounded, so leave a unit for each.
        able = max(0, cash.balance - cash.floor - len(orders) - len(payroll))
        share, before = min(1.0, float(able / due)) if due else 1.0, cash.balance
        markets.place(cash, orders * share, "input")
        world.pay(cash, markets.outside, max(0, round(imported * share)), "imported_input")
        world.pay(cash, council.revenue, round(tax * share), "sales_tax")
        for household, pay in payroll:
            amount = round(pay * share)
            if household is None:
                world.pay(cash, markets.outside, amount, "commuter_wage")
            elif amount and world.pay(cash, household.wallet, amount, "wage"):
                household.earned += amount
        firm.surplus += takings - (before - cash.balance)
        if interest:
            world.pay(cash, markets.bank, round(interest * share), "interest")
        return share == 1

    def _pay_out(self, world: World, firm: Firm) -> None:
        cash, markets = firm.cash, world.part(Markets)
        if (profit := cash.balance - firm.reserve) <= 0:
            return
        taxed, retained = self._payouts[INDEX[firm.category]]
        world.pay(cash, world.part(Council).revenue, int(profit * taxed), "profit_tax")
        world.pay(cash, markets.bank, int(profit * retained), "retained_profit")
        for household, share in firm.owners:
            if (amount := int(profit * share)) and world.pay(
                cash, household.wallet, amount, "profit"
            ):
                household.earned += amount
        world.pay(cash, markets.outside, max(0, cash.balance - firm.reserve), "absentee_profit")
