"""Segregation on a grid, against Mesa's own Schelling example on the same settings."""

from statistics import fmean

import numpy as np
import pytest
from mesa.examples import Schelling
from scipy import stats

import econevents as ee

SEEDS, ROUNDS, SIDE = range(20), 10, 20


def ours(seed, wanted):
    sim = ee.Simulation("segregation", seed=seed, grid=SIDE, wanted=wanted)
    sim.run(f"{ROUNDS}mo")
    return sim.metrics["like_neighbours"], len(sim.table("actions"))


def mesas(seed, wanted):
    model, moves = Schelling(SIDE, SIDE, 0.8, 0.5, homophily=wanted, seed=seed), 0
    for _ in range(ROUNDS):
        moves += len(model.agents) - model.happy
        model.step()
    likes = [[n.type == a.type for n in a.cell.neighborhood.agents] for a in model.agents]
    return fmean(fmean(each) for each in likes if each), moves


@pytest.mark.slow
@pytest.mark.parametrize("wanted", [0.3, 0.5])
def test_like_neighbours_and_moves_agree(wanted):
    a, b = (np.array([model(seed, wanted) for seed in SEEDS]) for model in (ours, mesas))
    for name, values in (("ours", a), ("Mesa", b)):
        low, high = stats.ttest_1samp(values, 0).confidence_interval()
        print(name, *(each.round(3) for each in (values.mean(axis=0), low, high)))
    # The difference holds zero, and not just because its interval is wide.
    low, high = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert (low < 0).all()
    assert (high > 0).all()
    assert high[0] - low[0] < 0.04
