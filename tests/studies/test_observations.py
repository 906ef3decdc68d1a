"""What each row of a fit's data is taken to mean, and what a run gives for it."""

from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents.runs.fits import Trial
from econevents.starting import new_recipe
from econevents.studies.fitting.observations import read_targets
from econevents.studies.fitting.trials import Trials


@pytest.fixture
def base(examples):
    return new_recipe(ee.load(examples / "bazaar.py"), 0, {"start_date": "2020-01-01"}, ())


def read(base, text):
    Path("data.csv").write_text(text, encoding="utf-8")
    return read_targets("data.csv", base, None, None)


def given(base, targets):
    return Trials(base, targets)(Trial(seed=0, params={})).values


@pytest.mark.parametrize(
    ("whens", "metric", "days"),
    [
        ("1d 2d 3d", "revenue", [(0, 1), (1, 2), (2, 3)]),
        ("5d 6d 7d 9d", "revenue", [(4, 5), (5, 6), (6, 7), (8, 9)]),
        ("1d 3d 7d", "revenue", [(0, 1), (1, 3), (3, 7)]),
        ("7d", "revenue", [(0, 7)]),
        ("3d 1d", "busyness", [(1, 1), (3, 3)]),
        ("2020-02", "revenue", [(31, 60)]),
        ("Feb-2020 202003", "revenue", [(31, 60), (60, 91)]),
        ("2020-01-01 2020-02-01", "busyness", [(0, 31), (31, 60)]),
        ("2020-01-31 2020-02-29", "revenue", [(0, 31), (31, 60)]),
        ("2020-01-01 2020-04-01", "revenue", [(0, 91), (91, 182)]),
        ("2020-01-01 2020-04-01 2020-10-01", "revenue", [(0, 91), (91, 182), (274, 366)]),
        ("2020Q2", "revenue", [(91, 182)]),
        ("2020", "revenue", [(0, 366)]),
        ("2020-01-06 2020-01-13", "revenue", [(5, 12), (12, 19)]),
        ("13/01/2020 14/01/2020", "revenue", [(12, 13), (13, 14)]),
        ("2020-01-06", "busyness", [(5, 6)]),
    ],
)
def test_the_period_of_each_row(base, whens, metric, days):
    rows = "".join(f"{when},{metric},1\n" for when in whens.split())
    targets = read(base, f"date,metric,value\n{rows}")
    assert [(each.start / ee.DAY, each.end / ee.DAY) for each in targets] == days


def test_a_period_that_cannot_be_told_is_asked_for(base):
    with pytest.raises(ee.InputError, match="column `period`"):
        read(base, "date,metric,value\n2020-02-01,revenue,1\n")
    (target,) = read(base, "date,metric,value,period\n2020-02-01,revenue,1,1mo\n")
    assert target.end - target.start == 29 * ee.DAY
    assert read(base, "date,metric,value,period\n2020-02-29,revenue,1,1mo\n") == [target]


def test_a_blank_value_is_missing_and_still_marks_a_period(base):
    (target,) = read(base, "time,metric,value\n2d,revenue,\n7d,revenue,5\n")
    assert (target.start, target.end) == (2 * ee.DAY, 7 * ee.DAY)


def test_a_spreadsheets_file_in_any_order_reads_as_a_clean_one(base, caplog):
    clean = read(base, "date,metric,value,se\n2020-01,revenue,1500.5,2\n2020-02,busyness,0.5,\n")
    saved = "\ufeffDate;Metric;Value;Std error;Source\r\n2020-02;busyness;0,5;;a\r\n"
    assert read(base, saved + "2020-01;revenue;1500,5;2;b\r\n") == clean
    assert "not read: source" in caplog.text.lower().replace("these columns are ", "")


def test_a_run_gives_what_by_period_does(base):
    run = ee.Simulation(base.scenario, start_date="2020-01-01").run("2020-03-01")
    months = run.by_period("month")[["busyness", "revenue", "tills[north]"]]
    data = months.rename(str).rename_axis("date").reset_index().melt("date", var_name="metric")
    targets = read_targets(data, base, None, None)
    assert given(base, targets) == pytest.approx([*data["value"]])


def test_groups_of_a_metric_and_of_agents(base):
    rows = [("tills", "north"), ("takings", "side=south"), ("takings", None)]
    data = pd.DataFrame(rows, columns=["metric", "group"]).assign(time="3d", value=1)
    targets, tills = read_targets(data, base, None, None), ee.Simulation(base.scenario).run("3d")
    north, south = (tills.metrics[f"tills[{side}]"] for side in ("north", "south"))
    assert dict(zip((each.series for each in targets), given(base, targets), strict=True)) == {
        "takings": pytest.approx((north + south) / 2),
        "takings where side=south": south,
        "tills[north]": north,
    }


def test_an_effect_counts_from_the_start(base):
    targets = read(base, "time,metric,do,value\n4d,revenue,levy=1@1d,0\n5d,revenue,levy=1@1d,0\n")
    arms = [ee.Simulation(base.scenario, do=do).run("5d") for do in ("levy=1@1d", ())]
    effect = arms[0].metrics["revenue"] - arms[1].metrics["revenue"]
    assert given(base, targets)[1] == pytest.approx(effect)
