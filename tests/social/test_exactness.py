"""With every part added, any second restores exactly, under rules and under a model."""

import random
from pathlib import Path

import pytest
import scripted

import econevents as ee

SOCIAL_TOWN = Path(__file__).parents[2] / "docs" / "examples" / "social_town.py"
EVENTS = [
    "discount(0.3, on='cafe')@7h..30h",
    "cut_supply(0.5)@2h..28h",
    "subsidy={'grocery': 0.1}@9h",
    "rumour('Prices will rise.', -0.5, reach=0.5)@8h",
    "seed_posts(30, 'Lovely weather.', 'weather', 0.9)@6h..20h",
    "travel_modes={'tram': {'speed': 9, 'fare': 0.01}}@10h..12h",
]
SMALL = {"map": "generated", "residents": 20, "arrivals_per_hour": 0.3, "do": EVENTS}


def is_exact(sim, seconds):
    for second in seconds:
        assert sim.fork(second).fork().run(sim.time).digest == sim.digest
    assert sim.fork(seconds[0], do="persuasion=0.2").run().digest == sim.digest
    return sim.verify(replay=True)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["attention", SOCIAL_TOWN], ids=["attention", "pokhara"])
def test_under_rules(scenario):
    sim = ee.Simulation(scenario, delivered_share=0.9, **SMALL).run("36h")
    during = [int(sim.table(name)["time"].iloc[-1]) + 1 for name in ("orders", "posts", "rides")]
    assert is_exact(sim, during + random.Random(0).sample(range(sim.time), 4))


def sociable(request, luck):
    seen = scripted.situation(request)
    if "suggested" not in seen or "reflect now" in request["messages"][-1]["content"]:
        return scripted.live(request, luck)
    other = luck.choice([*seen["suggested"], *seen["you_follow"]])
    swap = {"to": other, "give": "meal", "give_quantity": 1, "want": "clothing", "want_quantity": 1}
    options = [
        ("post", {"text": "What a great day!", "topic": "life", "sentiment": 0.5}),
        ("read_feed", {}),
        (luck.choice(["follow", "unfollow"]), {"other": other}),
        ("travel_by", {"mode": "bus"}),
        ("offer_barter", swap),
    ]
    last = seen.get("your_last_action", {})
    found = last.get("action") == "search_places" and last.get("found")
    if found and luck.random() < 0.5:
        return "order", {
            "business": found[0]["id"],
            "item": "coffee",
            "quantity": 2,
            "max_price": 999,
        }
    return luck.choice(options) if luck.random() < 0.5 else scripted.live(request, luck)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["attention", SOCIAL_TOWN], ids=["attention", "pokhara"])
def test_under_a_model(scenario, server):
    server.script = sociable
    model = {"model": "openai/scripted", "llm_agents": 5, "llm": server.llm()}
    sim = ee.Simulation(scenario, **SMALL, **model).run("15h")
    done = {*sim.table("decisions")["action"]}
    assert {"post", "read_feed", "follow", "travel_by", "offer_barter", "order"} <= done
    assert "model" in {*sim.table("posts")["origin"]}
    calls = len(server.requests)
    assert is_exact(sim, [int(sim.table("decisions")["observed"].iloc[40]) + 1, 13 * ee.HOUR + 7])
    assert len(server.requests) == calls
