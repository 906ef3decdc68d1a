"""Caps are hard, and failures are never hidden."""

import json
import time
from pathlib import Path

import pytest

import econevents as ee
from econevents.minds.llm import client

RUN = ["--until", "11h", "--out", "run"]


@pytest.mark.slow
def test_a_cap_on_calls_stops_the_run_and_resume_continues_it(town, words, server, cli):
    whole = town().run("11h")
    server.requests.clear()
    server.latency_s = 0.02
    assert "cap of 8 calls" in cli("run", *words, *RUN, "--max-calls", 8, status=1)
    assert len(server.requests) == 8
    stopped = json.loads(Path("run/run.json").read_text())
    assert (stopped["status"], stopped["llm"]["calls"]) == ("stopped", 8)
    assert stopped["time"] >= 6 * ee.HOUR
    cli("verify", "run", "--replay")
    cli("resume", "run", "--api-base", server.url, status=1)
    assert len(server.requests) == 16, "it keeps its cap"
    done = cli("resume", "run", "--api-base", server.url, "--max-calls", 1000, "--json")
    assert done["digest"] == whole.digest
    assert done["llm"]["calls"] == len(server.requests) == len(whole.table("decisions"))


def test_a_budget_is_never_passed_and_costs_add_up(town, server):
    server.latency_s = 0.02
    llm = server.llm(budget_usd=0.1, price=(2, 10))
    sim = town(llm=llm, llm_agents=12)
    with pytest.raises(ee.StoppedError, match=r"of the \$0.1 budget"):
        sim.run("1d")
    billed = sum(2 * (len(json.dumps(request)) // 4) + 10 * 9 for request in server.answered) / 1e6
    assert 0.07 < billed <= 0.1
    assert sim._folder.info.llm.cost_usd == llm.spent_usd == billed
    assert sim.verify()


def test_an_unknown_price_is_never_taken_as_free(words, server, cli):
    assert "price of openai/scripted is unknown" in cli(
        "run", *words, *RUN, "--budget-usd", 1, status=2
    )
    assert not server.requests
    assert cli("run", *words, *RUN, "--json")["llm"]["cost_usd"] is None


def test_a_known_model_is_priced_from_litellms_list(town):
    usage = town(model="openai/gpt-4o-mini").run("8h")._folder.info.llm
    listed = client.litellm().model_cost["gpt-4o-mini"]
    prompt, completion = listed["input_cost_per_token"], listed["output_cost_per_token"]
    assert usage.cost_usd == pytest.approx(
        usage.prompt_tokens * prompt + usage.completion_tokens * completion
    )


def test_a_reply_without_usage_is_charged_at_its_dearest(town, server):
    server.usage = False
    usage = town().run("8h")._folder.info.llm
    assert usage.completion_tokens == 300 * usage.calls > 0


def test_a_dry_run_spends_and_writes_nothing_and_brackets_the_truth(words, server, cli):
    estimate = cli("run", *words, *RUN, "--dry-run", "--price", "1,2", "--json")
    assert not server.requests
    assert not Path("run").exists()
    real = cli("run", *words, *RUN, "--price", "1,2", "--json")["llm"]
    for name in ("calls", "cost_usd"):
        assert estimate[name][0] < real[name] < estimate[name][1]


def test_deciding_less_often_leaves_the_routine_to_rules(town):
    sim = town(decide_every="12h", max_turns=1).run("23h")
    calls, actions = sim.table("decisions"), sim.table("actions")
    assert calls.query("agent.str.startswith('resident')").groupby("agent").size().max() == 2
    assert (actions.query("agent in @calls.agent")["action"] == "work_shift").any()


def test_a_wrong_key_fails_on_one_real_request_and_shows_no_key(words, server, cli):
    server.fault = lambda number: 401
    said = cli("run", *words, *RUN, status=2)
    assert "refused (401)" in said
    assert server.key not in said
    assert len(server.requests) == 1
    assert server.requests[0]["tools"]
    assert not Path("run").exists()


@pytest.mark.slow
def test_a_lasting_outage_stops_the_run_resumably_and_leaves_no_key(town, words, server, cli):
    server.script = lambda request, luck: ("remember", {"text": f"The key is {server.key}"})
    whole = town(max_turns=1).run("11h")
    server.requests.clear()
    server.fault = lambda number: 503 if number > 10 else None
    said = cli("run", *words, "--set", "max_turns=1", *RUN, status=1)
    assert "is not answering (attempt 6)" in said
    assert len(server.requests) <= 10 + 6 * 7
    server.fault = lambda number: None
    assert cli("resume", "run", "--api-base", server.url, "--json")["digest"] == whole.digest
    cli("report", "run")
    files = [path.read_bytes() for path in Path("run").rglob("*") if path.is_file()]
    assert not any(server.key.encode() in data or server.url.encode() in data for data in files)
    assert server.key not in said + ee.Simulation.open("run").table("memories").to_csv()


def test_retry_after_is_honoured(town, server):
    server.fault = lambda number: (429, {"Retry-After": "1"}) if number == 1 else None
    town().run("7h30m")
    assert server.times[1] - server.times[0] >= 1


def test_a_timeout_is_tried_again(town, server):
    server.fault = lambda number: time.sleep(3) if number == 1 else None
    sim = town(llm=server.llm(timeout_s=1)).run("7h30m")
    assert len(server.requests) > len(sim.table("decisions")) > 0


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("I would rather go for a walk.", "chose no action"),
        (None, "chose no action"),
        (("deposit", '{"amount": '), "not JSON"),
        (("fly", {}), "no action of that name"),
        (("go", {"to": "business-1"}), "known to you"),
        (("give", {"to": "resident-12", "amount": 1}), "known to you"),
        (("deposit", {"amount": -5}), "greater than or equal to 0"),
        (("deposit", '{"amount": NaN}'), "finite"),
        (("deposit", "[1]"), "Bad arguments"),
        (("remember", '{"text": "\\ud800"}'), "Bad arguments"),
        (("eat", {"payer": "resident-2"}), "Extra inputs"),
    ],
    ids=str,
)
def test_an_invalid_reply_is_repaired_once_and_then_logged(reply, problem, town, server):
    server.script = lambda request, luck: reply
    sim = town(llm_agents=1, owner_share=0).run("9h")
    calls = sim.table("decisions")
    assert [*calls["attempt"][:2]] == [1, 2]
    assert calls["problem"].str.contains(problem).all()
    assert problem in server.situation(server.requests[1])["problem_with_your_last_reply"]
    assert sim.metrics["failed_decisions"] == 1
    assert len(sim.table("actions").query("reason == 'invalid_reply'")) == len(calls) // 2
    assert sim._folder.info.llm.prompt_tokens == calls["prompt_tokens"].sum()


def test_a_repair_can_succeed(town, server):
    server.script = lambda request, luck: (
        ("eat", {}) if "problem" in str(request["messages"][1]) else "Hm."
    )
    sim = town(llm_agents=1, owner_share=0, max_turns=1).run("9h")
    assert sim.metrics["failed_decisions"] == 0
    assert "eat" in {*sim.table("decisions")["action"]}


@pytest.mark.slow
def test_too_many_failed_decisions_stop_the_run(words, server, cli):
    server.script = lambda request, luck: "Hm."
    assert "20 of 20 decisions have failed" in cli(
        "run", *words, "--until", "13h", "--out", "run", status=1
    )
    cli("resume", "run", "--api-base", server.url, "--max-failed-share", 1)
    cli("report", "run")
    assert "100.0% of decisions failed" in Path("run/report.html").read_text(encoding="utf-8")


def test_a_price_for_ones_own_server_never_covers_a_listed_model(town, server):
    sim = town(llm=server.llm(price=(0, 0), budget_usd=0.001)).run("8h")
    with pytest.raises(ee.StoppedError, match="budget"):
        sim.fork(do="model='openai/gpt-4o'").run("1d")
    assert {request["model"] for request in server.requests} == {"scripted"}


def test_a_run_on_ones_own_server_buys_nothing_without_it(words, cli):
    cli("run", *words, "--until", "7h", "--out", "run")
    again = ["--until", "1d", "--model", "openai/scripted"]
    assert "give --api-base again" in cli("resume", "run", *again, status=1)


def test_a_content_filter_fails_one_decision_and_not_the_run(town, server, monkeypatch):
    litellm, real = client.litellm(), client.litellm().completion

    def filtered(**request):
        if '"you":"resident-1"' in request["messages"][1]["content"]:
            raise litellm.ContentPolicyViolationError("No.", request["model"], "openai")
        return real(**request)

    monkeypatch.setattr(litellm, "completion", filtered)
    sim = town().run("10h")
    assert {*sim.table("actions").query("reason == 'invalid_reply'")["agent"]} == {"resident-1"}
    assert sim.verify(replay=True)
