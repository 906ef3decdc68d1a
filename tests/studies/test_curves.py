"""The pooled quadratic and the response to doses, on data whose curves are known."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

import econevents as ee
from econevents.analysis.curves import dose_contrasts, quadratic


def points(luck, a):
    """Each run has a curvature of its own, so its days are not independent."""
    x, run = luck.normal(size=150), np.repeat(range(15), 10)
    y = (a + 0.3 * luck.normal(size=15))[run] * x**2 + 0.8 * x + 0.2 * luck.normal(size=150)
    return pd.DataFrame({"x": x, "y": y, "run": run})


def test_errors_clustered_by_run_cover_the_truth():
    luck = np.random.default_rng(0)
    fits = [quadratic(points(luck, -0.3)) for _ in range(60)]
    assert np.mean([fit.loc["a", "low"] < -0.3 < fit.loc["a", "high"] for fit in fits]) > 0.8
    assert np.mean([fit.loc["b", "estimate"] for fit in fits]) == pytest.approx(0.8, abs=0.05)
    assert fits[0].loc["r_squared", "low"] < fits[0].loc["r_squared", "estimate"] < 1


def test_a_straight_response_has_no_bend():
    doses = {"none": 0, "some": 10, "much": 40}
    slopes = [
        sum(weight * (5 + 2 * doses[arm]) for arm, weight in weights.items())
        for weights in dose_contrasts("line", doses).values()
    ]
    assert slopes == pytest.approx([2, 2, 0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arms", "row"), [("saturation", 1, "r_squared"), ("dose", 5, "step")]
)
def test_the_attention_studies_run_and_verify(name, arms, row):
    study = ee.load("attention").studies[name]
    doses = dict([*study.doses.items()][:1])
    study = dataclasses.replace(study, arms=dict([*study.arms.items()][:arms]), doses=doses)
    result = ee.run_study("attention", study, out="s", seeds=3, map="generated", residents=20)
    assert row in result.effects().dropna(subset="low").to_csv()
    assert "data:image" in (result.path / "report.html").read_text()
    assert result.verify()
