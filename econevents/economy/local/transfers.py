"""Money for households: given, or paid for public works."""

import logging
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from econevents.economy.local.agents import Household
from econevents.economy.local.budgets import Budgets
from econevents.economy.local.council import Council
from econevents.economy.local.residents import Residents
from econevents.economy.local.sectors import SECTORS, Share
from econevents.economy.local.targeting import Target, attribute, lottery
from econevents.economy.local.work import Work
from econevents.engine.declarations import flow, intervention, record
from econevents.engine.errors import InputError
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, FOREVER, WEEK, seconds, time_text
from econevents.engine.world import World
from econevents.geography.zones import ZoneName
from econevents.minds import Minds

log = logging.getLogger("econevents")

Amount = Annotated[float, Field(ge=0, lt=1e12), "money"]
_BUILDERS = np.isin(SECTORS, "builder") * 1.0


@dataclass(frozen=True)
class Programme:
    """Those of its `entrants` who are in the target are paid `every` so long, or else once."""

    target: Target
    entrants: list[Household]
    amount: int
    payer: Account
    every: int | None
    until: int
    per_person: bool = False
    hours: float = 0.0
    materials: float = 0.0


class Transfers(Part):
    """Offers `transfer` and `public_works`. Both are free of tax, and paid for from outside."""

    needs = needs(Residents, Budgets, Council, Work)

    donors: Account
    hours: list[tuple[Programme, float]] = []
    """A week's, on each of the public works under way."""

    transfers = record("payouts", household="agent", amount="money")
    transferred = flow("transfer", doc="Transfers so far", per="scale")
    works_wages = flow("works_wage", doc="Pay for public works so far", per="scale")

    def build(self, world: World) -> None:
        self.donors = world.open_account(outside=True, sector="outside")

    def _check_target(self, world: World, by: str | None = None, **given: Any) -> None:
        households = world.part(Residents).households
        Target(given.get("where"), given.get("zone")).among(world, households)
        if by:
            attribute(world, households, by)

    def _check_transfer(self, world: World, **given: Any) -> None:
        if (given.get("amount") is None) == (given.get("months") is None):
            raise InputError("A transfer needs either an amount or months, as in transfer(5000).")
        if given.get("every") is not None and seconds(given["every"]) < DAY:
            raise InputError("A regular transfer comes every day at most, as in every='1mo'.")
        self._check_target(world, **given)

    @intervention(check=_check_transfer)
    def transfer(
        self,
        world: World,
        amount: Amount | None = None,
        *,
        months: Annotated[float, Field(ge=0, le=1200)] | None = None,
        per: Literal["household", "person"] = "household",
        every: str | None = None,
        where: str | None = None,
        zone: ZoneName | None = None,
        below: Amount | None = None,
        poorest: Share | None = None,
        share: Share = 1,
        by: str | None = None,
        funder: Literal["donors", "government"] = "donors",
        until: int | None = None,
    ) -> None:
        """Give an `amount`, or `months` of the median income, once or `every` so long.

        It goes to households that meet `where`, live in a `zone`, have less than `below` a head
        each month, and are among the `poorest` share. A regular one tests them each time. `share`
        holds a lottery, of households or of whole groups `by` an attribute.
        """
        if until is not None and every is None:
            raise InputError("A transfer with a period needs to say how often, as in every='1mo'.")
        median = world.part(Residents).opening_median
        programme = Programme(
            Target(where, zone, below, poorest),
            self._entrants(world, share, by),
            round((months or 0) * median) if amount is None else world.money(amount),
            self.donors if funder == "donors" else world.part(Council).treasury,
            seconds(every) if every else None,
            FOREVER if until is None else until,
            per_person=per == "person",
        )
        self._give(world, programme)

    def _entrants(self, world: World, share: float, by: str | None) -> list[Household]:
        return lottery(world, world.part(Residents).households, share, by, self.random("lottery"))

    def _recipients(self, world: World, programme: Programme) -> list[Household]:
        entrants = set(programme.entrants)
        targeted = programme.target.among(world, world.part(Residents).households)
        recipients = [household for household in targeted if household in entrants]
        if not recipients:
            log.warning("At %s no household qualifies for a programme.", time_text(world.now))
        return recipients

    def _give(self, world: World, programme: Programme) -> None:
        for household in self._recipients(world, programme) if programme.amount else ():
            amount = programme.amount * (household.size if programme.per_person else 1)
            world.pay(programme.payer, household.wallet, amount, "transfer")
            household.income += amount
            self.transfers.add(household.id, amount)
            Minds.of(world).reconsider(household, grant_just_received=amount / world.minor_units)
            if programme.every is None:
                world.part(Budgets).receive_windfall(household, amount)
        if programme.every and world.now + programme.every < programme.until:
            world.schedule(self._give, programme, after=programme.every)

    @intervention(check=_check_target)
    def public_works(
        self,
        world: World,
        hours: Annotated[float, Field(ge=0, le=168)] = 20,
        *,
        wage: Amount | None = None,
        materials: Annotated[float, Field(ge=0, le=0.95)] = 0.4,
        where: str | None = None,
        zone: ZoneName | None = None,
        below: Amount | None = None,
        poorest: Share | None = None,
        share: Share = 1,
        by: str | None = None,
        until: int | None = None,
    ) -> None:
        """Hire one person from each household, chosen as for a transfer, for `hours` a week.

        The hourly `wage` is by default that of low skill. `materials` is the share of the whole
        cost that is spent on builders. What is built has no use of its own.
        """
        residents = world.part(Residents)
        rate = residents.hourly_wage * residents.premiums["low"]
        rate = max(rate if wage is None else world.money(wage), world.part(Work).least_pay())
        programme = Programme(
            Target(where, zone, below, poorest),
            self._entrants(world, share, by),
            round(rate * hours),
            world.part(Council).treasury,
            WEEK,
            FOREVER if until is None else until,
            hours=hours,
            materials=materials,
        )
        self._employ(world, programme)

    def _employ(self, world: World, programme: Programme) -> None:
        self.hours = [entry for entry in self.hours if entry[0] is not programme]
        if world.now >= programme.until or not programme.amount:
            return
        workers = self._recipients(world, programme)
        span = min(WEEK, programme.until - world.now)
        pay = round(programme.amount * span / WEEK)
        for household in workers:
            world.pay(programme.payer, household.wallet, pay, "works_wage")
            household.income += pay
        cost = len(workers) * pay * programme.materials / (1 - programme.materials)
        world.part(Council).buy(programme.payer, cost * _BUILDERS)
        self.hours.append((programme, len(workers) * programme.hours))
        world.schedule(self._employ, programme, after=span)
