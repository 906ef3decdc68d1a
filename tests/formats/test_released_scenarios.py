"""Every released scenario keeps its history. These files are never made again.

`1/scenarios/NAME.zip` is a small fork of each, with an intervention and another future, that ends
in mid-pulse. `digests.json` holds the digest of a longer run of each at its usual size.

`attention` has another history on processors without AVX-512, so it is pinned on both kinds.
"""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import econevents as ee
from econevents.geography import load_map
from econevents.runs.environment import versions

PINNED = Path(__file__).parent / "1" / "scenarios"
DIGESTS = json.loads((PINNED / "digests.json").read_text())
OWN_KIND = PINNED / versions()["processor"].lower().replace(" ", "-")
if OWN_KIND.is_dir():
    DIGESTS |= json.loads((OWN_KIND / "digests.json").read_text())


@pytest.fixture(params=DIGESTS)
def pinned(request):
    name = f"{request.param}.zip"
    with zipfile.ZipFile((OWN_KIND if (OWN_KIND / name).exists() else PINNED) / name) as files:
        files.extractall("old")
    return ee.Simulation.open("old")


def test_a_released_run_replays(pinned):
    verdict = pinned.verify(replay=True)
    assert verdict, verdict
    assert pinned.digest[:12] in verdict.checks[-1].detail


def test_a_released_checkpoint_runs_on_as_it_did(pinned):
    fork = json.loads((pinned.path / "run.json").read_text())["lineage"][-1]["time"]
    assert pinned.fork(fork).run().digest == pinned.digest


def test_a_failed_replay_names_another_kind_of_processor(monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setitem(versions(), "processor", "of another kind")
        elsewhere.setattr("econevents.engine.luck._STEP", 1)
        ee.Simulation("exchange", out="run").run("2h")
    verdict = ee.Simulation.open("run").verify(replay=True)
    assert not verdict
    assert "processor was of another kind" in verdict.checks[-1].detail


def released_helsinki():
    """Release 0.1.0 read one restaurant's hours, "for request only", as always open."""
    town, always = load_map("helsinki"), ((0, 7 * ee.DAY),)
    return town.with_places(
        [
            replace(place, hours=always) if place.name == "Samovar" else place
            for place in town.places
        ]
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", DIGESTS)
def test_a_released_scenario_keeps_its_digest(name):
    run = DIGESTS[name]
    params = run["params"] | ({"map": released_helsinki()} if name == "town" else {})
    assert ee.Simulation(name, seed=1, **params).run(run["until"]).digest == run["digest"]
