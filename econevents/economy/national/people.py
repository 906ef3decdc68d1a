"""The households: their skills, their policies, and the one plan that each makes in a month."""

from typing import Annotated, Any, Literal

from pydantic import Field

from econevents.economy.national.agents import Household, allot
from econevents.economy.national.month import HOURS
from econevents.engine import roles
from econevents.engine.declarations import action, metric, outcome, param
from econevents.engine.errors import InputError
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.minds import Minds
from econevents.minds.llm.prompts import Share

Policy = Literal["adaptive", "len", "cats", "learner", "neural", "random", "plain", "full"]
Weight = Annotated[float, Field(gt=0)]
_LOMAX_SHAPE = 8
_TOP_WAGE = 950
FIRST_CAPITAL_MONTHS = 20
LABOUR_SHARE = 0.64
"""Of income at the start: labour's exponent, over the usual markup."""


class People(Part):
    """Adds the households, and takes each one's monthly plan of work and spending.

    Skills are drawn from a Pareto distribution, so a few earn far more than the rest.
    `HouseholdRules` or a language model makes the plans. List this part first, and give the
    scenario `pulse="1mo"`.
    """

    riches = roles.wealth(Household, "wealth")

    households: int = param(
        100,
        "How many households there are",
        ge=10,
        le=1_000_000,
        unit="count",
        source="EconAgent (Li et al. 2024)",
    )
    policy: Policy | Annotated[dict[Policy, Weight], Field(min_length=1)] | None = param(
        None,
        "A policy, or a mix such as {'len': 1, 'cats': 1}. By default adaptive, or full",
        label="Households' policy",
    )
    savings_months: float = param(
        1,
        "First and target savings, in months of income",
        ge=0,
        le=120,
        label="Savings",
        unit="months of income",
        source="assumed",
    )

    first_wage: int = 0
    """The mean hourly wage at the start, which is also the first price."""

    def build(self, world: World) -> None:
        world.currency = "USD"
        policies = allot(self.policy or "full", self.households)
        require_model(world, "policy", self.policy)
        wages = [
            min(_TOP_WAGE, 1 + (_TOP_WAGE - 1) * (draw ** (-1 / _LOMAX_SHAPE) - 1))
            for draw in (self.random("wage").uniform() for _ in policies)
        ]
        mean = sum(wages) / len(wages)
        self.first_wage = world.money(mean)
        spent = max(0.1, 0.95 - first_investment_rate(world))
        for wage, policy in zip(wages, policies, strict=True):
            # About a quarter of all income is taxed away and shared out.
            income = world.money(HOURS * (0.75 * wage + 0.25 * mean) * spent / LABOUR_SHARE)
            deposit = world.open_account(round(self.savings_months * income), sector="households")
            consume = 1 / (1 + self.savings_months)
            world.add(
                Household(
                    deposit=deposit,
                    skill=wage / mean,
                    policy=policy,
                    income=income,
                    consume=consume,
                )
            )

    @action
    def plan(self, household: Household, work: Share, consume: Share) -> Result | None:
        """Settle this month: the share of full time that you offer for work, and the share of
        your money, with this month's income, that you will spend. Both are from 0 to 1.
        """  # noqa: D205  # one paragraph, all of which the model is shown
        if not (0 <= work <= 1 and 0 <= consume <= 1):
            return refuse("bad_amount")
        household.work, household.consume = work, consume
        Minds.of(self.world).conclude(household)
        return None

    @metric(unit="share")
    def work_offered(self, world: World) -> float:
        """The mean share of full time that households offer."""
        return sum([each.work for each in world.agents(Household)]) / self.households

    @outcome(Household, unit="pieces")
    def goods_consumed(self, world: World, household: Household) -> int:
        """Pieces that a household consumed in the last month."""
        return household.bought


def first_investment_rate(world: World) -> float:
    """The share of output that keeps the first capital whole. With no `Firms`, it is 0."""
    if not getattr(world.params, "investment", False):
        return 0.0
    return float(FIRST_CAPITAL_MONTHS * world.params.depreciation / 12)


def require_model(world: World, name: str, mix: Any) -> None:
    named = {mix} if isinstance(mix, str) else set(mix or ())
    minds = Minds.of(world)
    needy = sorted(named & {"plain", "full"})
    if needy and not (minds.model or minds._is_planning):
        raise InputError(f"{name} has {needy[0]!r}, which needs a language model. Give --model.")
    if needy and minds._is_planning and name != "policy":
        raise InputError(f"{name} has {needy[0]!r}, but only households make plans. Leave it out.")
