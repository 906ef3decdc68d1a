"""Print how `local` compares with its matrix, with itself, with theory and with the evidence.

Usage: python benchmarks/local_economy.py LAKESIDE.osm KENYA_SAM.csv [CHECK ...]
The checks are multiplier, drift, agreement, welfare, evidence and speed. All take 15 minutes.
"""

import gc
import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from time import process_time

import numpy as np
from scipy import stats

import econevents as ee
from econevents.economy import local

LAKESIDE, KENYA = sys.argv[1:3]
TOWNS = {
    "Lakeside": {"map": LAKESIDE, "currency": "NPR"},
    "Helsinki": {"map": "helsinki"},
    "generated": {"map": "generated"},
}
STUDIES = ee.load("local").studies
logging.disable()


def run(seed, until, do=(), **params):
    return ee.Simulation("local", seed=seed, do=do, **{"resolution": "daily"} | params).run(until)


def show(title, measure, seeds, **params):
    """Each figure's mean over seeds, with its 95% interval."""
    with ProcessPoolExecutor(2) as pool:
        rows = list(pool.map(partial(measure, **params), range(seeds)))
    print(f"{title} ({seeds} seeds)")
    for name in rows[0]:
        values = [row[name] for row in rows]
        mean, half = np.mean(values), stats.t.ppf(0.975, seeds - 1) * stats.sem(values)
        print(f"  {name}: {mean:.4g} [{mean - half:.4g}, {mean + half:.4g}]", flush=True)


def studied(seed, study, arms, **params):
    study = STUDIES[study]
    params = {**study.params, **params}
    control, found = run(seed, study.until, **params), {}
    for arm in arms:
        measured = study.measure(run(seed, study.until, study.arms[arm].do, **params), control)
        found |= {f"{arm}: {name}": value for name, value in measured.items()}
    return found


def multiplier():
    kenya = {"study": "multiplier", "arms": ["transfer"], "accounts": KENYA, "map": "generated"}
    for change in [{"local_share": each} for each in (1, 0.75, 0.5)] + [
        {"slack": each} for each in (0.05, 0)
    ]:
        show(f"Kenya's matrix, {change}", studied, 4, **kenya, **change)


def drifted(seed, **params):
    readings = run(seed, "1y", **params).table("metrics").query("unit.isna()")
    by_day = readings.pivot(index="time", columns="metric", values="value")
    names = ["hourly_wage", "price_index", "employment", "firms"]
    return dict(100 * (by_day[names].iloc[-1] / by_day[names].iloc[0] - 1))


def drift():
    for name, town in TOWNS.items():
        show(f"Drift in a year, in %: {name}", drifted, 10 if name == "generated" else 4, **town)


def effects(seed, **params):
    control, found = run(seed, "13w", **params).metrics, {}
    for name, do, unit in [
        ("transfer", "transfer(months=1, poorest=0.3)", "transferred"),
        ("visitors", "season=1.3", "visitor_revenue"),
    ]:
        treated = run(seed, "13w", do, **params).metrics
        for metric in (unit, "value_added", "earned_income", "total_welfare"):
            found[f"{name}: {metric}, millions"] = (treated[metric] - control[metric]) / 1e6
    return found


def agreement():
    for change in ({}, {"scale": 0.3}, {"resolution": "hourly"}):
        show(f"Effects in Lakeside, {change}", effects, 4, **TOWNS["Lakeside"], **change)


def bought(sim, sector):
    """By households, in the whole town."""
    legs, accounts = sim.table("transactions"), sim.table("accounts").set_index("account")
    own = (legs["kind"] == "purchase") & (legs["payee"].map(accounts["sector"]) == sector)
    return legs["amount"][own].sum() / sim.world.minor_units / sim.world.params.scale


def harberger(seed, **params):
    do = "tax('restaurant', 0.1, buyers='residents', use='rebate')"
    control, taxed = run(seed, "26w", **params), run(seed, "26w", do, **params)
    unpaid = taxed.world.part(local.Taxes).funds["rebate"].balance / 100 / taxed.world.params.scale
    loss = control.metrics["total_welfare"] - taxed.metrics["total_welfare"] - unpaid
    triangle = 0.1 * (bought(control, "restaurant") - bought(taxed, "restaurant")) / 2
    surplus = control.metrics["consumer_surplus"] - taxed.metrics["consumer_surplus"]
    return {
        "lost consumer surplus less revenue, over the triangle": (surplus - taxed.metrics["levied"])
        / triangle,
        "lost welfare, over the triangle": loss / triangle,
    }


def ceilings(seed, **params):
    control = run(seed, "8w", **params).metrics
    food = run(seed, "8w", "price_ceiling('grocery', 0.9)", **params).metrics
    rooms = run(seed, "8w", "price_ceiling('lodging', 0.75)", **params).metrics
    wanting = rooms["turned_away"] + rooms["tourist_arrivals"]
    return {
        "groceries at 0.9: welfare, %": 100
        * (food["total_welfare"] / control["total_welfare"] - 1),
        "hotels at 0.75: parties turned away, %": 100 * rooms["turned_away"] / wanting,
        "no ceiling: parties turned away": control["turned_away"],
    }


def welfare():
    lakeside = TOWNS["Lakeside"]
    apart = {"commuters": 1, "absentee_owners": 1, "household_count": 8000}
    show("A tax on restaurants, where no income feeds back", harberger, 4, **lakeside, **apart)
    show("The same in the usual town", harberger, 4, **lakeside)
    show("Ceilings", ceilings, 4, **lakeside)


def short_runs(seed, **params):
    control = run(seed, "4w", **params)
    gift = run(seed, "4w", "transfer(months=0.25)", **params)
    ours, theirs = (s.table("agents").query("kind == 'household'") for s in (gift, control))
    each = gift.table("transfers")["amount"].iloc[0] / 100
    spent = (ours["spending"] - theirs["spending"]) / each
    fifths = (theirs["wealth"] / theirs["income"]).rank(pct=True)
    found = {
        "windfall spent in 4 weeks": spent.mean(),
        "by the fifth with least cash": spent[fifths <= 0.2].mean(),
        "by the fifth with most": spent[fifths > 0.8].mean(),
        "income Gini": control.metrics["income_gini"],
    }

    def prices(sim, metric):
        rows = sim.table("metrics").query("metric == 'sector_prices' and unit == @metric")
        return rows.set_index("time")["value"]

    rate = control.world.part(local.Council).tax_rate(2)  # restaurants'
    for change in (0.03, -0.03):
        passed = prices(run(seed, "26w", f"vat_change={change}", **params), "restaurant") - 1
        for weeks in (4, 26):
            found[f"VAT {change:+}: passed on by week {weeks}"] = (
                passed[weeks * 7 * ee.DAY] * (1 + rate) / change
            )
    slump = prices(run(seed, "26w", "season=0.1", **params), "lodging")
    found["hotel prices after 26 weeks at a tenth of the arrivals"] = slump.iloc[-1] - 1
    return found


def rhythm(seed, **params):
    sim = run(seed, "4w", **params | {"resolution": "hourly"})
    legs, accounts = sim.table("transactions"), sim.table("accounts").set_index("account")
    legs = legs.assign(sector=legs["payee"].map(accounts["sector"]))
    legs = legs.query("kind in ['purchase', 'visitor_purchase'] and sector != 'lodging'")
    days = legs.groupby(legs["time"] // ee.DAY % 7).size()
    bars = legs.query("sector == 'bar'")
    is_late = (bars["time"] - 4 * ee.HOUR) % ee.DAY >= 17 * ee.HOUR
    return {
        "purchases on Friday, over the mean": days[4] / days.mean(),
        "on Sunday": days[6] / days.mean(),
        "bars' takings after 21:00": bars["amount"][is_late].sum() / bars["amount"].sum(),
    }


def evidence():
    lakeside = TOWNS["Lakeside"]
    half = lakeside | {"scale": 0.05}
    show("cash, Lakeside", studied, 4, study="cash", arms=["two thirds"], **half)
    closed = {"accounts": KENYA, "local_share": 1, "commuters": 0, "absentee_owners": 0}
    closed |= {"map": "generated", "arrivals_per_hour": 0, "household_count": 4000}
    show("cash, Kenya's matrix, all local", studied, 4, study="cash", arms=["two thirds"], **closed)
    show("visitors, Lakeside", studied, 4, study="visitors", arms=["a fifth more"], **half)
    arms = ["80%", "80%, no substitution"]
    show("minimum_wage, Lakeside", studied, 4, study="minimum_wage", arms=arms, **half)
    show("Lakeside", short_runs, 4, **half)
    show("Helsinki", rhythm, 4, **TOWNS["Helsinki"])


def speed():
    for name, town in TOWNS.items():
        run(0, "1d", **town)
        seconds = {}
        for resolution in ("hourly", "daily"):
            gc.collect()
            began = process_time()
            sim = run(0, "2w", resolution=resolution, **town)
            fortnight, began = process_time() - began, process_time()
            sim.run("10w")
            seconds[resolution] = process_time() - began
            print(f"{name}, {resolution}: built and run for two weeks in {fortnight:.1f} s")
        print(f"{name}: the next 8 weeks, daily, are {np.divide(*seconds.values()):.1f}x as fast")


if __name__ == "__main__":
    for check in (multiplier, drift, agreement, welfare, evidence, speed):
        if check.__name__ in sys.argv[3:] or not sys.argv[3:]:
            check()
