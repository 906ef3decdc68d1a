"""The national accounts, closed each month from the ledger."""

from collections import Counter, deque
from math import log

from econevents.analysis import measures
from econevents.economy.national.agents import Failing, Figures, Firm, Household
from econevents.economy.national.banking import Banking
from econevents.economy.national.firms import Firms
from econevents.economy.national.goods import GoodsMarket
from econevents.economy.national.jobs import JobMarket
from econevents.economy.national.month import Stage, hold
from econevents.economy.national.people import People
from econevents.engine.declarations import metric, on, step
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World


class NationalAccounts(Part):
    """Closes each month's books, and publishes GDP, prices, wages and inflation.

    GDP is counted twice: from buyers' payments, and from wages and each firm's own books. Both
    counts add the change in unsold goods, at the month's mean price. They agree by identity, so a
    gap shows a payment that the books have missed.

    It comes after `People`, `Firms` and `Banking`, and needs `JobMarket` and `GoodsMarket`. Without
    it, the central bank and the rules go on seeing the first month's figures.
    """

    needs = needs(JobMarket, GoodsMarket, after=[People, Firms, Banking])

    before: dict[str, int] = {}
    """Running totals, as the last month closed."""
    balances: dict[str, int] = {}
    history: deque[Figures] = deque(maxlen=12)
    month: dict[str, float] = {}
    net_lending: dict[str, int] = {}
    failed_wages: int = 0
    """Paid this month by firms whose books are gone."""
    gained: float = 0.0
    profits: Counter[str] = Counter()

    def build(self, world: World) -> None:
        first = world.part(People).first_wage
        self.history.append(Figures(first, first, 0, None, None))
        self.before, self.balances = _totals(world), _by_sector(world)

    def pulse(self, world: World) -> None:
        hold(world, Stage.ACCOUNTS, self._close)

    @on(Failing)
    def _keep_books(self, world: World, news: Failing) -> None:
        self.failed_wages += (wages := news.firm.wages)
        deflator = world.part(People).first_wage / self.history[-1].wage
        self.profits[news.firm.strategy] -= round(wages * deflator)

    @step
    def count_net_exports(self) -> int:
        """What the month's sales abroad brought, less what its imports cost."""
        return 0

    @step
    def count_mixed_income(self) -> int:
        """What households earned in the month by selling their own produce."""
        return 0

    def _close(self, world: World) -> None:
        firms, totals, balances = world.part(Firms).active, _totals(world), _by_sector(world)
        change = {name: total - self.before[name] for name, total in totals.items()}
        figures = self._publish(world, firms)
        stocked = change["unsold"] * round(figures.price)
        surplus = sum([firm.sales - firm.wages for firm in firms]) - self.failed_wages + stocked
        income = sum([household.income for household in world.agents(Household)])
        at_home = change["consumption"] + change["investment"] + stocked
        self.month = {
            "spending": at_home + self.count_net_exports(),
            "income": change["wages"] + surplus + self.count_mixed_income(),
            "real": change["output"] * world.part(People).first_wage,
            "saving": 1 - change["consumption"] / max(income, 1),
            "investment": change["investment"],
        }
        self.net_lending = {s: held - self.balances.get(s, 0) for s, held in balances.items()}
        self.before, self.balances, self.failed_wages = totals, balances, 0
        self._count_gains(world, figures, change["consumption"])

    def _publish(self, world: World, firms: list[Firm]) -> Figures:
        last = self.history[-1]
        sold = sum([firm.offered - firm.stock.balance for firm in firms])
        price = sum([firm.sales for firm in firms]) / sold if sold else last.price
        staff = sum([len(firm.staff) for firm in firms])
        wage = sum([firm.wage * len(firm.staff) for firm in firms]) / staff if staff else last.wage
        then = self.history[0] if len(self.history) == self.history.maxlen else None
        figures = Figures(
            price,
            wage,
            world.part(JobMarket).unemployment(world) or 0.0,
            price / then.price - 1 if then else None,
            wage / then.wage - 1 if then else None,
        )
        self.history.append(figures)
        world.announce(figures)
        return figures

    def _count_gains(self, world: World, figures: Figures, consumption: int) -> None:
        """Both gains are in hours of work, valued at the first wage, so that they can be added."""
        firms, deflator = world.part(Firms), world.part(People).first_wage / figures.wage
        # The area under a demand curve of constant spending, between the first price and this.
        self.gained += consumption * deflator * log(figures.wage / figures.price)
        wear = figures.price * firms.depreciation / 12 * firms.investment
        interest = world.part(Banking).loan_rate() / 12
        for firm in firms.active:
            costs = (
                firm.wages + firm.researched + wear * firm.capital.balance + interest * firm.debt
            )
            firm.profit = round(firm.sales - costs)
            self.profits[firm.strategy] += round(firm.profit * deflator)

    @metric(money=True)
    def gdp(self, world: World) -> float | None:
        """GDP: the month's consumption, investment, change in unsold goods and net exports."""
        return self.month.get("spending")

    @metric(money=True)
    def gdp_by_income(self, world: World) -> float | None:
        """The month's wages, gross operating surplus and income from self-employment."""
        return self.month.get("income")

    @metric(money=True, leads=True)
    def real_gdp(self, world: World) -> float | None:
        """The month's output, at the first price."""
        return self.month.get("real")

    @metric(unit="share")
    def investment_rate(self, world: World) -> float | None:
        """Capital and research, as a share of GDP."""
        return self.month["investment"] / gdp if (gdp := self.month.get("spending")) else None

    @metric(unit="share", reference=0)
    def saving_rate(self, world: World) -> float | None:
        """The share of the month's disposable income that households did not spend."""
        return self.month.get("saving")

    @metric(money=True)
    def sector_balance(self, world: World) -> dict[str, int]:
        """What each sector received in the month, less what it paid."""
        return self.net_lending

    @metric(money=True)
    def price_level(self, world: World) -> float:
        """The mean price of the goods that the firms sold."""
        return self.history[-1].price

    @metric(money=True)
    def wage_level(self, world: World) -> float:
        """The mean wage for an average hour."""
        return self.history[-1].wage

    @metric(unit="share", leads=True, reference="inflation_target")
    def inflation(self, world: World) -> float | None:
        """Of the price level, over twelve months."""
        return self.history[-1].inflation

    @metric(unit="share")
    def wage_inflation(self, world: World) -> float | None:
        """Of the wage level, over twelve months."""
        return self.history[-1].wage_inflation

    @metric(money=True, cumulative=True)
    def consumer_surplus(self, world: World) -> float:
        """Gained so far from goods that cost fewer hours of work than at the start."""
        return self.gained

    @metric(money=True, cumulative=True)
    def profit(self, world: World) -> int:
        """Firms' profits so far, after wear, interest and research, at the first wage."""
        return sum(self.profits.values())

    @metric(money=True, cumulative=True)
    def profit_by_strategy(self, world: World) -> dict[str, int]:
        """The same, for the firms that followed each strategy at the time."""
        return dict(self.profits)

    @metric(money=True, cumulative=True)
    def total_surplus(self, world: World) -> float:
        """Profits and consumer surplus together."""
        return self.gained + sum(self.profits.values())

    @metric(unit="index")
    def gini(self, world: World) -> float:
        """Of households' deposits."""
        return measures.gini([each.deposit.balance for each in world.agents(Household)])


def _totals(world: World) -> dict[str, int]:
    goods, firms = world.part(GoodsMarket), world.part(Firms)
    return {
        "consumption": GoodsMarket.consumption(goods, world),
        "investment": GoodsMarket.invested(goods, world),
        "wages": JobMarket.wages(world.part(JobMarket), world),
        "output": -firms.made.balance,
        "unsold": sum([firm.stock.balance for firm in firms.active]),
    }


def _by_sector(world: World) -> dict[str, int]:
    held = Counter[str]()
    for account in world._ledger.books[None]:
        held[account.sector or "other"] += account.balance
    return dict(held)
