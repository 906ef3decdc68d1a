"""Before each shock there is no gap, and each knock-out removes its effect."""

from statistics import fmean

import pytest
from econevents_scenarios.governance import studies as governance

import econevents as ee
from econevents.analysis import panel_of


def jobless_gaps(**params):
    """Canal less inland towns, before the sea route opens and after."""
    panel = panel_of(ee.Simulation("canal", **params).run("11y"), "jobless_in")
    means = panel.groupby([panel["time"] >= ee.seconds("7y"), "group"])["value"].mean().unstack()
    return tuple(means["canal"] - means["inland"])


@pytest.mark.slow
def test_canal_towns_start_alike_and_lose_their_jobs_only_through_trade():
    before, after = jobless_gaps()
    # Births and deaths alone give a gap of a point or two.
    assert abs(before) < 0.03 < 0.07 < after
    for knock_out in ({"trade_makes_jobs": False}, {"sea_route": False}):
        assert abs(jobless_gaps(**knock_out)[1]) < 0.03


@pytest.mark.slow
def test_risings_follow_the_lost_jobs():
    def measured(**params):
        runs = [ee.Simulation("canal", seed=seed, **params).run("15y") for seed in range(3)]
        results = [run.scenario.studies["rebellion"].measure(run, run) for run in runs]
        return {key: fmean(each[key] for each in results) for key in ("beta", "gap_before")}

    whole, cut = measured(), measured(trade_makes_jobs=False)
    assert abs(whole["gap_before"]) < whole["beta"] / 2
    assert abs(cut["beta"]) < whole["beta"] / 2


def test_the_council_and_the_network_can_be_knocked_out():
    alone = ee.Simulation("canal", residents=270, council_rule="alone", talk=False).run("2y")
    assert {*alone.table("opinions")["stage"]} == {"ruling", "decision"}
    assert alone.metrics["remarks_heard"] == 0
    assert alone.metrics["taxes"] > 0


@pytest.mark.slow
def test_states_form_where_the_river_left_unless_rain_is_enough():
    sim = ee.Simulation("governance")
    assert sim.metrics["states"] == 0
    found = governance.estimates(sim.run("12y"), sim)
    assert abs(found["gap_before"]) < 0.1 < found["state_if_left"]
    assert found["canal_if_left"] > 0 > found["state_if_closer"]
    assert found["state_if_left_and_dense"] > found["state_if_left_and_sparse"]
    for knock_out in ({"dry_yield": 1}, {"river_shifts": False}):
        other = ee.Simulation("governance", **knock_out).run("12y")
        assert governance.estimates(other, other)["state_if_left"] == pytest.approx(0)


def test_common_knowledge_silences_a_broadcast_only_through_shame():
    def talks(**params):
        sim = ee.Simulation("information", delivery="broadcast", **params).run("3d")
        return sim.metrics["conversations"]

    assert talks(common_knowledge=True) < talks(common_knowledge=True, image_weight=0)
    assert talks(common_knowledge=True, image_weight=0) >= talks(image_weight=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("canal:counterfactuals", ["--set", "residents=270", "--until", "8y"]),
        ("canal:ablation", ["--set", "residents=270", "--until", "8y"]),
        ("information:delivery", ["--set", "villages=2"]),
    ],
)
def test_studies_run_by_one_command(cli, name, params):
    done = cli("study", name, "--seeds", 2, "--out", "s", *params, "--json")
    assert done["replications"] == {"used": 2}
