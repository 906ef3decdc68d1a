"""Residents: their homes, their wealth, and what they can do for themselves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from econevents.economy.business import Business, Checkout, Customer, Purchase
from econevents.economy.own_data import OwnData
from econevents.economy.prices import LARGEST, PriceList
from econevents.economy.registers import Household
from econevents.engine.declarations import action, derived, flow, metric, on, param
from econevents.engine.ledger import Account
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR
from econevents.engine.world import World
from econevents.geography import Streets
from econevents.minds import Thinker

MEALS_A_DAY = 3
WORKING_DAYS = 6 / 7
_ANYONE = Household(None, 1, None, None, 1, None, None, {})


class Resident(Customer, Thinker):
    """One adult, who earns and shops for a household of `size`."""

    ROLE = (
        "You live in a town, where you earn, shop and eat for your household. You walk to places, "
        "and businesses keep opening hours. People need three meals a day, and sleep. Money is in "
        "$currency."
    )

    home: int
    """Which of the map's homes."""
    pantry: Account
    size: int = 1
    usual_income: float = 0.0
    """A moving average of daily earnings. Windfalls are not in it."""
    earned_today: int = 0
    spent: int = 0
    """All spending so far."""
    consumed: float = 0.0
    """The same, at the prices with which each business opened."""
    businesses: list[Business] = []
    household: str | None = None
    stated_income: float | None = None
    """The id and the daily income of its row in a survey."""
    extra: dict[str, Any] = {}

    def wake(self, world: World) -> None:
        world.announce(Awake(self))

    def lives_at(self) -> int:
        return self.world.part(Households).home_node(self)

    def money(self) -> int:
        """Cash and deposits, less debt: all the accounts that the resident owns."""
        return sum([account.balance for account in self.world.accounts(self) if not account.good])

    def wealth(self) -> int:
        return self.money() + sum([business.cash.balance for business in self.businesses])

    def attributes(self) -> dict[str, Any]:
        town, unit = self.world.part(Streets).town, self.world.minor_units
        return (self.extra | ({"household": self.household} if self.household else {})) | {
            "lon": float(town.home_lon[self.home]),
            "lat": float(town.home_lat[self.home]),
            "size": self.size,
            "income": 30 * self.usual_income / unit,
            "wealth": self.wealth() / unit,
            "owns_business": bool(self.businesses),
        }


@dataclass(slots=True)
class Awake:
    """Announced when a resident is free to act. A policy reacts to it."""

    resident: Resident


@dataclass(slots=True)
class Ate:
    resident: Resident


@dataclass(slots=True)
class Sleeping:
    resident: Resident
    hours: float


class Households(Part):
    residents: int = param(100, "How many residents there are", ge=1, le=1_000_000)
    savings_days: float = param(
        40, "The median resident's savings, in days of usual pay", ge=0, le=LARGEST
    )
    savings_spread: float = param(1.2, "Standard deviation of the log of savings", ge=0, le=4)

    utilities: Account
    kitchen: Account
    eaten: Account

    bills = flow("bills", doc="Residents' payments so far for housing, utilities and the like")

    @derived
    def streets(self) -> Streets:
        return self.world.part(Streets)

    @derived
    def _home_nodes(self) -> list[int]:
        nodes: list[int] = self.streets.town.home_nodes.tolist()
        return nodes

    def build(self, world: World) -> None:
        self.utilities = world.open_account(outside=True, sector="utilities")
        self.kitchen = world.open_account(outside=True, good="meal")
        self.eaten = world.open_account(outside=True, good="meal")
        daily_pay = world.part(PriceList).shift_pay * WORKING_DAYS
        for row in self._draw(world.part(OwnData).read_households() or [_ANYONE]):
            self._settle(row, daily_pay)

    def _draw(self, survey: list[Household]) -> list[Household]:
        """A systematic sample: each row is drawn within one of its weight's share of residents."""
        ends = np.cumsum([row.weight for row in survey])
        steps = np.arange(self.residents) + self.random("sample").uniform()
        return [survey[index] for index in ends.searchsorted(steps * ends[-1] / self.residents)]

    def _settle(self, row: Household, daily_pay: float) -> None:
        world = self.world
        income = None if row.income is None else world.money(row.income) / 30
        days = self.random("savings").lognormal(self.savings_days, self.savings_spread)
        savings = round(days * (daily_pay if income is None else income))
        savings = savings if row.wealth is None else world.money(row.wealth)
        home = self.random("home").integer(0, len(self.streets.town.home_nodes) - 1)
        home = home if row.home is None else row.home
        meals = row.size * self.random("pantry").integer(MEALS_A_DAY, 4 * MEALS_A_DAY)
        resident = Resident(
            home=home,
            node=int(self.streets.town.home_nodes[home]),
            size=row.size,
            household=row.id,
            stated_income=income,
            extra=dict(row.extra),
            wallet=world.open_account(max(0, savings)),
            pantry=world.open_account(meals, good="meal"),
        )
        self.streets.enter(world.add(resident))
        if savings < 0:
            debt = world.open_account(credit=-savings, owner=resident, name="debt")
            world.pay(debt, self.utilities, -savings, "old debt")

    def pulse(self, world: World) -> None:
        if world.now % DAY == 0:
            for resident in world.agents(Resident):
                resident.meals_today = 0

    def home_node(self, resident: Resident) -> int:
        return self._home_nodes[resident.home]

    @action
    def go_home(self, resident: Resident) -> Result | None:
        """Walk home."""
        return self.streets.walk(resident, self.home_node(resident))

    @action
    def eat(self, resident: Resident) -> Result:
        """Eat a meal from your own groceries, with your household."""
        result = self.world.post([(resident.pantry, self.eaten, resident.size, "meal")])
        if result.reason is None:
            self._count_meal(resident)
        return result

    def _count_meal(self, resident: Resident) -> None:
        resident.meals_today += 1
        self.world.announce(Ate(resident))

    @action
    def sleep(self, person: Customer, hours: float) -> Result | None:
        """Sleep where you are, for up to 12 hours."""
        if person.busy_until > self.world.now:
            return refuse("busy")
        if not 0 < hours <= 12:
            return refuse("bad_amount")
        person.busy_until = self.world.now + round(hours * HOUR)
        if isinstance(person, Resident):
            self.world.announce(Sleeping(person, hours))
        return None

    @action
    def give(self, giver: Customer, to: Resident, amount: float) -> Result:
        """Give some of the cash in your wallet to a resident."""
        if not 0 < amount < 1e12 or to is giver:
            return refuse("bad_amount")
        return self.world.pay(giver.wallet, to.wallet, self.world.money(amount), "gift")

    def pay_bills(self, resident: Resident, amount: int) -> None:
        amount = min(amount, resident.wallet.balance)
        self.world.pay(resident.wallet, self.utilities, amount, "bills")
        resident.spent += amount
        resident.consumed += amount

    @on(Checkout)
    def _fill_pantry(self, world: World, sale: Checkout) -> None:
        if sale.offer.item.meals and isinstance(sale.buyer, Resident):
            meals = sale.quantity * sale.offer.item.meals
            sale.add_leg(self.kitchen, sale.buyer.pantry, meals, "groceries")

    @on(Purchase)
    def _count_spending(self, world: World, sale: Purchase) -> None:
        if isinstance(resident := sale.buyer, Resident):
            paid = sale.paid
            resident.purse -= paid
            resident.spent += paid
            resident.consumed += sale.quantity * sale.offer.first_price
            if sale.business.category == "restaurant":
                self._count_meal(resident)

    @metric
    def meals_missed(self, world: World) -> float | None:
        """The share of the day's three meals that residents missed. It is read at midnight."""
        if world.now % DAY or not world.now:
            return None
        everyone = world.agents(Resident)
        missed = sum([max(0, MEALS_A_DAY - resident.meals_today) for resident in everyone])
        return missed / (MEALS_A_DAY * len(everyone))
