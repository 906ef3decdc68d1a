"""Providers' ordinary replies and errors, each in its own format, from a mock on loopback."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import providers
import pytest
from scripted import Handler

import econevents as ee
from econevents.minds import Minds, Thinker
from econevents.minds.llm import client, pacing


class Voter(Thinker):
    def wake(self, world):
        world.part(Minds).think(self)


@dataclass
class Note:
    text: str
    weight: float = 1


class Poll(ee.Part):
    voters: int = ee.param(1)
    heard: list = []

    def build(self, world):
        for _ in range(self.voters):
            world.add(Voter())

    @ee.action
    def vote(
        self, voter: Voter, values: dict[str, float], at: tuple[int, str], note: Note | None = None
    ):
        """Vote."""
        self.heard.append([values, at, note and note.weight])


POLL = ee.Scenario(Poll, Minds, max_turns=1, think_time="1s")
VOTE = {"values": {"tax": 0.5}, "at": [1, "a"]}


@pytest.fixture
def poll(server, monkeypatch):
    for provider in ("GEMINI", "GROQ", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_API_KEY", server.key)
    server.script = lambda request, luck: ("wait", {})

    def make(model="openai/scripted", llm=None, **params):
        return ee.Simulation(POLL, model=model, llm=llm or server.llm(), **params)

    return make


def test_thought_that_uses_up_the_reply_names_max_tokens(poll, server):
    server.raw = lambda number: providers.openai(None, "length", completion_tokens=300)
    with pytest.raises(ee.StoppedError, match=r"cut off at max_tokens=300.*lower reasoning_effort"):
        poll(voters=20, reasoning_effort="high").run("2h")
    assert server.requests[0]["reasoning_effort"] == "high"


@pytest.mark.parametrize("model", providers.QUOTAS)
def test_an_exhausted_quota_stops_at_once(poll, server, model):
    server.raw = lambda number: providers.QUOTAS[model]
    with pytest.raises(ee.StoppedError, match="quota or credit"):
        poll(model, voters=5).run("1h")
    assert len(server.requests) == 1


@pytest.mark.parametrize("model", providers.OVERFLOWS)
def test_an_overflow_is_not_taped_and_is_sent_again_once_mended(poll, server, model):
    server.raw = lambda number: providers.OVERFLOWS[model]
    sim = poll(model)
    with pytest.raises(ee.StoppedError, match="do not fit the context"):
        sim.run("1h")
    server.raw = lambda number: providers.anthropic() if "claude" in model else None
    assert sim.run("1h").table("decisions")["action"].tolist() == ["wait"]


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("groq/openai/gpt-oss-20b", providers.GROQ_BAD_CALL),
        ("groq/openai/gpt-oss-20b", providers.openai_error(400, "tool_use_failed", "No such tool")),
        ("gemini/gemini-3.5-flash-lite", providers.gemini("MALFORMED_FUNCTION_CALL")),
    ],
)
def test_a_malformed_call_is_an_invalid_reply_and_is_billed(poll, server, model, reply):
    server.raw, llm = lambda number: reply, server.llm()
    sim = poll(model, llm).run("1h")
    assert sim.table("decisions")["problem"].tolist() == ["The call was malformed."] * 2
    assert sim._folder.info.llm.cost_usd == llm.spent_usd > 0
    assert sim.verify(replay=True)


def test_geminis_delay_is_honoured(poll, server):
    limit = providers.gemini_limit("GenerateRequestsPerMinutePerProjectPerModel", "0.6s")
    server.raw = lambda number: limit if number == 1 else providers.gemini()
    poll("gemini/gemini-3.5-flash-lite").run("1h")
    assert server.times[1] - server.times[0] >= 0.6


def test_anthropics_cache_is_asked_for_and_priced(poll, server):
    usage = {"cache_read_input_tokens": 2000, "cache_creation_input_tokens": 500}
    server.raw = lambda number: providers.anthropic(**usage)
    sim = poll("anthropic/claude-haiku-4-5").run("1h")
    assert server.requests[0]["system"][0]["cache_control"] == {"type": "ephemeral"}
    # A dollar a million, a tenth of that to read, a quarter more to write, and five for the reply.
    assert sim._folder.info.llm.cost_usd == pytest.approx((100 + 200 + 625 + 50) / 1e6)


def test_openais_cached_tokens_are_cheaper(poll, server):
    server.raw = lambda number: providers.openai("", prompt_tokens_details={"cached_tokens": 800})
    price = client.litellm().model_cost["gpt-5.4-mini"]
    cost = 200 * price["input_cost_per_token"] + 800 * price["cache_read_input_token_cost"]
    usage = poll("openai/gpt-5.4-mini", repairs=0).run("1h")._folder.info.llm
    assert usage.cost_usd == pytest.approx(cost + 10 * price["output_cost_per_token"])


@pytest.mark.parametrize("usage", [{"prompt_tokens": -5}, {"completion_tokens": -10_000}])
def test_negative_usage_is_charged_at_its_dearest(poll, server, usage):
    server.raw, llm = lambda number: providers.openai("", **usage), server.llm(price=(1, 1))
    used = poll(llm=llm, repairs=0).run("1h")._folder.info.llm
    assert used.completion_tokens == 300
    assert llm.spent_usd == (used.prompt_tokens + 300) / 1e6


def test_a_reply_that_trickles_in_times_out(poll, server, monkeypatch):
    usual, released = Handler.end_headers, threading.Event()

    def trickle(self):
        usual(self)
        while len(server.requests) == 1 and not released.wait(0.05):
            self.wfile.write(b" ")

    monkeypatch.setattr(Handler, "end_headers", trickle)
    try:
        assert len(poll(llm=server.llm(timeout_s=2)).run("1h").table("decisions")) == 1
    finally:
        released.set()
    assert len(server.requests) == 2


def test_a_setting_that_is_dropped_is_said_and_recorded(poll, server, caplog):
    client._dropped.cache_clear()
    sim = poll("openai/o3", out="run").run("1h")
    assert "temperature" not in server.requests[0]
    assert "takes no temperature=0.7" in caplog.text
    assert json.loads(Path("run/run.json").read_text())["llm"]["dropped"] == ["temperature"]
    assert "took no temperature" in sim.report().read_text("utf-8")
    assert sim.verify(replay=True)
    assert poll().run("1h")._folder.info.llm.dropped == []


def schemas(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for each in inner + [schema[key] for key in ["items"] if key in schema]:
        yield from schemas(each)


@pytest.mark.parametrize("form", ["tools", "json"])
def test_schemas_are_ones_that_providers_take_and_can_fill(poll, server, form):
    pairs = {"values": [{"key": "tax", "value": 0.5}], "note": {"text": "a", "weight": None}}
    server.script = lambda request, luck: ("vote", VOTE | pairs)
    sim = poll(reply_format=form).run("1h")
    assert sim.world.part(Poll).heard == [[{"tax": 0.5}, (1, "a"), 1]]
    sent = server.requests[0]
    bound = sent.get("response_format", {}).get("json_schema")
    for each in schemas(bound["schema"] if bound else sent["tools"][0]["function"]["parameters"]):
        assert "prefixItems" not in each
        assert {"type", "anyOf"} & each.keys()
        assert each.get("type") != "array" or each["items"]
        if each.get("type") == "object" and bound:
            assert (each["required"], each["additionalProperties"]) == (
                [*each["properties"]],
                False,
            )
    assert not bound or bound["strict"]


CALL = json.dumps({"name": "vote", "arguments": VOTE})


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"[{CALL}]",
        f"Here it is:\n```json\n{CALL}\n```",
        f'```\n{{"action": {CALL}}}\n```',
        f"<think>Perhaps {{}}</think>\n<tool_call>{CALL}</tool_call>",
        json.dumps({"type": "function", "function": {"name": "vote", "parameters": VOTE}}),
    ],
)
def test_a_call_that_is_written_as_text_counts(poll, server, text):
    server.script = lambda request, luck: text
    assert poll().run("1h").table("decisions")["action"].tolist() == ["vote"]


@pytest.mark.parametrize("kind", providers.LIMITS)
@pytest.mark.slow
def test_threads_share_one_limit_and_few_are_refused(server, monkeypatch, kind):
    """Fifty a minute, where a minute lasts two seconds. benchmarks/limits.py takes real ones."""
    minute_s = 2
    monkeypatch.setattr(pacing, "WINDOW_S", minute_s)
    monkeypatch.setattr(client, "FIRST_WAIT_S", minute_s / 60)
    limit, refused, lock = providers.LIMITS[kind](50, minute_s), [], threading.Lock()

    class LimitError(client.litellm().RateLimitError):
        def __init__(self, headers):
            super().__init__("Slow down", "openai", "m")
            self.litellm_response_headers = headers

    def provider(**_):
        with lock:
            if (headers := limit(time.monotonic())) is not None:
                refused.append(headers)
                raise LimitError(headers)

    def send(_):
        return client._send(llm, provider, {"model": "openai/m"}, str, threading.Event())

    llm = server.llm()
    with ThreadPoolExecutor(32) as pool:
        assert len([*pool.map(send, range(200))]) == 200
    assert 0 < len(refused) < 0.1 * llm.calls


@pytest.mark.parametrize(("gap_s", "idle_s"), [(0, 600), (19, 0)])
def test_a_stray_refusal_in_a_quiet_spell_does_not_slow_what_follows(monkeypatch, gap_s, idle_s):
    clock, pace = SimpleNamespace(now=0), pacing.Pace()
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def send(after_s=0, wait_s=None):
        clock.now = max(clock.now + after_s, pace._next)
        with pace.turn(threading.Event()) as turn:
            turn.wait_s, turn.answered = wait_s, wait_s is None

    for _ in range(5):
        send(gap_s)
    send(idle_s, wait_s=20)
    start = clock.now
    for _ in range(300):
        send()
    assert clock.now - start < 15 * 60
