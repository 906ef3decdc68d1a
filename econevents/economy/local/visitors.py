"""Visitors, who take a room, spend money from outside for some days, and leave."""

from typing import Annotated, cast

import numpy as np
from pydantic import Field

from econevents.economy.local.agents import Shop, Visitor
from econevents.economy.local.businesses import Businesses, spread_of
from econevents.economy.local.choice import Choice
from econevents.economy.local.errands import Errands
from econevents.economy.local.levies import pay_with
from econevents.economy.local.rhythms import Days
from econevents.economy.local.sectors import (
    INDEX,
    WALK_IN,
    Floats,
    WalkIn,
    assumed,
    by_sector,
    is_dawn,
    ratio,
    shares_of,
)
from econevents.economy.local.structure import Structure
from econevents.economy.town.prices import LARGEST, PriceList
from econevents.engine.declarations import derived, flow, metric
from econevents.engine.errors import InputError
from econevents.engine.ledger import Account
from econevents.engine.luck import keys_of
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR
from econevents.engine.world import World
from econevents.geography import Streets

_LODGING = INDEX["lodging"]


class Visitors(Part):
    """Brings parties of visitors. Higher prices bring fewer, and full hotels turn them away.

    For real seasons, let `season` or `arrivals_per_hour` follow a series.
    """

    needs = needs(Streets, PriceList, Structure, Businesses, Choice, Errands)

    arrivals_per_hour: float | None = assumed(
        None,
        "Parties that come to the whole town. By default enough for the usual `occupancy`",
        "count",
        (0, 500),
        live=True,
        ge=0,
        le=5000,
        label="Visitors arriving an hour",
    )
    season: float | None = assumed(
        1,
        "A multiple of those arrivals. None says that a series must give one or the other",
        "ratio",
        None,
        live=True,
        ge=0,
        le=100,
    )
    occupancy: float = assumed(
        0.5, "The share of rooms that is usually taken", "share", (0.3, 0.8), gt=0, le=1
    )
    stay_nights: float = assumed(3, "The mean stay", "nights", (1.5, 6), live=True, ge=1, le=30)
    tourist_budget: float | None = assumed(
        None,
        "What a mean party spends in a day. By default the price list's",
        "money",
        None,
        live=True,
        gt=0,
        le=LARGEST,
    )
    budget_spread: float = assumed(
        0.4, "The standard deviation of the logarithm of that", "ratio", (0.2, 0.8), ge=0, le=2
    )
    visitor_spending: dict[WalkIn, Annotated[float, Field(ge=0)]] = assumed(
        {"lodging": 0.35, "restaurant": 0.25, "cafe": 0.05, "bar": 0.05, "grocery": 0.03}
        | {"shop": 0.12, "service": 0.15},
        "How they divide it",
        "share",
        (0, 0.6),
    )
    visitor_days_between: dict[WalkIn, Days] = assumed(
        {"restaurant": 1, "cafe": 2, "bar": 3, "grocery": 3, "shop": 2, "service": 3},
        "Between their purchases from each sector",
        "days",
        (1, 5),
    )
    tourist_elasticity: float = assumed(
        1, "How arrivals fall with what a stay costs", "ratio", (0.3, 2), live=True, ge=0, le=6
    )

    pool: Account
    abroad: Account
    """It refills the pool each morning, so that a matrix shows their money coming from outside."""
    usual_arrivals: float = 0.0
    """A day, among those who are simulated."""
    arrived: int = 0
    refused: int = 0
    has_begun: bool = False

    visitor_revenue = flow("visitor_purchase", doc="What visitors have spent so far", per="scale")

    @derived
    def basket(self) -> Floats:
        """The share of a visitor's money that goes to each walk-in sector."""
        return shares_of(by_sector(self, "visitor_spending", WALK_IN))

    @derived
    def intervals(self) -> Floats:
        return by_sector(self, "visitor_days_between", WALK_IN).clip(min=1)

    @derived
    def hotels(self) -> list[Shop]:
        return cast("list[Shop]", self.world.part(Businesses).by_sector["lodging"])

    def build(self, world: World) -> None:
        self.pool = world.open_account(outside=True, sector="visitors")
        self.abroad = world.open_account(outside=True, sector="outside")

    def daily_budget(self) -> int:
        if self.tourist_budget is None:
            return self.world.part(PriceList).usual_tourist_budget
        return self.world.money(self.tourist_budget)

    def _stated_arrivals(self) -> float | None:
        if self.arrivals_per_hour is None:
            return None
        return self.arrivals_per_hour * DAY / HOUR * self.world.part(Structure).scale

    def expect(self, rooms: float) -> float:
        """Settle how many usually come, given the simulated rooms. Returns those in town."""
        stated = self._stated_arrivals()
        filling = rooms * self.occupancy / self.stay_nights
        self.usual_arrivals = filling if stated is None else stated
        return self.usual_arrivals * self.stay_nights

    def pulse(self, world: World) -> None:
        if not is_dawn(world):
            return
        world.pay(self.abroad, self.pool, max(0, -self.pool.balance), "travel_money")
        self._depart(world)
        self._arrive(world)
        if not (present := world.agents(Visitor)):
            return
        for visitor in present:
            hotel = visitor.hotel
            bill = round(visitor.budget * float(self.basket[_LODGING]) * hotel.price)
            if pay_with(hotel.levies, visitor, hotel.cash, bill, visitor.PAYS):
                hotel.sell(bill)
        errands = world.part(Errands)
        busyness = errands.busyness()
        chances = np.minimum(1, busyness / self.intervals) * (np.arange(len(WALK_IN)) != _LODGING)
        amounts = np.outer(
            [each.budget for each in present], self.basket * ratio(busyness, chances)
        )
        rows = world.part(Choice).rows_of([visitor.home for visitor in present])
        errands.plan(present, keys_of(present), rows, amounts, chances)

    def _depart(self, world: World) -> None:
        present, streets = world.agents(Visitor), world.part(Streets)
        draws = self.random("leaving").uniforms(keys_of(present)).tolist()
        for visitor, draw in zip(present, draws, strict=True):
            if draw < 1 / self.stay_nights or not visitor.hotel.is_trading:
                visitor.hotel.guests -= 1
                streets.leave(visitor)
                world.remove(visitor)

    def _cost_of_a_stay(self) -> float:
        choice, cost = self.world.part(Choice), np.ones(len(WALK_IN))
        for sector, market in choice.markets.items():
            if (weights := np.array([shop.usual * shop.is_trading for shop in market.shops])).any():
                prices = choice.prices(market.shops, Visitor.BUYER)
                cost[INDEX[sector]] = np.average(prices, weights=weights)
        return float((self.basket * cost).sum()) or 1.0

    def _wanting_to_come(self) -> float:
        stated = self._stated_arrivals()
        if stated is None and self.season is None:
            raise InputError(
                "This needs a series of visitors, and none is given. For a table of monthly "
                "arrivals, write --series season=FILE,totals_per=1d,mean=1,mean_in=YEAR."
            )
        mean = self.usual_arrivals if stated is None else stated
        mean *= 1 if self.season is None else self.season
        # The first morning also brings those who would have come before it.
        mean *= 1 if self.has_begun else self.stay_nights
        return float(mean * self._cost_of_a_stay() ** -self.tourist_elasticity)

    def _arrive(self, world: World) -> None:
        count, choice = self.random("arrivals").poisson(self._wanting_to_come()), world.part(Choice)
        is_counted, self.has_begun = self.has_begun, True
        hotels, keys, luck = self.hotels, keys_of(range(count)), self.random("hotels")
        weights = np.array([hotel.rooms * _has_room(hotel) for hotel in hotels])
        weights = weights * choice.prices(hotels, Visitor.BUYER) ** -choice.shop_elasticity
        hotel_keys, admitted = keys_of(hotels), 0
        firsts = luck.races(keys, hotel_keys, weights).tolist() if weights.any() else []
        budgets, streets = self.random("budgets").uniforms(keys).tolist(), world.part(Streets)
        mean = self.daily_budget()
        for number, index in enumerate(firsts):
            hotel = hotels[index]
            if not _has_room(hotel):
                weights = weights * [_has_room(each) for each in hotels]
                if not weights.any():
                    break
                again = self.random(f"hotel {number}").race(hotel_keys, weights)
                hotel = hotels[int(again.argmin())]
            hotel.guests, admitted = hotel.guests + 1, admitted + 1
            budget = mean * spread_of(budgets[number], self.budget_spread)
            visitor = Visitor(
                wallet=self.pool, node=hotel.node, home=hotel.node, hotel=hotel, budget=budget
            )
            streets.enter(world.add(visitor, f"{world.now // DAY}-{number + 1}"))
        # Of the first morning's, only a day's share arrive within the run.
        share = 1 if is_counted else 1 / self.stay_nights
        self.arrived += round(admitted * share)
        self.refused += round((count - admitted) * share)

    @metric(unit="count", cumulative=True)
    def tourist_arrivals(self, world: World) -> float:
        """Parties of visitors that have found a room so far."""
        return self.arrived / world.part(Structure).scale

    @metric(unit="count", cumulative=True)
    def turned_away(self, world: World) -> float:
        """Parties of visitors that have found no room so far."""
        return self.refused / world.part(Structure).scale

    @metric(unit="share")
    def rooms_taken(self, world: World) -> float | None:
        """The share of open hotels' rooms that is taken."""
        rooms = sum(int(hotel.rooms) for hotel in self.hotels if hotel.is_open)
        return len(world.agents(Visitor)) / rooms if rooms and self.has_begun else None


def _has_room(hotel: Shop) -> bool:
    return hotel.guests + 1 <= hotel.rooms and hotel.stock > 0
