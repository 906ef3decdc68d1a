"""Firms that grow, fail, and are replaced."""

from econevents.economy.local.agents import Firm, Shop
from econevents.economy.local.books import BooksClosed
from econevents.economy.local.businesses import Businesses
from econevents.economy.local.markets import Markets
from econevents.economy.local.sectors import (
    INDEX,
    WEEK_DAYS,
    YEAR_DAYS,
    YEAR_WEEKS,
    assumed,
    is_dawn,
)
from econevents.economy.local.structure import Structure
from econevents.economy.local.supply import Supply
from econevents.engine.declarations import metric, on, record
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY
from econevents.engine.world import World


class Investment(Part):
    """Has a firm that is past its capacity build more, and closes one that cannot pay its bills.

    Some also close for reasons of their own. Another opens in the same premises, with the same
    owners and staff, unless the sector is in a slump.
    """

    needs = needs(Businesses, Markets, Supply)

    fastest_growth: float = assumed(
        0.2, "The most that capacity can grow in a year", "share", (0.05, 0.5), ge=0, le=10
    )
    capital_years: float = assumed(
        2, "What capacity costs, in years of the value that it adds", "years", (1, 4), ge=0, le=100
    )
    closure_rate: float = assumed(
        0.1, "Sound firms that close in a year", "share", (0.03, 0.2), ge=0, le=10
    )
    reopening_weeks: float = assumed(
        4, "How long premises stay empty, outside a slump", "weeks", (2, 26), ge=1
    )

    failed: float = 0.0
    turnover = record(firm="agent", event=str)

    @on(BooksClosed)
    def _review(self, world: World, news: BooksClosed) -> None:
        firm = news.firm
        if not news.is_solvent:
            self.failed += firm.stands_for
            self._close(world, firm, "failed")
        elif firm.random("closure").chance(self.closure_rate / YEAR_WEEKS):
            # In a thinned town, one firm can stand for most of a sector, which would not all close.
            others = [each for each in self._rivals(firm) if each is not firm]
            if sum(each.capacity - each.demand for each in others) > firm.demand:
                self._close(world, firm, "closed")
        elif firm.demand > firm.capacity:
            self._expand(world, firm)

    def _rivals(self, firm: Firm) -> list[Firm]:
        return [f for f in self.world.part(Businesses).by_sector[firm.category] if f.is_open]

    def _close(self, world: World, firm: Firm, event: str) -> None:
        world.pay(world.part(Markets).bank, firm.cash, max(0, -firm.cash.balance), "write_off")
        firm.is_open, firm.hours, firm.wage_bill = False, 0.0, 0.0
        for job in firm.jobs:
            job.worked = 0.0
        world.part(Supply).apply(firm)
        self.turnover.add(firm.id, event)
        world.part(Supply).note(firm)

    def _expand(self, world: World, firm: Firm) -> None:
        shares, markets = world.part(Structure).shares, world.part(Markets)
        added = min(firm.demand - firm.capacity, firm.capacity * self.fastest_growth / YEAR_WEEKS)
        cost = (
            added * shares.value_added.item(INDEX[firm.category]) * YEAR_DAYS * self.capital_years
        )
        # It borrows for this only while it could still meet a week's bills.
        if cost + firm.demand * WEEK_DAYS > firm.cash.balance - firm.cash.floor:
            return
        paid = markets.place(firm.cash, markets.quote(cost * shares.equipment)[0], "investment")
        world.pay(firm.cash, markets.outside, max(0, round(cost) - paid), "imported_investment")
        growth = 1 + added / firm.capacity
        firm.capacity *= growth
        if isinstance(firm, Shop):
            firm.rooms, firm.seats = firm.rooms * growth, firm.seats * growth

    def pulse(self, world: World) -> None:
        if not world.now:
            for firm in world.agents(Firm):
                world.part(Supply).note(firm)
        if is_dawn(world):
            today = world.now // DAY % WEEK_DAYS
            for firm in world.agents(Firm):
                if firm.payday == today and not firm.is_open and not firm.is_shut:
                    self._replace(world, firm)

    def _replace(self, world: World, firm: Firm) -> None:
        supply, rivals = world.part(Supply), self._rivals(firm)
        is_slump = sum(each.demand for each in rivals) < sum(map(supply.slump, rivals))
        if firm.random("reopening").chance(1 / self.reopening_weeks) and not is_slump:
            firm.is_open, firm.asked = True, world.part(Markets).prices.item(INDEX[firm.category])
            firm.demand = firm.staffed_for = firm.housed_for = firm.usual
            supply.apply(firm)
            firm.stock = firm.supply * supply.stock_days
            self.turnover.add(firm.id, "opened")
            world.part(Supply).note(firm)

    @metric(unit="count", cumulative=True)
    def firm_failures(self, world: World) -> float:
        """Firms that could not pay their bills, so far."""
        return self.failed
