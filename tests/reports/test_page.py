import shutil

import matplotlib
import numpy as np
import pandas as pd
import pytest

import econevents as ee
from econevents.engine.errors import InputError
from econevents.geography import Region, Settlement
from econevents.reports.flows import sector_flows
from econevents.reports.page import write_report
from econevents.reports.series import Readings
from econevents.reports.wealth import _edges
from econevents.runs.reading import Run

HOSTILE = "</script><img src=x onerror=alert(1)> $x^$ पोखरा"


class Nothing(ee.Part):
    pass


class Saver(ee.Agent):
    wallet: ee.Account
    savings: ee.Account


class Savers(ee.Part):
    """Each saver is set up with 100, and each hour saves 1 and spends 2 abroad."""

    label: str = ee.param("plain", live=True)
    abroad: ee.Account
    donor: ee.Account

    def build(self, world):
        self.abroad = world.open_account(sector=self.label, outside=True)
        self.donor = world.open_account(sector="donor", outside=True)
        for _ in range(3):
            saver = world.add(Saver(wallet=world.open_account(), savings=world.open_account()))
            world.pay(self.abroad, saver.wallet, world.money(100), "setting up")

    def pulse(self, world):
        for saver in world.agents(Saver):
            world.pay(saver.wallet, saver.savings, world.money(1), "deposit")
            world.pay(saver.wallet, self.abroad, world.money(2), self.label)

    @ee.intervention
    def aid(self, world):
        world.pay(self.donor, self.abroad, world.money(7), "aid")

    @ee.metric
    def by_number(self, world):
        return {f"{self.label} {number}": number for number in range(40)}


class Villages(ee.Part):
    treasury: ee.Account

    def build(self, world):
        self.treasury = world.open_account(world.money(5000))
        world.add(Settlement(name="Lower", x_km=0, y_km=0))
        world.add(Settlement(name="Upper", x_km=1, y_km=3))

    @ee.metric
    def northing(self, world):
        return {village.id: village.y_km for village in world.agents(Settlement)}

    @ee.metric
    def soldiers(self, world):
        return {village.id: 0 for village in world.agents(Settlement)}


def test_a_town_report_is_one_small_file_with_every_section(town, read):
    page, path = read(town), town.path / "report.html"
    assert path.stat().st_size < 3_000_000
    assert page.sections[:4] == ["The map", "Metrics", "Flows of money", "Wealth"]
    links = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert all(link.startswith(("data:image/", "#")) for link in links)
    assert "This map is fictional" in page.text
    assert town.digest in page.text
    sales = town.table("agents").groupby("category")["sales"].agg(["size", "sum"])
    for category, (size, total) in sales.iterrows():
        assert page.numbers(category.capitalize()) == pytest.approx([size, total], abs=0.5)


@pytest.mark.parametrize("until", ["0", "3h"])
def test_sections_without_data_are_left_out(until, read):
    page = read(ee.Simulation(ee.Scenario(Nothing)).run(until))
    assert page.sections == ["Checks", "Parameters and versions"]


def test_a_run_of_no_duration_lists_its_metrics(read):
    page = read(ee.Simulation("exchange", people=5))
    assert page.sections[:2] == ["Metrics", "Wealth"]
    assert page.numbers("Gini Inequality") == [0]


def test_a_private_map_is_left_out(read):
    sim = ee.Simulation("town", map="generated", residents=30, private=["map"])
    page = read(sim)
    assert "The map" not in page.sections
    assert "private" in page.text


def test_flows_leave_out_the_build_and_deposits_but_not_a_payment_at_second_zero():
    sim = ee.Simulation(ee.Scenario(Savers), do="aid()").run("5h")
    assert sector_flows(Run(sim.path)).to_numpy().tolist() == [
        ["saver", "plain†", "plain", 30],
        ["donor†", "plain†", "aid", 7],
    ]


def test_wealth_falls_back_to_each_owners_inside_accounts(read):
    page = read(ee.Simulation(ee.Scenario(Savers)).run("5h"))
    assert "3 owners" in page.text
    assert page.numbers("Mean")[-1] == 90
    assert "Of 40, these 25 are highest" in page.text


def test_a_last_part_of_a_period_is_not_drawn_as_a_slump(read):
    sim = ee.Simulation("exchange", people=10, endowment=50).run("2d5h")
    readings = Readings(Run(sim.path), None)
    given = next(series for series in readings.series() if series.name == "given")
    assert readings.per_period(given.ours).dropna().tolist() == pytest.approx([2.4, 2.4])
    assert "(5 hours) is counted, not drawn" in read(sim).text


def test_users_text_stays_text(read):
    scenario = ee.Scenario(Savers, name=HOSTILE)
    parent = ee.Simulation(scenario, label=HOSTILE).run("3h")
    page = read(parent.fork("1h", do=f"label={HOSTILE + '@'!r}").run())
    assert f"label = {HOSTILE + '@'!r}" in page.text
    assert ["Saver", f"{HOSTILE}† {HOSTILE}, {HOSTILE}@", "18"] in page.rows
    assert not [tag for tag, a in page.tags if tag == "script" or "onerror" in a]


def test_a_report_reads_no_code_and_is_the_same_each_time(tmp_path):
    source = tmp_path / "mine.py"
    source.write_text("import econevents as ee\nscenario = ee.load('exchange').extend(people=5)\n")
    sim = ee.Simulation(source).run("2d")
    first = sim.report().read_bytes()
    assert write_report(Run(sim.path), tmp_path / "again.html", None).read_bytes() == first
    (sim.path / "source" / "mine.py").write_text("raise SystemExit")
    assert "source/mine.py has changed" in write_report(Run(sim.path)).read_text("utf-8")


def test_failed_checks_are_shown_first(exchange, tmp_path, read):
    folder = shutil.copytree(exchange.path, tmp_path / "edited")
    file = max((folder / "tables" / "transactions").glob("*.parquet"))
    legs = pd.read_parquet(file)
    legs.loc[0, "amount"] += 1
    legs.to_parquet(file)
    page = read(ee.Simulation.open(folder))
    assert "This run fails its checks" in page.text
    assert any(row[0] == "Failed" and legs.loc[0, "payer"] in row[1] for row in page.rows if row)


def test_bad_input_is_named(exchange, tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        exchange.report(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        exchange.report(tmp_path / "file" / "report.html")
    run = Run(exchange.path)
    run.info.status = "running"
    with pytest.raises(InputError, match="still running"):
        write_report(run, None, None)


def test_a_report_ignores_matplotlibs_settings():
    sim = ee.Simulation("exchange").run("2d")
    plain = sim.report("a.html").read_text()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert sim.report("b.html").read_text() == plain


def test_wealth_leaves_out_the_money_that_parts_hold(read):
    page = read(ee.Simulation(ee.Scenario(Savers, Villages)))
    assert "3 owners" in page.text
    assert "Each has 100" in page.text


def test_a_histogram_centres_its_bars_on_the_amounts_held():
    edges = _edges(np.array([0, 2.2, 5.5]))
    assert (edges[1:] + edges[:-1]) / 2 == pytest.approx([0, 1.1, 2.2, 3.3, 4.4, 5.5])


def test_units_are_named_and_not_listed_if_all_are_alike(read):
    page = read(ee.Simulation(ee.Scenario(Region, Villages)))
    assert ["Upper settlement-2", "3"] in page.rows
    assert ["Each of 2", "0"] in page.rows
    assert "a line's width" not in page.text


class Wards(ee.Part):
    shock: float = ee.param(0, live=True)

    @ee.metric(unit="per thousand")
    def births_in(self, world):
        return {f"ward {n}": 5 + self.shock * (n < 2) for n in range(30)}

    @ee.metric
    def mood(self, world):
        return 1 - self.shock


def test_a_fork_lists_only_the_units_that_differ_and_no_percentage_across_zero(read):
    page = read(ee.Simulation(ee.Scenario(Wards)).run("2d").fork(0, do="shock=3").run())
    assert [row[0] for row in page.rows if row and row[0].startswith("ward")] == [
        "ward 0",
        "ward 1",
    ]
    assert "Per thousand. The other 28 are the same in both." in page.text
    assert "Births in" not in page.text
    assert page.numbers("Mood") == [1, -2, -3, -3]
