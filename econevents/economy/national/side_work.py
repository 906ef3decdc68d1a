"""A second source of income: what households make in their spare time, and sell to each other."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from econevents.economy.national.accounts import NationalAccounts
from econevents.economy.national.agents import Buyer, Household
from econevents.economy.national.border import Spend
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.firms import Firms
from econevents.economy.national.goods import GoodsMarket
from econevents.economy.national.household_rules import TOIL, HouseholdRules
from econevents.economy.national.month import HOURS, MarketOpening
from econevents.economy.national.taxes import IncomeTax
from econevents.engine.declarations import action, metric, observation, on, param, replaces, step
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.minds import Choosing, Minds, plans
from econevents.minds.outlook import mood_of

_MOST = 0.5
"""Of full time."""
_ASKED = 5


class SideWork(Part):
    """Lets a household work on its own account, beside its job or while it has none.

    It makes to order, so it earns only if another household buys. Each buyer asks five households,
    and gives the first that can sell part of what it would have spent at firms. The income is
    not taxed, and someone with no job at a firm still counts as unemployed. By rule, an adaptive
    household takes up side work when it is worried; a language model decides for itself.
    """

    needs = needs(Firms, IncomeTax, after=[GoodsMarket, NationalAccounts, HouseholdRules])

    side_work_threshold: float | None = param(
        0.1,
        "The worry beyond which a rule takes up side work. With None, it never does",
        live=True,
        ge=0,
        le=2,
        unit="index",
        source="assumed",
    )
    side_productivity: float = param(
        0.5,
        "What an average hour of side work makes. One at a firm earns about 1",
        live=True,
        ge=0,
        le=10,
        label="Productivity of side work",
        unit="pieces",
        source="assumed",
    )
    side_market: float = param(
        0.1,
        "The most of its budget that a household spends on another's side work",
        live=True,
        ge=0,
        le=1,
        label="Market for side work",
        unit="share",
        source="assumed",
    )

    offered: dict[Household, float] = {}
    """Shares of full time."""
    unsold: dict[Household, int] = {}
    """The pieces that each could still make this month."""
    earned: dict[Household, int] = {}

    def offers(self, agent: object, action: str) -> bool:
        return isinstance(agent, Household)

    @action
    def work_on_the_side(
        self, household: Household, share: Annotated[float, Field(ge=0, le=_MOST)]
    ) -> Result | None:
        """From now on, offer this share of full time, up to 0.5, for work on your own account. It
        pays less than a job, and only if other households buy. Do this before you plan.
        """  # noqa: D205  # one paragraph, all of which the model is shown
        if not 0 <= share <= _MOST:
            return refuse("bad_amount")
        self.offered[household] = share
        return None

    @on(Choosing)
    def _decide(self, world: World, news: Choosing) -> None:
        if isinstance(household := news.agent, Household):
            plan = Minds.of(world).plan_of(household) or {}
            percent = plan.get("side_work_percent")
            share = self.choose_side_work(household) if percent is None else percent / 100
            if share != self.offered.get(household, 0):
                self.work_on_the_side(household, share)

    @step
    def choose_side_work(self, household: Household) -> float:
        """Its worry beyond a threshold: the share of its usual income lost, less its mood."""
        seen = self.world.part(HouseholdRules).outlooks.get(household)
        if seen is None or self.side_work_threshold is None:
            return 0
        income = household.income / self.world.part(CentralBank).figures.price
        worry = 1 - income / max(seen.usual_income, 1e-9) - mood_of(household)
        return min(max(worry - self.side_work_threshold, 0), _MOST)

    @on(MarketOpening)
    def _open(self, world: World, news: MarketOpening) -> None:
        most = HOURS * self.side_productivity
        able = {each: int(most * share * each.skill) for each, share in self.offered.items()}
        self.unsold, self.earned = {each: n for each, n in able.items() if n}, {}

    @replaces(GoodsMarket.spend_budget)
    def _buy(
        self, usual: Spend, buyer: Buyer, budget: int, destination: Account, kind: str
    ) -> tuple[int, int]:
        pieces = cost = 0
        if kind == "consumption" and self.unsold and (seller := self._find_seller(buyer)):
            world = self.world
            price = max(1, round(world.part(CentralBank).figures.price))
            wanted = int(self.side_market * budget) // price
            if pieces := min(wanted, self.unsold[seller]):
                cost = pieces * price
                made = (world.part(Firms).made, destination, pieces, "side work")
                world.post([(buyer.deposit, seller.deposit, cost, kind), made])
                self._note_sale(seller, pieces, cost)
        others, paid = usual(buyer, budget - cost, destination, kind)
        return pieces + others, cost + paid

    def _find_seller(self, buyer: Buyer) -> Household | None:
        """Among all households, and not the sellers, so that every branch asks the same ones."""
        luck, people = buyer.random("side work"), self.world.agents(Household)
        asked = (luck.choice(people) for _ in range(_ASKED))
        return next((each for each in asked if each in self.unsold and each is not buyer), None)

    def _note_sale(self, seller: Household, pieces: int, cost: int) -> None:
        seller.income += cost
        self.earned[seller] = self.earned.get(seller, 0) + cost
        self.unsold[seller] -= pieces
        if not self.unsold[seller]:
            del self.unsold[seller]

    @replaces(NationalAccounts.count_mixed_income)
    def _count(self, usual: Callable[[], int]) -> int:
        return usual() + sum(self.earned.values())

    @replaces(HouseholdRules.learners_reward)
    def _tire(self, usual: Callable[[Household], float], household: Household) -> float:
        job = household.work * (household.employer is not None)
        return usual(household) - TOIL * ((job + self.offered.get(household, 0)) ** 2 - job**2)

    @observation(Household)
    def _side(self, world: World, household: Household) -> dict[str, float]:
        return {
            "side_work": round(self.offered.get(household, 0), 2),
            "last_income_from_side_work": self.earned.get(household, 0) / world.minor_units,
        }

    @on(plans.Briefing)
    def _ask(self, world: World, briefing: plans.Briefing) -> None:
        if isinstance(briefing.agent, Household):
            briefing.answers["side_work_percent"] = (0, round(100 * _MOST))
            briefing.legend.append(
                "Side work is extra time, in percent of full time, that you work on your own "
                "account. It pays less than a job, and only if other households buy."
            )

    @metric(unit="share")
    def second_incomes(self, world: World) -> float:
        """The share of households that earned something from side work in the month."""
        return len(self.earned) / len(world.agents(Household))

    @metric(money=True)
    def side_income(self, world: World) -> int:
        """What they earned from it in the month."""
        return sum(self.earned.values())
