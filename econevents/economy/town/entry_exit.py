"""Which of the map's businesses are open: at the start, and as they open and close down."""

import logging
from collections import defaultdict
from math import ceil, sqrt
from statistics import mode
from typing import Any

import numpy as np

from econevents.economy.town.business import Business, Closing, Dissolving, Opened, Survey
from econevents.economy.town.households import Households
from econevents.economy.town.own_data import OwnData
from econevents.economy.town.prices import LISTED_VAT, Item, PriceList
from econevents.economy.town.registers import FARTHEST_M, USUAL_HOURS
from econevents.economy.town.shops import Shops
from econevents.engine.columns import RecordColumns
from econevents.engine.declarations import Removing, derived, intervention, metric, on, param
from econevents.engine.errors import InputError, unknown
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.geography import Place
from econevents.geography.hours import weekly_hours

log = logging.getLogger("econevents")

# The daily load that one business needs to be worth opening: the owner, and about one employee.
VIABLE_LOAD = 1.5
LEAST_CASH_SHIFTS = 5
CASH_DAYS = 5
# A business wants enough workers to have this share of their capacity in use.
USUAL_UTILISATION = 0.65
MOST_JOBS = 10_000_000
# The standard deviation of the log of a business's premium: 0.07 from its appeal, and 0.08 of luck.
_USUAL_SPREAD = 0.106


def stock_target(item: Item, daily_sales: float) -> int:
    """Enough for a busy day. Groceries go by the basket, so they need more."""
    basket = ceil(12 / item.meals) if item.meals else 2
    return ceil(2 * daily_sales + 3 * sqrt(basket * daily_sales)) + 2 * basket


class Turnover(Part):
    """Opens businesses at the start, and opens or closes more when asked.

    Each category opens as many of its places as the town's expected spending supports, and at least
    two. `Owners` decides on later entry and exit.
    """

    needs = needs(after=[PriceList, Shops, Households | None])
    _added = ("price_spread",)

    keep_all_businesses: bool = param(
        False, "Open every mapped business, for good, instead of as many as demand supports"
    )

    price_spread: float = param(
        _USUAL_SPREAD,
        "Standard deviation of the log of businesses' opening prices, around the listed ones",
        ge=0,
        le=1,
        label="Spread of opening prices",
        unit="log points",
        source="assumed",
    )

    outside_owners: Account
    barred: list[int] = []

    # So that the viewer can tell whether a business was open at any time.
    business_notes: Any = RecordColumns(
        {"business": "agent", "note": str, "is_open": bool}, "notes", hashed=False
    )

    @derived
    def shops(self) -> Shops:
        return self.world.part(Shops)

    @derived
    def prices(self) -> PriceList:
        return self.world.part(PriceList)

    @derived
    def premises(self) -> dict[str, list[Place]]:
        """The places that can trade, by category."""
        premises = defaultdict(list)
        for place in self.shops.places.values():
            premises[place.category].append(place)
        return {kind: places for kind, places in premises.items() if kind in self.prices.items}

    def build(self, world: World) -> None:
        self.outside_owners = world.open_account(outside=True, sector="outside owners")
        listings = []
        if data := world.find_part(OwnData):
            listings = data.read_businesses(self.prices.items, Business)
            data.shuffle_places()
        extras = {listing.place.id: listing.extra for listing in listings}
        self._check_premises()
        world.announce(survey := Survey({}))
        loads = {}
        for category in self.premises:
            items = self.prices.items[category]
            labour = sum(item.labour / item.price for item in items) / len(items)
            loads[category] = survey.spending.get(category, 0) * labour
        self._check_demand(survey, sum(loads.values()) / USUAL_UTILISATION)
        for category, places in self.premises.items():
            count = max(2, round(loads[category] / VIABLE_LOAD))
            chosen = self.random("premises").sample(places, count)
            for place in places if self.keep_all_businesses or listings else chosen:
                self._found(place).extra = dict(extras.get(place.id, {}))
        self.shops.forget_markets(world)
        for category, market in self.shops.markets.items():
            for business, share in zip(market.businesses, self._shares(category), strict=True):
                business.usual_load = share * loads[category]
                business.weight = share * survey.spending.get(category, 0)
                self._equip(business)

    def _check_premises(self) -> None:
        unpriced = {place.category for place in self.shops.places.values()} - self.premises.keys()
        if unpriced:
            log.warning("Left closed, as they have no prices: %s.", ", ".join(sorted(unpriced)))
        if self.world.find_part(Households) and not self.premises.keys() & {
            "grocery",
            "restaurant",
        }:
            raise InputError(
                "The town has no grocery and no restaurant, so no one could eat. Take a larger "
                "map, or list some in a register, --set businesses=FILE."
            )

    def _check_demand(self, survey: Survey, jobs: float) -> None:
        if not jobs <= MOST_JOBS:
            world = self.world
            spent = sum(survey.spending.values()) / world.minor_units
            pay = self.prices.shift_pay / world.minor_units
            raise InputError(
                f"The town is expected to spend {spent:.3g} {world.currency} a day. At {pay:g} a "
                f"shift that makes {jobs:.3g} jobs, and a town has {MOST_JOBS:,} at most. Lower "
                "tourist_budget, arrivals_per_hour or the households' incomes and sizes, or raise "
                "wage. All money is in the currency's main unit."
            )

    def _shares(self, category: str) -> list[float]:
        """Each business's share of trips that start at homes and at other businesses."""
        market, town = self.shops.markets[category], self.shops.streets.town
        origins = [business.node for business in self.world.agents(Business)]
        origins += town.home_nodes[:: max(1, len(town.home_nodes) // len(origins))].tolist()
        pull = market.nearness[origins].astype(float) * market.pull
        shares: list[float] = np.mean(pull / pull.sum(axis=1, keepdims=True), axis=0).tolist()
        return shares

    def _found(self, place: Place) -> Business:
        world = self.world
        business = Business(
            place_id=place.id,
            name=place.name,
            category=place.category,
            node=place.node,
            cash=world.open_account(),
            is_open=False,
        )
        world.add(business, name=place.id)
        business.appeal = business.random("appeal").lognormal(1, 0.7)
        premium = business.appeal**0.1 * business.random("premium").lognormal(1, 0.08)
        premium **= self.price_spread / _USUAL_SPREAD
        rounded = round_price if self.price_spread else round
        for item in self.prices.items[place.category]:
            net = item.price * premium / (1 + LISTED_VAT)
            price = max(1, rounded(net * (1 + self.shops.vat)))
            self.shops.put_on_menu(business, item, price, net - item.cost)
        self._set_open(business, True)
        self.shops.streets.enter(business)
        return business

    def _set_open(self, business: Business, is_open: bool) -> None:
        if is_open != business.is_open:
            self.business_notes.add(business, "Opened" if is_open else "Closed down", is_open)
        business.is_open = is_open

    def _equip(self, business: Business) -> None:
        """Its first owner, from outside, puts in working cash and pays for the first stock."""
        legs = [(self.outside_owners, business.cash, self.working_cash(business), "investment")]
        for good, offer in business.menu.items():
            sales = business.usual_load / offer.item.labour / len(business.menu)
            count = max(0, stock_target(offer.item, sales) - offer.stock.balance)
            bill = count * self.shops.wholesale(offer)
            legs.append((self.shops.sources[good][0], offer.stock, count, "delivery"))
            legs.append((self.outside_owners, self.shops.suppliers, bill, "first stock"))
        self.world._ledger.post(legs)

    def working_cash(self, business: Business) -> int:
        """What a business keeps in hand for stock and wages."""
        item = next(iter(business.menu.values())).item
        costs = business.usual_load * (item.cost / item.labour + self.prices.shift_pay)
        return round(LEAST_CASH_SHIFTS * self.prices.shift_pay + CASH_DAYS * costs)

    def open_more(self, category: str, count: int) -> None:
        """Open businesses in vacant premises, with a typical one's custom to hope for."""
        known = {business.place_id: business for business in self.world.agents(Business)}
        vacant = [
            p for p in self.premises[category] if p.id not in known or not known[p.id].is_open
        ]
        vacant = [place for place in vacant if place.id not in self.barred]
        for place in self.random("premises").sample(vacant, count):
            self._open(known.get(place.id) or self._found(place))

    def _open(self, business: Business) -> None:
        self._set_open(business, True)
        business.usual_load = VIABLE_LOAD / 2
        self.shops.forget_markets(self.world)
        self.shops.streets.enter(business)
        self._equip(business)
        self.world.announce(Opened(business))

    def new_place(self, name: str, category: str, lon: float, lat: float) -> Place:
        """Premises that the map lacks, for `open_at`. It has the category's commonest hours."""
        if category not in self.prices.items:
            raise unknown("category", category, self.prices.items)
        is_on_earth = abs(lon) <= 180 and abs(lat) <= 90
        nodes, gaps_m = self.shops.streets.town.snap([lon * is_on_earth], [lat * is_on_earth])
        if not (is_on_earth and gaps_m[0] <= FARTHEST_M):
            raise InputError(
                f"No street is within {FARTHEST_M} m of longitude {lon}, latitude {lat}, where "
                f"{name!r} would open. Check that the two are not swapped."
            )
        others = [place.hours for place in self.premises.get(category, ())]
        hours = mode(others) if others else weekly_hours(USUAL_HOURS) or ()
        number = max(self.shops.places, default=0) + 1
        return Place(number, name, category, int(nodes[0]), lon, lat, hours)

    def open_at(self, place: Place) -> Business:
        """Open a business in new premises. Its owner, from outside, puts in cash and stock."""
        self.shops.add_place(place)
        vars(self).pop("premises", None)
        self.shops.forget_markets(self.world)
        self._open(business := self._found(place))
        return business

    @on(Removing)
    def _clear_out(self, world: World, news: Removing) -> None:
        if not isinstance(business := news.agent, Business):
            return
        self.close_down(business)
        world.announce(Dissolving(business))
        for account in world.accounts(business):
            good = account.good
            ends = (account, self.shops.sources[good][1] if good else self.outside_owners)
            payer, payee = ends if account.balance > 0 else ends[::-1]
            world.pay(payer, payee, abs(account.balance), "liquidation")

    def close_down(self, business: Business) -> None:
        """Shut it, and leave its premises vacant. Its staff go, and its owner takes its cash."""
        if not business.is_open:
            return
        self._set_open(business, False)
        self.shops.forget_markets(self.world)
        self.shops.streets.leave(business)
        self.world.announce(Closing(business))

    def _check_name(self, world: World, name: str) -> None:
        places = self.shops.places.values()
        renamed = name in [business.name for business in world.agents(Business)]
        if not (renamed or any(name in (p.name, f"business-{p.id}") for p in places)):
            raise unknown("business", name, [place.name for place in places])

    @intervention(check=_check_name)
    def close_business(self, world: World, name: str) -> None:
        """Close down, for good, the business with this id, or all that have this name."""
        named = [b for b in world.agents(Business) if b.is_open and name in (b.id, b.name)]
        if not named:
            log.warning("%r is on the map but is not open, so nothing was closed.", name)
        for business in named:
            self.barred.append(business.place_id)
            self.close_down(business)

    @metric(unit="count")
    def businesses(self, world: World) -> int:
        """Businesses that are open."""
        return sum(business.is_open for business in world.agents(Business))


def round_price(price: float) -> int:
    """To three digits, as a menu would show it."""
    return max(1, round(float(f"{price:.3g}")))
