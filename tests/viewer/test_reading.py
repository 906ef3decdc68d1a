"""What the viewer's server says of a moment is true of that moment, in units that people use."""

import zipfile
from pathlib import Path

import pytest
from viewing import SMALL

import econevents as ee
from econevents import running
from econevents.economy import Business, Resident
from econevents.economy.town.data_report import data_section
from econevents.runs.watching import watch
from econevents.viewer import overview, people
from econevents.viewer.folders import Root

RELEASED = Path(__file__).parents[1] / "formats" / "1"
TOWN = SMALL | {"map": "generated:30", "residents": 8}
CLOSED_AT = ee.seconds("1d6h")


class Renaming(ee.Part):
    def build(self, world):
        world.agents(Business)[0].name = "Hotel Kämp"


def served(path):
    return Root(Path(path)).run(".")


def released(name):
    with zipfile.ZipFile(RELEASED / name) as files:
        files.extractall("old")
    return served("old")


def sections(run, agent, time):
    return {each["title"]: each for each in people.profile(run, agent, time)["sections"]}


def found(run, text):
    return [each["id"] for each in people.search(run, text)["agents"]]


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    changes = ["grant(amount=500, recipients=2)@1d", f"close_business('Hotel Kämp')@{CLOSED_AT}s"]
    out = tmp_path_factory.mktemp("town") / "run"
    return ee.Simulation(ee.load("town").extend(Renaming), out=out, do=changes, **TOWN).run("4d")


def test_events_give_a_grant_in_the_main_unit(town):
    events = overview.events(served(town.path), ee.DAY)["events"]
    texts = [each["text"] for each in events if each["kind"] == "grants"]
    assert texts == ["amount EUR 500, funder donors"] * 2
    (change,) = (each["text"] for each in events if each["kind"] == "intervention")
    assert change == "Grant: amount 500 EUR, recipients 2"


def test_a_grant_at_the_very_start_is_an_event_and_is_listed_for_its_recipient():
    ee.Simulation("town", out="run", do="grant(amount=500, recipients=1)", **TOWN).run("1h")
    (grant,) = (e for e in overview.events(served("run"), 0)["events"] if e["kind"] == "grants")
    shown = sections(served("run"), grant["agent"], 0)["Grants"]
    assert (shown["rows"], shown["units"]["amount"]) == ([[0, 500, "donors"]], "EUR")


@pytest.mark.parametrize(
    ("folder", "table", "agent", "column"),
    [
        ("scenarios/town.zip", "grants", "resident", "amount"),
        ("town.zip", "arrivals", "tourist", "daily_budget"),
        ("scenarios/canal.zip", "battles", "town", "loot"),
    ],
)
def test_a_released_folder_shows_money_in_the_main_unit(folder, table, agent, column):
    run = released(folder)
    row = run.table(table).query(f"{column} > 0").iloc[-1]
    shown = sections(run, row[agent], row["time"])[table.capitalize()]
    assert shown["rows"][0][shown["columns"].index(column)] == row[column] / 100
    events = overview.events(run, row["time"])["events"]
    text = next(e["text"] for e in events if (e["kind"], e["agent"]) == (table, row[agent]))
    currency = f"{shown['units'][column]} ".lstrip()
    assert currency == ("" if table == "battles" else f"{run.info.currency} ")
    assert f" {currency}{row[column] / 100:,.2f}".removesuffix(".00") in text


@pytest.mark.parametrize(
    ("name", "table", "column"), [("attention", "rides", "fare"), ("macro", "failures", "debt")]
)
def test_other_released_tables_get_the_units_that_they_now_declare(name, table, column):
    assert released(f"scenarios/{name}.zip").roles.tables[table].units[column] == "money"


def test_events_call_a_place_by_its_name():
    sim = ee.Simulation("canal", out="run", residents=270).run("2y")
    row = sim.table("lives").iloc[-1]
    events = overview.events(served("run"), row["time"])["events"]
    texts = [each["text"] for each in events if each["agent"] == row["person"]]
    assert any(f"town {sim.agents().loc[row['town'], 'name']}" in text for text in texts)


def test_a_deposit_has_its_amount(town):
    leg = town.table("transactions").query("kind == 'deposit'").iloc[0]
    rows = sections(served(town.path), leg["payer"].split(".")[0], leg["time"])["Transactions"]
    assert rows["rows"][0][1:] == ["deposit", leg["amount"] / 100, "own wallet to deposit"]


def test_a_business_is_open_until_the_second_at_which_it_closes(town):
    run = served(town.path)
    (hotel,) = found(run, "Hotel Kämp")
    before, after = (people.profile(run, hotel, CLOSED_AT + late) for late in (-1, 0))
    assert (before["now"], after["now"]) == ({"is_open": True}, {"is_open": False})
    assert after["attributes"]["is_open"] is False
    assert "Closed down" in [e["text"] for e in overview.events(run, CLOSED_AT)["events"]]
    assert data_section(run) is None


def test_a_firm_of_local_is_closed_from_the_day_on_which_it_closes():
    rates = {"closure_rate": 10, "reopening_weeks": 1000}
    sim = ee.Simulation("local", out="run", map="generated:30", scale=0.3, **rates)
    row = sim.run("3d").table("turnover").iloc[0]
    states = [people.profile(served("run"), row["firm"], row["time"] + t)["now"] for t in (-1, 0)]
    assert states == [{"is_open": True}, {"is_open": False}]


def test_a_firm_of_local_is_closed_while_it_is_ordered_to_shut():
    order = "shut_down('grocery')@1d..2d"
    sim = ee.Simulation("local", out="run", map="generated:30", scale=0.3, do=order).run("3d")
    firm = sim.table("firm_notes").query("note == 'Shut by order'")["firm"].iloc[0]
    times = [ee.seconds(each) for each in ("12h", "36h", "60h")]
    states = [people.profile(served("run"), firm, time)["now"]["is_open"] for time in times]
    assert states == [True, False, True]


def test_other_attributes_come_with_the_times_that_they_are_for(town):
    run, wealth = served(town.path), town.agents().loc["resident-1", "wealth"]
    midway, last = (people.profile(run, "resident-1", time) for time in (ee.DAY, town.time))
    assert [each["time"] for each in midway["counted"]] == [0, town.time]
    assert [each["time"] for each in last["counted"]] == [town.time]
    assert last["attributes"]["wealth"] == wealth != midway["attributes"]["wealth"]


def watching(sim, until, monkeypatch, look):
    """What `look` finds an hour before the end of a run under way."""
    monkeypatch.setattr(running, "_SHOWN_EVERY_S", 0)
    seen = []

    def progress(now):
        watch(sim.path)
        if now == ee.seconds(until) - ee.HOUR:
            seen.append(look(served(sim.path), now - 1))

    sim.run(until, progress=progress)
    return seen[0]


def test_a_run_under_way_shows_the_money_and_stock_that_it_will_once_it_ends(monkeypatch):
    sim = ee.Simulation("town", out="run", **TOWN | {"arrivals_per_hour": 2})

    def look(run, time):
        newcomer = run.rows("arrivals")["tourist"].iloc[-1]
        assert newcomer not in run.agents().index
        assert found(run, newcomer)[0] == newcomer
        everyone = [sim.world.agents(Resident)[0].id, sim.world.agents(Business)[0].id, newcomer]
        return time, {agent: sections(run, agent, time) for agent in everyone}

    time, live = watching(sim, "15h", monkeypatch, look)
    assert live == {agent: sections(served("run"), agent, time) for agent in live}
    assert all(any(row[1] for row in each["Money"]["rows"]) for each in [*live.values()][:2])
    assert all(row[2] > 0 for row in [*live.values()][1]["Menu"]["rows"])


def test_a_member_of_a_crowd_has_money_in_a_run_under_way(monkeypatch):
    sim = ee.Simulation("crowd", out="run", people=5)
    member = sim.agents().index[3]
    live = watching(sim, "3h", monkeypatch, lambda run, time: sections(run, member, time)["Money"])
    assert live == sections(served("run"), member, 2 * ee.HOUR - 1)["Money"]


def test_search_finds_one_who_came_and_left(town):
    run = served(town.path)
    gone = {*town.table("arrivals")["tourist"]}.difference(run.agents().index)
    assert gone
    for tourist in gone:
        assert people.search(run, tourist)["agents"][0] == {"id": tourist, "name": tourist}
        assert "Transactions" in sections(run, tourist, town.time)


def test_search_ignores_accents_and_knows_categories(town):
    run = served(town.path)
    for text in ("kamp", "KÄMP", "kamp hotel"):
        assert [each["name"] for each in people.search(run, text)["agents"]] == ["Hotel Kämp"]
    restaurants = town.agents("business").query("category == 'restaurant'")
    assert not restaurants["name"].str.contains("restaurant", case=False).all()
    assert {*found(run, "restaurant")} == {*restaurants.index}


def test_a_region_has_the_readings_of_its_time_on_one_scale():
    sim = ee.Simulation("governance", out="run").run("2y")
    readings = sim.table("metrics").query("metric == 'tribute_in'")
    for time, read_at in [(0, 0), (ee.seconds("18mo"), ee.seconds("1y")), (sim.time, sim.time)]:
        region = overview.region(served("run"), time)
        then = readings[readings["time"] == read_at].set_index("unit")["value"]
        assert region["values"]["tribute_in"] == then.to_dict()
        scale = region["scales"]["tribute_in"]
        assert (scale["time"], scale["high"]) == (read_at, readings["value"].max())
    assert not any(overview.region(served("run"), 0)["values"]["state_in"].values())
    assert region["shading"] == "state_in"


def test_a_route_opens_on_the_map_no_sooner_than_in_the_charts():
    sim = ee.Simulation("canal", out="run", residents=270, sea_route_year=3).run("4y")
    kinds = [
        {each["kind"] for each in overview.region(served("run"), time)["routes"]}
        for time in (ee.seconds("3y"), sim.time)
    ]
    assert kinds[1] - kinds[0] == {"sea"}
    assert set(overview.region(served("run"), 0)["values"]["jobless_in"].values()) == {None}


def test_a_grid_is_shown_as_it_was_last_counted():
    sim = ee.Simulation("segregation", out="run", grid=8).run("3mo")
    for time, table, at in [(sim.time - 1, "baseline", 0), (sim.time, "agents", sim.time)]:
        region = overview.region(served("run"), time)
        cells = [[each[k] for k in ("id", "x", "y", "group")] for each in region["settlements"]]
        assert cells == sim.table(table)[["agent", "x", "y", "group"]].to_numpy().tolist()
        assert region["placed_at"] == at


class Idle(ee.Part):
    pass


def test_a_forks_parent_is_a_run_of_its_own_model():
    ee.Simulation("crowd", out="runs/crowd").run("2h")
    parent = ee.Simulation("exchange", out="runs/parent").run("2h")
    parent.fork("1h", do="coins=2", out="runs/changed").run()
    parent.fork("1h", scenario=ee.load("exchange").extend(Idle), out="runs/extended").run()
    parents = {run["id"]: run["parent"] for run in Root(Path("runs")).runs()}
    assert parents == {"crowd": None, "parent": None, "changed": "parent", "extended": "parent"}
