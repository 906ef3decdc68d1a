"""What a firm charges, and how much it will sell."""

from typing import Any

from econevents.economy.local.agents import Firm, Shop
from econevents.economy.local.books import Books, BooksClosed
from econevents.economy.local.council import Council
from econevents.economy.local.markets import Markets
from econevents.economy.local.sectors import INDEX, assumed, is_dawn
from econevents.economy.local.structure import Structure
from econevents.engine.columns import RecordColumns
from econevents.engine.declarations import on, step
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World

# A price of nothing would make any sum of money buy without limit.
_LEAST_PRICE = 0.01


class Supply(Part):
    """Prices at cost while a firm has slack, and above it once that is used up.

    A price covers inputs, tax, and a margin for wages and usual profit. With `slack=0.25`, the
    margin holds while sales are between three quarters of the usual and a third above it. Beyond
    that it rises, and below it falls. The same curve, read backwards, says how much a firm will
    sell under a ceiling.
    """

    needs = needs(Books, after=[Markets, Council])

    slack: float = assumed(
        0.25, "The share of capacity that is usually idle", "share", (0.05, 0.5), ge=0, le=0.99
    )
    vacancy: float = assumed(0.04, "The same for landlords", "share", (0.01, 0.1), ge=0, le=0.99)
    supply_elasticity: float = assumed(
        1, "How output rises with the margin, beyond capacity", "ratio", (0.5, 3), ge=0.1, le=100
    )
    discounting: float = assumed(
        0.25, "How the margin falls with sales, in a slump", "ratio", (0.05, 0.5), ge=0, le=1
    )
    most_output: float = assumed(
        2, "The multiple of capacity that no price can raise output past", "ratio", (1.2, 3), ge=1
    )
    stock_days: float = assumed(
        3, "The days' output that a firm can sell at once", "days", (2, 14), ge=1, le=360
    )
    price_rise_weeks: float = assumed(4, "How slowly prices rise", "weeks", (1, 13), ge=1)
    price_cut_weeks: float = assumed(8, "How slowly they fall", "weeks", (2, 26), ge=1)
    rent_weeks: float = assumed(
        52, "How slowly rents do either, and a ceiling withdraws homes", "weeks", (26, 156), ge=1
    )

    # So that the viewer can tell whether a firm was open at any time.
    firm_notes: Any = RecordColumns(
        {"firm": "agent", "note": str, "is_open": bool}, "notes", hashed=False
    )

    def build(self, world: World) -> None:
        for firm in world.agents(Firm):
            firm.capacity = firm.usual / (1 - self._slack(firm))
            self._count_costs(firm)
            self.apply(firm)
            firm.stock = firm.supply * self.stock_days

    def pulse(self, world: World) -> None:
        if is_dawn(world):
            for firm in world.agents(Firm):
                firm.stock = min(firm.stock + firm.supply, firm.supply * self.stock_days)
            for shop in world.agents(Shop):
                shop.seated.clear()

    def _slack(self, firm: Firm) -> float:
        return self.vacancy if firm.category == "housing" else self.slack

    def slump(self, firm: Firm) -> float:
        """The sales below which it cuts its margin."""
        return firm.usual * (1 - self._slack(firm))

    def _count_costs(self, firm: Firm) -> None:
        world, sector = self.world, INDEX[firm.category]
        shares, markets = world.part(Structure).shares, world.part(Markets)
        orders, imported = markets.quote(shares.inputs[:, sector])
        with_tax = 1 + world.part(Council).tax_rate(sector)
        raised = shares.wage_share.item(sector) * (firm.wage_level - 1)
        firm.input_cost = (orders.sum().item() + imported + shares.imports.item(sector)) * with_tax
        firm.own_cost = (shares.value_added.item(sector) + raised) * with_tax

    @step
    def target_price(self, firm: Firm) -> float:
        """The price that a firm moves towards, relative to its price at the start."""
        margin = 1.0
        if firm.demand > firm.capacity:
            margin = (firm.demand / firm.capacity) ** (1 / self.supply_elasticity)
        elif firm.demand < (slump := self.slump(firm)):
            margin = (firm.demand / slump) ** self.discounting
        return firm.input_cost + margin * firm.own_cost

    @on(BooksClosed)
    def _review(self, world: World, news: BooksClosed) -> None:
        firm = news.firm
        self._count_costs(firm)
        gap = max(_LEAST_PRICE, self.target_price(firm)) - firm.asked
        weeks = self.price_rise_weeks if gap > 0 else self.price_cut_weeks
        if firm.category == "housing":
            weeks = self.rent_weeks
            firm.still_let += (min(1, self._willing(firm)) - firm.still_let) / weeks
        firm.asked += gap / weeks
        self.apply(firm)

    def _willing(self, firm: Firm) -> float:
        """The multiple of its capacity that it would sell under its ceiling."""
        if firm.ceiling is None:
            return self.most_output
        margin = max(0, firm.ceiling - firm.input_cost) / (firm.own_cost or _LEAST_PRICE)
        elasticity = self.supply_elasticity
        return float(min(margin, self.most_output ** (1 / elasticity)) ** elasticity)

    def apply(self, firm: Firm) -> None:
        """Set its price and supply, after any change to its ceiling or to whether it trades."""
        firm.price = firm.asked if firm.ceiling is None else min(firm.asked, firm.ceiling)
        multiple = max(self._willing(firm), firm.still_let * (firm.category == "housing"))
        firm.supply = min(firm.capacity * multiple, firm.manned) * firm.is_trading
        firm.stock = min(firm.stock, firm.supply * self.stock_days)

    def note(self, firm: Firm) -> None:
        """Record whether it trades from now on, and if not, why."""
        said = "Closed down" if not firm.is_open else "Shut by order" if firm.is_shut else "Opened"
        self.firm_notes.add(firm.id, said, firm.is_trading)
