"""Print each scenario's time beside another release's, and whether their digests agree.

Usage: python benchmarks/releases.py PYTHON [LAKESIDE.osm]
PYTHON is the interpreter of an environment where the other release is installed.
The two run at once on one core, which needs Linux. Taking turns would hide a difference of a few
per cent, since a shared machine's speed changes by more from one turn to the next.
"""

import os
import sys
from subprocess import PIPE, Popen

from ratios import show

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
print(flush=True), input()
end, times = time.monotonic() + 25, []
while time.monotonic() < end:
    sim, began = ee.Simulation(name, **stated), time.process_time()
    digest = sim.run(span).digest
    times.append(time.process_time() - began)
print(digest, sum(times) / len(times))
"""


def together(pythons: list[str], scenario: str, source: str) -> list[list[str]]:
    """Each interpreter's digest, and its processor seconds for a run."""
    command = ["-P", "-c", PROGRAM, scenario, SPANS[scenario], source]
    both = [Popen([each, *command], stdin=PIPE, stdout=PIPE, text=True) for each in pythons]  # noqa: S603
    for process in both:
        process.stdout.readline()
    for process in both:
        print(file=process.stdin, flush=True)
    return [process.communicate()[0].split() for process in both]


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    lakeside = sys.argv[2] if len(sys.argv) > 2 else "generated:1000"
    for name in SPANS:
        source = lakeside if name in ON_A_MAP else ""
        (old, theirs), (new, ours) = together([sys.argv[1], sys.executable], name, source)
        digest = "the same digest" if old == new else "ANOTHER DIGEST"
        detail = f"{float(ours):.2f} against {float(theirs):.2f} s; {digest}"
        show(f"{name}: this release / the other", float(ours) / float(theirs), 1, detail)
