"""Limits on populations, typed values and checkpoints; exported text; files as people save them."""

import csv
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

from econevents.analysis.contrasts import as_csv
from econevents.causal import snapshots
from econevents.causal.interventions import MOST_LEVELS, literal
from econevents.engine import population

RUN = ("--until", "2h", "--out", "run")


@pytest.mark.parametrize(
    ("scenario", "name"),
    [
        ("exchange", "people"),
        ("canal", "residents"),
        ("macro", "households"),
        ("macro", "firms"),
        ("information", "villages"),
        ("information", "village_size"),
        ("town", "residents"),
        ("town", "arrivals_per_hour"),
        ("town", "stay_nights"),
        ("town", "outside_workers"),
    ],
)
def test_a_huge_population_is_refused_before_the_build(cli, scenario, name):
    said = cli("run", scenario, "--set", f"{name}={10**12}", *RUN, status=2)
    assert f"{name}={10**12} cannot be used: input should be less than or equal to" in said


def test_any_scenario_has_a_cap_on_its_agents(cli, monkeypatch):
    monkeypatch.setattr(population, "MOST_AGENTS", 5)
    assert "limit of 5 agents" in cli("run", "exchange", "--set", "people=6", *RUN, status=2)
    cli("run", "exchange", "--set", "people=5", "--until", "1h", "--out", "five")


@pytest.mark.parametrize(
    ("option", "form"), [("--set", "coins={}"), ("--do", "coins={}@1h"), ("--do", "give({})")]
)
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("[" * 21 + "]" * 21, "more than 20 levels"),
        ("(" * 5000, "more than 20 levels"),
        ("0x" + "f" * 5000, "over 100 digits"),
    ],
    ids=["deep", "endless", "long"],
)
def test_a_typed_value_has_limits(cli, option, form, value, cause):
    said = cli("run", "exchange", option, form.format(value), *RUN, status=2)
    assert cause in said
    assert len(said) < 400


def test_what_is_within_the_limits_or_in_quotes_is_read():
    assert isinstance(literal("[" * MOST_LEVELS + "]" * MOST_LEVELS), list)
    assert literal(repr(text := "(" * 50 + "9" * 200)) == text


def test_a_checkpoint_is_measured_unpacked(cli, monkeypatch):
    cli("run", "exchange", *RUN)
    monkeypatch.setattr(snapshots, "MOST_BYTES", 1000)
    said = cli("resume", "run", "--until", "3h", status=2)
    assert "unpacks to more than the limit of 0.001 MB" in said


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_however_the_file_is_split(delimiter):
    texts = ["=1", "+1", "-x", "@a", " =1", "\t=1", "a\r=1", "a\n=1", "a;=1", 'a;"=1', "a\t=1"]
    data = as_csv(pd.DataFrame({"=head": texts, "kind": pd.Categorical(texts)})).decode()
    rows = list(csv.reader(StringIO(data, newline=""), delimiter=delimiter))
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
    assert len(pd.read_csv(StringIO(data))) == len(texts)


SCENARIO = '''"""Café."""
import econevents as ee

study = ee.Study("plus", arms={"a": ee.Arm(), "é b": ee.Arm("coins=2")}, until="2h")
scenario = ee.load("exchange").extend(people=4, studies=[study])
'''


@pytest.mark.slow
def test_windows_files_in_a_folder_with_spaces_and_accents(cli):
    digests = []
    for name, mark, end in (("plain", "", "\n"), ("Mes données #1 50%", "\ufeff", "\r\n")):
        (folder := Path(name)).mkdir()
        scenario, params, out = (folder / f"{name}{suffix}" for suffix in (".py", ".toml", " run"))
        scenario.write_text(mark + SCENARIO, encoding="utf-8", newline=end)
        params.write_text(f"{mark}# Café\ncoins = 3\n", encoding="utf-8", newline=end)
        cli("run", scenario, "--params", params, "--until", "2h", "--out", out)
        digests.append(cli("resume", out, "--until", "3h", "--json")["digest"])
    assert digests[0] == digests[1]
    cli("verify", out, "--replay")
    cli("study", f"{scenario}:plus", "--seeds", 2, "--workers", 1, "--out", folder / "l'étude 1")
    cli("verify", folder / "l'étude 1")
