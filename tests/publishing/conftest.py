"""One small study with a private survey, published once for all of these tests."""

import zipfile
from contextlib import chdir
from pathlib import Path

import pytest

import econevents as ee
from econevents.publishing.packing import publish

SCENARIO = r'''
"""Households from a survey earn, and pay a tax of 10% & more."""
import os
from dataclasses import dataclass

import simpy

import econevents as ee
from rates import USUAL

if os.environ.get("MUST_NOT_RUN"):
    raise RuntimeError("The folder's code was run.")

@dataclass
class Row:
    who: str
    income: float
    tenure: str

class Household(ee.Agent):
    who: str
    income: float
    tenure: str
    wealth: float = 0.0

    def wake(self, world):
        luck = self.random("work").integer(5, 15) / 10
        self.wealth += luck * self.income * world.params.wage * (1 - world.params.tax)

class Incomes(ee.Part):
    """Each household earns its income, with some luck.

        saved = luck * income < 2 * income

    - It works.
    - It pays.
    """

    survey: ee.Table | None = ee.param("/home/author/data/survey.csv")
    extra: ee.File | None = ee.param(None)
    copies: int = ee.param(6, "Agents for each row")
    tax: float = ee.param(0.1, "Of income", live=True, unit="share", source="Budget Act_2 & 3")
    wage: float = ee.param(USUAL, live=True)
    unused: float = ee.param(1, source="A guess")
    cited: float = ee.param(1, source="A guess")

    def build(self, world):
        for row in self.survey.rows(Row) * self.copies:
            world.add(Household(who=row.who, income=row.income, tenure=row.tenure))

    @ee.metric(unit="share")
    def comfortable(self, world):
        """Households with savings."""
        households = world.agents(Household)
        return sum(each.wealth > 3000 for each in households) / len(households)

    @ee.outcome(Household, unit="money")
    def saved(self, world, household):
        return household.wealth

def gap(run, control):
    return {"gap": run.metrics["comfortable"] - control.metrics["comfortable"]}

arms = {"none": ee.Arm(), r"=[कर] \input{x} 50% & $_#^~ é": ee.Arm("tax=0.5")}
design = {"at": "1h", "until": "4h", "seeds": 2, "by": ["who", "tenure"]}
study = ee.Study("tax", "A tax {rise}.", arms=arms, measure=gap, **design)
scenario = ee.Scenario(Incomes, studies=[study], unused=2, cited=ee.param(3, source="Census"))
'''
SURVEY = """who,income,tenure
Secret-Aa,1037.25,owner
Secret-Bb,811.75,owner
Secret-Cc,1209.125,tenant
Secret-Dd,977.375,tenant
"""


def write_files():
    Path("incomes.py").write_text(SCENARIO, encoding="utf-8")
    Path("rates.py").write_text("USUAL = 1.0\n")
    Path("survey.csv").write_text(SURVEY)
    Path("wages.csv").write_text("date,wage\n2024-03-01,1.1\n2024-03-02,1.2\n")


@pytest.fixture
def files():
    write_files()


@pytest.fixture(scope="session")
def authors(tmp_path_factory):
    """The author's folder, with `study`, `survey.csv` and `paper.zip`."""
    folder = tmp_path_factory.mktemp("author")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        write_files()
        given = {"survey": "survey.csv", "wage": ee.Series("wages.csv"), "copies": 5}
        ee.run_study(
            "incomes.py", "tax", out="study", private="survey", start_date="2024-03-01", **given
        )
        # A user may put anything beside the code.
        for source in folder.glob("study/runs/*/*/*/source"):
            (source / "stray.csv").write_text(SURVEY)
        patch.setenv("MUST_NOT_RUN", "1")
        publish(Path("study"), Path("paper.zip"), disclose=["tenure"])
    return folder


@pytest.fixture
def unzipped():
    def unzip(archive):
        folder = Path(f"a referee's {Path(archive).stem}").absolute()
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder)
        return folder

    return unzip


@pytest.fixture
def package(authors, unzipped):
    return unzipped(authors / "paper.zip")
