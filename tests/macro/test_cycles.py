"""The parts that make a cycle, side work, the neural policy, and the cycle's moments."""

import json
import math

import pandas as pd
import pytest
from econevents_scenarios.open_macro import training
from econevents_scenarios.open_macro.studies import NONE_OF_THEM
from statsmodels.datasets import macrodata

import econevents as ee
from econevents.economy import national
from econevents.economy.national import cycle_moments

MONTH = ee.seconds("1mo")
NOTICE = "news('An emergency.', tone=-0.8)"
NO_SIDE_WORK = "side_work_threshold=None"


@pytest.fixture(scope="module")
def start():
    return ee.Simulation("open_macro", seed=3, households=100).run("2y")


def path(sim, metric):
    return sim.table("metrics").query("metric == @metric").set_index("time")["value"]


def gap(start, do, metric, also=(), until="3y"):
    """By month since the fork."""
    treated, control = (start.fork(do=[*also, *each]).run(until) for each in ([do], []))
    return (path(treated, metric) - path(control, metric)).loc[start.time + 1 :].to_numpy()


def test_the_moments_of_the_united_states():
    years = macrodata.load_pandas().data.query("year < 2009").groupby("year").mean()
    names = {"unemp": "unemployment", "cpi": "prices", "realgdp": "output"}
    found = cycle_moments(
        years.rename(columns=names | {"realcons": "consumption", "realinv": "investment"})
    )
    assert found["persistence_of_unemployment"] == pytest.approx(years["unemp"].autocorr())
    assert (round(found["okun"], 2), round(found["volatility_of_investment"], 1)) == (-0.85, 4.4)


@pytest.mark.parametrize("length", [0, 4, 8])
def test_moments_that_cannot_be_computed_are_missing(length):
    names = ["unemployment", "prices", "output", "consumption", "investment"]
    found = cycle_moments(pd.DataFrame(1.0, range(length), names))
    assert math.isnan(found["okun"])
    assert math.isnan(found["volatility_of_investment"])
    assert math.isnan(found["mean_unemployment"]) == (length < 5)


def test_the_runs_moments_are_those_of_its_own_metrics():
    sim = ee.Simulation("open_macro", households=30, warm_up=1).run("7y")
    rows = sim.table("metrics").query("unit.isna() and time > 12 * @MONTH")
    years = rows.groupby([(rows["time"] - 1) // (12 * MONTH), "metric"])["value"].mean().unstack()
    names = {"consumer_prices": "prices", "real_gdp": "output", "real_consumption": "consumption"}
    names |= {"real_investment": "investment", "unemployment": "unemployment"}
    expected = cycle_moments({ours: years[name] for name, ours in names.items()})
    assert {name: sim.metrics[f"moments[{name}]"] for name in expected} == pytest.approx(expected)


def test_output_is_consumed_or_invested_in_a_closed_economy():
    macro = ee.load("macro")
    sim = ee.Simulation(macro.extend(national.BusinessCycle), households=30).run("1y")
    used = (path(sim, "real_consumption") + path(sim, "real_investment")).to_numpy()
    assert used == pytest.approx(path(sim, "real_gdp").to_numpy())
    assert sim.digest == ee.Simulation(macro, households=30).run("1y").digest


def test_switched_off_the_mechanisms_leave_macro_as_it_was():
    parts = ["Habits", "LabourHoarding", "SideWork"]
    off = NONE_OF_THEM | {"side_work_threshold": None}
    del off["indexation"]
    macro = ee.load("macro")
    extended = macro.extend(*(getattr(national, name) for name in parts), **off)
    ours, theirs = (ee.Simulation(each, households=30).run("2y") for each in (extended, macro))
    assert ours.table("transactions").equals(theirs.table("transactions"))


def test_habits_slow_the_fall_in_spending(start):
    def plan(*do):
        return start.fork(do=do).run("2y1mo").world.agents(national.Household)[0].consume

    slow, quick = (plan(habit, NOTICE) - plan(habit) for habit in ("habit=0.8", "habit=0"))
    assert quick < 0
    assert slow / quick == pytest.approx(0.2)


def test_firms_that_hoard_labour_cut_output_before_jobs(start):
    hoarding = [NO_SIDE_WORK, "habit=0", "hiring_inertia=0.9"]
    jobs, output = (
        gap(start, NOTICE, name, hoarding, "2y6mo") for name in ("unemployment", "real_gdp")
    )
    quick = gap(start, NOTICE, "unemployment", [*hoarding[:2], "hiring_inertia=0"], "2y6mo")
    assert output.sum() < 0
    assert jobs.sum() < quick.sum() / 2


def test_with_no_other_reason_to_move_wages_rise_by_the_inflation_expected():
    still = {"households": 20, "wage_step": 0, "inflation_target": 0.1}
    anchored = ee.Simulation("open_macro", indexation=0, **still).run("2y")
    assert anchored.metrics["wage_inflation"] == pytest.approx(0.1, abs=1e-3)
    indexed = ee.Simulation("open_macro", indexation=1, **still).run("3y")
    expected = path(indexed, "inflation").iloc[-13:-1].mean()
    assert indexed.metrics["wage_inflation"] == pytest.approx(expected, abs=1e-3)


def test_an_emergency_sends_households_to_a_second_income(start):
    assert gap(start, NOTICE, "second_incomes", until="2y6mo").min() > 0.2
    barred = start.fork(do=[NOTICE, NO_SIDE_WORK]).run("2y2mo").metrics
    assert barred["second_incomes"] == barred["side_income"] == 0
    sim = start.fork(do=NOTICE).run("2y1mo")
    sales = sim.table("transactions").query("time > @start.time and kind == 'consumption'")
    sales = sales[sales["payee"].str.startswith("household")]
    assert sales["amount"].sum() == round(100 * sim.metrics["side_income"]) > 0
    assert (sales["payer"] != sales["payee"]).all()


def test_a_model_can_take_up_side_work(server):
    usual = server.script
    server.script = lambda request, luck: (
        ("work_on_the_side", {"share": 0.4})
        if server.situation(request).get("side_work") == 0
        else usual(request, luck)
    )
    model = {"llm": server.llm(), "model": "openai/scripted", "firm_policy": "adaptive"}
    sim = ee.Simulation("open_macro", households=10, llm_agents=1, **model).run("1mo")
    side, first = sim.world.part(national.SideWork), sim.world.agents(national.Household)[0]
    assert side.offered[first] == 0.4
    assert side.earned[first] > 0


def mean_reward(policy, **params):
    sim = ee.Simulation("open_macro", seed=77, households=40, policy=policy, **params).run("3y")
    return path(sim, "reward").mean()


def test_the_neural_policy_beats_chance():
    assert mean_reward("neural") > mean_reward("random") + 0.1


@pytest.mark.slow
def test_a_little_training_beats_chance_too(tmp_path):
    (file := tmp_path / "own.json").write_text(training.train(6, "3y", 50))
    assert mean_reward("neural", network=file) > mean_reward("random") + 0.1


def test_a_network_of_ones_own_decides_and_is_kept_with_the_run(tmp_path):
    idle = [[0] * 12] * 6 + [[0] * 11 + [1]]
    (file := tmp_path / "idle.json").write_text(json.dumps({"layers": [idle]}), "utf-8-sig")
    sim = ee.Simulation("open_macro", households=10, policy="neural", network=file).run("2mo")
    file.unlink()
    assert sim.metrics["work_offered"] == 0
    assert sim.verify(replay=True)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"layers": []}', '{"layers": [[]]}', '{"layers": [[[1, 2], [3]]]}']
)
def test_a_file_that_is_no_network_is_refused(text):
    with pytest.raises(ee.InputError, match=r"own\.json is no network from 6 inputs to 12 plans"):
        ee.Simulation("open_macro", households=10, network=ee.File("own.json", text.encode()))


@pytest.mark.parametrize("policy", ["neural", {"neural": 1, "len": 1}])
def test_macro_says_what_the_neural_policy_needs(policy):
    with pytest.raises(ee.InputError, match="needs the part NeuralPolicy"):
        ee.Simulation("macro", policy=policy)
