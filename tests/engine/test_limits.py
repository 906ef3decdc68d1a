"""Numbers too large for the books or the tables, and names that a table cannot have."""

import json
from pathlib import Path

import pytest

import econevents as ee
from econevents.engine.ledger import LIMIT

SCENARIO = """
import math
import econevents as ee

class Mint(ee.Part):
    size: int = ee.param(1, live=True)
    way: str = ee.param("issue")
    notes = ee.record(count=int, share=float)
    accounts: list = []

    def build(self, world):
        for good in (None, "rice"):
            self.accounts += [world.open_account(good=good, outside=True) for _ in range(20)]

    def pulse(self, world):
        mint, vault, *_ = self.accounts
        for field in self.accounts[21:]:
            if self.way == "issue":
                world.pay(mint, vault, self.size, "issue")
            elif self.way == "circle":
                world.post([(mint, vault, self.size, "out"), (vault, mint, self.size, "back")])
            elif self.way == "harvest":
                world.pay(field, self.accounts[20], self.size, "harvest")
        self.notes.add(self.size if self.way == "count" else None, 0.5)
        if self.way == "share":
            self.notes.add(0, self.size**30)
        if self.way == "own":
            math.exp(self.size)

    issued = ee.flow("issue", "out", "back")

scenario = ee.Scenario(Mint)
"""


@pytest.mark.parametrize(
    ("way", "size", "cause"),
    [
        ("issue", 2**59, "At 3h the outside account account-1 would owe too many minor units"),
        ("issue", 10**30, "The amount of a 'issue' must be from 0 to"),
        ("circle", 2**58, "of which 'out' is the largest kind, come to 1.10e+19 minor units"),
        ("harvest", 2**59, "holds 1.10e+19 rice"),
        ("count", 2**63, "Column 'count' of 'notes' cannot hold 9.22e+18"),
        ("count", 10**40, "Column 'count' of 'notes' cannot hold 1.00e+40"),
        ("share", 10**20, "Column 'share' of 'notes' cannot hold 1.00e+600"),
        ("own", 1000, "math.exp(self.size)"),
    ],
)
def test_a_limit_is_named_and_the_run_stands_at_its_last_checkpoint(cli, way, size, cause):
    Path("mint.py").write_text(SCENARIO)
    words = ("--set", f"way={way}", "--do", f"size={size}@2h", "--checkpoint-every", "1h")
    said = cli("run", "mint.py", *words, "--until", "5h", "--out", "run", status=2)
    assert cause in said
    assert "Traceback" not in said
    assert json.loads(Path("run/run.json").read_text())["time"] == 3 * 3600
    cli("verify", "run", "--replay")
    assert cause in cli("resume", "run", status=2)
    cli("fork", "run", "--at", "1h", "--until", "2h", "--out", "fork")


def test_books_just_within_the_limit_verify_to_the_unit():
    Path("mint.py").write_text(SCENARIO)
    size = (2**63 - 1) // 76
    sim = ee.Simulation("mint.py", way="circle", size=size).run("2h")
    assert sim.table("transactions")["amount"].sum() == 76 * size
    assert sim.verify()
    assert "Flows of money" in sim.report().read_text()


class Empty(ee.Part):
    pass


@pytest.mark.parametrize("good", [None, "rice"])
def test_an_outside_account_at_its_floor_raises_and_moves_nothing(good):
    world = ee.Simulation(ee.Scenario(Empty)).world
    source, first, second = (world.open_account(outside=o, good=good) for o in (True, False, False))
    assert world.pay(source, first, LIMIT - 1)
    assert world.pay(source, first, 1)
    ledger = world._ledger
    before = ledger.postings, ledger.lengths(), dict(ledger.totals)
    with pytest.raises(ee.InputError, match="outside account"):
        world.pay(source, second, 1, "more")
    with pytest.raises(ee.InputError, match="outside account"):
        world.post([(first, second, 5, "more"), (source, second, 1, "more")])
    assert [each.balance for each in (source, first, second)] == [-LIMIT, LIMIT, 0]
    assert (ledger.postings, ledger.lengths(), dict(ledger.totals)) == before


def test_opening_balances_must_fit_together():
    class Rich(ee.Part):
        def build(self, world):
            for _ in range(9):
                world.open_account(LIMIT - 1)

    with pytest.raises(ee.InputError, match=r"opening balances of money come to 1\.04e\+19"):
        ee.Simulation(ee.Scenario(Rich), out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    "name", ["agents", "baseline", "Agents", "Metrics", "aux", "COM1", "../up", "a/b", "x" * 256]
)
def test_a_table_that_would_clash_or_be_no_folder_is_refused_at_the_build(name):
    part = type("Own", (ee.Part,), {name: ee.record(note=str)})
    with pytest.raises(ee.ScenarioError, match="Rename"):
        ee.Simulation(ee.Scenario(part), out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize("name", ["_notes", "auxiliary", "मूल्य"])
def test_other_names_of_tables_are_kept(name):
    part = type("Own", (ee.Part,), {name: ee.record(note=str)})
    assert list(ee.Simulation(ee.Scenario(part)).table(name)) == ["time", "note"]
