"""Businesses and their customers, and the news of a sale."""

from dataclasses import dataclass
from typing import Any

from econevents.economy.town.premises import Premises
from econevents.economy.town.prices import Item
from econevents.engine.declarations import derived
from econevents.engine.ledger import Account, Leg
from econevents.engine.state import Agent, Part
from econevents.engine.times import DAY
from econevents.engine.world import World
from econevents.geography import Located, Place, Walker


class Customer(Walker):
    """Someone who walks to shops and buys: a resident, a tourist, or a buyer of your own."""

    wallet: Account
    """The cash that it pays from."""
    meals_today: int = 0
    """Meals eaten since midnight."""
    purse: int = 0
    """What is left of the budget. It is a plan, and no account: the money is in the wallet."""


@dataclass(eq=False, slots=True)
class Offer:
    """One line of a menu. Prices include VAT."""

    item: Item
    stock: Account
    price: int
    asked: int
    """The owner's price, which `price` equals unless a ceiling binds."""
    first_price: int
    first_margin: float
    sold: int = 0
    repriced: bool = False

    def shown(self, world: World) -> dict[str, Any]:
        meals = {"meals": self.item.meals} if self.item.meals else {}
        return {"item": self.item.name, "price": self.price / world.minor_units} | meals


class Business(Located):
    """A shop, a hotel, a restaurant or the like, at one of the map's places.

    Money is in minor units. One that closes down stays in the world, with its premises vacant.
    """

    place_id: int
    """Its premises, as the map or the register numbers them."""
    name: str
    """As on the map. Branches of a chain share one."""
    category: str
    """Such as `grocery` or `lodging`. It decides the menu, and who competes."""
    cash: Account
    """The till, from which it pays for stock, wages and rent."""
    appeal: float = 1.0
    """How strongly it draws customers at a given price and distance. The median is 1."""
    owner: Customer | None = None
    """None if the owner lives outside the simulation."""
    menu: dict[str, Offer] = {}
    """What it sells, by the item's name."""
    is_open: bool = True
    """False once it has closed down."""
    workers: int = 1
    """Who has come to work today, with the owner. Each can serve a `load` of 1."""
    load: float = 0.0
    """Today's sales so far, in workers' days. At `workers` it is sold out."""
    usual_load: float = 0.0
    """A moving average of the daily load."""
    weight: float = 0.0
    """Its expected daily sales at the start, which weigh it in the price index."""
    takings: int = 0
    """All sales so far, net of VAT."""
    levies: int = 0
    """What other parts' legs have taken from its sales since the last review, less subsidies."""
    charges: int = 0
    """The same for lump sums, however they were paid."""
    last_sale: int | None = None
    """The second of its latest sale."""
    extra: dict[str, Any] = {}
    """The further columns of its row in a register."""

    @derived
    def place(self) -> Place:
        """Its premises, with their position and opening hours."""
        return self.world.part(Premises).places[self.place_id]

    def open_at(self, time_of_week: int) -> bool:
        """Whether it serves at this second, counted from Monday 00:00."""
        for start, end in self.place.hours:
            if time_of_week < end:
                return start <= time_of_week and self.is_open
        return False

    @derived
    def opening_times(self) -> list[int | None]:
        """For each day from Monday, the second of the day at which it opens, if it does."""
        times: list[int | None] = []
        for day in range(0, 7 * DAY, DAY):
            # What is left of last night does not count as opening.
            spans = [(a, b) for a, b in self.place.hours if a < day + DAY and b > day + DAY // 4]
            times.append(max(spans[0][0] - day, 0) if spans else None)
        return times

    def price_level(self) -> float:
        """Its prices relative to the price list."""
        return sum([offer.price / offer.item.price for offer in self.menu.values()]) / len(
            self.menu
        )

    def is_visible(self) -> bool:
        return self.is_open

    def shown(self, world: World) -> dict[str, Any]:
        return {"id": self.id, "name": self.name[:80], "kind": self.category}

    def attributes(self) -> dict[str, Any]:
        return self.extra | {
            "name": self.name,
            "category": self.category,
            "lon": self.place.lon,
            "lat": self.place.lat,
            "is_open": self.is_open,
            "owner": self.owner.id if self.owner else "outside",
        }


@dataclass(slots=True)
class Sale:
    """So many of one item, with the legs of the posting that pays for them."""

    buyer: Agent | Part
    """A resident, a tourist or the government."""
    account: Account
    """What the buyer pays from."""
    business: Business
    offer: Offer
    quantity: int
    total: int
    """The menu price of it all, with VAT, in minor units."""
    legs: list[Leg]

    @property
    def paid(self) -> int:
        """What it costs the buyer, with all that other parts have added."""
        return self.cost_to(self.account)

    def cost_to(self, account: Account) -> int:
        paid = 0
        for payer, payee, amount, _ in self.legs:
            if payer is account:
                paid += amount
            if payee is account:
                paid -= amount
        return paid


class Checkout(Sale):
    """Announced before a sale is posted. It may yet be refused, so react only by adding legs."""

    __slots__ = ()

    def add_leg(self, payer: Account, payee: Account, amount: int, kind: str) -> None:
        """Add a tax, a subsidy or the like. It is paid with the sale, or not at all."""
        self.legs.append((payer, payee, amount, kind))


class Shortfall(Sale):
    """Announced when a buyer cannot pay. The sale is made if a reaction fills the gap."""

    __slots__ = ()

    @property
    def missing(self) -> int:
        """How much more the buyer needs, in minor units."""
        return max(0, self.paid - (self.account.balance - self.account.floor))


class Purchase(Sale):
    """Announced after a sale."""

    __slots__ = ()


@dataclass(frozen=True)
class Tender:
    """Announced by a buyer who does not go to the shops, but has a budget to spend in them."""

    buyer: Part
    account: Account
    category: str
    budget: int


@dataclass(frozen=True)
class Survey:
    """Announced at the build, to ask what the town is expected to spend. It sizes the shops."""

    spending: dict[str, float]
    """Minor units a day, by category."""

    def add(self, total: float, shares: dict[str, float]) -> None:
        """Expect `total` more minor units a day, divided among categories by these shares."""
        for category, share in shares.items():
            self.spending[category] = self.spending.get(category, 0.0) + total * share


@dataclass(frozen=True)
class Opened:
    """Announced when a business opens after the build."""

    business: Business


@dataclass(frozen=True)
class Departing:
    """Announced as a tourist leaves. Money that is then still in its accounts goes with it."""

    tourist: Customer


@dataclass(frozen=True)
class Closing:
    """Announced when a business closes down."""

    business: Business


@dataclass(frozen=True)
class Dissolving:
    """Announced as a business that has closed down is removed from the world."""

    business: Business
