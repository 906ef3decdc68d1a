"""What residents make of the places they visit, and how what they read sends them to others.

Each favourable post has the same chance of making its reader want to go, however many came before.
Whether the reader then goes depends on appetite, money, distance and crowds, and on finding a free
hour before the wish fades.
"""

from collections.abc import Callable
from math import exp, log
from typing import Literal

from econevents.economy.town.business import Business, Customer, Purchase
from econevents.economy.town.households import Resident
from econevents.economy.town.queues import Queued
from econevents.economy.town.routine import Routine
from econevents.economy.town.shopping import Shopping
from econevents.economy.town.stressors import FULL
from econevents.engine.declarations import derived, on, param, replaces
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR, MINUTE
from econevents.engine.world import World
from econevents.minds import Impression, Stress

Limit = Literal["appetite", "money", "distance"]
_URGE_LASTS = 12 * HOUR
_SHUNS_FOR = 2 * DAY
_RANGE_M = 3000
_LONG_WAIT = 10 * MINUTE


class WordOfMouth(Part):
    """Turns visits into impressions to post about, and posts that are read into visits.

    A favourable post may make its reader want to go, for 12 hours. A complaint keeps a reader away
    for two days.
    """

    needs = needs(Stress)

    persuasion: float = param(
        0.2,
        "The chance that a post of full sentiment sways a reader",
        live=True,
        ge=0,
        le=1,
        label="Chance that a post persuades",
        unit="share",
    )
    limits: list[Limit] = param(
        ["appetite", "money", "distance"],
        "What may keep the swayed at home",
        live=True,
        label="Limits on the persuaded",
    )

    urges: dict[Resident, list[tuple[Business, int]]] = {}
    """Where each wants to go, and until when."""
    shunned: dict[Resident, dict[Business, int]] = {}

    @derived
    def stress(self) -> Stress:
        return self.world.part(Stress)

    @derived
    def shopping(self) -> Shopping:
        return self.world.part(Shopping)

    @on(Purchase)
    def _judge(self, world: World, sale: Purchase) -> None:
        if not isinstance(buyer := sale.buyer, Resident) or sale.offer.item.meals:
            return
        place, item = sale.business, sale.offer.item.name
        bargain = 1 - sale.offer.price / sale.offer.first_price
        liking = buyer.random("verdict").normal(0.4 + 0.15 * log(place.appeal) + bargain, 0.3)
        text = f"{'Enjoyed' if liking > 0 else 'Did not like'} the {item} at {place.name}."
        world.announce(Impression(buyer, item, min(max(liking, -1), 1), text, place))

    @on(Queued)
    def _complain(self, world: World, news: Queued) -> None:
        if news.wait_s >= _LONG_WAIT and isinstance(news.customer, Resident):
            text = f"A queue of {news.wait_s // MINUTE} minutes at {news.business.name}."
            sentiment = -min(1, news.wait_s / (3 * _LONG_WAIT))
            world.announce(Impression(news.customer, "crowds", sentiment, text, news.business))

    @on(Impression)
    def _be_swayed(self, world: World, news: Impression) -> None:
        reader, place = news.agent, news.about
        if not (news.hearsay and isinstance(reader, Resident) and isinstance(place, Business)):
            return
        if not reader.random(f"swayed by {news.source}").chance(
            self.persuasion * abs(news.sentiment)
        ):
            return
        urges = [(at, until) for at, until in self.urges.get(reader, ()) if until > world.now]
        if news.sentiment > 0:
            self.urges[reader] = [*urges, (place, world.now + _URGE_LASTS)]
        else:
            self.urges[reader] = [(at, until) for at, until in urges if at is not place]
            self.shunned.setdefault(reader, {})[place] = world.now + _SHUNS_FOR

    @replaces(Routine.spend_free_time)
    def _give_in(self, usual: Callable[[Resident], bool], resident: Resident) -> bool:
        urges, streets = self.urges.get(resident, []), self.shopping.shops.streets
        while urges and urges[0][1] <= self.world.now:
            del urges[0]
        for index, (place, _) in enumerate(urges):
            price = min([offer.price for offer in place.menu.values()])
            if place.open_at(streets.time_of_week()) and self._can_go(resident, place, price):
                del urges[index]
                if self._is_near(resident, place) and self.shopping.visit(resident, place, price):
                    return True
                break
        return usual(resident)

    def _can_go(self, resident: Resident, place: Business, price: int) -> bool:
        eats = place.category in ("restaurant", "cafe") and "appetite" in self.limits
        if eats and self.stress.gap(resident, "hunger") > FULL:
            return False
        dear = price * (1 + self.stress.pressure(resident, "money"))
        return "money" not in self.limits or dear <= min(resident.purse, resident.wallet.balance)

    def _is_near(self, resident: Resident, place: Business) -> bool:
        if "distance" not in self.limits:
            return True
        distance_m = self.shopping.shops.streets.access.distance_m(resident.node, place.node)
        effort = 1 + 2 * self.stress.pressure(resident, "travel")
        return resident.random("too far").chance(exp(-effort * distance_m / _RANGE_M))

    @replaces(Shopping.choose_shop)
    def _avoid(
        self, usual: Callable[[Customer, str], Business | None], customer: Customer, category: str
    ) -> Business | None:
        """Choose again, twice at most, on lighting upon a place of bad repute."""
        place = usual(customer, category)
        if isinstance(customer, Resident) and (shunned := self.shunned.get(customer)):
            for _ in range(2):
                if place and shunned.get(place, 0) > self.world.now:
                    place = usual(customer, category)
        return place
