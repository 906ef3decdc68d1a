"""Firms: what they make, what they pay out, and what happens when one fails."""

from math import exp
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from econevents.economy.national.agents import CAPITAL_SHARE, Failing, Firm, Household, allot
from econevents.economy.national.month import HOURS, Stage, hold
from econevents.economy.national.people import (
    FIRST_CAPITAL_MONTHS,
    LABOUR_SHARE,
    People,
    Weight,
    first_investment_rate,
    require_model,
)
from econevents.engine.declarations import action, flow, metric, param, record, step
from econevents.engine.errors import InputError
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.minds import Minds

FirmPolicy = Literal["adaptive", "plain", "full"]
STOCK_MONTHS = 0.3
"""The unsold goods that a firm likes to be left with."""
_FIRST_EMPLOYMENT = 0.95
_LUCK_PERSISTENCE = 0.98
_PAID_OUT = 0.25
_DISCOVERY = 0.03
_DEAREST = 1e9


class Firms(Part):
    """Adds the firms, and has them produce and pay dividends each month.

    Most households start in a job, so it comes after `People`. `FirmRules` or a language model
    makes the firms' plans. A firm that cannot pay its wages or its interest fails, and a successor
    takes its place.
    """

    needs = needs(after=[People])

    firms: int | None = param(
        None, "By default, one to ten households", ge=2, le=100_000, unit="count"
    )
    firm_policy: FirmPolicy | Annotated[dict[FirmPolicy, Weight], Field(min_length=1)] | None = (
        param(None, "As `policy`, for firms", label="Firms' policy")
    )
    investment: bool = param(
        True,
        "If not, capital neither wears out nor grows",
        live=True,
        label="Capital wears out and grows",
    )
    depreciation: float = param(
        0.08, "Of capital, in a year", live=True, ge=0, le=1, unit="a year", source="assumed"
    )
    productivity_shock: float = param(
        0.02,
        "Standard deviation of a firm's monthly luck, in logs",
        live=True,
        ge=0,
        le=0.5,
        unit="log points",
        source="assumed",
    )
    research_return: float = param(
        0.4,
        "Yearly gain in productivity, per share of sales spent on research",
        live=True,
        ge=0,
        label="Return to research",
        unit="a year",
        source="assumed",
    )

    active: list[Firm] = []
    """A failed firm's successor takes its place in this list."""
    luck: dict[Firm, float] = {}
    """The part of each firm's log productivity that fades."""
    failed: int = 0
    owners: Account
    """Pools all dividends. Households own it in proportion to their skill."""
    made: Account
    used: Account

    failures = record(firm="agent", successor="agent", debt="money")

    dividends = flow("dividend", doc="Dividends to households so far")

    def build(self, world: World) -> None:
        people = world.agents(Household)
        if (count := self.firms or max(2, len(people) // 10)) > len(people) // 2:
            raise InputError(
                f"{len(people)} households cannot staff {count} firms. "
                f"Set firms={len(people) // 2} or fewer."
            )
        require_model(world, "firm_policy", self.firm_policy)
        self.owners = world.open_account(sector="firms")
        self.made, self.used = (world.open_account(outside=True, good="goods") for _ in range(2))
        workers = people[: round(_FIRST_EMPLOYMENT * len(people))]
        turn = 0
        for index, policy in enumerate(allot(self.firm_policy or "full", count)):
            self._found(policy, turn, list(workers[index::count]))
            turn += policy != "adaptive"

    def _found(self, policy: str, turn: int, staff: list[Household]) -> None:
        """A firm near its steady state, sized as if its staff were of average skill."""
        world, price = self.world, self.world.part(People).first_wage
        usual = HOURS * len(staff)
        output = round(usual / LABOUR_SHARE)
        capital = FIRST_CAPITAL_MONTHS * output
        invested = first_investment_rate(world)
        # Enough for a month's bills, and the cash behind a steady dividend.
        cash = LABOUR_SHARE + invested + max(0, 1 - LABOUR_SHARE - invested) / _PAID_OUT
        firm = Firm(
            policy=policy,
            place=len(self.active),
            turn=turn,
            deposit=world.open_account(round(cash * output * price), sector="firms"),
            stock=world.open_account(round(STOCK_MONTHS * output), good="goods"),
            capital=world.open_account(capital, good="goods"),
            productivity=output / (capital**CAPITAL_SHARE * usual ** (1 - CAPITAL_SHARE)),
            price=price,
            wage=price,
            positions=len(staff),
            staff=staff,
            investment=round(invested * output * price),
            output=output,
            offered=round((1 + STOCK_MONTHS) * output),
            demand=output,
            sales=output * price,
            wages=usual * price,
        )
        self.active.append(world.add(firm))
        for worker in staff:
            worker.employer = firm

    def pulse(self, world: World) -> None:
        hold(world, Stage.PRODUCTION, self._produce)
        hold(world, Stage.DIVIDENDS, self._pay_out)

    @action
    def plan_business(
        self,
        firm: Firm,
        price: float,
        hourly_wage: float,
        positions: int,
        investment: float,
        research: float = 0,
    ) -> Result | None:
        """Settle this month: the price, the wage for an average hour, how many staff you want,
        and the money to spend on capital and on research, which may raise productivity.
        """  # noqa: D205  # one paragraph, all of which the model is shown
        money = self.world.money
        if not all(money(each) > 0 and each < _DEAREST for each in (price, hourly_wage)):
            return refuse("bad_amount")
        if min(investment, research) < 0 or not 0 <= positions <= self.world.params.households:
            return refuse("bad_amount")
        firm.price, firm.wage, firm.positions = money(price), money(hourly_wage), positions
        firm.investment, firm.research = money(investment) * self.investment, money(research)
        Minds.of(self.world).conclude(firm)
        return None

    @step
    def choose_output(self, firm: Firm) -> float:
        """The pieces that a firm makes this month: all that its staff and capital can."""
        return firm.makes(firm.labour())

    def _produce(self, world: World) -> None:
        for firm in self.active:
            before = self.luck.get(firm, 0.0)
            shock = firm.random("productivity").normal(0, self.productivity_shock)
            self.luck[firm] = now = _LUCK_PERSISTENCE * before + shock
            firm.productivity *= exp(now - before)
            firm.output = round(self.choose_output(firm))
            worn = round(firm.capital.balance * self.depreciation / 12) * self.investment
            world.post(
                [
                    (self.made, firm.stock, firm.output, "output"),
                    (firm.capital, self.used, worn, "wear"),
                ]
            )

    def discover(self, firm: Firm) -> None:
        """Research buys a chance of one step up in productivity."""
        spent = firm.researched
        expected = self.research_return / 12 * spent / max(firm.sales, spent, 1)
        if firm.random("discovery").chance(expected / _DISCOVERY):
            firm.productivity *= 1 + _DISCOVERY

    def _pay_out(self, world: World) -> None:
        for firm in self.active:
            spare = firm.deposit.balance - firm.investment - firm.research
            world.pay(firm.deposit, self.owners, max(0, round(_PAID_OUT * spare)), "payout")
        people = world.agents(Household)
        per_skill = self.owners.balance / sum([each.skill for each in people])
        for household in people:
            share = min(int(per_skill * household.skill), self.owners.balance)
            world.pay(self.owners, household.deposit, share, "dividend")
            household.earned += share

    def fail(self, firm: Firm) -> None:
        """A successor gets the plant and the customers, with no debt and the going terms."""
        world, debt = self.world, firm.debt
        world.announce(Failing(firm))
        others = [other for other in self.active if other is not firm]
        successor = world.add(
            Firm(
                policy=firm.policy,
                strategy=firm.strategy,
                place=firm.place,
                turn=firm.turn,
                suppliers=firm.suppliers,
                deposit=world.open_account(sector="firms"),
                stock=world.open_account(good="goods"),
                capital=world.open_account(good="goods"),
                productivity=fmean([other.productivity for other in others]),
                price=round(fmean([other.price for other in others])),
                wage=round(fmean([other.wage for other in others])),
                positions=max(1, round(fmean([len(other.staff) for other in others]) / 2)),
            )
        )
        # A plant that has run down would fail again. Its founders bring tools of their own.
        least = round(fmean([other.capital.balance for other in others]) / 10)
        world.post(
            [
                (firm.deposit, successor.deposit, firm.deposit.balance, "takeover"),
                (firm.stock, successor.stock, firm.stock.balance, "takeover"),
                (firm.capital, successor.capital, firm.capital.balance, "takeover"),
                (self.used, successor.capital, max(0, least - firm.capital.balance), "salvage"),
            ]
        )
        self.active[firm.place] = successor
        self.luck.pop(firm, None)
        self.failed += 1
        self.failures.add(firm.id, successor.id, debt)
        world.remove(firm)

    @metric(cumulative=True, unit="count")
    def firm_failures(self, world: World) -> int:
        """Firms that have failed so far."""
        return self.failed
