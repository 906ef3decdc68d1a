"""A progressive income tax. What the public debt does not cost is handed back in equal shares."""

from itertools import pairwise
from math import inf
from typing import Annotated

from pydantic import AfterValidator, Field

from econevents.economy.national.agents import Household
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.month import Stage, hold
from econevents.economy.national.people import People
from econevents.engine.declarations import flow, param
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World

Bracket = tuple[Annotated[float, Field(ge=0)], Annotated[float, Field(ge=0, le=1)]]
# The United States' federal brackets of 2018, for a month.
_BRACKETS = [
    *((0, 0.10), (808.33, 0.12), (3289.58, 0.22), (7016.67, 0.24)),
    *((13393.75, 0.32), (17008.33, 0.35), (42525, 0.37)),
]


class IncomeTax(Part):
    """Taxes each household's income by brackets every month, and hands the surplus back.

    What is left after interest on the public debt goes to all households in equal shares. It needs
    `People`, and `CentralBank`, which keeps the government's account.

    This part also works out each `Household.income`, on which the rules for spending rest. So for
    an economy with no tax, keep it and set `tax_scale=0`.
    """

    needs = needs(People, CentralBank)

    tax_brackets: Annotated[list[Bracket], AfterValidator(sorted)] = param(
        _BRACKETS,
        "Monthly incomes at first prices, each with the rate above it",
        live=True,
        source="EconAgent's code (Li et al. 2024)",
    )
    tax_scale: float = param(
        1, "Multiplies every rate", live=True, ge=0, le=5, label="Multiplier of tax rates"
    )
    surtax: float = param(
        0,
        "A flat rate on top, which repays public debt",
        live=True,
        ge=0,
        le=1,
        label="Surtax rate",
        unit="share",
    )

    taxes = flow("tax", "surtax", doc="Income tax collected so far")
    transfers = flow("transfer", doc="Handed back so far")

    def pulse(self, world: World) -> None:
        hold(world, Stage.TAX, self._collect)

    def _collect(self, world: World) -> None:
        central, people = world.part(CentralBank), world.agents(Household)
        # Brackets follow prices, or inflation alone would raise every rate.
        index = world.minor_units * central.figures.price / world.part(People).first_wage
        bands = [
            (low * index, high * index, min(1.0, rate * self.tax_scale))
            for (low, rate), (high, _) in pairwise([*self.tax_brackets, (inf, 0)])
        ]
        kept = 0
        for household in people:
            earned, household.earned = household.earned, 0
            tax = round(sum([r * (min(earned, b) - a) for a, b, r in bands if earned > a]))
            surtax = min(round(self.surtax * earned), earned - tax)
            world.pay(household.deposit, central.treasury, tax, "tax")
            world.pay(household.deposit, central.treasury, surtax, "surtax")
            household.income, kept = earned - tax - surtax, kept + surtax
        world.pay(central.treasury, central.issue, kept, "debt repayment")
        share = max(0, central.treasury.balance) // len(people)
        for household in people:
            world.pay(central.treasury, household.deposit, share, "transfer")
            household.income += share
