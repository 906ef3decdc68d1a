"""Paired runs, for effects and studies alike: the arms of one replication, in turn, on one tape.

A study's arms are simulations with folders. An effect's are `Unrecorded`, which is several times
faster for a short run. Both are run and read in the same way.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Self, TypeVar

from econevents.causal.lineage import Recipe
from econevents.causal.replay import world_at
from econevents.causal.snapshots import snapshot
from econevents.engine.census import census
from econevents.engine.driver import Driver
from econevents.engine.measuring import label_of, labelled, measure
from econevents.minds.llm.settings import LLM
from econevents.running import advance_unrecorded
from econevents.runs.arrow import agents_table
from econevents.runs.reading import Run
from econevents.runs.tape import Tape
from econevents.simulation import Checkpoint, Simulation

if TYPE_CHECKING:
    import pandas as pd


class Unrecorded:
    """A branch that keeps only its metrics, and uses the tape of the run that it starts from."""

    def __init__(self, start: Checkpoint, recipe: Recipe) -> None:
        self._parent, self.path = start.simulation, start.simulation.path
        self.world = world_at(recipe, self._parent._folder, start.time, advance_unrecorded)
        self._driver, self._fork = Driver(self.world), start.time
        self._driver.records["metrics"].drain()
        self._at_fork = labelled(measure(self.world))

    def run(self, until: int, *, llm: LLM | None) -> Self:
        self._driver.record_metrics()
        with self._parent._lending_tape(self.world, llm, until):
            advance_unrecorded(self.world, until)
        if until % self.world.scenario.measure_every:
            self._driver.record_metrics()
        return self

    def readings(self) -> pd.DataFrame:
        import pandas as pd

        metrics = pd.DataFrame(self._driver.records["metrics"].drain())
        totals = [name for name, each in self.world.scenario._metrics().items() if each.cumulative]
        return _since_fork(metrics, self._fork, self._at_fork, totals)

    def agents(self) -> pd.DataFrame:
        """As the table `agents` would have them now, by id."""
        agents: pd.DataFrame = agents_table(census(self.world)).to_pandas().set_index("agent")
        return agents

    def is_like(self, other: Unrecorded) -> bool:
        """In history and in state."""
        ours, theirs = self._driver, other._driver
        can_tell = ours.digest == theirs.digest and ours.can_be_saved and theirs.can_be_saved
        return can_tell and snapshot(self.world) == snapshot(other.world)


Arm = TypeVar("Arm", Simulation, Unrecorded)


def run_arms(
    starts: Mapping[str, Callable[[], Arm]], until: int, llm: LLM | None
) -> dict[str, Arm]:
    """Each is given the replies of those before it. Run at once, they would race to buy them."""
    arms: dict[str, Arm] = {}
    for name, start in starts.items():
        arm = start()
        if not _has_finished(arm, until):
            for earlier in list(arms.values())[-1:]:
                if earlier.path != arm.path:
                    Tape(arm.path).inherit(Tape(earlier.path))
            arm.run(until, llm=llm)
        if isinstance(arm, Simulation):
            arm._llm = llm  # a measure may put a survey
            arm._live = None  # only its tables are needed now
        arms[name] = arm
    return arms


def _has_finished(arm: Simulation | Unrecorded, until: int) -> bool:
    return isinstance(arm, Simulation) and (arm.time, arm._folder.info.status) == (
        until,
        "finished",
    )


def readings_of(run: Run, fork: int) -> pd.DataFrame:
    """The same as `Unrecorded.readings`, from a folder."""
    totals = [name for name, each in run.info.metric_definitions.items() if each.cumulative]
    return _since_fork(run.table("metrics"), fork, run.info.metrics_at_fork, totals)


def _since_fork(
    metrics: pd.DataFrame, fork: int, at_fork: Mapping[str, float], totals: Collection[str]
) -> pd.DataFrame:
    """The readings from the fork on, with a `label` each, and with totals counted from there."""
    rows = metrics[metrics["time"] >= fork].astype({"unit": object, "value": float})
    labels = [*map(label_of, rows["metric"], rows["unit"])]
    so_far = rows["metric"].isin(totals) * [at_fork.get(label, 0.0) for label in labels]
    return rows.assign(label=labels, value=rows["value"] - so_far)
