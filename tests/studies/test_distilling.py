"""A stand-in is fitted to a scripted model, whose rule spends 30% of a grant at once."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scripted import Server

import econevents as ee
from econevents.analysis.imitating import imitation
from econevents.minds.llm.situations import Situation
from econevents.studies import StudyResult, distil

MODEL = "openai/scripted"
PANTRY = Path(__file__).parents[1] / "examples" / "pantry.py"
GRANT = "grant(400)@6d"
SAID = "stand-in for openai/scripted"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("distilled") / "stand-in"
    with Server() as server:
        distil(PANTRY, MODEL, out=out, do=GRANT, until="3w", calls=200, llm=server.llm())
        assert len(server.requests) == 200
    return out


def words(server, *more):
    return ["distil", PANTRY, "--model", MODEL, "--api-base", server.url, "--until", "3w", *more]


def test_it_keeps_the_mean_and_the_spread_on_held_out_answers(folder):
    tests = ee.minds.StandIn.load(folder, {}).tests().set_index("answer")
    spending = tests.loc["spending"]
    assert spending["stand_in_mean"] == pytest.approx(spending["model_mean"], abs=0.01)
    assert spending["stand_in_sd"] == pytest.approx(spending["model_sd"], rel=0.1)
    assert spending["explained"] > 0.6
    assert spending["inside_80"] == pytest.approx(0.8, abs=0.08)
    assert [*tests.loc["work_days", ["stand_in_mean", "stand_in_sd"]]] == [5, 0]
    assert "On held-out answers" in (folder / "report.html").read_text()


def test_it_recovers_the_rules_effect_and_every_result_says_who_made_it(folder, cli):
    command = ["effect", PANTRY, "--set", f"stand_in={folder}", "--do", GRANT, "--until", "2w"]
    said = cli(*command, "--draws", 8, "--metric", "spent", "--out", "study")
    table = pd.read_csv("study/effects.csv")
    spent = table.query("metric == 'spent' and contrast.str.contains(' vs ')").iloc[-1]
    assert spent["range_low"] < 0.3 * 400 * 40 < spent["range_high"]
    assert spent["estimate"] == pytest.approx(0.3 * 400 * 40, rel=0.1)
    assert spent["sd_assumptions"] > 0
    assert StudyResult("study").assumptions().empty
    run = next(Path("study").glob("runs/*/*/2-*"))
    cli("report", run)
    shown = [said, *table["caveat"], StudyResult("study")._repr_html_()]
    shown += [(each / "report.html").read_text() for each in (Path("study"), run)]
    shown += [cli("compare", run, run), cli("fork", run, "--at", "1d", "--out", "fork")]
    assert all(SAID in text for text in shown)
    assert "stand-in" in StudyResult("study").plot().get_suptitle()


def test_a_run_keeps_it_replays_and_shares_its_luck(folder, cli):
    shutil.copytree(folder, "mine")
    assert SAID in cli("run", PANTRY, "--set", "stand_in=mine", "--until", "3w", "--out", "run")
    shutil.rmtree("mine")
    cli("verify", "run", "--replay")
    run = ee.Simulation.open("run")
    assert not Path("run/tape.sqlite").exists()
    assert run.table("decisions")["arguments"].nunique() > 100
    assert run.fork("1w10m", do="max_turns=2").run().digest == run.digest
    effect = ee.effect(run.fork("1w"), do="grant(0)", until="2w", futures=2)
    assert effect.table()["estimate"]["spent"] == 0
    assert all(
        each["caveat"].str.contains(SAID).all() for each in (effect.table(), effect.over_time())
    )
    assert SAID in repr(effect)
    assert SAID in effect._repr_html_()


def test_it_counts_what_it_has_not_seen_and_can_be_refined_on_that(folder, server, cli):
    def unfamiliar(stand_in, do):
        run = ee.Simulation(PANTRY, stand_in=stand_in, do=do).run("2w")
        return run.metrics["unfamiliar_situations"], {*run.table("decisions")["problem"].dropna()}

    news = "news('A flood')@6d"
    assert unfamiliar(folder, GRANT)[0] < 0.05
    share, problems = unfamiliar(folder, news)
    assert (share, problems) == (1 / 3, {"Outside what the stand-in saw: news: A flood"})
    assert unfamiliar(folder, "grant(5000)@6d")[0] > 0.3
    said = cli(
        *words(server, "--do", news, "--refine", folder, "--calls", 50, "--out", "b", "--json")
    )
    assert (said["calls"], said["asked"]) == (50, 250)
    assert unfamiliar("b", news)[0] < 0.05


def test_after_a_cap_it_resumes_to_the_same_bytes_and_buys_nothing_twice(folder, server, cli):
    command = words(server, "--do", GRANT, "--calls", 200, "--out", "again")
    assert "to resume" in cli(*command, "--max-calls", 130, status=1)
    assert "another distillation" in cli(*command, "--seeds", 3, status=2)
    cli(*command)
    assert len(server.requests) == 200
    assert Path("again/stand-in.json").read_bytes() == (folder / "stand-in.json").read_bytes()


def test_a_dry_run_and_a_wrong_key_leave_nothing(server, cli):
    command = words(server, "--calls", 50, "--out", "a")
    assert cli(*command, "--dry-run", "--json")["calls"] == [50, 50]
    server.fault = lambda _: 401
    cli(*command, status=2)
    assert not Path("a").exists()


def test_a_model_whose_answers_are_invalid_gets_no_stand_in(server, cli):
    server.script = lambda *_: "I would rather not."
    assert "25 of 25 answers are invalid" in cli(
        *words(server, "--calls", 50, "--out", "a"), status=1
    )
    assert not Path("a/stand-in.json").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"persona": False}, "has learnt no budget plan"),
        ({"temperature": 0}, "has learnt no budget plan"),
        ({"wordings": {"a": {"household": "farm"}}, "wording": "a"}, "has learnt no budget plan"),
        ({"model": MODEL}, "one of the two"),
    ],
)
def test_it_never_answers_a_question_that_it_was_not_asked(folder, settings, message):
    with pytest.raises(ee.InputError, match=message):
        ee.Simulation(PANTRY, stand_in=folder, **settings).run("2d")


def situation(**facts):
    limits = {"spending": (0, 10_000), "work_days": (0, 6)}
    return Situation("a", "", {}, facts, limits, ("income", "spending"), facts.get("usual", 100))


def test_an_effect_on_an_answer_that_sits_at_its_limits_is_kept():
    random = np.random.default_rng(0)
    told, calm = situation(news=["Flood"]), situation()
    answered = [
        (each, {"spending": 1, "work_days": 6 * (n >= quitting)})
        for each, quitting in ((told, 90), (calm, 30))
        for n in range(300)
    ]
    fitted, chances = imitation(answered, 0), random.random((20_000, 3))
    means = [fitted.plans(each, chances)[:, 1].mean() for each in (told, calm)]
    assert means == pytest.approx([4.2, 5.4], abs=0.05)


def test_rounding_is_no_slope_and_no_slope_is_followed_far():
    random = np.random.default_rng(0)
    answered = [
        (situation(income=round(usual), usual=usual), {"spending": usual * share, "work_days": 6})
        for usual, share in zip(
            random.uniform(300, 400, 30), random.normal(0.9, 0.1, 30), strict=True
        )
    ]
    plans = imitation(answered, 0).plans(situation(income=0, usual=350), random.random((500, 3)))
    assert plans[:, 0].mean() == pytest.approx(0.9 * 350, rel=0.1)


def test_a_damaged_file_is_refused(folder):
    contents = json.loads((folder / "stand-in.json").read_bytes())
    next(iter(contents["kinds"].values()))["terms"]["lows"].pop()
    for text in (json.dumps(contents), json.dumps(contents | {"format": 2}), "{", ""):
        Path("bad.json").write_text(text)
        with pytest.raises(ee.InputError, match="is no stand-in"):
            ee.Simulation(PANTRY, stand_in="bad.json")


@pytest.mark.slow
def test_it_drives_a_town_on_workers_and_the_study_replays(server, cli):
    town = ["pokhara", "--map", "generated", "--set", "residents=30", "--set", "llm_owners=20"]
    town += ["--do", "grant(5000, 10)@1d", "--until", "8d"]
    cli("distil", *town, "--model", MODEL, "--api-base", server.url, "--calls", 120, "--out", "a")
    cli("effect", *town, "--set", "stand_in=a", "--draws", 2, "--workers", 2, "--out", "study")
    cli("verify", "study", "--replay")
    run = ee.Simulation.open(next(Path("study").glob("runs/*/*/2-*")))
    assert {*run.table("decisions")["action"]} == {"budget", "terms"}
