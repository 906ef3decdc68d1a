"""How town life makes stress, and how stress bears on residents who follow rules."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from econevents.economy.town.business import Customer
from econevents.economy.town.households import (
    Ate,
    Households,
    MovedIn,
    MovingOut,
    Resident,
    Sleeping,
)
from econevents.economy.town.queues import Queued, Queues
from econevents.economy.town.routine import PLANNING_HOUR, Routine
from econevents.economy.town.travel import WALK, Travel, Travelling
from econevents.engine.declarations import Refused, derived, on, replaces
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR
from econevents.engine.world import World
from econevents.minds import Score, Stress

_SHOPPING = ("search_places", "view_menu", "buy", "order")
SCORES = {
    # Three meals a day, fading by a tenth an hour, average 1.2.
    "hunger": Score("food", 1.2, target=1.2, lack="has eaten little", actions=("eat", *_SHOPPING)),
    "fatigue": Score("travel", 8000, discount=0.95, actions=("go", "go_home", "travel_by")),
    "money": Score("money", 1, discount=0.97, actions=("deposit", "withdraw", *_SHOPPING)),
    "sleep": Score("sleep", 1, discount=0.97, actions=("sleep", "go_home")),
    "crowding": Score("crowds", 8, discount=0.95, actions=("go", "buy", "look_around")),
}
FULL = 0.25
"""Above this hunger gap, which lasts some two hours after a meal, no one eats out."""
_RIDING_EFFORT = 0.2
_SECURE_DAYS = 14
_MONEY_WEIGHTS = {"has little to spend": 1.5, "is poorer than most": 0.9, "is losing money": 0.3}
_NIGHT_HOURS = 8
_ECONOMISES = 0.2
_EATS_OUT = 0.05
_EARLY_NIGHT = 2 * HOUR


@dataclass(slots=True)
class Yesterday:
    money: int
    slept_hours: float = _NIGHT_HOURS
    bedtime: int | None = None
    drift_hours: float = 0.0


class Strain(Part):
    """Turns hunger, long trips, money worries, short nights and queues into residents' stress.

    Under stress, those who follow rules spend less, turn in early, eat out, ride, and leave queues.
    """

    needs = needs(Stress, after=[Households])

    days: dict[Resident, Yesterday] = {}

    @derived
    def stress(self) -> Stress:
        return self.world.part(Stress)

    @derived
    def routine(self) -> Routine:
        return self.world.part(Routine)

    def build(self, world: World) -> None:
        self.stress.scores |= SCORES
        self.days = {resident: Yesterday(resident.money()) for resident in world.agents(Resident)}

    @on(MovedIn)
    def _meet(self, world: World, news: MovedIn) -> None:
        self.days.setdefault(news.resident, Yesterday(news.resident.money()))

    @on(MovingOut)
    def _part_with(self, world: World, news: MovingOut) -> None:
        self.days.pop(news.resident, None)

    @on(Ate)
    def _eat(self, world: World, news: Ate) -> None:
        self.stress.feel(news.resident, "hunger", 1, "has just eaten")

    @on(Travelling)
    def _travel(self, world: World, news: Travelling) -> None:
        if isinstance(news.traveller, Resident):
            effort = news.distance_m * (1 if news.mode == WALK else _RIDING_EFFORT)
            reason = f"went {news.distance_m / 1000:.1f} km by {news.mode}"
            self.stress.feel(news.traveller, "fatigue", effort, reason)

    @on(Queued)
    def _queue(self, world: World, news: Queued) -> None:
        if isinstance(news.customer, Resident):
            self.stress.feel(news.customer, "crowding", news.ahead, f"met a queue of {news.ahead}")

    @on(Refused)
    def _fall_short(self, world: World, news: Refused) -> None:
        if news.reason == "insufficient_funds" and isinstance(news.agent, Resident):
            self.stress.feel(news.agent, "money", 0.2, "could not pay")

    @on(Sleeping)
    def _sleep(self, world: World, news: Sleeping) -> None:
        if day := self.days.get(news.resident):
            day.slept_hours += news.hours
            if news.hours >= _NIGHT_HOURS / 2:
                shift = (world.now - (world.now if day.bedtime is None else day.bedtime)) % DAY
                day.drift_hours, day.bedtime = min(shift, DAY - shift) / HOUR, world.now

    def pulse(self, world: World) -> None:
        """Each morning, residents take stock of their money and of their night."""
        if world.now % DAY != PLANNING_HOUR * HOUR or not self.days:
            return
        funds = {resident: resident.money() for resident in self.days}
        typical = max(1, median(funds.values()))
        for resident, day in self.days.items():
            money, needs = funds[resident], _SECURE_DAYS * max(1, resident.usual_income)
            shortfalls = (1 - money / needs, 1 - money / typical, (day.money - money) / needs * 7)
            worries = {
                reason: weight * min(max(shortfall, 0), 1)
                for (reason, weight), shortfall in zip(
                    _MONEY_WEIGHTS.items(), shortfalls, strict=True
                )
            }
            # Halved, since each day's worry is added to half of the last.
            if worry := sum(worries.values()) / sum(_MONEY_WEIGHTS.values()) / 2:
                self.stress.feel(resident, "money", worry, max(worries, key=worries.__getitem__))
            missing, drift = max(0, 1 - day.slept_hours / _NIGHT_HOURS), min(day.drift_hours / 4, 1)
            if missing or drift:
                reason = "slept too little" if missing > drift else "keeps irregular hours"
                self.stress.feel(resident, "sleep", (missing + drift) / 4, reason)
            day.money, day.slept_hours, day.drift_hours = money, 0.0, 0.0

    @replaces(Routine.plan_spending)
    def _economise(self, usual: Callable[[Resident], float], resident: Resident) -> float:
        return usual(resident) * (1 - _ECONOMISES * self.stress.pressure(resident, "money"))

    @replaces(Routine.spend_free_time)
    def _unwind(self, usual: Callable[[Resident], bool], resident: Resident) -> bool:
        """Under stress, a resident turns in early, and is readier to eat out."""
        routine, stress = self.routine, self.stress
        since_rising = (self.world.now - routine.habits[resident].rises) % DAY
        to_bedtime = routine.BEDTIME - since_rising
        if to_bedtime < _EARLY_NIGHT and to_bedtime < _EARLY_NIGHT * stress.pressure(
            resident, "sleep"
        ):
            if resident.node != routine.households.home_node(resident):
                return False
            return bool(self.world.part(Households).sleep(resident, (DAY - since_rising) / HOUR))
        # The draw comes first, since it is far cheaper than the pressure.
        if (draw := resident.random("eating out").uniform() / _EATS_OUT) < 1 and resident.purse > 0:
            tempted = (
                draw < stress.pressure(resident, "food") and stress.gap(resident, "hunger") <= FULL
            )
            if tempted and routine.shopping.set_out(resident, "restaurant", resident.purse // 2):
                return True
        return usual(resident)

    @replaces(Travel.impatience)
    def _ride_when_weary(self, usual: Callable[[Customer], float], traveller: Customer) -> float:
        weary = self.stress.pressure(traveller, "travel") if isinstance(traveller, Resident) else 0
        return usual(traveller) * (1 + 2 * weary)

    @replaces(Queues.patience_s)
    def _lose_patience(self, usual: Callable[[Customer], float], customer: Customer) -> float:
        return usual(customer) * (1 - self.stress.pressure(customer, "crowds"))
