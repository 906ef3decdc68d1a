"""Households and firms that a model drives."""

import pytest

import econevents as ee
from econevents.economy.national import Firm, Household
from econevents.minds import Memories, Persona, Sentiment

MIX = {"len": 2, "plain": 1, "full": 1}


@pytest.fixture
def economy(server):
    def make(**params):
        return ee.Simulation("macro", llm=server.llm(), model="openai/scripted", **params)

    return make


def asked(server, agent):
    return [r for r in server.requests if server.situation(r)["you"] == agent]


@pytest.mark.slow
def test_checkpoints_and_null_forks_are_exact(economy, server):
    server.repeatable = False
    sim = economy(households=12, policy=MIX, firm_policy={"plain": 1, "full": 1}).run("8mo")
    assert {"plan", "plan_business", "reflect"} == {*sim.table("decisions")["action"]}
    calls = len(server.requests)
    thinking = int(sim.table("decisions")["observed"].iloc[30]) + 60
    assert sim.fork(thinking).fork().run("8mo").digest == sim.digest
    assert sim.fork("4mo3d", do="surtax=0").run().digest == sim.digest
    assert sim.verify(replay=True)
    assert len(server.requests) == calls
    assert sim.metrics["gdp"] == sim.metrics["gdp_by_income"]


def test_each_policy_gets_its_own_mind(economy, server):
    sim = economy(households=12, policy=MIX, firm_policy="full").run("7mo")
    _, plain, full = (sim.world.agents(Household)[i] for i in (0, 6, 11))
    assert not asked(server, "household-1")
    assert len(asked(server, plain.id)) == 7 + 2
    last = server.situation(asked(server, plain.id)[-1])
    assert len(last["last_months"]) == 3
    assert last["your_last_reflection"].startswith("An ordinary")
    assert not {"memories", "traits", "outlook"} & last.keys()
    tools = {tool["function"]["name"] for tool in asked(server, plain.id)[-1]["tools"]}
    assert tools == {"plan", "wait"}
    for agent in (full, sim.world.agents(Firm)[0]):
        assert {"memories", "traits", "outlook"} <= server.situation(
            asked(server, agent.id)[-1]
        ).keys()
        assert len(sim.world.part(Memories).stored[agent]) >= 2
        assert sim.world.part(Sentiment).mood(agent) > 0
    assert sim.world.part(Sentiment).mood(plain) == 0
    start = economy(households=12, policy=MIX).world
    thrift = start.part(Persona).trait(start.agents(Household)[11], "thrift")
    assert sim.world.part(Persona).trait(full, "thrift") > thrift


def test_the_models_plan_is_what_the_household_does(economy, server):
    usual = server.script
    server.script = lambda request, luck: (
        ("plan", {"work": 0, "consume": 0})
        if server.situation(request)["you"] == "household-1"
        else usual(request, luck)
    )
    sim = economy(households=10, llm_agents=1).run("2mo")
    legs = sim.table("transactions")
    assert "wage" not in {*legs.query("payee == 'household-1.deposit'")["kind"]}
    assert "consumption" not in {*legs.query("payer == 'household-1.deposit'")["kind"]}
    assert {server.situation(r)["you"] for r in server.requests} == {"household-1", "firm-1"}


def test_a_reckless_firm_loses_money_and_hands_its_model_to_its_successor(economy, server):
    usual = server.script
    plan = {"price": 130, "hourly_wage": 9e5, "positions": 9, "investment": 0, "research": 9e8}
    server.script = lambda request, luck: (
        ("plan_business", plan)
        if "your_price" in server.situation(request)
        else usual(request, luck)
    )
    sim = economy(households=40, policy="len", llm_agents=1).run("3mo")
    assert [*sim.table("failures")["firm"]] == ["firm-1", "firm-0-1", "firm-1-1"]
    assert -sim.metrics["wages"] < sim.metrics["profit"] < sim.metrics["gdp"]
    assert sim.metrics["gdp"] == sim.metrics["gdp_by_income"]


def test_a_notice_is_in_every_prompt_while_it_lasts(economy, server):
    economy(households=10, policy="plain", do="news('An emergency.')@1mo..3mo").run("4mo")
    seen = [server.situation(request) for request in server.requests]
    told = {each["time"] for each in seen if each.get("news") == ["An emergency."]}
    assert told == {"year 1, month 2", "year 1, month 3"}
    assert all("news" in each for each in seen if each["time"] in told)
