"""Every bundled part says what it is and what it needs, and can be left out or stood in for."""

import ast
import importlib
import inspect
import re
import textwrap

import pytest

import econevents as ee
from econevents import minds
from econevents.discovery import installed
from econevents.engine.scenario import members

PACKAGES = "economy economy.local economy.national society minds geography analysis studies"
MODULES = [ee, *(importlib.import_module(f"econevents.{name}") for name in PACKAGES.split())]
PUBLIC = [getattr(module, name) for module in MODULES for name in module.__all__]
SCENARIOS = {name: ee.load(name) for name in installed()}
PARTS = {part for scenario in SCENARIOS.values() for part in scenario.parts} | {
    each for each in PUBLIC if inspect.isclass(each) and issubclass(each, ee.Part)
}

TOWN = {"map": "generated:30", "residents": 5, "arrivals_per_hour": 0.2}
# A small world, and long enough for every daily, quarterly or yearly step to be taken.
SMALL = {
    "attention": ("26h", TOWN | {"sale_hours": (10, 20)}),
    "bubble": ("2d", {}),
    "canal": ("4y", {"residents": 270, "sea_route_year": 3}),
    "crowd": ("1d", {"people": 5}),
    "exchange": ("1d", {"people": 5}),
    "governance": ("13mo", {}),
    "herding": ("2d", {}),
    "hysteresis": ("3w", {"customers": 5}),
    "information": ("3d", {"villages": 2, "village_size": 10}),
    "local": ("26h", {"map": "generated:30", "scale": 0.05}),
    "macro": ("14mo", {"households": 10}),
    "open_macro": ("14mo", {"households": 10}),
    "pokhara": ("26h", TOWN),
    "segregation": ("2mo", {"grid": 5}),
    "town": ("26h", TOWN),
}


def run(name, scenario, until=None, **others):
    usual, params = SMALL[name]
    params = {key: value for key, value in params.items() if key in scenario.parameters}
    return ee.Simulation(scenario, seed=1, **params, **others).run(until or usual)


def definition(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def test_every_public_name_and_bundled_part_has_a_docstring_of_its_own():
    # From the source, since a dataclass makes up a docstring for itself.
    defined = [each for each in PUBLIC if inspect.isclass(each) or inspect.isfunction(each)]
    assert [each for each in {*defined, *PARTS} if not ast.get_docstring(definition(each))] == []
    assert all(each.__doc__ for each in PUBLIC if inspect.ismodule(each))


def test_every_metric_and_outcome_has_a_unit():
    declared = {
        f"{part.__name__}.{name}": each.unit
        for part in PARTS
        for kind in ("metric", "outcome")
        for name, each in members(part, kind)
    }
    assert len(declared) > 80
    assert [name for name, unit in declared.items() if not unit] == []


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_few_metrics_lead(name):
    metrics = [each for part in SCENARIOS[name].parts for _, each in members(part, "metric")]
    assert 2 <= sum(each.leads for each in metrics) <= 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "part"),
    [
        pytest.param(name, part, id=f"{name}-{part.__name__}")
        for name, scenario in SCENARIOS.items()
        for part in scenario.parts
        if len(scenario.parts) > 1
    ],
)
def test_without_a_part_it_runs_or_names_what_needs_it(name, part):
    scenario = SCENARIOS[name]
    try:
        smaller = scenario.without(part)
    except ee.ScenarioError as error:
        refusal = str(error)
    else:
        sim = run(name, smaller)
        assert sim.metrics or smaller.parts == (minds.Minds,)
        assert sim.verify()
        return
    wanting = re.match(rf"(.+) needs? the part {part.__name__}, ", refusal)
    assert wanting, refusal
    others = {other.__name__ for other in scenario.parts if other is not part}
    assert set(re.split(", | and ", wanting[1])) <= others


def swaps():
    """Each pair of neighbours, in the first scenario that has it."""
    seen = {}
    for name, scenario in sorted(SCENARIOS.items(), key=lambda each: len(each[1].parts)):
        for at in range(len(scenario.parts) - 1):
            pair = scenario.parts[at : at + 2]
            label = "-".join([name, *(part.__name__ for part in pair)])
            seen.setdefault(pair, pytest.param(name, at, id=label))
    return seen.values()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "at"), swaps())
def test_with_two_parts_swapped_it_runs_or_gives_the_right_order(name, at):
    scenario = SCENARIOS[name]
    parts = [*scenario.parts]
    first, second = parts[at : at + 2]
    parts[at : at + 2] = second, first
    timing = {"pulse": scenario.pulse, "measure_every": scenario.measure_every}
    try:
        sim = run(name, ee.Scenario(*parts, **timing, **scenario._defaults), scenario.pulse)
    except ee.ScenarioError as error:
        refusal = str(error)
    else:
        assert sim.metrics
        return
    assert f"List {second.__name__} after {first.__name__}." in refusal


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_empty_subclasses_stand_in_for_all_parts(name):
    scenario = SCENARIOS[name]
    usual = run(name, scenario)
    for part in scenario.parts:
        scenario = scenario.replace(part, type(f"My{part.__name__}", (part,), {}))
    assert all(part.__name__.startswith("My") for part in scenario.parts)
    sim = run(name, scenario)
    assert (sim.digest, sim.metrics) == (usual.digest, usual.metrics)


@pytest.mark.parametrize("part", [minds.Memories, minds.Persona, minds.Sentiment])
def test_macro_without_a_faculty_is_macro_with_it_switched_off(part):
    macro = SCENARIOS["macro"]
    switch = {minds.Memories: "memory"}.get(part, part.__name__.lower())
    without, off = run("macro", macro.without(part)), run("macro", macro, **{switch: False})
    assert without.table("transactions").equals(off.table("transactions"))
    assert not without.table("transactions").equals(run("macro", macro).table("transactions"))


def test_segregation_places_its_households_on_the_grid():
    homes = run("segregation", SCENARIOS["segregation"]).table("agents")
    assert (5 * homes["x"] + homes["y"] == homes["home"]).all()


def test_segregation_places_its_households_on_the_map():
    sim = run("segregation", SCENARIOS["segregation"], map="generated:30")
    homes, town = sim.table("agents"), sim.world.params.map.map
    sites = set(zip(homes["lon"], homes["lat"], strict=True))
    assert len(sites) == len(homes) > 10
    assert sites <= set(zip(town.home_lon, town.home_lat, strict=True))
