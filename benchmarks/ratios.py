"""Print the speed targets, as ratios measured in one run with recording on.

Usage: python benchmarks/ratios.py [LAKESIDE.osm]
Without a file, `pokhara` and `local` run on a generated town with as many businesses as Lakeside.
"""

import random
import subprocess
import sys
from functools import partial
from time import perf_counter

import simpy

import econevents as ee


def yardstick(agents: int, pulses: int) -> float:
    """Seconds per wake-up in bare SimPy: a process each, and one wait for each pulse."""
    env, draw = simpy.Environment(), random.Random(0).randrange  # noqa: S311

    def agent():
        for start in range(0, pulses * ee.HOUR, ee.HOUR):
            yield env.timeout(start + draw(ee.HOUR) - env.now)

    for _ in range(agents):
        env.process(agent())
    env.run(until=1)  # starting the processes is their build
    began = perf_counter()
    env.run()
    return (perf_counter() - began) / (agents * pulses)


def cost(sim: ee.Simulation, agents: int, pulses: int) -> float:
    """Seconds per agent and pulse, with the tables and the closing checkpoint written."""
    began = perf_counter()
    sim.run(sim.time + pulses * ee.HOUR)
    return (perf_counter() - began) / (agents * pulses)


def race(first, second, repeats: int = 5) -> tuple[float, float, str]:
    """Both times in the turn with the median ratio, and the range of ratios.

    The two take turns of like length, since a shared machine's speed changes from second to second.
    """
    turns = sorted(
        ((first(), second()) for _ in range(repeats)), key=lambda turn: turn[1] / turn[0]
    )
    (a, b), (y, z) = turns[0], turns[-1]
    return *turns[repeats // 2], f"turns {b / a:.3g} to {z / y:.3g}"


def show(what: str, ratio: float, target: float | None, detail: str) -> None:
    verdict = target and f"at most {target:>5.3g}x  {'met' if ratio <= target else 'MISSED'}"
    print(f"{what:<52}{ratio:7.3g}x  {verdict or '':<24}{detail}", flush=True)


def exchange(people: int, pulses: int, target: float) -> None:
    sim = ee.Simulation("exchange", people=people)
    bare, ours, spread = race(lambda: yardstick(people, pulses), lambda: cost(sim, people, pulses))
    detail = f"{ours * 1e6:.2f} against {bare * 1e6:.2f} us; {spread}"
    show(f"exchange wake-up / yardstick, {people:,} agents", ours / bare, target, detail)


def pokhara(source: str) -> None:
    small, large = (ee.Simulation("pokhara", map=source, residents=n) for n in (100, 1000))
    pulses = 14 * 24
    bare, ours, spread = race(lambda: yardstick(100, 7000), lambda: cost(small, 100, pulses), 11)
    actions, hours = small.table("actions"), 100 * small.time / ee.HOUR
    own = actions["agent"].str.startswith("resident").sum()
    detail = (
        f"{ours * 1e6:.1f} against {bare * 1e6:.2f} us; {spread}; per resident-hour, "
        f"{own / hours:.2f} actions by residents and {len(actions) / hours:.2f} by everyone"
    )
    show("pokhara resident-hour / yardstick, 100 agents", ours / bare, 15, detail)
    hundred, thousand, spread = race(
        lambda: cost(small, 1, pulses), lambda: cost(large, 1, pulses), 3
    )
    show("pokhara, 1,000 residents / 100", thousand / hundred, 12, spread)


def local(source: str) -> None:
    def town(scale: float, resolution: str) -> ee.Simulation:
        stated = {"household_count": 10_000, "scale": scale, "resolution": resolution}
        return ee.Simulation("local", map=source, **stated).run("1d")

    pulses, daily = 14 * 24, town(0.1, "daily")
    for sim, name, target in ((daily, "daily", 1.5), (town(0.1, "hourly"), "hourly", 15)):
        bare, ours, spread = race(lambda: yardstick(1000, pulses), partial(cost, sim, 1000, pulses))
        detail = f"{ours * 1e6:.2f} against {bare * 1e6:.2f} us; {spread}"
        show(f"local household-hour / yardstick, {name}", ours / bare, target, detail)
    large = town(1, "daily")
    small, whole, spread = race(lambda: cost(daily, 1, pulses), lambda: cost(large, 1, pulses), 3)
    show("local, 10,000 households / 1,000", whole / small, 12, spread)


def imports() -> None:
    code = "import sys, econevents; print(*{'osmnx', 'litellm', 'chromadb'} & set(sys.modules))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).strip()  # noqa: S603
    print(f"import econevents loads, of OSMnx, LiteLLM and Chroma: {loaded or 'none'}")


if __name__ == "__main__":
    exchange(100, 5000, target=3)
    exchange(100_000, 24, target=1)
    lakeside = sys.argv[1] if len(sys.argv) > 1 else "generated:1000"
    pokhara(lakeside)
    local(lakeside)
    imports()
