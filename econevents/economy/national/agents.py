"""Households and firms, and the news by which a national economy's parts meet."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from econevents.economy.national.month import HOURS
from econevents.engine.ledger import Account
from econevents.minds import Chooser, Minds

CAPITAL_SHARE = 0.3
# What each policy has of a model, a memory bank, a persona and a sentiment.
_FACULTIES = {
    "adaptive": {"memory", "persona", "sentiment"},
    "plain": {"model"},
    "full": {"model", "memory", "persona", "sentiment"},
}


class Buyer(Chooser):
    """A household or a firm. Its money is a deposit at the bank."""

    deposit: Account
    """Its money."""
    policy: str = "full"
    """Without a model, `plain` and `full` follow the adaptive rule."""
    suppliers: list[int] = []
    """Places in `Firms.active`, so that a failed firm's successor has its customers."""

    def uses(self, faculty: str) -> bool:
        """Whether its policy has a `model`, a `memory`, a `persona` or a `sentiment`."""
        return faculty in _FACULTIES.get(self.policy, ())

    def followed(self) -> str:
        """The policy that decides for it now, which is `adaptive` while a model does not."""
        minds = Minds.of(self.world)
        is_idle = self.policy in ("plain", "full") and not (
            minds.drives(self) or minds.plan_of(self)
        )
        return "adaptive" if is_idle else self.policy


class Household(Buyer):
    """One worker and consumer. Each month it plans how much to work and how much to spend.

    Its money is in `deposit`, and `policy` names the rule or the model by which it plans. Amounts
    of money are in minor units, and goods are counted in pieces.
    """

    ROLE = (
        "You are a household. Each month you plan how much of your time to offer for work, and "
        "how much of your money to spend. What you keep earns interest. Income is taxed, and the "
        "government's surplus is shared out equally. Money is in $currency."
    )

    skill: float
    """What its hour is worth, in average hours."""
    employer: Firm | None = None
    """None while it has no job."""
    work: float = 0.95
    """The share of full time that it offers. At 0 it is out of the labour force."""
    consume: float = 0.5
    """The share of its money that it spends, after payday."""
    earned: int = 0
    """Taxable income so far this month."""
    income: int = 0
    """Last month's, after tax and transfers."""
    bought: int = 0
    """Pieces consumed last month."""

    def labour(self) -> float:
        """What it offers in a month, in average hours."""
        return HOURS * self.work * self.skill

    def attributes(self) -> dict[str, Any]:
        unit = self.world.minor_units
        return {
            "policy": self.followed(),
            "skill": self.skill,
            "employed": self.employer is not None,
            "income": self.income / unit,
            "wealth": self.deposit.balance / unit,
        }


class Firm(Buyer):
    """Makes the one good from labour and capital. Each month it plans its price, wage and staff.

    Its money is in `deposit`, and `policy` names the rule or the model by which it plans. Amounts
    of money are in minor units, and goods are counted in pieces. From `output` on, the fields are
    last month's books.
    """

    ROLE = (
        "You run a firm, which makes one good with labour and capital. Each month you plan its "
        "price, its wage, its staff, and what it spends on capital and on research. A firm that "
        "cannot pay its bills fails. Money is in $currency."
    )

    stock: Account
    """Its unsold goods."""
    capital: Account
    """Its plant, in pieces of the same good."""
    productivity: float
    """Multiplies what its labour and capital make."""
    price: int
    """Of one piece."""
    wage: int
    """For an average hour."""
    positions: int = 0
    """How many workers it wants."""
    investment: int = 0
    """What it plans to spend on capital this month."""
    research: int = 0
    """What it plans to spend on research this month."""
    strategy: str = "usual"
    """`usual`, `cuts` (its price) or `innovates`, as `FirmRules` has it."""
    place: int
    """Its index in `Firms.active`."""
    turn: int
    """Its place among the firms that take a model. A successor keeps both places."""
    staff: list[Household] = []
    """The households that work for it."""
    debt: int = 0
    """What it owes the bank."""
    output: int = 0
    """Pieces made."""
    offered: int = 0
    """Pieces on sale as the market opened."""
    demand: int = 0
    """Pieces that buyers asked for, whether or not it had them."""
    sales: int = 0
    """What buyers paid it."""
    wages: int = 0
    """What it paid its staff."""
    researched: int = 0
    """What it spent on research."""
    profit: int = 0
    """Sales, less wages, research, wear and interest."""
    applicants: int = 0
    """Applications from people with no job."""
    openings: int = 0
    """Its unfilled positions, as hiring began."""

    def uses(self, faculty: str) -> bool:
        most = Minds.of(self.world).llm_agents
        return super().uses(faculty) and (faculty != "model" or most is None or self.turn < most)

    def labour(self) -> float:
        """What its staff work in a month, in average hours."""
        return sum([worker.labour() for worker in self.staff])

    def makes(self, labour: float) -> float:
        """The pieces that so many hours would make with its capital, by a Cobb-Douglas function."""
        capital = self.capital.balance
        return float(self.productivity * capital**CAPITAL_SHARE * labour ** (1 - CAPITAL_SHARE))

    def attributes(self) -> dict[str, Any]:
        return {"policy": self.followed(), "strategy": self.strategy, "staff": len(self.staff)}


@dataclass(frozen=True)
class LaidOff:
    """Announced when a household loses its job because its firm has shrunk or failed."""

    household: Household


@dataclass(frozen=True)
class Failing:
    """Announced before a failed firm's assets pass to its successor."""

    firm: Firm


@dataclass(frozen=True)
class Figures:
    """Announced as each month's accounts close. Inflation is over twelve months, once there are."""

    price: float
    wage: float
    unemployment: float
    inflation: float | None
    wage_inflation: float | None


def allot(mix: str | Mapping[Any, float], count: int) -> Sequence[str]:
    """A name for each of `count` agents, in the mix's proportions to within one agent."""
    shares = {mix: 1.0} if isinstance(mix, str) else mix
    total, names, reached = sum(shares.values()), list[str](), 0.0
    for name, share in shares.items():
        reached += share
        names += [name] * (round(count * reached / total) - len(names))
    return names
