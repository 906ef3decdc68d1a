"""Habits in consumption."""

from collections.abc import Callable

from econevents.economy.national.agents import Household
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.goods import GoodsMarket
from econevents.economy.national.household_rules import HouseholdRules, Plan
from econevents.economy.national.month import MarketOpening
from econevents.engine.declarations import on, param, replaces
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World


class Habits(Part):
    """Keeps an adaptive household's spending near last month's, allowing for home prices.

    With `habit=0.8`, one that spent 100 and would now spend 50 spends 90.
    """

    needs = needs(GoodsMarket)

    habit: float = param(
        0.83,
        "The weight of last month's spending in a plan",
        live=True,
        ge=0,
        lt=1,
        unit="share",
        source="Fitted to the United States, 1959-89",
        plausible=(0.7, 0.92),
    )

    accustomed: dict[Household, float] = {}
    """What each last set out to spend, in pieces."""

    @on(MarketOpening)
    def _remember(self, world: World, news: MarketOpening) -> None:
        price = world.part(CentralBank).figures.price
        for household in world.agents(Household):
            self.accustomed[household] = household.consume * household.deposit.balance / price

    @replaces(HouseholdRules.choose_plan)
    def _keep_to_it(self, usual: Callable[[Household], Plan], household: Household) -> Plan:
        work, consume = usual(household)
        if household not in self.accustomed or household.followed() != "adaptive":
            return work, consume
        before = self.accustomed[household] * self.world.part(CentralBank).figures.price
        means = max(1, household.deposit.balance + household.income)
        return work, consume + self.habit * (before / means - consume)
