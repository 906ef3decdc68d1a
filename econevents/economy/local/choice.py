"""Which shop a buyer chooses, and what having the choice is worth.

A shop's weight is its appeal, times its price to the power of minus `shop_elasticity`, times a
factor for each kilometre from home. Buyers choose in proportion to the weights, so the sum of the
weights gives a price index that counts price, distance and variety together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from econevents.economy.local.agents import Firm, Household, Person, Shop
from econevents.economy.local.businesses import Businesses, Listing
from econevents.economy.local.levies import rate_and_fee
from econevents.economy.local.rhythms import Rhythms
from econevents.economy.local.sectors import (
    WALK_IN,
    WEEK_DAYS,
    Floats,
    assumed,
    product,
    ratio,
    shares_of,
)
from econevents.engine.declarations import derived, on
from econevents.engine.luck import Keys, keys_of
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR
from econevents.engine.world import World
from econevents.geography import Place, Streets
from econevents.geography.movement import StreetsChanged

Ints = NDArray[np.int64]
_ROUNDS = 25
# Opening hours can put a shop's share out of reach, and then its appeal would grow without end.
_MOST_APPEAL = 100


@dataclass(frozen=True)
class _Market:
    shops: list[Shop]
    keys: Keys
    nearness: Floats
    """A row for each origin."""
    hours: Floats
    days: Floats


class Choice(Part):
    """Chooses among shops by price and distance, for households and visitors alike."""

    needs = needs(Streets, Businesses, Rhythms)

    shop_elasticity: float = assumed(
        4, "How a seller's custom falls with its own price", "ratio", (2, 8), gt=0, le=30
    )
    distance_decay: float = assumed(
        1, "How the logarithm of it falls with each kilometre", "ratio", (0.3, 3), ge=0, le=10
    )
    choke_price: float = assumed(
        2.5,
        "The multiple of its usual price at which a buyer would do without something",
        "ratio",
        (1.5, 5),
        gt=1,
        le=1000,
    )

    origins: list[int] = []
    """The nodes at which anyone sleeps, in order."""
    usual_weights: dict[str, Floats] = {}
    """For each sector and origin, the sum of the shops' weights at the start."""
    tickets: dict[str, dict[str, float]] = {}
    """What each kind of buyer usually spends at a time in each sector, to weigh a fee against."""

    @derived
    def markets(self) -> dict[str, _Market]:
        """For each walk-in sector that has shops."""
        rhythms, found = self.world.part(Rhythms), {}
        for sector in WALK_IN:
            if shops := cast("list[Shop]", self.world.part(Businesses).by_sector[sector]):
                places = [shop.place for shop in shops]
                hours = rhythms.hours(sector, places)
                found[sector] = _Market(
                    shops,
                    keys_of(shops),
                    self._nearness(places),
                    hours,
                    rhythms.days(sector, hours),
                )
        return found

    @derived
    def _origins(self) -> Ints:
        return np.array(self.origins)

    @on(StreetsChanged)
    def _measure_again(self, world: World, news: StreetsChanged) -> None:
        vars(self).pop("markets", None)

    def rows_of(self, nodes: Sequence[int]) -> Ints:
        """Where these nodes are among the origins."""
        return self._origins.searchsorted(nodes)

    def _nearness(self, places: Sequence[Place]) -> Floats:
        access = self.world.part(Streets).access
        metres = np.column_stack([access.distances_m(p.node)[self._origins] for p in places])
        km = np.nan_to_num(metres.astype(float), posinf=0) / 1000
        return np.where(np.isfinite(metres), np.exp(-self.distance_decay * km), 0)

    def fit(self, sector: str, listings: list[Listing], demand: Floats) -> Floats:
        """Give each the appeal at which it sells in proportion to its size, and return its sales.

        `demand` is what is spent from each origin in a day.
        """
        places, rhythms = [listing.place for listing in listings], self.world.part(Rhythms)
        nearness, hours = self._nearness(places), rhythms.hours(sector, places)
        is_open = hours.any(2)
        spent = demand[:, None] * rhythms.days(sector, hours) / WEEK_DAYS
        size = shares_of(np.array([listing.size for listing in listings]))
        appeal = sales = size
        for turn in range(_ROUNDS):
            if turn:
                appeal = appeal * np.where(sales > 0, ratio(size, shares_of(sales)), 1)
                appeal = shares_of(appeal).clip(size / _MOST_APPEAL, size * _MOST_APPEAL)
            pull = appeal[:, None] * is_open
            sales = (pull * product(nearness.T, ratio(spent, product(nearness, pull)))).sum(1)
        for listing, value in zip(listings, appeal.tolist(), strict=True):
            listing.appeal = value
        self.usual_weights[sector] = product(nearness, appeal)
        return np.asarray(sales)

    def prices(self, firms: Sequence[Firm], buyer: str, *, with_fees: bool = True) -> Floats:
        """What this kind of buyer pays each, with its levies."""
        prices = np.array([firm.price for firm in firms])
        for index, firm in enumerate(firms):
            if firm.levies:
                rate, fee = rate_and_fee(firm.levies, buyer)
                ticket = self.tickets[buyer].get(firm.category) if with_fees else None
                prices[index] = firm.price * (1 + rate) + (fee / ticket if ticket else 0)
        return prices

    def _pull(self, shops: list[Shop], buyer: str, *, with_fees: bool = True) -> Floats:
        appeal = np.array([shop.appeal if shop.supply else 0 for shop in shops])
        prices = self.prices(shops, buyer, with_fees=with_fees)
        return np.asarray(appeal * prices**-self.shop_elasticity)

    def price_index(self, sector: str) -> Floats:
        """For a household at each origin: 1 at the start, and at most the `choke_price`."""
        market = self.markets[sector]
        # A fee is the same however much is bought, so it is counted when it is paid.
        pull = self._pull(market.shops, Household.BUYER, with_fees=False)
        weights = ratio(product(market.nearness, pull), self.usual_weights[sector])
        least = self.choke_price**-self.shop_elasticity
        index: Floats = np.maximum(weights, least) ** (-1 / self.shop_elasticity)
        return index

    def weekday(self) -> int:
        """Today's, from 0 for Monday."""
        return self.world.part(Streets).time_of_week() // DAY

    def choose(self, sector: str, buyer: str, keys: Keys, rows: Ints) -> tuple[Ints, Ints]:
        """For each buyer, the index of a shop that is open today, or -1; and the hour to go."""
        market, luck = self.markets[sector], self.random(f"{buyer} choose a {sector}")
        hours = market.hours[:, self.weekday()]
        weights = market.nearness[rows] * (self._pull(market.shops, buyer) * hours.any(1))
        chosen = luck.races(keys, market.keys, weights)
        earlier = hours.cumsum(1)[chosen, :-1] < luck.uniforms(keys)[:, None]
        return chosen, earlier.sum(1)

    def instead(self, person: Person, sector: str, hour: int, amount: int) -> Shop | None:
        """Another shop for one who has been turned away, at a loss to its surplus."""
        market = self.markets[sector]
        is_open = market.hours[:, self.weekday(), hour % DAY // HOUR] > 0
        nearness = market.nearness[self.rows_of([person.home])[0]]
        weights = nearness * self._pull(market.shops, person.BUYER) * is_open
        left = weights * [shop.can_serve(hour) for shop in market.shops]
        if not left.any():
            return None
        # The price index rises for everyone, but only this share of buyers comes to be asked.
        share = float(1 - left.sum() / weights.sum())
        rise = math.log(weights.sum() / left.sum()) / share if share > 0 else 1
        person.missed += amount * min(math.log(self.choke_price), rise / self.shop_elasticity)
        return market.shops[int(person.random("another shop").race(market.keys, left).argmin())]
