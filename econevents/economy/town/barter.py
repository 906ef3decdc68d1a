"""Residents keep what they buy in shops, and can swap it, and meals, among themselves."""

from dataclasses import dataclass
from typing import Any

from econevents.economy.town.business import Checkout
from econevents.economy.town.households import MEALS_A_DAY, Households, MovingOut, Resident
from econevents.economy.town.orders import Hours
from econevents.economy.town.shops import MOST_AT_ONCE, Shops
from econevents.engine.declarations import action, observation, on, record
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR, MINUTE
from econevents.engine.world import World
from econevents.minds import Minds

MEAL = "meal"
_ASKING_HOUR = 19


@dataclass(eq=False, slots=True)
class Swap:
    giver: Resident
    taker: Resident
    give: str
    give_quantity: int
    want: str
    want_quantity: int
    expires: int

    def shown(self, world: World) -> dict[str, Any]:
        gets, gives = f"{self.give_quantity} {self.give}", f"{self.want_quantity} {self.want}"
        return {"from": self.giver, "you_get": gets, "you_give": gives}


class Barter(Part):
    """Lets residents keep what they buy in shops, and swap it, or meals, with each other.

    By rule, one who is out of food in the evening offers a belonging for a day's meals.
    """

    needs = needs(Shops, Households)

    belongings: dict[Resident, dict[str, Account]] = {}
    offers_to: dict[Resident, dict[Resident, Swap]] = {}
    """For each taker, the latest from each giver."""

    barters = record(
        giver="agent",
        taker="agent",
        give=str,
        give_quantity="count",
        want=str,
        want_quantity="count",
        event=str,
    )

    def _holding(self, resident: Resident, good: str) -> Account:
        if good == MEAL:
            return resident.pantry
        if good not in (held := self.belongings.setdefault(resident, {})):
            held[good] = self.world.open_account(good=good, owner=resident, name=f"own {good}")
        return held[good]

    def _owned(self, resident: Resident) -> dict[str, int]:
        held = self.belongings.get(resident, {})
        return {good: account.balance for good, account in held.items() if account.balance}

    def _log(self, swap: Swap, event: str) -> None:
        terms = (swap.give, swap.give_quantity, swap.want, swap.want_quantity)
        self.barters.add(swap.giver.id, swap.taker.id, *terms, event)

    @on(Checkout)
    def _take_home(self, world: World, sale: Checkout) -> None:
        if sale.business.category == "shop" and isinstance(sale.buyer, Resident):
            good = sale.offer.item.name
            used = world.part(Shops).sources[good][1]
            sale.add_leg(used, self._holding(sale.buyer, good), sale.quantity, "kept")

    @action
    def offer_barter(
        self,
        giver: Resident,
        to: Resident,
        give: str,
        give_quantity: int,
        want: str,
        want_quantity: int,
        hours: Hours = 24,
    ) -> Result | None:
        """Offer someone a swap of goods, such as `meal` or your belongings, for some hours."""
        world = self.world
        if not {give, want} <= {MEAL, *world.part(Shops).sources} or give == want:
            return refuse("unknown_good")
        if to is giver or not all(0 < n <= MOST_AT_ONCE for n in (give_quantity, want_quantity)):
            return refuse("bad_amount")
        expires = world.now + max(1, round(hours * HOUR))
        swap = Swap(giver, to, give, give_quantity, want, want_quantity, expires)
        self._close(world, self.offers_to.get(to, {}).get(giver), "replaced")
        self.offers_to.setdefault(to, {})[giver] = swap
        self._log(swap, "offered")
        world.schedule(self._close, swap, "expired", at=expires)
        if not Minds.of(world).drives(to):
            world.schedule(self._consider, swap, after=10 * MINUTE)
        return None

    @action
    def accept_barter(self, taker: Resident, giver: Resident) -> Result:
        """Accept someone's offer. Both sides' goods change hands, or neither's."""
        swap = self.offers_to.get(taker, {}).get(giver)
        if swap is None or swap.expires <= self.world.now:
            return refuse("no_such_offer")
        held = self._holding
        result = self.world.post(
            [
                (held(giver, swap.give), held(taker, swap.give), swap.give_quantity, "barter"),
                (held(taker, swap.want), held(giver, swap.want), swap.want_quantity, "barter"),
            ]
        )
        if result:
            self._close(self.world, swap, "accepted")
        return result

    @on(MovingOut)
    def _withdraw(self, world: World, news: MovingOut) -> None:
        for swap in [each for offers in self.offers_to.values() for each in offers.values()]:
            if news.resident in (swap.giver, swap.taker):
                self._close(world, swap, "withdrawn")
        self.belongings.pop(news.resident, None)

    def _is_open(self, swap: Swap) -> bool:
        return self.offers_to.get(swap.taker, {}).get(swap.giver) is swap

    def _close(self, world: World, swap: Swap | None, event: str) -> None:
        if swap and self._is_open(swap):
            del self.offers_to[swap.taker][swap.giver]
            self._log(swap, event)

    def pulse(self, world: World) -> None:
        """By rule, one who is out of food in the evening offers a belonging for a day's meals."""
        if world.now % DAY != _ASKING_HOUR * HOUR:
            return
        for resident in self.belongings:
            is_hungry = resident.pantry.balance < resident.size
            if (
                is_hungry
                and (owned := self._owned(resident))
                and not Minds.of(world).drives(resident)
            ):
                other = resident.random("barter").choice(world.agents(Resident))
                meals = MEALS_A_DAY * resident.size
                self.offer_barter(resident, other, next(iter(owned)), 1, MEAL, meals, 12)

    def _consider(self, world: World, swap: Swap) -> None:
        """By rule, one parts with meals beyond a day's, for any belonging."""
        taker = swap.taker
        spare = taker.pantry.balance - MEALS_A_DAY * taker.size
        if self._is_open(swap) and swap.want == MEAL and swap.want_quantity <= spare:
            self.accept_barter(taker, swap.giver)

    @observation(Resident)
    def _swaps(self, world: World, resident: Resident) -> dict[str, Any]:
        offers = [*self.offers_to.get(resident, {}).values()][:3]
        return {"belongings": self._owned(resident)} | ({"barter_offers": offers} if offers else {})
