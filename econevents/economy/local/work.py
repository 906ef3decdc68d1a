"""Hours, lay-offs and pay."""

import numpy as np

from econevents.economy.local.agents import Firm, Household, Job
from econevents.economy.local.sectors import WEEK_DAYS, assumed, is_dawn
from econevents.economy.local.steady_state import SteadyState
from econevents.economy.town.prices import LARGEST
from econevents.engine import roles
from econevents.engine.declarations import step
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World


class Work(Part):
    """Sets each job's hours by its firm's sales, and all pay by the town's employment.

    A firm that is short of work cuts everyone's hours down to `short_time`, and then lays people
    off, last in first out. It takes them back when sales return.
    """

    needs = needs(after=SteadyState)

    pay = roles.wages("wage", "commuter_wage")

    short_time: float = assumed(
        0.7,
        "The least share of its usual hours that a job is kept at",
        "share",
        (0.4, 1),
        gt=0,
        le=1,
    )
    wage_response: float = assumed(
        0.1, "The elasticity of pay to the town's employment", "ratio", (0, 0.5), ge=0, le=5
    )
    wage_weeks: float = assumed(26, "How slowly pay adjusts", "weeks", (8, 104), ge=1)
    labour_substitution: float = assumed(
        0.2,
        "How a job's hours fall as a minimum raises its pay, at the same sales",
        "ratio",
        (0, 0.6),
        live=True,
        ge=0,
        le=1,
    )
    minimum_wage: float | None = assumed(
        None, "An hour's least pay", "money", None, live=True, ge=0, le=LARGEST
    )
    minimum_wage_share: float | None = assumed(
        None,
        "The same, as a share of residents' median pay at the start. The higher one holds",
        "share",
        (0.3, 0.8),
        live=True,
        ge=0,
        le=100,
    )

    level: float = 1.0
    """Pay relative to the start, but for a minimum."""
    usual_hours: float = 0.0
    median_rate: float = 0.0

    def build(self, world: World) -> None:
        jobs: list[Job] = [job for firm in world.agents(Firm) for job in firm.jobs]
        self.usual_hours = sum(job.hours for job in jobs)
        if pairs := [(job.rate, job.hours) for job in jobs if job.household]:
            rates, hours = np.transpose(pairs)
            self.median_rate = float(np.quantile(rates, 0.5, weights=hours, method="inverted_cdf"))

    def pulse(self, world: World) -> None:
        if is_dawn(world) and self.usual_hours:
            employment = sum([firm.hours for firm in world.agents(Firm)]) / self.usual_hours
            target = employment**self.wage_response
            self.level += (target - self.level) / (self.wage_weeks * WEEK_DAYS)

    def least_pay(self) -> float:
        """The minimum wage in force, or 0."""
        stated = (self.minimum_wage or 0) * self.world.minor_units
        return max(stated, (self.minimum_wage_share or 0) * self.median_rate)

    @step
    def staffing(self, firm: Firm) -> float:
        """The multiple of its usual hours that a firm wants this week."""
        return firm.staffed_for / firm.usual

    @step
    def pay_level(self, firm: Firm) -> float:
        """What a firm pays, relative to the start, but for a minimum."""
        return self.level

    def payroll(self, firm: Firm) -> tuple[list[tuple[Household | None, float]], float]:
        """The week's pay for each job, and the cost of what replaces hours that a minimum cuts."""
        wanted, least, level = self.staffing(firm), self.least_pay(), self.pay_level(firm)
        each = max(wanted, self.short_time)
        left = wanted * sum([job.hours for job in firm.jobs if job.household])
        payroll: list[tuple[Household | None, float]] = []
        replaced = usual = cost = covered = 0.0
        for job in firm.jobs:
            hours = min(left, each * job.hours) if job.household else wanted * job.hours
            left -= hours if job.household else 0
            rate = job.rate * level
            if rate < least:
                kept = hours * (least / rate) ** -self.labour_substitution
                replaced += (hours - kept) * (rate + least) / 2
                hours, rate = kept, least
            if job.household and (forgone := hours * (1 - job.household.willing)):
                payroll.append((None, forgone * rate))
                covered, hours = covered + forgone, hours - forgone
            job.worked = hours
            payroll.append((job.household, hours * rate))
            usual += job.hours * job.rate
            cost += job.hours * rate
        firm.hours = sum([job.worked for job in firm.jobs]) + covered
        firm.wage_bill = sum([pay for _, pay in payroll])
        firm.wage_level = cost / usual if usual else level
        return payroll, replaced
