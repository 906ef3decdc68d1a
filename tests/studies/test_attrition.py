"""Agents and readings that only one arm has make no effect, and are counted."""

import re

import pandas as pd
import pytest

import econevents as ee
from econevents.analysis.contrasts import estimate
from econevents.analysis.groups import COUNTS


@pytest.fixture(scope="module")
def market(examples):
    return ee.Simulation(examples / "closures.py").run("1h")


@pytest.fixture(scope="module")
def study(examples, tmp_path_factory):
    return ee.run_study(examples / "closures.py", "exits", out=tmp_path_factory.mktemp("exits"))


def text_of(html):
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def test_closing_small_firms_changes_no_firms_output(market):
    effect = ee.effect(market, do=["close(35)", "admit()"], until="3h", futures=3)
    row = effect.by("kind").loc["output", "firm"]
    assert [*row[["control", "treated", "estimate", "p"]]] == [50, 50, 0, 1]
    assert [*row[COUNTS]] == [*effect.attrition().loc["output"]] == [3, 4, 0, 3, 0, 1]
    sizes = effect.by("size").loc["output"]
    assert [*sizes["n"]] == [0, 0, 0, 3, 3, 3]
    assert [*sizes["exits_treated"]] == [1, 1, 1, 0, 0, 0]
    for shown in (repr(effect), effect._repr_html_()):
        assert "Exits: 0 in control, 3 in treated. Entries: 0 and 1." in shown
    assert "Left out: 3" in effect.plot_by("size").axes[0].texts[0].get_text()


def test_an_outcome_that_is_none_in_one_arm_is_not_compared(market):
    row = ee.effect(market, do="silence()", until="2h", futures=2).by("kind").iloc[0]
    assert [*row[["control", "treated", "estimate", "unmatched"]]] == [30, 30, 0, 1]


def test_agents_who_leave_both_arms_are_counted(examples):
    planned = ee.Simulation(examples / "closures.py", do="close(15)@90m").run("1h")
    counts = ee.effect(planned, do="fee=1", until="2h", futures=2).attrition()
    assert [*counts.loc["output"]] == [5, 0, 1, 1, 0, 0]


def test_both_means_are_over_the_futures_that_have_both(market):
    effect = ee.effect(market, do="fee=1", until="2h", futures=8)
    row = effect.table().loc["sold"]
    assert 1 < row["n"] == 8 - row["unpaired"] < 8
    assert row["control"] == row["treated"]
    assert f"sold (n = {row['n']})" in effect._repr_html_()


def test_futures_are_paired_before_a_seeds_are_averaged():
    rows = [
        (arm, "x", "all", 0, 10.0 * future + seed, seed, future)
        for seed in range(3)
        for arm, future in (("a", 0), ("a", 1), ("b", 1))
    ]
    readings = pd.DataFrame(
        rows, columns=["arm", "metric", "group", "time", "value", "seed", "future"]
    )
    row = estimate(readings, {"c": {"b": 1, "a": -1}}).iloc[0]
    assert [*row[["control", "treated", "estimate", "n", "unpaired"]]] == [11, 11, 0, 3, 3]


@pytest.mark.slow
def test_each_contrast_of_a_study_has_the_agents_of_its_own_arms(study, caplog):
    table = pd.read_csv(study.path / "effects.csv").query("metric == 'output' and group == 'all'")
    table = table.set_index("contrast")
    assert [*table.loc["close vs none", ["estimate", *COUNTS]]] == [0, 3, 4, 0, 3, 0, 1]
    assert [*table.loc["fee vs none", ["estimate", *COUNTS]]] == [3.5, 6, 0, 0, 0, 0, 0]

    def means(contrast):
        rows = study.readings(contrast).query("metric == 'output' and group == 'all'")
        return rows.groupby("arm")["value"].mean().to_dict()

    assert means("fee vs none") == {"none": 35, "fee": 38.5}
    assert not caplog.text
    assert means(None) == {"none": 50, "close": 50, "fee": 55}
    assert "leave out agents" in caplog.text


def test_an_agent_without_a_twin_has_no_effect_of_its_own(study):
    own = study.agent_effects("close").query("seed == 0")
    assert [*own["output"].dropna()] == [0, 0, 0]
    assert own["only_in"].value_counts().to_dict() == {"none": 3, "close": 1}


@pytest.mark.slow
def test_a_study_shows_attrition_groups_and_each_n(study, examples, cli):
    report = text_of((study.path / "report.html").read_text(encoding="utf-8"))
    assert "Entries, treated Output 3 4 0 3 0 1" in report
    assert re.search(r"Sold at the end 0 tied 1 tied [^A-Z]* 2 Output", report)
    assert "fee vs none sold 0 tied 1 1.000 2" in text_of(study._repr_html_())
    words = ["study", f"{examples / 'closures.py'}:exits", "--out", study.path]
    shown = cli(*words)
    assert "Exits: 0 in control, 3 in treated" in shown
    assert re.search(r"fee vs none +output +size=60 +6 ", shown)
    assert {"all", "size=60"} < {row["group"] for row in cli(*words, "--json")["effects"]}


def test_a_quadratics_terms_are_adjusted_together(study):
    terms = study.effects().query("metric in ['a', 'b']")
    assert terms["p_adjusted"].count() == 6
    assert terms["p_adjusted"].min() == pytest.approx(6 * terms["p"].min())


def test_a_forks_report_counts_exits_and_entries(market):
    fork = market.fork().run("2h").fork("1h", do=["close(35)", "admit()"]).run()
    report = text_of(fork.report("fork.html").read_text(encoding="utf-8"))
    assert "Same Output 0 0 0 3" in report
    assert "Entries, this run Output 4 0 3 0 1" in report
