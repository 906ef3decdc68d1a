import nbformat
import pytest
from nbclient import NotebookClient

CELL = """
class Person(ee.Agent):
    wallet: ee.Account
    {field}

    def wake(self, world):
        friend = self.random("friend").choice(world.agents(Person))
        world.pay(self.wallet, friend.wallet, {amount})

class Gifts(ee.Part):
    gift: int = ee.param(5, live=True)
    given = ee.flow("payment")

    def build(self, world):
        for _ in range(10):
            world.add(Person(wallet=world.open_account(10_000)))

scenario = ee.Scenario(Gifts)
"""
TAX = """
class Tax(ee.Part):
    till: ee.Account
    taxed = ee.flow("tax")

    def build(self, world):
        self.till = world.open_account()

    def pulse(self, world):
        world.pay(world.agents(Person)[0].wallet, self.till, {rate}, "tax")

taxed = sim.fork("1d", scenario=scenario.extend(Tax)).run()
assert taxed.metrics["taxed"] == 24 * {rate} / 100 and taxed.verify(replay=True)
"""


@pytest.mark.slow
def test_a_scenario_in_a_real_kernel_forks_before_and_after_its_cell_is_edited(tmp_path):
    cells = [
        "import econevents as ee, pytest",
        CELL.format(field="", amount="world.params.gift"),
        """
sim = ee.Simulation(scenario, out="first").run("1d")
start = sim.checkpoint()
sim.run("2d")
assert start.fork().run("2d").digest == sim.digest
assert start.fork(do="gift=10").run("2d").metrics["given"] == 36
""",
        TAX.format(rate=1),
        TAX.format(rate=2),
        CELL.format(field="bonus: int = 2", amount="world.params.gift + self.bonus"),
        """
assert start.fork().run("2d").digest == sim.digest, "the old run keeps its definitions"
assert start.fork(scenario=scenario).run("2d").metrics["given"] == 28.8
edited = ee.Simulation(scenario).run("2d")
assert edited.metrics["given"] == 33.6
assert edited.fork("1d1s").run().digest == edited.digest
with pytest.raises(ee.InputError, match="Pass it in"):
    ee.Simulation.open("first")
assert ee.Simulation.open("first", scenario).run("3d").time == 3 * ee.DAY
""",
        'effect = ee.effect(start, do="gift=6", until="2d", futures=2); effect',
        "effect.plot()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    table, figure = (cell.outputs[-1].data for cell in notebook.cells[-2:])
    assert "estimate" in table["text/html"]
    assert "image/png" in figure
