"""A day's purchases in shops: planned at dawn, and then walked or settled at once."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from econevents.economy.local.agents import Awake, Household, Person, Shop
from econevents.economy.local.choice import Choice, Ints
from econevents.economy.local.levies import spend_with
from econevents.economy.local.rhythms import Rhythms
from econevents.economy.local.sectors import INDEX, WALK_IN, Floats
from econevents.engine.declarations import derived, on, param
from econevents.engine.luck import Keys, keys_of
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR
from econevents.engine.world import World
from econevents.geography import Streets

_NOON = DAY // 2
_SATURDAY = 5 * DAY
_SECTOR_KEYS = keys_of(WALK_IN)


class Errands(Part):
    """Takes people to the shops that they have chosen.

    At `hourly` resolution they wake each hour and walk the streets, to work, to shops and home. At
    `daily` resolution each settles the same errands at noon, in one waking.
    """

    needs = needs(Streets, Choice, Rhythms)

    resolution: Literal["hourly", "daily"] = param(
        "hourly", "Whether people walk their errands, or settle a day's at once"
    )

    sold_out: int = 0
    """Errands so far for which no shop could serve."""
    unserved: Floats = np.zeros(len(WALK_IN))
    """What households have meant to spend on those since dawn, by sector."""

    @derived
    def choice(self) -> Choice:
        return self.world.part(Choice)

    @derived
    def streets(self) -> Streets:
        return self.world.part(Streets)

    def busyness(self) -> Floats:
        """Today's in each walk-in sector, where 1 is a mean day."""
        markets, weekday = self.choice.markets, self.choice.weekday()
        return np.array([markets[s].days[weekday] if s in markets else 0 for s in WALK_IN])

    def plan(
        self, people: Sequence[Person], keys: Keys, rows: Ints, amounts: Floats, chances: Floats
    ) -> NDArray[np.bool_]:
        """Send people, who are of one kind, to spend their `amounts` in each walk-in sector.

        Each goes with that sector's chance. Returns who is going where.
        """
        midnight, buyer = self.world.now - self.world.now % DAY, people[0].BUYER
        draws = self.random(f"{buyer} go shopping").uniforms(keys[:, None] * _SECTOR_KEYS)
        going = (draws < chances) & (amounts >= 1)
        for sector, market in self.choice.markets.items():
            column, shops = INDEX[sector], market.shops
            if len(due := np.flatnonzero(going[:, column])):
                chosen, hours = self.choice.choose(sector, buyer, keys[due], rows[due])
                going[due[chosen < 0], column] = False
                plans = (due, chosen, midnight + hours * HOUR, amounts[due, column].astype(int))
                for person, shop, hour, amount in zip(*(p.tolist() for p in plans), strict=True):
                    if shop >= 0:
                        people[person].errands.append((hour, shops[shop], amount))
        return going

    def buy(self, person: Person, hour: int, shop: Shop, amount: int) -> Shop | None:
        """Spend in a shop. If it cannot serve, returns the one to try next, if there is any."""
        if not shop.can_serve(hour):
            other = self.choice.instead(person, shop.category, hour, amount)
            if other is None:
                self._do_without(person, shop, amount)
            return other
        if shop.levies:
            choke = self.choice.choke_price
            amount = spend_with(shop.levies, person, shop.cash, amount, person.PAYS, choke)
            if not amount:
                return None
        elif self.world.pay(person.wallet, shop.cash, amount, person.PAYS).reason is None:
            person.spent += amount
        else:
            return None
        shop.sell(amount)
        if shop.seats:
            shop.seated[hour] = shop.seated.get(hour, 0) + person.size
        return None

    def _do_without(self, person: Person, shop: Shop, amount: int) -> None:
        self.sold_out += 1
        if isinstance(person, Household):
            self.unserved[INDEX[shop.category]] += amount

    def pulse(self, world: World) -> None:
        if self.resolution == "daily" and world.now % DAY == _NOON:
            people, buy = [person for person in world.agents(Person) if person.errands], self.buy
            for index in self.random("turns").uniforms(keys_of(people)).argsort().tolist():
                person = people[index]
                for hour, first, amount in person.errands:
                    shop = buy(person, hour, first, amount)
                    while shop:
                        shop = buy(person, hour, shop, amount)
                person.errands.clear()

    @on(Awake)
    def _spend_hour(self, world: World, news: Awake) -> None:
        person = news.person
        if not self._run_errands(world, person):
            time, (start, end) = self.streets.time_of_week(), world.part(Rhythms).working_hours
            at_work = time < _SATURDAY and start <= time % DAY / HOUR < end
            goal = person.workplace if at_work and person.workplace is not None else person.home
            if person.node != goal:
                self.streets.walk(person, goal)

    def _run_errands(self, world: World, person: Person) -> bool:
        """Do those that are due, walking from shop to shop. False if there were none."""
        was_due = False
        while errand := next((each for each in person.errands if each[0] <= world.now), None):
            was_due, (hour, shop, amount) = True, errand
            if person.node != shop.node and self.streets.walk(person, shop.node) is None:
                self.streets.on_arrival(person, self._run_errands)
                break
            person.errands.remove(errand)
            if person.node != shop.node:  # the way has been closed since dawn
                self._do_without(person, shop, amount)
            elif other := self.buy(person, hour, shop, amount):
                person.errands.append((hour, other, amount))
        return was_due
