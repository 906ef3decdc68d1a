"""A government that takes VAT, and spends, rebates or keeps it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from econevents.economy.town.business import Survey, Tender
from econevents.economy.town.households import Resident
from econevents.engine.declarations import flow, intervention, on, param, record
from econevents.engine.errors import InputError
from econevents.engine.ledger import Account
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR
from econevents.engine.world import World
from econevents.minds import Minds

_BUYS_FROM = {"shop": 0.5, "service": 0.5}


class Government(Part):
    """Takes VAT on every sale, and each day spends it in town, shares it out, or keeps it.

    It also makes grants. Without it, sales carry no VAT.
    """

    vat: float = param(
        0.13,
        "Value added tax, included in menu prices",
        live=True,
        ge=0,
        le=1,
        label="VAT rate",
        unit="share",
        source="Nepal's rate",
    )
    vat_use: Literal["spend", "rebate", "keep"] = param(
        "spend",
        "Each day, spend VAT in town, share it out equally, or keep it",
        live=True,
        label="Use of VAT",
    )

    treasury: Account
    """An outside account, so it can run a deficit."""
    donors: Account

    grants = record("payouts", resident="agent", amount="money", funder=str)

    vat_collected = flow("vat", doc="VAT collected so far")
    granted = flow("grant", doc="Grants paid so far")

    def build(self, world: World) -> None:
        self.treasury = world.open_account(outside=True, owner=self, name="treasury")
        self.donors = world.open_account(outside=True, sector="donors")

    @on(Survey)
    def _expect_to_spend(self, world: World, survey: Survey) -> None:
        if self.vat_use == "spend":
            survey.add(self.vat * sum(survey.spending.values()), _BUYS_FROM)

    def pulse(self, world: World) -> None:
        if world.now % DAY != 11 * HOUR or (funds := self.treasury.balance) <= 0:
            return
        if self.vat_use == "spend":
            for category, share in _BUYS_FROM.items():
                world.announce(Tender(self, self.treasury, category, round(funds * share)))
        elif self.vat_use == "rebate":
            residents = world.agents(Resident)
            for resident in residents:
                world.pay(self.treasury, resident.wallet, funds // len(residents), "rebate")
                resident.earned_today += funds // len(residents)

    def _eligible(self, among: str) -> Sequence[Resident]:
        everyone = self.world.agents(Resident)
        minds = Minds.of(self.world)
        driven = [r for r in everyone if among == "llm" and (minds.drives(r) or minds.plans_for(r))]
        return driven or everyone

    def _check_grant(self, world: World, recipients: int, among: str = "all", **_: object) -> None:
        if recipients > (residents := len(self._eligible(among))):
            raise InputError(f"A grant cannot have {recipients} recipients among {residents}.")

    @intervention(check=_check_grant)
    def grant(
        self,
        world: World,
        amount: Annotated[float, Field(ge=0, lt=1e12), "money"],
        recipients: Annotated[int, Field(ge=0)],
        funder: Literal["donors", "government"] = "donors",
        among: Literal["all", "llm"] = "all",
    ) -> None:
        """Give `amount` to each of some residents, chosen at random. Donors are from outside.

        With `among="llm"` they are drawn from those whom a model drives, if there are any.
        """
        source = self.donors if funder == "donors" else self.treasury
        if gift := world.money(amount):
            for resident in self.random("grant").sample(self._eligible(among), recipients):
                world.pay(source, resident.wallet, gift, "grant")
                self.grants.add(resident.id, gift, funder)
                Minds.of(world).reconsider(resident, grant_just_received=amount)
