"""Print how many requests are refused when a provider allows 50 a minute.

Usage: python benchmarks/limits.py

A town runs against two mocks on loopback at once, each with its own kind of limit, in real time:
about five minutes. The status is 1 if either refuses 10% of the requests or more.
"""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import econevents as ee

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import providers
from scripted import Server


def refused_share(kind):
    limit, lock = providers.LIMITS[kind](50, 60), threading.Lock()

    def fault(_):
        with lock:
            return None if (headers := limit(time.monotonic())) is None else (429, headers)

    with Server() as server:
        server.fault, server.latency_s, start = fault, 1, time.monotonic()
        town = {"map": "generated", "residents": 80, "memory": False, "max_turns": 1}
        ee.Simulation("town", model="openai/scripted", llm=server.llm(), **town).run("10h")
    sent, answered, minutes = (
        len(server.requests),
        len(server.answered),
        (time.monotonic() - start) / 60,
    )
    print(
        f"{kind}: {sent - answered} of {sent} refused; {answered} answered in {minutes:.1f} minutes"
    )
    return 1 - answered / sent


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        sys.exit(max(pool.map(refused_share, providers.LIMITS)) >= 0.1)
