"""What the whole town produces, earns and pays, and how well its people live."""

import numpy as np

from econevents.analysis.measures import gini
from econevents.economy.local.agents import Firm, Household
from econevents.economy.local.books import Books
from econevents.economy.local.budgets import Budgets
from econevents.economy.local.businesses import Businesses
from econevents.economy.local.choice import Choice
from econevents.economy.local.errands import Errands
from econevents.economy.local.residents import Residents
from econevents.economy.local.sectors import INDEX, MONTH_DAYS, Floats, assumed
from econevents.economy.local.structure import Structure
from econevents.economy.local.transfers import Transfers
from econevents.economy.town.prices import LARGEST
from econevents.engine import roles
from econevents.engine.declarations import derived, flow, metric, outcome
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World

_IN_SHOPS = ("purchase", "visitor_purchase")
_ORDERS = ("order", "public_purchase", "investment", "export")
_WAGES = ("wage", "commuter_wage", "works_wage")
_EARNED = ("wage", "works_wage", "profit")
_NOT_ADDED = ("imported_input", "sales_tax")


class TownAccounts(Part):
    """Measures the town. Totals are for the whole of it, and outcomes are each agent's own.

    Value added is before taxes on products, and counts each payment when it is made.
    """

    needs = needs(Businesses, Books, Errands, after=Budgets)

    multiplier = roles.multiplier("real_value_added", per="transferred")
    matrix = roles.social_accounts(
        factors={
            "labour": _WAGES,
            "capital": ("profit", "absentee_profit", "profit_tax", "retained_profit"),
        },
        internal="delivery",
        equal=("value_added", "value_added_by_spending", "value_added_by_income"),
        per="scale",
    )

    poverty_line: float | None = assumed(
        None,
        "A month's consumption for each head, at opening prices. By default `poverty_share`",
        "money",
        None,
        gt=0,
        le=LARGEST,
    )
    poverty_share: float = assumed(
        0.6, "The line as a share of the median at the start", "share", (0.4, 0.7), gt=0, le=10
    )

    line: float = 0.0

    value_added = flow(
        *_IN_SHOPS,
        "delivery",
        "works_wage",
        less=("input", *_NOT_ADDED),
        per="scale",
        leads=True,
        doc="Firms' sales less their inputs, so far",
    )
    value_added_by_spending = flow(
        *_IN_SHOPS,
        *_ORDERS,
        "works_wage",
        less=_NOT_ADDED,
        per="scale",
        doc="Final purchases from the town's firms, less imported inputs, so far",
    )
    resident_income = flow(
        *_EARNED,
        *("pension", "remittance", "transfer", "rebate"),
        per="scale",
        leads=True,
        doc="All that households have received so far, before tax",
    )
    earned_income = flow(*_EARNED, per="scale", doc="Households' wages, profits and rents so far")
    wages = flow(*_WAGES, per="scale", doc="Wages so far, commuters' included")
    revenue = flow(*_IN_SHOPS, "delivery", per="scale", doc="All firms' sales so far")
    household_spending = flow(
        "purchase", "order", "import", per="scale", doc="What households have bought so far"
    )

    @derived
    def _scale(self) -> float:
        return self.world.part(Structure).scale

    @derived
    def _sizes(self) -> Floats:
        return np.array([each.size for each in self.world.part(Residents).households], dtype=float)

    def _consumption(self) -> Floats:
        return np.asarray(self.world.part(Budgets).real_budget * MONTH_DAYS / self._sizes)

    def build(self, world: World) -> None:
        median = float(np.median(self._consumption().repeat(self._sizes.astype(int))))
        stated = self.poverty_line and world.money(self.poverty_line)
        self.line = stated or self.poverty_share * median

    @metric(money=True, cumulative=True)
    def value_added_by_income(self, world: World) -> float:
        """Wages, and the surplus in firms' own books, so far."""
        surplus = sum([firm.surplus + firm.takings for firm in world.agents(Firm)])
        return (world.paid(*_WAGES) + surplus) / self._scale

    @metric(money=True, cumulative=True)
    def real_value_added(self, world: World) -> float:
        """The value added in all that has been sold so far, at opening prices."""
        shares = world.part(Structure).shares.value_added.tolist()
        added = [(f.all_sold + f.sold) * shares[INDEX[f.category]] for f in world.agents(Firm)]
        return (sum(added) + world.paid("works_wage")) / self._scale

    @metric(money=True, cumulative=True, leads=True)
    def total_welfare(self, world: World) -> float:
        """Households' welfare so far, in money. A change in it is their equivalent variation."""
        return float(world.part(Budgets).welfare(world.agents(Household)).sum()) / self._scale

    @metric(money=True, cumulative=True)
    def consumer_surplus(self, world: World) -> float:
        """What households have gained so far by prices, variety, travel and what was sold out."""
        missed = sum([each.missed for each in world.agents(Household)])
        return -(float(world.part(Budgets).burden.sum()) + missed) / self._scale

    @metric(unit="count", leads=True)
    def employment(self, world: World) -> float:
        """Paid hours in full-time jobs, commuters' and public works included."""
        works = world.find_part(Transfers)
        hours = sum([firm.hours for firm in world.agents(Firm)])
        hours += sum(each for _, each in works.hours) if works else 0
        return hours / world.part(Residents).full_time_hours / self._scale

    @metric(unit="share")
    def laid_off(self, world: World) -> float | None:
        """The share of residents' usual hours that is in jobs with none."""
        jobs = [job for firm in world.agents(Firm) for job in firm.jobs if job.household]
        usual = sum([job.hours for job in jobs])
        return sum([job.hours for job in jobs if job.worked < 1e-9]) / usual if usual else None

    @metric(money=True)
    def hourly_wage(self, world: World) -> float | None:
        """Firms' mean pay for an hour."""
        firms = world.agents(Firm)
        hours = sum([firm.hours for firm in firms])
        return sum([firm.wage_bill for firm in firms]) / hours if hours else None

    def _prices(self, buyer: str | None) -> dict[str, float]:
        choice, found = self.world.part(Choice), {}
        for sector, firms in self.world.part(Businesses).by_sector.items():
            if firms := [firm for firm in firms if firm.is_trading and firm.usual]:
                prices = choice.prices(firms, buyer).tolist() if buyer else [f.price for f in firms]
                value = sum([price * firm.usual for price, firm in zip(prices, firms, strict=True)])
                found[sector] = value / sum([firm.usual for firm in firms])
        return found

    @derived
    def _basket(self) -> Floats:
        residents = self.world.part(Residents)
        incomes = [each.usual_income for each in residents.households]
        return np.asarray(np.average(residents.baskets, axis=0, weights=incomes))

    @metric(unit="ratio", leads=True, reference=1)
    def price_index(self, world: World) -> float:
        """What households pay in town for what they bought there at the start, with levies."""
        prices = self._prices(Household.BUYER)
        weights = [self._basket.item(INDEX[sector]) for sector in prices]
        return float(np.average([*prices.values()], weights=weights)) if any(weights) else 1.0

    @metric(unit="ratio")
    def sector_prices(self, world: World) -> dict[str, float]:
        """Each sector's prices relative to the start, before levies. Housing's is rent."""
        return self._prices(None)

    @metric(unit="count")
    def firms(self, world: World) -> float:
        """Firms that have not closed down."""
        return sum([firm.stands_for for firm in world.agents(Firm) if firm.is_open])

    @metric(unit="count", cumulative=True)
    def sold_out(self, world: World) -> float:
        """Errands so far for which no shop had the goods or a seat."""
        return world.part(Errands).sold_out / self._scale

    @metric(money=True)
    def debt(self, world: World) -> dict[str, float]:
        """What is owed to the bank."""
        accounts = {
            "firms": [firm.cash.balance for firm in world.agents(Firm)],
            "households": [each.wallet.balance for each in world.agents(Household)],
        }
        return {
            who: -sum([b for b in each if b < 0]) / self._scale for who, each in accounts.items()
        }

    @metric(unit="share", leads=True)
    def poverty_rate(self, world: World) -> float:
        """The share of people whose real consumption is below the poverty line."""
        return float(self._sizes[self._consumption() < self.line].sum() / self._sizes.sum())

    @metric(money=True)
    def poverty_threshold(self, world: World) -> float:
        """The poverty line, for one person and one month."""
        return self.line

    @metric(unit="ratio")
    def income_gini(self, world: World) -> float:
        """The Gini coefficient of households' recent incomes, before tax and transfers."""
        return gini([each.recent_income for each in world.agents(Household)])

    @outcome(Household, money=True)
    def welfare(self, world: World, household: Household) -> float:
        """What it has consumed and saved so far, in money at opening prices and choice."""
        return float(world.part(Budgets).welfare([household])[0])

    @outcome(Household, money=True)
    def spending(self, world: World, household: Household) -> int:
        """What it has bought so far."""
        return household.spent

    @outcome(Household, money=True)
    def receipts(self, world: World, household: Household) -> int:
        """All that it has received so far, before tax."""
        return household.income + household.earned
