"""Plain `verify` catches each change to a study's folder that would alter its report."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents.analysis.contrasts import as_csv
from econevents.engine.inputs import Input
from econevents.runs.studies import ArmPlan, Plan
from econevents.studies import StudyResult

pytestmark = pytest.mark.slow

FIRST, SECOND = "runs/seed-0/future-0", "runs/seed-1/future-0"


class Shop(ee.Agent):
    size: int


class Street(ee.Part):
    survey: Input | None = ee.param(None)
    fee: int = ee.param(0, live=True)
    demand: float = 0.0

    def build(self, world):
        for size in (1, 2):
            world.add(Shop(size=size))

    def pulse(self, world):
        self.demand = self.random("demand").uniform(0, 1) + self.fee

    @ee.metric
    def price(self, world):
        return self.demand

    @ee.outcome(Shop)
    def output(self, world, shop):
        return shop.size * self.demand


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Its arms differ from the control only in luck, or only in what a file holds."""
    root = tmp_path_factory.mktemp("verifying")
    for name in "ab":
        (root / name).mkdir()
        (root / name / "survey.txt").write_text(name)
    a, b = (str(root / name / "survey.txt") for name in "ab")
    arms = {"a": ee.Arm(survey=a), "b": ee.Arm(survey=b), "luck": ee.Arm(survey=a, luck=1)}
    study = ee.Study(
        "s", arms=arms, at="1h", until="2h", seeds=2, measure=lambda run, _: {"own": run.time / 7}
    )
    return ee.run_study(ee.Scenario(Street), study, out=root / "study").path


@pytest.fixture
def study(original):
    return Path(shutil.copytree(original, "study"))


@pytest.fixture
def released():
    """`closures.py:exits`, with attrition, ties and a quadratic, as econevents 0.1.0 wrote it."""
    with zipfile.ZipFile(Path(__file__).parents[1] / "formats/1/studies/closures.zip") as files:
        files.extractall("old")
    return Path("old")


def failed(study):
    """The names of the checks that fail. Its tables are first written again, as a forger would."""
    try:
        result = StudyResult(study)
        (study / "effects.csv").write_bytes(as_csv(result.effects()))
        (study / "runs.csv").write_bytes(as_csv(result.replications()))
    except ee.InputError:
        pass
    return failed_as_it_is(study)


def failed_as_it_is(study):
    try:
        return [check.name for check in StudyResult(study).verify().checks if not check.ok]
    except ee.InputError:
        return ["unreadable"]


def swap(a, b):
    a.rename("aside")
    b.rename(a)
    Path("aside").rename(b)


def edit(path):
    """Change one figure, and keep the file well formed."""
    if path.suffix == ".parquet":
        table = pd.read_parquet(path)
        table.loc[table.index[-1], "value"] += 1
        table.to_parquet(path)
    elif path.suffix == ".html":
        path.write_bytes(path.read_bytes().replace(b"Effects", b"Effect"))
    elif path.is_dir():
        info = json.loads((path / "run.json").read_bytes())
        (path / "run.json").write_text(json.dumps(info | {"seed": 7}))
    else:
        path.write_text(re.sub(r"(?<=[ ,])0(?=,)", "9", path.read_text(), count=1))


# Each kind of file, one of that kind, and another to swap it with. Within a run, `audit` checks.
KINDS = {
    r"study\.json": ("study.json", "runs.csv"),
    r"runs\.csv": ("runs.csv", "effects.csv"),
    r"effects\.csv": ("effects.csv", "runs.csv"),
    r"report\.html": ("report.html", "runs.csv"),
    r"runs/seed-\d/future-\d/readings\.parquet": (
        f"{FIRST}/readings.parquet",
        f"{SECOND}/readings.parquet",
    ),
    r"runs/seed-\d/future-\d/\d-\w+/.*": (f"{FIRST}/1-a", f"{SECOND}/1-a"),
    r"runs/seed-\d/start-\d-\w+/.*": ("runs/seed-0/start-1-a", "runs/seed-0/start-2-b"),
}
NOT_READ = r"\.lock"


def test_the_study_verifies_and_has_no_other_kind_of_file(original):
    assert StudyResult(original).verify()
    files = [
        path.relative_to(original).as_posix() for path in original.rglob("*") if path.is_file()
    ]
    assert not [file for file in files if not re.fullmatch("|".join([*KINDS, NOT_READ]), file)]


@pytest.mark.parametrize("change", ["edit", "delete", "swap"])
@pytest.mark.parametrize(("file", "other"), KINDS.values())
def test_each_kind_of_file(study, file, other, change):
    path = study / file
    if change == "edit":
        edit(path)
    elif change == "swap":
        swap(path, study / other)
    else:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    is_made_again = change == "delete" and ("start-" in file or file == "report.html")
    assert bool((failed if "/" in file else failed_as_it_is)(study)) != is_made_again


@pytest.mark.parametrize(
    ("a", "b", "check"),
    [
        (f"{FIRST}/1-a", f"{FIRST}/2-b", "seed 0, future 0, b"),
        (f"{FIRST}/1-a", f"{FIRST}/3-luck", "seed 0, future 0, luck"),
        (FIRST, SECOND, "seed 1, future 0, a"),
    ],
)
def test_swapped_arms_and_replications(study, a, b, check):
    swap(study / a, study / b)
    assert check in failed(study)


@pytest.mark.parametrize("failure", [None, "ZeroDivisionError"])
def test_a_replication_that_is_gone_or_has_failed(study, failure):
    shutil.rmtree(study / SECOND)
    if failure:
        (study / SECOND).mkdir()
        (study / SECOND / "failure.txt").write_text(failure)
    assert failed(study) == ["replications"]


def test_readings_without_their_seal(study):
    table = pd.read_parquet(path := study / FIRST / "readings.parquet")
    table.attrs.clear()
    table.to_parquet(path)
    assert failed(study) == ["seed 0, future 0: readings"]


FIELDS = {
    "format": 0,
    "scenario": "other",
    "study": "other",
    "doc": "Other.",
    "seeds": 1,
    "futures": 2,
    "at": 60,
    "until": 3601,
    "params": {"fee": 1},
    "arms.folder": "3-luck",
    "arms.params": {"fee": 1},
    "arms.do": ["fee=1@1h"],
    "arms.luck": 2,
    "arms.series": ["fee=series('fees.csv', '0')@0s"],
    "private": ["survey"],
    "measure_only": True,
    "arms.control": "other",
    "control": "other",
    "contrasts": {"x": {"other": 1}},
    "doses": {"x": {"other": 1}},
    "quadratic": ["price", "price"],
    "outcomes": ["price"],
    "by": ["kind"],
    "treated": ["agents", "agent"],
    "floors": {"price": 0.1},
    "follow": "gift",
    "precision": 0.5,
    "hashes": {"x.py": "0"},
    "first_seed": 1,
    "history": [{"time": 0, "future": 1, "interventions": [], "parts": []}],
    "draws": [{"fee": 1}],
    "drawn_from": {"fee": "0..1"},
    "objective": {"metric": "price", "group": "all", "sign": 1},
    "hash": "0",
}


def rewrite(study, field):
    """Edit a field of the plan, and make its hash fit."""
    plain = json.loads((study / "study.json").read_bytes())
    second = [*plain["arms"]][1]
    value = FIELDS[field]
    if field.endswith(("control", "contrasts", "doses")):
        value = json.loads(json.dumps(value).replace("other", second))
    (plain["arms"][second] if "." in field else plain)[field.removeprefix("arms.")] = value
    plan = Plan.model_validate(plain)
    (study / "study.json").write_text(
        (plan if field == "hash" else plan.hashed()).model_dump_json()
    )


def test_every_field_of_the_plan_is_tried():
    assert {*FIELDS, "arms"} == {*Plan.model_fields, *(f"arms.{n}" for n in ArmPlan.model_fields)}


@pytest.mark.parametrize("field", FIELDS)
def test_each_field_of_the_plan_though_its_hash_fits(study, field):
    rewrite(study, field)
    # Stale tables alone would not do: they can be written again.
    assert {*failed_as_it_is(study)} - {"effects.csv", "runs.csv"}


def test_deleting_a_field_of_the_plan_is_caught_unless_it_is_a_default(study):
    plain = json.loads((study / "study.json").read_bytes())
    for field in Plan.model_validate(plain).model_dump(exclude_defaults=True).keys() | {"format"}:
        (study / "study.json").write_text(json.dumps({k: plain[k] for k in plain if k != field}))
        assert failed_as_it_is(study)


@pytest.mark.parametrize(("factor", "ok"), [(1 + 1e-11, True), (1 + 1e-7, False)])
def test_only_the_last_bits_of_an_estimate_may_differ(study, factor, ok):
    table = StudyResult(study).effects()
    (study / "effects.csv").write_bytes(as_csv(table.assign(estimate=table["estimate"] * factor)))
    assert bool(StudyResult(study).verify()) == ok


def test_a_released_study_verifies_and_is_reported_with_the_corrections(released, cli):
    wrong = pd.read_csv(released / "effects.csv").query("metric == 'output'").iloc[0]
    assert [*wrong[["estimate", "p"]]] == [15, 0]
    said = cli("verify", released, "--replay")
    assert all(text in said for text in ("econevents 0.1.0", "agents are", "tied", "quadratic"))
    cli("report", released)
    report = " ".join(re.sub("<[^>]*>", " ", (released / "report.html").read_text("utf-8")).split())
    assert "Output per agent, at the end, 4 unmatched 0 tied" in report
    assert "An earlier release wrote effects.csv" in report


def test_a_released_study_resumes(released, cli):
    expected = as_csv(StudyResult(released).effects())
    source = shutil.copy(released / FIRST / "1-none/source/closures.py", ".")
    shutil.rmtree(released / SECOND)
    cli("study", f"{source}:exits", "--out", released)
    assert (released / "effects.csv").read_bytes() == expected
    assert StudyResult(released).verify()


def test_edits_to_a_released_study_are_caught(released):
    effects = released / "effects.csv"
    effects.write_text(effects.read_text().replace(",15,15,15,", ",16,16,16,"))
    assert failed_as_it_is(released) == ["effects.csv"]
    swap(released / FIRST / "readings.parquet", released / SECOND / "readings.parquet")
    assert failed(released) == ["seed 0, future 0: readings", "seed 1, future 0: readings"]


@pytest.mark.parametrize("field", ["seeds", "params", "by", "arms.do"])
def test_fields_of_a_released_plan_that_its_runs_can_tell(released, field):
    rewrite(released, field)
    assert failed(released)
