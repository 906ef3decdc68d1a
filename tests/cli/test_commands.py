import subprocess
import sys
from pathlib import Path

import pytest

import econevents as ee

COMMANDS = [
    "list",
    "run",
    "resume",
    "fork",
    "compare",
    "verify",
    "report",
    "study",
    "memories",
    "map",
    "serve",
    "new",
    "draft",
]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_json(name, cli):
    assert "--json" in cli(name, "--help")


@pytest.mark.slow
def test_the_main_job(cli):
    run = cli("run", "town", "--map", "generated", "--until", "2d", "--out", "a", "--json")
    assert cli("fork", "a", "--at", "1d", "--out", "null", "--json")["digest"] == run["digest"]
    assert "They never part" in cli("compare", "a", "null")
    boom = cli("fork", "a", "--at", "1d", "--do", "arrivals_per_hour=6", "--out", "b", "--json")
    assert boom["lineage"][0]["interventions"] == ["arrivals_per_hour=6.0@1d"]
    comparison = cli("compare", "a", "b", "--json")
    assert comparison["first_divergence"]["time"] >= ee.DAY
    assert next(m for m in comparison["metrics"] if m["metric"] == "revenue")["difference"] > 0
    assert cli("resume", "b", "--until", "3d", "--json")["time"] == 3 * ee.DAY
    assert cli("verify", "b", "--replay", "--json")["ok"]
    assert Path(cli("report", "b", "--json")["path"]).stat().st_size > 50_000


def test_list(cli):
    assert [s["name"] for s in cli("list", "--json")["scenarios"]] == [
        "attention",
        "bubble",
        "canal",
        "crowd",
        "exchange",
        "governance",
        "herding",
        "hysteresis",
        "information",
        "local",
        "macro",
        "open_macro",
        "pokhara",
        "segregation",
        "town",
    ]
    text = cli("list", "pokhara")
    for expected in ("rules=sticky", "grant(amount, recipients", "gini", "Shopping.choose_shop"):
        assert expected in text


def test_map(cli):
    assert cli("map", "generated:30", "--plot", "m.png", "--json")["businesses"] == 30
    assert Path("m.png").stat().st_size > 10_000
    assert "Dropped:" in cli("map", "helsinki")


def test_a_new_scenario_runs_and_is_never_overwritten(cli):
    cli("new", "mine")
    assert cli("run", "mine.py", "--until", "1d", "--out", "a", "--json")["metrics"]["given"] > 0
    assert "exists" in cli("new", "mine.py", status=2)


def test_parameters_from_a_file_and_from_set(cli):
    Path("p.toml").write_bytes(b"\xef\xbb\xbfpeople = 7\r\ncoins = 3\r\n")
    words = ["--params", "p.toml", "--set", "coins=2", "--until", "1h", "--out", "a", "--json"]
    assert cli("run", "exchange", *words)["params"] == {"people": 7, "coins": 2, "endowment": 0.1}


def test_what_a_scenario_prints_stays_out_of_the_json(cli):
    Path("loud.py").write_text(
        "import econevents as ee\nprint('hi')\nscenario = ee.load('exchange')"
    )
    assert cli("run", "loud.py", "--until", "1h", "--out", "a", "--json")["scenario"] == "loud"


def test_importing_the_package_loads_nothing_heavy():
    heavy = {"osmnx", "litellm", "chromadb", "matplotlib", "geopandas", "pyrosm"}
    code = f"import sys, econevents, econevents.cli; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_python_estimates_at_the_stored_price_as_the_command_does(cli):
    model = ["--model", "openai/unlisted", "--llm-agents", 1, "--price", "1,2"]
    town = ["town", "--map", "generated", "--set", "residents=5", "--set", "memory=false"]
    cli("run", *town, *model, "--until", "1s", "--out", "run")
    cost = cli("resume", "run", "--until", "9h", "--dry-run", "--json")["cost_usd"]
    opened = ee.Simulation.open("run")
    assert cost[0] > 0
    assert opened.estimate("9h").cost_usd == opened.fork().estimate("9h").cost_usd == tuple(cost)
    assert opened.fork(do="model='openai/another'").estimate("9h").cost_usd is None
