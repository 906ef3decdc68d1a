"""The tables and figures of particular designs, and the code that a scenario needs."""

from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents.publishing.disclosure import publishable, require_public_objective, withheld
from econevents.publishing.environment import Environment
from econevents.publishing.recipes import of_study
from econevents.publishing.results import results_of
from econevents.publishing.study_tables import StudyResults
from econevents.runs.studies import Objective, StudyFolder

CURVE = """
import econevents as ee

class Curve(ee.Part):
    dose: float = ee.param(0, live=True)
    slope: float = ee.param(1, unit="share")
    offset: float = 0.0

    def build(self, world):
        self.offset = self.random("offset").integer(0, 99) / 100

    @ee.metric
    def x(self, world):
        return world.now / 3600 + self.offset

    @ee.metric(money=True, leads=True)
    def y(self, world):
        return self.slope * self.dose * (1 + self.x(world)) + self.x(world) ** 2

scenario = ee.Scenario(Curve)
"""


@pytest.mark.slow
def test_doses_a_quadratic_and_assumptions_each_carry_the_caveat():
    Path("curve.py").write_text(CURVE)
    doses = {f"dose={n}": n for n in range(3)}
    design = {"doses": {"curve": doses}, "quadratic": ("x", "y"), "vary": {"slope": (1, 9)}}
    arms = {name: ee.Arm(name) for name in doses}
    study = ee.Study("s", arms=arms, until="3h", seeds=2, draws=4, **design)
    ee.run_study("curve.py", study, out="study")
    recipe, _ = of_study(folder := StudyFolder("study"), (), ())
    assert recipe.leading == ["x", "y"]
    recipe.run.caveats, recipe.leading = ["No language model ran here."], ["y"]
    exhibits, files = results_of(folder, recipe)
    assert [plot.name for plot in exhibits.plots[:3]] == ["y over time", "y by dose", "y by slope"]
    assert {plot.figure.get_supxlabel() for plot in exhibits.plots} == {*recipe.run.caveats}
    assert pd.read_csv(BytesIO(files["tables/assumptions.csv"]))["parameter"][0] == "slope"
    assert b"r_squared" in files["tables/quadratic.csv"]
    texts = [data for name, data in files.items() if name.endswith((".csv", ".tex"))]
    assert all(b"No language model ran here." in data for data in texts)


@pytest.mark.slow
def test_small_groups_and_a_metrics_own_groups_are_withheld(authors):
    recipe, _ = of_study(StudyFolder(authors / "study"), (), ["who"])
    rows = [("saved", "who=A", 4), ("saved", "who=B", 5), ("saved", "tenure=owner", 50)]
    rows += [("debt[firm-1]", "all", None), ("debt", "all", None), ("saved", "treated", 9)]
    table = pd.DataFrame(rows, columns=["metric", "group", "agents"])
    assert publishable(table, recipe).index.tolist() == [1, 4, 5]
    by_name, by_size = withheld(table, recipe)
    assert "debt, tenure" in by_name
    assert "fewer than 5" in by_size
    assert publishable(table, recipe.model_copy(update={"private": {}})).equals(table)

    def choose(group, cost=""):
        recipe.study.objective = Objective(metric="saved", group=group, sign=1, cost=cost)
        require_public_objective(table, recipe)

    choose("who=B", "debt")
    for goal, fix in [
        (["tenure=owner"], "--disclose tenure"),
        (["who=A"], "fewer than 5"),
        (["who=B", "debt[firm-1]"], "--disclose debt"),
    ]:
        with pytest.raises(ee.InputError, match=fix):
            choose(*goal)


@pytest.mark.slow
def test_a_period_is_that_of_the_readings():
    Path("curve.py").write_text(
        CURVE.replace("return self.slope", "return None if world.now > 3600 else self.slope")
    )
    arms = {"none": ee.Arm(), "some": ee.Arm("dose=1")}
    ee.run_study("curve.py", ee.Study("s", arms=arms, until="3h", seeds=2), out="study")
    main = StudyResults(folder := StudyFolder("study"), of_study(folder, (), ())[0]).main()
    assert main[["metric", "period"]].to_numpy().tolist() == [
        ["x", "at the end"],
        ["x", "mean over the run"],
        ["y", "last read after 1 hour"],
    ]


def test_a_package_of_scenarios_is_carried_and_what_it_imports_is_pinned(monkeypatch):
    about = Path("my_models-1.0.dist-info")
    about.mkdir()
    (about / "METADATA").write_text(
        "Name: my-models\nVersion: 1.0\nRequires-Dist: econevents\nRequires-Dist: hypothesis\n"
    )
    (about / "entry_points.txt").write_text("[econevents.scenarios]\nmine = my_models:scenario\n")
    Path("my_models.py").write_text(CURVE)
    monkeypatch.syspath_prepend(Path.cwd())
    environment = Environment.of(["mine"], ["pytest", "not_installed"])
    assert [*environment.carried] == ["econevents", "my-models"]
    assert {"hypothesis", "pytest"} <= environment.pinned.keys()
    assert environment.missing == ["not_installed"]
    assert environment.code()["code/my_models.py"] == Path("my_models.py").read_bytes()
