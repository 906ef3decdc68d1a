"""Parts can be replaced and left out, and people and businesses can come and go."""

import subprocess
import sys
from pathlib import Path

import cloudpickle
import pytest

import econevents as ee
from econevents import economy, minds, society
from econevents.economy import Business, Households, Labour, Migration, Resident, Shops, Turnover

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
SMALL = {"map": "generated:30", "residents": 12}


@pytest.fixture(scope="module")
def town():
    return ee.load("town").extend(**SMALL, arrivals_per_hour=0.3)


def test_our_shops_serve_a_users_own_buyers():
    assert len((EXAMPLES / "students.py").read_text().splitlines()) < 60
    sim = ee.Simulation(EXAMPLES / "students.py", students=20).run("3d")
    paid = sim.table("transactions").groupby("kind")["amount"].sum()
    assert paid["purchase"] > 0.6 * paid["allowance"]
    assert paid["stock"] > 0
    assert "vat" not in paid
    assert sim.fork("30h").run().digest == sim.digest


def test_a_town_without_government_tourists_or_minds(town):
    inner = (minds.Minds, minds.Memories, minds.Persona, minds.Sentiment, economy.InnerLife)
    social = (economy.Senses, society.Conversations, society.SmallTalk)
    bare = town.without(economy.Government, economy.Tourism, economy.Bank, *inner, *social)
    sim = ee.Simulation(bare).run("2d")
    assert sim.metrics["revenue"] > 0 == sim.metrics["meals_missed"]
    assert not {"vat", "model", "arrivals_per_hour"} & bare.parameters.keys()
    assert bare.parameters["residents"].default == 12
    assert sim.verify(replay=True)


def test_what_is_needed_is_named_with_the_fix(town):
    with pytest.raises(ee.ScenarioError, match=r"Owners needs the part Turnover.*before Owners"):
        town.without(Turnover)
    parts = [part for part in town.parts if part is not Labour]
    with pytest.raises(ee.ScenarioError, match="List Owners after Labour"):
        ee.Simulation(ee.Scenario(*parts, Labour))
    with pytest.raises(ee.ScenarioError, match="has no part Migration"):
        town.without(Migration)


class DearShops(Shops):
    markup: float = ee.param(1.0)

    def wholesale(self, offer):
        return round(self.markup * super().wholesale(offer))

    def sales(self, world, business):
        return -super().sales(world, business)


def test_a_subclass_stands_in(town):
    usual, own = ee.Simulation(town).run("28h"), town.replace(Shops, DearShops)
    same = ee.Simulation(own).run("28h")
    assert same.digest == usual.digest == same.fork("13h").run().digest
    assert same.agents()["sales"].sum() == -usual.agents()["sales"].sum() < 0
    assert ee.Simulation(own, markup=1.2).digest != ee.Simulation(town).digest
    with pytest.raises(ee.InputError, match="cannot take the place of Shops"):
        usual.fork(scenario=own)
    with pytest.raises(ee.ScenarioError, match=r"write .replace\(Shops, DearShops\)"):
        town.extend(DearShops)


@pytest.mark.parametrize("base", ["town", pytest.param("attention", marks=pytest.mark.slow)])
def test_households_come_and_go(base):
    scenario = ee.load(base).extend(Migration, **SMALL, arrivals_per_hour=0.2, owner_share=0.3)
    start = ee.Simulation(scenario).run("12h")
    before = {each.id for each in start.world.agents(Resident)}
    assert any(event.handler == "_end_shift" for event in start.world.events())
    sim = start.fork(do=["move_out(9)", "move_in(4)@13h"]).run("4d")
    newcomers = [each for each in sim.world.agents(Resident) if each.id not in before]
    assert (len(newcomers), sim.metrics["residents_now"]) == (4, 7)
    assert all(each.spent > 0 for each in newcomers)
    assert sim.metrics["meals_missed"] < 0.2
    owners = [each.owner for each in sim.world.agents(Business) if each.owner]
    assert all(each._present for each in (*owners, *sim.world.part(Labour).jobs))
    assert sim.fork("30h").run().digest == sim.digest
    assert sim.verify(replay=True)


def test_a_town_can_empty_and_fill_again(town):
    sim = ee.Simulation(town.extend(Migration), do=["moving_out=1@..2d", "moving_in=150@2d"])
    assert sim.run("1d1h").metrics["residents_now"] == 0
    assert "gini" not in sim.metrics
    assert sim.run("4d").metrics["residents_now"] > 3


class ByHand(ee.Part):
    @ee.intervention
    def change(self, world):
        old = world.agents(Resident)[0]
        accounts = {"wallet": world.open_account(), "pantry": world.open_account(good="meal")}
        new = world.add(Resident(home=old.home, node=old.lives_at(), **accounts), "new")
        world.pay(world.part(Households).utilities, new.wallet, world.money(500), "gift")
        world.remove(old)
        payrolls = world.part(Labour).payrolls
        world.remove(max(payrolls, key=lambda business: payrolls[business].owed))


def test_agents_can_be_added_and_removed_by_hand(town):
    sim = ee.Simulation(town.extend(ByHand), do="change@12h").run("12h")
    count = len(sim.world.agents(Business))
    assert sim.run("3d").agents().loc["resident-new", "real_consumption"] > 0
    assert len(sim.world.agents(Business)) == count - 1
    assert sim.metrics["velocity"] > 0
    assert sim.verify(replay=True)


def test_a_business_opens_at_a_new_address(town):
    sim = ee.Simulation(town.extend(Migration)).run("5h")
    home = sim.agents("resident").iloc[0]
    opening = "open_business('Corner', 'grocery', {}, {})".format
    branch = sim.fork(do=opening(home["lon"], home["lat"])).run("5d")
    assert branch.agents("business").query("name == 'Corner'")["sales"].item() > 0
    assert branch.fork("2d").run().digest == branch.digest
    with pytest.raises(ee.InputError, match="not swapped"):
        sim.fork(do=opening(home["lon"] + 1, home["lat"]))


def test_a_run_is_not_continued_under_a_stand_in(town):
    ee.Simulation(town, out="run")
    with pytest.raises(ee.InputError, match="parts differ from the run's: DearShops"):
        ee.Simulation.open("run", town.replace(Shops, DearShops))
    with pytest.raises(ee.ScenarioError, match="hides a parameter of Shops"):
        town.replace(Shops, type("Fixed", (Shops,), {"import_prices": 2}))


def test_a_part_that_is_sent_to_a_worker_keeps_the_order_of_its_members():
    class Till(ee.Part):
        @ee.on(int)
        def rebate(self, world, news): ...

        @ee.on(int)
        def levy(self, world, news): ...

    code = (
        "import pickle, sys; from econevents.engine.scenario import members; "
        "print(*dict(members(pickle.load(sys.stdin.buffer), 'reaction')))"
    )
    sent = cloudpickle.dumps(Till)
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True, check=True)
    assert done.stdout.split() == [b"rebate", b"levy"]
