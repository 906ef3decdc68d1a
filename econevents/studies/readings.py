"""What the arms of one replication measured."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from econevents.engine.files import write_file
from econevents.runs.reading import Run
from econevents.runs.studies import READING_COLUMNS, Plan, Replication, StudyFolder
from econevents.runs.writing import RunWriter
from econevents.simulation import Simulation
from econevents.studies.designs import Measure
from econevents.studies.pairs import readings_of

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("econevents")

SEAL = "seal"


def write_readings(
    folder: Path,
    plan: Plan,
    replication: Replication,
    arms: Mapping[str, Simulation],
    measure: Measure | None,
) -> None:
    """`readings.parquet` is written last, and marks the replication as done."""
    runs = {name: arm._folder for name, arm in arms.items()}
    table = as_table([*recorded(plan, runs), *measured(plan, arms, measure)])
    table.attrs[SEAL] = seal(table, plan, replication, runs)
    for run in () if plan.is_whole(replication) else runs.values():
        thin(run, plan, checkpoints=False)
    write_file(folder / "readings.parquet", table.to_parquet())


def thin(run: RunWriter, plan: Plan, *, checkpoints: bool = True) -> None:
    """Leave out what the plan's readings do not come from."""
    run.only_measure(plan.treated[:1] if plan.treated else (), checkpoints=checkpoints)


def as_table(rows: Iterable[tuple[Any, ...]]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows, columns=READING_COLUMNS).astype({"time": int, "value": float})


def seal(table: pd.DataFrame, plan: Plan, replication: Replication, runs: Mapping[str, Run]) -> str:
    """A hash that ties readings to their plan, their place and their runs.

    It stands in for the code of a `measure`, which plain `verify` must not execute.
    """
    digests = [run.info.digest for run in runs.values()]
    rows = [table[column].tolist() for column in READING_COLUMNS]
    text = json.dumps([plan.hash, replication, digests, rows], default=str)
    return sha256(text.encode()).hexdigest()


def recorded(
    plan: Plan, runs: Mapping[str, Run], *, matched: bool = True
) -> Iterator[tuple[Any, ...]]:
    """The readings that the runs' tables give. Unless `matched`, each arm has its own agents."""
    from econevents.analysis.outcomes import Outcomes

    for name, run in runs.items():
        yield from ((name, *row) for row in _metrics(plan, run))
    outcomes = Outcomes(plan, runs)
    for arms in [list(runs)] if matched else [[name] for name in runs]:
        yield from outcomes.rows(arms)


def measured(
    plan: Plan, arms: Mapping[str, Simulation], measure: Measure | None
) -> Iterator[tuple[Any, ...]]:
    """The readings of a study's own `measure`, which may read any table."""
    if measure is None:
        return
    arms = {name: arm.rebuild() if arm._folder.info.left_out else arm for name, arm in arms.items()}
    for name, arm in arms.items():
        control = arms[plan.arms[name].control or plan.control]
        for metric, result in measure(arm, control).items():
            by_time = result if isinstance(result, Mapping) else {plan.until: result}
            yield from ((name, metric, "all", int(t), float(v)) for t, v in by_time.items())


def matched_readings(folder: StudyFolder, arms: Sequence[str]) -> pd.DataFrame:
    """Some arms' readings in each replication in use, with outcomes among the same agents."""
    import pandas as pd

    from econevents.analysis.contrasts import is_outcome
    from econevents.analysis.outcomes import Outcomes

    parts, unmatched = [], set()
    for each in folder.used():
        stored, outcomes = folder.readings_of(each), Outcomes(folder.plan, folder.runs(each))
        kept = stored[stored["arm"].isin(arms) & ~is_outcome(stored, outcomes, folder.plan)]
        rows = [*kept[READING_COLUMNS].itertuples(index=False, name=None), *outcomes.rows(arms)]
        parts.append(as_table(rows).assign(**each._asdict()))
        counts = outcomes.counts(dict.fromkeys(arms, 1))
        unmatched |= {row["metric"] for row in counts if row["unmatched"]}
    if unmatched:
        log.warning(
            "The means of %s leave out agents that any of these arms lacks: %s.",
            ", ".join(sorted(unmatched)),
            ", ".join(arms),
        )
    return pd.concat(parts, ignore_index=True) if parts else folder.readings()


def _metrics(plan: Plan, run: Run) -> Iterator[tuple[Any, ...]]:
    rows = readings_of(run, plan.at)
    rows = rows[rows["label"].isin(plan.outcomes) | rows["metric"].isin(plan.outcomes)]
    return zip(rows["label"], repeat("all"), rows["time"].tolist(), rows["value"].tolist())
