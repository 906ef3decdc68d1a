"""A microlender offers credit at the till, in a town with few savings."""

import econevents as ee
from econevents.economy import Resident, Shortfall


class Microlender(ee.Part):
    credit_limit: float = ee.param(100, "The most that one resident may owe", ge=0)
    loan_fee: float = ee.param(0.1, "Charged once, on each loan", live=True, ge=0)
    patience_days: int = ee.param(14, "Days in debt before a default", live=True, ge=1)

    capital: ee.Account
    loans: dict[Resident, ee.Account] = {}  # a debt is a balance below zero
    days_in_debt: dict[Resident, int] = {}
    barred: set[Resident] = set()

    lent = ee.flow("loan", doc="Lent so far")
    repaid = ee.flow("repayment", doc="Repaid so far")
    written_off = ee.flow("default", doc="Lost to defaults so far")

    def build(self, world):
        self.capital = world.open_account(outside=True, sector="lender")
        limit = world.money(self.credit_limit)
        for resident in world.agents(Resident):
            self.loans[resident] = world.open_account(owner=resident, name="loan", credit=limit)

    @ee.on(Shortfall)
    def offer_credit(self, world, sale):
        if isinstance(sale.buyer, Resident):
            self.borrow(sale.buyer, sale.missing / world.minor_units)

    @ee.action
    def borrow(self, resident: Resident, amount: float):
        """Borrow this much, for a fee."""
        if resident in self.barred:
            return ee.refuse("defaulted_before")
        loan, amount = self.loans[resident], self.world.money(amount)
        fee = (loan, self.capital, round(self.loan_fee * amount), "loan fee")
        return self.world.post([(loan, resident.wallet, amount, "loan"), fee])

    def pulse(self, world):
        if world.now % ee.DAY != 0:
            return
        for resident, loan in self.loans.items():
            instalment = min(-loan.balance, resident.wallet.balance // 4)
            world.pay(resident.wallet, loan, instalment, "repayment")
            days = self.days_in_debt.get(resident, 0) + 1 if loan.balance else 0
            self.days_in_debt[resident] = days
            if days > self.patience_days:
                world.pay(self.capital, loan, -loan.balance, "default")
                self.barred.add(resident)


scenario = ee.load("town").extend(Microlender, savings_days=2, jobless_income=0.1)
