"""Investment that takes time."""

from collections.abc import Callable
from statistics import fmean

from econevents.economy.national.agents import Failing, Firm
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.firm_rules import FirmRules
from econevents.engine.declarations import on, param, replaces
from econevents.engine.state import Part
from econevents.engine.world import World


class TimeToBuild(Part):
    """Spreads each investment that a firm's rule decides on over `building_months`.

    Each month's instalment adds to its capital as soon as it is bought.
    """

    building_months: int = param(
        18,
        "Over which a project is paid for",
        live=True,
        ge=1,
        le=120,
        unit="months",
        source="Assumed",
        plausible=(6, 24),
    )

    projects: dict[Firm, list[float]] = {}
    """The pieces that each has decided on, month by month."""

    @replaces(FirmRules.choose_investment)
    def _spread(self, usual: Callable[[Firm], float], firm: Firm) -> float:
        price = self.world.part(CentralBank).figures.price
        earlier = self.projects.get(firm) or [firm.investment / price] * self.building_months
        begun = [*earlier, usual(firm) / price]
        self.projects[firm] = begun[-self.building_months :]
        return fmean(self.projects[firm]) * price

    @on(Failing)
    def _abandon(self, world: World, news: Failing) -> None:
        self.projects.pop(news.firm, None)
