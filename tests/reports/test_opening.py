"""Reports open with the answer, in the units and for the period that a reader expects."""

import os
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import econevents as ee
from econevents.analysis import gini
from econevents.analysis.contrasts import mean_effects, multipliers
from econevents.reports import changes, charts, regions, words
from econevents.reports.answers import study_opening
from econevents.reports.units import quantity

MINUS = "\N{MINUS SIGN}"
LOCAL = {"map": "generated:30", "scale": 0.05, "resolution": "daily"}
TRANSFER = "transfer(500, poorest=0.3)"


def path(sim, metric):
    return sim.table("metrics").query("metric == @metric").set_index("time")["value"]


def first_screen(page):
    return page.text.partition("Digest")[0]


@pytest.fixture(scope="module")
def macro():
    return ee.Simulation("macro", households=40).run("4y")


@pytest.fixture(scope="module")
def pegged(macro):
    return macro.fork("2y", do="pegged_rate=0.06").run()


@pytest.fixture(scope="module")
def cash(tmp_path_factory):
    arms = {"none": ee.Arm(), "cash": ee.Arm(TRANSFER)}
    vary = {"spending_days": (10, 90)}
    design = ee.Study("cash", arms=arms, until="1w", seeds=2, params=LOCAL, vary=vary, draws=3)
    design.by = ["wealth_quintile"]
    return ee.run_study("local", design, out=tmp_path_factory.mktemp("cash") / "study")


def test_a_fork_gives_the_mean_since_the_fork_and_not_the_last_months(macro, pegged, read):
    since = ee.seconds("2y") + 1
    before, after = (100 * path(sim, "unemployment").loc[since:] for sim in (macro, pegged))
    page = read(pegged)
    assert page.numbers("Unemployment") == pytest.approx(
        [before.mean(), after.mean(), (after - before).mean(), (after - before).iloc[-1]], abs=0.051
    )
    assert "Pegged interest rate set to 6% a year" in first_screen(page)
    assert f"from {before.mean():.1f}% to {after.mean():.1f}%" in first_screen(page)
    assert page.figures[0] == "Figure: Unemployment"


def test_a_town_fork_opens_with_its_place_and_what_changed_from_what(town, read):
    first = town.fork("12h", do="arrivals_per_hour=4").run()
    opening = first_screen(read(first.fork("1d", do="arrivals_per_hour=6").run()))
    assert "A fictional town · town" in opening
    assert "Tourists arriving an hour from 4 to 6" in opening
    assert "Revenue total since the change+" in opening
    assert "no intervals" in opening


def test_a_fork_between_readings_says_when_it_was_and_what_its_figures_cover(read):
    opening = first_screen(
        read(ee.Simulation("exchange").run("1d").fork("9h", do="coins*=2").run())
    )
    assert "for 15 hours, beginning after 9 hours" in opening
    assert "mean over 1 day" in opening


@pytest.mark.parametrize(
    ("text", "earlier", "said"),
    [
        ("vat=0.2@1d", [], "from 13% to 20%"),
        ("vat=0.2@1d", ["vat=0.05@0s..12h"], "from 13% to 20%"),
        ("vat=0.2@2d..3d", ["vat=0.05@0s"], "from 5% to 20%, after 2 days, for 1 day"),
        ("vat=0.2@1d", ["vat*=2.0@0s"], "set to 20%"),
        (f"vat={2 / 3}@1d", ["vat=0.12345@0s"], "from 12.345% to 66.7%"),
        ("vat*=2.0@1d", [], "from 13% to 26%"),
        ("vat*=2.0@1d", ["vat*=3.0@0s"], "times 2"),
        ("residents*=1.26@1d", [], "from 30 to 38"),
        ("vat=series('rates.csv', 'ab12')@1d", [], "from 13% to the series rates.csv"),
        ("grant(amount=500.0, recipients=2)@1d", [], "Grant: amount 500 EUR, recipients 2"),
        ("close_street(name='Mill Road')@1d", [], "Close street: “Mill Road”"),
        ("close_area(polygon=[(0, 0), (0, 1), (1, 1)])@1d", [], ": an area with 3 corners"),
        ("news(text='a@b=c', tone=0.0)@1d", [], "News: text “a@b=c”"),
    ],
)
def test_a_change_in_words(town, text, earlier, said):
    assert changes.describe(text, ee.DAY, town._folder.info, earlier).endswith(said)


def test_a_setting_in_words(town):
    info = town._folder.info
    assert changes.setting("vat", 0.2, 0.13, info) == "VAT rate: 20% in place of 13%"
    assert changes.setting("memory", False, True, info) == "Agents remember: off"


def test_who_gains_has_units_and_a_period(town, read):
    page = read(town.fork("1d", do="grant(500, 5)").run())
    gains = page.text.partition("Each agent's outcome")[2]
    assert "1 day later" in gains
    assert "EUR per agent" in gains
    assert any(row and "In EUR" in row[0] for row in page.rows)


def test_wealth_at_the_start_is_that_of_those_then_alive(read):
    sim = ee.Simulation("canal", residents=270, sea_route_year=3).run("5y")
    assert set(sim.table("agents")["agent"]) - set(sim.table("baseline")["agent"])
    assert read(sim).numbers("Gini coefficient")[0] == 0


def test_money_at_a_fork_is_what_was_held_then(read):
    sim = ee.Simulation("bubble").run("3d")
    held = [each.cash.balance for each in sim.fork("2d").world.agents()]
    found = read(sim.fork("2d", do="noise=0.3").run()).numbers("Gini coefficient")
    assert found[0] == pytest.approx(gini(held), abs=5e-4)


def test_the_bubble_is_drawn_over_its_fundamental_value(read):
    sim = ee.Simulation("bubble").run("3d")
    assert [*path(sim, "fundamental_value")] == pytest.approx([3.6, 3.36, 3.12])
    (chart,) = charts.own_charts(sim._folder)
    assert [label for label, _ in chart.key] == ["Price", "Fundamental value"]
    assert read(sim).figures[0] == "Figure: The price and what a share is worth"


def test_hysteresis_is_drawn_as_a_loop(read, monkeypatch):
    sim, drawn = ee.Simulation("hysteresis", customers=30).run("20w"), []
    monkeypatch.setattr(charts, "_draw_loop", lambda ax, points, colour: drawn.append(points))
    assert read(sim).figures[0] == "Figure: A's share, up and down"
    up, down = drawn[0].query("quality_lead == 0")["market_share"]
    assert down > up + 0.5


def test_villages_are_coloured_by_what_they_know():
    sim = ee.Simulation("information", villages=4, village_size=20).run("3d")
    known = sim.table("metrics").query("metric == 'informed_in' and time == @sim.time")
    assert regions.shading(sim._folder.info, ["informed_in"], 1) == "informed_in"
    assert known["value"].nunique() > 1


@pytest.mark.parametrize(
    ("params", "title"), [({}, "The grid"), ({"map": "generated:30"}, "Who is where")]
)
def test_segregation_shows_its_pattern(read, params, title):
    page = read(ee.Simulation("segregation", grid=6, **params).run("2mo"))
    assert title in page.sections
    images = [attributes["src"] for tag, attributes in page.tags if tag == "img"]
    assert images.count(images[0]) == 2


@pytest.mark.parametrize(
    ("role", "words_"),
    [
        (ee.roles.chart("Two", "gini", "nothing"), "no metric"),
        (ee.roles.chart("Two", "gini", "given"), "of one unit"),
        (ee.roles.multiplier("gini", per="given"), "no running total"),
    ],
)
def test_a_mistaken_picture_is_refused(role, words_):
    with pytest.raises(ee.ScenarioError, match=words_):
        ee.Simulation(ee.load("exchange").extend(type("Own", (ee.Part,), {"picture": role})))


def test_a_study_gives_means_since_the_fork_and_its_own_measures_units(tmp_path):
    design = ee.Study(
        "peg",
        arms={"rule": ee.Arm(), "peg": ee.Arm("pegged_rate=0.1")},
        at="6mo",
        until="18mo",
        seeds=3,
        params={"households": 30},
        outcomes=["unemployment"],
        measure=lambda run, control: {"worst_month": path(run, "unemployment").max()},
        units={"worst_*": "share"},
    )
    result = ee.run_study("macro", design, out=tmp_path / "peg")
    rows = result.effects().query("contrast == 'peg vs rule' and metric == 'unemployment'")
    mean = mean_effects(result._folder, ["unemployment"]).set_index("contrast").loc["peg vs rule"]
    assert mean["estimate"] == pytest.approx(rows["estimate"].iloc[1:].mean())
    assert mean["low"] < mean["estimate"] < mean["high"]
    opening = study_opening(result._folder, result.effects())
    assert opening.headline == "Pegged interest rate set to 10% a year"
    worst, jobless = opening.findings
    assert worst.value.endswith(" points")
    assert (jobless.detail, float(jobless.value.split()[0])) == (
        "mean since the change",
        pytest.approx(100 * mean["estimate"], abs=0.051),
    )


class Late(ee.Part):
    silent_days: int = ee.param(0, live=True)

    @ee.metric(leads=True)
    def day(self, world):
        return world.now / ee.DAY if world.now > self.silent_days * ee.DAY else None


def test_means_are_over_the_times_that_both_arms_have(tmp_path, read):
    scenario = ee.load("exchange").extend(Late)
    arms = {"always": ee.Arm(), "late": ee.Arm("silent_days=2"), "once": ee.Arm("silent_days=3")}
    design = ee.Study("gaps", arms=arms, until="4d", seeds=2, params={"people": 5})
    folder = ee.run_study(scenario, design, out=tmp_path / "gaps")._folder
    means = mean_effects(folder, ["day"]).set_index("contrast")["estimate"]
    assert means["late vs always"] == 0
    assert "once vs always" not in means
    fork = ee.Simulation(scenario, people=5).run("4d").fork("1d", do="silent_days=2").run()
    assert "No metric differs" in first_screen(read(fork))


def test_a_measure_over_time_says_that_its_figure_is_the_last(tmp_path):
    design = ee.Study(
        "more",
        arms={"one": ee.Arm(), "two": ee.Arm("coins=2")},
        until="2d",
        seeds=2,
        measure=lambda run, control: {"so_far": path(run, "given").to_dict()},
    )
    result = ee.run_study("exchange", design, out=tmp_path / "more")
    first = study_opening(result._folder, result.effects()).findings[0]
    assert (first.title, first.detail) == ("So far", "at the end")


def test_a_study_of_a_transfer_opens_with_its_multiplier_and_shows_where_the_money_went(cash):
    last = cash._folder.readings().query("time == time.max() and group == 'all'")
    arms = last.pivot_table("value", ["metric", "seed"], "arm")
    change = arms["cash"] - arms["none"]
    found = multipliers(cash._folder, "real_value_added", "transferred")
    assert [*found["estimate"]] == [
        pytest.approx((change["real_value_added"] / change["transferred"]).mean())
    ]
    assert multipliers(cash._folder, "real_value_added", "levied").empty
    opening = study_opening(cash._folder, cash.effects())
    assert opening.headline == "Transfer: amount 500 EUR, poorest 30%"
    titles = [each.title for each in opening.findings]
    assert titles == ["Multiplier", "Value added", "Resident income", "Total welfare"]
    assert " to " in opening.findings[0].interval
    page = (cash.path / "report.html").read_text("utf-8")
    for text in (
        "Where the money went",
        "Luck and assumptions",
        "EUR, total over 7 days",
        "effect, EUR, per agent",
    ):
        assert text in page


def test_figures_are_written_for_a_reader(macro):
    share = quantity("unemployment", macro._folder.info)
    assert (share.text(0.038), share.text(-0.151, difference=True)) == (
        "3.80%",
        f"{MINUS}15.1 points",
    )
    assert words.number(-2.39e-7) == f"{MINUS}2.39e{MINUS}7"
    months = [changes.value_text("savings_months", n, macro._folder.info) for n in (1, 2)]
    assert [text.split()[1] for text in months] == ["month", "months"]
    assert share.text(float("nan")) == words.MISSING


@pytest.mark.slow
def test_the_answer_is_in_a_phones_first_screen_and_tables_fit_a4(pegged, cash, tmp_path):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no `chromium` on PATH")
    data = pd.DataFrame({"time": ["6h", "12h"], "metric": "gini", "value": [0.2, 0.3], "se": 0.02})
    fit = ee.fit("exchange", data, {"endowment": (0.02, 0.5)}, runs=12, out=tmp_path / "fit")
    doses = ee.Study("s", arms=ee.grid(coins=[10**n for n in range(6, 10)]), until="2h", seeds=2)
    large = ee.run_study("exchange", doses, out=tmp_path / "large", people=9, endowment=1e8)
    reports = [
        pegged.report(tmp_path / "fork.html"),
        *(x.path / "report.html" for x in (cash, fit, large)),
    ]
    overflow = "document.documentElement.scrollWidth - innerWidth"
    cut = "all => all.filter((each) => each.scrollWidth > each.clientWidth + 1).length"
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
        for report in reports:
            page.goto(report.as_uri())
            page.emulate_media(media="screen")
            for width, height in ((390, 750), (1280, 720)):
                page.set_viewport_size({"width": width, "height": height})
                box = page.locator(".answer").bounding_box()
                assert page.locator(".answer img").count() == 1
                assert box["y"] + box["height"] < height
                assert page.evaluate(overflow) == 0
                assert page.locator(".scroll").evaluate_all(cut) == 0
            # A4, less the usual margins.
            page.set_viewport_size({"width": 718, "height": 1047})
            page.emulate_media(media="print")
            assert page.evaluate(overflow) == 0
            assert page.locator(".scroll").evaluate_all(cut) == 0
