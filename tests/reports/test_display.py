"""What a notebook shows, and the figures and GeoDataFrames that it can ask for."""

import re

import numpy as np
import pytest

import econevents as ee
from econevents.geography import Streets, load_map
from econevents.runs.audit import Check, Verdict

NASTY = "</script><img onerror=x> $a_$"


class Stall(ee.Part):
    till: ee.Account
    customers: ee.Account
    price: int = ee.param(1, live=True)

    sales = ee.flow("sale", doc=NASTY)
    signs = ee.record(text=str)

    def build(self, world):
        self.till, self.customers = world.open_account(), world.open_account(outside=True)

    def pulse(self, world):
        world.schedule(self.sell, after="1m")

    def sell(self, world):
        world.pay(self.customers, self.till, world.money(self.price), "sale")

    @ee.metric
    def asking(self, world):
        return {NASTY: self.price, "steady": 1}

    @ee.intervention
    def sign(self, world, text: str):
        self.signs.add(text)


SCENARIO = ee.Scenario(Stall, name=NASTY, measure_every="1d")
CHANGES = ["price=2", f"sign({NASTY!r})"]


@pytest.fixture(scope="module")
def stall():
    return ee.Simulation(SCENARIO).run("3d")


@pytest.fixture(scope="module")
def dear(stall):
    return stall.fork("1d", do=CHANGES).run()


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    arms = {"usual": ee.Arm(), NASTY: ee.Arm("price=2")}
    study = ee.Study("dear", NASTY, arms=arms, at="1d", until="3d", seeds=2, measure=final_price)
    return ee.run_study(SCENARIO, study, out=tmp_path_factory.mktemp("study"))


def final_price(run, control):
    return {"final_price": run.world.params.price}


def text_of(shown):
    return " ".join(re.sub("<[^>]*>", " ", shown._repr_html_()).split())


def test_text_stays_text(stall, dear, result):
    effect = ee.effect(stall, do=CHANGES, until="4d", futures=2)
    verdict = Verdict((Check(NASTY, False, NASTY),))
    for shown in (dear, stall.compare(dear), stall.compare(stall), effect, verdict, result):
        html = shown._repr_html_()
        assert "&lt;/script&gt;&lt;img" in html
        assert "<img" not in html
        assert "</script" not in html
        assert "mathjax_ignore" in html
    for figure in (dear.plot(f"asking[{NASTY}]"), result.plot()):
        assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_tables_hold_the_figures(stall, dear, result):
    assert "Forked after 1 day: price = 2;" in text_of(dear)
    assert "sales 120 units of money" in text_of(dear)
    assert "yet to reach its end, after 3 days" in text_of(stall.fork("1d"))
    assert "sales 72 120 48" in text_of(stall.compare(dear))
    assert "They part at 1d" in text_of(stall.compare(dear))
    effect = text_of(ee.effect(stall, do="price=2", until="4d", futures=2))
    assert "sales 24 48 24 tied 0.500 2" in effect
    assert "Tied at zero: asking[steady]" in effect
    assert "sales 48 tied 2" in text_of(result)
    assert "All checks passed" in text_of(dear.verify())
    assert "1 of 1 checks failed FAIL" in text_of(Verdict((Check("books", False, "off"),)))


def test_a_fork_is_drawn_beside_its_parent_with_totals_by_the_day(stall, dear):
    def steps(figure):
        (ax,) = figure.axes
        return [list(patch.get_data().values) for patch in ax.patches]

    assert steps(dear.plot()) == [[24, 24, 24], [24, 48, 48]]
    assert steps(stall.plot("sales", against=dear)) == [[24, 48, 48], [24, 24, 24]]
    assert steps(stall.plot("sales"))[-1] == [24, 24, 24]


def test_a_run_is_drawn_past_its_parents_end_and_between_readings(stall):
    assert stall.fork("2d5h", do="price=3").run("5d7h").plot()._repr_png_()
    assert ee.Simulation(SCENARIO).run("5h").plot()._repr_png_()


def test_a_study_is_drawn_by_contrast(result):
    over_time, once = result.plot(["sales", "final_price"]).axes
    assert list(over_time.lines[-1].get_ydata())[-2:] == [24, 48]
    assert list(once.lines[-1].get_ydata()) == [1]


def test_a_study_of_one_arm_shows_its_levels():
    study = ee.Study("alone", "", arms={"usual": ee.Arm()}, until="2d", seeds=2)
    result = ee.run_study(SCENARIO, study, out="alone")
    assert "usual sales 48" in text_of(result)
    assert result.plot("sales").axes[0].lines[-1].get_ydata()[-1] == 48


def test_a_study_with_no_usable_replication_says_so():
    study = ee.Study("none", "", arms={"a": ee.Arm()}, until="1d", seeds=2, floors={"sales": 99})
    result = ee.run_study(SCENARIO, study, out="none")
    assert "2 excluded" in text_of(result)
    with pytest.raises(ee.InputError, match="nothing to plot"):
        result.plot()


def test_mistakes_are_named(stall, result, town):
    for mistake in (lambda: stall.plot("sale"), lambda: result.plot("sale")):
        with pytest.raises(ee.InputError, match="sales"):
            mistake()
    with pytest.raises(ee.InputError, match="Run it first"):
        ee.Simulation(SCENARIO).plot()
    with pytest.raises(ee.InputError, match="business"):
        town.agents("businesses")


def test_agents_are_where_they_live_or_trade(town):
    everyone, businesses = town.agents(), town.agents("business")
    assert everyone.crs == businesses.crs == "EPSG:4326"
    assert list(everyone.index) == list(town.table("agents")["agent"])
    assert (everyone.geometry.isna() == (everyone["kind"] == "tourist")).all()
    assert np.array_equal(businesses.get_coordinates(), businesses[["lon", "lat"]])
    assert "wealth" not in businesses
    assert businesses["is_open"].dtype == bool


def test_agents_without_a_map_have_no_geometry(exchange, stall):
    assert exchange.agents().geometry.isna().sum() == 30
    assert stall.agents().empty


def test_a_map_and_its_figure_show_without_pyplot():
    town = load_map("generated")
    assert town._repr_png_() == town.plot()._repr_png_()
    assert town._repr_png_().startswith(b"\x89PNG")


class Surveyed(ee.Part):
    map: ee.Table | None = ee.param(None)


@pytest.mark.parametrize(("part", "source"), [(Surveyed, [{"plot": 1}]), (Streets, "generated")])
def test_money_is_followed_even_if_it_cannot_be_mapped(part, source):
    study = ee.Study("trail", "", arms={"a": ee.Arm()}, until="2h", seeds=2, follow="sale")
    result = ee.run_study(ee.Scenario(Stall, part), study, out="trail", map=source)
    page = (result.path / "report.html").read_text(encoding="utf-8")
    assert "Follow the money" in page
    assert "On the map" not in page
