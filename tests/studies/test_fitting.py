"""Fits to data whose truth is known. benchmarks/fitting.py counts coverage over many."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import econevents as ee
from econevents.studies import Fit

BAZAAR = Path(__file__).parents[1] / "examples" / "bazaar.py"
TRUTH = {"elasticity": 1.8, "speed": 0.3, "draw": 1.5, "stay": 0.8}
FILES = ("fit.json", "draws.csv", "report.html")


def observed(days=30, noise=1, **params):
    rows = ee.Simulation(BAZAAR, seed=9999, **TRUTH | params).run(f"{days}d").table("metrics")
    wide = rows[rows["unit"].isna()].pivot(index="time", columns="metric", values="value")
    wide = wide.assign(revenue=wide["revenue"].diff()).iloc[1:][["revenue", "busyness"]]
    data = wide.reset_index().melt("time")
    data["se"] = noise * data["metric"].map({"revenue": 2, "busyness": 0.02})
    data["value"] = np.random.default_rng(0).normal(data["value"], data["se"])
    return data.assign(time=[f"{time // ee.DAY}d" for time in data["time"]])


def holds(fit, *names):
    found = fit.parameters()
    return all(found["low"][name] <= TRUTH[name] <= found["high"][name] for name in names)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    out = tmp_path_factory.mktemp("fits") / "fit"
    return ee.fit(BAZAAR, observed(), "all", hold_out_from="25d", runs=100, out=out)


@pytest.fixture
def fit(original):
    return Fit(shutil.copytree(original.path, "fit"))


def test_it_finds_the_truth_and_says_what_it_cannot_find(fit):
    found, draws = fit.parameters(), pd.read_csv("fit/draws.csv")
    assert holds(fit, *TRUTH)
    assert found["status"].to_dict() == {
        "elasticity": "identified",
        "speed": "identified",
        "draw": "only jointly",
        "stay": "only jointly",
        "colour": "not identified",
    }
    assert draws.shape == (1000, 5)
    assert (draws["draw"] * draws["stay"]).between(1.05, 1.35).mean() > 0.95
    assert set(fit.series()["status"]) == {"met"}
    page = Path("fit/report.html").read_text("utf-8")
    assert "The data tell only the product of draw and stay." in page
    assert "nothing of them: colour." in page


def test_the_forecast_is_scored_against_simple_ones(fit):
    scores, bands = fit.forecasts().loc["revenue"], fit.bands().query("series == 'revenue'")
    later, last = bands[bands["held_out"]], bands[~bands["held_out"]]["value"].iloc[-1]
    assert scores["count"] == scores["inside"] == len(later) == 6
    assert scores["naive"] == pytest.approx(np.sqrt(((later["value"] - last) ** 2).mean()))
    assert scores["model"] < min(scores["autoregressive"], scores["naive"])
    assert len(fit.plot().axes) == 2


def test_held_out_values_play_no_part():
    data = observed(12)
    other = data.assign(value=data["value"].mask(data["time"].isin(["11d", "12d"]), 0))
    first, second = (
        ee.fit(BAZAAR, table, "speed", hold_out_from="11d", runs=20, out=name, draw=1.2)
        for name, table in {"a": data, "b": other}.items()
    )
    assert first.draws().equals(second.draws())
    assert second.forecasts()["inside"].sum() == 0


def test_a_wrong_model_is_reported_and_gets_wide_intervals(fit, caplog):
    data = observed(growth=0.03)
    wrong = ee.fit(BAZAAR, data, "all", hold_out_from="25d", runs=100, out="wrong")
    assert wrong.series()["status"]["revenue"] != "met"
    assert "Misfit" in Path("wrong/report.html").read_text("utf-8")
    ours, right = (each.parameters()["width"][["elasticity", "speed"]] for each in (wrong, fit))
    assert (ours > 1.7 * right).all()
    assert holds(wrong, "elasticity", "speed")
    study = ee.Study("s", arms={"a": ee.Arm()}, until="1d", seeds=2, fit=wrong, draws=2)
    ee.run_study(BAZAAR, study, out="study")
    assert "The fit misses" in caplog.text
    assert "which misses its data" in Path("study/report.html").read_text("utf-8")


def test_a_target_that_no_parameters_can_meet_is_named():
    data = pd.concat([observed(10), pd.DataFrame([{"time": "5d", "metric": "levied", "value": 9}])])
    fit = ee.fit(BAZAAR, data, ["elasticity", "speed"], runs=40, out="fit", draw=1.2)
    assert fit.series()["status"].to_dict() == {
        "busyness": "met",
        "levied": "out of reach",
        "revenue": "met",
    }
    assert "No parameters in these ranges come near some values of levied." in repr(fit)


def test_a_truth_beyond_the_range_presses_against_it():
    fixed = {"draw": 1.2, "speed": 0.3}
    fit = ee.fit(BAZAAR, observed(), {"elasticity": (0.5, 1.7)}, runs=30, out="fit", **fixed)
    assert "presses against the top" in fit.parameters()["note"]["elasticity"]


def test_errors_that_are_not_given_are_estimated_and_discrepancy_widens():
    data, vary = observed(noise=8, luck=0).drop(columns="se"), ["elasticity", "speed"]
    fit = ee.fit(BAZAAR, data, vary, runs=40, out="a", draw=1.2, luck=0)
    assert fit.series()["error"]["revenue"] == pytest.approx(16, rel=0.35)
    assert set(fit.series()["status"]) == {"met"}
    assert holds(fit, *vary)
    wider = ee.fit(BAZAAR, data, vary, runs=40, out="b", draw=1.2, luck=0, discrepancy=0.1)
    assert (wider.parameters()["width"] > 1.3 * fit.parameters()["width"]).all()


def test_exact_data_from_a_model_without_luck_give_the_point():
    data = observed(noise=0, luck=0)
    fit = ee.fit(BAZAAR, data, ["elasticity", "speed"], runs=60, out="fit", draw=1.2, luck=0)
    assert [*fit.parameters()["best"]] == pytest.approx([1.8, 0.3], rel=0.005)
    assert holds(fit, "elasticity", "speed")


def test_a_published_effect_is_a_target():
    """With custom at its target at once, a levy of a quarter changes sales by 1.25^(1 - e) - 1."""
    change = (1.25 ** (1 - 1.8) - 1) / (0.25 * 1.25**-1.8)
    row = {"time": "10d", "metric": "revenue", "per": "levied", "do": "levy=0.25"}
    data = pd.DataFrame([row | {"value": change, "se": 0.03}])
    fit = ee.fit(BAZAAR, data, "elasticity", runs=30, out="fit", speed=1)
    assert fit.parameters()["median"]["elasticity"] == pytest.approx(1.8, abs=0.08)
    assert fit.parameters()["width"]["elasticity"] < 0.1


FRAGILE = """
import math, random
import econevents as ee

class Fragile(ee.Part):
    size: int = ee.param(3, ge=0)
    weights: dict[str, float] = ee.param({"a": 1.0, "b": 2.0})
    breaks_over: int = ee.param(100)
    cheats: bool = ee.param(False)
    table: ee.File | None = ee.param(None)

    @ee.metric
    def level(self, world):
        return 1 / (self.size <= self.breaks_over) * self.size + self.cheats * random.random()

    @ee.metric
    def boom(self, world):
        return math.exp(self.weights["a"] * world.now / ee.HOUR)

    @ee.metric
    def square(self, world):
        return (self.weights["a"] - 1) ** 2

    @ee.metric
    def weight(self, world):
        return sum(self.weights.values())

scenario = ee.Scenario(Fragile)
"""


@pytest.fixture
def fragile():
    Path("fragile.py").write_text(FRAGILE)
    Path("data.csv").write_text("time,metric,value,se\n1h,level,6.2,1\n1h,weight,2.5,0.01\n")
    return ["fit", "fragile.py", "--data", "data.csv", "--runs", 40, "--out", "fit"]


def test_whole_numbers_entries_and_a_corner_that_fails(fragile, cli):
    vary = ["--vary", "size=0..9", "--vary", "weights.a=0..2"]
    said = cli(*fragile, *vary, "--set", "breaks_over=7", "--json")
    draws = pd.read_csv("fit/draws.csv")
    assert draws["size"].dtype == int
    assert (draws["size"].mode()[0], draws["size"].max()) == (6, 7)
    assert draws["weights.a"].mean() == pytest.approx(0.5, abs=0.01)
    assert said["failed_runs"] > 0
    assert "ZeroDivisionError" in said["first_failure"]
    cli("verify", "fit", "--replay")


def test_outputs_that_explode_are_fitted_and_judged(fragile):
    hours = np.arange(2, 11, 2)
    data = pd.DataFrame({"time": [f"{h}h" for h in hours], "value": np.exp(0.3 * hours)})
    data = data.assign(metric="boom", se=0.02 * data["value"])
    fit = ee.fit("fragile.py", data, {"weights.a": (0, 5)}, runs=50, out="a")
    assert [*fit.parameters().loc["weights.a", ["low", "high"]]] == pytest.approx(
        [0.3] * 2, abs=0.02
    )
    assert fit.bands()["high"].max() < 30
    wrong = data.assign(value=data["value"] * [1, 1, 1, -5, -50])
    fit = ee.fit("fragile.py", wrong, {"weights.a": (0, 2)}, runs=50, out="b")
    assert fit.series()["status"]["boom"] == "out of reach"


def test_two_solutions_and_a_lone_value_without_an_error_are_named(fragile):
    data = pd.DataFrame([{"time": "1h", "metric": "square", "value": 0.49}])
    fit = ee.fit("fragile.py", data, {"weights.a": (0, 2)}, runs=40, out="a")
    assert fit.parameters()["status"]["weights.a"] == "several values"
    assert (fit.draws()["weights.a"] < 1).mean() == pytest.approx(0.5, abs=0.15)
    assert "Taken as exact" in repr(fit)


def test_luck_alone_identifies_nothing():
    fit = ee.fit(BAZAAR, observed(3), "colour", runs=40, out="fit", **TRUTH)
    assert fit.parameters()["status"]["colour"] == "not identified"


def test_a_model_that_cannot_repeat_itself_or_always_fails_leaves_no_fit(fragile, cli):
    said = cli(*fragile, "--vary", "size=0..9", "--set", "cheats=true", status=1)
    assert "same seed and parameters differ" in said
    Path("data.csv").write_text("time,metric,per,value\n1h,level,level,1\n")
    said = cli(*fragile, "--vary", "weights.a=0..2", "--set", "size=0", status=2)
    assert "no value for level per level" in said
    assert not Path("fit").exists()


def test_a_private_input_stays_out_and_is_asked_for(fragile, cli):
    Path("survey.txt").write_text("a secret")
    given = ["--set", "table=survey.txt"]
    cli(*fragile, "--vary", "size=0..9", "--vary", "weights.a=0..2", *given, "--private", "table")
    effect = ["effect", "fragile.py", "--do", "size=1", "--until", "1h", "--fit", "fit"]
    assert "table is private" in cli(*effect, "--out", "effect", status=2)
    assert "private" in cli("verify", "fit", "--replay", status=2)
    cli("verify", "fit", "--replay", *given)
    assert not any(b"a secret" in p.read_bytes() for p in Path("fit").rglob("*") if p.is_file())


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("3d,revenu,1", [], "Unknown metric 'revenu'. Did you mean 'revenue'"),
        ("3d,tills[nroth],1", [], "Did you mean 'tills[north]'"),
        ("3d,takings,1,side=nort", [], "Did you mean 'side=north'"),
        ("3d,tills,1", [], "Unknown metric 'tills'"),
        ("3d,revenue[north],1", [], "Unknown metric 'revenue[north]'"),
        ("9d,revenue,1", ["--until", "5d"], "line 2, revenue at 9d is outside the run"),
        ("2020-01,revenue,1", [], "the run has none"),
        ("2020-01,revenue,1", ["--set", "start_date=2020-01-02"], "begins on 2020-01-02"),
        ("2020-01,revenue,1", ["--set", "start_date=2020-01-01", "--until", "30d"], "2020-02-01"),
        ("3d,revenue,1\n3d,revenue,2", [], "in both line 2 and line 3"),
        ("3d,revenue,many", [], "'many' is not a number"),
        ("3d,revenue,", [], "It has 0 values"),
        ("3d,revenue,1", ["--vary", "speed=0.5..2"], "less than or equal to 1"),
        ("3d,revenue,1", ["--vary", "speed=0..1"], "greater than 0"),
        ("3d,revenue,1", ["--vary", "speed=0.9..0.1"], "must rise"),
        ("3d,revenue,1", ["--vary", "speed=0,1..0,9"], "Write NAME=LOW..HIGH"),
        ("3d,revenue,1", ["--vary", "sped=0.1..0.9"], "Did you mean 'speed'"),
        ("3d,revenue,1", ["--vary", "levy"], "declares no range"),
        ("3d,revenue,1", ["--vary", "start_date=1..2"], "is no number"),
        ("3d,revenue,1", ["--vary", "draw"], "two ranges"),
        ("3d,revenue,1", ["--set", "draw=1"], "both --set and --vary"),
        ("3d,revenue,1", ["--vary", "levy=0..1", "--do", "levy=0.5"], "cannot be varied"),
        ("3d,revenue,1", ["--runs", "5"], "runs=5 cannot be used"),
        ("3d,revenue,1", ["--hold-out-from", "4d"], "nothing to forecast"),
        ("3d,revenue,1", ["--private", "speed"], "input to keep private"),
    ],
)
def test_bad_input_is_refused_before_any_run(cli, row, options, message):
    Path("data.csv").write_text(f"time,metric,value{',group' * ('=' in row)}\n{row}\n")
    command = ["fit", BAZAAR, "--data", "data.csv", "--vary", "draw=1..2", "--out", "fit"]
    assert message in cli(*command, *options, status=2)
    assert not Path("fit").exists()


def edit(path, change):
    plain = json.loads(Path(path).read_text())
    change(plain)
    Path(path).write_text(json.dumps(plain))


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lambda: Path("fit/draws.csv").write_text("speed\n1\n"), "findings"),
        (lambda: Path("fit/runs/7.json").unlink(), "runs"),
        (lambda: shutil.copy("fit/runs/7.json", "fit/runs/8.json"), "runs"),
        (lambda: edit("fit/runs/7.json", lambda run: run["values"].reverse()), "runs"),
        (lambda: edit("fit/fit.json", lambda fit: fit["targets"][0].update(value=1)), "runs"),
        (lambda: edit("fit/fit.json", lambda fit: fit["findings"]["bands"].reverse()), "findings"),
        (lambda: Path("fit/report.html").write_text("All is well"), "report"),
        (lambda: Path("fit/base/source/bazaar.py").write_text(""), "base"),
    ],
)
def test_verify_names_what_was_changed(fit, cli, damage, check):
    assert fit.verify()
    damage()
    assert f"FAIL {check}" in cli("verify", "fit", status=1)


def test_a_moved_fit_replays_and_is_reported_again(fit, cli):
    page = Path("fit/report.html").read_bytes()
    Path("fit/report.html").unlink()
    cli("report", "fit")
    assert Path("fit/report.html").read_bytes() == page
    assert "the same draws" in cli("verify", "fit", "--replay")


def test_another_plan_is_refused_and_nothing_is_lost(fit):
    with pytest.raises(ee.InputError, match=r"another plan \(runs\)"):
        ee.fit(BAZAAR, observed(), "all", hold_out_from="25d", runs=90, out="fit")
    assert fit.verify()


@pytest.mark.slow
def test_workers_a_cluster_and_a_kill_change_no_byte(command):
    from distributed import LocalCluster

    observed().to_csv("data.csv", index=False)
    words = ["fit", BAZAAR, "--data", "data.csv", "--vary", "all", "--runs", 70]
    command(*words, "--out", "one")
    command(*words, "--out", "two", "--workers", 2, hash_seed=2)
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        command(*words, "--out", "cluster", "--scheduler", cluster.scheduler_address)
    line = [sys.executable, "-m", "econevents", *map(str, words), "--out", "killed"]
    for seen in ("fit.json", "runs/20.json", "runs/50.json"):
        with subprocess.Popen(line) as process:
            while not Path("killed", seen).exists() and process.poll() is None:
                time.sleep(0.002)
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert not Fit("killed").verify()
    command(*words, "--out", "killed", "--workers", 2)
    for folder in ("two", "cluster", "killed"):
        assert Fit(folder).verify()
        for name in FILES:
            assert Path(folder, name).read_bytes() == Path("one", name).read_bytes()
