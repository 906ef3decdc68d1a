"""A kill or a full disk loses nothing."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pytest

import econevents as ee
from econevents import running
from econevents.runs.seals import FOLDERS
from econevents.runs.writing import RunWriter

KILLING = Path(__file__).parents[1] / "killing.py"


@pytest.fixture(scope="module")
def whole():
    return ee.Simulation("exchange", do="coins=2@5h").run("12h")


def fill_the_disk(monkeypatch, after):
    """From then on, each write leaves half of its bytes and fails."""
    write, writes = Path.write_bytes, count()

    def short(path, data):
        if next(writes) < after:
            return write(path, data)
        write(path, bytes(data)[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", short)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it needs fork and SIGKILL")
def test_killed_runs_resume_to_the_unbroken_history():
    done = subprocess.run(
        [sys.executable, KILLING, "6"], capture_output=True, text=True, check=False
    )
    assert "all ended on the unbroken result" in done.stdout, done.stderr


@pytest.mark.parametrize("after", [0, 1, *range(2, 48, 5)])
def test_a_full_disk_leaves_the_last_checkpoint_good(after, whole, cli, monkeypatch):
    words = ["exchange", "--do", "coins=2@5h", "--until", "12h", "--checkpoint-every", "2h"]
    with monkeypatch.context() as full:
        fill_the_disk(full, after)
        assert "No space left" in cli("run", *words, "--out", "run", status=1)
    again = ["resume", "run"] if Path("run").exists() else ["run", *words, "--out", "run"]
    assert cli(*again, "--json")["digest"] == whole.digest
    resumed = ee.Simulation.open("run")
    for name in ("transactions", "metrics", "baseline", "accounts"):
        assert resumed.table(name).equals(whole.table(name))


def test_a_long_run_checkpoints_by_itself(whole, monkeypatch):
    monkeypatch.setattr(running, "AUTOSAVE_SECONDS", -1)
    sim = ee.Simulation("exchange", do="coins=2@5h").run("12h")
    assert len(list(sim.path.glob("checkpoints/*"))) == 13
    assert sim.digest == whole.digest


def killed_at(monkeypatch, owner, method, command):
    """Keep the folder `out` just as it is when `method` is first called."""
    usual = getattr(owner, method)

    def copy(*args, **kwargs):
        if not Path("killed").exists():
            shutil.copytree("out", "killed")
        return usual(*args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(owner, method, copy)
        return command()


@pytest.mark.parametrize("method", ["advance", "note_baseline", "run"])
def test_a_fork_killed_as_it_catches_up_resumes_with_its_change(method, cli, monkeypatch):
    cli("run", "exchange", "--until", "8h", "--out", "parent")
    words = ["fork", "parent", "--at", "5h7m", "--do", "coins=2", "--until", "12h", "--json"]
    whole = killed_at(monkeypatch, running.Runner, method, lambda: cli(*words, "--out", "out"))
    shutil.rmtree("parent")
    resumed = cli("resume", "killed", "--json")
    assert resumed | {"path": "out"} == whole
    assert resumed["time"] == 12 * ee.HOUR
    assert cli("verify", "killed", "--replay", "--json")["ok"]


def test_a_run_killed_before_its_first_run_json_is_started_again(cli, monkeypatch, examples):
    words = ["run", examples / "harvest.py", "--until", "2d", "--json", "--out"]
    whole = killed_at(monkeypatch, RunWriter, "save_info", lambda: cli(*words, "out"))
    assert Path("killed/source/harvest.py").exists()
    assert "Give the command that made it again" in cli("resume", "killed", status=2)
    Path("killed/notes.txt").write_text("mine")
    assert "is in use" in cli(*words, "killed", status=2)["error"]
    Path("killed/notes.txt").unlink()
    assert cli(*words, "killed")["digest"] == whole["digest"]


def test_a_run_killed_at_its_start_keeps_its_end_and_its_caps(cli, monkeypatch):
    words = ["run", "exchange", "--until", "5h", "--budget-usd", "2", "--out", "out"]
    killed_at(monkeypatch, running.Runner, "begin", lambda: cli(*words))
    resumed = cli("resume", "killed", "--json")
    assert (resumed["time"], resumed["llm_access"]["budget_usd"]) == (5 * ee.HOUR, 2)


@pytest.mark.skipif(os.name != "posix", reason="only POSIX syncs folders")
def test_all_that_run_json_names_is_on_the_disk_before_it(monkeypatch, examples):
    """A power cut keeps a file's bytes once they are synced, and its name once its folder is."""
    fsync, replace, root = os.fsync, Path.replace, Path.cwd()
    synced, names, checked = set(), set(), []

    def note(descriptor):
        synced.add(inode := os.fstat(descriptor).st_ino)
        for folder in (root, *root.rglob("*")):
            if folder.is_dir() and folder.stat().st_ino == inode:
                names.update((entry, entry.stat().st_ino) for entry in folder.iterdir())
        fsync(descriptor)

    def rename(partial, path):
        assert partial.stat().st_ino in synced
        synced.remove(partial.stat().st_ino)  # the system may use the number again
        if path.name == "run.json":
            for name in [*json.loads(partial.read_bytes())["files"], "source/harvest.py"]:
                file = path.parent / name
                way = [each for each in (file, *file.parents) if root in each.parents]
                assert {(each, each.stat().st_ino) for each in way} <= names
                checked.append(name)
        return replace(partial, path)

    monkeypatch.setattr(os, "fsync", note)
    monkeypatch.setattr(Path, "replace", rename)
    sim = ee.Simulation(examples / "harvest.py", out="run", checkpoint_every="1d").run("2d")
    sim.fork("1d", out="fork").run()
    assert {name.partition("/")[0] for name in checked} == {*FOLDERS, "source"}
    assert (Path("fork/run.json").absolute(), Path("fork/run.json").stat().st_ino) in names


def workers_of(process):
    files = Path(f"/proc/{process}/task").glob("*/children")
    return [Path("/proc", child) for file in files for child in file.read_text().split()]


def is_alive(process):
    try:
        return ") Z " not in (process / "stat").read_text()
    except OSError:
        return False


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it finds the workers in /proc")
def test_workers_end_with_a_killed_study():
    Path("long.py").write_text(
        "import econevents as ee\n"
        "study = ee.Study('s', arms={'a': ee.Arm()}, until='900y', seeds=4)\n"
        "scenario = ee.load('exchange').extend(studies=[study])\n"
    )
    (scratch := Path("scratch").absolute()).mkdir()
    line = [
        sys.executable,
        "-m",
        "econevents",
        "study",
        "long.py:s",
        "--workers",
        "2",
        "--out",
        "s",
    ]
    with subprocess.Popen(line, env=os.environ | {"TMPDIR": str(scratch)}) as study:
        while len([*scratch.glob("*/*/runs")]) < 2:
            assert study.poll() is None
            time.sleep(0.05)
        workers = workers_of(study.pid)
        study.kill()
    for _ in range(600):
        time.sleep(0.05)
        if not (left := [*filter(is_alive, workers)]):
            break
    for worker in left:
        os.kill(int(worker.name), signal.SIGKILL)
    assert len(workers) >= 2
    assert not left
