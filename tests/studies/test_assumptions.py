"""`effect`, `choose`, and parameters that are drawn."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import econevents as ee
from econevents.analysis.assumptions import drawn, drivers
from econevents.runs.studies import Objective
from econevents.studies import StudyResult
from econevents.studies.levels import spelled_out


@pytest.fixture
def bazaar(examples):
    return shutil.copy(examples / "bazaar.py", "bazaar.py")


def effect_of(folder, metric="revenue", group="all"):
    table = pd.read_csv(Path(folder, "effects.csv"))
    table = table[table["contrast"].str.contains(" vs ") & (table["time"] == table["time"].max())]
    return table.set_index(["metric", "group"]).loc[metric, group]


def test_an_effect_is_an_ordinary_study_and_ends_on_its_answer(bazaar, cli):
    words = ["--do", "levy=0.2", "--at", "2d", "--until", "5d", "--seeds", 3, "--by", "side"]
    said = cli("effect", bazaar, *words, "--out", "a")
    arms = {"no change": ee.Arm(), "levy=0.2": ee.Arm("levy=0.2")}
    study = ee.Study("effect", arms=arms, at="2d", until="5d", seeds=3, by=["side"])
    ee.run_study(bazaar, study, out="b")
    assert Path("a/effects.csv").read_bytes() == Path("b/effects.csv").read_bytes()
    row = effect_of("a", "takings")
    assert said.strip().endswith(f"[{row['low']:.3f} to {row['high']:.3f}]")
    assert "range_low" not in row
    assert "side=north" in said
    cli("verify", "a", "--replay")


def test_a_change_of_nothing_is_exactly_zero_in_every_draw(bazaar, cli):
    vary = ["--vary", "all", "--draws", 3]
    cli("effect", bazaar, "--do", "levy=0", "--until", "2d", *vary, "--out", "a")
    figures = ["estimate", "low", "high", "range_low", "range_high", "note"]
    assert [*effect_of("a")[figures]] == [0, 0, 0, 0, 0, "exact"]


@pytest.mark.slow
def test_from_a_run_it_is_that_of_its_checkpoint(bazaar, cli):
    run = ee.Simulation(bazaar, seed=7, do="growth=0.02@1d").run("4d")
    fork = run.fork("2d", do="levy=0.1", future=3, out="fork").run()
    words = ["effect", "fork", "--do", "levy=0", "--until", "7d", "--futures", 3]
    cli(*words, "--out", "a")
    expected = ee.effect(fork, do="levy=0", until="7d", futures=3).table().loc["revenue"]
    figures = ["estimate", "low", "high"]
    assert [*effect_of("a")[figures]] == pytest.approx([*expected[figures]])
    cli(*words, "--at", "1d", "--vary", "speed", "--draws", 2, "--out", "b")
    assert "speed cannot be set" in cli(*words, "--set", "speed=0.2", "--out", "c", status=2)
    assert "the run ends at 4d" in cli(*words, "--at", "5d", "--out", "c", status=2)
    shutil.rmtree("fork")
    for folder in "ab":
        cli("verify", folder, "--replay")


def test_totals_count_from_the_studys_fork_though_the_run_forks_later(bazaar, cli):
    ee.Simulation(bazaar).run("4d").fork("3d", do="growth=0.01", out="fork").run()
    cli(
        "effect", "fork", "--at", 0, "--do", "levy=0", "--until", "4d", "--futures", 2, "--out", "a"
    )
    assert [*effect_of("a")[["estimate", "note"]]] == [0, "exact"]


def test_events_that_a_run_has_had_are_not_repeated(bazaar, cli):
    Path("town.toml").write_text('[[events]]\nat = "1d"\nset = { levy = 0.5 }\n')
    cli("run", bazaar, "--params", "town.toml", "--until", "2d", "--out", "run")
    words = ["--at", 0, "--do", "growth=0.1", "--until", "2d", "--futures", 2, "--out", "a"]
    cli("effect", "run", "--params", "town.toml", *words)
    lineage = json.loads(next(Path("a").glob("runs/*/future-1/1-*/run.json")).read_text())[
        "lineage"
    ]
    assert [text for fork in lineage for text in fork["interventions"]] == ["levy=0.5@1d"]


def test_a_contrast_with_an_arms_name_is_not_lost_to_that_arms_level(bazaar):
    arms, contrasts = (
        {"none": ee.Arm(), "levy": ee.Arm("levy=0")},
        {"levy": {"levy": 1, "none": -1}},
    )
    study = ee.Study("a", arms=arms, contrasts=contrasts, until="1d", seeds=2, outcomes=["revenue"])
    last = ee.run_study(bazaar, study, out="a").effects().groupby("contrast")["estimate"].last()
    assert last["levy (contrast)"] == 0 < last["levy"]


def test_a_run_that_no_longer_repeats_is_refused(bazaar, cli):
    ee.Simulation(bazaar, out="run").run("3d")
    source = Path("run/source/bazaar.py")
    source.write_text(source.read_text().replace("buyers = 100", "buyers = 90"))
    said = cli("effect", "run", "--do", "levy=1", "--until", "5d", "--out", "a", status=1)
    assert "does not repeat itself" in said
    assert not Path("a/effects.csv").exists()


@pytest.mark.slow
def test_the_range_the_driver_and_the_flip_are_the_true_ones(bazaar, cli):
    """At once at its target, revenue changes by a factor of 1.25^(1 - e), which flips at 1."""
    words = ["--do", "levy=0.25", "--until", "3d", "--set", "speed=1", "--metric", "revenue"]
    vary = ["--vary", "elasticity=0.5..2.5", "--vary", "colour", "--measure-only"]
    said = cli("effect", bazaar, *words, *vary, "--out", "a", "--json")
    row, (driver,) = effect_of("a"), said["assumptions"]
    prices = 1 + 0.3 * np.sin([0.5, 1])  # The first day's sales come before the levy.
    true = [100 * (prices ** (1 - e)).sum() * (1.25 ** (1 - e) - 1) for e in (2.45, 0.55)]
    assert [row["range_low"], row["range_high"]] == pytest.approx(true, rel=0.1)
    assert row["high"] - row["low"] < 0.05 * (row["range_high"] - row["range_low"])
    assert row["same_sign"] == pytest.approx(0.75, abs=0.03)
    assert (driver["parameter"], driver["flips_at"]) == ("elasticity", pytest.approx(1, abs=0.03))
    assert "sign flips at" in Path("a/report.html").read_text("utf-8")
    plan = json.loads(Path("a/study.json").read_text())
    for seed in (0, 1, 79):
        runs = Path(f"a/runs/seed-{seed}/future-0").glob("*/run.json")
        used = [json.loads(path.read_text())["params"]["elasticity"] for path in runs]
        assert used == [plan["draws"][seed // 2]["elasticity"]] * 2


def simulated(luck, assumptions, each, studies=300, draws=40):
    """Many studies at once, each a `metric`, and the true effect of each of their draws."""
    random = np.random.default_rng(0)
    true = assumptions * random.normal(size=(studies, draws))
    index = pd.MultiIndex.from_product(map(range, (studies, draws, each)))
    pairs = index.to_frame(index=False, name=["metric", "draw", "seed"])
    effects = true.repeat(each) + luck * random.normal(size=len(pairs))
    return drawn(pairs.assign(control=0.0, treated=effects, exact=False), ["metric"]), true


@pytest.mark.parametrize(("luck", "assumptions"), [(1, 1), (0.1, 1), (1, 0.3), (1, 0)])
def test_the_interval_and_the_range_cover_what_they_say(luck, assumptions):
    table, true = simulated(luck, assumptions, 2)
    assert 0.92 < table["low"].le(true.mean(1)).mul(table["high"].ge(true.mean(1))).mean() < 0.98
    further = assumptions * np.random.default_rng(1).normal(size=(100, 1))
    inside = (table["range_low"].to_numpy() <= further) & (
        further <= table["range_high"].to_numpy()
    )
    assert inside.mean() > (0.85 if 0 < assumptions < luck else 0.93)


def test_more_runs_narrow_luck_and_not_assumptions():
    few, many = (simulated(1, 1, each)[0].mean(numeric_only=True) for each in (2, 32))
    assert (many["high"] - many["low"]) / (few["high"] - few["low"]) == pytest.approx(
        0.25, abs=0.02
    )
    for column in ("range_high", "sd_assumptions"):
        assert many[column] == pytest.approx(few[column], rel=0.05)


def test_drivers_are_found_in_order_and_not_by_chance():
    random, false = np.random.default_rng(0), 0
    for _ in range(40):
        draws = pd.DataFrame(random.uniform(-1, 1, (40, 6)), columns=[*"abcdef"])
        noise = pd.Series(random.normal(size=40))
        false += len(drivers(draws, noise))
        found = drivers(draws, 4 * draws["c"] + 3 * draws["e"] ** 2 + 0.1 * noise)
        assert [each.parameter for each in found] == ["c", "e"]
    assert false <= 5


@pytest.mark.slow
def test_a_fit_brings_its_draws_and_its_settings(bazaar, cli):
    Path("levy.csv").write_text("time,levy\n0d,0.1\n30d,0.1\n")
    Path("data.csv").write_text("time,metric,value,se\n3d,revenue,400,10\n")
    given = ["--set", "stay=1.5", "--series", "levy=levy.csv", "--vary", "draw", "--runs", 20]
    cli("fit", bazaar, "--data", "data.csv", *given, "--out", "fit")
    words = ["effect", bazaar, "--do", "growth=0.1", "--until", "3d", "--fit", "fit", "--draws", 3]
    cli(*words, "--vary", "colour", "--out", "a")
    plan = json.loads(Path("a/study.json").read_text())
    assert {each["draw"] for each in plan["draws"]} <= {*ee.studies.Fit("fit").draws()["draw"]}
    assert plan["params"]["stay"] == 1.5
    assert effect_of("a")["control"] == pytest.approx(400, rel=0.1)
    assert effect_of("a", "levied")["control"] > 0
    cli(*words, "--set", "levy=0", "--out", "b")
    assert effect_of("b", "levied")["control"] == 0
    assert "drawn from the fit" in cli(*words, "--set", "draw=1", "--out", "c", status=2)
    assert "drawn from the fit" in cli(*words, "--vary", "draw", "--out", "c", status=2)
    shutil.rmtree("fit")
    cli("verify", "a", "--replay")


@pytest.mark.slow
def test_a_declared_study_takes_draws_and_workers_change_no_byte(examples, cli):
    words = ["study", f"{examples / 'harvest.py'}:subsidy", "--vary", "price=5..20", "--draws", 3]
    cli(*words, "--out", "a")
    cli(*words, "--out", "b", "--workers", 2)
    for name in ("effects.csv", "assumptions.csv", "runs.csv", "report.html"):
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()
    assert StudyResult("b").plot().axes
    Path("b/assumptions.csv").write_text("contrast\n")
    assert "FAIL assumptions.csv" in cli("verify", "b", status=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--vary", "speed=0.5..2"], "less than or equal to 1"),
        (["--metric", "revenu"], "Did you mean 'revenue'"),
        (["--by", "sides"], "Did you mean 'side'"),
        (["--draws", "5"], "nothing to draw"),
        (["--fit", "."], "holds no fit"),
        (["--at", "3d"], "must run past"),
        (["--do", "speed=1"], "fixed once the world is built"),
    ],
)
def test_bad_input_leaves_no_folder(bazaar, cli, options, message):
    words = ["effect", bazaar, "--do", "levy=1", "--until", "2d", "--out", "a"]
    assert message in cli(*words, *options, status=2)
    assert not Path("a").exists()


def test_a_range_in_a_design_is_spelled_out():
    assert spelled_out("tax('1..2', fee=0..10)@1d..2d", 3) == [
        f"tax('1..2', fee={fee})@1d..2d" for fee in (0, 5, 10)
    ]
    assert spelled_out("levy=0.1..0.3", 3) == ["levy=0.1", "levy=0.2", "levy=0.3"]


@pytest.fixture
def choose(bazaar, cli):
    """With an elasticity of 3, a levy of a half raises the most."""

    def run(*options, status=0):
        words = ["choose", bazaar, "--design", "levy=0.1..0.9", "--steps", 3, "--until", "2d"]
        settings = ["--set", "speed=1", "--seeds", 3, "--out", "a", "--json"]
        return cli(*words, *settings, *options, status=status)

    return run


def test_the_best_design_wins_and_is_confirmed_on_fresh_seeds(choose, cli):
    said = choose("--maximise", "levied", "--set", "elasticity=3")
    assert [row["arm"] for row in said["ranking"]] == [
        *("levy=0.5", "levy=0.9", "levy=0.1", "no change")
    ]
    assert said["ranking"][0]["chance_best"] > 0.99
    assert sum(row["chance_best"] for row in said["ranking"]) == pytest.approx(1)
    assert said["confirmed"]
    assert [*StudyResult("a/confirmation").replications()["seed"]] == [3, 4, 5]
    cli("verify", "a", "--replay")
    shutil.rmtree("a/confirmation")
    assert "FAIL confirmation" in cli("verify", "a", status=1)
    assert choose("--maximise", "levied", "--set", "elasticity=3") == said


def test_a_design_over_the_budget_cannot_win(choose):
    goal = ["--maximise", "takings where side=north", "--set", "elasticity=0"]
    ranked = pd.DataFrame(choose(*goal, "--budget", "levied=75")["ranking"]).set_index("arm")
    assert (ranked.index[0], ranked.index[-1]) == ("levy=0.5", "levy=0.9")
    assert not ranked["within_budget"]["levy=0.9"]
    assert ranked["estimate"].idxmax() == "levy=0.9"


@pytest.mark.slow
def test_the_chance_covers_the_assumptions(choose):
    """Below an elasticity of 1 the highest levy brings the most revenue, and above it none does."""
    said = choose("--maximise", "revenue", "--vary", "elasticity=0..4", "--draws", 4)
    chances = {row["arm"]: row["chance_best"] for row in said["ranking"] if row["chance_best"]}
    assert [chances["no change"], chances["levy=0.9"]] == pytest.approx([0.75, 0.25], abs=0.03)


def test_a_draws_luck_is_not_taken_for_doubt_about_assumptions():
    from econevents.analysis.rankings import _possible

    plan = SimpleNamespace(unit="seed", draws=[{}] * 200, draw_of=lambda each: each.seed // 2)
    index = pd.MultiIndex.from_product([range(400), [0]], names=["seed", "future"])
    random = np.random.default_rng(0)
    assumed = random.normal(size=200).repeat(2)
    gains = {"lucky": random.normal(1, 2, 400), "doubtful": random.normal(1 + assumed, 1)}
    chances = (_possible(pd.DataFrame(gains, index), plan) > 0).mean(axis=0)
    assert chances[0] > 0.95
    assert chances[1] == pytest.approx(0.84, abs=0.06)


def test_a_cost_of_just_the_budget_is_within_it_and_no_value_is_a_failure(bazaar, cli):
    assert Objective(metric="a", group="all", sign=1, budget=0.3).limit >= 0.1 + 0.2
    words = ["--design", "levy=1", "--until", "1d", "--seeds", 2, "--maximise", "tills[east]"]
    assert "cannot be ranked" in cli("choose", bazaar, *words, "--out", "a", status=1)


def test_equal_designs_are_not_confirmed(bazaar):
    arms = {"none": ee.Arm(), "a": ee.Arm("levy=1", luck=1), "b": ee.Arm("levy=1", luck=2)}
    study = ee.Study("s", arms=arms, until="3d", seeds=1, futures=6, maximise="levied")
    result = ee.run_study(bazaar, study, out="a")
    assert 0.5 <= result.ranking()["chance_best"].max() < 0.975
    assert "not confirmed" in result._repr_html_()
    assert result.verify()
