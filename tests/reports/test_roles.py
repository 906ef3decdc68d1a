"""Reports, analyses and the viewer go by declared roles, and know no model."""

import ast
import json
import re
from pathlib import Path

import pytest

import econevents as ee
from econevents.analysis import Activity
from econevents.discovery import installed
from econevents.engine.scenario import members
from econevents.runs import conventions, reading
from econevents.viewer import overview, people, streets
from econevents.viewer.folders import Root

PACKAGE = Path(ee.__file__).parent


@pytest.fixture(scope="module")
def market(examples, tmp_path_factory):
    out = tmp_path_factory.mktemp("stalls") / "run"
    return ee.Simulation(examples / "stalls.py", out=out).run("6h")


@pytest.fixture(scope="module")
def served(market):
    return Root(market.path.parent).run("run")


def text_of(page):
    return " ".join(re.sub(r"<[^>]*>", " ", page.read_text("utf-8")).split())


def test_own_sellers_get_the_revenue_map_and_the_trade_section(market):
    page = text_of(market.report("page.html"))
    best = market.agents("stall").nlargest(1, "turnover").iloc[0]
    assert f"The largest Stall Revenue {best['name']} {best['wares']} {best['turnover']:g}" in page
    assert all(text in page for text in ("Revenue by stall", "Sales by stall", "Best sellers"))
    assert "Price of anything tag 2.5 KES" in page
    assert page.index("Broke") < page.index("Stalls 4")
    assert best.geometry.x == best["east"]


def test_own_sellers_get_the_trade_analyses(market):
    sales, legs = Activity(market).sales(), market.table("transactions")
    by_stall = sales.groupby("business")["revenue"].sum()
    assert by_stall.to_dict() == market.agents("stall")["turnover"].to_dict()
    assert sales["quantity"].sum() == len(legs) == 28
    assert {*sales["item"]} == {"figs", "tea"}
    assert [*Activity(market).prices()["price"]] == [2.5] * 4
    assert len(Activity(market).baskets(1)) == 5


def test_own_sellers_get_the_map_and_the_inspector(market, served):
    stall = market.agents("stall").loc["stall-1"]
    assert [each["category"] for each in streets.base_map(served)["sellers"]] == ["figs", "tea"] * 2
    assert (
        streets.window(served, market.time, market.time)["takings"]["stall-1"] == stall["turnover"]
    )
    shown = {
        s["title"]: s["rows"] for s in people.profile(served, "stall-1", market.time)["sections"]
    }
    assert shown["Menu"] == [["figs", 2.5, 100 - stall["turnover"] / 2.5]]
    own = {s["title"]: s for s in people.profile(served, "shopper-1", market.time)["sections"]}
    assert own["Receipts"]["columns"] == ["time", "stall", "paid"]
    assert [row[2] for row in own["Receipts"]["rows"]] == [2.5] * 4


def test_the_viewer_shows_units_leads_and_references(market, served):
    assert "paid KES 2.50" in overview.events(served, market.time)["events"][0]["text"]
    first = overview.metrics(served)["metrics"][0]
    assert (first["name"], first["unit"], first["line"]) == ("broke", "share", (0.5, "Goal"))
    lines = market.plot("broke").axes[0].get_lines()
    assert [0.5, 0.5] in [[*line.get_ydata()] for line in lines]


def test_sales_with_no_goods_and_sellers_at_nodes():
    from econevents.geography import Located, Streets

    class Barber(Located):
        till: ee.Account

    class Salon(ee.Part):
        selling = ee.roles.sellers(Barber, paid="haircut")
        street: ee.Account

        def build(self, world):
            self.street = world.open_account(outside=True)
            world.add(Barber(node=3, till=world.open_account()))

        def pulse(self, world):
            world.pay(self.street, world.agents(Barber)[0].till, 700, "haircut")

    sim = ee.Simulation(ee.Scenario(Streets, Salon, types=[Barber]), map="generated:30").run("2h")
    assert Activity(sim).sales().values.tolist() == [[0, "barber-1", "haircut", 2, 14.0]]
    assert "The largest Barber Revenue barber-1 barber 14" in text_of(sim.report("page.html"))


def test_the_folder_holds_the_roles_as_data(market):
    roles = json.loads((market.path / "run.json").read_bytes())["roles"]
    assert roles["sellers"][0]["kinds"] == ["stall"]
    assert roles["tables"]["receipts"]["units"]["paid"] == "money"
    assert roles["outcomes"] == {"turnover": "money"}


@pytest.mark.slow
def test_the_town_needs_no_convention(monkeypatch):
    town = ee.Simulation("town", map="generated:30", residents=8, arrivals_per_hour=0.2).run("14h")
    usual = town.report("usual.html").read_bytes()
    monkeypatch.setattr(reading, "completed", lambda declared, *_: declared)
    assert town.report("declared.html").read_bytes() == usual


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: ee.record(price="euros"), "one of the units"),
        (lambda: ee.record("menu", item=str), "A table's role is one of"),
        (
            lambda: ee.record("prices", item=str, price=float),
            r"seller \(str\), item \(str\), price",
        ),
        (lambda: ee.roles.on_map("Stall"), "subclass of ee.Agent"),
        (lambda: ee.roles.sellers(ee.Agent, paid="x", outcome="sold"), "outcome 'sold'"),
        (lambda: ee.metric(reference="aim")(lambda self, world: 1), "aim"),
    ],
)
def test_a_mistaken_declaration_is_refused(declare, words):
    with pytest.raises((ee.ScenarioError, ee.InputError), match=words):
        ee.Simulation(ee.Scenario(type("Mine", (ee.Part,), {"it": declare()})))


def names_of_models():
    """The classes, tables and kinds of payment that `economy` and the scenarios declare."""
    parts = {part for name in installed() for part in ee.load(name).parts}
    kinds = {cls for name in installed() for cls in ee.load(name)._types.values()}
    own = [
        cls
        for cls in parts | {each for each in kinds if issubclass(each, ee.Agent)}
        if cls.__module__.startswith(("econevents.economy", "econevents_scenarios"))
    ]
    names = {name for cls in own if cls not in parts for name in (cls.__name__, cls._kind)}
    for part in parts.intersection(own):
        names |= {name for name, _ in members(part, "record")}
        names |= {kind for _, metric in members(part, "metric") for kind in metric.kinds}
    return names | {"sale", "businesses"}


def test_no_reader_names_a_model():
    # These are also plain words, for a unit and for columns of what the readers return.
    names = names_of_models() - {"share", "buyer", "fare", "stock"}
    assert {"business", "Resident", "price_changes", "purchase", "wage", "firm"} <= names
    found = []
    for path in (
        p for name in ("reports", "analysis", "viewer") for p in (PACKAGE / name).rglob("*")
    ):
        if path.suffix == ".py":
            nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
            used = {n.value for n in nodes if isinstance(n, ast.Constant)}
            used |= {n.arg for n in nodes if isinstance(n, ast.keyword)}
        elif path.suffix in (".js", ".html"):
            used = {*re.findall(r"""(?<=["'`.])\w+|\w+(?=:)""", path.read_text("utf-8"))}
        else:
            continue
        found += [(path.name, name) for name in names & used]
    assert not found, found
    assert "price_changes" in Path(conventions.__file__).read_text("utf-8")
