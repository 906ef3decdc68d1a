"""Live parameters that follow tables, and times that are dates."""

import json
import shutil
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents.studies import StudyResult, sensitivity
from econevents.studies.conducting import job_for
from econevents.viewer import overview
from econevents.viewer.folders import Root

TAP = """
import econevents as ee


class Tap(ee.Part):
    rate: float = ee.param(1, live=True, ge=0, le=1000)
    taps: int = ee.param(1, live=True)
    open: bool = ee.param(True, live=True)
    leak: float = ee.param(0)

    source: ee.Account
    basin: ee.Account
    poured = ee.flow("water")

    def build(self, world):
        self.source, self.basin = world.open_account(outside=True), world.open_account()

    def pulse(self, world):
        world.schedule(self.pour, after=self.random("when").integer(1, 80_000))

    def pour(self, world):
        amount = world.money(self.rate * self.taps * self.open * (1 - self.leak))
        world.pay(self.source, self.basin, amount, "water")


arms = {"as it was": ee.Arm(), "less": ee.Arm("rate*=0.5"), "same": ee.Arm("rate*=1")}
study = ee.Study("cut", arms=arms, at="2020-01-03", until="2020-01-05", seeds=2)
scenario = ee.Scenario(Tap, pulse="1d", studies=[study])
"""
DAILY = "date,value\n2020-01-01,2\n2020-01-02,3\n2020-01-03,5\n2020-01-04,7\n"


@pytest.fixture(autouse=True)
def _files(_in_an_empty_folder):
    Path("tap.py").write_text(TAP)
    Path("daily.csv").write_text(DAILY)


def tap(start_date="2020-01-01", **params):
    return ee.Simulation("tap.py", start_date=start_date, **params)


def poured(sim):
    return [*sim.table("transactions")["amount"] / 100]


def followed(text, days, start="2020-01-01", **options):
    """The value on each of these days."""
    Path("rows.csv").write_text(text, encoding="utf-8")
    recipe = tap(start, rate=ee.Series("rows.csv", **options))._recipe
    return [recipe.value("rate", recipe.moment(day)) for day in days]


def test_a_series_is_its_settings_one_by_one():
    sim = tap(rate=ee.Series("daily.csv")).run("2020-01-05")
    assert poured(sim) == [2, 3, 5, 7]
    settings = ["rate=2@0", "rate=3@1d", "rate=5@2020-01-03", "rate=7@3d"]
    assert tap(do=settings).run("4d").digest == sim.digest
    given = pd.Series([2, 3, 5, 7], pd.date_range("2020-01-01", periods=4))
    assert tap(rate=given).run(date(2020, 1, 5)).digest == sim.digest
    undated = pd.Series([7, 2, 3, 5], ["3d", "0d", "1d", "2d"])
    assert ee.Simulation("tap.py", rate=undated).run("4d").digest == sim.digest


@pytest.mark.parametrize("at", ["1d", "1d1s", "2020-01-03T13:00"])
def test_a_fork_or_a_resume_in_its_midst_is_exact(at):
    series = ee.Series("daily.csv", interpolate=True, repeat=False)
    whole = tap(rate=series).run("4d")
    assert whole.fork(at).run().digest == whole.digest
    tap(rate=series, out="run").run(at)
    assert ee.Simulation.open("run").run("4d").digest == whole.digest


def test_the_folder_needs_no_original(cli):
    Path("both.csv").write_text("Rate;Date;Taps\n2,5;01.01.2020;1\n3;02.01.2020;2\n")
    words = ["--set", "start_date=2020-01-01", "--series", "both.csv,day_first"]
    cli("run", "tap.py", *words, "--until", "2020-01-03", "--out", "run")
    cli("fork", "run", "--at", "2020-01-02", "--series", "rate=daily.csv", "--out", "fork")
    for name in ("tap.py", "both.csv", "daily.csv"):
        Path(name).unlink()
    shutil.move("fork", "elsewhere")
    assert poured(ee.Simulation.open("elsewhere")) == [2.5, 6]
    assert cli("verify", "elsewhere", "--replay", "--json")["ok"]
    assert "only until 2020-01-03" in cli("resume", "elsewhere", "--until", "3d", status=2)


def test_an_intervention_overrides_or_multiplies_a_series():
    sim = tap(rate=ee.Series("daily.csv")).run("4d")
    assert poured(sim.fork(0, do="rate=1@1d..3d").run()) == [2, 1, 1, 7]
    assert poured(sim.fork(0, do="rate*=0.7@2020-01-02").run()) == [2, 2.1, 3.5, 4.9]
    both = ["rate*=2", "rate*=2@1d..2d", "rate=1@2d..3d"]
    assert poured(sim.fork(0, do=both).run()) == [4, 12, 1, 14]
    assert poured(tap(do="rate*=3@1d").run("2d")) == [1, 3]
    assert poured(sim.fork(do="rate=9").run("6d"))[4:] == [9, 9]
    with pytest.raises(ee.InputError, match=r"Multiplied at 3d, rate=1050"):
        sim.fork(0, do="rate*=150").run()
    with pytest.raises(ee.InputError, match="no number"):
        sim.fork(do="open*=2")


def test_any_live_parameter_can_follow():
    Path("open.csv").write_text("time,open\n0d,true\n1d,false\n2d,TRUE\n")
    assert [*tap(open=ee.Series("open.csv")).run("3d").table("transactions")["time"] // ee.DAY] == [
        0,
        2,
    ]
    with pytest.raises(ee.InputError, match="fixed once the world is built"):
        tap(leak=ee.Series("daily.csv"))
    with pytest.raises(ee.InputError, match=r"Series, at 2020-01-02: taps=1.5"):
        tap(taps=pd.Series([1, 1.5], ["2020-01-01", "2020-01-02"]))


def test_effects_studies_and_sensitivity_take_series(cli):
    start = tap().run("1d")
    effect = ee.effect(start, do={"rate": ee.Series("daily.csv")}, until="2020-01-05", futures=2)
    assert effect.table().loc["poured", "estimate"] == 3 + 5 + 7 - 3
    assert effect.over_time()["date"].max() == pd.Timestamp("2020-01-05")
    given = {"start_date": "2020-01-01", "rate": ee.Series("daily.csv")}
    found = sensitivity("tap.py", {"leak": (0, 1)}, "poured", until="4d", samples=2, **given)
    assert found.loc["leak", "mu"] == pytest.approx(-17, abs=0.1)
    Path("params.toml").write_text('start_date = 2020-01-01\nseries.rate = "daily.csv"\n')
    cli("study", "tap.py:cut", "--params", "params.toml", "--out", "study")
    last = pd.read_csv("study/effects.csv").query("date == '2020-01-05'").set_index("contrast")
    assert last.loc["less vs as it was", "estimate"] == -6
    assert last.loc["same vs as it was", "note"] == "exact"
    assert StudyResult("study").verify()
    assert "on 3 January 2020" in Path("study/report.html").read_text("utf-8")


MONTHS = "date,value\n" + "".join(f"2020-{n:02},{n}\n" for n in range(1, 13))


def test_the_options():
    assert followed(MONTHS, ["2020-02-29", "2020-03-01"]) == [2, 3]
    assert followed(MONTHS, ["2020-04-16"], interpolate=True) == [4.5]
    days = ["2018-01-31", "2019-07-01", "2021-03-01", "2031-12-31"]
    assert followed(MONTHS, days, "2018-01-01", repeat=True) == [1, 7, 3, 12]
    assert followed(MONTHS, ["2020-02-10"], totals_per="1d") == [2 / 29]
    year = pd.date_range("2020-01-01", "2020-12-31")
    assert pd.Series(followed(MONTHS, year, mean=10)).mean() == pytest.approx(10)
    ends = pd.Series([1, 2, 3], pd.date_range("2020-01-01", periods=3, freq="ME"))
    assert tap(rate=ends)._recipe.value("rate", 31 * ee.DAY) == 2


def test_a_gap_or_an_end_is_never_filled_in_silently(caplog):
    for text in (MONTHS.replace("2020-03,3\n", ""), MONTHS.replace("2020-03,3", "2020-03,")):
        Path("rows.csv").write_text(text)
        sim = tap(rate=ee.Series("rows.csv")).run("2020-01-03")
        with pytest.raises(ee.InputError, match="from 2020-03-01 to 2020-04-01"):
            sim.run("2020-03-02")
        assert followed(text, ["2020-03-15", "2025-01-01"], gaps="hold") == [2, 12]
    with pytest.raises(ee.InputError, match="only until 2020-01-05"):
        tap(rate=ee.Series("daily.csv")).run("4d1s")
    assert not caplog.text
    changes = "date,value\n2020-01-05,2\n2020-02-01,3\n2020-07-09,4\n"
    assert followed(changes, ["2020-01-01", "2020-05-01", "2021-01-01"]) == [1, 3, 4]
    assert "unevenly spaced" in caplog.text
    assert "begins at 2020-01-05. Until then, rate keeps its own value" in caplog.text


CLEAN = [1000, 2.5, 30]


@pytest.mark.parametrize(
    "text",
    [
        "date,value\n2020-01-01,1000\n2020-02-01,2.5\n2020-03-01,30\n",
        "\ufeffDate;Rate\r\n01.03.2020;30\r\n01.01.2020;1000\r\n"
        "01.02.2020;2,5\r\n13.03.2020;30\r\n",
        "Rates\nSource: made up\n\ndate\tvalue\nMar 2020\t30\nJan 2020\t1000\nFeb 2020\t2.5\n",
        'n,date,rate\na,"January 1, 2020","1,000"\nb,"February 1, 2020",2.5\nc,1 March 2020,30\n',
        "date,value\n1/1/2020,1000\n2/1/2020,2.5\n3/1/2020,30\n3/13/2020,30\n",
        "date,visitors,remarks\n2020-01,1000,\n2020-02,2.5,\n2020-03,30,\n",
        "date,value\n2020M01,1000\n2020M02,2.5\n2020M03,30\n",
        "date,value\n2020/01/01 00:00:00,1000\n2020/02/01 00:00:00,2.5\n2020/03/01 00:00:00,30\n",
        "Visitors\nYear,Jan.,Feb,March,Apr,May,Jun,Jul,Aug,Sept,Oct,Nov,Dec,Total\n"
        "2020,1000,2.5,30,,,,,,,,,,1032.5\n2019,1,1,1,1,1,1,1,1,1,1,1,1,12\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(text):
    assert followed(text, ["2020-01-31", "2020-02-01", "2020-03-02"]) == CLEAN


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("date,value\n03/04/2020,1\n04/04/2020,2\n", "'03/04/2020' could be 3 April or 4 March"),
        ("date,value\nJan-20,1\nFeb-20,2\n", "In line 2, 'Jan-20' cannot be read as a date"),
        ("date,value\n2020-02-30,1\n", "'2020-02-30' cannot be read"),
        ("date,value\n2020-01-01,1\n2020-01-01,2\n", "both line 2 and line 3"),
        ("date,value\n2020-01-01,1\n2020-01-02,lots\n", "line 3: value 'lots' is not a number"),
        ("date,a,b\n2020-01-01,1,2\n", "the columns a, b .* column=NAME"),
        ("month,value\n2020-01,1\n", "(?s)no column 'date'.*dates=NAME"),
        ("time,value\n0,1\n1,2\n2,3\n", "Give each a unit"),
        ("date,value\n43831,1\n43832,2\n", "'43831' cannot .* format the column as dates"),
        ("date,visitors\n2020-01-01,\n2020-01-02,\n", "has dates, but no values"),
        ("date\n2020-01-01\n2020-01-02\n", "has dates, but no values"),
        ("date,rate,visitors\n2020-01-01,,5\n2020-01-02,,6\n", "It has no values"),
        ("Year,Jan,Feb\n2020,1,2\n", "no column 'march'"),
        ("date,value\n2020-01-01,-1\n", "at 2020-01-01: rate=-1"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(text, words):
    with pytest.raises(ee.InputError, match=words):
        followed(text, [])


@pytest.mark.parametrize("text", ["date\n2020-01-01\n", "date,rate,taps\n2020-01-01,,2\n"])
def test_a_table_for_several_parameters_leaves_none_out_silently(text, cli):
    Path("all.csv").write_text(text)
    words = ["--set", "start_date=2020-01-01", "--series", "all.csv", "--until", "1d"]
    assert "no values" in cli("run", "tap.py", *words, "--out", "run", status=2)


def test_the_user_settles_an_ambiguous_date():
    text = "when,value\n03/04/2020,1\n04/04/2020,2\n"
    assert followed(text, ["2020-04-03"], "2020-04-03", dates="when", day_first=True) == [1]


def test_dates_need_a_start_and_a_spelling():
    for attempt, words in {
        lambda: ee.Simulation("tap.py").run("2020-03-01"): "start_date=2019-01-01",
        lambda: ee.Simulation("tap.py", rate=ee.Series("daily.csv")): "daily.csv has dates",
        lambda: tap().run("2019-03-01"): "before the run begins, on 2020-01-01",
        lambda: tap().run("01/03/2020"): "Write a date as 2020-03-24",
        lambda: tap(do="rate=2@2020-02-30"): "is not a date",
    }.items():
        with pytest.raises(ee.InputError, match=words):
            attempt()
    assert (
        "start_date"
        not in json.loads((ee.Simulation("tap.py", out="run").path / "run.json").read_bytes())[
            "params"
        ]
    )


def test_tables_plots_reports_and_the_viewer_show_dates():
    sim = tap(out="runs/a", do="rate=2@2020-02-01").run("2020-03-11")
    assert sim.table("metrics")["date"].max() == pd.Timestamp("2020-03-11") == sim.world.date()
    months = sim.by_period("month")
    assert months.to_dict("list") == {"days": [31, 29, 10], "poured": [31, 58, 20]}
    assert "Feb" in [label.get_text() for label in sim.plot().axes[0].get_xticklabels()]
    assert "on 1 February 2020" in sim.report().read_text("utf-8")
    assert overview.describe(Root(Path("runs")).run("a"))["start_date"] == "2020-01-01"
    assert "date" not in ee.Simulation("tap.py").table("metrics")


@pytest.mark.slow
def test_the_town_follows_nepals_arrivals_as_the_workbook_has_them(extracts):
    book = extracts.parent / "data" / "nepal-arrivals.xlsx"
    series = ee.Series(book, totals_per="1h", mean=1, mean_in=2019)
    town = {"map": "generated:30", "residents": 5, "start_date": "2020-01-01"}
    sim = ee.Simulation("pokhara", arrivals_per_hour=series, **town).run("2020-05-01")
    real = pd.read_excel(book, index_col="Year")
    expected = real.loc[2020].to_numpy()[:4] * 365 * 24 / real.loc[2019].to_numpy()[:12].sum()
    gaps = sim.by_period()["tourist_arrivals"] - expected
    assert (gaps.abs() < 3 * expected**0.5 + 1).all()


def test_a_series_that_begins_later_is_still_overridden_and_multiplied():
    late = pd.Series([10, 20], ["2d", "3d"])
    assert poured(tap(rate=late, do="rate*=0.5@1d").run("4d")) == [1, 0.5, 5, 10]
    assert poured(tap(rate=late, do="rate=9@1d..3d").run("4d")) == [1, 9, 9, 20]


def test_an_arms_own_value_takes_the_place_of_the_studys_series():
    study = ee.Study(
        "s",
        arms={"a": ee.Arm(), "b": ee.Arm(rate=9)},
        until="2d",
        params={"rate": pd.Series([2, 3], ["0d", "1d"])},
    )
    arms = job_for("tap.py", study, 2, None, None, [], {}).plan.arms
    assert [len(arm.series) for arm in arms.values()] == [1, 0]


def test_compact_dates_month_ends_and_means():
    assert followed("date,value\n20200101,1\n20200102,2\n", ["2020-01-02"]) == [2]
    assert followed("date,value\n202001,1\n202002,2\n", ["2020-01-31"]) == [1]
    uneven = "date,value\n2019-12-31,10\n2020-06-30,20\n2022-03-31,30\n"
    assert followed(uneven, ["2020-06-29", "2022-03-30"], gaps="hold") == [10, 20]
    year = pd.date_range("2020-01-01", "2020-12-31")
    assert pd.Series(followed(uneven, year, mean=1, mean_in=2020)).mean() == pytest.approx(1)
    blanks = "time,value\n0d,10\n1d,\n2d,\n3d,30\n"
    assert followed(blanks, ["2d", "3d"], mean=3, gaps="hold") == [2, 6]


@pytest.mark.parametrize(
    "options",
    [
        {"mean": "two"},
        {"totals_per": "0s"},
        {"mean_in": 2019},
        {"totals_per": "1h", "interpolate": True},
    ],
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(ee.InputError):
        ee.Series("daily.csv", **options)
