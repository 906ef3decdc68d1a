"""Whether `pokhara` follows Nepal's monthly arrivals from 2019 to 2021, within sampling error.

Usage: python benchmarks/arrivals.py WORKBOOK MAP OUT
The workbook has a row for each year and a column for each month. The status is 1 on a miss.
"""

import sys

import pandas as pd
from scipy import stats

import econevents as ee

HOURLY_IN_2019 = 2

if __name__ == "__main__":
    book, town, out = sys.argv[1:]
    series = ee.Series(book, totals_per="1h", mean=HOURLY_IN_2019, mean_in=2019)
    sim = ee.Simulation(
        "pokhara", map=town, start_date="2019-01-01", arrivals_per_hour=series, out=out
    ).run("2022-01-01")
    # Read apart from the series, so that a fault in reading it would show.
    real = pd.read_excel(book, index_col="Year").loc[2019:2021].iloc[:, :12]
    expected = real.to_numpy().ravel() * HOURLY_IN_2019 * 365 * 24 / real.loc[2019].sum()
    months = sim.by_period("month")[["tourist_arrivals"]].assign(expected=expected)
    misses = (months["tourist_arrivals"] - expected) / expected**0.5
    p = stats.chi2.sf((misses**2).sum(), len(months))
    print(months.assign(z=misses).round(1).to_string())
    print(f"Correlation {months.corr().iloc[0, 1]:.4f}; by a chi-squared test, p = {p:.2f}")
    print(sim.report())
    sys.exit(int(p < 0.01))
