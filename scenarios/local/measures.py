"""What the studies measure, each from one arm and its control."""

import math

import econevents as ee
from econevents.economy import local


def _change(run: ee.Simulation, control: ee.Simulation, metric: str) -> float:
    return run.metrics[metric] - control.metrics[metric]


def _per_unit(run: ee.Simulation, control: ee.Simulation, metric: str, of: str) -> float:
    unit = _change(run, control, of)
    return _change(run, control, metric) / unit if unit else 0.0


def inflation(run: ee.Simulation, control: ee.Simulation) -> float:
    """How much higher prices are, as a mean over the days of the run."""
    ours, theirs = (
        each.table("metrics").query("metric == 'price_index'").set_index("time")["value"]
        for each in (run, control)
    )
    return float((ours / theirs).mean() - 1)


def multipliers(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """Value added for each unit transferred: at opening prices, in money, and by the matrix."""
    transferred = _change(run, control, "transferred")
    return {
        "multiplier": _per_unit(run, control, "real_value_added", "transferred"),
        "money_multiplier": _per_unit(run, control, "value_added", "transferred"),
        "analytic_multiplier": run.world.part(local.SteadyState).multiplier if transferred else 0,
        "inflation": inflation(run, control),
    }


def cash_effects(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """The same, and the transfers' size beside a year's value added."""
    a_year = control.metrics["value_added"] * ee.seconds("1y") / control.time
    found = multipliers(run, control)
    del found["analytic_multiplier"]  # which is for the poorest group, at fixed prices
    return found | {"share_of_gdp": _change(run, control, "transferred") / a_year}


def visitors_money(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """What each further unit that visitors spend adds to each total."""
    totals = ["resident_income", "total_welfare", "value_added", "wages", "taxes", "revenue"]
    return {f"{name}_per_unit": _per_unit(run, control, name, "visitor_revenue") for name in totals}


def wage_elasticity(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """In the jobs that a minimum binds: the change in hours over that in pay, in the last week."""
    least, level = run.world.part(local.Work).least_pay(), control.world.part(local.Work).level
    ours, theirs = (
        [job for firm in each.world.agents(local.Firm) for job in firm.jobs]
        for each in (run, control)
    )
    bound = [(a, b) for a, b in zip(ours, theirs, strict=True) if b.rate * level < least]
    hours, before = sum(a.worked for a, _ in bound), sum(b.worked for _, b in bound)
    if not (hours and before):
        return {"own_wage_elasticity": 0, "share_of_hours_bound": 0}
    pay_before = sum(b.worked * b.rate * level for _, b in bound) / before
    return {
        "own_wage_elasticity": math.log(hours / before) / math.log(least / pay_before),
        "share_of_hours_bound": before / sum(job.worked for job in theirs),
    }


def depths(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """How bad the worst calendar quarter was."""
    quarters = run.by_period("quarter")
    return {
        "highest_poverty": quarters["poverty_rate"].max(),
        "lowest_employment": quarters["employment"].min(),
        "fewest_firms": quarters["firms"].min(),
    }
