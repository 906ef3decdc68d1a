"""What households and firms are told when a model decides for them."""

from collections import deque
from typing import Any

from econevents.economy.national.agents import Buyer, Failing, Figures, Firm, Household
from econevents.economy.national.banking import Banking
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.month import HOURS
from econevents.engine.declarations import observation, on
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import MONTH
from econevents.engine.world import World
from econevents.minds import Experience, Minds, Reflection, plans


class Briefings(Part):
    """Tells a language model what the household or the firm that it decides for can see.

    That is the latest prices, unemployment and interest rate, and the agent's own pay or books. It
    needs `CentralBank` and `Banking`. A run in which rules decide everything can do without it.
    """

    needs = needs(CentralBank, Banking)

    quarters: dict[Buyer, deque[str]] = {}
    conclusions: dict[Buyer, str] = {}
    """All that a plain agent keeps: its last three months, and what it last made of them."""

    def _main(self, amount: float) -> float:
        return round(amount / self.world.minor_units, 2)

    @observation(Buyer)
    def _economy(self, world: World, agent: Buyer) -> dict[str, Any]:
        central, (year, month) = world.part(CentralBank), divmod(world.now // MONTH, 12)
        figures = central.figures
        seen = {
            "time": f"year {year + 1}, month {month + 1}",
            "price_of_goods": self._main(figures.price),
            "inflation_percent": figures.inflation and round(100 * figures.inflation, 1),
            "unemployment_percent": round(100 * figures.unemployment, 1),
            "interest_percent": round(100 * central.rate(), 1),
            "money": self._main(agent.deposit.balance),
        }
        if agent.uses("memory"):
            return seen
        past = {"last_months": [*self.quarters.get(agent, ())]}
        return seen | past | {"your_last_reflection": self.conclusions.get(agent)}

    @observation(Household)
    def _livelihood(self, world: World, household: Household) -> dict[str, Any]:
        firm = household.employer
        wage = firm.wage if firm else world.part(CentralBank).figures.wage
        return {
            "employed": firm is not None,
            "full_time_pay": self._main(HOURS * household.skill * wage),
            "last_income_after_tax": self._main(household.income),
            "last_plan": {"work": round(household.work, 2), "consume": round(household.consume, 2)},
        }

    @observation(Firm)
    def _books(self, world: World, firm: Firm) -> dict[str, Any]:
        bank = world.part(Banking)
        return {
            "your_price": self._main(firm.price),
            "your_hourly_wage": self._main(firm.wage),
            "going_hourly_wage": self._main(world.part(CentralBank).figures.wage),
            "staff": len(firm.staff),
            "last_month": {
                "made": firm.output,
                "asked_for": firm.demand,
                "wages": self._main(firm.wages),
                "profit": self._main(firm.profit),
                "investment": self._main(firm.investment),
                "openings": firm.openings,
                "applicants": firm.applicants,
            },
            "unsold_goods": firm.stock.balance,
            "capital_in_goods": firm.capital.balance,
            "yearly_wear": world.params.depreciation,
            "debt": self._main(firm.debt),
            "could_borrow": self._main(bank.headroom(firm)),
        }

    @on(plans.Planning)
    def _ask_for_plans(self, world: World, planning: plans.Planning) -> None:
        """Firms follow their rules."""
        households = filter(Minds.of(world).plans_for, world.agents(Household))
        planning.ask(households, self._brief, every=MONTH)

    def _brief(self, household: Household) -> plans.Briefing:
        world = self.world
        economy, own = self._economy(world, household), self._livelihood(world, household)
        amounts = {
            "full_time_pay": round(own["full_time_pay"]),
            "monthly_income": round(own["last_income_after_tax"]),
            "savings": round(economy["money"]),
        }
        rates = ("inflation_percent", "unemployment_percent", "interest_percent")
        most = max(0, amounts["monthly_income"] + amounts["savings"])
        return plans.Briefing(
            household,
            "budget",
            Minds.of(world).prompt or "You earn and shop for a household. Money is in $currency.",
            "Plan the coming month: how much your household spends in all, and what percent of "
            "full time you offer for work, from 0 to 100.",
            {"spending": (0, most), "work_percent": (0, 100)},
            {"has_job": own["employed"], **amounts, **{key: economy[key] or 0 for key in rates}},
            (*amounts, "spending"),
            max(1, amounts["full_time_pay"], amounts["monthly_income"]),
        )

    @on(Figures)
    def _note_the_month(self, world: World, figures: Figures) -> None:
        minds = Minds.of(world)
        for agent in filter(minds.drives, world.agents(Buyer) if minds.model else ()):
            if isinstance(agent, Firm):
                own = f"sales {self._main(agent.sales)}, staff {len(agent.staff)}"
            elif isinstance(agent, Household):
                job = "in work" if agent.employer else "no job"
                own = f"{job}, income {self._main(agent.income)}, bought {agent.bought}"
            line = f"month {world.now // MONTH + 1}: {own}, price {self._main(figures.price)}"
            if agent.uses("memory"):
                world.announce(Experience(agent, line))
            else:
                self.quarters.setdefault(agent, deque(maxlen=3)).append(line)

    @on(Reflection)
    def _conclude(self, world: World, news: Reflection) -> None:
        if news.summary and isinstance(news.agent, Buyer) and not news.agent.uses("memory"):
            self.conclusions[news.agent] = news.summary

    @on(Failing)
    def _forget(self, world: World, news: Failing) -> None:
        self.quarters.pop(news.firm, None)
        self.conclusions.pop(news.firm, None)
