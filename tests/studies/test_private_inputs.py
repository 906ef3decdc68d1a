"""A study that keeps an input out of its folder."""

import shutil
from pathlib import Path

import pytest

import econevents as ee

SCENARIO = """
from dataclasses import dataclass
import econevents as ee

@dataclass
class Row:
    income: float

class Incomes(ee.Part):
    survey: ee.Table | None = ee.param(None)
    tax: float = ee.param(0, live=True)
    total: float = 0.0

    def build(self, world):
        self.total = sum(row.income for row in self.survey.rows(Row)) if self.survey else 0.0

    @ee.metric
    def net(self, world):
        return self.total * (1 - self.tax)

arms = {"none": ee.Arm(), "taxed": ee.Arm("tax=0.5")}
study = ee.Study("tax", arms=arms, at="1h", until="3h", seeds=2, futures=1)
scenario = ee.Scenario(Incomes, studies=[study])
"""
SECRET = b"Household of Example Person"
STUDY = ["study", "incomes.py:tax", "--out", "study"]
SURVEY = ["--set", "survey=survey.csv"]


@pytest.fixture(autouse=True)
def files():
    Path("incomes.py").write_text(SCENARIO)
    Path("survey.csv").write_bytes(b"income,who\n100," + SECRET)
    Path("other.csv").write_text("income\n7")


def copies():
    return [p for p in Path("study").rglob("*") if p.is_file() and SECRET in p.read_bytes()]


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_no_run_keeps_the_file_and_it_is_given_again_to_resume_and_replay(cli, workers):
    cli(*STUDY, *SURVEY, "--private", "survey", "--workers", workers)
    assert not copies()
    effects = Path("study/effects.csv").read_bytes()
    cli("verify", "study")
    # One arm is opened again, and the other forked again from the warm-up.
    Path("study/runs/seed-1/future-0/readings.parquet").unlink()
    shutil.rmtree("study/runs/seed-1/future-0/2-taxed")
    for words in (STUDY, ["verify", "study", "--replay"]):
        assert "--set survey=FILE" in cli(*words, status=2)
        cli(*words, "--set", "survey=other.csv", status=2)
        cli(*words, *SURVEY)
    assert Path("study/effects.csv").read_bytes() == effects
    assert not copies()


@pytest.mark.slow
def test_a_study_that_has_copies_cannot_become_private(cli):
    cli(*STUDY, *SURVEY)
    assert copies()
    assert "another plan (private)" in cli(*STUDY, *SURVEY, "--private", "survey", status=2)


def test_only_one_file_that_is_given_can_be_private(cli):
    assert "input to keep private, 'survey'" in cli(*STUDY, "--private", "survey", status=2)
    arms = {"a": ee.Arm(survey="survey.csv"), "b": ee.Arm(survey="other.csv")}
    with pytest.raises(ee.InputError, match="different files as survey"):
        ee.run_study(
            "incomes.py", ee.Study("two", arms=arms, until="1h"), out="study", private="survey"
        )
    assert not Path("study").exists()
