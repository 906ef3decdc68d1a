"""The command, with a scripted server whose replies are no finding."""

import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from econevents.authoring import bubblewrap, drafting
from econevents.authoring.records import Check
from econevents.authoring.trials import Bench
from econevents.cli import app

QUESTION = "Do larger gifts move more money?"


@pytest.fixture
def words(server):
    return ["draft", QUESTION, "--model", "openai/x", "--api-base", server.url, "--out", "d"]


@pytest.fixture
def unattended(words):
    return [*words, "--yes", "--allow-unconfined", "--json"]


@pytest.fixture
def nothing_runs(monkeypatch):
    """For tests of the stages alone: every module passes, and the study finds nothing."""
    effects = (
        b"contrast,metric,group,time,estimate,low,high,p_adjusted,n\n"
        b"generous vs control,given,all,14400,1,-2,4,0.4,3\n"
    )
    monkeypatch.setattr(Bench, "trial", lambda *_: ([Check(name="it runs", ok=True)], b""))
    monkeypatch.setattr(drafting, "run_frozen_study", lambda *_: effects)


def say(server, *replies):
    server.script = lambda *_: replies[min(len(server.requests), len(replies)) - 1]


def prompts(server):
    return [request["messages"][-1]["content"] for request in server.requests]


def failed(revision):
    return [check["name"] for check in revision["checks"] if not check["ok"]]


@pytest.mark.slow
def test_a_module_is_mended_and_studied(cli, server, sample, unattended):
    broken = sample.code.replace("import econevents as ee", "import econevent as ee")
    unseeded = sample.code.replace('self.random("share").uniform()', "random.random()").replace(
        "import econevents", "import random\nimport econevents"
    )
    unseeded = unseeded.replace(
        "        friend =", "        print('PRINTED', share)\n        friend ="
    )
    modules = [broken, unseeded, sample.code]
    replies = [sample.reply(code, f"Reason {n}.") for n, code in enumerate(modules)]
    say(server, sample.design, *replies, "Gifts add up.")

    stopped = cli(*unattended, "--max-calls", 2, status=1)
    assert (stopped["status"], len(stopped["revisions"])) == ("stopped", 1)
    frozen = Path("d/plan.json").read_bytes()
    draft = cli(*unattended, "--max-calls", 3)
    assert len(server.requests) == draft["llm"]["calls"] == 5
    assert [failed(revision) for revision in draft["revisions"]] == [
        ["it imports"],
        ["replay is exact in a new process", "a null fork is zero"],
        [],
    ]
    assert Path("d/plan.json").read_bytes() == frozen
    assert "-import random" in Path("d/rounds/03/changes.diff").read_text()
    assert Path("d/rounds/03/reason.txt").read_text() == "Reason 2."
    assert "_scenario_scenario" not in sys.modules
    assert Path("d/result.txt").read_text().startswith(f"{QUESTION}\n\nEFFECT: 1 of 1")

    *loop, explaining = prompts(server)
    estimate = f"{draft['verdict']['findings'][0]['estimate']:+.4g}"
    assert estimate in explaining
    assert "No module named 'econevent'" in loop[2]
    assert "PRINTED 0." in Path("d/rounds/02/output.txt").read_text()
    for prompt in loop[1:]:
        assert not re.search(r"\d\.\d|higher", prompt)

    effects = pd.read_csv("d/study/effects.csv")
    cli("run", "d/scenario.py", "--until", "3h", "--out", "a")
    cli("fork", "a", "--at", "1h", "--do", "gift=3", "--out", "b")
    cli("study", "d/scenario.py:plan", "--out", "s")
    assert pd.read_csv("s/effects.csv").equals(effects)

    assert cli(*unattended)["status"] == "finished"
    assert len(server.requests) == 5
    assert not any(server.key.encode() in p.read_bytes() for p in Path("d").glob("*.*"))


def test_one_that_never_passes_fails_with_its_history(cli, server, sample, unattended):
    say(server, sample.design, sample.reply("def broken(:\n"), "I cannot.")
    assert len(cli(*unattended, "--rounds", 2, status=1)["revisions"]) == 2
    text = cli(*unattended[:-1], status=1)
    assert "No module was accepted by round 10, so the study was not run." in text
    assert "Round 1: failed (it imports)" in text
    assert "Round 10: failed (the reply holds a module)" in text
    assert "line 1: def broken(:" in prompts(server)[2]
    assert cli(*unattended, "--replay-only", status=1)["replayed"]
    assert len(server.requests) == 11
    assert not Path("d/scenario.py").exists()


def test_no_valid_design(cli, server, sample, unattended):
    say(server, "Hello.", sample.design.replace('"seeds": 3', '"seeds": 1'))
    assert "no valid design in 3 attempts" in cli(*unattended, status=1)["failure"]
    assert "plan.seeds" in prompts(server)[2]
    assert not Path("d/plan.json").exists()


@pytest.mark.usefixtures("nothing_runs")
def test_each_stage_waits_for_approval_and_takes_requests(cli, server, sample, words):
    module = sample.reply(sample.code)
    say(server, sample.design, sample.design, module, module, module, "A vast effect!", "Unclear.")

    def answer(*lines):
        typed = "".join(f"{line}\n" for line in lines)
        return CliRunner().invoke(app, words, input=typed, catch_exceptions=False)

    assert answer("More people", "n").exit_code == 1
    assert not Path("d/plan.json").exists()
    assert "waits for your approval of module 1" in answer("y").output
    done = answer("Add comments", "", "y", "Rename it", "y", "y", "Be sober", "yes")
    assert done.exit_code == 0
    asked = prompts(server)
    for number, request in (
        (1, "More people"),
        (3, "Add comments"),
        (4, "Rename it"),
        (6, "sober"),
    ):
        assert request in asked[number]
    assert json.loads(Path("d/draft.json").read_text())["revisions"][0]["checks"] == []
    assert done.stdout.index("NULL RESULT") < done.stdout.index("> Unclear.")
    assert "which this does not bear out" in done.stdout

    replay = ["draft", "--out", "d", "--replay-only", "--allow-unconfined"]
    assert "the same draft" in cli(*replay)
    Path("d/scenario.py").write_text("edited")
    assert "differs in: scenario.py" in cli(*replay, status=1)
    Path("d/tape.sqlite").unlink()
    assert "The tape lacks the reply for design 1" in cli(*replay, status=1)


@pytest.mark.usefixtures("nothing_runs")
def test_an_edited_plan_is_refused(cli, server, sample, unattended):
    say(server, sample.design)
    cli(*unattended, "--max-calls", 1, status=1)
    plan = Path("d/plan.json")
    plan.write_text(plan.read_text().replace("higher", "lower"))
    assert "has changed since it was frozen" in cli(*unattended, status=1)["failure"]


def test_without_bubblewrap_yes_needs_a_further_flag(cli, server, words, monkeypatch):
    monkeypatch.setattr(bubblewrap.shutil, "which", lambda _: None)
    said = cli(*words, "--yes", status=2)
    assert "NO: bubblewrap, as it is not installed" in said
    assert "--allow-unconfined" in said
    assert not server.requests
    assert not Path("d").exists()


@pytest.mark.usefixtures("nothing_runs")
def test_without_bubblewrap_so_does_a_resumed_study(cli, server, sample, words, monkeypatch):
    monkeypatch.setattr(bubblewrap.shutil, "which", lambda _: None)
    say(server, sample.design, sample.reply(sample.code))
    cli(*words, "--yes", "--allow-unconfined", "--max-calls", 2, status=1)
    assert "a resumed study" in cli(*words, status=2)


def test_an_example_is_not_shown_its_own_answer(cli, server, sample, words):
    say(server, sample.design)
    question = cli("draft", "--examples", "--json")["examples"]["herding"]
    cli("draft", question, *words[2:], "--yes", "--allow-unconfined", "--max-calls", 1, status=1)
    assert 'name="herding"' not in Path("d/reference.md").read_text()


def test_examples_and_a_dry_run(cli, server, words):
    examples = cli("draft", "--examples", "--json")["examples"]
    assert list(examples) == ["herding", "hysteresis", "bubble", "segregation"]
    estimate = cli(*words, "--dry-run", "--price", "1,2", "--json")
    assert estimate["calls"] == [3, 14]
    assert 0 < estimate["cost_usd"][0] < estimate["cost_usd"][1]
    assert not Path("d").exists()
    named = cli(
        "draft", "bubble", *words[2:], "--price", "1,2", "--budget-usd", 0, "--json", status=1
    )
    assert (named["question"], named["status"]) == (examples["bubble"], "stopped")
    assert not server.requests
    assert "another question" in cli(*words, status=2)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (["Why?", "--model", "m"], "--out"),
        (["Why?", "--out", "d"], "a question and a model"),
        (["herdng", "--model", "m", "--out", "d"], "'herding'"),
        (["Why?", "--model", "m", "--out", "d", "--rounds", 11], "1 to 10"),
        (["Why?", "--model", "m", "--out", "d", "--memory-mb", 5], "--memory-mb 5"),
        (["Why?", "--model", "m", "--out", ".."], "in use"),
        (["--out", "d", "--replay-only"], "no draft"),
    ],
)
def test_bad_input(cli, line, said):
    assert said in cli("draft", *line, status=2)
