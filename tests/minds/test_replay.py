"""The four promises hold for agents that a model drives."""

import asyncio
import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import econevents as ee
from econevents.minds import Minds
from econevents.minds.llm import embedding


@pytest.mark.slow
def test_concurrency_latency_and_faults_change_nothing(town, server):
    serial = town(llm=server.llm(concurrency=1), llm_agents=12).run("11h")
    assert server.most_in_flight == 1
    server.gather, server.latency_s = 4, 0.05
    limited = len(server.requests) + 40  # only one, since each slows all that follow
    server.fault = lambda n: 429 if n == limited else 500 * (n % 11 == 3)
    parallel = town(llm=server.llm(concurrency=32), llm_agents=12).run("11h")
    assert server.most_in_flight > 3
    assert len(server.requests) > max(limited, len(server.answered))
    assert len(server.answered) > 100
    assert parallel.digest == serial.digest
    assert parallel.table("decisions").equals(serial.table("decisions"))
    assert serial.table("transactions")["payer"].str.startswith("resident").any()


@pytest.mark.slow
def test_a_run_replays_with_the_server_and_the_embedding_model_gone(town, server, cli, monkeypatch):
    server.repeatable = False
    sim = town(out="run", llm_owners=1).run("1d9h")
    assert {"buy", "recall", "reflect", "set_price"} <= {*sim.table("decisions")["action"]}
    assert town().run("9h").digest != town().run("9h").digest
    server.shutdown()
    server.server_close()
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delattr(embedding, "embed")
    assert "LLM calls" in cli("verify", "run", "--replay")
    null = cli("fork", "run", "--at", "7h", "--out", "null", "--replay-only", "--json")
    assert null["digest"] == sim.digest
    # This server's replies differ from run to run, and so does which of the two is needed first.
    stopped = cli("resume", "run", "--until", "2d", "--replay-only", status=1)
    assert re.search("The tape lacks the (reply|embedding)", stopped)
    assert "give --api-base again" in cli("resume", "run", status=1)
    cli("verify", "run", "--replay")


@pytest.mark.slow
def test_a_null_fork_makes_no_call_and_a_grant_pays_for_what_it_changed(town, server):
    server.repeatable = False
    sim = town().run("12h")
    calls = len(server.requests)
    assert sim.fork("7h20m", do="temperature=0.7").run().digest == sim.digest
    assert len(server.requests) == calls
    granted = sim.fork("7h20m", do="grant(100, 4)").run()
    usage = granted._folder.info.llm
    assert (
        0
        < usage.calls
        == len(server.requests) - calls
        < len(granted.table("decisions").query("time > 26400"))
    )
    assert usage.inherited_calls == calls
    assert granted.verify(replay=True)


@pytest.mark.slow
def test_a_checkpoint_with_decisions_pending_restores_exactly(town, server, command):
    server.repeatable = False
    sim = town(out="run").run("8h10m7s")
    # Who is thinking depends on this server's replies, which depend on the order of the threads.
    while not sim.world.part(Minds).episodes and sim.time < 10 * ee.HOUR:
        sim.run(sim.time + 600)
    assert sim.world.part(Minds).episodes
    stopped, moment = sim.save("stopped"), sim.time
    sim.run("11h")
    assert sim.fork(moment).run().digest == sim.digest
    (stopped / "tape.sqlite").write_bytes(Path("run/tape.sqlite").read_bytes())
    assert command("resume", stopped, "--until", "11h", "--replay-only")["digest"] == sim.digest


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_after_a_kill_no_recorded_reply_is_bought_again(words, server, cli):
    server.repeatable, server.latency_s = False, 0.02
    line = [sys.executable, "-m", "econevents", "run", *words, "--until", "14h", "--out", "run"]
    with subprocess.Popen(line) as run:
        while run.poll() is None and len(server.answered) < 40:
            time.sleep(0.005)
        run.kill()
    time.sleep(0.2)
    with closing(sqlite3.connect("run/tape.sqlite")) as tape:
        taped = [
            json.loads(r)["messages"]
            for (r,) in tape.execute("SELECT request FROM calls WHERE kind='chat'")
        ]
    assert len(taped) > 25
    server.requests.clear()
    cli("resume", "run", "--api-base", server.url)
    assert server.requests
    assert not [request for request in server.requests if request["messages"] in taped]
    cli("verify", "run", "--replay")


@pytest.mark.slow
def test_a_null_effect_is_exactly_zero_and_is_paid_for_once(town, server):
    server.repeatable = False
    sim = town().run("8h")
    table = ee.effect(sim, do="vat=0.13", until="10h", futures=2).table()
    assert (table[["estimate", "low", "high"]] == 0).all(axis=None)
    calls = len(server.requests)
    ee.effect(sim, until="10h", futures=2)
    assert len(server.requests) == calls == sim._folder.info.llm.calls
    assert sim.verify()


def test_it_runs_inside_an_event_loop(town):
    async def cell():
        return town().run("8h")

    assert len(asyncio.run(cell()).table("decisions")) > 5


def test_the_model_can_be_swapped_or_turned_on_at_a_fork(server, words, cli):
    cli("run", *words[:-4], "--until", "9h", "--out", "rules")
    assert not server.requests
    cli("fork", "rules", "--at", "7h", *words[-4:], "--out", "first")
    cli("fork", "first", "--at", "8h", "--model", "openai/other", *words[-2:], "--out", "second")
    calls = ee.Simulation.open("second").table("decisions")
    assert calls.groupby(calls["observed"] >= 8 * ee.HOUR)["model"].unique().map(list).tolist() == [
        ["openai/scripted"],
        ["openai/other"],
    ]
    assert "fork it" in cli("resume", "first", "--model", "openai/other", status=2)


def test_verify_checks_that_the_calls_add_up(words, cli):
    cli("run", *words, "--until", "8h", "--out", "run")
    with closing(sqlite3.connect("run/tape.sqlite")) as tape, tape:
        tape.execute("UPDATE calls SET prompt_tokens = prompt_tokens + 1 WHERE rowid = 1")
    assert "FAIL LLM calls" in cli("verify", "run", status=1)
