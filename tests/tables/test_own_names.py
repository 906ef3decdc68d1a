"""A town from a survey and a register as they come, and what the run says of them."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents.analysis.groups import groups
from econevents.economy import Business
from econevents.economy.town.data_notes import say_once
from econevents.economy.town.data_report import data_section
from econevents.runs.reading import Run

SMALL = {"map": "generated", "residents": 10}
RUN = ["run", "town", "--map", "generated", "--set", "residents=10", "--until", "1h"]
SURVEY = pd.DataFrame({"hhsize": [2, 8], "hh_inc_m": [100, 9000], "wt_hh": [4, 1]})
COLUMNS = {"income": "hh_inc_m", "weight": "wt_hh"}


@pytest.fixture(autouse=True)
def nothing_said_yet():
    say_once.cache_clear()


def register(*types, **more):
    names = [f"Outlet {n}" for n in range(len(types))]
    return pd.DataFrame({"name": names, "type": types, "lat": 0.001, "lon": 0.002, **more})


@pytest.mark.slow
def test_columns_are_mapped_alike_in_python_a_file_and_a_setting(cli):
    SURVEY.to_stata("survey.dta", write_index=False)
    Path("town.toml").write_text(
        'households = "survey.dta"\n[household_columns]\nincome = "hh_inc_m"\nweight = "wt_hh"'
    )
    clean = SURVEY.set_axis(["size", "income", "weight"], axis=1)
    mapped = ee.Simulation("town", households="survey.dta", household_columns=COLUMNS, **SMALL)
    settings = ["--set", "households=survey.dta", "--set", f"household_columns={COLUMNS}"]
    assert (
        ee.Simulation("town", households=clean, **SMALL).run("1h").digest
        == mapped.run("1h").digest
        == cli(*RUN, "--params", "town.toml", "--out", "a", "--json")["digest"]
        == cli(*RUN, *settings, "--out", "b", "--json")["digest"]
    )
    Path("survey.dta").unlink()
    cli("verify", "a", "--replay")


def test_a_run_says_once_what_it_used_lacks_and_assumed(caplog):
    survey = SURVEY.assign(savings=[5, None])
    for seed in (1, 2):
        sim = ee.Simulation("town", households=survey, seed=seed, out=f"run{seed}", **SMALL)
    notes = [
        "All money in your tables is read as EUR, the map's currency.",
        "Used: size (from 'hhsize'), wealth (from 'savings').",
        "wealth is blank in 1 of 2 rows",
        "No income, so it follows from the town's usual wage.",
        "No latitude or longitude",
        "Only attributes to group by: hh_inc_m, wt_hh.",
        """--set 'household_columns={"income": "YOUR_COLUMN"}'""",
    ]
    sim.run("1h")
    (table,) = data_section(Run(Path("run2"))).blocks
    for note in notes:
        assert caplog.text.count(note) == 1
        assert any(note in kept for _, kept in table.rows)


def test_a_map_without_a_currency_is_said_to_run_in_euros(caplog):
    nodes = [f'<node id="{n}" lat="28.21" lon="{83.95 + n / 1000}"/>' for n in (1, 2, 3)]
    way = '<way id="9"><nd ref="1"/><nd ref="2"/><nd ref="3"/><tag k="highway" v="path"/></way>'
    Path("lane.osm").write_text(f'<osm version="0.6">{"".join(nodes)}{way}</osm>')
    shops = register("grocery", lat=28.21, lon=83.952)
    ee.Simulation("town", map="lane.osm", residents=5, households=SURVEY, businesses=shops)
    assert "read as EUR, since the map names no currency" in caplog.text


def test_further_columns_are_kept_beside_the_results_of_the_same_name(caplog):
    shops = register("grocery", "cafe", sales=[250, 90], kind=["family", "chain"], is_open="1990")
    survey = SURVEY.assign(income=[1, 2], household=["a", "b"])
    sim = ee.Simulation(
        "town", businesses=shops, households=survey, household_columns=COLUMNS, **SMALL
    )
    agents = sim.table("agents")
    found = agents.query("kind == 'business'").sort_values("name")
    assert found[["own_sales", "own_kind", "own_is_open"]].to_numpy().tolist() == [
        [250, "family", 1990],
        [90, "chain", 1990],
    ]
    found = agents.query("kind == 'resident'")[["income", "own_income", "own_household"]]
    assert {*found.itertuples(index=False)} == {(100, 1, "a"), (9000, 2, "b")}
    assert "sales is kept as own_sales" in caplog.text


def test_each_unknown_type_is_listed_once_with_a_mapping_that_works(cli):
    register(*["Tea/snacks"] * 22, "Kirana", "School").to_csv("shops.csv", index=False)
    words = [*RUN, "--set", "businesses=shops.csv", "--out", "run"]
    said = cli(*words, status=2)
    assert said.count("'tea/snacks'") == said.count("'kirana'") == 1
    assert "22 rows (line 2, line 3" in said
    setting = shlex.split(said.rpartition("--set")[2])[0]
    assert "Did you mean 'cafe'" in cli(
        *words, "--set", setting.replace("CATEGORY", "cafee"), status=2
    )
    for category in ("cafe", "grocery", ""):
        setting = setting.replace("CATEGORY", category, 1)
    cli(*words, "--set", setting)
    categories = pd.read_parquet("run/tables/agents")["category"]
    assert categories.value_counts().to_dict() == {"cafe": 22, "grocery": 1}


def test_codes_of_industries_are_mapped_in_registers_and_prices():
    prices = [{"isic": 4711, "item": "rice", "retail": 3}]
    sim = ee.Simulation(
        "town",
        businesses=register(4711),
        prices=prices,
        price_columns={"category": "isic", "price": "retail"},
        business_types={4711: "grocery"},
        **SMALL,
    )
    (shop,) = sim.world.agents(Business)
    assert (shop.category, [*shop.menu]) == ("grocery", ["rice"])
    assert sim.run("1h").verify(replay=True)


def test_a_mapping_without_its_table_is_refused():
    with pytest.raises(ee.InputError, match="household_columns is set, but no table"):
        ee.Simulation("town", household_columns=COLUMNS, **SMALL)


def test_fifths_by_income_are_the_surveys():
    survey = pd.DataFrame({"income": range(1000, 1200, 10)})
    sim = ee.Simulation("town", map="generated", residents=20, households=survey).run("1d")
    residents = sim.table("agents").query("kind == 'resident'").sort_values("income")
    assert [*residents["income"]] == [*survey["income"]]
    fifths = groups(residents.set_index("agent"), "income_quintile")
    assert [*fifths] == sorted(fifths)
    assert [*fifths.value_counts()] == [4] * 5


def test_without_a_spread_goods_sell_at_their_listed_price():
    def opening(**params):
        prices = [{"category": "grocery", "item": "rice", "price": 10.25}]
        sim = ee.Simulation("town", prices=prices, **SMALL, **params)
        return sim, {b.menu["rice"].price for b in sim.world.agents(Business) if "rice" in b.menu}

    assert len(opening()[1]) > 1
    sim, prices = opening(price_spread=0, rules="sticky")
    assert prices == {1025}
    shops = [b for b in sim.run("2d").world.agents(Business) if "rice" in b.menu]
    assert {shop.menu["rice"].price for shop in shops} == {1025}


@pytest.mark.parametrize("date", ["24.03.2020", '"24.03.2020"', "24/03/2020", "2020-3-24"])
def test_a_date_in_another_form_is_told_how_to_be_written(date, cli):
    Path("town.toml").write_text(f"start_date = {date}\n")
    said = cli(*RUN, "--params", "town.toml", "--out", "run", status=2)
    assert "year-month-day" in said
    assert "2020-03-24" in said


def test_other_names_for_the_same_columns_are_no_divergence(cli):
    for out, survey in {"a": SURVEY, "b": SURVEY.rename(columns={"hhsize": "size"})}.items():
        ee.Simulation("town", households=survey, out=out, **SMALL).run("1h")
    assert cli("compare", "a", "b", "--json")["first_divergence"] is None
