"""The town's headline figures, and each resident's outcomes."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from econevents.analysis import gini, quintiles, rank_correlation
from econevents.economy.town.business import Business, Dissolving
from econevents.economy.town.entry_exit import Turnover
from econevents.economy.town.households import Households, MovedIn, MovingOut, Resident
from econevents.economy.town.labour import Labour
from econevents.engine.declarations import flow, metric, on, outcome
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, WEEK
from econevents.engine.world import World

_FADING = 0.7


class Statistics(Part):
    """Measures prices, inequality and mobility, and each resident's real income and wealth.

    Mobility and persistence are among those who have lived in the town from the start.
    """

    needs = needs(after=[Households | None, Turnover | None, Labour | None])

    first_wealth: dict[Resident, int] = {}
    moved: NDArray[np.bool_]
    """Who has been in another fifth of wealth than at the start, on any midnight."""
    counted: dict[Resident, tuple[int, float]] = {}
    """Each one's wealth at the last midnight, and real saving until then."""
    paid: float = 0.0
    usual: float = 0.0
    """Fading sums of residents' spending, and of the same at the prices of the start."""
    totals: tuple[int, float] = (0, 0.0)
    past_revenue: deque[tuple[int, int]] = deque(maxlen=8)
    dissolved_takings: int = 0

    leakage = flow(
        "stock",
        "outside wage",
        "outside profit",
        "rent",
        "bills",
        doc="Money that has left town so far: stock, rent, bills, outsiders' wages and profit",
    )

    def build(self, world: World) -> None:
        self.first_wealth = {resident: resident.wealth() for resident in world.agents(Resident)}
        self.counted = {resident: (wealth, 0.0) for resident, wealth in self.first_wealth.items()}
        self.moved = np.zeros(len(self.first_wealth), dtype=bool)

    def pulse(self, world: World) -> None:
        if world.now % DAY == 0:
            self.moved = self._moved()
            self.past_revenue.append((world.now, self._revenue()))
            spent = sum([resident.spent for resident in self.counted])
            consumed = sum([resident.consumed for resident in self.counted])
            self.paid = _FADING * self.paid + spent - self.totals[0]
            self.usual = _FADING * self.usual + consumed - self.totals[1]
            self.totals = (spent, consumed)
            self.counted = {each: (each.wealth(), self._real_saving(each)) for each in self.counted}

    @on(MovedIn)
    def _count_in(self, world: World, news: MovedIn) -> None:
        self.counted.setdefault(news.resident, (news.resident.wealth(), 0.0))

    @on(MovingOut)
    def _count_out(self, world: World, news: MovingOut) -> None:
        if self.counted.pop(resident := news.resident, None):
            self.totals = (self.totals[0] - resident.spent, self.totals[1] - resident.consumed)
        if resident in self.first_wealth:
            self.moved = np.delete(self.moved, [*self.first_wealth].index(resident))
            del self.first_wealth[resident]

    @on(Dissolving)
    def _forget_takings(self, world: World, news: Dissolving) -> None:
        self.dissolved_takings += news.business.takings

    def _revenue(self) -> int:
        takings = [business.takings for business in self.world.agents(Business)]
        return self.dissolved_takings + sum(takings)

    def _purchasing_power(self) -> float:
        """From the prices, after all taxes, that residents have paid in the last few days."""
        return self.usual / self.paid if self.paid > 0 else 1.0

    def _real_saving(self, resident: Resident) -> float:
        wealth, saved = self.counted.get(resident, (0, 0.0))
        return saved + (resident.wealth() - wealth) * self._purchasing_power()

    def _wealth(self) -> list[int]:
        return [resident.wealth() for resident in self.first_wealth]

    def _moved(self) -> NDArray[np.bool_]:
        before = quintiles([*self.first_wealth.values()])
        moved: NDArray[np.bool_] = self.moved | (quintiles(self._wealth()) != before)
        return moved

    @metric(unit="count")
    def businesses_trading(self, world: World) -> int:
        """Businesses that have sold something in the last seven days."""
        since = max(0, world.now - WEEK)
        return sum(
            [b.last_sale is not None and b.last_sale >= since for b in world.agents(Business)]
        )

    @metric(unit="index", leads=True, reference=1)
    def price_index(self, world: World) -> float:
        """Menu prices relative to the start, weighted by expected sales then."""
        total = weights = 0.0
        for business in world.agents(Business):
            if business.is_open:
                weight = business.weight / len(business.menu)
                for offer in business.menu.values():
                    total += weight * (offer.price / offer.first_price)
                    weights += weight
        return total / weights if weights else 1.0

    @metric(unit="share")
    def repriced_share(self, world: World) -> float | None:
        """The share of menu items whose price has ever changed."""
        marks = [offer.repriced for b in world.agents(Business) for offer in b.menu.values()]
        return sum(marks) / len(marks) if marks else None

    @metric(unit="index")
    def gini(self, world: World) -> float | None:
        """Inequality of residents' wealth: cash, deposits and businesses' cash, less debt."""
        residents = world.agents(Resident)
        return gini([resident.wealth() for resident in residents]) if residents else None

    @metric(unit="correlation")
    def wealth_rank_persistence(self, world: World) -> float | None:
        """The rank correlation of residents' wealth with their wealth at the start."""
        before = [*self.first_wealth.values()]
        return rank_correlation(before, self._wealth()) if before else None

    @metric(unit="share")
    def quintile_mobility(self, world: World) -> float | None:
        """The share of residents who have ever been in another fifth of wealth."""
        return float(self._moved().mean()) if self.first_wealth else None

    @metric(unit="times a year")
    def velocity(self, world: World) -> float | None:
        """The last week's revenue at a yearly rate, over residents' and businesses' money."""
        if not self.past_revenue:
            return None
        then, revenue = self.past_revenue[max(0, len(self.past_revenue) - 7)]
        held = sum([resident.money() for resident in self.counted])
        held += sum([business.cash.balance for business in world.agents(Business)])
        return (self._revenue() - revenue) * 365 * DAY / (world.now - then) / held if held else None

    @metric(unit="share")
    def action_success(self, world: World) -> dict[str, float]:
        """For each action, the share of tries so far that were not refused."""
        return world.success_rates()

    @outcome(Resident, unit="money")
    def real_income(self, world: World, resident: Resident) -> float:
        """All that a resident has spent or saved so far, at the prices of the start."""
        return (resident.consumed + self._real_saving(resident)) / world.minor_units

    @outcome(Resident, unit="money")
    def real_consumption(self, world: World, resident: Resident) -> float:
        """A resident's spending so far, at the prices of the start."""
        return resident.consumed / world.minor_units

    @outcome(Resident, unit="money")
    def real_wealth(self, world: World, resident: Resident) -> float:
        """A resident's wealth, at the prices of the start."""
        return resident.wealth() * self._purchasing_power() / world.minor_units
