"""A town from a user's own files, and a run folder that carries them."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents.economy import Business, Labour, Resident

TABLES = ("businesses", "households", "prices")


@pytest.fixture
def files(cli):
    cli("new", "mine", "--town")
    return {name: f"mine-{name}.csv" for name in TABLES}


def settings(files):
    return [word for name, file in files.items() for word in ("--set", f"{name}={file}")]


def test_the_town_is_what_the_tables_say(files):
    register, survey, prices = (pd.read_csv(file) for file in files.values())
    survey, count = survey.set_index("id"), int(survey["weight"].sum())
    sim = ee.Simulation("town", residents=count, **files)
    agents = sim.table("agents")
    residents = agents.query("kind == 'resident'")
    assert residents["household"].value_counts().to_dict() == survey["weight"].to_dict()
    stated = survey.loc[residents["household"]]
    assert [*residents["size"]] == [*stated["size"]]
    assert [r.money() / 100 for r in sim.world.agents(Resident)] == [*stated["wealth"]]
    employees = ~residents["owns_business"].to_numpy(dtype=bool)
    assert [*residents["income"][employees]] == pytest.approx(
        [*stated["income"][employees]], rel=0.2
    )
    businesses = {business.name: business for business in sim.world.agents(Business)}
    assert businesses.keys() == {*register["name"]}
    for row in register.itertuples():
        business = businesses[row.name]
        assert sim.world.part(Labour).payrolls[business].positions == row.staff
        assert {*business.menu} == {*prices["item"][prices["category"] == business.category]}
        if row.owner in survey.index:
            assert business.owner.household == row.owner
    assert sim.run("3w").metrics["meals_missed"] < 0.05
    assert sim.verify()


@pytest.mark.slow
def test_dataframes_and_workbooks_give_what_the_files_give(files):
    frames = {name: pd.read_csv(file) for name, file in files.items()}
    for name, frame in frames.items():
        frame.to_excel(f"{name}.xlsx", index=False, startrow=2)
    sources = (files, frames, {name: f"{name}.xlsx" for name in TABLES})
    runs = [ee.Simulation("town", **source).run("1d") for source in sources]
    assert len({run.digest for run in runs}) == 1
    assert runs[1].fork("5h").run().verify(replay=True)


def test_extra_columns_group_the_results(files):
    survey = pd.read_csv(files["households"]).assign(
        Roof=lambda rows: ["tile", "tin"] * (len(rows) // 2)
    )
    sim = ee.Simulation("town", households=survey)
    effect = ee.effect(sim, do="grant(100, 100)", until="1d", futures=2)
    table = effect.by("roof").loc["real_income"]
    assert [*table.index] == ["tile", "tin"]
    assert [*table["estimate"]] == pytest.approx([100, 100], rel=0.05)
    assert effect.by("ward").loc["real_wealth", "agents"].sum() == 100


def test_a_debt_is_negative_wealth():
    sim = ee.Simulation("town", map="generated", households=pd.DataFrame({"wealth": [-50, 900]}))
    assert {resident.money() for resident in sim.world.agents(Resident)} == {-5000, 90_000}
    assert sim.run("2d").verify()


def test_rejected_rows_stop_the_run_or_are_listed(files, cli):
    register = pd.read_csv(files["businesses"])
    register.loc[3, ["latitude", "longitude"]] = register.loc[
        3, ["longitude", "latitude"]
    ].to_numpy()
    register.loc[5, "latitude"] += 0.2
    register.to_csv(files["businesses"], index=False)
    words = ["run", "town", *settings(files), "--until", "1h", "--out", "run"]
    said = cli(*words, status=2)
    assert all(phrase in said for phrase in ("line 5", "swapped", "line 7", "km"))
    cli(*words, "--set", "skip_bad_rows=true")
    assert [*pd.read_parquet("run/tables/rejected_rows")["line"]] == [5, 7]


def test_an_owner_must_be_a_household(files, cli):
    words = ["--set", f"businesses={files['businesses']}", "--out", "run"]
    assert "no `id` in a table of households" in cli("run", "town", *words, status=2)


@pytest.mark.slow
def test_any_map_takes_a_currency_a_date_and_categories(cli):
    Path("kinds.toml").write_text('[library]\nhours = "10:00-18:00"\ntags.amenity = ["library"]')
    Path("menu.csv").write_text("category,item,price\nlibrary,photocopy,20\n")
    values = [
        "currency=KES",
        "wage=150",
        "start_date=2026-03-01",
        "categories=kinds.toml",
        "prices=menu.csv",
    ]
    words = [word for value in values for word in ("--set", value)]
    assert (
        cli("run", "town", *words, "--until", "2d", "--out", "run", "--json")["currency"] == "KES"
    )
    assert pd.read_parquet("run/tables/agents").query("category == 'library'")["sales"].sum() > 0
    # It begins on a Sunday, when services are shut.
    hired = pd.read_parquet("run/tables/goods").query("kind == 'sale' and good == 'day trip'")
    assert (hired["time"] < ee.DAY).mean() < 0.3
    cli("verify", "run", "--replay")


@pytest.mark.slow
def test_a_zipped_run_needs_none_of_its_originals(cli, command, tmp_path):
    cli("new", "work/base", "--town")
    text = Path("work/base.py").read_text()
    Path("work/base.py").write_text(
        text.replace("# businesses", "businesses").replace("# house", "house")
    )
    Path("work/rates.py").write_text("SUBSIDY = 0.25\n")
    Path("work/policy.py").write_text(
        "import econevents as ee\nimport rates\n"
        "scenario = ee.load('base.py').extend(food_subsidy=rates.SUBSIDY, "
        "businesses='base-businesses.csv', households='base-households.csv')\n"
    )
    words = ["work/policy.py", "--set", "prices=work/base-prices.csv", "--json"]
    whole = cli("run", *words, "--until", "3d", "--out", "whole")
    cli("run", *words, "--until", "1d5h3s", "--out", "work/run")
    shutil.unpack_archive(shutil.make_archive("run", "zip", "work/run"), "élse where")
    shutil.rmtree("work")
    moved = tmp_path / "élse where"
    assert whole["metrics"]["subsidy_paid"] > 0
    assert command("resume", moved, "--until", "3d")["digest"] == whole["digest"]
    assert command("verify", moved, "--replay")["ok"]


def test_a_private_input_is_left_out_and_named(files, cli):
    survey = f"households={files['households']}"
    run = cli(
        "run",
        "town",
        "--set",
        survey,
        "--private",
        "households",
        "--until",
        "1d",
        "--out",
        "run",
        "--json",
    )
    assert run["inputs"]["households"]["file"] is None
    assert not [*Path("run/source").rglob("*.csv")]
    cli("verify", "run")
    assert "--set households=FILE" in cli("resume", "run", status=2)
    assert "is not the file" in cli(
        "resume", "run", "--set", f"households={files['prices']}", status=2
    )
    cli("fork", "run", "--at", "5h", "--set", survey, "--out", "fork")
    assert not [*Path("fork/source").rglob("*.csv")]
    cli("verify", "fork", "--replay", "--set", survey)


def test_reading_a_folder_runs_none_of_its_code(cli):
    cli("new", "mine")
    cli("run", "mine.py", "--until", "1d", "--out", "run")
    Path("run/source/mine.py").write_text("open('ran', 'w').close()")
    assert "source/mine.py has changed" in cli("verify", "run", status=1)
    for words in (["report"], ["compare", "run"]):
        cli(*words, "run")
    assert not Path("ran").exists()


def test_resuming_under_changed_code_is_recorded(cli):
    cli("new", "mine")
    cli("run", "mine.py", "--until", "1d", "--out", "run")
    source = Path("run/source/mine.py")
    source.write_text(source.read_text().replace("world.params.gift", "2 * world.params.gift"))
    assert cli("resume", "run", "--until", "2d", "--json")["notes"] == [
        "The scenario's code was changed at 1d."
    ]
    assert "code was changed at 1d" in cli("verify", "run", "--replay", status=1)
