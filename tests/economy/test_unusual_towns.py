"""Towns with values far out of range, or with parts of the user's own in place of ours."""

import pytest

import econevents as ee

SMALL = {"map": "generated:30", "residents": 5, "arrivals_per_hour": 0.2}


def test_demand_for_too_many_jobs_is_refused_with_its_cause(cli):
    said = cli(
        "run", "town", "--map", "generated", "--set", "tourist_budget=1e10", "--out", "x", status=2
    )
    assert "tourist_budget" in said
    assert "10,000,000" in said


def test_so_are_incomes_and_registers_that_make_too_many_jobs():
    with pytest.raises(ee.InputError, match=r"10,000,000 at most.*incomes"):
        ee.Simulation("town", **SMALL, households=[{"income": 1e13}])
    place = ee.geography.load_map(SMALL["map"]).places[0]
    shop = {"name": "A", "category": "grocery", "lat": place.lat, "lon": place.lon, "staff": 10**10}
    with pytest.raises(ee.InputError, match="10,000,000,000 staff"):
        ee.Simulation("town", **SMALL, businesses=[shop])


@pytest.mark.parametrize(
    "name",
    [
        "wage",
        "minimum_wage",
        "tourist_budget",
        "import_prices",
        "rent",
        "savings_days",
        "jobless_income",
        "deposit_rate",
        "sight_m",
    ],
)
def test_a_value_that_would_overflow_is_refused_by_name(name):
    with pytest.raises(ee.InputError, match=name):
        ee.Simulation("town", **SMALL, **{name: 1e308})


@pytest.mark.parametrize("column", ["price", "cost"])
def test_so_is_one_in_a_table(column):
    rice = {"category": "grocery", "item": "rice", "price": 3, column: 1e308}
    with pytest.raises(ee.InputError, match=column):
        ee.Simulation("town", **SMALL, prices=[rice])


def test_a_subclass_can_stand_in_for_each_part():
    parts = [type(f"My{part.__name__}", (part,), {}) for part in ee.load("town").parts]
    sim = ee.Simulation(ee.Scenario(*parts), **SMALL).run("1d12h")
    assert sim.metrics["revenue"] > 0
    assert sim.fork().run("2d").digest == sim.run("2d").digest
