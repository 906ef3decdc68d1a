"""Firms that are slow to hire and to fire, and meanwhile work their staff more or less hard."""

from collections.abc import Callable
from math import floor

from econevents.economy.national.agents import Firm
from econevents.economy.national.firm_rules import FirmRules
from econevents.economy.national.firms import Firms
from econevents.engine.declarations import param, replaces
from econevents.engine.state import Part


class LabourHoarding(Part):
    """Has a firm's rule move its positions only part of the way each month.

    Until its staff is right, it varies their effort to make what it wants, at no change in pay.
    """

    hiring_inertia: float = param(
        0.85,
        "The weight of last month's positions in a plan",
        live=True,
        ge=0,
        lt=1,
        unit="share",
        plausible=(0.5, 0.95),
    )
    effort_range: float = param(
        0.25,
        "The most that output departs from what the staff usually make",
        live=True,
        ge=0,
        lt=1,
        label="Range of effort",
        unit="share",
        source="Assumed",
        plausible=(0.05, 0.3),
    )

    @replaces(FirmRules.choose_staff)
    def _wait(self, usual: Callable[[Firm], int], firm: Firm) -> int:
        wanted = usual(firm)
        heads = wanted + self.hiring_inertia * (firm.positions - wanted)
        return floor(heads + firm.random("inertia").uniform())

    @replaces(Firms.choose_output)
    def _stretch(self, usual: Callable[[Firm], float], firm: Firm) -> float:
        normal, rules = usual(firm), self.world.part(FirmRules)
        if firm not in rules.forecasts or firm.followed() != "adaptive":
            return normal
        least, most = normal * (1 - self.effort_range), normal * (1 + self.effort_range)
        return min(max(rules.output_wanted(firm), least), most)
