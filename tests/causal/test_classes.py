"""A checkpoint's classes are found again by what they are, whatever they are called."""

from dataclasses import dataclass, make_dataclass
from typing import Any

import pytest

import econevents as ee
from econevents.causal.lineage import Recipe
from econevents.causal.snapshots import snapshot, unpack


class Holder(ee.Part):
    value: Any = None


def loan(module, *fields):
    cls = make_dataclass("Loan", [(name, int, 0) for name in fields])
    cls.__module__ = module
    return cls


def person(module, *fields):
    body = {"__module__": module, "__annotations__": dict.fromkeys(fields, int)}
    return type("Person", (ee.Agent,), body | dict.fromkeys(fields, 0))


def saved(cls, types, *, described=True):
    """A checkpoint with one instance. Those of format 1 did not describe their classes."""
    world = Recipe(ee.Scenario(Holder, types=types), 0, {}).build()
    world.part(Holder).value = world.add(cls()) if issubclass(cls, ee.Agent) else cls()
    state = unpack(snapshot(world), "")
    for key in () if described else ("classes", "declared", "links", "world", "caches"):
        del state[key]
    return state


def class_restored(state, types):
    return type(Recipe(ee.Scenario(Holder, types=types), 0, {}).restore(state).part(Holder).value)


@pytest.mark.parametrize("make", [loan, person])
@pytest.mark.parametrize("described", [True, False])
def test_the_order_of_imports_does_not_matter(make, described):
    types = [make("bank", "owed", "rate"), make("library", "book"), make("shop", "owed")]
    for cls in types:
        assert class_restored(saved(cls, types, described=described), types[::-1]) is cls


@pytest.mark.parametrize("make", [loan, person])
def test_classes_with_the_same_fields_are_told_apart_even_after_a_move(make, caplog):
    bank, shop, moved = (make(module, "owed") for module in ("bank", "shop", "lending.bank"))
    state = saved(bank, [bank, shop])
    assert class_restored(state, [shop, bank]) is bank
    assert class_restored(state, [shop, moved]) is moved
    assert not caplog.records
    with pytest.raises(ee.InputError, match=r"holds a bank\.\w+, and this scenario has no such"):
        class_restored(state, [shop])


def test_format_1_keeps_its_names_where_fields_cannot_tell(caplog):
    types = [loan("bank", "owed"), loan("shop", "owed")]
    assert class_restored(saved(types[1], types, described=False), types) is types[1]
    assert "fits both bank.Loan and shop.Loan" in caplog.text


@pytest.mark.parametrize("described", [True, False])
def test_another_class_of_the_name_is_refused(described):
    bank = loan("bank", "owed", "rate")
    with pytest.raises(ee.InputError, match=r"Loan\.rate, which library\.Loan lacks"):
        class_restored(saved(bank, [bank], described=described), [loan("library", "owed")])


@pytest.mark.parametrize("make", [loan, person])
def test_a_field_that_was_removed_is_named(make, caplog):
    before, after = make("bank", "owed", "rate"), make("bank", "owed")
    assert class_restored(saved(before, [before]), [after]) is after
    assert f"{after.__name__}.rate, no longer declared" in caplog.text


@dataclass
class Shock:
    size: int


class Drought(Shock):
    pass


def test_a_reaction_hears_subclasses_in_the_order_of_the_parts():
    def listener(name, kind):
        hear = ee.on(kind)(lambda self, world, news: world.part(Holder).value.append(name))
        return type(name, (ee.Part,), {"hear": hear})

    class Weather(ee.Part):
        def build(self, world):
            world.part(Holder).value = []
            world.announce(Drought(1))
            world.announce(Shock(1))

    scenario = ee.Scenario(Holder, listener("A", Shock), listener("B", Drought), Weather)
    sim = ee.Simulation(scenario)
    joined = sim.fork(scenario=scenario.extend(listener("C", Shock))).run("1h").world
    joined.announce(Drought(2))
    assert "".join(joined.part(Holder).value) == "AB" + "A" + "ABC"
