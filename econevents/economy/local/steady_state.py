"""Sizing a town so that every firm and household starts with its books in balance."""

from collections import Counter
from dataclasses import replace

import numpy as np

from econevents.economy.local.agents import Firm, Household, Job, Visitor
from econevents.economy.local.businesses import Businesses, Listing, spread_of
from econevents.economy.local.choice import Choice
from econevents.economy.local.claims import Claim, claims_on, overlaps
from econevents.economy.local.residents import Residents
from econevents.economy.local.rhythms import Rhythms
from econevents.economy.local.sectors import (
    INDEX,
    SECTORS,
    WALK_IN,
    WEEK_DAYS,
    Floats,
    assumed,
    product,
    ratio,
    shares_of,
)
from econevents.economy.local.shares import Shares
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
_IS_WALK_IN = np.isin(SECTORS, WALK_IN)
_OWNERS_LIVE_BY = {"farm": "farming", "housing": "rent"}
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
        shares, local = structure.shares, structure.local
        whole = businesses.listed()
        listings = businesses.thinned(whole)
        visitors, guests = world.find_part(Visitors), 0.0
        visiting = np.zeros(len(SECTORS))
        if visitors:
            guests = visitors.expect(sum(map(businesses.rooms_of, listings)))
            visiting[_IS_WALK_IN] = guests * visitors.daily_budget() * visitors.basket

        # What each unit of final demand makes each sector sell, and what residents get of that.
        chain = np.linalg.inv(np.eye(len(SECTORS)) - local[:, None] * shares.inputs)
        wages = shares.wages[:, :-1] * (1 - self.commuters)
        profits = shares.profits[:, :-1] * (1 - _absentees(listings, businesses))[:, None]
        earns = product(chain.T, (wages + profits).sum(1))
        unearned = self.unearned_income
        if unearned is None:
            unearned = float((shares.group_income * (shares.pensions + shares.remittances)).sum())

        residents = world.part(Residents)
        survey = world.part(OwnData).read_households(Household)
        mean = residents.mean_income(survey)
        per_person = mean * residents.full_time_hours / residents.household_hours
        if self.household_count:
            count = self.household_count * structure.scale
        else:
            staffed = per_person * sum(each.size for each in listings if each.sector in WALK_IN)
            count = self._income(chain, earns, visiting, 1 - unearned, staffed) / mean
        residents.populate(world, _checked(count, structure.scale), survey)

        incomes = np.array([each.usual_income for each in residents.households])
        groups = [each.group_rank - 1 for each in residents.households]
        consumed = incomes * ((1 - shares.income_tax) * (1 - shares.saving))[groups]
        bought = consumed[:, None] * residents.baskets
        self.public = shares.public * incomes.sum()
        self.investment = shares.investment * incomes.sum()
        final = visiting + bought.sum(0) + local * (self.public + self.investment)
        wanted = (1 - unearned) * incomes.sum()
        gap = np.array(max(0, wanted - (earns * final).sum()))
        self.exports = shares.exports * ratio(gap, (earns * shares.exports).sum())
        sales = product(chain, final + self.exports)
        # More is earned here than its households are said to get, so the rest goes elsewhere.
        earned = float((earns * (final + self.exports)).sum())
        kept = min(1.0, wanted / earned) if earned else 1.0
        wages, profits = wages * kept, profits * kept

        people = sales * shares.value_added / per_person
        listings += [
            listing
            for sector, needed in zip(SECTORS, people.tolist(), strict=True)
            for listing in businesses.unmapped(sector, needed, _in(listings, sector))
        ]
        self._share_out(listings, sales, bought, visiting, guests)
        self._add_rooms(_in(listings, "lodging"), guests)
        for listing in listings:
            listing.size = listing.usual * shares.value_added[INDEX[listing.sector]].item()
            listing.size /= per_person
        for listing, payday in zip(listings, _paydays(listings), strict=True):
            businesses.open(world, listing, payday)
        self._deal(shares, sales[:, None] * wages, sales[:, None] * profits)

        taxes = (sales * (shares.sales_tax + shares.profit_tax)).sum()
        self.usual_taxes = float(taxes + (incomes * shares.income_tax[groups]).sum())
        self.multiplier = shares.multiplier(local, wages + profits)
        world.part(OwnData).note("town", self._notes(len(whole), guests, kept))

    def _income(
        self, chain: Floats, earns: Floats, visiting: Floats, earned: float, staffed: float
    ) -> float:
        """All households' income: enough to staff the town, and to give its shops `staffed`."""
        structure = self.world.part(Structure)
        shares = structure.shares
        spent = product(shares.spending, shares.group_income * (1 - shares.income_tax))
        induced = structure.local * (spent + shares.public + shares.investment)
        adds = product(chain.T, shares.value_added * _IS_WALK_IN)
        # Of each unit of income, this much must come from visitors or exports.
        lacking = max(0.0, earned - (earns * induced).sum())
        brought = (earns * visiting).sum()
        to_staff = brought / lacking if lacking else 0.0
        with_exports = ratio((adds * shares.exports).sum(), (earns * shares.exports).sum())
        with_exports = with_exports * bool(lacking)
        to_patronise = ratio(
            staffed - (adds * visiting).sum() + with_exports * brought,
            (adds * induced).sum() + with_exports * lacking,
        )
        return float(max(to_staff, to_patronise))

    def _share_out(
        self,
        listings: list[Listing],
        sales: Floats,
        bought: Floats,
        visiting: Floats,
        guests: float,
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

    def _deal(self, shares: Shares, wages: Floats, profits: Floats) -> None:
        """`wages` and `profits` are what each sector pays each group in a day, by the matrix."""
        residents, firms = self.world.part(Residents), self.world.part(Businesses).by_sector
        households, count = residents.households, len(SECTORS)
        income = sum(each.usual_income for each in households)
        unearned = np.array([shares.pensions, shares.remittances]) * shares.group_income
        unearned = shares_of(unearned.ravel() if unearned.any() else np.ones(unearned.size))
        rest = max(0, income - wages.sum() - profits.sum())
        prior = np.vstack([wages, profits, rest * unearned.reshape(2, -1)])
        claims = claims_on(prior, prior.sum(1), households, self.main_earner, self.random("claims"))
        sources: dict[Household, Counter[str]] = {each: Counter() for each in households}
        owning = [_OWNERS_LIVE_BY.get(sector, "business") for sector in SECTORS]
        names = [*["wages"] * count, *owning, "pension", "remittances"]
        for name, paid in zip(names, claims, strict=True):
            for household, amount in paid:
                sources[household][name] += amount  # type: ignore[assignment]
        for household, own in sources.items():
            household.livelihood = max(own, key=own.__getitem__, default="none")
            household.pension, household.remittance = (
                float(own["pension"]),
                float(own["remittances"]),
            )
        for sector, index in INDEX.items():
            self._employ(firms[sector], claims[index], shares.wage_share.item(index))
            gross = shares.value_added[index] - shares.wage_share[index]
            _assign_owners(firms[sector], claims[count + index], float(gross))

    def _employ(self, firms: list[Firm], claims: list[Claim], wage_share: float) -> None:
        residents = self.world.part(Residents)
        for at, index, pay in overlaps([amount for _, amount in claims], [f.usual for f in firms]):
            (household, whole), firm = claims[at], firms[index]
            own = spread_of(household.random(f"pay in {firm.category}").uniform(), self.pay_spread)
            rate = residents.hourly_wage * residents.premiums[household.skill] * own
            rate = max(rate, whole * WEEK_DAYS / residents.full_time_hours)
            hours = pay * WEEK_DAYS / rate
            firm.jobs.append(Job(household, rate, hours, hours))
            if household.workplace is None and firm.place.id >= 0:
                household.workplace = firm.place.node
        for firm in firms:
            firm.wage_bill = firm.usual * wage_share * WEEK_DAYS
            rest = firm.wage_bill - sum(job.rate * job.hours for job in firm.jobs)
            if rest >= 1:
                hours = rest / residents.hourly_wage
                firm.jobs.append(Job(None, residents.hourly_wage, hours, hours))
            firm.hours = sum(job.hours for job in firm.jobs)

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


def _assign_owners(firms: list[Firm], claims: list[Claim], profit_share: float) -> None:
    """A firm that no map shows is at the home of its largest owner."""
    held = [firm.usual * (1 - firm.absentee) for firm in firms]
    for at, index, amount in overlaps([amount for _, amount in claims], held):
        firm = firms[index]
        firm.owners.append((claims[at][0], amount / (firm.usual * profit_share)))
    for firm in firms:
        if firm.owners and firm.place.id < 0 and firm.category not in WALK_IN:
            owner, _ = max(firm.owners, key=lambda pair: pair[1])
            firm.place = replace(firm.place, node=owner.home, lon=owner.lon, lat=owner.lat)
