"""A scenario may use the bundled models' names for things of its own."""

import json
from pathlib import Path

import pytest

import econevents as ee
from econevents.discovery import installed
from econevents.engine.columns import TABLE_ROLES
from econevents.engine.scenario import members
from econevents.minds import Stress
from econevents.runs.reading import Run
from econevents.society import Conversations
from econevents.viewer import comparing, overview, people, streets
from econevents.viewer.folders import Root

BESIDES = (Stress, Conversations)
DECLARED = {
    name: table
    for scenario in map(ee.load, installed())
    for part in (*scenario.parts, *BESIDES)
    for name, table in members(part, "record")
}
ATTRIBUTES = ("name", "category", "lon", "lat", "x_km", "y_km", "group", "town", "sales", "wealth")
METRICS = ("failed_decisions", "wealth", "sales", "gini", "population")
KINDS = ("purchase", "sale", "wage", "grant", "endowment")
SAMPLES = {str: "some words", int: -3, float: 1e6 + 0.5, bool: True}
# What each column and attribute holds. "alike" has the bundled columns and types, and nonsense.
WAYS = {"other": str, "text": str, "whole": int, "real": float, "truth": bool, "alike": float}


def columns_of(name, way):
    if way == "other":
        return {"choice": str}
    usual = DECLARED[name].columns
    return {column: kind if way == "alike" else WAYS[way] for column, kind in usual.items()}


def namesakes(way, taken):
    """A part with each name that a report or the viewer looks for."""
    sample, tables = SAMPLES[WAYS[way]], [name for name in DECLARED if name not in taken]
    given = ATTRIBUTES[::2] if way == "other" else ATTRIBUTES
    fields = dict.fromkeys((*given, "purse", "shelf"), object)
    kinds = [
        type(name, (ee.Agent,), {"__annotations__": fields})
        for name in ("Business", "Resident", "Settlement")
    ]

    class Own(ee.Part):
        boost: int = ee.param(1, live=True)
        members: list = []

        def build(self, world):
            for kind in kinds:
                books = {"purse": world.open_account(99), "shelf": world.open_account(99, good="x")}
                agent = kind(**dict.fromkeys(given, sample), **books)
                self.members.append(world.add(agent, name="own"))

        def pulse(self, world):
            first, second, _ = self.members
            for kind in KINDS:
                world.pay(first.purse, second.purse, self.boost, kind)
                world.post([(first.shelf, second.shelf, 1, kind)])
            for name in tables:
                columns = columns_of(name, way)
                getattr(self, name).add(*(SAMPLES[kind] for kind in columns.values()))
                getattr(self, name).add(*[None] * len(columns))

    body = {name: ee.record(**columns_of(name, way)) for name in tables}
    for name in sorted(set(METRICS) - taken):
        body[name] = ee.metric(lambda self, world: {"business-own": 1, None: -self.boost})
    return type("Namesakes", (Own,), body), kinds


def views(name, hour):
    """All that the page would ask for."""
    run = Root(Path()).run(name)
    found = {
        "run": overview.describe(run),
        "metrics": overview.metrics(run),
        "events": overview.events(run, hour),
        "follows": overview.follows(run, hour),
        "search": people.search(run, "own"),
        "agent": people.profile(run, "business-own", hour),
        "parting": comparing.parting(run, Root(Path()).run("run")),
    }
    if found["run"]["kind"] == "region":
        found["region"] = overview.region(run, hour)
    if found["run"]["kind"] == "streets":
        found |= {"map": streets.base_map(run), "window": streets.window(run, 0, hour)}
    return json.loads(json.dumps(found, allow_nan=False))


CASES = [(way, in_town) for in_town in (False, True) for way in WAYS]


@pytest.mark.parametrize(
    ("way", "in_town"), [CASES[0], *(pytest.param(*c, marks=pytest.mark.slow) for c in CASES[1:])]
)
def test_a_scenario_with_every_bundled_name_gets_a_report_and_a_viewer(way, in_town):
    town = ee.load("town").extend(map="generated", residents=5)
    taken = {*town._members("record"), *town._metrics()} if in_town else set()
    part, kinds = namesakes(way, taken)
    scenario = town.extend(part, types=kinds) if in_town else ee.Scenario(part, types=kinds)
    sim = ee.Simulation(scenario, out="run").run("3h")
    fork = sim.fork("1h", do="boost=2", out="fork").run()
    page, shown = fork.report().read_text(), views("fork", 7200)
    assert "Flows of money" in page
    assert shown["agent"]["id"] == "business-own"
    assert fork.verify()
    assert len(fork.agents()) >= len(kinds)
    if way == "other" and not in_town:
        assert not any(title in page for title in ("decisions</h2>", "The region", "Social life"))
        assert shown["run"]["kind"] == "charts"
        assert {"decisions", "trips", "posts"} <= {e["kind"] for e in shown["events"]["events"]}


def test_the_bundled_tables_are_known_by_their_columns():
    run = Run(ee.Simulation(ee.Scenario(type("All", (ee.Part,), DECLARED)), out="run").path)
    assert {table.role for table in run.roles.tables.values()} >= TABLE_ROLES.keys()
