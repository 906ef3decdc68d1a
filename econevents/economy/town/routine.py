"""The rule by which residents live: plan the day's budget, then sleep, work, eat and shop."""

from dataclasses import dataclass
from typing import ClassVar

from econevents.economy.town.bank import Bank
from econevents.economy.town.business import Survey
from econevents.economy.town.households import (
    MEALS_A_DAY,
    WORKING_DAYS,
    Awake,
    Households,
    MovedIn,
    MovingOut,
    Resident,
)
from econevents.economy.town.jobs import Opening
from econevents.economy.town.labour import Labour
from econevents.economy.town.owners import Owners
from econevents.economy.town.prices import PriceList
from econevents.economy.town.shopping import Shopping, draw_category
from econevents.engine.declarations import derived, on, param, step
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR, seconds
from econevents.engine.world import World
from econevents.minds import Minds

PLANNING_HOUR = 4
_INCOME_MEMORY_DAYS = 30
# Of the budget beyond the cheapest food, these shares go on bills and on better food.
_BILLS, _BETTER_FOOD = 0.5, 0.15
_BASKET_DAYS = 3
_OUTINGS = {"restaurant": 0.2, "cafe": 0.2, "bar": 0.1, "shop": 0.3, "service": 0.2}
_OTHER_OUTING = 0.1


@dataclass(slots=True)
class Habits:
    rises: int
    """The second of the day. Bedtime is 16 hours later."""
    buffer: int
    """The savings aimed for, which are those that the resident began with."""
    budget: int = 0
    """Today's."""
    shopped_on: int = -1


class Routine(Part):
    """The rule by which residents live: plan the day's budget, then sleep, work, eat and shop.

    The budget is usual income, plus a little of any savings above those that the resident began
    with. The cheapest food comes first, and half of the rest goes on bills.
    """

    needs = needs(Shopping, after=[Households, Labour, Bank | None, Owners | None])

    BEDTIME: ClassVar[int] = 15 * HOUR
    """After rising. A resident turns in at the next waking."""

    saving_rate: float = param(
        0.05,
        "Under sticky rules, the share saved",
        live=True,
        ge=0,
        le=1,
        unit="share",
        source="assumed",
    )
    buffer_adjustment_days: float = param(
        180,
        "Under adaptive rules, how slowly savings return to their target",
        live=True,
        ge=1,
        label="Time for savings to adjust",
        unit="days",
        source="assumed",
    )

    rules_think: bool = param(
        False,
        "Rules take `think_time` too, as a model does",
        live=True,
        label="Rules take time to think",
    )

    habits: dict[Resident, Habits] = {}

    @derived
    def households(self) -> Households:
        return self.world.part(Households)

    @property
    def minds(self) -> Minds:
        return Minds.of(self.world)

    @derived
    def labour(self) -> Labour:
        return self.world.part(Labour)

    @derived
    def shopping(self) -> Shopping:
        return self.world.part(Shopping)

    @derived
    def meal_price(self) -> float:
        """The price list's cheapest meal at home."""
        groceries = self.world.part(PriceList).items["grocery"]
        return min(item.price / item.meals for item in groceries if item.meals)

    @derived
    def outings(self) -> dict[str, float]:
        listed = self.world.part(PriceList).items
        return {
            c: _OUTINGS.get(c, _OTHER_OUTING) for c in listed if c not in ("lodging", "grocery")
        }

    @derived
    def outing_prices(self) -> dict[str, float]:
        listed = self.world.part(PriceList).items
        return {category: min(item.price for item in listed[category]) for category in self.outings}

    @on(Survey)
    def _expect_to_spend(self, world: World, survey: Survey) -> None:
        usual = world.part(PriceList).shift_pay * WORKING_DAYS
        for resident in world.agents(Resident):
            food = self._subsistence(resident)
            income = usual if resident.stated_income is None else resident.stated_income
            rest = max(0.0, income - food)
            survey.add(food + _BETTER_FOOD * rest, {"grocery": 1})
            survey.add(
                (1 - _BILLS - _BETTER_FOOD) * rest / sum(self.outings.values()), self.outings
            )

    def build(self, world: World) -> None:
        for resident in world.agents(Resident):
            self._take_up(world, MovedIn(resident))
            resident.busy_until = self.habits[resident].rises

    @on(MovedIn)
    def _take_up(self, world: World, news: MovedIn) -> None:
        if (resident := news.resident) in self.habits:
            return
        rises = round(resident.random("rising").uniform(5.5, 7) * HOUR)
        self.habits[resident] = Habits(rises, resident.money())
        resident.purse = round(resident.random("purse").uniform(0, 2) * resident.usual_income)
        resident.earned_today = round(resident.usual_income)
        self._manage_cash(resident, round(max(resident.usual_income, self._subsistence(resident))))

    @on(MovingOut)
    def _give_up(self, world: World, news: MovingOut) -> None:
        self.habits.pop(news.resident, None)

    def _subsistence(self, resident: Resident) -> float:
        return resident.size * MEALS_A_DAY * self.meal_price

    def pulse(self, world: World) -> None:
        if world.now % DAY != PLANNING_HOUR * HOUR:
            return
        for resident, habits in self.habits.items():
            surprise, resident.earned_today = resident.earned_today - resident.usual_income, 0
            resident.usual_income += surprise / _INCOME_MEMORY_DAYS
            food = self._subsistence(resident)
            habits.budget = budget = round(max(self.plan_spending(resident), food))
            if self._follows_rules(resident):
                self._manage_cash(resident, budget)
            bills = round(_BILLS * (budget - food))
            self.households.pay_bills(resident, bills)
            # Neither an old underspend nor an old overspend is remembered for ever.
            resident.purse = min(max(resident.purse, -7 * budget), 14 * budget) + budget - bills

    @step
    def plan_spending(self, resident: Resident) -> float:
        """Today's budget, in minor units. The cheapest food is bought whatever it is."""
        if plan := self.minds.plan_of(resident):
            return plan["spending"] * self.world.minor_units / 7
        if getattr(self.world.params, "rules", "adaptive") == "sticky":
            return (1 - self.saving_rate) * resident.usual_income
        spare = resident.money() - self.habits[resident].buffer
        return resident.usual_income + spare / self.buffer_adjustment_days

    def _manage_cash(self, resident: Resident, budget: int) -> None:
        if (bank := self.world.find_part(Bank)) is None:
            return
        cash, unit = resident.wallet.balance, self.world.minor_units
        if cash > 20 * budget:
            bank.deposit(resident, (cash - 10 * budget) / unit)
        elif cash < 6 * budget and (saved := bank.accounts[resident].balance):
            bank.withdraw(resident, min(saved, 10 * budget - cash) / unit)

    @on(Opening)
    def _apply(self, world: World, news: Opening) -> None:
        if self._follows_rules(news.resident):
            self.labour.apply_for_job(news.resident, news.employer)

    def _follows_rules(self, resident: Resident) -> bool:
        """At least between a model's decisions."""
        minds = self.minds
        return minds.decide_every is not None or not minds.drives(resident)

    @on(Awake)
    def _act(self, world: World, news: Awake) -> None:
        minds, resident = self.minds, news.resident
        if minds.model and minds.think(resident):
            return
        if self.rules_think:
            resident.busy_until = world.now + seconds(minds.think_time)
            world.schedule(self._decide_later, resident, at=resident.busy_until)
        else:
            self.decide(resident)

    def _decide_later(self, world: World, resident: Resident) -> None:
        if resident in self.habits:
            self.decide(resident)

    @step
    def decide(self, resident: Resident) -> None:
        """What a resident does on being free to act, which is once an hour at most."""
        households, habits = self.households, self.habits[resident]
        clock = self.world.now % DAY
        since_rising = (clock - habits.rises) % DAY
        away = resident.node != households.home_node(resident)
        meals_due = min(MEALS_A_DAY, 1 + since_rising // (5 * HOUR)) if clock >= habits.rises else 0
        while resident.meals_today < meals_due and resident.pantry.balance >= resident.size:
            households.eat(resident)
        if since_rising >= self.BEDTIME:
            if not (away and households.go_home(resident)):
                households.sleep(resident, (DAY - since_rising) / HOUR)
        elif not (self._go_to_work(resident, clock) or self.spend_free_time(resident)) and away:
            households.go_home(resident)

    def _go_to_work(self, resident: Resident, clock: int) -> bool:
        start = self.labour.shift_start(resident)
        if start is None or not start - HOUR <= clock < start + 3 * HOUR:
            return False
        if self.labour.go_to_work(resident):
            self.households.streets.on_arrival(resident, self._start_shift)
        return resident.trip is not None

    def _start_shift(self, world: World, resident: Resident) -> None:
        self.labour.work_shift(resident)

    @step
    def spend_free_time(self, resident: Resident) -> bool:
        """Fetch groceries, or go out. False if the resident does neither."""
        habits = self.habits[resident]
        shopping, daily_meals = self.shopping, MEALS_A_DAY * resident.size
        food = daily_meals * self.meal_price
        today = self.world.now // DAY
        # With an empty wallet, it is worth asking once a day.
        can_try = resident.wallet.balance >= self.meal_price or habits.shopped_on < today
        if resident.pantry.balance < 2 * daily_meals and can_try:
            spend = round(_BASKET_DAYS * (food + _BETTER_FOOD * (habits.budget - food)))
            spend = round(spend * resident.random("basket").uniform(1, 1.5))
            if shopping.set_out(resident, "grocery", spend, _BASKET_DAYS * daily_meals):
                habits.shopped_on = today
                return True
            hungry = resident.pantry.balance < resident.size and resident.meals_today < MEALS_A_DAY
            if hungry and shopping.set_out(resident, "restaurant", 0):
                return True
        # Keep back what the next groceries will cost.
        spare = min(resident.purse, resident.wallet.balance) - round(food)
        if spare <= 0 or not (luck := resident.random("outing")).chance(0.2):
            return False
        if luck.chance(0.02):
            self._give(resident, spare)
            return False
        category = draw_category(self.outings, luck.uniform())
        if spare < self.outing_prices[category]:
            return False
        return shopping.set_out(resident, category, round(spare * luck.uniform(0.3, 1)))

    def _give(self, resident: Resident, spare: int) -> None:
        """Help the poorest resident in sight, if that one has under a tenth as much."""
        seen = self.households.streets.look_around(resident).value
        if others := [other for other in seen if isinstance(other, Resident)]:
            poorest = min(others, key=Resident.money)
            if 10 * poorest.money() < resident.money():
                self.households.give(resident, poorest, spare / self.world.minor_units)
                resident.purse -= spare
