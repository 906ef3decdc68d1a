"""Print what shared luck, a second worker and only measuring gain.

Usage: python benchmarks/studies.py [LAKESIDE.osm]
"""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

from ratios import show

import econevents as ee


def gain(source: str, change: str, metric: str, group: str) -> float:
    """Replications needed go with the variance of a difference, so this is their ratio."""
    arms = {"control": ee.Arm(), "shared": ee.Arm(change), "apart": ee.Arm(luck=1)}
    treated = ("grants", "resident") if group == "treated" else None
    study = ee.Study("luck", arms=arms, at="1d", until="8d", seeds=1, futures=16, treated=treated)
    with tempfile.TemporaryDirectory() as out:
        rows = ee.run_study(
            "pokhara", study, out=out, map=source, rules="adaptive", workers=2
        ).readings()
    rows = rows[
        (rows["metric"] == metric) & (rows["group"] == group) & (rows["time"] == 8 * ee.DAY)
    ]
    values = rows.pivot(index="future", columns="arm", values="value")
    return (values["shared"] - values["apart"]).var() / (values["shared"] - values["control"]).var()


def timed(source: str, workers: int, seeds: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        began = perf_counter()
        ee.run_study("pokhara", "layout", out=out, map=source, workers=workers, seeds=seeds)
        return perf_counter() - began


def effect_timed(town: ee.Simulation, workers: int) -> float:
    began = perf_counter()
    ee.effect(town, do="season=1.2", until="7w", futures=20, workers=workers)
    return perf_counter() - began


def disk(source: str, measure_only: bool) -> tuple[float, float]:
    """A study's megabytes, where linked files count once, and its seconds."""
    arms = {"usual": ee.Arm(), "season": ee.Arm("season=1.2")}
    study = ee.Study("disk", arms=arms, at="1w", until="13w", seeds=1, futures=20)
    stated = {"map": source, "resolution": "daily", "measure_only": measure_only}
    with tempfile.TemporaryDirectory() as out:
        began = perf_counter()
        ee.run_study("local", study, out=out, workers=2, **stated)
        seconds, files = perf_counter() - began, (path.stat() for path in Path(out).rglob("*.*"))
        return sum({file.st_ino: file.st_size for file in files}.values()) / 1e6, seconds


if __name__ == "__main__":
    lakeside = sys.argv[1] if len(sys.argv) > 1 else "generated:1000"
    grant = gain(lakeside, "grant(5000, 20)", "real_consumption", "treated")
    show("grant: replications, shared luck / separate", 1 / grant, 0.1, f"{grant:.1f} times fewer")
    boom = gain(lakeside, "arrivals_per_hour=6", "revenue", "all")
    print(f"a tourist boom's effect on revenue needs {boom:.1f} times fewer")
    seeds = 62  # two arms of 336 pulses each, so just over the paper's corpus
    one, two = (timed(lakeside, workers, seeds) for workers in (1, 2))
    detail = f"{two:.0f} against {one:.0f} s, {one / two:.2f} times as fast"
    show(f"{2 * seeds * 336:,} pulses: two workers / one", two / one, round(1 / 1.7, 3), detail)
    town = ee.Simulation("local", map=lakeside, resolution="daily").run("1w")
    one, two = (effect_timed(town, workers) for workers in (1, 2))
    detail = f"{two:.0f} against {one:.0f} s, {one / two:.2f} times as fast"
    show("an effect of 20 futures: two workers / one", two / one, round(1 / 1.7, 3), detail)
    (whole, slow), (thin, fast) = (disk(lakeside, only) for only in (False, True))
    detail = f"{thin:.0f} against {whole:.0f} MB, in {fast:.0f} against {slow:.0f} s"
    show("disk for a study: only measuring / all tables", thin / whole, None, detail)
