"""What bundled parts have gained since a release breaks none of its programs or stored work."""

import zipfile
from pathlib import Path

import pytest

import econevents as ee
from econevents.geography import Streets
from econevents.studies import StudyResult

RELEASED = Path(__file__).parent / "1"


def unpacked(name):
    with zipfile.ZipFile(RELEASED / name) as files:
        files.extractall("old")
    return Path("old")


class Wards(ee.Part):
    zones: int = ee.param(4)
    price_spread: str = ee.param("wide", live=True)

    @ee.metric
    def people_cut_off(self, world):
        return self.zones


def test_a_users_names_win_over_those_that_were_added():
    town = ee.load("town").extend(map="generated:30", residents=3, arrivals_per_hour=0)
    sim = ee.Simulation(town.extend(Wards), zones=7, do="price_spread=narrow@1h").run("12h")
    assert sim.metrics["people_cut_off"] == 7
    assert sim.world.part(Streets).zones is None
    assert sim.digest == ee.Simulation(town).run("12h").digest == sim.fork("3h").run().digest
    assert ee.Scenario(Wards, Streets).parameters["zones"].owner == "Wards"


@pytest.mark.slow
def test_a_released_study_of_the_town_resumes(cli):
    """Its second seed is still to be run."""
    old = unpacked("studies/town.zip")
    source = (old / "mine.py").rename("mine.py")
    plan = (old / "study.json").read_bytes()
    assert "another plan (params" in cli(
        "study", f"{source}:s", "--set", "price_spread=0", "--out", old, status=2
    )
    assert cli("study", f"{source}:s", "--out", old, "--json")["replications"] == {"used": 2}
    assert (old / "study.json").read_bytes() == plan
    assert StudyResult(old).verify(replay=True)


@pytest.mark.slow
def test_a_released_run_replays_after_it_is_resumed_and_forked():
    old = ee.Simulation.open(unpacked("scenarios/town.zip"))
    end = old.time
    assert old.fork(end - ee.HOUR, do="vat=0.2").run().verify(replay=True)
    assert old.run(end + ee.DAY).verify(replay=True)
    assert old.fork(end + ee.HOUR).run().verify(replay=True)
