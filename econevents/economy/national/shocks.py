"""Swings in spending that hit the whole economy at once, and have no memory."""

from collections.abc import Callable
from math import exp

from econevents.economy.national.agents import Firm, Household
from econevents.economy.national.firm_rules import FirmRules
from econevents.economy.national.household_rules import HouseholdRules, Plan
from econevents.engine.declarations import param, replaces
from econevents.engine.state import Part
from econevents.engine.times import MONTH
from econevents.engine.world import World


class SpendingShocks(Part):
    """Each quarter, moves what all rules plan to consume and to invest by one random factor.

    A quarter's factor says nothing of the next one's, so whatever outlasts it comes from the
    economy. List it before the parts that should carry it on, such as `Habits`.
    """

    spending_shock: float = param(
        0.029,
        "Standard deviation of a quarter's shock to planned spending, in logs",
        live=True,
        ge=0,
        le=0.5,
        label="Shocks to spending",
        unit="log points",
        source="Fitted to the United States, 1959-89",
        plausible=(0, 0.05),
    )

    draw: float = 0.0
    """This quarter's, in standard deviations."""

    def pulse(self, world: World) -> None:
        if world.now // MONTH % 3 == 0:
            self.draw = self.random("spending").normal()

    @replaces(HouseholdRules.choose_plan)
    def _consume(self, usual: Callable[[Household], Plan], household: Household) -> Plan:
        work, consume = usual(household)
        return work, consume * exp(self.spending_shock * self.draw)

    @replaces(FirmRules.choose_investment)
    def _invest(self, usual: Callable[[Firm], float], firm: Firm) -> float:
        return usual(firm) * exp(self.spending_shock * self.draw)
