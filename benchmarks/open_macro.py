"""Fits `open_macro` to the United States up to 1989, and tries it on what was held out.

python benchmarks/open_macro.py fit runs/us       # about 20 minutes on two cores
python benchmarks/open_macro.py held-out runs/us  # about 7
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
from statsmodels.datasets import macrodata

import econevents as ee
from econevents.economy.national import BusinessCycle, cycle_moments
from econevents.studies import Fit

COLUMNS = {
    "unemp": "unemployment",
    "cpi": "prices",
    "realgdp": "output",
    "realcons": "consumption",
    "realinv": "investment",
}
# The series end in the middle of 2009.
PERIODS = {"1959-89": (1959, 1989), "1990-2008": (1990, 2008)}
FITTED = [
    "mean_unemployment",
    *(
        f"{of}_of_{x}"
        for x in ("unemployment", "growth", "inflation")
        for of in ("sd", "persistence")
    ),
]
RANGES = {
    "habit": (0.7, 0.92),
    "hiring_inertia": (0.7, 0.93),
    "indexation": (0.3, 0.9),
    "price_step": (0.02, 0.08),
    "buffer_adjustment": (0.12, 0.35),
    "sentiment_persistence": (0.8, 0.95),
    "separation_rate": (0.025, 0.045),
}
WARM_UP, FIRST_YEAR, RUNS = 15, 1959, 30


def by_period(years):
    return pd.DataFrame({name: cycle_moments(years.loc[a:b]) for name, (a, b) in PERIODS.items()})


def observed():
    years = macrodata.load_pandas().data.groupby("year")[[*COLUMNS]].mean().rename(columns=COLUMNS)
    return by_period(years.assign(unemployment=years["unemployment"] / 100))


def fit(out):
    values = observed().loc[FITTED, "1959-89"]
    data = pd.DataFrame({"group": FITTED, "value": values.to_numpy()})
    # The data are one history, and the model's luck says how far that strays: so no error.
    data = data.assign(metric="moments", time=f"{WARM_UP + 31}y", se=0.0)
    result = ee.fit("open_macro", data, RANGES, runs=160, workers=2, out=out)
    print(result.parameters().to_string(), result.series().to_string(), sep="\n")


def simulated(name, seed, params):
    scenario = ee.load(name)
    scenario = scenario if BusinessCycle in scenario.parts else scenario.extend(BusinessCycle)
    sim = ee.Simulation(scenario, seed=seed, **params).run(f"{WARM_UP + 50}y")
    years = pd.DataFrame(sim.world.part(BusinessCycle).years)
    return by_period(years.set_axis(years.index + FIRST_YEAR)).stack()


def held_out(out):
    """Each run has a seed that the fit never used and, for `open_macro`, a draw of its own."""
    table = {"data": observed().stack().map("{:.3g}".format)}
    draws = Fit(out).draws().sample(RUNS, random_state=0).to_dict("records")
    for name, params in (("open_macro", draws), ("macro", [{}] * RUNS)):
        with ProcessPoolExecutor(2) as pool:
            runs = pd.DataFrame(
                pool.map(simulated, [name] * RUNS, range(5000, 5000 + RUNS), params)
            )
        table[name] = runs.quantile([0.5, 0.05, 0.95]).apply(
            lambda each: "{:.3g} [{:.3g}, {:.3g}]".format(*each)
        )
    print(pd.DataFrame(table).swaplevel().sort_index(level=0, sort_remaining=False).to_string())


if __name__ == "__main__":
    {"fit": fit, "held-out": held_out}[sys.argv[1]](sys.argv[2])
