"""The worked examples in the docs do what they say, from outside the package."""

import ast
import importlib
from pathlib import Path

import pytest

import econevents as ee
from econevents.economy import Business, Resident

ROOT = Path(__file__).parents[2]
EXAMPLES = {path.stem: path for path in (ROOT / "docs" / "examples").glob("*.py")}


@pytest.fixture(scope="module")
def town():
    return ee.Simulation("town").run("6d")


@pytest.mark.parametrize("path", [*EXAMPLES.values(), *(ROOT / "scenarios").rglob("*.py")], ids=str)
def test_examples_and_bundled_scenarios_are_short_and_use_public_names(path):
    text = path.read_text()
    assert len(text.splitlines()) < (60 if path.parent.name == "examples" else 200)
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
        if isinstance(node, ast.ImportFrom) and node.module.startswith("econevents"):
            public = {*importlib.import_module(node.module).__all__}
            public |= {"economy", "geography", "minds", "society"}
            assert {name.name for name in node.names} <= public


def test_the_package_mentions_no_example():
    files = [p for folder in ("econevents", "scenarios") for p in (ROOT / folder).rglob("*.*")]
    text = "".join(p.read_text(encoding="utf-8") for p in files if p.suffix != ".pyc").lower()
    words = ("lodging tax", "lodging_tax", "lodgingtax", "microlend", "flood")
    assert [word for word in words if word in text] == []


def test_a_tax_of_zero_gives_the_plain_towns_transactions(town):
    extended = ee.Simulation(EXAMPLES["lodging_tax"]).run("6d")
    assert extended.table("transactions").equals(town.table("transactions"))
    assert extended.digest == town.digest


@pytest.mark.slow
def test_an_extension_starts_from_a_checkpoint_of_its_base(town, cli):
    words = ["--scenario", EXAMPLES["lodging_tax"], "--do", "lodging_tax=0.2", "--json"]
    fork = cli("fork", town.path, "--at", "2d5h1s", "--out", "taxed", *words)
    planned = ee.Simulation(EXAMPLES["lodging_tax"], do="lodging_tax=0.2@2d5h1s").run("6d")
    assert fork["digest"] == planned.digest != town.digest
    assert cli("verify", "taxed", "--replay", "--json")["ok"]
    assert (
        cli("fork", "taxed", "--at", "1d", "--out", "earlier", "--json")["digest"] == planned.digest
    )


def test_an_extension_cannot_rewrite_its_bases_past(town):
    with pytest.raises(ee.InputError, match=r"savings_days=2.0, but the run began with 40"):
        town.fork(scenario=EXAMPLES["microlender"])


@pytest.mark.slow
def test_who_gains_from_the_lodging_tax(town):
    effect = ee.effect(
        town, scenario=EXAMPLES["lodging_tax"], do="lodging_tax=0.3", until="13d", futures=4
    )
    table = effect.table()
    assert table.loc["lodging_tax_yield", "control"] == 0
    assert table.loc["tourist_arrivals", "high"] < 0
    rebate = table.loc["lodging_tax_yield", "estimate"] / 100
    gains = effect.by("wealth_quintile").loc["real_income"]
    assert [*gains["agents"]] == [20] * 5
    assert gains["estimate"].median() == pytest.approx(rebate, rel=0.35)
    assert effect.by("category").loc[("sales", "lodging"), "estimate"] < 0
    assert effect.map("real_income").axes


@pytest.mark.slow
def test_the_microlender_lends_is_repaid_and_suffers_defaults():
    sim = ee.Simulation(EXAMPLES["microlender"]).run("5w")
    assert sim.metrics["lent"] > sim.metrics["repaid"] / 1.1 > 0
    assert sim.metrics["written_off"] > 0
    legs = sim.table("transactions")
    loans, sales = (legs[legs["kind"] == kind] for kind in ("loan", "purchase"))
    assert {*(loans["posting"] + 1)} <= {*sales["posting"]}
    debtor = next(r for r in sim.world.agents(Resident) if sim.world.accounts(r)[-1].balance < 0)
    assert debtor.wealth() < sum(a.balance for a in sim.world.accounts(debtor)[:-1] if not a.good)
    assert sim.verify()


def test_the_flood_stops_trade_for_three_days(town):
    sim = town.fork("1d", scenario=EXAMPLES["flood"], do="flood").run("2d")
    tills = {business.cash.id for business in sim.world._parts["flood"].flooded}
    assert 3 < len(tills) < len(sim.world.agents(Business)) / 2
    sales = sim.run("6d").table("transactions").query("kind == 'purchase' and payee in @tills")
    walk_ins = sales[sales["payer"] != "government.treasury"]
    daily = walk_ins.groupby(walk_ins["time"] // ee.DAY).size().reindex(range(6), fill_value=0)
    assert daily[[1, 2, 3]].max() < 0.25 * daily[[0, 5]].min()
