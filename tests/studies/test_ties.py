"""Equal differences may be chance. Only arms that are the same by construction are exactly zero."""

import math

import numpy as np
import pandas as pd
import pytest

import econevents as ee
from econevents.analysis.contrasts import estimate
from econevents.analysis.curves import quadratic, without_ties
from econevents.analysis.estimates import EXACT, TIED, paired
from econevents.analysis.nulls import same_until


@pytest.fixture(scope="module")
def market(examples):
    return ee.Simulation(examples / "closures.py").run("1h")


def is_tie(row, value, p):
    found = row["estimate"], row["p"], row["note"]
    return (
        found == (pytest.approx(value, rel=1e-9, abs=0), p, TIED)
        and row[["low", "high"]].isna().all()
    )


@pytest.mark.parametrize(
    ("treated", "value", "p"),
    [
        (lambda x: x + 1, 1, 0.25),
        (lambda x: x + 0.1, 0.1, 0.25),
        (lambda x: x, 0, 1),
        (lambda x: x + 0.7 - 0.7, 0, 1),
    ],
)
def test_ties_get_the_sign_test_and_no_interval(treated, value, p):
    control = np.array([0.1, 0.2, 12345.6])
    pairs = pd.DataFrame({"control": control, "treated": treated(control), "g": 1})
    assert is_tie(paired(pairs, ["g"]).iloc[0], value, p)


def test_a_small_spread_on_a_large_level_is_no_tie():
    pairs = pd.DataFrame({"control": 1e9, "treated": 1e9 + np.array([0.01, 0.02, 0.03]), "g": 1})
    row = paired(pairs, ["g"]).iloc[0]
    assert row["low"] < 0.02 < row["high"]


def test_ratios_levels_and_the_replications_needed():
    arms = {"a": [1, 2, 4], "plus": [2, 3, 5], "times": [1.1, 2.2, 4.4], "flat": [7, 7, 7]}
    rows = [(a, "x", "all", 0, v, s, 0) for a, values in arms.items() for s, v in enumerate(values)]
    readings = pd.DataFrame(
        rows, columns=["arm", "metric", "group", "time", "value", "seed", "future"]
    )
    contrasts = {name: {name: 1, "a": -1} for name in ("plus", "times")} | {"flat": {"flat": 1}}
    plus, times, flat = (row for _, row in estimate(readings, contrasts).iterrows())
    assert is_tie(plus, 1, 0.25)
    assert math.isnan(plus["n_needed"])
    assert times["low"] < times["high"]
    assert times["ratio"] == pytest.approx(1.1)
    assert math.isnan(times["ratio_low"])
    assert is_tie(flat, 7, 0.25)


def test_runs_that_all_give_one_quadratic():
    x = np.tile([-1.5, -0.5, 0.2, 0.5, 1.3], 4)
    fit = without_ties(quadratic(pd.DataFrame({"x": x, "y": x**3, "run": np.repeat(range(4), 5)})))
    assert fit[["low", "high"]].isna().all(axis=None)
    assert [*fit["p"].dropna()] == [0.125, 0.125]


def test_a_rare_event_that_never_came_is_no_null(market):
    assert market.fork(do="risk=0.001").run("3h").digest == market.fork().run("3h").digest
    effect = ee.effect(market, do="risk=0.001", until="3h", futures=3)
    assert is_tie(effect.table().loc["burnt"], 0, 1)
    assert "no interval" in effect.plot("burnt").get_supxlabel()


@pytest.mark.parametrize("do", [(), "risk=0", "close(0)", "risk=0.5@9h"])
def test_a_change_of_nothing_is_exactly_zero(market, do):
    effect = ee.effect(market, do=do, until="3h", futures=2)
    for table in (effect.over_time(), effect.by("kind")):
        assert (table[["estimate", "low", "high"]] == 0).all(axis=None)
        assert (table[["p", "note"]] == [1, EXACT]).all(axis=None)


def test_a_call_that_changes_only_state_is_no_null(market):
    assert is_tie(ee.effect(market, do="silence()", until="2h", futures=2).table().iloc[0], 0, 1)


def test_times_before_the_change_are_exact(market):
    path = ee.effect(market, do="fee=1@2h", until="4h", futures=2).over_time()
    assert [*path.query("metric == 'price'")["note"]] == [EXACT, EXACT, TIED, TIED]


@pytest.mark.parametrize(
    ("first", "second", "until"),
    [
        (["x=2@1s..5s"], ["x=2@1s"], 5),
        (["x=2@1s"], ["x=2@1s", "x=2.0@3s"], math.inf),
        (["x=2@1s"], ["x=2@1s", "x=1@3s"], 3),
        ([], ["y=(1, 2)@1s"], math.inf),
        ([], ["shut(what='a=b@c')@2s..4s"], 2),
    ],
)
def test_when_two_plans_part(first, second, until):
    assert same_until([first, second], {"x": 1, "y": [1, 2]}, end_alike=True) == until


@pytest.mark.slow
def test_a_study_tells_nulls_from_ties(examples):
    changes = {"same": "risk=0", "idle": "close(0)", "rare": "risk=0.001", "quiet": "silence()"}
    arms = {"none": ee.Arm(), "built": ee.Arm(risk=0.001), "placebo": ee.Arm(luck=1)}
    arms |= {name: ee.Arm(do) for name, do in changes.items()}
    study = ee.Study("s", arms=arms, until="1h", seeds=2, outcomes=["burnt"])
    table = ee.run_study(examples / "closures.py", study, out="out").effects()
    exact = table.query("time > 0 and note == @EXACT")
    assert [*exact["contrast"]] == ["same vs none", "idle vs none"]
    assert table.query("time > 0")["low"].count() == 2
