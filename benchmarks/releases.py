"""Print each scenario's time beside another release's, and whether their digests agree.

Usage: python benchmarks/releases.py PYTHON [LAKESIDE.osm]
PYTHON is the interpreter of an environment where the other release is installed.
"""

import subprocess
import sys
from functools import partial

from ratios import race, show

SPANS = {
    "exchange": "200d",
    "town": "4w",
    "pokhara": "2w",
    "attention": "2w",
    "macro": "50y",
    "canal": "15y",
    "governance": "10y",
    "information": "60d",
    "bubble": "60d",
    "herding": "1y",
    "hysteresis": "2y",
    "segregation": "10y",
}
ON_A_MAP = {"town", "pokhara", "attention"}
PROGRAM = """
import sys, time, econevents as ee
name, span, source = sys.argv[1:]
stated = {"map": source} if source else {}
ee.Simulation(name, **stated).run("1h")  # pays for the imports
sim, began = ee.Simulation(name, **stated), time.perf_counter()
print(sim.run(span).digest, time.perf_counter() - began)
"""


def timed(python: str, scenario: str, source: str, digests: set[str]) -> float:
    command = [python, "-P", "-c", PROGRAM, scenario, SPANS[scenario], source]
    digest, seconds = subprocess.check_output(command, text=True).split()  # noqa: S603
    digests.add(digest)
    return float(seconds)


if __name__ == "__main__":
    pythons = sys.argv[1], sys.executable
    lakeside = sys.argv[2] if len(sys.argv) > 2 else "generated:1000"
    for name in SPANS:
        source = lakeside if name in ON_A_MAP else ""
        seen: set[str] = set()
        theirs, ours, spread = race(*(partial(timed, each, name, source, seen) for each in pythons))
        digest = "the same digest" if len(seen) == 1 else "ANOTHER DIGEST"
        detail = f"{ours:.2f} against {theirs:.2f} s; {spread}; {digest}"
        show(f"{name}: this release / the other", ours / theirs, 1, detail)
