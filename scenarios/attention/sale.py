"""One restaurant becomes a pizzeria, and holds a sale."""

from collections.abc import Callable
from dataclasses import replace

import econevents as ee
from econevents.economy import Business, Discounts, Owners, Purchase, Shops, Turnover
from econevents.society import Feed

NAME, DISH = "The Pizzeria", "fresh pizza"
STOCK = 20


class PizzaSale(ee.Part):
    """Turns a busy restaurant into a pizzeria with one dish, and holds a sale there.

    It comes after the parts that open and run the businesses, and needs `Discounts`. With a `Feed`,
    the pizzeria also advertises while the sale lasts.
    """

    needs = ee.needs(Discounts, after=[Shops, Turnover, Owners])

    sale_discount: float = ee.param(
        0.4, "The share off", ge=0, lt=1, label="Discount in the sale", unit="share"
    )
    sale_hours: tuple[int, int] = ee.param(
        (96, 156), "When it begins and ends", label="Start and end of the sale", unit="hours"
    )
    promotion_hours: int | None = ee.param(
        12, "In the sale, if any", ge=1, label="Time between advertisements", unit="hours"
    )

    pizzeria: Business
    sold: int = 0

    def build(self, world: ee.World) -> None:
        restaurants = [each for each in world.agents(Business) if each.category == "restaurant"]
        if not restaurants:
            raise ee.InputError("This map has no restaurant to make a pizzeria of. Take a larger.")
        # Of those that are open longest, the one that draws the most custom.
        place = max(restaurants, key=lambda r: (sum(b - a for a, b in r.place.hours), r.weight))
        dishes = sorted(place.menu.values(), key=lambda offer: offer.price)
        model = dishes[len(dishes) // 2]
        self.pizzeria, place.name, place.menu = place, NAME, {}
        # The oven is never the limit, so that only the customers' own limits can be.
        pizza = replace(model.item, name=DISH, labour=1e-6)
        world.part(Shops).put_on_menu(place, pizza, model.price, model.first_margin)
        world.part(Shops).restock(place, DISH, STOCK)
        start, end = (hour * ee.HOUR for hour in self.sale_hours)
        if not 0 <= start < end:
            raise ee.InputError(f"sale_hours={self.sale_hours} must be a start and a later end.")
        if start >= world.now:
            world.schedule(self.begin, end, at=start)

    def begin(self, world: ee.World, end: int) -> None:
        world.part(Discounts).discount(world, self.sale_discount, NAME, until=end)
        every = self.promotion_hours
        for time in range(world.now, end, every * ee.HOUR) if every else ():
            world.schedule(self.advertise, at=time)

    def advertise(self, world: ee.World) -> None:
        offer = f"{self.sale_discount:.0%} off" if self.sale_discount else "on the menu"
        if feed := world.find_part(Feed):
            feed.promote(world, NAME, f"Pizza is {offer} at {NAME}.")

    @ee.on(Purchase)
    def count_and_restock(self, world: ee.World, sale: Purchase) -> None:
        if sale.business is self.pizzeria:
            self.sold += sale.quantity
            world.part(Shops).restock(self.pizzeria, DISH, sale.quantity)

    @ee.replaces(Owners.review_prices)
    def hold_the_price(self, usual: Callable[[Business], None], business: Business) -> None:
        if business is not self.pizzeria:
            usual(business)

    @ee.metric(cumulative=True, unit="count", leads=True)
    def pizzas_sold(self, world: ee.World) -> int:
        """Pizzas sold so far."""
        return self.sold
