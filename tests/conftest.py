import gc
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]

os.environ["ECONEVENTS_OFFLINE"] = "1"
os.environ["MPLBACKEND"] = "agg"
# The tests use both cores already, and idle threads of NumPy and Arrow would spin.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Kept between test runs, since compiling a real map takes seconds. It is keyed by content.
os.environ["ECONEVENTS_CACHE"] = str(ROOT / ".pytest_cache" / "econevents")

# With so many libraries loaded, looking for cycles at the usual rate takes a twelfth of the time.
gc.set_threshold(50_000, 20, 20)

# Waiting for the disk takes a third of a small study's time, and guards only against a power cut.
os.fsync = lambda descriptor: None

# A job in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def extracts():
    """The folder of real OpenStreetMap extracts, which are not part of the project."""
    folder = ROOT.parent / "shared" / "geodata"
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"no OpenStreetMap extracts in {folder}")
    return folder


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Run a command in this process, and expect an exit status."""
    from typer.testing import CliRunner

    from econevents.cli import app

    def invoke(*words, status=0):
        result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == status, result.output
        if "--json" in words:
            return json.loads(result.stdout)
        return result.stderr if status == 2 else result.output

    return invoke


@pytest.fixture(scope="session")
def command():
    """Run a command in a new process, under another hash seed, and return its JSON."""

    def invoke(*words, hash_seed=1):
        line = [sys.executable, "-m", "econevents", *map(str, words), "--json"]
        environment = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
        done = subprocess.run(line, capture_output=True, text=True, env=environment, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) | {"stderr": done.stderr}

    return invoke


@pytest.fixture(scope="session")
def examples():
    """Scenario files as a user would write them."""
    return ROOT / "tests" / "examples"


@pytest.fixture
def guides():
    """A copy of docs/examples. Its levy has three months of data, since a fit runs them all."""
    copy = Path(shutil.copytree(ROOT / "docs" / "examples", "examples")).absolute()
    heading, *rows = (data := copy / "levy" / "monthly.csv").read_text().splitlines(keepends=True)
    data.write_text("".join([heading, *(row for row in rows if row < "2025-04")]))
    return copy


@pytest.fixture
def server(monkeypatch):
    from scripted import KEY, Server

    from econevents.minds.llm import client

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(client, "FIRST_WAIT_S", 0.001)
    with Server() as running:
        yield running
