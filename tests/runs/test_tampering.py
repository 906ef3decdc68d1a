"""Every change to a fork's folder that would alter a report or a continuation is caught.

Plain `verify` catches it by its checksums. If those are computed anew, `--replay` catches it.
"""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents.causal.snapshots import unpack
from econevents.engine.packing import packed
from econevents.runs import seals
from econevents.runs.audit import audit
from econevents.runs.reading import Run, RunInfo
from econevents.runs.tape import Tape

SCENARIO = '''
import econevents as ee
from dataclasses import dataclass

@dataclass
class Row:
    price: float

class Buyer(ee.Agent):
    wallet: ee.Account
    basket: ee.Account
    mood: float = 0.0

    def wake(self, world):
        self.mood += self.random("mood").normal()
        world.part(Stall).buy(self)

class Stall(ee.Part):
    menu: ee.Table | None = ee.param(None)
    markup: float = ee.param(1, live=True)
    till: ee.Account
    farm: ee.Account
    sold = ee.record(price=int)
    takings = ee.flow("sale")

    def build(self, world):
        world.currency = "EUR"
        self.till, self.farm = world.open_account(), world.open_account(good="fig", outside=True)
        for _ in range(4):
            money = world.open_account(self.random("money").integer(5000, 9000))
            world.add(Buyer(wallet=money, basket=world.open_account(good="fig")))

    @ee.action
    def buy(self, buyer):
        price = self.world.money(self.menu.rows(Row)[0].price * self.markup)
        figs = buyer.random("figs").integer(1, 3)
        self.sold.add(price)
        money = (buyer.wallet, self.till, price * figs, "sale")
        return self.world.post([money, (self.farm, buyer.basket, figs, "fig")])

    @ee.metric
    def mood(self, world):
        return sum(buyer.mood for buyer in world.agents(Buyer))

    @ee.outcome(Buyer)
    def figs(self, world, buyer):
        """Figs bought."""
        return buyer.basket.balance

scenario = ee.Scenario(Stall)
'''
TABLES = [
    "transactions",
    "goods",
    "accounts",
    "stocks",
    "actions",
    "metrics",
    "pulses",
    "agents",
    "baseline",
    "sold",
]
FILES = {
    **{f"tables/{name}": f"tables/{name}/*.parquet" for name in TABLES},
    "parent/metrics": "parent/metrics.parquet",
    "parent/agents": "parent/agents.parquet",
    "checkpoint": "checkpoints/*",
    "source": "source/stall.py",
    "input": "source/inputs/menu.csv",
    "report": "report.html",
}
EDITS = {
    "format": 1,
    "scenario": "other",
    "seed": 2,
    "status": "stopped",
    "time": 18_000,
    "until": 1,
    "digest": "0" * 64,
    "currency": "USD",
    "minor_units": 10,
    "pulse": 1800,
    "parts": ["stall", "tax"],
    "params": {"menu": "menu.csv", "markup": 3},
    "lineage": [{"time": 9000, "future": 0, "interventions": [], "parts": []}],
    "metrics": {"takings": 1.0, "mood": 2.0},
    "metrics_at_fork": {"takings": 1.0, "mood": 2.0},
    "metric_definitions": {"mood": {"doc": "", "money": True, "cumulative": True, "kinds": []}},
    "outcomes": {"figs": "Figs stolen."},
    "source": "exchange",
    "source_hashes": {"stall.py": "0" * 64},
    "inputs": {},
    "versions": {"python": "2.7"},
    "platform": "Amiga",
    "llm": {"calls": 3},
    "llm_access": {"budget_usd": 1000},
    "notes": ["Approved."],
    "caveats": ["A stand-in made it."],
    "checkpoint_every": 60,
    "checkpoints": None,
    "controls": [],
    "roles": {"outcomes": {"sales": "share"}},
    "start_date": "2020-01-01",
    "stand_ins": {"shop": "Other"},
    "part_versions": {"stall": 5},
    "earlier_code": {"edited code": 60},
    "parent_code": {"edited code": 60},
    "expected": {"1": "0"},
    "left_out": ["transactions"],
    "files": {},
    "tape": [1, "0"],
    "seal": {},
}
# What a run was called, asked to do and run on is not in its history, so no replay can know it.
ONLY_SEALED = {"format", "scenario", "status", "until", "versions", "platform", "llm_access"}
ONLY_SEALED |= {"notes", "caveats", "checkpoint_every", "part_versions", "earlier_code", "expected"}
ONLY_SEALED |= {"files", "tape", "seal", "source_hashes", "parent_code", "report"}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """The fork that is tampered with, and another whose files are swapped in."""
    root = tmp_path_factory.mktemp("originals")
    for name, seed, code, price in (("fork", 1, "3", "0.5"), ("other", 2, "4", "0.7")):
        (folder := root / f"{name}-files").mkdir()
        (folder / "stall.py").write_text(SCENARIO.replace("(1, 3)", f"(1, {code})"))
        (folder / "menu.csv").write_text(f"price\n{price}\n")
        parent = ee.Simulation(folder / "stall.py", seed=seed, menu=folder / "menu.csv").run("5h")
        parent.fork("2h30m", do="markup=2", out=root / name).run("6h").report()
    return root


@pytest.fixture
def fork(originals):
    return Path(shutil.copytree(originals / "fork", "fork"))


def is_caught(folder, replay=False):
    try:
        return not (
            ee.Simulation.open(folder).verify(replay=True) if replay else audit(Run(folder))
        )
    except ee.InputError:
        return True


def reseal(folder):
    info = json.loads((folder / "run.json").read_text())
    info["files"] = {name: seals.file_seal(folder / name) for name in seals.files_in(folder)}
    info["tape"] = Tape(folder).seal()
    for stored in info.get("inputs", {}).values():
        if (file := folder / "source" / stored["file"]).exists():
            stored["sha256"] = seals.file_seal(file)
    if (file := folder / "source" / "stall.py").exists():
        info["source_hashes"] = {"stall.py": seals.file_seal(file)}
    info["seal"] = seals.field_seals(info)
    (folder / "run.json").write_text(json.dumps(info))
    (folder / "report.html").unlink(missing_ok=True)


def edit_checkpoint(file):
    state = unpack(file.read_bytes(), "")
    state["members"][-1][-1]["mood"] += 1
    body = zlib.compress(packed(state))
    file.write_bytes(b"econevents checkpoint 1\n" + sha256(body).digest() + body)


def edit(file, column=-1):
    if file.suffix == ".checkpoint":
        edit_checkpoint(file)
    elif file.suffix == ".parquet":
        rows = pd.read_parquet(file)
        name = rows.columns.drop("time")[column] if isinstance(column, int) else column
        value = rows[name].iloc[0]
        rows.loc[0, name] = value + 1 if rows[name].dtype.kind in "if" else "edited"
        rows.to_parquet(file, index=False)
    else:
        old, new = {".py": ("(1, 3)", "(1, 2)"), ".csv": ("5", "6")}.get(
            file.suffix, ("EUR", "USD")
        )
        file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def change_file(kind, how, fork, other):
    def largest(root):
        files = sorted(root.glob(FILES[kind]))
        return files[-1] if kind == "checkpoint" else max(files, key=lambda f: f.stat().st_size)

    file = largest(fork)
    if how == "edit":
        edit(file)
    elif how == "swap":
        shutil.copyfile(largest(other), file)
    else:
        file.unlink()


def change_field(name, how, fork, other):
    """Whether that made any difference."""
    info = json.loads((fork / "run.json").read_text())
    before = dict(info)
    if how == "delete":
        del info[name]
    elif how == "swap":
        info[name] = json.loads((other / "run.json").read_text())[name]
    elif name == "checkpoints":
        first, *rest = info[name]
        info[name] = [first | {"digest": "0" * 64}, *rest]
    else:
        info[name] = EDITS[name]
    (fork / "run.json").write_text(json.dumps(info))
    return info != before


def test_every_kind_of_file_and_field_is_tried(fork):
    files = {p for p in fork.rglob("[!.]*") if p.is_file()} - {fork / "run.json"}
    assert files == {file for pattern in FILES.values() for file in fork.glob(pattern)}
    assert EDITS.keys() == RunInfo.model_fields.keys()


def test_an_untouched_folder_passes_however_it_is_laid_out(fork):
    info = json.loads((fork / "run.json").read_text())
    (fork / "run.json").write_text(json.dumps(info, indent=8), newline="\r\n")
    for name in ("source/stall.py", "report.html"):
        (fork / name).write_bytes((fork / name).read_bytes().replace(b"\n", b"\r\n"))
    (fork / "tables" / ".DS_Store").touch()
    assert not is_caught(fork, replay=True)
    reseal(fork)
    assert not is_caught(fork, replay=True)


def test_a_replay_names_the_one_entry_that_differs(fork):
    info = json.loads((fork / "run.json").read_text())
    name = next(iter(info["metric_definitions"]))
    info["metric_definitions"][name]["unit"] = "furlongs"
    (fork / "run.json").write_text(json.dumps(info))
    reseal(fork)
    said = str(ee.Simulation.open(fork).verify(replay=True))
    assert f"metric_definitions[{name}][unit] = 'furlongs', and the replay " in said


@pytest.mark.parametrize("how", ["edit", "delete", "swap"])
@pytest.mark.parametrize("kind", FILES)
def test_verify_catches_a_changed_file(kind, how, fork, originals):
    change_file(kind, how, fork, originals / "other")
    if how == "delete" and kind in ("checkpoint", "report"):  # both can be made again
        assert not is_caught(fork)
        whole = ee.Simulation.open(shutil.copytree(originals / "fork", "whole"))
        assert ee.Simulation.open(fork).run("8h").digest == whole.run("8h").digest
    else:
        assert is_caught(fork)


@pytest.mark.parametrize("name", EDITS)
def test_verify_catches_a_changed_field(name, fork, originals):
    for how in ("edit", "delete", "swap"):
        is_changed = change_field(name, how, fork, originals / "other")
        assert is_changed or how == "swap"
        assert is_caught(fork) == is_changed, how
        shutil.copyfile(originals / "fork" / "run.json", fork / "run.json")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["edit", "delete", "swap"])
@pytest.mark.parametrize("kind", [kind for kind in FILES if kind not in ONLY_SEALED])
def test_a_replay_catches_a_file_with_a_new_checksum(kind, how, fork, originals):
    change_file(kind, how, fork, originals / "other")
    reseal(fork)
    assert is_caught(fork, replay=True) != (how == "delete" and kind == "checkpoint")


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in EDITS if name not in ONLY_SEALED])
def test_a_replay_catches_a_field_with_a_new_checksum(name, fork, originals):
    for how in ("edit", "swap"):
        if change_field(name, how, fork, originals / "other"):
            if (name, how) == ("inputs", "swap"):  # a new checksum would undo it
                continue
            reseal(fork)
            assert is_caught(fork, replay=True), how
        shutil.copyfile(originals / "fork" / "run.json", fork / "run.json")


def test_a_replay_catches_another_owner_and_money_that_was_always_there(fork):
    file = fork / "tables" / "accounts" / "end.parquet"
    for columns in (["owner"], ["opening", "closing"]):
        kept = file.read_bytes()
        for column in columns:
            edit(file, column)
        reseal(fork)
        assert not is_caught(fork)
        assert "in accounts" in repr(ee.Simulation.open(fork).verify(replay=True))
        file.write_bytes(kept)


def test_a_replay_names_the_field_that_a_checkpoint_has_wrong(fork):
    edit_checkpoint(max(fork.glob("checkpoints/*")))
    reseal(fork)
    said = repr(ee.Simulation.open(fork).verify(replay=True))
    assert "the checkpoint at 6h differs from the replay's state in buyer-4.mood" in said


@pytest.mark.parametrize("is_resealed", [False, True])
def test_another_run_s_checkpoint_is_never_continued(is_resealed, fork, originals, cli):
    change_file("checkpoint", "swap", fork, originals / "other")
    if is_resealed:
        reseal(fork)
    for words in ("resume fork --until 8h", "fork fork --at 6h --out new"):
        assert "Delete it, and the run is replayed" in cli(*words.split(), status=2)


def test_going_on_hides_no_edit(fork, cli):
    edit(max(fork.glob("tables/sold/*")))
    assert "not the file that the run wrote" in cli(
        "fork", fork, "--at", "6h", "--out", "new", status=2
    )
    cli("resume", fork, "--until", "7h")
    assert "FAIL checksums: tables/sold/" in cli("verify", fork, status=1)
    change_field("currency", "edit", fork, None)
    assert "has been edited at currency" in cli("resume", fork, "--until", "8h", status=2)


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE calls SET request = request || ' ' WHERE rowid = 1",
        "UPDATE calls SET reply = replace(reply, 'wait', 'wail')",
        "DELETE FROM calls WHERE rowid = 2",
    ],
)
def test_verify_catches_a_changed_tape(change, server, cli):
    server.script = lambda request, luck: ("wait", {})
    sim = ee.Simulation("herding", model="openai/scripted", out="run")
    sim.run("1d", llm=ee.LLM(api_base=server.url, max_failed_share=1))
    assert sim.verify()
    with closing(sqlite3.connect("run/tape.sqlite")) as tape, tape:
        tape.execute(change)
    assert "tape.sqlite is not the tape" in cli("verify", "run", status=1)
    assert "not the tape" in cli("fork", "run", "--at", "1h", "--out", "new", status=2)
