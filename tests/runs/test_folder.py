import ast
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents import running
from econevents.runs import audit, writing


@pytest.fixture
def folder(tmp_path):
    return ee.Simulation("town", map="generated", residents=20, out=tmp_path / "run").run("2d").path


def edit(folder, table, change):
    path = max((folder / "tables" / table).glob("*.parquet"))
    rows = pd.read_parquet(path)
    change(rows)
    rows.to_parquet(path, index=False)
    return rows


def test_the_folder_has_the_promised_fields_and_no_absolute_path(folder):
    text = (folder / "run.json").read_text()
    fields = "format scenario seed params lineage status time digest currency minor_units metrics"
    assert {*fields.split()} <= json.loads(text).keys()
    assert str(folder.parent) not in text
    promised = {
        "transactions": "time posting payer payee amount kind",
        "accounts": "account owner sector outside opening closing",
        "actions": "time agent action ok reason",
        "metrics": "time metric unit value",
    }
    for table in (folder / "tables").iterdir():
        rows = pd.read_parquet(table)
        assert {*promised.get(table.name, "time").split()} <= {*rows.columns}
        assert rows["time"].is_monotonic_increasing


def test_verify_names_the_account_when_one_amount_is_changed(folder, cli):
    def add_one(rows):
        rows.loc[100, "amount"] += 1

    leg = edit(folder, "transactions", add_one).loc[100]
    said = cli("verify", folder, status=1)
    assert f"{leg['payer']} closes at" in said
    assert f"{leg['payee']} closes at" in said


@pytest.mark.parametrize(
    ("table", "column", "check"),
    [
        ("accounts", "closing", "money: conservation"),
        ("goods", "quantity", "goods: balances"),
        ("metrics", "value", "money metrics"),
    ],
)
def test_verify_catches_other_edits(table, column, check, folder, cli):
    def add_one(rows):
        rows[column] += 1

    if table == "metrics":
        (folder / "tables" / table / "end.parquet").unlink()
    edit(folder, table, add_one)
    assert f"FAIL {check}" in cli("verify", folder, status=1)


@pytest.mark.parametrize(("postings", "detail"), [([1, 2], "a fell to -2"), ([1, 1], "no account")])
def test_a_limit_is_checked_after_each_posting_and_not_within_one(postings, detail):
    legs = pd.DataFrame({"payer": ["a", "b"], "payee": ["b", "a"], "amount": 5, "time": 0})
    accounts = pd.DataFrame({"account": ["b", "a"], "opening": 3, "closing": 3, "credit": 0})
    accounts = accounts.assign(good="money", outside=False)
    *others, limits = audit._books("money", legs.assign(posting=postings), accounts)
    assert all(check.ok for check in others)
    assert limits.detail.startswith(detail)


def test_replay_catches_an_edit_that_keeps_the_books(folder, cli):
    def rename(rows):
        rows.loc[5, "action"] = "dance"

    edit(folder, "actions", rename)
    assert "FAIL checksums: tables/actions/" in cli("verify", folder, status=1)
    assert "action=dance" in cli("verify", folder, "--replay", status=1)


def test_verify_shares_no_code_with_the_ledger():
    tree = ast.parse(Path(audit.__file__).read_text())
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert {m for m in modules if m.startswith("econevents")} == {
        "econevents.runs.integrity",
        "econevents.runs.matrix",
        "econevents.runs.reading",
        "econevents.runs.tape",
    }


def test_flushes_and_checkpoints_leave_no_trace(monkeypatch):
    plain = ee.Simulation("exchange").run("2d")
    monkeypatch.setattr(running, "BATCH_CELLS", 100)
    monkeypatch.setattr(running, "_WAKE_UPS_A_STEP", 15)
    monkeypatch.setattr(writing, "FILE_ROWS", 150)
    busy = ee.Simulation("exchange", checkpoint_every="7h11m").run("1d1s").run("2d")
    assert len([*(busy.path / "tables" / "transactions").iterdir()]) > 15
    assert busy.digest == plain.digest
    for table in ("transactions", "accounts", "metrics", "pulses"):
        assert busy.table(table).equals(plain.table(table))


def test_an_error_in_a_scenario_leaves_the_last_checkpoint_good(tmp_path):
    class Fuse(ee.Part):
        def pulse(self, world):
            if world.now == 5 * ee.HOUR:
                raise ZeroDivisionError

    sim = ee.Simulation(ee.load("exchange").extend(Fuse), checkpoint_every="2h", out=tmp_path)
    with pytest.raises(ZeroDivisionError):
        sim.run("1d")
    assert json.loads((tmp_path / "run.json").read_text())["status"] == "failed"
    assert sim.time == sim.world.now == 4 * ee.HOUR
    assert sim.verify(replay=True)


def test_a_second_writer_is_refused(tmp_path):
    first = ee.Simulation("exchange", out=tmp_path)
    second = ee.Simulation.open(tmp_path)

    def intrude(now):
        with pytest.raises(ee.InputError, match="Another process"):
            second.run("2h")

    first.run("1h", progress=intrude)
    with pytest.raises(ee.InputError, match="continued elsewhere"):
        second.run("2h")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", "stopped"), ("SIGKILL", "running")])
def test_an_interrupted_run_resumes(name, status, tmp_path, cli):
    words = [
        "-m",
        "econevents",
        "run",
        "exchange",
        "--until",
        "4mo",
        "--checkpoint-every",
        "2d",
        "--out",
    ]
    with subprocess.Popen(
        [sys.executable, *words, tmp_path / "run"], stdout=subprocess.DEVNULL
    ) as run:
        while run.poll() is None and len([*tmp_path.glob("run/checkpoints/*.checkpoint")]) < 3:
            time.sleep(0.005)
        run.send_signal(getattr(signal, name))
    assert run.returncode != 0
    assert json.loads((tmp_path / "run" / "run.json").read_text())["status"] == status
    whole = ee.Simulation("exchange").run("4mo")
    assert cli("resume", "run", "--json")["digest"] == whole.digest
    assert pd.read_parquet(tmp_path / "run/tables/transactions").equals(whole.table("transactions"))
    cli("verify", "run")


def test_a_newer_format_is_refused(folder, cli):
    info = folder / "run.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | {"format": 99}))
    assert "Upgrade econevents" in cli("verify", folder, status=2)
