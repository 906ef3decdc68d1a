"""A government that taxes, pays pensions, and buys from the offices in which its staff work."""

import numpy as np

from econevents.economy.local.markets import Markets
from econevents.economy.local.sectors import SECTORS, WEEK_DAYS, Floats, assumed, is_dawn, shares_of
from econevents.economy.local.steady_state import SteadyState
from econevents.economy.local.structure import Structure
from econevents.engine.declarations import derived, flow
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World


class Council(Part):
    """Collects the matrix's taxes, and buys what the matrix's government buys.

    Most of that is from the sector `public`: its schools, clinics and offices, which hire
    residents. Only `taxes_kept` of a change in revenue changes its spending. The nation takes or
    makes up the rest.
    """

    needs = needs(Markets, after=SteadyState)

    vat_change: float = assumed(
        0,
        "Added to every sector's rate of sales tax, which firms pay and put in their prices",
        "share",
        None,
        live=True,
        ge=-0.5,
        le=1,
        label="Change in VAT",
    )
    public_spending: float = assumed(
        1, "A multiple of its usual purchases", "ratio", None, live=True, ge=0, le=100
    )
    taxes_kept: float = assumed(
        0.25, "The share of further revenue that it spends", "share", (0, 1), live=True, ge=0, le=1
    )
    budget_weeks: float = assumed(
        26, "How slowly its spending follows revenue", "weeks", (8, 52), ge=1
    )

    treasury: Account
    """It pays, and can run a deficit."""
    revenue: Account
    counted: int = 0
    recent_revenue: float = 0.0
    """A day's."""

    taxes = flow(
        "sales_tax",
        "profit_tax",
        "income_tax",
        doc="Taxes on sales, profits and incomes so far",
        per="scale",
    )

    @derived
    def basket(self) -> Floats:
        """What a unit of its spending buys from each sector."""
        usual = self.world.part(Structure).shares.public
        return shares_of(usual if usual.any() else np.isin(SECTORS, "public") * 1.0)

    def build(self, world: World) -> None:
        self.treasury = world.open_account(outside=True, sector="government")
        self.revenue = world.open_account(sector="government")
        self.recent_revenue = world.part(SteadyState).usual_taxes

    def tax_rate(self, sector: int) -> float:
        """The sales tax on a sector's price before tax. A cut stops at none."""
        share = float(self.world.part(Structure).shares.sales_tax[sector])
        return max(0.0, share / (1 - share) + self.vat_change)

    def buy(self, payer: Account, needed: Floats) -> None:
        """Buy these real amounts for the public, in town or outside."""
        markets = self.world.part(Markets)
        orders, imported = markets.quote(needed.clip(min=0))
        markets.place(payer, orders, "public_purchase")
        self.world.pay(payer, markets.outside, max(0, round(imported)), "public_import")

    def pulse(self, world: World) -> None:
        if is_dawn(world):
            today, self.counted = self.revenue.balance - self.counted, self.revenue.balance
            self.recent_revenue += (today - self.recent_revenue) / (self.budget_weeks * WEEK_DAYS)
            steady = world.part(SteadyState)
            further = self.taxes_kept * (self.recent_revenue - steady.usual_taxes)
            self.buy(self.treasury, steady.public * self.public_spending + further * self.basket)
