"""The rule by which owners run their businesses: a review of each, every night."""

from collections import defaultdict
from dataclasses import dataclass
from math import ceil, inf
from typing import Any, ClassVar, Literal

from econevents.economy.town.business import Business, Closing, Opened
from econevents.economy.town.entry_exit import (
    USUAL_UTILISATION,
    Turnover,
    round_price,
    stock_target,
)
from econevents.economy.town.households import Resident
from econevents.economy.town.labour import Labour
from econevents.economy.town.prices import LARGEST, PRODUCTIVITY, SHIFT_HOURS
from econevents.economy.town.shops import Shops
from econevents.engine.declarations import derived, flow, metric, on, param, step
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Agent, Part
from econevents.engine.times import DAY, HOUR, WEEK
from econevents.engine.world import World
from econevents.minds import Minds

REVIEW_HOUR = 3
_MEMORY_DAYS = 14
_SLACK = 0.5
_MARKUPS = (0.85, 1.4)
_MENU_COST = 0.04
_STICKY_REPRICING = 0.005  # the chance that a menu is looked at in a week
_LOSING_DAYS = 28
_ENTRY_PROFIT_SHIFTS = 3


@dataclass(slots=True)
class Books:
    """What an owner keeps track of. Daily figures are moving averages, in minor units."""

    sales: dict[str, float]
    margin: float
    profit: float
    first_wage: int
    markup: float = 1.0
    """On the usual margin."""
    sold_out: bool = False
    """Yesterday."""
    stock_is_due: bool = False
    levy_rate: float = 0.0
    """The share of takings that other parts took, on the last day with any."""
    charges: float = 0.0
    """The lump sums that other parts take, less those that they give."""
    losing_days: int = 0
    takings: int = 0
    wages: int = 0
    """These two are the totals at the last review."""


class Owners(Part):
    """The rule by which businesses are run. Each night an owner reviews the day.

    It orders stock, hires or lets go, moves wages and prices, pays rent, and draws profit. Trades
    with lasting losses lose a business, and profitable ones gain one. Each decision is a step that
    another part can replace.
    """

    needs = needs(Shops, after=[Turnover, Labour])

    version = 2
    _corrections: ClassVar[dict[int, str]] = {
        2: "What a part charged or paid a business outside a sale never entered its profit, and a "
        "lump sum paid at the till was passed on to prices as if it were a tax rate."
    }

    rules: Literal["adaptive", "sticky"] = param(
        "adaptive",
        "Whether prices, wages, payouts and saving respond",
        live=True,
        label="Rules of behaviour",
    )
    adjust_prices: bool | None = param(
        None, "Overrides `rules` for prices", live=True, label="Owners adjust prices"
    )
    adjust_wages: bool | None = param(
        None, "Overrides `rules` for wages", live=True, label="Owners adjust wages"
    )
    pay_out_profit: bool | None = param(
        None, "Overrides `rules` for payouts", live=True, label="Owners pay out profit"
    )
    rent: float = param(
        0.5,
        "A business's daily overhead, in shifts' usual pay",
        live=True,
        ge=0,
        le=LARGEST,
        label="Daily rent",
        unit="shifts' pay",
        source="assumed",
    )

    llm_owners: int = param(
        0,
        "How many outside owners the model also drives",
        live=True,
        ge=0,
        label="Outside owners that the model drives",
        unit="count",
    )

    books: dict[Business, Books] = {}
    landlords: Account
    levied_before: bool = False
    """Until the first review after a checkpoint of version 1 in which levies were being paid."""

    owner_income = flow("profit", doc="What resident owners have drawn so far")

    @derived
    def shops(self) -> Shops:
        return self.world.part(Shops)

    @derived
    def labour(self) -> Labour:
        return self.world.part(Labour)

    @derived
    def turnover(self) -> Turnover:
        return self.world.part(Turnover)

    @derived
    def _plans(self) -> dict[Agent, dict[str, int]]:
        """A model's, as of tonight's review, in which they take the place of the rules."""
        return {}

    def _is_on(self, switch: bool | None) -> bool:
        return self.rules == "adaptive" if switch is None else switch

    def build(self, world: World) -> None:
        self.landlords = world.open_account(outside=True, sector="landlords")
        for business in world.agents(Business):
            self._open_books(world, Opened(business))
        for resident in world.agents(Resident):
            if resident.businesses:
                most = inf if self._is_on(self.pay_out_profit) else self.labour.usual_pay
                profits = [self.books[business].profit for business in resident.businesses]
                self.labour.expect(resident, sum(min(max(0, each), most) for each in profits))

    def migrate(self, world: World, version: int, old: dict[Any, dict[str, Any]]) -> None:
        # What is left of the day may hold too few sales to show that a levy is a rate.
        self.levied_before = any(b.levies or books.levy_rate for b, books in self.books.items())

    @on(Opened)
    def _open_books(self, world: World, news: Opened) -> None:
        business, pay = news.business, self.labour.usual_pay
        payroll, each = self.labour.payrolls[business], business.usual_load / len(business.menu)
        # With a default, since an item may be put on the menu later.
        sales = defaultdict(
            float, {name: each / o.item.labour for name, o in business.menu.items()}
        )
        margin = PRODUCTIVITY * pay * business.usual_load
        profit = margin - payroll.positions * payroll.wage - self.rent * pay
        self.shops.keep_books_for(business)
        business.charges = 0  # those of vacant premises are not the newcomer's
        self.books[business] = Books(
            sales, margin, profit, payroll.wage, takings=business.takings, wages=payroll.paid
        )

    def run_by_model(self) -> list[Business]:
        """Those of the residents whom the model drives, and the first `llm_owners` others."""
        if not ((minds := Minds.of(self.world)).model or minds._is_planning):
            return []
        outside = [business for business in self.books if business.owner is None]
        owned = [
            b for b in self.books if b.owner and (minds.drives(b.owner) or minds.plans_for(b.owner))
        ]
        return owned + outside[: self.llm_owners]

    def pulse(self, world: World) -> None:
        if world.now % DAY != REVIEW_HOUR * HOUR or world.now < DAY:
            return
        yesterday = (self.shops.streets.time_of_week() // DAY - 1) % 7
        rent = round(self.rent * self.labour.usual_pay)
        minds, weekly = Minds.of(world), world.now % WEEK < DAY
        by_model = set(() if minds._is_planning else self.run_by_model())
        self._plans.clear()
        self._plans.update({a: plan for a, plan in minds.plans_held.items() if plan})
        self.shops.sort_legs(all_are_rates=self.levied_before)
        self.levied_before = False
        for business, books in list(self.books.items()):
            traded = business.opening_times[yesterday] is not None
            self._close_day(business, books, rent, traded)
            self.order_stock(business)
            if business in self._plans or (traded and business not in by_model):
                self.review_staff(business)
                self.review_wage(business)
                self.review_prices(business)
            if rent:
                paid = min(rent, self._spare(business))
                world._ledger.pay(business.cash, self.landlords, paid, "rent")
            # Outside owners draw weekly, which spares the ledger most of its smallest entries.
            if business.owner or weekly:
                self._pay_owner(business, self.plan_payout(business, 1 if business.owner else 7))
        if not self.turnover.keep_all_businesses:
            self._enter_and_exit(world)

    def _close_day(self, business: Business, books: Books, rent: int, traded: bool) -> None:
        margin, books.takings = business.takings - books.takings, business.takings
        rate = traded / _MEMORY_DAYS
        sales = books.sales
        if business.levies:
            levied, business.levies = business.levies, 0
            books.levy_rate, margin = min(levied / max(margin, 1), 0.8), margin - levied
        elif margin:
            books.levy_rate = 0.0
        for name, offer in business.menu.items():
            usual, sold = sales[name], offer.sold
            sales[name] = usual + rate * (sold - usual)
            if sold:
                margin -= sold * self.shops.wholesale(offer)
                offer.sold, books.stock_is_due = 0, True
            elif not offer.stock.balance:
                books.stock_is_due = True
        paid = self.labour.payrolls[business].paid
        wages, books.wages = paid - books.wages, paid
        books.margin += rate * (margin - books.margin)
        charged, business.charges = business.charges, 0
        books.charges += (charged - books.charges) / _MEMORY_DAYS
        books.profit += (margin - wages - rent - charged - books.profit) / _MEMORY_DAYS
        books.losing_days = books.losing_days + 1 if books.profit < 0 else 0
        books.sold_out = business.load >= business.workers
        business.usual_load += rate * (business.load - business.usual_load)
        if business.load or business.workers > 1:
            self.shops.staff(business, 1, 0.0)

    def _spare(self, business: Business) -> int:
        return max(0, business.cash.balance - self.labour.payrolls[business].owed)

    @step
    def order_stock(self, business: Business) -> None:
        """Top up what has run low, unless it would sell at a loss."""
        shops, books = self.shops, self.books[business]
        if not books.stock_is_due:
            return
        books.stock_is_due = False
        for name, offer in business.menu.items():
            target = stock_target(offer.item, books.sales[name])
            if offer.stock.balance < 0.6 * target:
                cost = shops.wholesale(offer)
                quantity = min(target - offer.stock.balance, self._spare(business) // max(cost, 1))
                if quantity and cost * (1 + self.shops.vat) < offer.price:
                    shops.restock(business, name, quantity)
                books.stock_is_due |= offer.stock.balance < target

    @step
    def review_staff(self, business: Business) -> None:
        """Hire after selling out, if takings cover another shift. Let go with slack or losses."""
        payroll, books = self.labour.payrolls[business], self.books[business]
        positions, load = payroll.positions, business.usual_load
        if plan := self._plans.get(business):
            if plan["employees"] != positions:
                self.labour.set_positions(business, plan["employees"])
            return
        if not (positions or books.sold_out):
            return
        covered = (books.margin - self.rent * self.labour.usual_pay - books.charges) / payroll.wage
        change = ceil((positions + 1) / 10)
        busy = books.sold_out and load > USUAL_UTILISATION * (positions + 1)
        if busy and covered >= positions + change and not payroll.unfilled:
            self.labour.set_positions(business, positions + change)
        elif positions and (load < _SLACK * positions or covered < positions):
            self.labour.set_positions(business, positions - 1 - positions // 20)

    @step
    def review_wage(self, business: Business) -> None:
        """Raise the wage if shifts went unfilled. With slack, let it drift to the going wage."""
        payroll = self.labour.payrolls[business]
        if plan := self._plans.get(business):
            if plan["wage"] == round(100 * payroll.offered / self.labour.usual_pay):
                return
            wage = plan["wage"] / 100 * self.labour.usual_pay
        elif not (payroll.positions and self._is_on(self.adjust_wages)):
            return
        elif payroll.unfilled:
            wage = 1.01 * payroll.wage
        elif not self.books[business].sold_out and payroll.offered > 1.05 * self.labour.going_wage:
            wage = 0.998 * payroll.offered
        else:
            return
        self.labour.set_wage(business, wage / SHIFT_HOURS / self.world.minor_units)

    @step
    def review_prices(self, business: Business) -> None:
        """Widen the margin after selling out, narrow it with slack, and pass on costs."""
        if plan := self._plans.get(business):
            for name, offer in business.menu.items():
                if (price := max(1, round(offer.first_price * plan["price"] / 100))) != offer.asked:
                    self.shops.set_price(business, name, price / self.world.minor_units)
            return
        books, adaptive = self.books[business], self._is_on(self.adjust_prices)
        if not adaptive and not (
            self.world.now % WEEK < DAY and business.random("repricing").chance(_STICKY_REPRICING)
        ):
            return
        payroll = self.labour.payrolls[business]
        slack = business.usual_load < _SLACK * (payroll.positions + 1)
        pressure = 0.01 if books.sold_out else -0.003 if slack else 0.0
        # The pull toward the usual margin keeps a run of full days from compounding for ever.
        markup = books.markup + pressure * (1 if adaptive else 10) + 0.02 * (1 - books.markup)
        books.markup = min(max(markup, _MARKUPS[0]), _MARKUPS[1])
        wages = 0.5 + 0.5 * payroll.wage / books.first_wage
        for name, offer in business.menu.items():
            net = self.shops.wholesale(offer) + offer.first_margin * wages * books.markup
            price = round_price(net / (1 - books.levy_rate) * (1 + self.shops.vat))
            if abs(price - offer.asked) > (_MENU_COST * offer.asked if adaptive else 0):
                self.shops.set_price(business, name, price / self.world.minor_units)

    @step
    def plan_payout(self, business: Business, days: int) -> int:
        """What the owner draws for so many days: the profit or, if sticky, a shift's pay a day."""
        surplus = self._spare(business) - self.turnover.working_cash(business)
        if self._is_on(self.pay_out_profit):
            # Cash that has piled up is paid out too, a tenth a day.
            daily = max(self.books[business].profit, surplus / 10)
            return max(0, min(surplus, round(days * daily)))
        return max(0, min(surplus, days * self.labour.usual_pay))

    def _pay_owner(self, business: Business, amount: int) -> None:
        pay = self.world._ledger.pay
        if isinstance(owner := business.owner, Resident):
            if pay(business.cash, owner.wallet, amount, "profit"):
                owner.earned_today += amount
        elif amount:
            pay(business.cash, self.turnover.outside_owners, amount, "outside profit")

    def _enter_and_exit(self, world: World) -> None:
        """No owner funds lasting losses, and a profitable trade draws a newcomer each week."""
        for category in self.turnover.premises:
            market = self.shops.markets.get(category)
            traders = list(market.businesses) if market else []
            losing = [b for b in traders if self.books[b].losing_days >= _LOSING_DAYS]
            # One at a time, since the rest gain its custom. The last of its kind holds on.
            if losing and len(traders) > 1:
                self.turnover.close_down(min(losing, key=lambda b: self.books[b].profit))
            elif world.now % WEEK < DAY:
                profit = sum(self.books[business].profit for business in traders)
                if profit >= _ENTRY_PROFIT_SHIFTS * self.labour.usual_pay * len(traders):
                    self.turnover.open_more(category, max(1, len(traders) // 20))

    @on(Closing)
    def _wind_up(self, world: World, news: Closing) -> None:
        business = news.business
        del self.books[business]
        owner = business.owner
        payee = owner.wallet if owner else self.turnover.outside_owners
        world.pay(business.cash, payee, self._spare(business), "liquidation")
        business.owner = None

    @metric(unit="share")
    def profitable_share(self, world: World) -> float | None:
        """The share of open businesses whose recent sales cover stock, wages, rent and charges."""
        return (
            sum([b.profit >= 0 for b in self.books.values()]) / len(self.books)
            if self.books
            else None
        )
