"""Selling: menus, prices, stock, and the one way in which anything is bought."""

from collections import defaultdict
from math import ceil

import numpy as np

from econevents.economy.town.business import (
    Business,
    Checkout,
    Customer,
    Offer,
    Purchase,
    Shortfall,
    Tender,
)
from econevents.economy.town.charges import Charges
from econevents.economy.town.government import Government
from econevents.economy.town.markets import Market
from econevents.economy.town.premises import Premises
from econevents.economy.town.prices import LARGEST, Item, PriceList
from econevents.engine import roles
from econevents.engine.declarations import (
    ParameterChanged,
    action,
    derived,
    flow,
    on,
    outcome,
    param,
    record,
    step,
)
from econevents.engine.errors import unknown
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Agent, Part
from econevents.engine.world import World
from econevents.geography import Streets
from econevents.geography.movement import StreetsChanged

MOST_AT_ONCE = 1_000_000


class Shops(Charges, Premises):
    """Keeps businesses' menus, prices and stock, and makes every sale.

    A sale is one posting: the goods, the price, VAT if there is a `Government`, and any legs that
    other parts add at the `Checkout`. Any `Customer` can `buy`, and any agent or part can be passed
    to `sell`. `Turnover` opens the businesses, and `Owners` restocks and reprices them.
    """

    needs = needs(Streets, after=[PriceList])
    selling = roles.sellers(
        Business,
        paid="purchase",
        goods="sale",
        outcome="sales",
        group="category",
        note="net of VAT",
    )
    addresses = roles.on_map(Business)

    import_prices: float = param(
        1,
        "Wholesale prices, relative to the list",
        live=True,
        gt=0,
        le=LARGEST,
        unit="times the list",
    )
    price_ceiling: float | None = param(
        None, "The most that an item may cost", live=True, gt=0, unit="money"
    )
    price_ceiling_on: str | None = param(
        None,
        "The category or item that the ceiling covers. By default, all",
        live=True,
        check=lambda self, world, name: self.check_goods(name, "price_ceiling_on"),
        label="What the ceiling covers",
    )
    price_sensitivity: float = param(
        3, "Exponent of price in the choice of shop", live=True, ge=0, le=10, source="assumed"
    )
    distance_decay: float = param(
        1.5, "Exponent of distance in that choice", live=True, ge=0, le=8, source="assumed"
    )

    suppliers: Account
    sources: dict[str, tuple[Account, Account]] = {}
    """For each good, where it comes from and where it goes once used."""

    price_changes = record("prices", business="agent", item=str, price="money")

    revenue = flow("purchase", doc="Businesses' sales so far, net of VAT", leads=True)

    def build(self, world: World) -> None:
        self.suppliers = world.open_account(outside=True, sector="suppliers")
        for items in world.part(PriceList).items.values():
            for item in items:
                self._source(item.name)

    def _source(self, good: str) -> None:
        if good not in self.sources:
            made, used = (
                self.world.open_account(outside=True, good=good, owner=self, name=f"{good}.{end}")
                for end in ("made", "used")
            )
            self.sources[good] = (made, used)

    def put_on_menu(self, business: Business, item: Item, price: int, margin: float) -> Offer:
        """Add a line to a menu, with no stock yet."""
        self._source(item.name)
        held = [each for each in self.world.accounts(business) if each.good == item.name]
        stock = (
            held[0]
            if held
            else self.world.open_account(good=item.name, owner=business, name=item.name)
        )
        business.menu[item.name] = offer = Offer(item, stock, 0, price, price, margin)
        self.post_price(business, offer)
        return offer

    @property
    def treasury(self) -> Account:
        """The government's account."""
        return self.world.part(Government).treasury

    @property
    def vat(self) -> float:
        """The rate in menu prices, which is zero without a government."""
        return self.world.params.vat if self.world.find_part(Government) else 0.0

    @derived
    def markets(self) -> dict[str, Market]:
        """The categories that have an open business."""
        groups = defaultdict(list)
        for business in self.world.agents(Business):
            if business.is_open:
                groups[business.category].append(business)
        return {
            category: Market(
                group, self.streets.access, self.price_sensitivity, self.distance_decay
            )
            for category, group in groups.items()
        }

    @on(StreetsChanged)
    def forget_markets(self, world: World, news: object = None) -> None:
        """Call this when a business has opened, closed or moved."""
        vars(self).pop("markets", None)

    @on(ParameterChanged)
    def _follow_parameters(self, world: World, change: ParameterChanged) -> None:
        if change.name in ("price_sensitivity", "distance_decay"):
            self.forget_markets(world)
        elif change.name in ("price_ceiling", "price_ceiling_on"):
            self.post_prices()

    def check_goods(self, name: str | None, use: str) -> None:
        """Raise InputError unless `name` is an item, a category or None."""
        known = [*self.world.part(PriceList).items, *self.sources]
        if name is not None and name not in known:
            raise unknown(f"category or item for {use},", name, known)

    def staff(self, business: Business, workers: int, load: float) -> None:
        """Set today's workers and load, which together say whether a business is sold out."""
        had_room = business.load < business.workers
        business.workers, business.load = workers, load
        if had_room != (load < workers) and business.is_open:
            self.markets[business.category].set_room(business)

    @action
    def search_places(self, customer: Customer, category: str) -> Result | list[Business]:
        """Find the five nearest businesses of a category that are open and not sold out."""
        if (market := self.markets.get(category)) is None:
            return refuse("unknown_category")
        serving = market.weights(customer.node, self.streets.time_of_week()) > 0
        order = np.argsort(-market.nearness[customer.node], kind="stable")
        return [market.businesses[index] for index in order[serving[order]][:5]]

    @action
    def view_menu(self, customer: Customer, business: Business) -> Result | list[Offer]:
        """See what a business that you are at has in stock, and its prices."""
        if customer.node != business.node or customer.trip:
            return refuse("not_there")
        return [offer for offer in business.menu.values() if offer.stock.balance]

    @action
    def buy(self, customer: Customer, business: Business, item: str, quantity: int = 1) -> Result:
        """Buy from the menu of a business that you are at."""
        if customer.node != business.node or customer.trip:
            return refuse("not_there")
        return self.sell(business, item, quantity, customer, customer.wallet)

    def sell(
        self, business: Business, item: str, quantity: int, buyer: Agent | Part, account: Account
    ) -> Result:
        """Exchange goods for money, VAT and any legs that other parts add, all or nothing."""
        if not business.open_at(self.streets.time_of_week()):
            return refuse("closed")
        if (offer := business.menu.get(item)) is None:
            return refuse("not_on_menu")
        if not 0 < quantity <= MOST_AT_ONCE:
            return refuse("bad_quantity")
        if business.load >= business.workers:
            return refuse("sold_out")
        world, total = self.world, offer.price * quantity
        government = world.find_part(Government)
        net = round(total / (1 + world.params.vat)) if government else total
        legs = [
            (offer.stock, self.sources[item][1], quantity, "sale"),
            (account, business.cash, net, "purchase"),
            (account, government.treasury if government else account, total - net, "vat"),
        ]
        terms = (buyer, account, business, offer, quantity, total, legs)
        world.announce(Checkout(*terms))
        result = world._ledger.post(legs)
        if result.reason == "insufficient_funds" and (shortfall := Shortfall(*terms)).missing:
            world.announce(shortfall)
            result = world._ledger.post(legs)
        if result.reason is None:
            offer.sold += quantity
            business.takings += net
            business.last_sale = world.now
            business.load += quantity * offer.item.labour
            if business.load >= business.workers:
                self.markets[business.category].set_room(business)
            purchase = Purchase(*terms)
            if len(legs) > 3:
                self._note_added_legs(purchase, legs[3:])
            world.announce(purchase)
        return result

    @on(Tender)
    def _supply(self, world: World, tender: Tender) -> None:
        """Spread a budget over a category's businesses, as far as they can supply it."""
        market, budget = self.markets.get(tender.category), tender.budget
        luck = tender.buyer.random(tender.category)
        for _ in range(10 * len(market.businesses) if market else 0):
            business = market and market.choose(luck, None, self.streets.time_of_week())
            if not business or (offer := luck.choice([*business.menu.values()])).price > budget:
                return
            # Leave stock and staff for other customers.
            most = min(ceil(offer.stock.balance / 2), ceil(0.25 / offer.item.labour))
            quantity = min(budget // offer.price, most)
            if self.sell(business, offer.item.name, quantity, tender.buyer, tender.account):
                budget -= quantity * offer.price

    @action
    def set_price(self, business: Business, item: str, price: float) -> Result | None:
        """Change the price of an item on your menu, with VAT."""
        if (offer := business.menu.get(item)) is None:
            return refuse("not_on_menu")
        if not 0 < price < 1e9 or not (asked := self.world.money(price)):
            return refuse("bad_amount")
        offer.asked = asked
        self.post_price(business, offer)
        return None

    @step
    def sticker_price(self, business: Business, offer: Offer) -> int:
        """What a business would charge, were there no ceiling."""
        return offer.asked

    def post_prices(self) -> None:
        """Work out every price anew, as after a change to `sticker_price`."""
        for business in self.world.agents(Business):
            for offer in business.menu.values():
                self.post_price(business, offer)

    def post_price(self, business: Business, offer: Offer) -> None:
        """The one place where a price changes, and so where a ceiling applies."""
        price = self.sticker_price(business, offer)
        if self.price_ceiling is not None and offer.item.is_among(self.price_ceiling_on):
            price = min(price, max(1, self.world.money(self.price_ceiling)))
        if price != offer.price:
            offer.repriced = offer.repriced or offer.price > 0
            offer.price = price
            self.price_changes.add(business.id, offer.item.name, price)
            if business.is_open and "markets" in vars(self):
                self.markets[business.category].reprice(business)

    def wholesale(self, offer: Offer) -> int:
        """What a business pays for one, in minor units."""
        return round(offer.item.cost * self.import_prices)

    @step
    def deliverable(self, business: Business, offer: Offer, wanted: int) -> int:
        """How much of an order the suppliers send."""
        return wanted

    @action
    def restock(self, business: Business, item: str, quantity: int) -> Result:
        """Buy stock for your business from suppliers outside the town."""
        if (offer := business.menu.get(item)) is None:
            return refuse("not_on_menu")
        if not 0 < quantity <= MOST_AT_ONCE:
            return refuse("bad_quantity")
        if quantity * self.wholesale(offer) > business.cash.balance - business.cash.floor:
            return refuse("insufficient_funds")
        if not (quantity := self.deliverable(business, offer, quantity)):
            return refuse("no_supply")
        bill = (business.cash, self.suppliers, quantity * self.wholesale(offer), "stock")
        delivery = (self.sources[item][0], offer.stock, quantity, "delivery")
        return self.world._ledger.post([bill, delivery])

    @outcome(Business, unit="money")
    def sales(self, world: World, business: Business) -> float:
        """A business's sales so far, net of VAT."""
        return business.takings / world.minor_units
