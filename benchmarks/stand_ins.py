"""Print the time that a stand-in takes to drive 10,000 households of `local`, over that of rules.

Usage: python benchmarks/stand_ins.py

Its answers are the tests' scripted server's, which are no finding. The status is 1 above twice.
"""

import logging
import statistics
import sys
import tempfile
import time
from pathlib import Path

import econevents as ee
from econevents.studies import distil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted import Server

TOWN = {"map": "generated", "resolution": "daily"}
logging.disable()


def seconds(**settings):
    """Of the processor, for four weeks with every table, after the build."""
    run = ee.Simulation("local", household_count=10_000, scale=1, **TOWN, **settings)
    start = time.process_time()
    run.run("4w")
    return time.process_time() - start, run.metrics.get("unfamiliar_situations")


if __name__ == "__main__":
    with Server() as server, tempfile.TemporaryDirectory() as folder:
        settings = TOWN | {"household_count": 1000, "scale": 1, "calls": 2000, "seeds": 1}
        stand_in = distil("local", "openai/scripted", out=folder, llm=server.llm(), **settings)
    turns = [(seconds()[0], *seconds(stand_in=stand_in)) for _ in range(3)]
    ratio = statistics.median(ours / rules for rules, ours, _ in turns)
    print(f"From {len(server.requests):,} calls: {ratio:.2f} times the rules' {turns[0][0]:.1f} s")
    print(f"Unfamiliar situations: {turns[0][2]:.1%}")
    sys.exit(ratio > 2)
