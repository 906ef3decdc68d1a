"""A parameter's source speaks for the default that the scenario really has."""

import pytest

import econevents as ee


def test_another_default_drops_the_parts_source_or_brings_its_own():
    def vat(value):
        found = ee.load("town").extend(vat=value).without(ee.society.SmallTalk).parameters["vat"]
        return found.default, found.source, found.plausible

    assert vat(0.13) == (0.13, "Nepal's rate", None)
    assert vat(0.24) == (0.24, "", None)
    cited = ee.param(0.24, source="Finland", plausible=(0.1, 0.3))
    assert vat(cited) == (0.24, "Finland", (0.1, 0.3))


def test_a_scenario_cannot_change_what_only_a_part_declares():
    with pytest.raises(ee.ScenarioError, match="for its part, Households, to declare"):
        ee.load("town").extend(residents=ee.param(5, live=True))
    with pytest.raises(ee.InputError, match="vat"):
        ee.load("town").extend(vat=ee.param(-1, source="A slip"))


@pytest.mark.parametrize("name", ["macro", "open_macro", "town", "pokhara"])
def test_the_numbers_of_a_bundled_economy_have_sources(name):
    """But for levers, which change nothing by default, and the years that moments leave out."""
    scenario = ee.load(name)
    parts = {p.__name__ for p in scenario.parts if p.__module__.startswith("econevents.economy")}
    numbers = [p for p in scenario.parameters.values() if p.owner in parts and p.number_type]
    assert len(numbers) > 20
    bare = {p.name for p in numbers if p.default and not p.source}
    assert bare <= {"tax_scale", "import_price", "import_prices", "warm_up"}
