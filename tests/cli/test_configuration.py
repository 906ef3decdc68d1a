"""`--params` with tables, events and nested values."""

import json
import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee

PAGE = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")
VILLAGE = re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1]
TABLES = ("households", "prices", "businesses")
EVENTS = ["grant(amount=500.0, recipients=10)@12h", "import_prices=1.1@1d..2d", "vat=0.2@1d..2d"]
NESTED = """
from dataclasses import dataclass
from pydantic import BaseModel, Field
import econevents as ee

class Band(BaseModel):
    rate: float = Field(le=1)
    above: int = Field(0, alias="from")

@dataclass(frozen=True)
class Fee:
    amount: int = 1

class Taxes(ee.Part):
    bands: list[Band] | None = ee.param(None, live=True)
    top: Band = ee.param(Band(rate=0.5))
    fee: Fee = ee.param(Fee())
    shares: dict[str, list[float]] = ee.param({})

    @ee.metric
    def due(self, world):
        return self.fee.amount + self.top.above + sum(band.above for band in self.bands or ())

trial = ee.Study("trial", arms=ee.grid(coins=[1, 2]), at="1h", until="3h", seeds=2)
scenario = ee.load("exchange").extend(Taxes, studies=[trial], people=4)
"""


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_every_form_gives_the_run_of_the_equal_csv(cli):
    values = tomllib.loads(VILLAGE)
    write("a.json", json.dumps(values | {"events": EVENTS}))
    Path("mön village.toml").write_bytes(VILLAGE.replace("\n", "\r\n").encode("utf-8-sig"))
    del values["events"]
    for name in TABLES:
        pd.DataFrame(values[name]).to_csv(f"{name}.csv", index=False)
    files = {name: f"{name}.csv" for name in TABLES}
    digests = {
        ee.Simulation("town", do=EVENTS, **given).run("26h").digest
        for given in (values, values | files)
    }
    for file in ("a.json", "mön village.toml"):
        words = ["--params", file, "--until", "26h", "--out", f"{file}.run", "--json"]
        digests.add(cli("run", "town", *words)["digest"])
    assert len(digests) == 1


def test_the_folder_needs_no_file_and_events_precede_do(cli):
    words = ["--params", write("p.toml", VILLAGE), "--do", "vat=0.3@1d", "--until", "6h"]
    info = cli("run", "town", *words, "--out", "a", "--json")
    assert info["lineage"][0]["interventions"] == [*EVENTS, "vat=0.3@1d"]
    Path("p.toml").unlink()
    resumed = cli("resume", "a", "--until", "14h", "--json")
    assert resumed["metrics"]["granted"] == 5000
    assert cli("fork", "a", "--at", "3h", "--out", "b", "--json")["digest"] == resumed["digest"]
    cli("verify", "b", "--replay")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("latitude = -0.002", 'latitude = "north"', "businesses[1].latitude 'north' is not a num"),
        ("latitude = -0.002", "latitude = 50", "businesses[1].latitude 50.0, longitude 0.001 is"),
        ("latitude = -0.002", "latitud = -0.002", "businesses[1].latitud=-0.002 looks like"),
        ('"cafe"', '"caff"', "businesses[1].category: Unknown category 'caff'"),
        ("staff = 1", "owner = 7", "businesses[0].owner: The owner of 'Corner Shop' is '7'"),
        ("price = 6.5", "price = -1", "prices[0].price -1 should be greater than 0"),
        ("[[prices]]", "[prices]", "[[prices]], in double brackets"),
        ("meals = 4", "vat = 0.1", "prices[0].vat is in the last row alone"),
        ("residents = 30", "residents = true", "residents=True cannot be used"),
        ("residents = 30", "seed = 3", "the option --seed"),
        ("residents = 30", "think_time = 00:15:00", "think_time=00:15:00 cannot be used: it is a"),
        ("residents = 30", 'currency = "KES"', "Parameters were read from"),
        ("amount = 500", "amount = -5", "events[0].amount=-5 cannot be used"),
        (
            "amount = 500",
            "amont = 5",
            "events[0].amont: Unknown key 'amont'. Did you mean 'amount'",
        ),
        ("amount = 500", "", "events[0].amount is missing"),
        ("recipients = 10", "recipients = 99", "events[0]: "),
        ('do = "grant"', 'do = "grnt"', "events[0].do: Unknown intervention"),
        ('do = "grant"', "", "events[0] has neither"),
        ('at = "12h"', "", "events[0].at is missing"),
        ('at = "12h"', "at = 12", "events[0].at=12 has no unit"),
        ('at = "12h"', "at = 12h", "Correct the line 'at = 12h'"),
        ('at = "12h"', "at = 2024-01-07", "events[0].at: 2024-01-07 is before the run begins"),
        ('at = "12h"', 'at = "12h"\nuntil = "1d"', "events[0].until: grant happens once"),
        ('until = "2d"', 'until = "1h"', "events[1].until='1h' must be after"),
        ('until = "2d"', 'untill = "2d"', "events[1].untill: Unknown key"),
        ("vat = 0.2", "vat = -1", "events[1].set.vat=-1 cannot be used"),
        ("vat = 0.2", "residents = 9", "events[1].set.residents: residents is fixed"),
    ],
)
def test_errors_name_the_file_and_the_key(old, new, message, cli):
    write("p.toml", VILLAGE.replace(old, new))
    said = cli("run", "town", "--params", "p.toml", "--until", "1h", "--out", "a", status=2)
    assert message in said
    assert "p.toml" in said
    assert not Path("a").exists()


FILES = {
    "twice.json": ('{"shares": {"a": [1], "a": [2]}}', "shares.a is given twice"),
    "deep.json": ('{"shares":' + "[" * 20 + "]" * 20 + "}", "more than 20 levels"),
    "deeper.json": ("[" * 100_000, "more than 20 levels"),
    "deep.toml": ("a = " + "[" * 100_000, "more than 20 levels"),
    "dotted.toml": ("a." * 500_000 + "a = 1", "more than 20 levels"),
    "long.toml": ("#" * 5_000_001, "over the limit"),
    "digits.json": ('{"people": 1' + "0" * 400 + "}", "people has over 100 digits"),
    "half.json": (r'{"shares": {"\ud800": []}}', "is no character"),
    "json.txt": ('{"people": 3}', "ends in .json"),
    "list.json": ("[]", "must map parameters"),
    "events.toml": ('[events]\nat = "1d"', "[[events]]"),
    "text.toml": ('events = ["coins=2", "cons=2"]', "events[1]: Unknown parameter 'cons'"),
    "rate.toml": ("bands = [{rate = 0}, {rate = 2}]", "bands[1].rate=2 cannot be used"),
    "missing.toml": ("bands = [{from = 2}]", "bands[0].rate is missing"),
    "model.toml": ("top = {rate = 0, form = 2}", "top.form: Unknown key 'form'"),
    "fee.toml": ("fee.amont = 2", "fee.amont=2 cannot be used: there is no such key"),
    "true.toml": ("fee.amount = true", "fee.amount=True cannot be used"),
    "dict.toml": ('shares."a b" = [1, "x"]', "shares['a b'][1]='x' cannot be used"),
}


@pytest.mark.parametrize("name", FILES)
def test_files_that_are_refused(name, cli):
    text, message = FILES[name]
    words = [write("taxes.py", NESTED), "--params", write(name, text), "--out", "a"]
    said = cli("run", *words, status=2)
    assert message in said
    assert name in said


def test_models_and_dataclasses_survive_the_folder(cli):
    event = '{at = "1h", set.bands = [{rate = 0.1, from = 100}]}'
    write("p.toml", f"top = {{rate = 0, from = 20}}\nfee.amount = 3\nevents = [{event}]")
    cli("run", write("taxes.py", NESTED), "--params", "p.toml", "--until", "1h", "--out", "a")
    assert cli("resume", "a", "--until", "2h", "--json")["metrics"]["due"] == 123
    cli("verify", "a", "--replay")


def test_a_study_gives_every_arm_the_events(cli):
    words = ["study", f"{write('taxes.py', NESTED)}:trial", "--params", "p.toml", "--out", "a"]
    write("p.toml", "events = [{at = 0, set.coins = 5}]")
    assert "events[0].at=0 is before" in cli(*words, status=2)
    write("p.toml", 'events = [{at = "2h", set.coins = 5}]')
    cli(*words)
    plan = json.loads(Path("a/study.json").read_text())
    assert [arm["do"] for arm in plan["arms"].values()] == [
        ["coins=5@2h", f"coins={coins}@1h"] for coins in (1, 2)
    ]
    assert "per unit of coins" in plan["contrasts"]


def test_inline_rows_cannot_be_private(cli):
    words = ["--params", write("p.toml", VILLAGE), "--private", "households", "--out", "a"]
    assert "save it as CSV" in cli("run", "town", *words, status=2)


def test_no_parameter_is_called_events():
    class Clash(ee.Part):
        events: int = ee.param(0)

    with pytest.raises(ee.ScenarioError, match="the engine and Clash"):
        ee.Scenario(Clash)
