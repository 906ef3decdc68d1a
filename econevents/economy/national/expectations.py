"""Prices and wages that allow for the inflation that firms expect."""

from collections.abc import Callable

from econevents.economy.national.agents import Firm
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.firm_rules import FirmRules
from econevents.engine.declarations import param, replaces
from econevents.engine.state import Part


class Expectations(Part):
    """Has each firm's rule add a month of expected inflation to its price and to its wage.

    Without it, prices rise only while firms sell out, so steady inflation needs a steady boom.
    """

    indexation: float = param(
        0.8,
        "The weight of the last year's inflation in what is expected. The rest is the target's",
        live=True,
        ge=0,
        le=1,
        unit="share",
        source="Fitted to the United States, 1959-89",
        plausible=(0.5, 0.9),
    )

    def _drift(self) -> float:
        central = self.world.part(CentralBank)
        target, seen = central.inflation_target, central.figures.inflation
        expected = target if seen is None else target + self.indexation * (seen - target)
        return float((1 + expected) ** (1 / 12))

    @replaces(FirmRules.choose_price)
    def _price(self, usual: Callable[[Firm], float], firm: Firm) -> float:
        return usual(firm) * self._drift()

    @replaces(FirmRules.choose_wage)
    def _wage(self, usual: Callable[[Firm], float], firm: Firm) -> float:
        return usual(firm) * self._drift()
