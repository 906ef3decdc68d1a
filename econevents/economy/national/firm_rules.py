"""The rule by which a firm plans. It sees its own shelves and its own queue of applicants."""

from dataclasses import dataclass
from math import floor

from econevents.economy.national.agents import CAPITAL_SHARE, Failing, Firm
from econevents.economy.national.banking import Banking
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.firms import STOCK_MONTHS, Firms
from econevents.economy.national.jobs import JobMarket
from econevents.economy.national.month import HOURS
from econevents.engine.declarations import on, param, step
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import MONTH
from econevents.engine.world import World
from econevents.minds import Choosing, Minds, Reflection
from econevents.minds.outlook import mood_of

_LEARNS = 0.25
_LEARNS_TREND = 0.03
_RESTOCKS = 0.2
_REHIRES = 0.4
_PULL_TO_COST = 0.05
_INVESTMENT_PER_MOOD = 0.2


@dataclass(slots=True)
class Forecast:
    """Of monthly demand, in pieces."""

    soon: float
    usual: float


def imbalance(wanted: float, offered: float) -> float:
    """From -1, when nothing is wanted, to 1, when nothing is offered."""
    return (wanted - offered) / max(wanted, offered, 1e-9)


class FirmRules(Part):
    """Plans the month of each firm that no language model decides for.

    A firm raises its price when it sells out, and its wage when it cannot fill its positions. It
    hires for the demand that it expects, and invests less when loans are dear. Each of these is a
    step that you can replace: `choose_price`, `choose_wage`, `choose_staff` and
    `choose_investment`.

    It needs `Firms`, `CentralBank`, `Banking` and `JobMarket`. With `Sentiment`, a firm's mood also
    moves its investment.
    """

    needs = needs(Firms, CentralBank, Banking, JobMarket)

    price_step: float = param(
        0.1,
        "The most that a price moves in a month",
        live=True,
        ge=0,
        lt=1,
        label="Largest price step",
        unit="a month",
        source="EconAgent's code (Li et al. 2024)",
    )
    wage_step: float = param(
        0.03,
        "The same for a wage",
        live=True,
        ge=0,
        lt=1,
        label="Largest wage step",
        unit="a month",
        source="Set by trial, for EconAgent's bands of unemployment and inflation",
    )
    wage_rigidity: float = param(
        0.75,
        "How much smaller a cut is",
        live=True,
        ge=0,
        le=1,
        label="Downward wage rigidity",
        unit="share",
        source="Set by trial, for EconAgent's bands of unemployment and inflation",
    )
    markup: float = param(
        0.1,
        "Over marginal cost, that prices drift to",
        live=True,
        ge=0,
        le=5,
        unit="share",
        source="assumed",
    )
    equity_premium: float = param(
        0.05, "Added to the cost of capital", live=True, ge=0, le=1, unit="a year", source="assumed"
    )
    investment_speed: float = param(
        0.01,
        "Of the gap to the capital wanted, closed in a month",
        live=True,
        ge=0,
        le=1,
        unit="a month",
        source="assumed",
    )
    price_cutters: float = param(
        0,
        "The share of firms that cut prices",
        live=True,
        ge=0,
        le=1,
        label="Share of firms that cut prices",
        unit="share",
    )
    price_cut: float = param(
        0.08,
        "By which their price undercuts its usual",
        live=True,
        ge=0,
        lt=1,
        unit="share",
        source="assumed",
    )
    innovators: float = param(
        0,
        "The share that innovate, among the rest",
        live=True,
        ge=0,
        le=1,
        label="Share of firms that innovate",
        unit="share",
    )
    research_share: float = param(
        0.05,
        "Of their sales",
        live=True,
        ge=0,
        le=1,
        label="Share of sales spent on research",
        unit="share",
        source="assumed",
    )

    forecasts: dict[Firm, Forecast] = {}

    def _strategy(self, firm: Firm) -> str:
        count = len(self.world.part(Firms).active)
        if firm.place < round(self.price_cutters * count):
            return "cuts"
        return "innovates" if firm.place >= count - round(self.innovators * count) else "usual"

    @on(Failing)
    def _forget(self, world: World, news: Failing) -> None:
        self.forecasts.pop(news.firm, None)

    @on(Choosing)
    def _plan(self, world: World, news: Choosing) -> None:
        if not isinstance(firm := news.agent, Firm):
            return
        firm.strategy = self._strategy(firm)
        forecast = self.forecasts.setdefault(firm, Forecast(firm.demand, firm.demand))
        forecast.soon += _LEARNS * (firm.demand - forecast.soon)
        forecast.usual += _LEARNS_TREND * (firm.demand - forecast.usual)
        if world.now // MONTH % 3 == 2 and not Minds.of(world).drives(firm):
            growth = 2 * imbalance(forecast.soon, forecast.usual)
            world.announce(Reflection(firm, min(max(growth, -1), 1), 0.5))
        unit, research = world.minor_units, firm.strategy == "innovates"
        world.part(Firms).plan_business(
            firm,
            max(1, round(self.choose_price(firm))) / unit,
            max(1, round(self.choose_wage(firm))) / unit,
            self.choose_staff(firm),
            round(self.choose_investment(firm)) / unit,
            round(research * self.research_share * firm.sales) / unit,
        )

    def _marginal_cost(self, firm: Firm) -> float:
        labour = max(firm.labour(), HOURS)
        return firm.wage * labour / max((1 - CAPITAL_SHARE) * firm.makes(labour), 1e-9)

    @step
    def choose_price(self, firm: Firm) -> float:
        """Up when demand outran its goods, down when they piled up, and slowly towards cost."""
        excess = imbalance(firm.demand, firm.offered / (1 + STOCK_MONTHS))
        usual = (1 + self.markup) * self._marginal_cost(firm)
        usual *= 1 - self.price_cut * (firm.strategy == "cuts")
        moved = firm.price * (1 + firm.random("price").uniform(0, self.price_step * excess))
        return float(moved * (usual / moved) ** _PULL_TO_COST)

    @step
    def choose_wage(self, firm: Firm) -> float:
        """Up when it had more openings than applicants, and down when it had fewer."""
        excess = imbalance(firm.openings, firm.applicants / self.world.params.applications)
        excess *= 1 - self.wage_rigidity * (excess < 0)
        return firm.wage * (1 + firm.random("wage").uniform(0, self.wage_step * excess))

    def output_wanted(self, firm: Firm) -> float:
        """The pieces that would meet the demand that it expects, and begin to mend its stock."""
        expected = self.forecasts[firm].soon
        return max(0.0, expected + _RESTOCKS * (STOCK_MONTHS * expected - firm.stock.balance))

    @step
    def choose_staff(self, firm: Firm) -> int:
        """Move towards the labour that meets demand and mends the stock."""
        output = self.output_wanted(firm)
        needed = (output / max(firm.makes(1), 1e-9)) ** (1 / (1 - CAPITAL_SHARE))
        change = _REHIRES * (needed - firm.labour()) / HOURS
        limit = max(1.0, 0.2 * len(firm.staff))
        heads = len(firm.staff) + min(max(change, -limit), limit)
        most = self.world.params.households
        return int(min(max(1, floor(heads + firm.random("staff").uniform())), most))

    @step
    def choose_investment(self, firm: Firm) -> float:
        """Replace what wears out, and move towards the capital that is cheapest for its sales."""
        world, capital = self.world, firm.capital.balance
        wear = world.part(Firms).depreciation
        real_rate = world.part(Banking).loan_rate() - world.part(CentralBank).inflation_target
        cost = max(0.01, real_rate + wear + self.equity_premium) / 12
        wanted = CAPITAL_SHARE * self.forecasts[firm].usual / ((1 + self.markup) * cost)
        pieces = wear / 12 * capital + self.investment_speed * (wanted - capital)
        mood = 1 + _INVESTMENT_PER_MOOD * mood_of(firm)
        return max(0.0, pieces * mood * world.part(CentralBank).figures.price)
