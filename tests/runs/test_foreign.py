"""Someone else's folder: reading it runs none of its code, and damage gets a message."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee

SCENARIO = """import econevents as ee
study = ee.Study("more", arms={"a": ee.Arm(), "b": ee.Arm("coins=2")}, until="2h", seeds=2)
scenario = ee.load("exchange").extend(people=4, studies=[study])
"""
MODULES = ("econevents", "sitecustomize", "json", "numpy", "pandas", "matplotlib", "jinja2")


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A run, its fork and a study, whose code leaves the file `ran` beside them."""
    root = tmp_path_factory.mktemp("originals")
    trap = f"open({str(root / 'ran')!r}, 'w').close()\n"
    (scenario := root / "theirs.py").write_text(trap + SCENARIO)
    run = ee.Simulation(scenario, out=root / "run").run("2h")
    run.fork("1h", do="coins=2", out=root / "fork").run()
    ee.run_study(scenario, "more", out=root / "study", workers=1)
    for folder in ("fork", "fork/source", "study"):
        for module in MODULES:
            (root / folder / f"{module}.py").write_text(trap)
    (root / "ran").unlink()
    return root


@pytest.fixture
def theirs(originals):
    shutil.copytree(originals, ".", dirs_exist_ok=True)


@pytest.mark.slow
def test_reading_runs_none_of_its_code(originals, theirs, cli):
    for words in ("verify fork", "report fork", "compare run fork", "verify study", "report study"):
        cli(*words.split())
    # Only a new process imports afresh, and so could take their modules for its own.
    script = shutil.which("econevents", path=Path(sys.executable).parent)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    for folder, line in (
        ("fork/source", [script, "report", ".."]),
        ("study", [sys.executable, "-P", "-m", "econevents", "verify", "."]),
    ):
        subprocess.run(line, cwd=folder, env=environment, check=True, capture_output=True)
    assert not (originals / "ran").exists()
    cli("verify", "fork", "--replay")
    (originals / "ran").unlink()


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("fork/run.json", {"time": -1}, "damaged at time"),
        ("fork/run.json", {"minor_units": 0}, "damaged at minor_units"),
        ("fork/run.json", {"lineage": [{}]}, "damaged at lineage"),
        ("fork/run.json", {"checkpoints": []}, "damaged at checkpoints"),
        ("fork/run.json", "[" * 100_000, "is damaged"),
        ("study/study.json", {"arms": {}}, "lacks its control"),
        ("study/study.json", {"contrasts": {"x": {}}}, "or a contrast"),
        ("study/study.json", {"seeds": 10**12}, "limit of 1,000,000 replications"),
        ("study/study.json", "[" * 100_000, "Cannot read the study"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_edited_description_gets_a_message(theirs, cli, file, change, cause):
    path = Path(file)
    is_text = isinstance(change, str)
    path.write_text(change if is_text else json.dumps(json.loads(path.read_bytes()) | change))
    for command in ("verify", "report"):
        assert cause in cli(command, path.parent, status=2)


@pytest.mark.parametrize(
    ("file", "column"),
    [
        ("fork/tables/accounts/end.parquet", "outside"),
        ("fork/parent/metrics.parquet", "value"),
        ("study/runs/seed-0/future-0/readings.parquet", "value"),
    ],
)
def test_an_edited_table_gets_a_message(theirs, cli, file, column):
    table = pd.read_parquet(file)
    for edited in (table.drop(columns=column), table.assign(**{column: "text"})):
        edited.to_parquet(file)
        assert "is damaged" in cli("report", file.partition("/")[0], status=2)
