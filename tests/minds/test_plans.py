"""A model makes a week's plans, and rules carry them out."""

import json

import pytest

import econevents as ee
from econevents import economy
from econevents.economy import local
from econevents.minds import Memories, Minds, Planning

MODEL = "openai/scripted"
TOWN = {"map": "generated", "residents": 12, "arrivals_per_hour": 0.3, "plans": True}
LOCAL = {"map": "generated", "resolution": "daily", "household_count": 400}


def always(server, **answers):
    def script(request, luck):
        seen = server.situation(request)
        asked = request["response_format"]["json_schema"]["schema"]["properties"]
        usual = seen | {"spending": seen.get("weekly_income"), "work_days": 5}
        return json.dumps({name: (usual | answers)[name] for name in asked})

    server.script = script


def asked(server, fact="savings"):
    return [seen for seen in map(server.situation, server.requests) if fact in seen]


@pytest.fixture
def town(server):
    return lambda **more: ee.Simulation("town", model=MODEL, llm=server.llm(), **TOWN | more)


@pytest.mark.parametrize(("name", "settings"), [("pokhara", TOWN), ("local", LOCAL)])
def test_plans_are_weekly_and_replay_and_a_null_fork_is_free(server, name, settings):
    settings = settings | {"model": MODEL, "llm_agents": 6, "llm_owners": 2}
    # Stopped while the first replies are due, and restored from there.
    ee.Simulation(name, llm=server.llm(), out="run", **settings).run("2h5m")
    run = ee.Simulation.open("run").run("8d", llm=server.llm())
    plans = run.table("decisions")
    assert {*plans["action"]} == {"budget", "terms"}
    assert {*plans["observed"] % ee.DAY} == {2 * ee.HOUR}
    assert (plans["action"] == "budget").sum() in (12, 13)  # one may lose or find a job
    bought = len(server.requests)
    assert run.verify(replay=True)
    assert run.fork("1d", do="max_turns=2").run("8d", llm=server.llm()).digest == run.digest
    assert len(server.requests) == bought == len(plans)


def test_a_town_follows_its_plans_and_still_eats(server, town):
    always(server, price=150, wage=120, employees=2, work_days=2, spending=0)
    run, rules = town(llm_owners=3).run("8d"), ee.Simulation("town", **TOWN).run("8d")
    labour = run.world.part(economy.Labour)
    for business in run.world.part(economy.Owners).run_by_model()[-3:]:
        assert all(o.price == round(1.5 * o.first_price) for o in business.menu.values())
        payroll = labour.payrolls[business]
        assert (payroll.positions, payroll.wage) == (2, round(1.2 * labour.usual_pay))
    shifts = [
        len(each.table("actions").query("action == 'work_shift' and time > 86400"))
        for each in (run, rules)
    ]
    assert shifts[0] / shifts[1] == pytest.approx(2 / 6, abs=0.05)
    assert run.metrics["bills"] == 0 < rules.metrics["bills"]
    assert run.metrics["meals_missed"] < 0.1


def test_local_follows_its_plans_and_rules_take_over_again(server):
    always(server, price=130, wage=110, staff_hours=50, work_days=0, spending=0)
    run = ee.Simulation("local", model=MODEL, llm=server.llm(), llm_owners=5, **LOCAL).run("9d")
    firms = [firm for firm in run.world.agents(local.Firm) if firm.manned < float("inf")]
    assert len(firms) == 5
    for firm in firms:
        assert [firm.price, firm.wage_level] == pytest.approx([1.3, 1.1])
        assert firm.supply == pytest.approx(0.5 * firm.capacity)
    assert not run.world.part(local.Budgets).real_budget.any()
    kinds = {*run.table("transactions")["kind"]}
    assert "commuter_wage" in kinds
    assert "wage" not in kinds
    world = run.fork(do="model=None").run("10d").world
    assert world.part(local.Budgets).real_budget.all()
    assert all(firm.manned == float("inf") for firm in world.agents(local.Firm))
    assert all(each.willing == 1 for each in world.agents(local.Household))


def test_households_of_macro_follow_their_plans(server):
    run = ee.Simulation("macro", model=MODEL, plans=True, households=12, llm=server.llm()).run(
        "2mo"
    )
    assert run.metrics["work_offered"] == pytest.approx(0.8)
    told = run.fork("1mo", do="news('Bad times')@1mo..4mo").run("2mo")
    assert told.metrics["saving_rate"] > run.metrics["saving_rate"] + 0.2
    assert told.verify(replay=True)


def test_news_and_a_grant_bring_new_plans_with_memory_persona_and_sentiment(server, town):
    do = ["grant(500, 3)@1d", "news('<b>Flood</b>', tone=-0.6)@2d5h"]
    run = town(do=do, owner_share=0, jobless_share=0.01).run("2d")
    assert sum(seen["grant_just_received"] == 500 for seen in asked(server)) == 3
    assert len(asked(server)) < 18
    first = run.world.agents(economy.Resident)[0]
    server.requests.clear()
    run.run("4d")
    assert [seen["news"] for seen in asked(server)] == [["<b>Flood</b>"]] * 12
    assert all(seen["outlook"] < 0 < seen["thrift"] for seen in asked(server))
    assert not any("memories" in seen for seen in asked(server))
    assert "<" not in server.requests[0]["messages"][1]["content"]
    assert run.world.part(Memories).stored[first]
    run.run("11d")
    assert asked(server)[-1]["memories"] == ["In the news: <b>Flood</b>"]
    run.fork("6d", do=["memory=False", "persona=False", "sentiment=False"]).run("7d")
    assert {"memories", "thrift", "outlook"}.isdisjoint(asked(server)[-1])


def test_branches_give_a_server_the_same_seed_for_the_same_decision(server, town):
    run = town(llm_agents=1, owner_share=0).run("1d")
    run.fork(0, do="grant(500, 12)").run("1d")
    run.fork(0, future=1).run("1d")
    first, treated, other = server.requests
    assert first["messages"] != treated["messages"]
    assert first["seed"] == treated["seed"] != other["seed"]


def test_a_plan_beyond_its_means_is_invalid_and_rules_stand(server, town):
    always(server, spending=10**9)
    run = town(llm_agents=2, owner_share=0).run("2d")
    assert "spending must be from 0 to" in asked(server)[-1]["problem_with_your_last_reply"]
    assert run.metrics["failed_decisions"] == 1
    rules = ee.Simulation("town", **TOWN, owner_share=0).run("2d")
    assert run.metrics["revenue"] == rules.metrics["revenue"]


@pytest.mark.parametrize("at", ["1d", "3d12h", "6d"])
def test_a_plan_made_on_a_grant_lasts_a_week_whatever_the_day(server, town, at):
    def script(request, luck):
        grant = server.situation(request)["grant_just_received"]
        return json.dumps({"spending": 700 + 0.3 * grant, "work_days": 6})

    server.script, budgeted = script, 0
    run = town(
        residents=3, owner_share=0, savings_days=400, savings_spread=0, do=f"grant(1000, 3)@{at}"
    )
    for day in range(15):
        habits = run.run(f"{day}d5h").world.part(economy.Routine).habits.values()
        budgeted += max(each.budget for each in habits) / 100 - 100
    assert budgeted == pytest.approx(300, abs=0.1)


@pytest.mark.parametrize("change", ["model='openai/other'", "prompt='Be brief.'", "persona=False"])
def test_another_model_or_question_at_a_fork_is_asked_the_next_day(server, town, change):
    run = town(residents=3, owner_share=0).run("1d")
    run.fork(do=change).run("2d")
    assert len(server.requests) == 6


def test_plans_go_through_steps_that_a_user_replaces(server):
    class Caution(ee.Part):
        @ee.replaces(economy.Routine.plan_spending)
        def halve(self, usual, resident):
            return usual(resident) / 2

    always(server, spending=700)
    settings = TOWN | {"savings_days": 400, "savings_spread": 0, "llm": server.llm()}
    run = ee.Simulation(ee.load("town").extend(Caution), model=MODEL, **settings).run("5h")
    assert {each.budget for each in run.world.part(economy.Routine).habits.values()} == {5000}


def test_owners_are_told_of_taxes_and_a_minimum_wage(server, town):
    always(server)
    town(llm_agents=0, llm_owners=2, do=["vat=0.695", "minimum_wage=500"]).run("3h")
    assert [seen["costs"] for seen in asked(server, "costs")] == pytest.approx([150] * 2, abs=1)
    assert all(seen["wage"] > 300 for seen in asked(server, "costs"))


def test_a_second_plan_for_one_agent_is_refused(server):
    class Ballot(ee.Part):
        @ee.on(Planning)
        def ask(self, world, planning):
            planning.ask(world.agents(economy.Resident), None)

    with pytest.raises(ee.ScenarioError, match="two plans"):
        ee.Simulation(ee.load("town").extend(Ballot), model=MODEL, **TOWN).estimate("1d")


def test_a_subclass_of_minds_keeps_its_own_names_and_its_choice_of_agents(server):
    class Own(Minds):
        plans: dict = {"of": "its own"}
        held: int = 0

        def drives(self, agent):
            return False

    scenario = ee.load("town").replace(Minds, Own)
    ee.Simulation(scenario, map="generated", residents=20, model=MODEL, llm=server.llm()).run("7h")
    assert not server.requests


def test_a_plan_in_a_fence_is_taken(server, town):
    server.script = lambda *_: '```json\n{"spending": 9, "work_days": 1}\n```'
    assert town(llm_agents=1, owner_share=0).run("1d").metrics["failed_decisions"] == 0
    server.script = lambda *_: '<think>Perhaps ```json\n{"spending": 9, "work_days": 1}\n``` or'
    assert town(llm_agents=1, owner_share=0).run("1d").metrics["failed_decisions"] == 1


def test_plans_take_under_a_tenth_of_the_tokens():
    def tokens(**more):
        return ee.Simulation("town", model=MODEL, **TOWN | more).estimate("1w").prompt_tokens[0]

    assert 0 < 10 * tokens() < tokens(plans=False, memory=False)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [("herding", {"plans": True}, "asks for plans"), ("local", LOCAL | {"plans": False}, "only")],
)
def test_a_model_that_would_decide_nothing_is_refused(server, name, settings, message):
    with pytest.raises(ee.InputError, match=message):
        ee.Simulation(name, model=MODEL, llm=server.llm(), **settings).run("1d")
