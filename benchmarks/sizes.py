"""Print what long runs and large towns cost in memory, and what a checkpoint costs.

Usage: python benchmarks/sizes.py [LAKESIDE.osm [CITY.osm]]
"""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter

from ratios import cost, race, show

import econevents as ee
from econevents.causal.snapshots import snapshot, unpack


def live(scenario: str, agents: int, days: int, params: dict) -> tuple[float, float]:
    """Seconds per agent-hour, and the process's peak gigabytes."""
    each = cost(ee.Simulation(scenario, **params), agents, 24 * days)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return each, peak / (1e9 if sys.platform == "darwin" else 1e6)


def afresh(scenario: str, agents: int, days: int, **params: object) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(live, scenario, agents, days, params).result()


def town(source: str, residents: int, days: int) -> tuple[float, float]:
    return afresh("pokhara", residents, days, map=source, residents=residents)


def crowds() -> None:
    peaks = []

    def day(people: int) -> float:
        each, peak = afresh("crowd", people, 1, people=people)
        peaks.append(peak)
        return each

    few, many, spread = race(lambda: day(100_000), lambda: day(1_000_000))
    detail = f"{many * 1e6:.3f} against {few * 1e6:.3f} us; {spread}"
    show("crowd agent-hour, 1,000,000 / 100,000", many / few, 1.5, detail)
    show("peak memory of 1,000,000 agents / 1 GB", max(peaks), 2, "")


def years(source: str) -> None:
    stated = {"map": source, "household_count": 10_000, "scale": 0.1, "resolution": "daily"}
    (each, short), (_, long) = (afresh("local", 1, 365 * n, **stated) for n in (1, 5))
    detail = f"{long:.3f} against {short:.3f} GB; a year takes {each * 24 * 365:.0f} s"
    show("peak memory of local, five years / one", long / short, 1.25, detail)


def round_trip(sim: ee.Simulation) -> float:
    began = perf_counter()
    sim._recipe.restore(unpack(snapshot(sim.world), ""))
    return perf_counter() - began


def checkpoints(source: str) -> None:
    early, late, going = (ee.Simulation("pokhara", map=source).run(t) for t in ("1d", "26w", "1d"))
    week, trip, spread = race(lambda: cost(going, 1, 168) * 168, lambda: round_trip(early), 7)
    detail = f"{trip * 1e3:.0f} against {week * 1e3:.0f} ms; {spread}"
    show("checkpoint and restore / seven days", trip / week, 1, detail)
    first, last, spread = race(lambda: round_trip(early), lambda: round_trip(late), 11)
    show("checkpoint and restore, week 26 / day 1", last / first, 1.5, spread)


if __name__ == "__main__":
    lakeside, city = [*sys.argv[1:], *["generated:1000"] * 2][:2]
    for source in (lakeside, city):
        town(source, 1, 1)  # compiles the map, which would otherwise be the peak
    (_, short), (_, long) = (town(lakeside, 100, days) for days in (14, 182))
    show("peak memory, 26 weeks / 2", long / short, 1.25, f"{long:.3f} against {short:.3f} GB")
    few = sorted(town(city, 1000, 1)[0] for _ in range(3))[1]
    many, peak = town(city, 100_000, 1)
    detail = f"{many * 1e6:.1f} against {few * 1e6:.1f} us"
    show("city resident-hour, 100,000 / 1,000", many / few, 1.5, detail)
    show("peak memory of 100,000 residents / 1 GB", peak, 4, "")
    crowds()
    years(lakeside)
    checkpoints(lakeside)  # last, since a child's peak memory starts from its parent's
