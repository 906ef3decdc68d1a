"""One run of a fit: what the scenario gives for each target, here or on a worker."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from econevents.causal.lineage import Recipe
from econevents.engine.census import census
from econevents.engine.driver import Driver
from econevents.engine.errors import CheckError, InputError, ScenarioError, unknown
from econevents.engine.measuring import label_of, labelled, measure
from econevents.engine.times import moment_text
from econevents.engine.world import World
from econevents.running import advance_unrecorded
from econevents.runs.arrow import agents_table
from econevents.runs.fits import Target, Trial
from econevents.studies.progress import without_notes
from econevents.studies.ranges import varied

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Trials:
    base: Recipe
    targets: Sequence[Target]

    @without_notes()
    def __call__(self, trial: Trial) -> Trial:
        """A model may break down in a corner of its ranges, and that fails just this run."""
        try:
            recipe = varied(self.base, trial.params, trial.seed)
            arms = {do: _History(arm, self.targets) for do, arm in self._arms(recipe).items()}
            values = [self._value(target, arms) for target in self.targets]
        except (CheckError, ScenarioError, OSError):
            raise
        except Exception as error:  # noqa: BLE001  # counted in the fit's report
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            return trial.model_copy(update={"failure": " ".join(f"{kind}{error}".split())})
        digests = [arm.digest for arm in arms.values()]
        return trial.model_copy(update={"values": values, "digests": digests})

    def _arms(self, recipe: Recipe) -> dict[str, Recipe]:
        changes = dict.fromkeys(target.do for target in self.targets if target.do)
        return {"": recipe} | {do: recipe.fork(0, do) for do in changes}

    def _value(self, target: Target, arms: Mapping[str, _History]) -> float:
        def read(label: str) -> float:
            usual = arms[""].read(label, target) if target.do else 0
            return arms[target.do].read(label, target) - usual

        value = read(target.metric)
        if target.per:
            value = value / per if (per := read(target.per)) else math.nan
        if not math.isfinite(value):
            when = moment_text(target.end, self.base.shown_date)
            raise InputError(f"The model gives no value for {target.series} at {when}.")
        return value

    def check(self, values: Mapping[str, float]) -> None:
        """Try the changes and the names on a freshly built world, before any run is spent."""
        from econevents.analysis.groups import group_labels

        recipe = varied(self.base, values, 0)
        world, end = recipe.build(), _stops(self.targets, recipe.scenario.pulse)[-1]
        for arm in self._arms(recipe).values():
            arm.require_values(0, end)
            arm.check_last_fork(world)
        known = labelled(measure(world))
        for label in sorted({x for target in self.targets for x in (target.metric, target.per)}):
            name = label.partition("[")[0]
            units = [each for each in known if each.partition("[")[0] == name]
            # A group may appear later in the run, but hardly beside a whole or a near namesake.
            is_slip = name in (label, *units) or _has_namesake(label, units)
            if units and label not in units and is_slip:
                raise unknown("metric", label, units)
        for group in sorted({target.group for target in self.targets if target.group}):
            if world.agents() and _members(world, group).empty:
                raise unknown(
                    "group", group, group_labels(_members(world, ""), group.partition("=")[0])
                )


def _has_namesake(label: str, labels: Sequence[str]) -> bool:
    unit, *others = (each.partition("[")[2].casefold() for each in (label, *labels))
    return not any(map(str.isdigit, unit)) and bool(get_close_matches(unit, others, cutoff=0.8))


def _stops(targets: Sequence[Target], pulse: int) -> list[int]:
    """The moments that are observed, and the pulses on both sides of each period's ends."""
    edges = {time for each in targets if each.start < each.end for time in (each.start, each.end)}
    around = {time + side * (-side * time % pulse) for time in edges for side in (-1, 1)}
    return sorted(around | {target.end for target in targets})


def _members(world: World, group: str) -> pd.DataFrame:
    from econevents.analysis.groups import group_labels

    agents: pd.DataFrame = agents_table(census(world)).to_pandas().set_index("agent")
    if not group:
        return agents
    labels = group_labels(agents, group.partition("=")[0])
    return agents.loc[labels.index[labels == group]]


class _History:
    """The readings of one run."""

    def __init__(self, recipe: Recipe, targets: Sequence[Target]) -> None:
        world, scenario = recipe.build(), recipe.scenario
        self._metrics, self._pulse = scenario._metrics(), scenario.pulse
        of_agents = [t for t in targets if t.metric.partition("[")[0] not in self._metrics]
        self._at: dict[int, dict[str, float]] = {}
        self._outcomes: dict[tuple[str, str, int], float] = {}
        for time in _stops(targets, scenario.pulse):
            advance_unrecorded(world, time)
            self._at[time] = labelled(measure(world))
            for target in (target for target in of_agents if target.end == time):
                values = _members(world, target.group).reindex(columns=[target.metric])
                self._outcomes[target.metric, target.group, time] = values.mean().item()
        driver = Driver(world)
        driver.check_books()
        self.digest, rows = driver.digest, driver.records["metrics"].drain()
        self._recorded: dict[str, list[tuple[int, float]]] = {}
        for time, *names, value in zip(
            rows["time"], rows["metric"], rows["unit"], rows["value"], strict=True
        ):
            self._recorded.setdefault(label_of(*names), []).append((time, value))

    def read(self, label: str, target: Target) -> float:
        """As `Simulation.by_period` would give it, or NaN."""
        if (metric := self._metrics.get(label.partition("[")[0])) is None:
            return self._outcomes[label, target.group, target.end]
        if metric.cumulative:
            # What one long pulse added is shared evenly over it.
            known = {t: at[label] for t, at in self._at.items() if label in at}
            times = [time for time in self._at if time % self._pulse == 0]
            totals = [known.get(time, 0) for time in times]
            before, after = np.interp([target.start, target.end], times, totals)
            return float(after - before) if known or target.do else math.nan
        within = [v for t, v in self._recorded.get(label, ()) if target.start < t <= target.end]
        return fmean(within) if within else float(self._at[target.end].get(label, math.nan))
