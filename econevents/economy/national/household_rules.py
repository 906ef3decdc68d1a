"""The rules by which a household may plan: LEN, CATS, a learner, chance, and an adaptive one."""

from dataclasses import dataclass
from itertools import product
from math import log

from econevents.economy.national.agents import Household, LaidOff
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.month import HOURS
from econevents.economy.national.people import People
from econevents.engine.declarations import on, param, step
from econevents.engine.errors import InputError
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import MONTH
from econevents.engine.world import World
from econevents.minds import Choosing, Learner, Memories, Minds, Reflection
from econevents.minds.outlook import mood_of, trait_of

Plan = tuple[float, float]
"""The shares of time to offer, and of money to spend."""

_EXPONENT = 0.1
CHOICES = list(product((1.0, 0.75, 0.5, 0.0), (0.5, 0.35, 0.65)))
TOIL = 0.3
_LAID_OFF = "I lost my job."
_REMEMBERS = 1 / 12
_USUAL_WORK = 0.95
_WORK_PER_MOOD, _SPENDING_PER_MOOD = 0.05, 0.1


@dataclass(slots=True)
class Outlook:
    """What an adaptive household has seen."""

    usual_income: float
    """A moving average, in goods."""
    usual_unemployment: float
    first_thrift: float


class HouseholdRules(Part):
    """Plans the month of each household that no language model decides for, by its `policy`.

    An `adaptive` household spends the income that it expects, and a share of its savings beyond a
    target. Under `len` and `cats`, the richer work less, and spending is a fixed function of money
    and income. A `learner` tries plans, and keeps to those that have paid, and `random` draws one.

    It needs `People` and `CentralBank`. With `Memories`, `Persona` and `Sentiment`, an adaptive
    household also has a past, a thrift of its own and a mood. Leaving one out is like switching it
    off. To try a rule of your own, replace the step `choose_plan`.
    """

    needs = needs(People, CentralBank)

    buffer_adjustment: float = param(
        0.15,
        "Of the gap to its savings target, that one closes in a month",
        live=True,
        gt=0,
        le=1,
        label="Adjustment of savings",
        unit="a month",
        source="assumed",
    )

    outlooks: dict[Household, Outlook] = {}
    learner: Learner = Learner(len(CHOICES))
    """One table for all, since a single household has too few months to learn from."""

    def build(self, world: World) -> None:
        parts = {base.__name__ for part in world.scenario.parts for base in part.__mro__}
        if "neural" in (world.params.policy or ()) and "NeuralPolicy" not in parts:
            raise InputError(
                "policy has 'neural', which needs the part NeuralPolicy. Use open_macro, or extend "
                "this scenario with that part."
            )

    @on(Choosing)
    def _plan(self, world: World, news: Choosing) -> None:
        if isinstance(household := news.agent, Household):
            shares = self.choose_plan(household)  # which also keeps its outlook up to date
            if plan := Minds.of(world).plan_of(household):
                means = max(1, household.deposit.balance + household.income)
                shares = plan["work_percent"] / 100, world.money(plan["spending"]) / means
            work, consume = (min(max(share, 0.0), 1.0) for share in shares)
            world.part(People).plan(household, work, consume)

    @step
    def choose_plan(self, household: Household) -> Plan:
        """How much to work and to spend, by the household's policy."""
        rules = {
            "len": self._len,
            "cats": self._cats,
            "learner": self._learn,
            "random": self._guess,
        }
        return rules.get(household.policy, self._adapt)(household)

    def _work_by_wealth(self, household: Household) -> float:
        central = self.world.part(CentralBank)
        wage = household.employer.wage if household.employer else central.figures.wage
        full_pay = HOURS * household.skill * wage
        savings = household.deposit.balance * (1 + central.rate())
        return float((full_pay / max(savings, full_pay)) ** _EXPONENT)

    def _len(self, household: Household) -> Plan:
        means = max(1, household.deposit.balance + household.income)
        price = self.world.part(CentralBank).figures.price
        return self._work_by_wealth(household), (price / means) ** _EXPONENT

    def _cats(self, household: Household) -> Plan:
        kept = household.income / (1 + self.world.part(CentralBank).rate())
        means = max(1, household.deposit.balance + household.income)
        return self._work_by_wealth(household), 1 - kept / means

    @step
    def learners_reward(self, household: Household) -> float:
        """What learners seek: the log of last month's consumption, less the toil of its work."""
        toil = TOIL * household.work**2 * (household.employer is not None)
        return log((1 + household.bought) / (100 + 100 * household.skill)) - toil

    def _learn(self, household: Household) -> Plan:
        months = household.deposit.balance / max(household.income, 1)
        state = (household.employer is not None, min(3, int(2 * months)))
        return CHOICES[self.learner.choose(household, state, self.learners_reward(household))]

    def _guess(self, household: Household) -> Plan:
        return household.random("plan").choice(CHOICES)

    def _adapt(self, household: Household) -> Plan:
        """Spend the income expected, and a share of the savings beyond a target."""
        world, figures = self.world, self.world.part(CentralBank).figures
        income, thrift = household.income / figures.price, trait_of(household, "thrift")
        seen = self.outlooks.setdefault(household, Outlook(income, figures.unemployment, thrift))
        if world.now // MONTH % 3 == 2 and not Minds.of(world).drives(household):
            self._reflect(household, seen, income)
        seen.usual_income += _REMEMBERS * (income - seen.usual_income)
        seen.usual_unemployment += _REMEMBERS * (figures.unemployment - seen.usual_unemployment)
        usual, caution = income, 1 + (thrift - 0.5)
        if (memories := world.find_part(Memories)) and memories.memory:
            # A lost job is remembered for a while, and calls for a larger buffer.
            stored = memories.stored.get(household, ())
            scars = [memories.vividness(each) for each in stored if each.text == _LAID_OFF][-1:]
            usual, caution = seen.usual_income, caution + 0.5 * sum(scars)
        target = world.params.savings_months * usual * caution
        savings = household.deposit.balance / figures.price
        spending = (usual + income) / 2 + self.buffer_adjustment * (savings - target)
        mood = mood_of(household)
        spending *= 1 + _SPENDING_PER_MOOD * mood
        return _USUAL_WORK - _WORK_PER_MOOD * mood, spending / max(savings + income, 1e-9)

    def _reflect(self, household: Household, seen: Outlook, income: float) -> None:
        """Each quarter it sets its income, and the labour market, against what it is used to."""
        world = self.world
        own = (income - seen.usual_income) / max(seen.usual_income, 1e-9)
        general = 10 * (seen.usual_unemployment - world.part(CentralBank).figures.unemployment)
        thrift = seen.first_thrift - 0.2 * mood_of(household)
        traits = {"thrift": min(max(thrift, 0.0), 1.0)}
        world.announce(Reflection(household, min(max(own + general, -1), 1), 0.5, traits=traits))

    @on(LaidOff)
    def _remember(self, world: World, news: LaidOff) -> None:
        memories = world.find_part(Memories)
        if memories and memories.memory and news.household.uses("memory"):
            memories.store(news.household, _LAID_OFF, 0.8)
