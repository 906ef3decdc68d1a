"""One future of an effect: both arms from a checkpoint, here or on a worker."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from econevents.causal.interventions import Intervention
from econevents.engine.census import Census, census
from econevents.engine.files import write_file
from econevents.engine.scenario import Scenario
from econevents.minds.llm.settings import LLM
from econevents.runs.arrow import agents_table
from econevents.runs.writing import RunWriter
from econevents.simulation import Checkpoint, Simulation
from econevents.studies.pairs import Unrecorded, run_arms
from econevents.studies.workers import files_in

if TYPE_CHECKING:
    import pandas as pd

ARMS = ("control", "treated")


class Pair(NamedTuple):
    readings: pd.DataFrame
    outcomes: pd.DataFrame
    is_alike: bool


@dataclass(eq=False)
class Futures:
    start: Checkpoint
    changes: tuple[Intervention, ...]
    extension: Scenario | None
    end: int
    llm: LLM | None

    def __call__(self, future: int) -> Pair:
        from econevents.analysis.comparison import side_by_side

        start, base = self.start, self.start.simulation._recipe
        treated = base.fork(start.time, self.changes, future, self.extension)
        recipes = zip(ARMS, (base.fork(start.time, (), future), treated), strict=True)
        starts = {name: partial(Unrecorded, start, recipe) for name, recipe in recipes}
        control, changed = run_arms(starts, self.end, self.llm).values()
        is_alike = control.is_like(changed)
        both = [arm.readings().drop(columns="label") for arm in (control, changed)]
        readings = side_by_side(both[0], both[1], ["metric", "unit", "time"], ARMS)
        # A total that an arm lacks, such as the yield of a tax that it does not have, is zero.
        totals = [name for name, each in treated.scenario._metrics().items() if each.cumulative]
        is_total = readings["metric"].isin(totals)
        readings.loc[is_total, list(ARMS)] = readings.loc[is_total, list(ARMS)].fillna(0.0)
        keys = ["outcome", "agent", "kind"]
        outcomes = side_by_side(_outcomes(control), _outcomes(changed), keys, ARMS)
        return Pair(readings.assign(future=future), outcomes.assign(future=future), is_alike)

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets only as much of the run's folder as leads back to the checkpoint."""
        simulation, time = self.start.simulation, self.start.time
        run = simulation._folder
        marks = [run.checkpoint_path(m) for m in run.marks if m.usable and m.time <= time]
        last = [path for path in marks if path.is_file()][-1:]
        files = files_in(run.path, [run.path / "run.json", *last, *run.table_files("pulses")])
        return vars(self) | {"start": (simulation._recipe, files, time), "llm": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        (recipe, files, time), path = state["start"], Path(tempfile.mkdtemp(prefix="econevents-"))
        weakref.finalize(self, shutil.rmtree, path, ignore_errors=True)
        for name, data in files.items():
            write_file(path / name, data, sync=False)
        simulation = Simulation.__new__(Simulation)
        simulation._recipe, simulation._folder, simulation._live = recipe, RunWriter(path), None
        vars(self).update(state, start=Checkpoint(simulation, time), llm=LLM(replay_only=True))


def _outcomes(arm: Unrecorded) -> pd.DataFrame:
    import pandas as pd

    names, counted = arm.world.scenario._members("outcome"), census(arm.world)
    rows = [(n, r["agent"], r["kind"], r[n]) for r in counted.rows for n in names if n in r]
    tables = [pd.DataFrame(rows, columns=["outcome", "agent", "kind", "value"])]
    for crowd in counted.crowds:
        members = agents_table(Census([], [crowd])).to_pandas()
        own = [name for name in names if name in crowd]
        tables += [members[["agent", "kind"]].assign(outcome=n, value=members[n]) for n in own]
    filled = [table[tables[0].columns].astype({"value": float}) for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else tables[0].astype({"value": float})
