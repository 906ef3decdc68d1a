"""Residents: their homes, their wealth, and what they can do for themselves."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from econevents.economy.town.business import Business, Checkout, Customer, Purchase
from econevents.economy.town.own_data import OwnData
from econevents.economy.town.prices import LARGEST, PriceList
from econevents.economy.town.registers import Household
from econevents.engine import roles
from econevents.engine.declarations import (
    Added,
    Removing,
    action,
    derived,
    flow,
    metric,
    on,
    param,
    step,
)
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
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
    """One adult, who earns and shops for a household of `size`. Money is in minor units."""

    ROLE = (
        "You live in a town, where you earn, shop and eat for your household. You walk to places, "
        "and businesses keep opening hours. People need three meals a day, and sleep. Money is in "
        "$currency."
    )

    home: int
    """Which of the map's homes."""
    pantry: Account
    """Meals in store, each enough for one person."""
    size: int = 1
    """How many people it feeds."""
    usual_income: float = 0.0
    """A moving average of daily earnings. Windfalls are not in it."""
    earned_today: int = 0
    """Earnings since the morning's budget was planned."""
    spent: int = 0
    """All spending so far."""
    consumed: float = 0.0
    """The same, at the prices with which each business opened."""
    businesses: list[Business] = []
    """Those that it owns."""
    household: str | None = None
    """The id of its row in a survey."""
    stated_income: float | None = None
    """That row's income, for a day."""
    extra: dict[str, Any] = {}
    """That row's further columns."""

    def wake(self, world: World) -> None:
        world.announce(Awake(self))

    def lives_at(self) -> int:
        return self.world.part(Households).home_node(self)

    def money(self) -> int:
        """Cash and deposits, less debt: all the accounts that the resident owns."""
        return sum([account.balance for account in self.world.accounts(self) if not account.good])

    def wealth(self) -> int:
        """Its money, and its businesses' cash."""
        return self.money() + sum([business.cash.balance for business in self.businesses])

    def attributes(self) -> dict[str, Any]:
        town, unit = self.world.part(Streets).town, self.world.minor_units
        income = (
            30 * self.usual_income if self.stated_income is None else round(30 * self.stated_income)
        )
        return (self.extra | ({"household": self.household} if self.household else {})) | {
            "lon": float(town.home_lon[self.home]),
            "lat": float(town.home_lat[self.home]),
            "size": self.size,
            "income": income / unit,
            "wealth": self.wealth() / unit,
            "owns_business": bool(self.businesses),
        }


@dataclass(slots=True)
class Awake:
    """Announced when a resident is free to act. A policy reacts to it."""

    resident: Resident


@dataclass(frozen=True)
class MovedIn:
    """Announced in the second in which a resident is added to a town that has been built."""

    resident: Resident


@dataclass(frozen=True)
class MovingOut:
    """Announced as a resident is removed. What is then still in its accounts goes with it."""

    resident: Resident


@dataclass(slots=True)
class Ate:
    resident: Resident


@dataclass(slots=True)
class Sleeping:
    resident: Resident
    hours: float


class Households(Part):
    """Houses the residents, and lets them eat, sleep, go home, give and pay their bills.

    Each resident stands for a household, drawn from your survey if there is one. Residents can be
    added and removed at any time, and the town's other parts follow by `MovedIn` and `MovingOut`.
    """

    needs = needs(Streets, after=[PriceList])
    homes = roles.on_map(Resident)
    riches = roles.wealth(Resident, "wealth")

    version = 2
    _corrections: ClassVar[dict[int, str]] = {
        2: "A resident's attribute `income`, and so its fifth by income, was what it earned in the "
        "simulation, even where a survey stated its income."
    }

    residents: int = param(
        100,
        "How many residents there are",
        ge=1,
        le=1_000_000,
        unit="count",
        source="Regmi, Pudasaini and Pun (2026)",
    )
    savings_days: float = param(
        40,
        "The median resident's savings, in days of usual pay",
        ge=0,
        le=LARGEST,
        label="Median savings",
        unit="days of pay",
        source="assumed",
    )
    savings_spread: float = param(
        1.2,
        "Standard deviation of the log of savings",
        ge=0,
        le=4,
        label="Spread of savings",
        unit="log points",
        source="assumed",
    )

    utilities: Account
    kitchen: Account
    eaten: Account
    elsewhere: dict[str | None, Account] = {}
    """Where movers' money and each of their goods come from and go to, once anyone has moved."""
    is_founding: bool = False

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
        data, self.is_founding = world.find_part(OwnData), True
        for row in self._draw(
            (data and data.read_households(Resident)) or [_ANYONE], self.residents
        ):
            self._settle(row)
        self.is_founding = False

    def migrate(self, world: World, version: int, old: dict[Any, dict[str, Any]]) -> None:
        """Version 2 saves what version 1 did."""

    def _draw(self, survey: list[Household], count: int) -> list[Household]:
        """A systematic sample: each row is drawn within one of its weight's share of residents."""
        ends = np.cumsum([row.weight for row in survey])
        steps = np.arange(count) + self.random("sample").uniform()
        return [survey[index] for index in ends.searchsorted(steps * ends[-1] / count)]

    def add_resident(self) -> Resident:
        """Bring in one more, drawn as the first were, with its savings and without work."""
        data = self.world.find_part(OwnData)
        return self._settle(*self._draw((data and data.survey) or [_ANYONE], 1))

    def _settle(self, row: Household) -> Resident:
        world, opens_full = self.world, self.is_founding
        income = None if row.income is None else world.money(row.income) / 30
        daily_pay = world.part(PriceList).shift_pay * WORKING_DAYS
        days = self.random("savings").lognormal(self.savings_days, self.savings_spread)
        savings = round(days * (daily_pay if income is None else income))
        savings = savings if row.wealth is None else world.money(row.wealth)
        drawn = self.random("home").integer(0, len(self.streets.town.home_nodes) - 1)
        home = self.choose_home(row, drawn)
        meals = row.size * self.random("pantry").integer(MEALS_A_DAY, 4 * MEALS_A_DAY)
        resident = Resident(
            home=home,
            node=int(self.streets.town.home_nodes[home]),
            size=row.size,
            household=row.id,
            stated_income=income,
            extra=dict(row.extra),
            wallet=world.open_account(max(0, savings) * opens_full),
            pantry=world.open_account(meals * opens_full, good="meal"),
        )
        self.streets.enter(world.add(resident))
        if not opens_full:
            for account, amount in ((resident.wallet, max(0, savings)), (resident.pantry, meals)):
                world.pay(self._elsewhere(account.good), account, amount, "moving in")
        if savings < 0:
            debt = world.open_account(credit=-savings, owner=resident, name="debt")
            world.pay(debt, self.utilities, -savings, "old debt")
        return resident

    @step
    def choose_home(self, row: Household, drawn: int) -> int:
        """Which of the map's homes a household gets: by its position, its ward, or as `drawn`."""
        if row.home is not None:
            return row.home
        return self.streets._home_in(row.ward, self.random("home in ward"), drawn)

    def _elsewhere(self, good: str | None) -> Account:
        if good not in self.elsewhere:
            name = f"elsewhere.{good}" if good else "elsewhere"
            self.elsewhere[good] = self.world.open_account(
                outside=True, good=good, sector="other towns", owner=self, name=name
            )
        return self.elsewhere[good]

    @on(Added)
    def _expect(self, world: World, news: Added) -> None:
        if isinstance(news.agent, Resident) and not self.is_founding:
            world.schedule(self._welcome, news.agent)  # once whoever added it has finished

    def _welcome(self, world: World, resident: Resident) -> None:
        if resident._present:
            self.streets.enter(resident)
            world.announce(MovedIn(resident))

    @on(Removing)
    def _see_off(self, world: World, news: Removing) -> None:
        if not isinstance(resident := news.agent, Resident):
            return
        world.announce(MovingOut(resident))
        self.streets.leave(resident)
        for account in world.accounts(resident):
            if account.balance:
                ends = (account, self._elsewhere(account.good))
                payer, payee = ends if account.balance > 0 else ends[::-1]
                world.pay(payer, payee, abs(account.balance), "moving out")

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

    @metric(unit="share")
    def meals_missed(self, world: World) -> float | None:
        """The share of the day's three meals that residents missed. It is read at midnight."""
        if world.now % DAY or not world.now:
            return None
        everyone = world.agents(Resident)
        missed = sum([max(0, MEALS_A_DAY - resident.meals_today) for resident in everyone])
        return missed / (MEALS_A_DAY * len(everyone)) if everyone else None
