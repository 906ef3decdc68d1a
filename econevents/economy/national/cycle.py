"""The series by which business cycles are measured, and their moments so far."""

from math import isnan
from statistics import fmean

from econevents.economy.national.accounts import NationalAccounts
from econevents.economy.national.agents import Figures, Household
from econevents.economy.national.firms import Firms
from econevents.economy.national.moments import cycle_moments
from econevents.economy.national.people import People
from econevents.engine.declarations import metric, on, param
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import MONTH
from econevents.engine.world import World


class BusinessCycle(Part):
    """Measures consumer prices, real spending, and the cycle's moments, for `fit` to match.

    It changes nothing in the economy.
    """

    needs = needs(after=[People, Firms, NationalAccounts])

    warm_up: int = param(15, "Left out of the moments", ge=0, le=1000, unit="years")

    put_to_use: int = 0
    """The pieces in firms' plant and stock as the last month closed, and all used up by then."""
    months: list[dict[str, float]] = []
    """Of this year, or of the last until another has closed."""
    years: dict[str, list[float]] = {}
    """The means of each series, since the warm-up."""
    found: dict[str, float] = {}

    def build(self, world: World) -> None:
        self.put_to_use = _put_to_use(world)

    @on(Figures)
    def _note(self, world: World, figures: Figures) -> None:
        before, self.put_to_use = self.put_to_use, _put_to_use(world)
        consumed = sum([household.bought for household in world.agents(Household)])
        year, month = divmod(world.now // MONTH, 12)
        accounts = world.part(NationalAccounts).before  # which are still last month's
        spent = world.paid("consumption") - accounts["consumption"]
        seen = {
            "unemployment": figures.unemployment,
            "prices": spent / consumed if consumed else figures.price,
            "output": -world.part(Firms).made.balance - accounts["output"],
            "consumption": consumed,
            "investment": self.put_to_use - before - consumed,
        }
        self.months = [*self.months[:month], seen]
        if len(self.months) == 12 and year >= self.warm_up:
            for name in seen:
                self.years.setdefault(name, []).append(fmean([each[name] for each in self.months]))
            self.found = {k: v for k, v in cycle_moments(self.years).items() if not isnan(v)}

    def _real(self, name: str) -> float | None:
        return self.months[-1][name] * self.world.part(People).first_wage if self.months else None

    @metric(money=True)
    def real_consumption(self, world: World) -> float | None:
        """The month's, with imports, at the first price."""
        return self._real("consumption")

    @metric(money=True)
    def real_investment(self, world: World) -> float | None:
        """The month's new capital, research and change in unsold goods, at the first price."""
        return self._real("investment")

    @metric(money=True)
    def consumer_prices(self, world: World) -> float | None:
        """The mean price that households paid in the month, with imports."""
        return self.months[-1]["prices"] if self.months else None

    @metric(unit="index")
    def moments(self, world: World) -> dict[str, float]:
        """Those of `cycle_moments`, over the whole years since the warm-up."""
        return self.found


def _put_to_use(world: World) -> int:
    firms = world.part(Firms)
    return firms.used.balance + sum([f.capital.balance + f.stock.balance for f in firms.active])
