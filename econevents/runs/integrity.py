"""Whether a run folder is whole, agrees with itself, and is as it was written."""

from itertools import accumulate

import pyarrow.parquet as pq

from econevents.engine.times import time_text
from econevents.runs.environment import FIRST_RELEASE, earlier_code
from econevents.runs.reading import Run
from econevents.runs.seals import file_seal, files_in, is_same_text, report_problems
from econevents.runs.tape import Tape


def unlike_itself(run: Run) -> list[str]:
    """What one file says that another denies. This needs no checksums."""
    info, last = run.info, run.marks[-1]
    kept = [name for name in last.rows if name not in info.left_out]
    problems = [problem for name in kept for problem in _miscounted(run, name)]
    tables = set(run.table_names())
    problems += [f"the table {name} is gone" for name in {"agents", "baseline"} - tables]
    problems += [
        f"the table {name} is none of this run's"
        for name in tables - {*kept, "agents", "baseline"}
        if any((run.path / "tables" / name).glob("*.parquet"))
    ]
    if (info.time, info.digest) != (last.time, last.digest):
        problems.append("run.json's time and digest are not those of its last checkpoint")
    is_finished = info.status == "finished" and info.until <= info.time
    if not is_finished and info.status not in ("stopped", "failed"):
        problems.append(f"run.json says {info.status!r} at {info.time} of {info.until} seconds")
    return problems or [*_misread(run), *_unchained(run)]


def _miscounted(run: Run, name: str) -> list[str]:
    try:
        files = sorted((run.path / "tables" / name).glob("[0-9]*.parquet"))
        ends = [0, *accumulate(pq.read_metadata(file).num_rows for file in files)]
    except (OSError, ValueError) as error:
        return [f"the table {name} is damaged: {error}"]
    if ends[-1] != (count := run.marks[-1].rows[name]) or not (run.path / "tables" / name).is_dir():
        return [f"{name} has {ends[-1]:,} rows, not {count:,}"]
    starts = [int(file.stem) if file.stem.isdigit() else -1 for file in files]
    if starts != ends[:-1] or not {mark.rows.get(name, 0) for mark in run.marks} <= {*ends}:
        return [f"the files of {name} do not end where its checkpoints say"]
    return []


def _misread(run: Run) -> list[str]:
    if run.info.time in run.info.earlier_code.values():  # two codes have read this second
        return []
    rows = run.table("metrics", run.info.time).drop(columns="time")
    read = {
        f"{metric}[{unit}]" if isinstance(unit, str) else metric: value
        for metric, unit, value in rows[["metric", "unit", "value"]].itertuples(index=False)
    }
    # A part that joins at a fork is first read after it, so the table may lack a metric.
    return [
        f"run.json gives {name} as {run.info.metrics.get(name)}, and the table metrics as {value}"
        for name, value in read.items()
        if run.info.metrics.get(name) != value
    ]


def _unchained(run: Run) -> list[str]:
    pulses = run.table("pulses")
    chain = dict(zip(pulses["time"], pulses["digest"], strict=True))
    return [
        f"the checkpoint at {time_text(mark.time)} and the table pulses give two digests"
        for mark in run.marks
        if chain.get(mark.time, mark.digest) != mark.digest
    ]


def unlike_its_seals(run: Run) -> list[str]:
    info = run.info
    problems = [f"run.json has been edited at {name}" for name in run.edited_fields()]
    if run.is_sealed:
        found = files_in(run.path)
        # Without a checkpoint the run is replayed from an earlier one, to the same result.
        gone = [n for n in sorted(info.files.keys() - found) if not n.endswith(".checkpoint")]
        problems += [f"{name} is gone" for name in gone]
        problems += [
            f"{name} is not the file that the run wrote"
            for name in found
            if info.files.get(name) != file_seal(run.path / name)
        ]
        if Tape(run.path).seal(most=info.tape[0]) != info.tape:
            problems.append("tape.sqlite is not the tape that the run wrote")
    sources = {each.file: each.sha256 for each in info.inputs.values() if each.file}
    if run.is_sealed or not info.notes:  # format 1 kept the old hashes of code that was edited
        sources |= info.source_hashes
    return problems + [
        f"source/{name} has changed since the run"
        for name, seal in sources.items()
        if not is_same_text(run.source_path(name).read_bytes(), seal)
    ]


def report_of(run: Run) -> list[str]:
    """A report that was written before the run went on is still its own."""
    digests = [mark.digest for mark in reversed(run.marks)]
    is_old = FIRST_RELEASE in earlier_code(run.info)
    return report_problems(run.path / "report.html", digests, may_be_bare=is_old)
