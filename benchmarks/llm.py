"""Print how LLM agents scale and what they cost, against the tests' scripted server.

Usage: python benchmarks/llm.py [LAKESIDE.osm]
The server's choices are a script, so only time, tokens and reuse mean anything here.
"""

import json
import sys
from pathlib import Path
from statistics import mean
from time import perf_counter, sleep

from ratios import show

import econevents as ee
from econevents.minds.llm.estimating import prompt_tokens

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted import Server

LATENCY_S = 0.5


def concurrency(town: ee.Simulation, server: Server) -> None:
    server.fault = lambda number: sleep(LATENCY_S)
    before, began = len(server.requests), perf_counter()
    town.run("13h")
    took, calls = perf_counter() - began, len(server.requests) - before
    server.fault = lambda number: None
    # Serial calls can take no less than their latencies added up.
    detail = f"{calls} calls in {took:.1f} s, {calls * LATENCY_S / took:.1f} times as fast"
    show("100 LLM residents by day / serial calls", took / (calls * LATENCY_S), 1 / 8, detail)


def tokens(server: Server) -> None:
    chats = [request for request in server.requests if "messages" in request]
    decisions = [r for r in chats if "wallet" in server.situation(r) and len(r["tools"]) > 1]
    size = mean(map(prompt_tokens, decisions[::10]))
    schemas = prompt_tokens({"messages": [], "tools": decisions[0]["tools"]})
    detail = f"{size:,.0f} tokens, {schemas:,} of them for {len(decisions[0]['tools'])} tools"
    show("a resident's prompt / the paper's 8,800 tokens", size / 8800, 0.25, detail)


def reuse(town: ee.Simulation) -> None:
    fork = town.fork("1d", do="grant(5000, 1)").run()
    used = (fork.table("decisions")["time"] >= ee.DAY).sum()
    bought = json.loads((fork.path / "run.json").read_text())["llm"]["calls"]
    print(f"a fork with one grant reuses {1 - bought / used:.1%} of its next day's {used:,} calls")


if __name__ == "__main__":
    with Server() as scripted:
        scripted.repeatable = False
        source = sys.argv[1] if len(sys.argv) > 1 else "generated:1000"
        sim = ee.Simulation("pokhara", map=source, model="openai/scripted", llm=scripted.llm())
        concurrency(sim.run("9h"), scripted)
        sim.run("2d")
        tokens(scripted)
        reuse(sim)
