"""Councils, surveys and wordings, under rules and under a model."""

import dataclasses
import json
import re
from statistics import fmean

import pytest

import econevents as ee
from econevents.minds import Minds
from econevents.society import Councillor, Councils

REAL = re.compile(
    r"chin(a|ese)|qing|grand canal|beijing|hangzhou|daoguang|dynasty|emperor|mesopotamia|euphrates"
    r"|tigris|sumer|india|odisha|rupee|demoneti|\bBCE?\b|\b(in|of|around|about) \d{4}\b",
    re.IGNORECASE,
)
SMALL = {
    "canal": {"residents": 270},
    "governance": {},
    "information": {"villages": 2, "village_size": 10},
}


class Elder(Councillor):
    view: float

    def prefers(self, world):
        return {"levy": self.view}


class Moot(ee.Part):
    def build(self, world):
        elders = [world.add(Elder(view=view)) for view in (0.0, 0.2, 1.0)]
        world.part(Councils).found("moot", elders, levy=(0.5, 0, 1, "A share"))


MOOT = ee.Scenario(Councils, Moot, Minds, pulse="1w")


@pytest.fixture
def driven(server):
    def make(scenario, **params):
        model = {"model": "openai/scripted", "llm": server.llm(), "llm_agents": 3}
        return ee.Simulation(scenario, **model | params)

    return make


def decided(sim):
    return sim.world.part(Councils).decision("moot")["levy"]


# The second round is 0.3, 0.35 and 0.55.
@pytest.mark.parametrize(
    ("rule", "levy"),
    [("alone", 0), ("vote", 0.35), ("mean", 0.4), ("leader", fmean([0.35, 0.55]) / 2)],
)
def test_members_hear_each_other_and_decide_by_the_rule(rule, levy):
    assert decided(ee.Simulation(MOOT, council_rule=rule).run("1d")) == pytest.approx(levy)


def test_a_models_council_hears_reasons_and_its_leader_rules(driven, server):
    sim = driven(MOOT).run("1d")
    rounds = [server.situation(request) for request in server.requests]
    assert [len(each["opinions_so_far"]) for each in rounds] == [0] * 3 + [3] * 4
    assert rounds[-1]["opinions_so_far"][1]["reason"].startswith("Reason")
    assert decided(sim) == sim.table("opinions").query("stage == 'ruling'")["value"].item()


@pytest.mark.parametrize("values", [{"levy": 7}, {"war": 1}])
def test_an_opinion_out_of_order_changes_nothing(driven, server, values):
    server.script = lambda request, luck: ("give_opinion", {"values": values, "reason": "Why not."})
    sim = driven(MOOT, max_turns=2).run("1d")
    assert decided(sim) == 0.5
    assert sim.table("decisions")["refusal"].notna().all()


@pytest.mark.slow
def test_with_a_models_councils_the_books_balance_and_forks_are_exact(driven, server):
    server.repeatable = False
    sim = driven("canal", residents=270, birth_rate=0.1, death_rate=0.1, max_turns=2).run("3y")
    assert {"give_opinion", "move_to"} <= {*sim.table("decisions")["action"]}
    calls = len(server.requests)
    assert sim.fork("1y2h10m", do="talk=True").fork().run("3y").digest == sim.digest
    assert sim.verify(replay=True)
    assert len(server.requests) == calls
    born = sim.fork("1y3mo", do="birth('Highseat')").run()
    deaths = [{*run.table("lives").query("event == 'death'")["person"]} for run in (sim, born)]
    assert deaths[0] <= deaths[1]
    assert len(deaths[1] - deaths[0]) <= 1


@pytest.mark.parametrize("name", SMALL)
def test_neutral_prompts_hold_no_real_place_dynasty_or_date(driven, server, name):
    def prompts(**params):
        server.requests.clear()
        sim = driven(name, max_turns=2, **SMALL[name], **params)
        sim.run(sim.scenario.pulse)
        assert sim.metrics["failed_decisions"] == 0
        return [json.dumps(request) for request in server.requests]

    assert [found for text in prompts() for found in REAL.findall(text)] == []
    assert all(REAL.search(text) for text in prompts(wording="historical"))


def test_any_scenario_can_be_reworded_but_not_its_ids(driven, server):
    wordings = {"grand": {"share": 'royal "tithe"', "elder": "lord", "levy": "toll"}}
    driven(MOOT, wordings=wordings, wording="grand", council_rule="alone").run("1d")
    seen = server.situation(server.requests[0])
    assert (seen["you"], seen["agenda"]["levy"]["means"]) == ("elder-1", 'A royal "tithe"')
    with pytest.raises(ee.InputError, match="grand"):
        ee.Simulation(MOOT, wordings=wordings, wording="grnd")


def test_a_survey_changes_nothing_and_is_taped(driven, server):
    asked, unasked = (driven("information", **SMALL["information"]).run("1d") for _ in range(2))
    answers = asked.survey("Do you know?", options=["yes", "no"], count=5, rule=lambda v: v.knows)
    assert [*answers["by"]] == ["model"] * 3 + ["rule"] * 2
    assert [*answers["answer"][:3]] == ["no"] * 3
    assert {*answers["answer"][3:]} <= {True, False}
    calls = len(server.requests)
    assert [*asked.survey("Do you know?", options=["yes", "no"], count=3)["answer"]] == ["no"] * 3
    assert len(server.requests) == calls
    assert asked.survey("Which?", options=["a", "b"], count=1)["problem"].notna().all()
    assert asked.run("3d").digest == unasked.run("3d").digest
    assert asked.verify(replay=True)


@pytest.mark.slow
def test_the_wording_study_probes_what_a_model_recognises(server):
    study = dataclasses.replace(ee.load("canal").studies["wording"], seeds=2)
    study.measure = dataclasses.replace(study.measure, measure=None)
    small = {"residents": 270, "until": "1y", "llm_agents": 1, "max_turns": 1}
    result = ee.run_study("canal", study, out="a", models=["openai/x"], llm=server.llm(), **small)
    shares = result.effects().query("metric == 'recognised'").set_index("contrast")["estimate"]
    assert dict(shares) == {"historical vs neutral": 1, "neutral": 0, "historical": 1}
    assert result.verify()
    rules = ee.run_study("canal", study, out="b", **small).effects()
    assert (rules.query("contrast == 'historical vs neutral'")["estimate"] == 0).all()


@pytest.mark.slow
def test_several_models_are_compared_with_each_other_and_with_rules(server):
    arms = {"seed": ee.Arm(), "all": ee.Arm(delivery="broadcast")}
    study = ee.Study("two", arms=arms, until="1d", seeds=2, outcomes=["conversations"])
    small = SMALL["information"] | {"llm_agents": 2, "max_turns": 1}
    models = ["openai/a", "openai/b"]
    result = ee.run_study("information", study, out="s", models=models, llm=server.llm(), **small)
    table = result.effects().query("metric == 'conversations' and time > 0")
    found = table.set_index("contrast")["estimate"]
    assert found["all vs seed: openai/a less rules"] == pytest.approx(
        found["all vs seed (openai/a)"] - found["all vs seed (rules)"]
    )
    assert "all vs seed: openai/b less openai/a" in found
    assert {request["model"] for request in server.requests} == {"a", "b"}
    assert result.verify()
