"""A model is tried on the requests of a run."""

import json

import pytest

import econevents as ee
from econevents.studies import probe

MODEL = "openai/scripted"
TOWN = {"map": "generated", "residents": 6, "arrivals_per_hour": 0.2, "memory": False}


@pytest.fixture
def pantry(examples):
    return ee.Simulation(examples / "pantry.py", out="run").run("2w")


def test_it_finds_what_moves_an_answer_and_what_the_run_would_cost(pantry, server, cli):
    def script(request, luck):
        text = request["messages"][1]["content"]
        is_json = text.startswith("{")
        income = server.situation(request)["weekly_income"] if is_json else 100
        return json.dumps({"spending": income, "work_days": 5})

    server.script = script
    command = ["probe", "run", "--model", MODEL, "--api-base", server.url, "--requests", 10]
    said = cli(*command, "--price", "1,0", "--json")
    assert said["validity"] == [
        {"action": "budget", "replies": 10, "valid": 1, "commonest_problem": ""}
    ]
    moved = {r["variant"]: r for r in said["movements"] if r["answer"] == "budget.spending"}
    assert [*moved] == ["asked again", "reworded", "income +25%"]
    assert moved["asked again"]["differs"] == 0
    assert moved["reworded"]["high"] < 0
    assert moved["income +25%"]["change"] == pytest.approx(0.25 / 1.125, abs=0.002)
    assert (said["requests_in_run"], said["calls"], len(server.requests)) == ([80, 80], 40, 40)
    assert said["cost_usd"] == pytest.approx(said["prompt_tokens"] / 1e6)
    assert "budget.spending" in cli(*command)


def test_the_requests_are_those_that_a_run_with_a_model_sent(server):
    run = ee.Simulation("town", model=MODEL, llm=server.llm(), **TOWN).run("10h")
    run.fork().run("11h")  # so that the server has seen those that were due after the end
    sent = [(each["messages"], each["tools"]) for each in server.requests]
    server.requests.clear()
    server.script = lambda request, luck: luck.choice([("wait", {}), ("sleep", {"hours": -1})])
    found = probe(run, "openai/other", requests=12, llm=server.llm())
    assert {each["model"] for each in server.requests} == {"other"}
    assert sum((each["messages"], each["tools"]) in sent for each in server.requests) == 24
    validity = found.validity()
    assert validity["valid"].to_dict() == {
        "(none)": 0,
        "sleep": 0,
        "wait": 1,
    }  # owners cannot sleep
    assert "hours" in validity["commonest_problem"]["sleep"]
    assert "the action" in repr(found)


def test_a_run_by_rules_can_be_probed_for_plans_and_a_cap_keeps_what_was_bought(server, cli):
    ee.Simulation("town", out="run", **TOWN).run("1d")
    command = ["probe", "run", "--model", MODEL, "--api-base", server.url, "--set", "plans=true"]
    server.script = lambda *_: '{"spending": 1, "work_days": 7}'
    calls, _ = cli(*command, "--dry-run", "--json")["calls"]
    assert calls > 10
    assert not server.requests
    said = cli(*command, "--max-calls", 10, "--concurrency", 1, "--json")
    assert said["calls"] == len(server.requests) == 10
    assert said["validity"][0]["commonest_problem"] == "work_days must be from 0 to 6."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--model"),
        (["--model", MODEL, "--move", "wealth"], "'wealth' in its name"),
        (["--model", MODEL, "--requests", 0], "1 or more"),
        (["--model", MODEL, "--llm-agents", 0], "No agent would have asked"),
    ],
)
def test_bad_input_is_refused_before_any_call(pantry, server, cli, options, message):
    assert message in cli("probe", "run", "--api-base", server.url, *options, status=2)
    assert not server.requests
