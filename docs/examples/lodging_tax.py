"""A tax on nights in hotels, handed back to residents each day."""

import econevents as ee
from econevents.economy import Checkout, Resident


class LodgingTax(ee.Part):
    lodging_tax: float = ee.param(0, "Added to a room's price", live=True, ge=0, le=1)

    fund: ee.Account

    lodging_tax_yield = ee.flow("lodging tax", doc="The tax's yield so far")

    def build(self, world):
        self.fund = world.open_account(sector="government")

    @ee.on(Checkout)
    def levy(self, world, sale):
        if sale.business.category == "lodging":
            tax = round(self.lodging_tax * sale.total)
            sale.add_leg(sale.account, self.fund, tax, "lodging tax")

    def pulse(self, world):
        if world.now % ee.DAY == 0:
            residents = world.agents(Resident)
            share = self.fund.balance // len(residents)  # the remainder waits for tomorrow
            for resident in residents:
                world.pay(self.fund, resident.wallet, share, "lodging rebate")


scenario = ee.load("town").extend(LodgingTax)
