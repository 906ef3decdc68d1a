"""Any file can be a part's input."""

import json
import shutil
from pathlib import Path

import pytest

import econevents as ee

SOURCE = """
import json
import econevents as ee

class Rain(ee.Part):
    rainfall: ee.File = ee.param(None)
    fallen = ee.record(mm=int)

    def pulse(self, world):
        self.fallen.add(json.load(self.rainfall.open())[world.now // ee.HOUR])

scenario = ee.Scenario(Rain)
"""


def test_the_folder_keeps_the_file_and_replays_without_the_original(cli):
    Path("rain.py").write_text(SOURCE)
    Path("mm.json").write_text(json.dumps([4, 0, 9, 2]))
    assert "--set rainfall=FILE" in cli("run", "rain.py", "--out", "none", status=2)
    cli("run", "rain.py", "--set", "rainfall=mm.json", "--until", "2h", "--out", "run")
    Path("mm.json").unlink()
    shutil.move("run", "elsewhere")
    assert cli("verify", "elsewhere", "--replay", "--json")["ok"]
    assert ee.Simulation.open("elsewhere").run("3h").table("fallen")["mm"].tolist() == [4, 0, 9]


def test_text_is_decoded_or_refused():
    assert ee.File("a.txt", "फेवा".encode("utf-8-sig")).text() == "फेवा"
    assert ee.File("a.txt", b"caf\xe9").text("cp1252") == "café"
    with pytest.raises(ee.InputError, match=r"a\.txt is not UTF-8"):
        ee.File("a.txt", b"caf\xe9").text()


def test_a_file_over_the_limit_is_not_read(monkeypatch):
    monkeypatch.setattr(ee.File, "most_bytes", 1_000_000)
    Path("big.bin").write_bytes(bytes(1_500_000))
    with pytest.raises(ee.InputError, match=r"1\.5 MB, over the limit of 1 MB"):
        ee.File.load("big.bin", {})
