"""A reply past the limit."""

import pytest

from econevents.minds.llm import client
from econevents.runs.tape import Tape


@pytest.mark.parametrize(
    "reply",
    [("wait", "{}" + " " * 300), '{"action": {"name": "wait"}}' + " " * 300],
    ids=["call", "text"],
)
def test_an_overlong_reply_is_invalid_and_replays(reply, town, server, monkeypatch):
    monkeypatch.setattr(client, "LONGEST_REPLY", 200)
    server.script = lambda request, luck: reply
    sim = town(llm_agents=1, owner_share=0, out="run").run("9h")
    assert sim.metrics["failed_decisions"] == 1
    taped = Tape(sim._folder.path).get(sim.table("decisions")["key"][0]).reply
    assert "over the limit of 200" in taped
    assert len(taped) < 100
    calls = len(server.requests)
    assert sim.verify(replay=True)
    assert len(server.requests) == calls
