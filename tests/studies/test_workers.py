"""Effects, sensitivity and calibration give the same on workers as in one process."""

import shutil
from pathlib import Path

import pytest

import econevents as ee
from econevents.studies import calibrate, executors, sensitivity
from econevents.studies.conducting import job_for

RANGES = {"price": (5, 20), "farmers": (2, 9)}


def results(harvest, **where):
    sim = ee.Simulation(harvest, seed=2).run("3h")
    # Between two checkpoints, so that a worker has to catch up.
    start, told = ee.Checkpoint(sim, 7777), []
    effect = ee.effect(start, do="gift(5)", until="6h", futures=5, progress=told.append, **where)
    assert told == [1, 2, 3, 4, 5]
    indices = sensitivity(harvest, RANGES, "earned", until="2h", samples=3, seeds=2, **where)
    fit = calibrate(harvest, RANGES, {"earned": 300}, until="2h", evaluations=6, **where)
    return [table.to_csv() for table in (effect.pairs, effect.outcomes, indices, fit.fitted)]


@pytest.mark.slow
def test_workers_give_the_same_though_one_is_killed(examples, monkeypatch):
    here = results(examples / "harvest.py")
    Path("kill").touch()
    monkeypatch.setenv("KILL_FILE", str(Path("kill").absolute()))
    # Only a worker may find the file, and this process runs the same seed.
    monkeypatch.setattr(
        Path, "exists", lambda path, usual=Path.exists: path.name != "kill" and usual(path)
    )
    assert results(examples / "harvest.py", workers=2) == here
    assert not Path("kill").is_file()


@pytest.mark.slow
@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_gives_the_same(examples):
    from distributed import LocalCluster

    harvest = ee.load(shutil.copy(examples / "harvest.py", "harvest.py"))
    Path("harvest.py").unlink()
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        assert results(harvest, scheduler=cluster.scheduler_address) == results(harvest)


def test_a_worker_warms_up_once_for_a_seeds_futures(examples, monkeypatch):
    study = ee.Study("s", arms={"a": ee.Arm()}, at="2h", until="3h", seeds=2, futures=2)
    job, built = job_for(examples / "harvest.py", study, None, None, None, (), {}), []
    part, remotely = job.scenario.parts[0], executors.Remotely(job)
    monkeypatch.setattr(
        part, "build", lambda self, w, usual=part.build: built.append(usual(self, w))
    )
    assert all("readings.parquet" in remotely(each) for each in job.plan.replications())
    assert len(built) == 2


class Mill(ee.Part):
    workers: int = ee.param(1)
    pace: float = ee.param(1)

    @ee.metric
    def output(self, world):
        return self.workers * self.pace


def test_a_scenarios_own_parameter_called_workers_keeps_its_meaning():
    indices = sensitivity(ee.Scenario(Mill), {"pace": (0, 1)}, "output", until="1h", workers=50)
    assert indices["mu"].item() == pytest.approx(50)


def test_with_a_model_an_effect_stays_in_this_process(server, caplog):
    params = {"map": "generated:30", "residents": 2, "arrivals_per_hour": 0, "model": "openai/a"}
    sim = ee.Simulation("town", llm=server.llm(), **params)
    ee.effect(sim, do="vat=0.2", until="1h", futures=2, workers=2)
    assert "runs in this process" in caplog.text
