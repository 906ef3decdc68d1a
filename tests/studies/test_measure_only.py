"""A study that only measures gives the same answers, and any of its runs can be had in full."""

import shutil

import pandas as pd
import pytest
from econevents_scenarios.crowd import CrowdExchange
from econevents_scenarios.exchange import Exchange, Person
from typer.testing import CliRunner

import econevents as ee
from econevents.cli import app
from econevents.runs.writing import RunWriter
from econevents.studies import StudyResult

THIN, WHOLE = "runs/seed-1/future-1/2-more", "runs/seed-0/future-0/2-more"


class Prize(ee.Part):
    winners = ee.record(agent=str)

    def pulse(self, world):
        if world.params.coins > 1:
            self.winners.add(world.agents(Person)[0].id)


def legs(arm, control):
    return {"legs": len(arm.table("transactions")) - len(control.table("transactions"))}


def study(**more):
    arms = {"usual": ee.Arm(), "more": ee.Arm("coins=3"), "same": ee.Arm("coins=1")}
    return ee.Study("s", arms=arms, **{"at": "3h", "until": "7h", "seeds": 2, "futures": 2} | more)


prizes = ee.Scenario(Exchange, Prize)
DESIGNS = {
    "treated": (prizes, study(treated=("winners", "agent"), follow="gift")),
    "measure": (prizes, study(measure=legs, seeds=1)),
    "crowd from the start": (ee.Scenario(CrowdExchange), study(at=0, futures=1)),
}


@pytest.fixture(scope="module")
def thin(tmp_path_factory):
    out = tmp_path_factory.mktemp("thin") / "study"
    return ee.run_study(*DESIGNS["treated"], out=out, measure_only=True, people=20)


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_the_effects_are_the_same_to_the_byte_and_all_of_it_replays(design, tmp_path):
    scenario, declared = DESIGNS[design]
    whole, thin = (
        ee.run_study(scenario, declared, out=tmp_path / str(only), measure_only=only, people=20)
        for only in (False, True)
    )
    assert (thin.path / "effects.csv").read_bytes() == (whole.path / "effects.csv").read_bytes()
    assert len(list(thin.path.glob("runs/*/future-*/*/tables/transactions"))) == 3
    assert len(list(thin.path.glob("runs/*/future-*/*/checkpoints"))) == 3
    assert thin.verify(replay=True, scenario=scenario)


def test_a_table_that_was_left_out_is_never_read_as_empty(thin, tmp_path):
    sim, whole = (ee.Simulation.open(thin.path / each, prizes) for each in (THIN, WHOLE))
    readers = [lambda: sim.table("goods"), lambda: sim.report(tmp_path / "report.html")]
    for read in [*readers, lambda: whole.compare(sim), lambda: sim.follow("gift").flows]:
        with pytest.raises(ee.InputError, match=r"only measured.*econevents rebuild"):
            read()
    assert len(sim.table("winners")) == 3
    assert "Follow the money" in (thin.path / "report.html").read_text(encoding="utf-8")


def test_a_run_is_rebuilt_in_full_and_so_is_a_fork_of_it(thin):
    sim = ee.Simulation.open(thin.path / THIN, prizes)
    direct = ee.Simulation(prizes, seed=1, people=20).run("3h").fork(do="coins=3", future=1)
    again = sim.rebuild()
    assert again.digest == direct.run("7h").digest
    for each in (again, sim.fork()):
        pd.testing.assert_frame_equal(each.table("transactions"), direct.table("transactions"))
        assert each.verify(replay=True)
    assert "rebuilt money: balances" in [check.name for check in sim.verify(replay=True).checks]


def test_code_that_gives_another_history_rebuilds_nothing(thin, tmp_path, monkeypatch):
    sim = ee.Simulation.open(thin.path / THIN, prizes)
    monkeypatch.setattr(Prize, "pulse", lambda self, world: None)
    with pytest.raises(ee.CheckError, match="another history"):
        sim.rebuild(tmp_path / "again")
    assert not (tmp_path / "again").exists()


def test_a_kill_while_tables_are_dropped_costs_nothing(tmp_path, monkeypatch):
    def killed(path):
        raise KeyboardInterrupt

    def run():
        return ee.run_study(*DESIGNS["measure"], out=tmp_path, measure_only=True, people=20)

    with monkeypatch.context() as patch:
        patch.setattr("econevents.runs.writing.shutil", type("shutil", (), {"rmtree": killed}))
        with pytest.raises(KeyboardInterrupt):
            run()
    assert run().verify()
    assert StudyResult(tmp_path).readings().query("metric == 'legs'")["value"].notna().sum() == 6


def test_the_first_replication_cannot_pass_without_its_books(thin, tmp_path):
    copy = shutil.copytree(thin.path, tmp_path / "copy")
    RunWriter(copy / WHOLE).only_measure(["winners"])
    assert "It differs in: tables" in repr(StudyResult(copy).verify())


def test_the_commands(tmp_path):
    source = tmp_path / "mine.py"
    source.write_text(
        "import econevents as ee\n"
        "gifts = ee.Study('gifts', arms={'a': ee.Arm(), 'b': ee.Arm('coins=2')}, until='2h')\n"
        "scenario = ee.load('exchange').extend(studies=[gifts])\n"
    )
    out, invoke = tmp_path / "study", CliRunner().invoke
    command = ["study", f"{source}:gifts", "--seeds=2", f"--out={out}"]
    assert invoke(app, [*command, "--measure-only"]).exit_code == 0
    assert "measure_only" in invoke(app, command).output
    arm = out / "runs/seed-1/future-0/2-b"
    assert "same digest" in invoke(app, ["rebuild", str(arm), f"--out={tmp_path / 'b'}"]).output
    assert ee.Simulation.open(tmp_path / "b").verify(replay=True)
