"""Kill runs, forks and studies at seeded moments, go on, and compare with unbroken ones.

Usage: python tests/killing.py COUNT
Half of the kills come at a file operation, counted from the command's first, and so inside a flush
or a checkpoint. The rest come after some processor time. Some commands are killed again as they
resume. A folder with a run.json is resumed with no options; otherwise the command is given again.
"""

import contextlib
import io
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

import pandas as pd

from econevents import running
from econevents.cli import app
from econevents.runs import writing
from econevents.runs.reading import Run
from econevents.studies import results

SCENARIO = """import econevents as ee
arms = {"none": ee.Arm(), "vat": ee.Arm("vat=0.2")}
study = ee.Study("s", arms=arms, at="9h", until="14h", seeds=1, futures=2, outcomes=["revenue"])
scenario = ee.load("town").extend(map="generated:30", residents=15, studies=[study])
"""
COMMANDS = {
    "run": "run mine.py --until 2d --checkpoint-every 7h --do vat=0.2@30h",
    "fork": "fork whole-run --at 34h30m --until 45h --future 1 --do grant(50,3)",
    "study": "study mine.py:s",
}
running.BATCH_CELLS, writing.FILE_ROWS = 1000, 300


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def watch_files(act):
    """Call `act` with the number of each operation on a file of the working folder."""
    numbers, here = count(), str(Path.cwd())

    def hook(event, details):
        if event in ("open", "os.rename", "os.remove", "os.mkdir"):
            name = str(details[0])
            if name.startswith((here, "out", "whole")):
                act(next(numbers))

    sys.addaudithook(hook)


def econevents(*words):
    with contextlib.redirect_stdout(io.StringIO()) as said:
        status = app(list(words), standalone_mode=False)
    assert not status, said.getvalue()


def go_on(kind, out):
    if kind != "study" and Path(out, "run.json").exists():
        econevents("resume", out)
    else:
        econevents(*COMMANDS[kind].split(), "--out", out)


def killed(kind, moment):
    """Whether a child that gives the command died before its end."""
    if not (child := os.fork()):
        status = 1
        try:
            if isinstance(moment, int):
                watch_files(lambda number: number >= moment and die())
            else:
                signal.signal(signal.SIGPROF, die)
                signal.setitimer(signal.ITIMER_PROF, moment)
            go_on(kind, "out")
            status = 0
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def require_the_same(whole, out):
    for info in whole.rglob("run.json"):
        ours, theirs = Run(out / info.parent.relative_to(whole)), Run(info.parent)
        for field in ("status", "time", "digest", "lineage", "metrics", "metrics_at_fork"):
            assert getattr(ours.info, field) == getattr(theirs.info, field), field
        for name in theirs.table_names():
            assert ours.table(name).equals(theirs.table(name)), name
    for file in whole.glob("parent/*"):
        assert pd.read_parquet(out / "parent" / file.name).equals(pd.read_parquet(file))
    for file in whole.glob("*.csv"):
        assert (out / file.name).read_bytes() == file.read_bytes()
    assert not list(out.rglob("*.partial"))
    econevents("verify", str(out))


def main(wanted):
    Path("mine.py").write_text(SCENARIO)
    # The report is written whole, like any file, and drawing it would take most of the time.
    from econevents.reports import study

    study.write_study_report = results.write_study_report = lambda *_: None
    operations, sizes = [], {}
    watch_files(operations.append)
    for kind in COMMANDS:
        go_on(kind, f"whole-{kind}")
        before, began = len(operations), time.process_time()
        go_on(kind, "out")
        sizes[kind] = len(operations) - before, time.process_time() - began
        shutil.rmtree("out")
    luck, kills, early, trials = random.Random(0), Counter(), 0, count()
    while kills.total() < wanted:
        kind = list(COMMANDS)[(trial := next(trials)) % 3]
        most, seconds = sizes[kind]
        for _ in range(1 + (trial % 5 == 4)):
            share = luck.random() ** 2  # more of them early, where a folder is being made
            kills[kind] += killed(kind, 0.001 + share * seconds if trial % 2 else int(share * most))
            early += not any(Path("out").glob("*.json"))
        go_on(kind, "out")
        require_the_same(Path(f"whole-{kind}"), Path("out"))
        shutil.rmtree("out")
    print(
        f"{kills.total()} kills ({dict(kills)}; {early} before a run.json or study.json): "
        "all ended on the unbroken result, row for row"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(int(sys.argv[1]))
