"""The firms, households and visitors of a local economy. Money is in minor units.

Every price opens at 1, so a real quantity is what it would have cost at the start.
"""

from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

from econevents.economy.local.sectors import MONTH_DAYS
from econevents.engine.ledger import Account
from econevents.engine.state import Agent
from econevents.engine.world import World
from econevents.geography import Place, Walker
from econevents.minds import Thinker


@dataclass(eq=False, slots=True)
class Job:
    """One person's work for one firm. A `household` of None is the firm's commuters."""

    household: "Household | None"
    rate: float
    """An hour's pay at the start."""
    hours: float
    """A usual week's."""
    worked: float
    """Last week's."""


@dataclass(eq=False, slots=True)
class Levy:
    """A tax on purchases: a `rate`, and a `fee` for each. `buyers` is None for everyone."""

    rate: float
    fee: int
    buyers: str | None
    fund: Account


def _beside(extra: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A table's further column gives way to an attribute of its name."""
    return {f"own_{name}" if name in own else name: value for name, value in extra.items()} | own


class Firm(Agent):
    """A producer. Its `category` is its sector, and its owners hold shares of its profit."""

    READS = ("rooms", "seats")

    place: Place
    category: str
    cash: Account
    """Below zero, it is a loan from the bank."""
    size: float
    """The people who usually work in it, owners included."""
    stands_for: float
    """How many of the whole town's firms it represents."""
    absentee: float
    """The share of it that is owned from outside the town."""
    jobs: list[Job] = []
    owners: list[tuple["Household", float]] = []
    is_open: bool = True
    """False from when it closes down until another opens in its place."""
    is_shut: bool = False
    """By order."""
    extra: dict[str, Any] = {}
    """The further columns of its row in a register."""

    # Real sales a day.
    usual: float = 0.0
    """In the steady state."""
    capacity: float = 0.0
    """The most that it sells without raising its price."""
    demand: float = 0.0
    """Lately."""
    staffed_for: float = 0.0
    housed_for: float = 0.0
    supply: float = inf
    """The most that it can or will sell."""
    manned: float = inf
    """The most that the hours in its owner's plan allow."""
    stock: float = inf
    """How much of some days' supply is left."""

    appeal: float = 1.0
    price: float = 1.0
    asked: float = 1.0
    """Its own price, which `price` equals unless the `ceiling` binds."""
    ceiling: float | None = None
    still_let: float = 1.0
    """For a landlord, the share of its capacity that a ceiling has not yet withdrawn."""
    levies: list[Levy] = []
    input_cost: float = 0.0
    own_cost: float = 0.0
    """For a unit: what it buys, and the pay and usual profit of its own people."""

    payday: int = 0
    """It keeps its books on the days of the run that leave this remainder from a week."""
    sold: float = 0.0
    takings: int = 0
    """Since its last payday: in real terms, and in money."""
    all_sold: float = 0.0
    all_takings: int = 0
    surplus: int = 0
    """Up to its last payday. The surplus is its takings less inputs, sales tax and wages."""
    reserve: int = 0
    """The cash that it keeps before it pays out any profit."""
    hours: float = 0.0
    wage_bill: float = 0.0
    """Last week's."""
    wage_level: float = 1.0
    """What its usual jobs cost, relative to the start."""

    @property
    def is_trading(self) -> bool:
        """Whether it is open, and not shut by order."""
        return self.is_open and not self.is_shut

    def sell(self, amount: int) -> None:
        """Enter in its books a sale for which it has been paid."""
        real = amount / self.price
        self.stock -= real
        self.sold += real
        self.takings += amount

    def attributes(self) -> dict[str, Any]:
        own = {
            "name": self.place.name,
            "category": self.category,
            "lon": self.place.lon,
            "lat": self.place.lat,
            "size": self.size,
            "is_open": self.is_trading,
        }
        return _beside(self.extra, own)


class Shop(Firm):
    """A firm that its customers walk to: a grocery, a restaurant, a hotel or the like."""

    rooms: float = 0.0
    guests: int = 0
    seats: float = 0.0
    """With no seats, any number can be served at once."""
    seated: dict[int, int] = {}
    """Today's diners, by the second at which their hour begins."""

    @property
    def node(self) -> int:
        """Where its door is on the map."""
        return self.place.node

    def can_serve(self, hour: int) -> bool:
        """Whether it has goods and a seat for a customer who comes in that hour."""
        return self.stock > 0 and not (self.seats and self.seated.get(hour, 0) >= self.seats)


Errand = tuple[int, Shop, int]
"""The second at which its hour begins, where to go, and how much to spend."""


class Person(Walker):
    """Someone who goes to the shops: a household or a party of visitors, walking as one."""

    BUYER: ClassVar[str]
    PAYS: ClassVar[str]
    """The kind of its payments in shops."""

    wallet: Account
    home: int
    """The node at which it sleeps."""
    size: int = 1
    workplace: int | None = None
    errands: list[Errand] = []
    """What is left of today's."""
    spent: int = 0
    missed: float = 0.0
    """The surplus that it has lost to fees, and by having to take its second choice."""

    def wake(self, world: World) -> None:
        world.announce(Awake(self))

    def _wakes(self) -> bool:
        return bool(getattr(self.world.params, "resolution", None) == "hourly")

    def lives_at(self) -> int | None:
        return self.home


@dataclass(slots=True)
class Awake:
    """Announced once an hour for everyone who is not walking, at hourly resolution."""

    person: Person


class Household(Person, Thinker):
    """People who share a home and a purse. Below zero, its wallet is a loan from the bank."""

    BUYER, PAYS = "residents", "purchase"
    READS = ("skill", "tenure")

    row: int
    """Its place in the parts' arrays. The poorest for each head comes first."""
    group: str
    group_rank: int
    """Its account in the matrix, and the place of that, from 1 for the poorest."""
    skill: str
    tenure: str
    lon: float
    lat: float
    neighbourhood: str
    livelihood: str = ""
    """Its largest source of income."""
    extra: dict[str, Any] = {}
    """The further columns of its row in a survey."""

    # Amounts a day.
    usual_income: float
    pension: float = 0.0
    remittance: float = 0.0
    recent_income: float
    """Before tax and any transfers, as a means test sees it."""

    willing: float = 1.0
    """The share of the hours on offer that it works."""
    opening_debt: int = 0
    earned: int = 0
    """Since its last week's books."""
    income: int = 0
    """Before that, and with all transfers."""
    saved: int = 0
    """Put by for the long term, outside the town."""

    def attributes(self) -> dict[str, Any]:
        units = self.world.minor_units
        own = {
            "group": self.group,
            "group_rank": self.group_rank,
            "size": self.size,
            "skill": self.skill,
            "tenure": self.tenure,
            "livelihood": self.livelihood,
            "income": self.recent_income * MONTH_DAYS / units,
            "wealth": self.wallet.balance / units,
            "lon": self.lon,
            "lat": self.lat,
            "neighbourhood": self.neighbourhood,
        }
        return _beside(self.extra, own)


class Visitor(Person):
    """A party that takes one room. All visitors pay from one account outside the town."""

    BUYER, PAYS = "visitors", "visitor_purchase"

    hotel: Shop
    budget: float
    """For one day, at opening prices."""

    def attributes(self) -> dict[str, Any]:
        return {"daily_budget": self.budget / self.world.minor_units}
