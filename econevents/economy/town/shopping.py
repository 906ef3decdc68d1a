"""The rule by which residents and tourists shop: choose a business, walk there, choose, buy."""

from math import inf

from econevents.economy.town.business import Business, Customer, Offer
from econevents.economy.town.shops import Shops
from econevents.engine.declarations import derived, step
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World

_MOST = {"lodging": 1, "restaurant": 2, "cafe": 2, "bar": 3}


class Shopping(Part):
    """The rule by which any customer shops: choose a business, walk there, choose an item, buy.

    Call `set_out(customer, category, spend)`. A customer who finds the shop closed or sold out
    tries the nearest other, once.
    """

    needs = needs(Shops)

    @derived
    def shops(self) -> Shops:
        return self.world.part(Shops)

    @step
    def choose_shop(self, customer: Customer, category: str) -> Business | None:
        """Where to buy: by appeal, price and distance, among businesses that can serve."""
        market = self.shops.markets.get(category)
        when = self.shops.streets.time_of_week()
        return market.choose(customer.random(category), customer.node, when) if market else None

    @step
    def choose_item(
        self, customer: Customer, menu: list[Offer], spend: int, meals: int
    ) -> tuple[Offer, int]:
        """What to buy, and how many: the best that `spend` allows, or else the cheapest."""
        if meals:
            menu = [offer for offer in menu if offer.item.meals] or menu
        best, finest, cheapest, least = None, -inf, menu[0], inf
        for offer in menu:
            size = offer.item.meals or 1
            cost = offer.price * meals / size if meals else offer.price
            # Better is what is dearer on the price list, whatever it costs here and now.
            if cost <= spend and (quality := offer.item.price / size) > finest:
                best, finest = offer, quality
            if cost < least:
                cheapest, least = offer, cost
        offer = best or cheapest
        if meals:
            return offer, min(-(-meals // (offer.item.meals or 1)), offer.stock.balance)
        most = min(_MOST.get(offer.item.category, 10), offer.stock.balance)
        return offer, max(1, min(spend // offer.price, most))

    @step
    def set_out(self, customer: Customer, category: str, spend: int, meals: int = 0) -> bool:
        """Go to spend about `spend`, on groceries for so many `meals` if any. False if nowhere."""
        business = self.choose_shop(customer, category)
        return business is not None and self._go(customer, business, spend, meals, retry=True)

    def visit(self, customer: Customer, business: Business, spend: int) -> bool:
        """Go to spend about `spend` at this business, and at no other."""
        return self._go(customer, business, spend, 0, retry=False)

    def _go(self, customer: Customer, to: Business, spend: int, meals: int, retry: bool) -> bool:
        streets = self.shops.streets
        if streets.go(customer, to).reason:
            return False
        streets.on_arrival(customer, self._arrive, to, spend, meals, retry)
        return True

    def _arrive(
        self, world: World, customer: Customer, at: Business, spend: int, meals: int, retry: bool
    ) -> None:
        reason = self.purchase(customer, at, spend, meals)
        if retry and reason in ("closed", "crowded", "sold_out", "out_of_stock"):
            nearest = self.shops.search_places(customer, at.category).value or ()
            if other := next((business for business in nearest if business is not at), None):
                self._go(customer, other, spend, meals, retry=False)

    @step
    def purchase(self, customer: Customer, at: Business, spend: int, meals: int = 0) -> str | None:
        """Buy something here. Returns the reason if that fails."""
        menu = self.shops.view_menu(customer, at).value or [*at.menu.values()]
        offer, quantity = self.choose_item(customer, menu, spend, meals)
        reason = self.shops.buy(customer, at, offer.item.name, max(1, quantity)).reason
        if reason == "insufficient_funds" and meals:
            # Buy less, and plainer, rather than go hungry.
            offer, quantity = self.choose_item(customer, menu, 0, meals)
            if quantity := min(quantity, customer.wallet.balance // offer.price):
                reason = self.shops.buy(customer, at, offer.item.name, quantity).reason
        return reason


def draw_category(shares: dict[str, float], share: float) -> str:
    """The category at `share` (0 to 1) of the way through `shares`."""
    left = share * sum(shares.values())
    for category, weight in shares.items():
        if (left := left - weight) <= 0:
            return category
    return next(iter(shares))
