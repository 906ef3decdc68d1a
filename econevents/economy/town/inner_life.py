"""How memory, persona and sentiment bear on residents who follow rules."""

from collections.abc import Callable
from math import inf

from econevents.economy.town.business import Business, Customer, Purchase
from econevents.economy.town.households import MovedIn, MovingOut, Resident
from econevents.economy.town.routine import Routine
from econevents.economy.town.shopping import Shopping
from econevents.engine.declarations import derived, on, replaces
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR, seconds
from econevents.engine.world import World
from econevents.minds import Memories, Minds, Persona, Reflection, Sentiment

_REFLECTION_HOUR = 2
_SPENDING_PER_MOOD = 0.1
_SPENDING_PER_THRIFT = 0.1
_REMEMBERS = 0.05
_RETURNS = 0.3


class InnerLife(Part):
    """Lets memory, persona and sentiment bear on residents who follow rules.

    A good mood raises the day's budget by up to a tenth, and thrift lowers it. Residents remember
    places that they liked, and the less curious go back to them.
    """

    needs = needs(Memories, Sentiment, after=[Persona])

    income_then: dict[Resident, float] = {}
    """Usual income at the last reflection."""
    first_thrift: dict[Resident, float] = {}

    @derived
    def persona(self) -> Persona:
        return self.world.part(Persona)

    @derived
    def sentiment(self) -> Sentiment:
        return self.world.part(Sentiment)

    @derived
    def memories(self) -> Memories:
        return self.world.part(Memories)

    def build(self, world: World) -> None:
        for resident in world.agents(Resident):
            self.income_then[resident] = resident.usual_income
            self.first_thrift[resident] = self.persona.traits[resident]["thrift"]

    @on(MovedIn)
    def _meet(self, world: World, news: MovedIn) -> None:
        self.income_then.setdefault(resident := news.resident, resident.usual_income)
        self.first_thrift.setdefault(resident, self.persona.trait(resident, "thrift"))

    @on(MovingOut)
    def _part_with(self, world: World, news: MovingOut) -> None:
        self.income_then.pop(news.resident, None)
        self.first_thrift.pop(news.resident, None)

    def pulse(self, world: World) -> None:
        """Each assesses the trend of its own income. Bad times make it thriftier."""
        if world.now % DAY != _REFLECTION_HOUR * HOUR:
            return
        minds = Minds.of(world)
        days = max(1, seconds(minds.reflect_every) // DAY)
        if world.now // DAY % days:
            return
        for resident, then in self.income_then.items():
            self.income_then[resident] = now = resident.usual_income
            if not minds.drives(resident):
                monthly_growth = (now - then) / max(then, 1.0) * 30 / days
                assessment = min(max(monthly_growth, -1.0), 1.0)
                thrift = self.first_thrift[resident] - 0.2 * self.sentiment.mood(resident)
                traits = {"thrift": min(max(thrift, 0.0), 1.0)}
                # A single rule of thumb deserves only half its confidence.
                world.announce(Reflection(resident, assessment, 0.5, traits=traits))

    @replaces(Routine.plan_spending)
    def _spend_by_mood(self, usual: Callable[[Resident], float], resident: Resident) -> float:
        if Minds.of(self.world).plan_of(resident):  # which was made knowing both
            return usual(resident)
        mood = _SPENDING_PER_MOOD * self.sentiment.mood(resident)
        thrift = _SPENDING_PER_THRIFT * (self.persona.trait(resident, "thrift") - 0.5)
        return usual(resident) * (1 + mood - thrift)

    @on(Purchase)
    def _note_a_good_place(self, world: World, sale: Purchase) -> None:
        buyer, place = sale.buyer, sale.business
        if not isinstance(buyer, Resident):
            return
        by_rule = self.memories.memory and not self.memories.minds.drives(buyer)
        if by_rule and buyer.random("liking").chance(_REMEMBERS * place.appeal):
            self.memories.remember(buyer, f"I like the {place.category} {place.name}", 0.5, place)

    @replaces(Shopping.choose_shop)
    def _return_to_one(
        self, usual: Callable[[Customer, str], Business | None], customer: Customer, category: str
    ) -> Business | None:
        """The less curious go back more often to a place that they like, or have heard of."""
        if (
            isinstance(customer, Resident)
            and self.memories.memory
            and customer in self.memories.stored
        ):
            habit = 2 * _RETURNS * (1 - self.persona.trait(customer, "curiosity"))
            if customer.random("habit").chance(habit):
                shops = self.world.part(Shopping).shops
                for memory in self.memories.recall(customer, category).value:
                    place = memory.about
                    if isinstance(place, Business) and place.category == category:
                        reachable = shops.streets.access.distance_m(customer.node, place.node) < inf
                        if reachable and place.open_at(shops.streets.time_of_week()):
                            return place
        return usual(customer, category)
