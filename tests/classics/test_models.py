"""The LLM policies, on the scripted server. What it says is no finding."""

import json
import re

import pytest
from scripted import live, situation

import econevents as ee
from econevents.minds import Sentiment

CASES = {
    "herding": ({}, "3d", "sight=True"),
    "hysteresis": ({"customers": 5}, "4w", "remembers=True"),
    "bubble": ({"traders": 3}, "1d", "speculators=0.6666666666666666"),
    "segregation": ({"grid": 4}, "3mo", "wanted=0.3"),
}
RESULTS = "herd|cascad|conform|hysteres|loyal|habit|bubble|crash|speculat|segregat|schelling"


def play(request, luck):
    seen = situation(request)
    if "your_tip" in seen:
        return "trade", {"side": seen["your_tip"]}
    if "your_last_bags" in seen:
        return "buy", {"brand": luck.choice("AB")}
    if "your_shares" in seen:
        return "order", {"side": luck.choice(["buy", "sell"]), "cents": luck.randrange(100, 200)}
    return luck.choice(["move", "wait"]), {}


@pytest.fixture
def driven(server):
    server.script = play
    return lambda name, **params: ee.Simulation(
        name, model="openai/scripted", llm=server.llm(), **params
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_a_model_plays_and_a_null_fork_is_exact(name, driven, server):
    params, until, nothing = CASES[name]
    server.repeatable = False  # so that only the tape can give the same reply again
    sim = driven(name, **params).run(until)
    decisions, actions = sim.table("decisions"), sim.table("actions")
    assert sim.metrics["failed_decisions"] == 0
    assert actions["ok"].sum() >= 10
    assert len(actions) == (decisions["action"] != "wait").sum()  # no rule acted
    assert not re.search(RESULTS, json.dumps(server.requests), re.IGNORECASE)

    calls = len(server.requests)
    assert sim.fork(sim.time // 3 + 60, do=nothing).run().digest == sim.digest
    assert sim.verify(replay=True)
    assert len(server.requests) == calls


def test_a_model_sees_every_earlier_trade_unless_they_are_hidden(driven, server):
    driven("herding", do="sight=False@1d").run("2d")
    seen = [situation(request)["earlier_trades_today"] for request in server.requests]
    assert [len(trades) for trades in seen[:6]] == [0, 1, 2, 3, 4, 5]
    assert seen[6:] == ["hidden"] * 6


def test_a_model_with_no_memory_is_shown_no_past_purchase(driven, server):
    driven("hysteresis", customers=1, do="remembers=False@2w").run("3w")
    assert [len(situation(request)["your_last_bags"]) for request in server.requests] == [0, 1, 0]


@pytest.mark.parametrize("name", CASES)
def test_a_model_may_do_nothing(name, driven, server):
    params, until, _ = CASES[name]
    server.script = lambda request, luck: ("wait", {})
    assert driven(name, **params).run(until).table("actions").empty


def test_a_reflection_does_not_use_up_a_scheduled_turn(driven, server):
    server.script = lambda request, luck: (
        live if "reflect now" in request["messages"][-1]["content"] else play
    )(request, luck)
    sim = driven(ee.load("herding").extend(Sentiment), traders=2).run("2d")
    assert [*sim.table("decisions")["action"]] == ["trade"] * 2 + ["reflect", "trade"] * 2


def test_a_parameter_called_memory_buys_no_reflections(driven, server):
    class Own(ee.Part):
        memory: bool = ee.param(True)

    driven(ee.load("hysteresis").extend(Own), customers=1).run("3w")
    assert len(server.requests) == 3
