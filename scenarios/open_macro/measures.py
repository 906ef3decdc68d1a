"""What the studies of `open_macro` measure in each run, beyond what those of `macro` do."""

import econevents as ee
from econevents.economy.national import BusinessCycle

from ..macro.measures import YEAR, curves, yearly

FORK = "15y"
"""By then firms' debts have settled, and with them the boom of the first years."""


def cycle(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """The moments since the warm-up, with those of persistence first."""
    found = run.world.part(BusinessCycle).found
    return {name: found[name] for name in sorted(found, key=lambda name: "persistence" not in name)}


def regularities(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """As for `macro`, since the warm-up: less its bands for inflation, and with the reward."""
    first = run.world.params.warm_up
    found = curves(yearly(run).loc[first:])
    rewards = run.table("metrics").query(f"metric == 'reward' and time > {first * YEAR}")["value"]
    kept = {name: value for name, value in found.items() if not name.startswith("years_of")}
    return {"mean_reward": float(rewards.mean())} | kept


def responses(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """Means over each year since the fork."""
    names = ["unemployment", "saving_rate", "second_incomes"]
    after = yearly(run).loc[ee.seconds(FORK) // YEAR :, names]
    return {
        f"{name}_in_year_{year}": value
        for name in names
        for year, value in enumerate(after[name], 1)
    }


def shares_of_before(run: ee.Simulation, control: ee.Simulation) -> dict[str, dict[int, float]]:
    """Each year since the fork, over the mean of the three before it."""
    rows = run.table("metrics").query("unit.isna() or unit == 'recipients'").query("time > 0")
    years = rows.groupby([(rows["time"] - 1) // YEAR + 1, "metric"])["value"].mean().unstack()
    fork = ee.seconds(FORK) // YEAR
    names = {
        "real_gdp": "gdp_against_before",
        "real_imports": "imports_against_before",
        "real_consumption": "consumption_against_before",
        "consumption_per_household": "recipients_consumption_against_before",
    }
    shares = years.loc[fork + 1 :, [*names]] / years.loc[fork - 2 : fork, [*names]].mean()
    return {
        label: dict(zip(shares.index * YEAR, shares[name], strict=True))
        for name, label in names.items()
    }
