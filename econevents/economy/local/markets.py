"""Orders from firms that deliver, and the town's trade with the outside."""

import numpy as np

from econevents.economy.local.agents import Firm
from econevents.economy.local.businesses import Businesses
from econevents.economy.local.choice import Choice
from econevents.economy.local.sectors import (
    MONTH_DAYS,
    SECTORS,
    WALK_IN,
    Floats,
    assumed,
    is_dawn,
    ratio,
)
from econevents.economy.local.steady_state import SteadyState
from econevents.economy.local.structure import Structure
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World


class Markets(Part):
    """Pools each sector's orders, and shares them among its firms by size and price.

    A pool is what a matrix calls a commodity account. Dearer local goods lose orders to imports,
    and so do goods that are sold out. This part also places exports and the usual investment.
    """

    needs = needs(Choice, after=SteadyState)

    trade_elasticity: float = assumed(
        1.5, "How exports and local orders fall with local prices", "ratio", (0.5, 4), ge=0, le=20
    )
    export_demand: float = assumed(
        1, "A multiple of the usual exports", "ratio", None, live=True, ge=0, le=100
    )
    interest_rate: float = assumed(
        0.12,
        "On loans to firms and households, a year",
        "share",
        (0.04, 0.25),
        live=True,
        ge=0,
        le=5,
    )

    pools: list[Account] = []
    outside: Account
    bank: Account
    """It lends, invests, and takes what is saved for the long term."""
    is_clearing: bool = False

    # By sector, as of this morning.
    prices: Floats
    served: Floats
    """The share of orders that its firms can meet."""
    wanted: Floats
    """A day's real orders over the last month, met or not."""
    delivered: Floats
    """Real orders since dawn."""
    local: Floats
    """The share of what is needed that is bought in town."""

    def build(self, world: World) -> None:
        self.pools = [world.open_account(sector=name, owner=self, name=name) for name in SECTORS]
        self.outside = world.open_account(outside=True, sector="outside")
        self.bank = world.open_account(outside=True, sector="saving")
        self.prices, self.served = np.ones(len(SECTORS)), np.ones(len(SECTORS))
        self.local = world.part(Structure).local.copy()
        sellers = world.part(Businesses).by_sector.values()
        self.wanted = np.array(
            [sum(firm.usual for firm in firms) for firms in sellers], dtype=float
        )
        self.wanted[: len(WALK_IN)] = 0  # whose customers mostly come in person
        self.delivered = self.wanted.copy()

    def pulse(self, world: World) -> None:
        if not is_dawn(world):
            return
        latest = np.where(self.served > 0, ratio(self.delivered, self.served), self.wanted)
        self.wanted += (latest - self.wanted) / MONTH_DAYS
        self.delivered = np.zeros(len(SECTORS))
        for index, firms in enumerate(world.part(Businesses).by_sector.values()):
            usual = value = supply = 0.0
            for firm in firms:
                if firm.is_trading:
                    usual += firm.usual
                    value += firm.usual * firm.price
                    supply += firm.supply
            self.prices[index] = value / usual if usual else 1
            wanted = self.wanted.item(index)
            self.served[index] = supply / wanted if supply < wanted else bool(usual and supply)
        demand = self.prices**-self.trade_elasticity
        self.local = np.minimum(1, world.part(Structure).local * demand) * self.served
        steady = world.part(SteadyState)
        exports = steady.exports * self.export_demand * demand * self.served * self.prices
        self.place(self.outside, exports, "export")
        self.place(self.bank, self.quote(steady.investment)[0], "investment")

    def quote(self, needed: Floats) -> tuple[Floats, float]:
        """What these real amounts cost from each sector in town, and the rest from outside."""
        here = needed * self.local
        return here * self.prices, float(needed.sum() - here.sum())

    def place(self, payer: Account, amounts: Floats, kind: str) -> int:
        """Pay each sector's pool. Returns what was paid."""
        before, pay = payer.balance, self.world.pay
        for pool, amount in zip(self.pools, amounts.round().astype(int).tolist(), strict=True):
            if amount > 0:
                pay(payer, pool, amount, kind)
        self.clear_soon()
        return before - payer.balance

    def clear_soon(self) -> None:
        """Have the pools shared out within this second, once its other orders are in."""
        if not self.is_clearing:
            self.is_clearing = True
            self.world.schedule(self._clear)

    def _clear(self, world: World) -> None:
        self.is_clearing = False
        elasticity, sellers = world.part(Choice).shop_elasticity, world.part(Businesses).by_sector
        for index, (pool, firms) in enumerate(zip(self.pools, sellers.values(), strict=True)):
            if pool.balance:
                self.delivered[index] += pool.balance / self.prices[index]
                able = [firm for firm in firms if firm.supply] or firms
                self._share(pool, able, [f.usual * f.price**-elasticity or 1e-9 for f in able])

    def _share(self, pool: Account, firms: list[Firm], weights: list[float]) -> None:
        ends = np.cumsum(weights)
        ends = (ends / ends[-1] * pool.balance).round().astype(int)
        pay = self.world.pay
        for firm, amount in zip(firms, np.diff(ends, prepend=0).tolist(), strict=True):
            if amount:
                pay(pool, firm.cash, amount, "delivery")
                firm.sell(amount)
