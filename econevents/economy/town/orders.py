"""Orders for delivery. Nothing is set aside: each fill is a sale, at the price of its moment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from econevents.economy.town.business import Business, Customer
from econevents.economy.town.households import MovingOut, Resident
from econevents.economy.town.shopping import Shopping
from econevents.economy.town.shops import MOST_AT_ONCE, Shops
from econevents.engine.declarations import action, observation, on, param, record, replaces
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.times import HOUR
from econevents.engine.world import World

Hours = Annotated[float, Field(gt=0, le=168)]
_RULES_WAIT_HOURS = 3


@dataclass(eq=False, slots=True)
class Order:
    buyer: Resident
    business: Business
    item: str
    left: int
    limit: int
    expires: int

    def shown(self, world: World) -> dict[str, Any]:
        terms = {"item": self.item, "left": self.left, "max_price": self.limit / world.minor_units}
        return {"buyer": self.buyer, "business": self.business.id, **terms}


class Orders(Part):
    """Lets residents order for delivery, at no more than a price that they name.

    Nothing is set aside. Each hour, sellers deliver what they have and the buyer can pay for.
    """

    delivered_share: float = param(
        0.1,
        "Of grocery baskets, that rules order instead of fetching",
        live=True,
        ge=0,
        le=1,
        label="Share of groceries delivered",
        unit="share",
    )

    pending: list[Order] = []
    """Oldest first."""

    orders = record(buyer="agent", business="agent", item=str, event=str, quantity="count")

    def _log(self, order: Order, event: str, quantity: int) -> None:
        self.orders.add(order.buyer.id, order.business.id, order.item, event, quantity)

    @action
    def order(
        self,
        buyer: Resident,
        business: Business,
        item: str,
        quantity: int,
        max_price: float,
        hours: Hours = 24,
    ) -> Result | None:
        """Order from anywhere, for delivery within some hours. You pay for what is delivered."""
        if item not in business.menu:
            return refuse("not_on_menu")
        if not (0 < quantity <= MOST_AT_ONCE and 0 < max_price < 1e9 and hours > 0):
            return refuse("bad_amount")
        world = self.world
        expires = world.now + max(1, round(hours * HOUR))
        order = Order(buyer, business, item, quantity, world.money(max_price), expires)
        self.pending.append(order)
        self._log(order, "placed", quantity)
        world.schedule(self._expire, order, at=expires)
        return None

    @action
    def fill_order(self, business: Business, buyer: Resident, item: str, quantity: int) -> Result:
        """Deliver all or part of a customer's oldest order for an item, at your present price."""
        wanted = (business, buyer, item)
        live = (each for each in self.pending if each.expires > self.world.now)
        if not (order := next((o for o in live if (o.business, o.buyer, o.item) == wanted), None)):
            return refuse("no_such_order")
        if quantity > order.left:
            return refuse("bad_quantity")
        if business.menu[item].price > order.limit:
            return refuse("above_limit")
        result = self.world.part(Shops).sell(business, item, quantity, buyer, buyer.wallet)
        if result:
            order.left -= quantity
            self._log(order, "filled", quantity)
            if not order.left:
                self.pending.remove(order)
        return result

    def _expire(self, world: World, order: Order) -> None:
        if order.left:
            self.pending.remove(order)
            self._log(order, "expired", order.left)

    @on(MovingOut)
    def _cancel(self, world: World, news: MovingOut) -> None:
        for order in [each for each in self.pending if each.buyer is news.resident]:
            self._expire(world, order)
            order.left = 0

    def pulse(self, world: World) -> None:
        """Each hour, sellers deliver what they have and what the buyer can pay for."""
        when = world.part(Shops).streets.time_of_week()
        for order in list(self.pending):
            offer, buyer = order.business.menu[order.item], order.buyer
            quantity = min(order.left, offer.stock.balance, buyer.wallet.balance // offer.price)
            is_due = order.expires > world.now and offer.price <= order.limit
            if quantity and is_due and order.business.open_at(when):
                self.fill_order(order.business, buyer, order.item, quantity)

    @replaces(Shopping.set_out)
    def _send_for(
        self, usual: Callable[..., bool], who: Customer, category: str, spend: int, meals: int = 0
    ) -> bool:
        if not (meals and isinstance(who, Resident)):
            return usual(who, category, spend, meals)
        # Someone who has food for now waits for the delivery.
        if who.pantry.balance >= who.size:
            if any(order.buyer is who for order in self.pending):
                return False
            shopping = self.world.part(Shopping)
            if who.random("delivery").chance(self.delivered_share) and (
                shop := shopping.choose_shop(who, category)
            ):
                offer, quantity = shopping.choose_item(who, [*shop.menu.values()], spend, meals)
                limit = offer.price / self.world.minor_units
                self.order(who, shop, offer.item.name, max(1, quantity), limit, _RULES_WAIT_HOURS)
                return False
        return usual(who, category, spend, meals)

    @observation(Resident)
    def _placed(self, world: World, buyer: Resident) -> dict[str, list[Order]]:
        own = [order for order in self.pending if order.buyer is buyer]
        return {"your_orders": own[:5]} if own else {}

    @observation(Business)
    def _received(self, world: World, business: Business) -> dict[str, list[Order]]:
        return {"orders": [order for order in self.pending if order.business is business][:10]}
