"""Print how often the panel estimators' 95% intervals cover a null effect, and their power.

Usage: python benchmarks/panels.py [PANELS [ERRORS...]]

A cell gives three percentages: the coverage of `difference_in_differences`; the lowest and highest
over the times of `event_study`; and the power of the first, against an effect that a test which
knew the variance would find 80% of the time. The status is 1 if, among 30 units that are alike,
`difference_in_differences` covers less than 92% or more than 98%.
"""

import sys
from contextlib import suppress

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from econevents import InputError
from econevents.analysis import difference_in_differences, event_study

TIMES, START = 6, 3
DESIGNS = [(1, 30), (2, 30), (5, 30), (15, 30)]
"""Treated units, of how many."""


def normal(luck, treated):
    return luck.normal(size=(len(treated), TIMES))


def gaps(luck, treated):
    errors = normal(luck, treated) + 0.5 * normal(luck, treated).cumsum(axis=1)
    return np.where(luck.random(errors.shape) < 0.2, np.nan, errors)


ALIKE = {
    "normal": normal,
    "random walk": lambda luck, treated: normal(luck, treated).cumsum(axis=1),
    "heavy tails": lambda luck, treated: luck.standard_t(3, (len(treated), TIMES)),
    "skewed": lambda luck, treated: np.exp(normal(luck, treated)).cumsum(axis=1),
    "unequal variances": lambda luck, treated: (
        normal(luck, treated) * luck.lognormal(0, 0.7, (len(treated), 1))
    ),
    "gaps": gaps,
}
OTHERS = {
    "rare events": lambda luck, treated: 1.0 * (normal(luck, treated) > 1.28),
    "noisy treated": lambda luck, treated: normal(luck, treated) * (1 + treated[:, None]),
}


def panel(luck, errors, chosen, units):
    treated = np.arange(units) < chosen
    values = errors(luck, treated) + luck.normal(0, 3, (units, 1)) + luck.normal(0, 3, TIMES)
    unit, time = np.indices(values.shape).reshape(2, -1)
    columns = {"unit": unit, "time": time, "value": values.ravel(), "treated": treated[unit]}
    return pd.DataFrame(columns)


def covered(results):
    """Among the results that have an estimate."""
    estimate, low, high, _ = np.moveaxis(results, -1, 0)
    return 100 * np.mean((low <= 0) & (high >= 0), axis=0, where=~np.isnan(estimate))


def measure(errors, chosen, units, panels):
    luck, gaps, paths = np.random.default_rng([chosen, units]), [], []
    for _ in range(panels):
        rows = panel(luck, errors, chosen, units)
        with suppress(InputError):
            gaps.append(difference_in_differences(rows, START).to_numpy())
            paths.append(np.delete(event_study(rows, START).to_numpy(), START - 1, axis=0))
    gaps, by_time = np.array(gaps), covered(np.array(paths))
    # Adding an effect to the treated moves the interval by just that much.
    power = 100 * np.mean(gaps[:, 1] + 2.8 * gaps[:, 0].std() > 0)
    cell = f"{covered(gaps):.1f}, {by_time.min():.0f}-{by_time.max():.0f}, {power:.0f}"
    if len(paths) < panels:
        cell += f" (refused {panels - len(gaps)} and {panels - len(paths)})"
    return covered(gaps), cell


if __name__ == "__main__":
    panels, missed = int(sys.argv[1]) if len(sys.argv) > 1 else 1000, False
    threadpool_limits(1)
    print("errors", *(f"{chosen} of {units}" for chosen, units in DESIGNS), sep=" | ")
    for name in sys.argv[2:] or ALIKE | OTHERS:
        cells = []
        for chosen, units in DESIGNS:
            coverage, cell = measure((ALIKE | OTHERS)[name], chosen, units, panels)
            missed |= name in ALIKE and units == 30 and not 92 <= coverage <= 98
            cells.append(cell)
        print(name, *cells, sep=" | ", flush=True)
    sys.exit(int(missed))
