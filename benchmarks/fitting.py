"""Print how often fits hold the truth, what they make of a wrong model, and how `local` fares.

Usage: python benchmarks/fitting.py coverage [FITS]      about 10 minutes on two cores
       python benchmarks/fitting.py misfit [FITS]        about 3
       python benchmarks/fitting.py local LAKESIDE.osm NEPAL_ARRIVALS.xlsx OUT     under 30
       python benchmarks/fitting.py guide OUT            about 3

All observations are made by a model, on a seed that the fit never uses. The status is 1 if a
coverage is outside 90% to 99%, a misfit goes unreported, or `local` misses its truth, on Lakeside
or in docs/levy.md.
"""

import logging
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import econevents as ee
from econevents.analysis.assumptions import drawn
from econevents.engine.measuring import labelled, measure
from econevents.running import advance_unrecorded
from econevents.starting import new_recipe
from econevents.studies import Fit, StudyResult
from econevents.studies.planning import prepare

BAZAAR = ee.load(Path(__file__).parents[1] / "tests" / "examples" / "bazaar.py")
RANGES = {name: each.plausible for name, each in BAZAAR.parameters.items() if each.plausible}
ERRORS = {"revenue": 2, "busyness": 0.02}
DAYS, RUNS, UNSEEN = 24, 120, 1_000_000
LEVY, LEVIED_FOR = "levy=0.2", 10 * ee.DAY
logging.disable()


def history(seed, params):
    """Each day's revenue and busyness."""
    world, rows = new_recipe(BAZAAR, seed, params, ()).build(), []
    for day in range(1, DAYS + 1):
        advance_unrecorded(world, day * ee.DAY)
        rows.append(labelled(measure(world)))
    table = pd.DataFrame(rows, [f"{day}d" for day in range(1, DAYS + 1)])[list(ERRORS)]
    return table.assign(revenue=np.diff(table["revenue"], prepend=0))


def observed(number, **more):
    """Parameters from their ranges, and what an observer would see under them."""
    luck = np.random.default_rng(number)
    truth = {name: luck.uniform(*ends) for name, ends in RANGES.items()}
    table = history(UNSEEN + number, truth | more).rename_axis("time").reset_index()
    data = table.melt("time", var_name="metric")
    data["se"] = data["metric"].map(ERRORS)
    return truth, data.assign(value=luck.normal(data["value"], data["se"]))


def revenue(recipe):
    world = recipe.build()
    advance_unrecorded(world, LEVIED_FOR)
    return labelled(measure(world))["revenue"]


def levy_range(fit):
    """As `effect --fit` gives it, by its own plan and estimator, but with no run folders."""
    arms = {"none": ee.Arm(), "levy": ee.Arm(LEVY)}
    job = prepare(BAZAAR, ee.Study("levy", arms=arms, until=LEVIED_FOR, seeds=2, fit=fit), (), {})
    rows = [
        (0, job.plan.draw_of(each), *(revenue(job.recipe(arm, each, job.do[arm])) for arm in arms))
        for each in job.plan.replications()
    ]
    pairs = pd.DataFrame(rows, columns=["metric", "draw", "control", "treated"])
    return drawn(pairs.assign(exact=False), ["metric"]).iloc[0]


def one_fit(number, **more):
    threadpool_limits(1)
    truth, data = observed(number, **more)
    with tempfile.TemporaryDirectory() as folder:
        fit = ee.fit(BAZAAR, data, RANGES, runs=RUNS, out=folder)
        found, draws, effect = fit.parameters(), fit.draws(), levy_range(fit)
        is_missed = (fit.series()["status"] != "met").any()
    seeds = range(2 * UNSEEN, 2 * UNSEEN + 100)
    arms = [[revenue(new_recipe(BAZAAR, s, truth | more, do)) for s in seeds] for do in (LEVY, ())]
    true_effect = np.subtract(*arms).mean()
    low, high = (draws["draw"] * draws["stay"]).quantile([0.025, 0.975])
    return {
        **{f"covers {k}": found["low"][k] <= v <= found["high"][k] for k, v in truth.items()},
        "covers draw * stay": low <= truth["draw"] * truth["stay"] <= high,
        "covers the levy's effect": effect["range_low"] <= true_effect <= effect["range_high"],
        "luck's interval alone would": effect["low"] <= true_effect <= effect["high"],
        "colour is flagged": found["status"]["colour"] == "not identified",
        "the pair is flagged": (found["status"][["draw", "stay"]] == "only jointly").all(),
        "as a product": found["note"][["draw", "stay"]].str.contains("product").all(),
        "elasticity is identified": found["status"]["elasticity"] == "identified",
        "a misfit is reported": is_missed,
        **{f"width kept by {name}": found["width"][name] for name in ("elasticity", "speed")},
    }


def growing(number):
    return one_fit(number, growth=0.02)


def many(task, count):
    with ProcessPoolExecutor(2) as pool:
        shares = pd.DataFrame(pool.map(task, range(int(count)))).astype(float).mean()
    print(f"{count} fits of {RUNS} runs\n{shares.to_string(float_format='{:.1%}'.format)}")
    return shares


def coverage(count=200):
    return many(one_fit, count).filter(like="covers").between(0.9, 0.99).all()


def misfit(count=50):
    """The data's market grows by 2% a day, and the fitted one cannot grow."""
    return many(growing, count)["a misfit is reported"] >= 0.95


def local(lakeside, arrivals, out):
    """Fitted to 2018 and 2019. The half-year that is held out has the collapse of 2020."""
    season = ee.Series(arrivals, totals_per="1d", mean=1, mean_in=2018)
    town = {"map": lakeside, "currency": "NPR", "resolution": "daily", "scale": 0.05}
    town |= {"start_date": "2018-01-01", "season": season}
    truth = {"staffing_weeks": 9, "occupancy": 0.45, "discounting": 0.35, "slack": 0.15}
    run = ee.Simulation("local", seed=UNSEEN, **town, **truth).run("2020-07-01")
    shares = {"revenue": 0.01, "employment": 0.005, "price_index": 0.001}
    shares["sector_prices[lodging]"] = 0.005
    months = run.by_period("month")[list(shares)].rename(str).rename_axis("date").reset_index()
    data = months.melt("date", var_name="metric")
    data["se"] = data["value"] * data["metric"].map(shares)
    data["value"] = np.random.default_rng(0).normal(data["value"], data["se"])
    start = time.perf_counter()
    fit = ee.fit(
        "local", data, list(truth), runs=100, hold_out_from="2020-01", workers=2, out=out, **town
    )
    minutes, found = (time.perf_counter() - start) / 60, fit.parameters().assign(truth=truth)
    print(f"{fit}\n{found.drop(columns='note')}\n{fit.forecasts()}\n{minutes:.1f} minutes")
    inside = fit.forecasts()["inside"].sum() / fit.forecasts()["count"].sum()
    return found["truth"].between(found["low"], found["high"]).all() and inside >= 0.9


def guide(out):
    """The commands of docs/levy.md, as they stand there."""
    docs = Path(__file__).parents[1] / "docs"
    folder = Path(shutil.copytree(docs / "examples", out), "levy")
    for line in re.findall(r"```sh\n(.*)\n```", (docs / "levy.md").read_text("utf-8")):
        subprocess.run([sys.executable, "-m", *shlex.split(line)], cwd=folder, check=True)  # noqa: S603
    found = Fit(folder / "runs/fit").parameters()
    drivers = StudyResult(folder / "runs/levy").assumptions().groupby("metric")["parameter"].first()
    return (
        found["status"]["tourist_elasticity"] == "not identified"
        and found["low"]["occupancy"] < 0.4 < found["high"]["occupancy"] < 0.5
        and drivers["visitor_revenue"] == "tourist_elasticity"
    )


if __name__ == "__main__":
    pd.set_option("display.width", 160, "display.max_columns", 20)
    checks = {"coverage": coverage, "misfit": misfit, "local": local, "guide": guide}
    sys.exit(not checks[sys.argv[1]](*sys.argv[2:]))
