"""Lets a language model, or its stand-in, set households' budgets and firms' terms."""

from collections.abc import Callable
from functools import partial
from math import inf

from econevents.economy import questions
from econevents.economy.local.accounts import TownAccounts
from econevents.economy.local.agents import Firm, Household
from econevents.economy.local.budgets import Budgets
from econevents.economy.local.markets import Markets
from econevents.economy.local.residents import Residents
from econevents.economy.local.sectors import DAWN, INDEX, MONTH_DAYS, WEEK_DAYS, Floats, assumed
from econevents.economy.local.structure import Structure
from econevents.economy.local.supply import Supply
from econevents.economy.local.work import Work
from econevents.engine.declarations import derived, on, param, replaces
from econevents.engine.errors import InputError
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR
from econevents.engine.world import World
from econevents.minds import Minds, Reflection, plans

_FULL_TIME = 5
# Amounts are learnt as multiples of usual income, taken to be at least this share of the median.
_LEAST_INCOME = 0.1


class Plans(Part):
    """Asks households for a week's spending and work, and owners for prices, wages and hours.

    Commuters work the hours that a household gives up. A firm sells no more than its hours allow,
    with the usual slack. A wage moves no one between jobs. Landlords and the council follow rules.
    """

    needs = needs(Minds, TownAccounts, after=[Budgets, Work, Supply])

    llm_owners: int = assumed(
        0, "How many firms the model also plans for", "count", None, live=True, ge=0
    )
    owner_prompt: str | None = param(
        None, "Replaces the owners' role", live=True, label="Owners' prompt"
    )

    is_following: bool = False
    """Whether any agent followed a plan this morning."""

    @derived
    def minds(self) -> Minds:
        return self.world.part(Minds)

    @derived
    def _firms(self) -> list[Firm]:
        """In an order of their own, so that the first few are of any sector."""
        firms = [f for f in self.world.agents(Firm) if f.category not in ("housing", "public")]
        return sorted([f for f in firms if f.usual], key=lambda firm: firm.id[::-1])

    @on(plans.Planning)
    def _ask(self, world: World, planning: plans.Planning) -> None:
        jobs = [job for firm in world.agents(Firm) if firm.is_open for job in firm.jobs]
        working = {
            j.household for j in jobs if j.household and (j.worked or not j.household.willing)
        }
        brief = partial(self._brief_household, working, world.part(TownAccounts).price_index(world))
        planning.ask(filter(self.minds.plans_for, world.part(Residents).households), brief)
        planning.ask([f for f in self._firms[: self.llm_owners] if f.is_trading], self._brief_firm)

    def _brief_household(
        self, working: set[Household], prices: float, household: Household
    ) -> plans.Briefing:
        world, income = self.world, household.recent_income
        least = _LEAST_INCOME * world.part(Residents).opening_median / MONTH_DAYS
        usual = max(household.usual_income, least)
        # Its outlook follows how its income stands to the usual, as no rule here gives it one.
        gain = (income - household.usual_income) / usual
        world.announce(Reflection(household, min(max(gain, -1), 1)))
        tax = world.part(Structure).shares.income_tax.item(household.group_rank - 1)
        return questions.budget(
            household,
            self.minds.prompt,
            people=household.size,
            has_job=household in working,
            income=income * (1 - tax),
            savings=household.wallet.balance,
            credit=-household.wallet.floor,
            prices=prices,
            usual=usual,
            working_days=_FULL_TIME,
        )

    def _brief_firm(self, firm: Firm) -> plans.Briefing:
        work, markets, sector = (
            self.world.part(Work),
            self.world.part(Markets),
            INDEX[firm.category],
        )
        levels = {
            "price": firm.asked,
            "rivals_price": markets.prices.item(sector),
            "costs": firm.input_cost + firm.own_cost,
            "wage": work.pay_level(firm),
            "going_wage": work.level,
            "sales": firm.demand / firm.usual,
            "staff_hours": work.staffing(firm),
        }
        others = {"sold_out": firm.stock <= 0 or markets.served.item(sector) < 1}
        return questions.terms(firm, self.owner_prompt, levels, others)

    def pulse(self, world: World) -> None:
        """Before dawn, yesterday's plans give way to today's."""
        minds = self.minds
        if world.now % DAY != DAWN - HOUR or not (
            minds.model or minds.plans_held or self.is_following
        ):
            return
        if minds.model and not minds.plans:
            raise InputError("Here a model can only make plans. Leave `plans` on.")
        held, supply = minds.plans_held, world.part(Supply)
        self.is_following = bool(held)
        for household in world.part(Residents).households:
            plan = held.get(household)
            household.willing = plan["work_days"] / _FULL_TIME if plan else 1.0
        for firm in self._firms:
            if plan := minds.plan_of(firm):
                firm.asked = plan["price"] / questions.USUAL
                firm.manned = (
                    plan["staff_hours"] / questions.USUAL * firm.usual / (1 - supply.slack)
                )
            elif firm.manned == inf:
                continue
            else:
                firm.manned = inf
            supply.apply(firm)

    @replaces(Budgets.budgets)
    def _budgets(self, usual: Callable[[Floats], Floats], cash: Floats) -> Floats:
        budgets = usual(cash)
        if self.is_following:
            saving = self.world.part(Structure).shares.saving.tolist()
            daily = self.world.minor_units / WEEK_DAYS
            # A budget includes what is put by for the long term, as a share of it.
            factors = [daily / max(1 - share, 1e-9) for share in saving]
            for agent, plan in self.minds.plans_held.items():
                if plan and isinstance(agent, Household):
                    budgets[agent.row] = plan["spending"] * factors[agent.group_rank - 1]
        return budgets

    def _planned(self, usual: Callable[[Firm], float], firm: Firm, answer: str) -> float:
        plan = self.minds.plan_of(firm) if self.is_following else None
        return plan[answer] / questions.USUAL if plan else usual(firm)

    @replaces(Supply.target_price)
    def _price(self, usual: Callable[[Firm], float], firm: Firm) -> float:
        return self._planned(usual, firm, "price")

    @replaces(Work.pay_level)
    def _wage(self, usual: Callable[[Firm], float], firm: Firm) -> float:
        return self._planned(usual, firm, "wage")

    @replaces(Work.staffing)
    def _hours(self, usual: Callable[[Firm], float], firm: Firm) -> float:
        return self._planned(usual, firm, "staff_hours")
