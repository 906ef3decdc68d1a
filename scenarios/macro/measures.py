"""What the macro studies measure in each run. All of it is computed on yearly means."""

import numpy as np
import pandas as pd

import econevents as ee

YEAR = ee.seconds("1y")
FORK = "10y"


def yearly(run: ee.Simulation) -> pd.DataFrame:
    """A row for each year, from 0, and a column for each metric."""
    rows = run.table("metrics").query("unit.isna() and time > 0")
    year = (rows["time"] - 1) // YEAR
    return rows.groupby([year, "metric"])["value"].mean().unstack()


def correlation(x: pd.Series, y: pd.Series) -> float:
    """NaN, which a study leaves out, if there are under three years or one side never moves."""
    both = pd.concat([x, y], axis=1).dropna()
    varies = len(both) > 2 and (both.std() > 1e-12).all()
    return float(both.corr().to_numpy()[0, 1]) if varies else np.nan


def regularities(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    return curves(yearly(run))


def curves(years: pd.DataFrame) -> dict[str, float]:
    unemployment = years["unemployment"]
    growth = years[["wage_level", "price_level", "real_gdp"]].pct_change()
    half_a_run_later = pd.Series(np.roll(unemployment, len(years) // 2), years.index)
    return {
        "phillips": correlation(unemployment, growth["wage_level"]),
        "phillips_in_prices": correlation(unemployment, growth["price_level"]),
        "phillips_placebo": correlation(half_a_run_later, growth["wage_level"]),
        "okun": correlation(unemployment.diff(), growth["real_gdp"]),
        "beveridge": correlation(unemployment, years["vacancies"]),
        "mean_unemployment": unemployment.mean(),
        "mean_inflation": growth["price_level"].mean(),
        "mean_work_offered": years["work_offered"].mean(),
        "years_of_usual_unemployment": unemployment.between(0.02, 0.12).mean(),
        "years_of_usual_inflation": growth["price_level"].dropna().between(-0.05, 0.05).mean(),
    }


def volatility(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    years = yearly(run)
    return {
        "sd_of_unemployment": years["unemployment"].std(),
        "sd_of_inflation": years["price_level"].pct_change().std(),
        "sd_of_growth": years["real_gdp"].pct_change().std(),
        "sd_of_saving": years["saving_rate"].std(),
        "mean_unemployment": years["unemployment"].mean(),
    }


def responses(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """Means over each of the first three years after the fork."""
    names = ["saving_rate", "work_offered", "unemployment", "inflation", "investment_rate"]
    after = yearly(run).loc[ee.seconds(FORK) // YEAR :, names].head(3)
    return {
        f"{name}_in_year_{year}": value
        for name in names
        for year, value in enumerate(after[name], 1)
    }
