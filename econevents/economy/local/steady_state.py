"""Sizing a town so that every firm and household starts with its books in balance."""

import numpy as np

from econevents.economy.local.agents import Firm, Household, Visitor
from econevents.economy.local.businesses import Businesses, Listing
from econevents.economy.local.choice import Choice
from econevents.economy.local.circuit import Circuit
from econevents.economy.local.claims import deal_incomes
from econevents.economy.local.residents import Residents
from econevents.economy.local.rhythms import Rhythms
from econevents.economy.local.sectors import (
    INDEX,
    SECTORS,
    WALK_IN,
    WEEK_DAYS,
    Floats,
    assumed,
    ratio,
    shares_of,
)
from econevents.economy.local.structure import Structure
from econevents.economy.local.visitors import Visitors
from econevents.economy.town.own_data import OwnData
from econevents.economy.town.prices import PriceList
from econevents.engine.errors import InputError
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.geography import Streets

_FEWEST, _MOST = 10, 500_000
_LODGING = INDEX["lodging"]


class SteadyState(Part):
    """Builds the town, at the size at which its businesses have their custom and their staff.

    Demand from outside, by visitors, government, investors and exports, sets every sector's sales
    through the matrix. Exports are whatever lets households earn their incomes. Jobs and shares in
    firms are then dealt out so that each household gets its own.
    """

    needs = needs(Businesses, Residents, Choice, after=[Streets, PriceList, Structure])

    household_count: int | None = assumed(
        None,
        "In the whole town. By default enough to own, staff and patronise its businesses",
        "count",
        (100, 100_000),
        ge=1,
    )
    commuters: float = assumed(
        0.15, "The share of wages that is taken home elsewhere", "share", (0, 0.5), ge=0, le=1
    )
    unearned_income: float | None = assumed(
        None,
        "The share of households' income from remittances and pensions. By default the matrix's",
        "share",
        (0.03, 0.4),
        ge=0,
        le=1,
    )
    main_earner: float = assumed(
        0.65, "The share of its income that one member brings", "share", (0.5, 1), ge=0.5, le=1
    )
    pay_spread: float = assumed(
        0.25,
        "The standard deviation of the logarithm of hourly pay, at one skill",
        "ratio",
        (0.1, 0.5),
        ge=0,
        le=2,
    )

    # Real amounts a day, by sector.
    public: Floats
    investment: Floats
    """From inside the town or outside."""
    exports: Floats
    usual_taxes: float = 0.0
    multiplier: float = 0.0
    """The matrix's, with the town's local shares, commuters and absentee owners."""

    def build(self, world: World) -> None:
        structure, businesses = world.part(Structure), world.part(Businesses)
        shares, residents = structure.shares, world.part(Residents)
        whole = businesses.listed()
        listings = businesses.thinned(whole)
        guests, visiting = self._expect_visitors(listings)
        absentees = _absentees(listings, businesses)
        circuit = Circuit(shares, structure.local, self.commuters, absentees, self.unearned_income)
        per_person = self._populate(circuit, listings, visiting)

        incomes = np.array([each.usual_income for each in residents.households])
        groups = [each.group_rank - 1 for each in residents.households]
        consumed = incomes * ((1 - shares.income_tax) * (1 - shares.saving))[groups]
        bought = consumed[:, None] * residents.baskets
        self.public = shares.public * incomes.sum()
        self.investment = shares.investment * incomes.sum()
        final = visiting + bought.sum(0) + structure.local * (self.public + self.investment)
        self.exports, sales, kept = circuit.balance(final, incomes.sum())

        people = sales * shares.value_added / per_person
        for sector, needed in zip(SECTORS, people.tolist(), strict=True):
            listings += businesses.unmapped(sector, needed, _in(listings, sector))
        self._share_out(listings, sales, bought, visiting)
        self._add_rooms(_in(listings, "lodging"), guests)
        for listing, payday in zip(listings, _paydays(listings), strict=True):
            added = listing.usual * shares.value_added.item(INDEX[listing.sector])
            listing.size = added / per_person
            businesses.open(world, listing, payday)

        wages, profits = circuit.wages * kept, circuit.profits * kept
        paid = sales[:, None] * wages, sales[:, None] * profits
        deal_incomes(world, *paid, self.main_earner, self.pay_spread, self.random("claims"))
        taxes = (sales * (shares.sales_tax + shares.profit_tax)).sum()
        self.usual_taxes = float(taxes + (incomes * shares.income_tax[groups]).sum())
        self.multiplier = shares.multiplier(structure.local, wages + profits)
        world.part(OwnData).note("town", self._notes(len(whole), guests, kept))

    def _expect_visitors(self, listings: list[Listing]) -> tuple[float, Floats]:
        """The parties in town on a usual night, and what they spend in each sector."""
        guests, spending = 0.0, np.zeros(len(SECTORS))
        if visitors := self.world.find_part(Visitors):
            guests = visitors.expect(sum(map(self.world.part(Businesses).rooms_of, listings)))
            spending[: len(WALK_IN)] = guests * visitors.daily_budget() * visitors.basket
        return guests, spending

    def _populate(self, circuit: Circuit, listings: list[Listing], visiting: Floats) -> float:
        """Add the households. Returns the value that one full-time person adds in a day."""
        residents, scale = self.world.part(Residents), self.world.part(Structure).scale
        survey = self.world.part(OwnData).read_households(Household)
        mean = residents.mean_income(survey)
        per_person = mean * residents.full_time_hours / residents.household_hours
        if self.household_count:
            count = self.household_count * scale
        else:
            staffed = per_person * sum(each.size for each in listings if each.sector in WALK_IN)
            count = circuit.income_needed(visiting, staffed) / mean
        residents.populate(self.world, _checked(count, scale), survey)
        return per_person

    def _share_out(
        self, listings: list[Listing], sales: Floats, bought: Floats, visiting: Floats
    ) -> None:
        """Give each business its usual sales."""
        choice, households = self.world.part(Choice), self.world.part(Residents).households
        hotels = _in(listings, "lodging")
        nodes = [each.home for each in households] + [each.place.node for each in hotels]
        choice.origins = sorted(set(nodes))
        rows = choice.rows_of(nodes)
        beds = shares_of(np.array([hotel.size for hotel in hotels], dtype=float))
        intervals, visitors = self.world.part(Rhythms).intervals, self.world.find_part(Visitors)
        tickets = {Household.BUYER: bought.mean(0) * intervals}
        if visitors:
            tickets[Visitor.BUYER] = visitors.daily_budget() * visitors.basket * visitors.intervals
        choice.tickets = {
            buyer: dict(zip(WALK_IN, each.tolist(), strict=False))
            for buyer, each in tickets.items()
        }
        for sector, index in INDEX.items():
            if own := _in(listings, sector):
                usual = sales[index] * shares_of(np.array([listing.size for listing in own]))
                if sector in WALK_IN:
                    outings = beds * visiting[index] * (index != _LODGING)
                    demand = np.bincount(rows, np.concatenate([bought[:, index], outings]))
                    walked_in = choice.fit(sector, own, demand)
                    usual = walked_in + usual * max(0, 1 - ratio(demand.sum(), sales[index]).item())
                for listing, value in zip(own, usual.tolist(), strict=True):
                    listing.usual = value

    def _add_rooms(self, hotels: list[Listing], guests: float) -> None:
        """Unless a register says otherwise, a hotel has enough for its usual guests."""
        visitors, businesses = self.world.find_part(Visitors), self.world.part(Businesses)
        wanted = guests / visitors.occupancy if visitors else 0
        size, rooms = sum(hotel.size for hotel in hotels), 0.0
        for hotel in hotels:
            hotel.rooms = hotel.rooms or max(wanted * hotel.size / size, businesses.rooms_of(hotel))
            rooms += hotel.rooms
        if hotels and guests > rooms * (1 + 1e-9):
            scale = self.world.part(Structure).scale
            raise InputError(
                f"The register's hotels have {rooms / scale:,.0f} rooms, and {guests / scale:,.0f} "
                "parties would be in town on a usual night. Lower arrivals_per_hour or stay_nights."
            )

    def _notes(self, listed: int, guests: float, kept: float) -> list[str]:
        world, scale = self.world, self.world.part(Structure).scale
        others = sum(firm.stands_for for firm in world.agents(Firm)) - listed
        notes = [
            f"The whole town has {listed:,} listed businesses. It is given about {_about(others)} "
            f"more, {_about(len(world.agents(Household)) / scale)} households, and "
            f"{_about(guests / scale)} parties of visitors a night.",
            f"A share of {scale:g} of it is simulated, and totals are for the whole.",
            f"At fixed prices, a unit for its poorest households adds {self.multiplier:.2f} of "
            "value added in town.",
        ]
        if kept < 0.99:
            notes.append(
                f"Its businesses pay more than these households earn, so {1 - kept:.0%} of their "
                "wages and profits goes to further commuters and absentee owners."
            )
        return notes


def _paydays(listings: list[Listing]) -> list[int]:
    """So that about as much is paid on each day of the week."""
    paydays, totals = [0] * len(listings), [0.0] * WEEK_DAYS
    for index in sorted(range(len(listings)), key=lambda index: -listings[index].usual):
        paydays[index] = day = totals.index(min(totals))
        totals[day] += listings[index].usual
    return paydays


def _about(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}"


def _in(listings: list[Listing], sector: str) -> list[Listing]:
    return [listing for listing in listings if listing.sector == sector]


def _absentees(listings: list[Listing], businesses: Businesses) -> Floats:
    """The share of each sector that is owned outside."""
    return np.array(
        [
            np.average([each.absentee for each in own], weights=[each.size for each in own])
            if (own := _in(listings, sector))
            else businesses.absentee_owners
            for sector in SECTORS
        ]
    )


def _checked(count: float, scale: float) -> int:
    if not _FEWEST <= round(count) <= _MOST:
        fix = "Raise" if count < _FEWEST else "Lower"
        raise InputError(
            f"At scale={scale:g} this town has {count:,.0f} households to simulate, and it needs "
            f"{_FEWEST} to {_MOST:,}. {fix} scale or household_count."
        )
    return round(count)
