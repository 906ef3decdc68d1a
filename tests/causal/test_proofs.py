"""What no list of cases foresees is found by running."""

import builtins
import json
import math
import random
from pathlib import Path

import pytest

import econevents as ee


class Payer(ee.Part):
    extra: int = ee.param(0, live=True)

    source: ee.Account
    sink: ee.Account
    paid = ee.flow("payment")

    def build(self, world):
        self.source, self.sink = world.open_account(outside=True), world.open_account()

    def pulse(self, world):
        world.pay(self.source, self.sink, self.amount() + self.extra)


class StaleCache(Payer):
    """Its cache is taken once, so it follows from the state only at the moment of a restore."""

    hours: int = 0
    last: int = 0

    @ee.derived
    def rate(self):
        return 1 + self.hours

    def amount(self):
        self.hours += 1
        self.last = self.rate
        return self.rate


class OwnDice(Payer):
    def amount(self):
        return random.SystemRandom().randrange(1, 10**9)


class QuietCache(StaleCache):
    def amount(self):
        return super().amount() * 0 + 1

    @ee.metric
    def level(self, world):
        return self.last


def test_a_replay_restores_each_checkpoint_and_says_what_differs():
    sim = ee.Simulation(ee.Scenario(StaleCache)).run("3h").run("6h")
    checks = {check.name: check for check in sim.verify(replay=True).checks}
    assert checks["replay"].ok
    assert not checks["checkpoints"].ok
    said = checks["checkpoints"].detail
    assert "the checkpoint at 3h does not run on" in said
    assert "the table transactions has" in said
    assert "stale_cache.last (2 against 5)" in said


def test_the_last_checkpoint_is_run_on_too():
    assert "the checkpoint at 3h" in repr(
        ee.Simulation(ee.Scenario(StaleCache)).run("3h").verify(replay=True)
    )


@pytest.mark.parametrize(
    ("part", "said"),
    [(StaleCache, "stale_cache.last"), (QuietCache, "'level'"), (OwnDice, "another history")],
)
def test_an_effect_stops_if_an_unchanged_branch_differs(part, said):
    sim = ee.Simulation(ee.Scenario(part)).run("3h")
    with pytest.raises(ee.CheckError, match="An unchanged branch, restored at 3h") as error:
        ee.effect(sim, do="extra=1", until="6h", futures=2)
    assert said in str(error.value)


@pytest.mark.parametrize(("part", "at"), [(StaleCache, "3h"), (OwnDice, 0)])
def test_a_study_stops_too_and_reports_nothing(part, at):
    arms = {"a": ee.Arm(), "b": ee.Arm("extra=1")}
    study = ee.Study("s", arms=arms, at=at, until="6h", seeds=3)
    for _ in range(2):
        with pytest.raises(ee.CheckError, match="An unchanged branch"):
            ee.run_study(ee.Scenario(part), study, out="study")
        assert not Path("study/effects.csv").exists()
    assert len([*Path("study").rglob("readings.parquet")]) == 1


def test_a_failed_replication_shows_its_traceback(caplog):
    class Fuse(Payer):
        def amount(self):
            return 1 // (2 - self.world.now // ee.HOUR)

    study = ee.Study("s", arms={"a": ee.Arm()}, until="3h", seeds=2)
    ee.run_study(ee.Scenario(Fuse), study, out="study")
    assert "2 of the replications failed" in caplog.text
    assert "in amount\n    return 1 // (2 - self.world.now // ee.HOUR)\nZeroDiv" in caplog.text


def test_a_run_replays_where_sums_round_otherwise(monkeypatch):
    class Moods(Payer):
        total: float = 0.0

        def amount(self):
            self.total = sum([0.1] * (10 + self.world.now // ee.HOUR))
            return 1

        @ee.metric
        def mood(self, world):
            return self.total

    def exact(values, start=0):
        values = [*values]
        return math.fsum(values) if values[:1] == [0.1] else usual(values, start)

    def one_by_one(values, start=0):
        for value in values:
            start = start + value
        return start

    usual = builtins.sum
    monkeypatch.setattr(builtins, "sum", one_by_one)
    sim = ee.Simulation(ee.Scenario(Moods)).run("2h").fork("1h").run()
    monkeypatch.setattr(builtins, "sum", exact)
    assert ee.Simulation(ee.Scenario(Moods)).run("2h").metrics != sim.metrics
    assert sim.verify(replay=True)


MOOD = """
import econevents as ee

class Mood(ee.Part):
    step: int = ee.param(1, live=True)
    level: int = 0

    def pulse(self, world):
        self.level += self.step

    @ee.metric
    def mood(self, world):
        return self.level

scenario = ee.Scenario(Mood)
"""


def test_runs_that_differ_only_in_a_metric_are_not_identical(cli):
    Path("mood.py").write_text(MOOD)
    cli("run", "mood.py", "--until", "10h", "--out", "run")
    for step, is_same in ((100, False), (1, True)):
        cli("fork", "run", "--at", "5h", "--do", f"step={step}", "--out", step)
        assert cli("compare", "run", step, "--json")["identical"] == is_same
    parting = cli("compare", "run", 100, "--json")["first_divergence"]
    assert (parting["time"], parting["table"], parting["second"]["value"]) == (
        25200,
        "metrics",
        106,
    )


def notes_of(folder):
    return json.loads(Path(folder, "run.json").read_text())["notes"]


@pytest.mark.parametrize("edited", ["run/source/mood.py", "mood.py", "mood2.py"])
def test_a_fork_under_edited_code_warns_and_keeps_a_note(edited, cli, caplog):
    Path("mood.py").write_text(MOOD)
    cli("run", "mood.py", "--until", "4h", "--out", "run")
    Path(edited).write_text(MOOD.replace("+= self.step", "+= self.step * (1 + world.now // 9000)"))
    own = [] if "/" in edited else ["--scenario", edited]
    cli("fork", "run", "--at", "2h", "--out", "fork", *own)
    assert notes_of("fork") == ["The scenario's code was changed at 2h."]
    assert notes_of("fork")[0] in caplog.text
    assert cli("verify", "fork", "--replay", "--json")["ok"]


def test_a_fork_that_only_adds_a_part_does_not_warn(cli):
    Path("mood.py").write_text(MOOD)
    Path("more.py").write_text(
        "import econevents as ee\nclass More(ee.Part): pass\n"
        "scenario = ee.load('mood.py').extend(More)"
    )
    cli("run", "mood.py", "--until", "4h", "--out", "run")
    cli("fork", "run", "--at", "2h", "--out", "fork", "--scenario", "more.py")
    assert notes_of("fork") == []
    assert "parent: it replays too" in cli("verify", "fork", "--replay")


def test_an_edited_cell_warns_and_its_effects_can_still_be_measured(caplog):
    def cell(code):
        exec(code, names := {"__name__": "__main__"})
        return names["scenario"]

    paying = MOOD + "Mood.rows = ee.record(n=int)\n"
    paying = paying.replace("+= self.step", "+= self.step; self.rows.add(self.level)")
    sim = ee.Simulation(cell(paying)).run("2h")
    same = sim.fork(scenario=cell("\n\n" + paying))
    assert notes_of(same.path) == []
    edited = same.fork(scenario=cell(paying.replace("+= self.step", "+= 2 * self.step")))
    assert "The scenario's code was changed at 2h" in caplog.text
    effect = ee.effect(edited, do="step=2", until="4h", futures=2)
    assert effect.table().loc["mood", "estimate"] == 2
    assert "proves less" in caplog.text
