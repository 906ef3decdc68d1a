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
        0.88,
        "The weight of last month's positions in a plan",
        live=True,
        ge=0,
        lt=1,
        unit="share",
        source="Fitted to the United States, 1959-89",
        plausible=(0.75, 0.93),
    )
    idle_time: float = param(
        0.25,
        "The most by which output falls short of what the staff usually make",
        live=True,
        ge=0,
        lt=1,
        label="Most idle time",
        unit="share",
        source="Set by trial, with the United States' moments of 1959-89 in view",
        plausible=(0.05, 0.3),
    )

    extra_effort: float = param(
        0.05,
        "The most by which it exceeds that",
        live=True,
        ge=0,
        le=1,
        label="Most extra effort",
        unit="share",
        source="Set by trial, with the United States' moments of 1959-89 in view",
        plausible=(0, 0.1),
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
        least, most = normal * (1 - self.idle_time), normal * (1 + self.extra_effort)
        return min(max(rules.output_wanted(firm), least), most)
