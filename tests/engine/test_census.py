"""An agent's own attributes are never lost to the columns that every agent has."""

import pytest

import econevents as ee


class Person(ee.Agent):
    kind: str
    time: int = 7
    size: int = 0


class Dog(ee.Agent):
    pass


class Village(ee.Part):
    def build(self, world):
        for size, kind in enumerate(["rich", "poor"] * 5):
            world.add(Person(kind=kind, size=size))
        world.add(Dog())

    @ee.outcome(Person)
    def size(self, world, person):
        return 100 + person.size


def test_a_field_called_kind_fills_that_column():
    sim = ee.Simulation(ee.Scenario(Village)).run("1h")
    agents = sim.table("agents")
    assert list(agents["kind"]) == ["rich", "poor"] * 5 + ["dog"]
    assert list(agents.loc[1, ["own_time", "time", "own_size", "size"]]) == [7, 3600, 1, 101]
    assert len(sim.agents("person")) == 10
    assert len(sim.agents("dog")) == 1
    assert sim.verify(replay=True)


def test_groups_go_by_that_field_and_fifths_by_the_class():
    effect = ee.effect(ee.Simulation(ee.Scenario(Village)), until="1h", futures=2)
    assert list(effect.by("kind").loc["size"].index) == ["poor", "rich"]
    assert list(effect.by("size_quintile")["control"]) == [100.5, 102.5, 104.5, 106.5, 108.5]


def test_an_outcome_cannot_take_a_column_of_the_engine():
    class Commuting(Village):
        @ee.outcome(Person)
        def time(self, world, person):
            return 1

    with pytest.raises(ee.ScenarioError, match="has a column 'time'"):
        ee.Simulation(ee.Scenario(Commuting))
