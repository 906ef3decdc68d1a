"""What a package holds, and what it never does."""

import gzip
import os
import re
import shutil
import subprocess
import zipfile
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

import econevents as ee
from econevents.publishing import latex, leaks
from econevents.publishing.exhibits import Table
from econevents.publishing.formats import table_files
from econevents.publishing.parameters import parameter_table
from econevents.publishing.rebuilding import read_recipe

pytestmark = pytest.mark.slow


def members(archive):
    with zipfile.ZipFile(archive) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def compiled(folder, name):
    if not shutil.which("pdflatex"):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("pdflatex is not installed")
    line = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    done = subprocess.run(line, cwd=folder, capture_output=True, check=False)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-2000:]
    return log


def test_the_tables_have_the_studys_estimates_in_each_format(authors, package):
    theirs = pd.read_csv(authors / "study/effects.csv").query("time == 14400 and group == 'all'")
    ours = pd.read_csv(package / "tables/effects.csv")
    both = ours.merge(theirs, on=["contrast", "metric"])
    assert sorted(both["metric"]) == ["comfortable", "gap", "saved"]
    assert both["estimate_x"].equals(both["estimate_y"])
    assert ours["contrast"].str.startswith("'=").all()
    stata, about = pyreadstat.read_dta(package / "tables/effects.dta")
    assert stata["estimate"].tolist() == pytest.approx(ours["estimate"].tolist())
    assert "कर" in stata["contrast"][0]
    assert all(about.column_labels)
    assert {*ours["date"]} == {"2024-03-01 04:00:00"}
    main = pd.read_csv(package / "tables/main.csv").query("metric == 'comfortable'")
    assert main["period"].tolist() == ["at the end", "mean since the change"]
    printed = (package / "tables/main.tex").read_text("utf-8")
    assert all(text in printed for text in ("percentage points", "on 1 March 2024", r"\toprule"))


def test_figures_are_vectors_with_embedded_fonts(package):
    figures = [path.read_bytes() for path in package.glob("figures/*.pdf")]
    assert len(figures) >= 3
    for pdf in figures:
        assert b"/FontFile2" in pdf
        assert b"/Subtype /Image" not in pdf


def test_each_parameter_says_how_it_got_its_value(package):
    table = pd.read_csv(package / "model/parameters.csv").set_index("parameter")
    how = table["how"][["tax", "copies", "start_date", "wage"]].tolist()
    assert how == ["default", "set", "set", "default or set"]
    assert table.loc["tax", ["unit", "source"]].tolist() == ["share", "Budget Act_2 & 3"]
    assert table.loc["cited", ["how", "source"]].tolist() == ["default", "Census"]
    assert table.loc["unused", "source"] == "The author. The default is 1 (A guess)"
    assert table.loc["survey", "source"] == "A private file"
    assert table.loc["wage", "shown"].endswith("then a series")
    described = (package / "model.md").read_text("utf-8")
    assert (
        "luck.\n\n    saved = luck * income < 2 * income\n\n    - It works.\n    - It" in described
    )
    assert r"income \textless{} 2" in (package / "results.tex").read_text("utf-8")


def test_values_are_whole_and_a_narrow_range_keeps_its_digits(package):
    recipe, brackets = read_recipe(package), [[1000.0 * n, n / 100] for n in range(12)]
    recipe.study.params["unused"] = brackets
    recipe.study.drawn_from = {"copies": "12000..12400", "tax": "0.1..0.2"}
    recipe.study.draws = [{"copies": 12309, "tax": 0.100123}, {"copies": 12341, "tax": 0.100456}]
    recipe.study.arms["none"].params["wage"] = 2.5
    shown = parameter_table(recipe, [], None).data.set_index("parameter")["shown"]
    expected = [str(brackets), "12,309 to 12,341", "10.0123% to 10.0456%", "by arm: 2.5; 1"]
    assert shown[["unused", "copies", "tax", "wage"]].tolist() == expected


def test_latin_letters_are_printed_as_letters():
    assert "U+" not in latex.escaped("Wałęsa, Śląsk, Nguyễn, Đà, Timișoara, Þór, §3, «₹5», Δω")
    assert latex.escaped("ễ") == r"\otherscript{ễ}{\^{e}}"


def test_the_latex_compiles_with_any_users_text(package):
    texts = ["".join(map(chr, range(start, start + 48))) for start in range(0, 1200, 48)]
    texts += ["(a", "[b]", "*c", "^^5cend", "日本語 🙂 ễ", "\u202e\u2028", "".join(latex._SYMBOLS)]
    for name, count in (("short", 3), ("long", len(texts))):
        rows = {texts[-1]: [[text, text] for text in texts[-count:]]}
        table = Table(name, texts[1], pd.DataFrame(), ["(a", "b"], rows, texts[0], 2)
        (package / f"{name}.tex").write_text(latex.table(table, texts[-7:]), encoding="utf-8")
    document = (package / "results.tex").read_text("utf-8")
    ending = r"\input{short}\input{long}\end{document}"
    (package / "all.tex").write_text(document.replace(r"\end{document}", ending), encoding="utf-8")
    assert "Output written on all.pdf" in compiled(package, "all.tex")
    numbers = re.findall(r"{table}{\\numberline {(\d+)}", (package / "all.aux").read_text("utf-8"))
    assert numbers == sorted(numbers, key=int) != []
    assert r"\otherscript{कर}" in (package / "tables/arms.tex").read_text("utf-8")


def test_stata_keeps_the_labels_of_names_that_it_cannot_take():
    names = ["shares.farm", "in", "x" * 40, "x" * 41, "दर"]
    data = pd.DataFrame([[1.0, float("inf"), 3, True, None]], columns=names)
    table = Table("t", "T", data, labels={name: name for name in names})
    Path("t.dta").write_bytes(table_files(table, ["By a stand-in."])["data/t.dta"])
    stata, about = pyreadstat.read_dta("t.dta")
    assert about.column_labels[:-1] == names
    assert stata["caveat"][0] == "By a stand-in."


def test_nothing_of_the_survey_or_of_this_machine_is_in_it(authors):
    files = members(authors / "paper.zip")
    survey = (authors / "survey.csv").read_text()
    secrets = [cell for line in survey.splitlines()[1:] for cell in line.split(",")[:2]]
    secrets += [str(authors), "/home/author", str(Path(ee.__file__).parents[1]) + os.sep]
    assert [(n, x) for n, data in files.items() for x in secrets if x.encode() in data] == []
    kinds = {Path(name).suffix for name in files}
    assert kinds.isdisjoint({".parquet", ".checkpoint", ".sqlite", ".zip", ".gz", ".pyc"})
    readme = files["README.md"].decode()
    assert "python reproduce.py --set survey=FILE\n" in readme
    assert sha256((authors / "survey.csv").read_bytes()).hexdigest() in readme
    assert "each group of who are left out" in readme
    assert "can still be inferred" in readme
    assert b"tenure=owner" in files["tables/groups.csv"]
    assert b"tenure=owner" not in files["data/replications.csv"]


def test_it_carries_its_own_code_and_pins_the_rest(authors):
    files = members(authors / "paper.zip")
    pins = files["requirements.txt"].decode()
    assert f"pandas=={pd.__version__}\n" in pins
    assert all(re.match(r"[\w-]+==\S+( ; .*)?$", line) for line in pins.splitlines())
    assert "econevents" not in pins
    assert {"code/econevents_scenarios/town.py", "code/econevents_geodata/maps.toml"} <= {*files}


def test_it_gives_the_same_bytes_twice_and_never_overwrites(authors, cli):
    words = ["publish", authors / "study", "--disclose", "tenure", "--out", "again.zip"]
    made = cli(*words, "--json")
    ours, theirs = members("again.zip"), members(authors / "paper.zip")
    assert [name for name in ours if ours[name] != theirs[name]] == []
    assert Path("again.zip").read_bytes() == (authors / "paper.zip").read_bytes()
    assert (made["private"], made["doubts"]) == (["survey"], [])
    assert "nothing is ever overwritten" in cli(*words, status=2)


def test_a_wrong_unfinished_or_edited_folder_is_refused(authors, cli):
    study = Path(shutil.copytree(authors / "study", "study"))

    def refusal(folder, *words, status=2):
        said = cli("publish", folder, "--out", "p.zip", *words, status=status)
        assert [path.name for path in Path().iterdir()] == ["study"]
        return said

    assert "no study.json" in refusal("nowhere")
    assert "is one run" in refusal(study / "runs/seed-0/future-0/1-none")
    assert "no zip's name" in refusal(study, "--out", "paper")
    assert "'srvey'" in refusal(study, "--private", "srvey")
    (study / "effects.csv").write_text((study / "runs.csv").read_text())
    assert "effects.csv: differs" in refusal(study, status=1)
    (study / "runs/seed-1/future-0/readings.parquet").unlink()
    assert "1 of its 2 replications" in refusal(study)


def test_code_that_no_one_else_could_run_is_refused(cli):
    class Constant(ee.Part):
        @ee.metric
        def one(self, world):
            return 1.0

    design = {"arms": {"only": ee.Arm()}, "until": "1h", "seeds": 2}
    ee.run_study(ee.Scenario(Constant), ee.Study("s", **design), out="a")
    assert "notebook" in cli("publish", "a", "--out", "a.zip", status=2)
    study = ee.Study("s", **design, outcomes=["gini"], measure=lambda run, control: {"own": 1})
    ee.run_study("exchange", study, out="b")
    assert "`measure`, which gives own" in cli("publish", "b", "--out", "b.zip", status=2)


def test_a_private_file_is_found_inside_archives():
    survey = b"who,income\nA,1\n"
    with zipfile.ZipFile("outer.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.gz", gzip.compress(survey.replace(b"\n", b"\r\n")))
    private = {sha256(survey).hexdigest(): "survey"}
    leaks.require_no_private({"damaged": b"PK..", "other": b"who,income\n"}, private)
    with pytest.raises(ee.InputError, match="survey would be published as extra"):
        leaks.require_no_private({"extra": Path("outer.zip").read_bytes()}, private)


def test_keys_and_absolute_paths_are_found(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "made-up-0123456789")
    for text, cause in [
        ("key = 'made-up-0123456789'", "a key"),
        ("sk-" + "a" * 30, "a key"),
        (r"1,C:\Users\me\photo.jpg", "absolute path"),
    ]:
        with pytest.raises(ee.InputError, match=cause):
            leaks.require_no_secrets({"file": text.encode()})
    assert (
        leaks.without_folders(r'f("C:\\data\\a.csv", "/Users/me/b.csv")') == 'f("a.csv", "b.csv")'
    )
    harmless = r'print("Plan B:\n", a/home/b, "https://example.org/home/x", "EUR/tmp/")'
    assert leaks.without_folders(harmless) == harmless
