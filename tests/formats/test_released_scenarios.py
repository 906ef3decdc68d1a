"""Every released scenario keeps its history. These files are never made again.

`1/scenarios/NAME.zip` is a small fork of each, with an intervention and another future, that ends
in mid-pulse. `digests.json` holds the digest of a longer run of each at its usual size.
"""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import econevents as ee
from econevents.geography import load_map

PINNED = Path(__file__).parent / "1" / "scenarios"
DIGESTS = json.loads((PINNED / "digests.json").read_text())


@pytest.fixture(params=DIGESTS)
def pinned(request):
    with zipfile.ZipFile(PINNED / f"{request.param}.zip") as files:
        files.extractall("old")
    return ee.Simulation.open("old")


def test_a_released_run_replays(pinned):
    verdict = pinned.verify(replay=True)
    assert verdict, verdict
    assert pinned.digest[:12] in verdict.checks[-1].detail


def test_a_released_checkpoint_runs_on_as_it_did(pinned):
    fork = json.loads((pinned.path / "run.json").read_text())["lineage"][-1]["time"]
    assert pinned.fork(fork).run().digest == pinned.digest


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
