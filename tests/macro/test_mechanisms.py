"""Each mechanism moves what it should, and knocking it out takes that away."""

import dataclasses

import pytest
from econevents_scenarios.macro import measures

import econevents as ee
from econevents.economy.national import Firm, Household
from econevents.minds import Learner

NOTICE = "news('An emergency.', tone=-0.8)"


@pytest.fixture(scope="module")
def start():
    return ee.Simulation("macro", seed=3, households=200).run("3y")


def mean(sim, metric):
    return (
        sim.table("metrics")
        .query("metric == @metric and time > @sim.time - 360 * 86400")["value"]
        .mean()
    )


def change(start, do, metric, also=()):
    treated, control = (start.fork(do=[*also, *each]).run("4y") for each in ([do], []))
    return mean(treated, metric) - mean(control, metric)


@pytest.mark.slow
def test_the_phillips_curve_comes_from_wages_that_follow_the_labour_market():
    sim = ee.Simulation("macro", seed=7).run("20y")
    found = measures.regularities(sim, sim)
    assert found["phillips"] < 0
    assert found["beveridge"] < 0
    assert 0 < found["mean_unemployment"] < 0.25
    frozen = ee.Simulation("macro", seed=7, wage_step=0).run("3y")
    assert frozen.metrics["wage_inflation"] == 0


def test_harder_search_leaves_more_people_unemployed_beside_more_vacancies(start):
    assert change(start, "applications=1", "unemployment") > 0
    assert change(start, "applications=1", "vacancies") > 0


def test_the_rate_follows_the_taylor_rule_unless_it_is_pegged(start):
    seen = start.metrics
    rule = 0.03 + 0.5 * (seen["inflation"] - 0.02) + 0.5 * (0.04 - seen["unemployment"])
    assert start.fork().run("3y1d").metrics["interest_rate"] == pytest.approx(max(0, rule))
    legs = start.fork(do="pegged_rate=0@3y..3y1mo").run("3y2mo").table("transactions")
    paid = legs.query("kind == 'interest' and payee == 'household-1.deposit'")["time"]
    assert [*paid[paid > start.time] // ee.seconds("1mo")] == [37]


def test_dear_money_works_through_investment(start):
    assert change(start, "pegged_rate=0.1", "investment_rate") < -0.02
    hurt = change(start, "pegged_rate=0.1", "unemployment")
    assert hurt > 0.02
    assert change(start, "pegged_rate=0.1", "unemployment", ["investment_speed=0"]) < hurt / 2


def test_without_investment_capital_stays(start):
    sim = start.fork(do="investment=False").run("3y2mo")
    capital = [firm.capital.balance for firm in sim.world.agents(Firm)]
    assert [firm.capital.balance for firm in sim.run("4y").world.agents(Firm)] == capital
    assert sim.metrics["investment_rate"] == 0


@pytest.mark.parametrize("params", [{"investment": False}, {"debt_share": 1}])
def test_other_economies_also_start_near_their_steady_state(params):
    assert mean(ee.Simulation("macro", seed=1, **params).run("3y"), "unemployment") < 0.12


@pytest.mark.slow
def test_a_notice_works_through_sentiment_alone(start):
    assert change(start, NOTICE, "saving_rate") > 0
    assert change(start, NOTICE, "work_offered") > 0
    assert change(start, NOTICE, "unemployment", ["sentiment=False"]) == 0
    deaf = ee.Simulation("macro", policy="len").run("1y")
    told = deaf.fork("6mo", do=NOTICE).run()
    assert [h.consume for h in told.fork("7mo").world.agents(Household)] == [
        h.consume for h in deaf.fork("7mo").world.agents(Household)
    ]


@pytest.mark.parametrize("switch", ["memory", "sentiment", "persona"])
def test_each_faculty_changes_what_adaptive_households_do(start, switch):
    assert change(start, f"{switch}=False", "saving_rate") != 0


@pytest.mark.slow
def test_a_price_war_moves_surplus_and_research_makes_it(start):
    usual, war, research, barren = (
        start.fork(do=do).run("9y").metrics
        for do in ([], ["price_cutters=1"], ["innovators=1"], ["innovators=1", "research_return=0"])
    )
    assert war["profit"] < usual["profit"]
    assert war["consumer_surplus"] > usual["consumer_surplus"]
    assert research["real_gdp"] > 1.05 * barren["real_gdp"]


def test_len_and_cats_are_the_published_formulas():
    sim = ee.Simulation("macro", policy={"len": 1, "cats": 3}).run("1y")
    before = {h.id: (h.deposit.balance, h.income) for h in sim.world.agents(Household)}
    price, rate = 100 * sim.metrics["price_level"], sim.metrics["interest_rate"]
    people = sim.run("13mo").world.agents(Household)
    assert [h.policy for h in people] == ["len"] * 25 + ["cats"] * 75
    for each in people:
        saved, income = before[each.id]
        cats = 1 - income / (1 + rate) / (saved + income)
        share = (price / (saved + income)) ** 0.1 if each.policy == "len" else cats
        assert each.consume == pytest.approx(share)


def test_a_learner_finds_the_option_that_pays_later():
    class Player(ee.Agent):
        state: str = "start"
        reward: float = 0.0

        def wake(self, world):
            option = world.part(Game).learner.choose(self, self.state, self.reward)
            if self.state == "start":
                self.state, self.reward = ("start", 1.0) if option == 0 else ("waiting", 0.0)
            else:
                self.state, self.reward = "start", 10.0

    class Game(ee.Part):
        learner: Learner = Learner(2)

        def build(self, world):
            for _ in range(20):
                world.add(Player())

    sim = ee.Simulation(ee.Scenario(Game, types=[Player])).run("20d")
    now, later = sim.world.part(Game).learner.values["start"]
    assert later > now


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"policy": "full"}, "needs a language model"),
        ({"policy": {"len": 0}}, "policy.len=0"),
        ({"policy": {}}, "policy="),
        ({"policy": "lazy"}, "policy="),
        ({"firms": 80}, "cannot staff"),
    ],
)
def test_bad_settings_are_named(params, message):
    with pytest.raises(ee.InputError, match=message):
        ee.Simulation("macro", **params)


@pytest.mark.slow
@pytest.mark.parametrize("name", ee.load("macro").studies)
def test_each_study_runs(name):
    study = ee.load("macro").studies[name]
    if name == "regularities":
        study = dataclasses.replace(study, arms=dict([*study.arms.items()][:2]))
    small = {} if name == "regularities" else {"households": 20}
    until = ee.seconds(study.at) + ee.seconds("4y" if study.at == 0 else "1y")
    result = ee.run_study("macro", study, out="study", seeds=2, until=until, **small)
    assert {*result.replications()["status"]} == {"used"}
    assert result.effects()["estimate"].notna().any()
