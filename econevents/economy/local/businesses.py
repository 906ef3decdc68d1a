"""Which businesses there are, and how large."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np

from econevents.economy.local.agents import Firm, Shop
from econevents.economy.local.sectors import (
    INDEX,
    SECTORS,
    WALK_IN,
    WEEK_DAYS,
    Floats,
    Positive,
    Sector,
    assumed,
    by_sector,
    ratio,
)
from econevents.economy.local.structure import Structure
from econevents.economy.town.own_data import OwnData
from econevents.engine import roles
from econevents.engine.declarations import derived, outcome
from econevents.engine.errors import InputError
from econevents.engine.luck import keys_of
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.geography import Place, Streets
from econevents.geography.categories import load_categories
from econevents.geography.hours import weekly_hours

_SEATED = ("restaurant", "cafe", "bar")


@dataclass(eq=False)
class Listing:
    """A business that is yet to open. `rooms` and `seats` are None unless a register has them."""

    place: Place
    sector: str
    size: float
    absentee: float
    rooms: float | None = None
    seats: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    stands_for: float = 1.0
    usual: float = 0.0
    appeal: float = 1.0


def spread_of(share: float, sigma: float) -> float:
    """The value at this share of a lognormal distribution whose mean is 1."""
    return math.exp(sigma * NormalDist().inv_cdf(share) - sigma * sigma / 2)


class Businesses(Part):
    """Opens the map's businesses or the register's, and those that no map shows.

    A register can have the further columns `rooms` and `seats`. A category of your own counts as
    a service.
    """

    needs = needs(Streets, OwnData, Structure)

    shops = roles.sellers(
        Shop, paid=("purchase", "visitor_purchase"), outcome="sales", group="category"
    )
    doors = roles.on_map(Shop)

    staff: dict[Sector, Positive] = assumed(
        {"grocery": 3, "shop": 2, "restaurant": 4, "cafe": 2, "bar": 3, "lodging": 4}
        | {"service": 2, "farm": 3, "workshop": 8, "builder": 10, "wholesaler": 10, "dealer": 6}
        | {"transport": 8, "office": 12, "public": 25, "housing": 10},
        "The people who work in a mean business, owners included",
        "count",
        (1, 50),
    )
    size_spread: float = assumed(
        0.6, "The standard deviation of the logarithm of that", "ratio", (0.3, 1), ge=0, le=2
    )
    stretch: float = assumed(
        3,
        "How many times that size the map's shops can be, before others open in people's homes",
        "ratio",
        (1, 5),
        ge=1,
    )
    rooms: float = assumed(12, "Rooms in a mean hotel", "count", (6, 100), ge=1, le=1e4)
    seats: float = assumed(
        30, "Seats in a mean restaurant, café or bar", "count", (15, 80), ge=1, le=1e4
    )
    absentee_owners: float = assumed(
        0.2, "The share of firms and property that is owned outside", "share", (0, 0.6), ge=0, le=1
    )
    reserve_weeks: float = assumed(
        3, "A mean firm's cash, in weeks of sales", "weeks", (1, 8), ge=0, le=520
    )
    credit_weeks: float = assumed(
        4, "What the bank will lend it, likewise", "weeks", (2, 12), ge=0, le=520
    )

    @derived
    def by_sector(self) -> dict[str, list[Firm]]:
        """Every firm, open or not. Premises stay, so these lists do too."""
        firms = self.world.agents(Firm)
        return {name: [firm for firm in firms if firm.category == name] for name in SECTORS}

    @derived
    def usual_staff(self) -> Floats:
        return by_sector(self, "staff")

    def listed(self) -> list[Listing]:
        """All of the whole town's that are mapped or registered."""
        data = self.world.part(OwnData)
        if data.prices:
            raise InputError(
                "This scenario has a price for each firm, and no menus. Leave out `prices`."
            )
        rows = {row.place.id: row for row in data.read_businesses(SECTORS, Firm)}
        data.shuffle_places()
        places = data.places or self.world.part(Streets).town.places
        draws = self.random("size").uniforms(keys_of(places)).tolist()
        spread = np.array([spread_of(draw, self.size_spread) for draw in draws])
        sectors = np.array([INDEX.get(place.category, INDEX["service"]) for place in places], int)
        # Each sector's mean is as stated, so that the town is of one size with any seed.
        spread *= ratio(np.bincount(sectors), np.bincount(sectors, spread))[sectors]
        listings = []
        for place, index, own in zip(places, sectors.tolist(), spread.tolist(), strict=True):
            sector, usual = SECTORS[index], self.usual_staff.item(index)
            listing = Listing(place, sector, usual * own, self.absentee_owners)
            if row := rows.get(place.id):
                listing.extra = dict(row.extra)
                listing.rooms, listing.seats = (_count(listing, n) for n in ("rooms", "seats"))
                if row.owner:
                    listing.absentee = float(row.owner == "outside")
                if sector == "lodging" and listing.rooms:
                    listing.size = usual * listing.rooms / self.rooms
                elif row.staff is not None:
                    listing.size = row.staff + 1
            listings.append(listing)
        if data.staff:
            data.note(
                "staff", ["It divides a sector's sales among its firms. Demand sets the sum."]
            )
        if {*data.owners.values()} - {"resident", "outside"}:
            data.note("owners", ["A household's id counts as `resident`. Owners are then drawn."])
        return listings

    def rooms_of(self, listing: Listing) -> float:
        if listing.sector != "lodging":
            return 0.0
        return self.rooms * listing.size / float(self.usual_staff[INDEX["lodging"]])

    def thinned(self, listings: list[Listing]) -> list[Listing]:
        """Those that are simulated: each sector's share, and at least one."""
        scale, kept = self.world.part(Structure).scale, []
        for sector in SECTORS:
            if every := [listing for listing in listings if listing.sector == sector]:
                draws = self.random(f"thin {sector}").uniforms(keys_of(e.place for e in every))
                count = max(1, round(scale * len(every)))
                sample = [every[index] for index in np.sort(draws.argsort(kind="stable")[:count])]
                # So that the sample's hotels have their share of the town's rooms, and so on.
                factor = scale * sum(e.size for e in every) / sum(e.size for e in sample)
                for listing in sample:
                    listing.stands_for, listing.size = len(every) / count, listing.size * factor
                    listing.rooms = listing.rooms and listing.rooms * factor
                kept += sample
        return kept

    def unmapped(self, sector: str, people: float, mapped: list[Listing]) -> list[Listing]:
        """Further businesses, so that so many people can work in a sector. They are in homes."""
        world, usual = self.world, float(self.usual_staff[INDEX[sector]])
        # A register is taken to have all shops, but not all farms, offices and the like.
        stretch = self.stretch if mapped and sector in WALK_IN else 1
        missing = people - stretch * sum(listing.size for listing in mapped)
        is_complete = sector == "lodging" or (sector in WALK_IN and world.part(OwnData).businesses)
        if missing <= 0 or (mapped and (missing < usual or is_complete)):
            return []
        count, luck = max(1, round(missing / usual)), self.random(f"unmapped {sector}")
        sizes = [spread_of(luck.uniform(), self.size_spread) for _ in range(count)]
        # Sales go by size, and the mapped ones are stretched.
        each = missing / sum(sizes) / stretch
        text = next((c.hours for c in load_categories() if c.name == sector), "24/7")
        town, listings = world.part(Streets).town, []
        for number, size in enumerate(sizes, 1):
            home = luck.integer(0, len(town.home_nodes) - 1)
            position = float(town.home_lon[home]), float(town.home_lat[home])
            name, node = f"{sector.capitalize()} {number}", int(town.home_nodes[home])
            place = Place(-number, name, sector, node, *position, weekly_hours(text) or ())
            listing = Listing(place, sector, size * each, self.absentee_owners)
            listing.stands_for = 1 / world.part(Structure).scale
            listings.append(listing)
        return listings

    def open(self, world: World, listing: Listing, payday: int) -> Firm:
        """Open it part of the way through its week, with that much in its till."""
        usual, sector, number = listing.usual, listing.sector, listing.place.id
        name = number if number >= 0 else f"{sector}{number}"
        weeks = spread_of(self.random("reserve").uniform(), self.size_spread) * self.reserve_weeks
        reserve, takings = round(weeks * WEEK_DAYS * usual), round((WEEK_DAYS - payday) * usual)
        credit = round(self.credit_weeks * WEEK_DAYS * usual)
        firm = (Shop if sector in WALK_IN else Firm)(
            place=listing.place,
            category=sector,
            cash=world.open_account(reserve + takings, sector=sector, credit=credit),
            size=listing.size,
            stands_for=listing.stands_for,
            absentee=listing.absentee,
            extra=listing.extra,
            appeal=listing.appeal,
            payday=payday,
            reserve=reserve,
        )
        firm.usual = firm.demand = firm.staffed_for = firm.housed_for = usual
        firm.sold, firm.takings = float(takings), takings
        firm.all_sold, firm.all_takings, firm.surplus = -float(takings), -takings, -takings
        if isinstance(firm, Shop):
            if sector == "lodging":
                firm.rooms = float(max(1, round(listing.rooms or self.rooms_of(listing))))
            if sector in _SEATED:
                relative = max(1, listing.size / float(self.usual_staff[INDEX[sector]]))
                firm.seats = float(round(listing.seats or self.seats * relative))
        return world.add(firm, name)

    @outcome(Firm, money=True)
    def sales(self, world: World, firm: Firm) -> int:
        """Its sales so far."""
        return firm.all_takings + firm.takings


def _count(listing: Listing, column: str) -> float | None:
    value = listing.extra.get(column)
    if value is not None and not (isinstance(value, int | float) and 0 <= value <= 1e6):
        raise InputError(
            f"The register gives {listing.place.name!r} {value!r} {column}. Write a number of 0 or "
            "more in each row of that column, or nothing."
        )
    return value or None
