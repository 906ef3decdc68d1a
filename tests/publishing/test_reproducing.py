"""From the zip alone, on another path, the same tables come back."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents.publishing.comparing import compare
from econevents.publishing.rebuilding import _begin, read_recipe, rebuild

pytestmark = pytest.mark.slow
RELEASED = Path(__file__).parents[1] / "formats" / "1"


@pytest.fixture
def reproduced(cli, unzipped):
    """Publish a folder, and rebuild it in this process. Every file must be the same."""

    def reproduce(folder, *options, tapes=None, **inputs):
        cli("publish", folder, "--out", "paper.zip", *options)
        package = unzipped("paper.zip")
        if not tapes:
            shutil.rmtree(folder)
        verdict = compare(package, rebuild(package, read_recipe(package), inputs, tapes))
        assert {check.detail for check in verdict.checks} == {"identical"}, verdict
        return package

    return reproduce


def how(package, parameter):
    return pd.read_csv(package / "model/parameters.csv", index_col="parameter")["how"][parameter]


def test_the_one_command_runs_the_packages_own_code(authors, package):
    def command(*words):
        line = [sys.executable, package / "reproduce.py", "--no-install", *words]
        return subprocess.run(line, capture_output=True, encoding="utf-8", check=False)

    lacking = command()
    assert lacking.returncode == 2
    assert "--set survey=FILE" in lacking.stderr
    with (package / "code/econevents/__init__.py").open("a") as file:
        file.write("print('the copy in the package')\n")
    shutil.copy(authors / "survey.csv", "renamed.csv")
    shutil.copytree(authors / "study", package / "reproduced/study")
    done = command("--set", "survey=renamed.csv")
    assert not any(package.glob("reproduced/**/stray.csv")), "finished runs were taken on trust"
    assert not (package / "reproduced/unfinished").exists()
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("the copy in the package")
    assert done.stdout.splitlines()[-1].startswith("REPRODUCED")
    assert "code/econevents/__init__.py is not as it was published" in done.stderr
    for path in package.glob("[tdf]*/*"):
        assert (
            path.read_bytes() == (package / "reproduced" / path.relative_to(package)).read_bytes()
        )


def test_another_private_file_is_refused(authors, package):
    Path("other.csv").write_text((authors / "survey.csv").read_text().replace("811", "812"))
    with pytest.raises(ee.InputError, match="is not the file that was used as survey"):
        rebuild(package, read_recipe(package), {"survey": "other.csv"})


def test_a_stopped_check_goes_on_only_with_the_same_code(package):
    _begin(package)
    (runs := package / "reproduced/study").mkdir()
    _begin(package)
    assert runs.exists()
    (package / "recipe/source/rates.py").write_text("USUAL = 2.0\n")
    _begin(package)
    assert not runs.exists()


def test_rounding_excuses_only_the_last_digit_in_print():
    Path("tables").mkdir()
    Path("tables/t.csv").write_text("x\n1234.565\n")
    Path("tables/t.tex").write_text("EUR & +1,234.57")

    def agrees(text):
        rebuilt = {"tables/t.csv": b"x\n1234.564999\n", "tables/t.tex": text.encode()}
        return bool(compare(Path(), rebuilt))

    assert agrees("EUR & +1,234.56")
    assert not any(map(agrees, ["EUR & +1,234.55", "EUR & $-$1,234.57", "NPR & +1,234.57"]))


def test_a_changed_or_missing_table_fails_and_rounding_does_not(package):
    files = {p.relative_to(package).as_posix(): p.read_bytes() for p in package.glob("[tdf]*/*")}
    table = pd.read_csv(package / "tables/main.csv")

    def failed(rebuilt):
        return [check.name for check in compare(package, rebuilt).checks if not check.ok]

    for factor, expected in ((1 + 1e-9, []), (1.001, ["tables/main.csv"])):
        text = table.assign(estimate=table["estimate"] * factor).to_csv(index=False)
        assert failed(files | {"tables/main.csv": text.encode()}) == expected
    assert failed(files | {"tables/main.tex": b"other"}) == ["tables/main.tex"]
    del files["data/runs.dta"]
    assert failed(files) == ["data/runs.dta"]


def test_a_fit_and_a_choice_under_its_draws(files, cli, reproduced):
    Path("seen.csv").write_text("time,metric,value,se\n2h,saved,1500,30\n3h,saved,2250,30\n")
    given = ["incomes.py", "--set", "survey=survey.csv"]
    fitting = ["--data", "seen.csv", "--vary", "wage=0.5..1.5", "--runs", 10]
    cli("fit", *given, *fitting, "--hold-out-from", "3h", "--out", "fit")
    choice = ["--design", "tax=0.3", "--maximise", "saved", "--metric", "saved", "--until", "2h"]
    drawing = ["--fit", "fit", "--vary", "unused=1..2", "--draws", 2]
    cli("choose", *given, *choice, *drawing, "--out", "choice")

    package = reproduced("fit", "--private", "survey", survey="survey.csv")
    assert how(package, "wage") == "fitted"
    assert not (package / "recipe/inputs").exists()
    assert len(pd.read_csv(package / "tables/forecasts.csv")) == 1
    shutil.rmtree(package)
    Path("paper.zip").unlink()

    package = reproduced("choice")
    assert (how(package, "wage"), how(package, "unused")) == ("fitted", "drawn")
    assert "observations are not in this package" in (package / "README.md").read_text("utf-8")
    assert pd.read_csv(package / "tables/ranking.csv")["arm"][0] == "no change"
    for name in ("ranking", "confirmation"):
        assert "& Range &" in (package / f"tables/{name}.tex").read_text("utf-8")


@pytest.mark.parametrize("is_private", [False, True])
def test_a_study_from_a_run_with_a_model_needs_no_calls(is_private, cli, server, reproduced):
    with zipfile.ZipFile(RELEASED / "tips.zip") as archive:
        source = archive.read("source/tips.py").decode()
    noted = "    notes: ee.File | None = ee.param(None)\n    jar: ee.Account"
    Path("tips.py").write_text(source.replace("    jar: ee.Account", noted))
    Path("notes.txt").write_text("Of the diners.")
    server.script = lambda request, luck: ("tip", {"coins": luck.randrange(1, 99)})
    given = ["--set", "notes=notes.txt", "--model", "openai/scripted", "--llm-agents", 1]
    cli("run", "tips.py", *given, "--api-base", server.url, "--until", "2h", "--out", "run")
    change = ["--do", "usual=9", "--until", "5h", "--futures", 2, "--metric", "tipped"]
    cli("effect", "run", *change, "--api-base", server.url, "--out", "study")
    shutil.rmtree("run")
    calls = len(server.requests)
    if is_private:
        package = reproduced("study", "--private", "notes", tapes="study", notes="notes.txt")
    else:
        package = reproduced("study")
    assert len(server.requests) == calls > 0
    assert any(package.glob("recipe/tapes/*/tape.sqlite")) != is_private
    assert ("--tapes DIR" in (package / "README.md").read_text("utf-8")) == is_private


def test_a_study_of_the_first_release(reproduced):
    shutil.unpack_archive(RELEASED / "study.zip", "old")
    package = reproduced("old")
    assert "made by econevents 0.1.0" in (package / "README.md").read_text("utf-8")
    assert json.loads((package / "recipe/recipe.json").read_bytes())["study"]["seeds"] > 1
