"""Tourists, who bring money from outside, spend it for some days, and leave."""

from typing import Any

from econevents.economy.town.business import Business, Customer, Departing, Purchase, Survey
from econevents.economy.town.entry_exit import Turnover
from econevents.economy.town.households import Households
from econevents.economy.town.prices import LARGEST, PriceList
from econevents.economy.town.shopping import Shopping, draw_category
from econevents.engine.declarations import derived, metric, on, param, record, step
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, FOREVER, HOUR
from econevents.engine.world import World

_BY_HOUR = (0,) * 7 + (1, 1, 2, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1) + (0,) * 4
_RISE, _BEDTIME = 7 * HOUR, 22 * HOUR
_MEAL_TIMES = (7 * HOUR, 12 * HOUR, 18 * HOUR)
# Shares of the daily budget, and of the outings that the rest pays for.
_BED, _MEAL = 0.45, 0.11
_OUTINGS = {"cafe": 0.2, "bar": 0.2, "shop": 0.38, "service": 0.22}
_EXPECTED = {
    "lodging": 0.34,
    "restaurant": 0.17,
    "cafe": 0.1,
    "bar": 0.06,
    "shop": 0.21,
    "service": 0.12,
}
_WORD_OF_MOUTH_DAYS = 7


class Tourist(Customer):
    """A visitor, who brings all the money for its stay. Its `node` is -1 until it arrives."""

    budget: int = 0
    """For one day, in minor units."""
    nights: int = 0
    """Still to be spent in town."""
    hotel: Business | None = None
    """Where tonight is paid for."""
    day: int = 0
    """The last day of the run on which it got up."""

    def wake(self, world: World) -> None:
        world.part(Tourism).spend_hour(self)

    def lives_at(self) -> int | None:
        return self.hotel.node if self.hotel else None

    def is_visible(self) -> bool:
        return self.node >= 0 and self.trip is None

    def attributes(self) -> dict[str, Any]:
        return {"daily_budget": self.budget / self.world.minor_units}


class Tourism(Part):
    """Brings tourists, who spend a daily budget on a bed, meals and outings, and leave.

    They arrive by day, with money from outside. Higher prices bring fewer, for shorter stays.
    """

    needs = needs(Shopping, after=[PriceList, Turnover | None])

    arrivals_per_hour: float = param(
        2,
        "Tourists who arrive in a mean hour, at usual prices",
        live=True,
        ge=0,
        le=5000,
        label="Tourists arriving an hour",
        unit="count",
        source="Regmi, Pudasaini and Pun (2026)",
    )
    stay_nights: float = param(
        3,
        "Their mean stay, at usual prices",
        live=True,
        ge=1,
        le=30,
        label="Mean stay",
        unit="nights",
        source="assumed",
    )
    tourist_budget: float | None = param(
        None,
        "What they spend in a day. By default the price list's",
        live=True,
        gt=0,
        le=LARGEST,
        label="Tourists' daily budget",
        unit="money",
    )
    tourist_elasticity: float = param(
        1,
        "How visitor nights fall with prices after tax: half arrivals, half stays",
        live=True,
        ge=0,
        le=6,
        label="Price elasticity of tourism",
        source="assumed",
    )

    pool: Account
    arrived: int = 0
    paid: float = 0.0
    usual: float = 0.0
    """Fading sums of what tourists paid, and of what the same would have cost at the start."""
    spending: int = 0
    price_level: float = 1.0

    arrivals = record(tourist="agent", nights="count", daily_budget="money")

    @derived
    def shopping(self) -> Shopping:
        return self.world.part(Shopping)

    def _daily_budget(self) -> int:
        if self.tourist_budget is None:
            return self.world.part(PriceList).usual_tourist_budget
        return self.world.money(self.tourist_budget)

    @on(Survey)
    def _expect_to_spend(self, world: World, survey: Survey) -> None:
        present = 24 * self.arrivals_per_hour * self.stay_nights
        survey.add(present * self._daily_budget(), _EXPECTED)

    def build(self, world: World) -> None:
        """Start with those who would have come on the days before, and would still be here."""
        self.pool = world.open_account(outside=True, sector="visitors", owner=self, name="pool")
        for days_ago in range(1, round(3 * self.stay_nights) + 10):
            luck = self.random(f"arrivals {days_ago} days ago")
            for _ in range(luck.poisson(24 * self.arrivals_per_hour)):
                if (left := 1 + luck.poisson(self.stay_nights - 1) - days_ago) >= 0:
                    tourist = self._add_tourist()
                    self._fund(tourist, left)
                    tourist.day, tourist.busy_until = -1, _RISE
                    tourist.nights += 1
                    tourist.hotel = self.shopping.choose_shop(tourist, "lodging")
                    tourist.node = tourist.hotel.node if tourist.hotel else tourist.node
                    self.shopping.shops.streets.enter(tourist)

    def pulse(self, world: World) -> None:
        if world.now % DAY == 0 and self.usual:
            self.price_level = self.paid / self.usual
            self.paid *= 1 - 1 / _WORD_OF_MOUTH_DAYS
            self.usual *= 1 - 1 / _WORD_OF_MOUTH_DAYS
        rate = self.arrivals_per_hour * self._deterrence() * 24 / sum(_BY_HOUR)
        for _ in range(self.random("arrivals").poisson(rate * _BY_HOUR[world.now % DAY // HOUR])):
            tourist = self._add_tourist()
            world.schedule(self._arrive, tourist, after=tourist.random("time").integer(0, HOUR - 1))

    def _deterrence(self) -> float:
        return float(max(self.price_level, 0.5) ** (-self.tourist_elasticity / 2))

    def _add_tourist(self) -> Tourist:
        world = self.world
        # Not in town yet: no node, and so not in anyone's sight.
        tourist = world.add(Tourist(node=-1, wallet=world.open_account(), busy_until=FOREVER))
        tourist.budget = round(self._daily_budget() * tourist.random("budget").lognormal(0.92, 0.4))
        return tourist

    def _fund(self, tourist: Tourist, nights: int) -> None:
        places = self.shopping.shops.place_list
        tourist.node, tourist.nights = tourist.random("entry").choice(places).node, nights
        self.world.pay(self.pool, tourist.wallet, (nights + 1) * tourist.budget, "arrival")

    def _arrive(self, world: World, tourist: Tourist) -> None:
        stay = self.stay_nights * self._deterrence()
        self._fund(tourist, 1 + tourist.random("stay").poisson(stay - 1))
        tourist.day, tourist.busy_until = world.now // DAY, 0
        tourist.purse = tourist.budget
        tourist.meals_today = sum(time + HOUR < world.now % DAY for time in _MEAL_TIMES)
        self.arrived += 1
        self.arrivals.add(tourist.id, tourist.nights, tourist.budget)
        self.shopping.shops.streets.enter(tourist)
        self.spend_hour(tourist)

    @step
    def spend_hour(self, tourist: Tourist) -> None:
        """What a tourist does on being free to act: find a bed, eat, look about, or sleep."""
        shopping = self.shopping
        day, clock = divmod(self.world.now, DAY)
        if clock >= _BEDTIME - HOUR or clock < _RISE:
            self._turn_in(tourist)
            return
        if day != tourist.day and not self._begin_day(tourist, day):
            return
        if not tourist.hotel and shopping.set_out(tourist, "lodging", round(_BED * tourist.budget)):
            return
        luck, meals = tourist.random("outing"), tourist.meals_today
        if meals < len(_MEAL_TIMES) and clock >= _MEAL_TIMES[meals]:
            tourist.meals_today += 1
            spend = round(_MEAL * tourist.budget * luck.uniform(0.5, 1.5))
            shopping.set_out(tourist, "restaurant" if meals else "cafe", spend)
        elif luck.chance(0.25):
            spare = tourist.purse - (len(_MEAL_TIMES) - meals) * _MEAL * tourist.budget
            if spare > _MEAL * tourist.budget:
                shopping.set_out(tourist, draw_category(_OUTINGS, luck.uniform()), round(spare))

    def _begin_day(self, tourist: Tourist, day: int) -> bool:
        """Pay for another night or, returning False, leave. No one stays on without a bed."""
        hotel, tourist.hotel = tourist.hotel, None
        tourist.nights -= 1
        if tourist.nights <= 0 or hotel is None:
            self.world.announce(Departing(tourist))
            for account in self.world.accounts(tourist):
                ends = (account, self.pool) if account.balance > 0 else (self.pool, account)
                if account.good is None:
                    self.world.pay(*ends, abs(account.balance), "departure")
            self.shopping.shops.streets.leave(tourist)
            self.world.remove(tourist)
            return False
        tourist.day, tourist.meals_today = day, 0
        tourist.purse += tourist.budget
        if tourist.node == hotel.node:
            self.shopping.purchase(tourist, hotel, round(_BED * tourist.budget))
        return True

    def _turn_in(self, tourist: Tourist) -> None:
        streets, hotel = self.shopping.shops.streets, tourist.hotel
        if hotel and tourist.node != hotel.node and streets.go(tourist, hotel):
            streets.on_arrival(tourist, self._sleep)
        else:
            self._sleep(self.world, tourist)

    def _sleep(self, world: World, tourist: Tourist) -> None:
        night = (_RISE - world.now) % DAY
        if households := world.find_part(Households):
            households.sleep(tourist, night / HOUR)
        else:
            tourist.busy_until = world.now + night

    @on(Purchase)
    def _note_prices(self, world: World, sale: Purchase) -> None:
        if isinstance(tourist := sale.buyer, Tourist):
            paid = sale.paid
            tourist.purse -= paid
            self.spending += paid
            self.paid += paid
            self.usual += sale.quantity * sale.offer.first_price
            if sale.business.category == "lodging":
                tourist.hotel = sale.business

    @metric(unit="count", leads=True)
    def tourists(self, world: World) -> int:
        """Tourists in town."""
        return sum(tourist.node >= 0 for tourist in world.agents(Tourist))

    @metric(cumulative=True, unit="count")
    def tourist_arrivals(self, world: World) -> int:
        """Tourists who have arrived so far."""
        return self.arrived

    @metric(money=True, cumulative=True)
    def tourist_spending(self, world: World) -> int:
        """What tourists have spent so far, with taxes."""
        return self.spending
