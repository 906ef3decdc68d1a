import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import econevents as ee
from econevents.engine.inputs import Input
from econevents.studies import StudyResult

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def harvest(examples):
    return examples / "harvest.py"


@pytest.fixture(scope="module")
def study(harvest, tmp_path_factory):
    return ee.run_study(harvest, "subsidy", out=tmp_path_factory.mktemp("study"))


def last(result, contrast):
    table = result.effects().query(f"contrast == {contrast!r}")
    return table[table["time"] == table["time"].max()].set_index(["metric", "group"])


def test_the_folder(study, cli):
    columns = [
        "contrast",
        "metric",
        "group",
        "time",
        "estimate",
        "low",
        "high",
        "p",
        "p_adjusted",
        "n",
    ]
    assert [*pd.read_csv(study.path / "effects.csv").columns[:10]] == columns
    report = (study.path / "report.html").read_text(encoding="utf-8")
    assert all(title in report for title in ("Over time", "By group", "Follow the money"))
    assert cli("verify", study.path, "--replay", "--json")["ok"]
    assert Path(cli("report", study.path, "--json")["path"]).read_text(encoding="utf-8") == report


def test_a_null_arm_is_exactly_zero(study):
    null = study.effects().query("contrast == 'null vs plain'")
    assert len(null) > 10
    assert (null[["estimate", "low", "high"]] == 0).all(axis=None)
    assert (null[["p", "p_adjusted"]] == 1).all(axis=None)


def test_own_effects_and_spillovers(study):
    gift = last(study, "gift vs plain")["estimate"]
    assert gift["savings", "treated"] == pytest.approx(50)
    assert gift["savings", "untreated"] == 0
    own = study.agent_effects("gift")
    assert own.groupby("treated")["savings"].mean().to_dict() == pytest.approx({False: 0, True: 50})
    assert last(study, "dear vs plain").loc[("savings", "acres_quintile=5"), "estimate"] > 60


def test_workers_give_the_same_bytes_though_one_is_killed(study, harvest, cli, monkeypatch):
    Path("kill").touch()
    monkeypatch.setenv("KILL_FILE", str(Path("kill").absolute()))
    cli("study", f"{harvest}:subsidy", "--workers", 2, "--out", "two")
    assert not Path("kill").exists()
    assert Path("two/effects.csv").read_bytes() == (study.path / "effects.csv").read_bytes()
    cli("verify", "two")


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_dask_cluster_gives_the_same_bytes_though_a_worker_is_killed(
    study, harvest, cli, monkeypatch
):
    from distributed import LocalCluster

    Path("kill").touch()
    monkeypatch.setenv("KILL_FILE", str(Path("kill").absolute()))
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        # The workers cannot read the scenario's file: they must have been sent it.
        loaded = ee.load(shutil.copy(harvest, "harvest.py"))
        Path("harvest.py").unlink()
        ee.run_study(loaded, "subsidy", scheduler=cluster.scheduler_address, out="dask")
        words = ["--map", "generated", "--until", "1d", "--seeds", 2]
        cli(
            "study",
            "pokhara:layout",
            *words,
            "--scheduler",
            cluster.scheduler_address,
            "--out",
            "far",
        )
    cli("study", "pokhara:layout", *words, "--out", "near")
    assert not Path("kill").exists()
    assert Path("dask/effects.csv").read_bytes() == (study.path / "effects.csv").read_bytes()
    assert Path("far/effects.csv").read_bytes() == Path("near/effects.csv").read_bytes()


def test_a_stopped_study_reports_what_it_has_and_resumes(study, harvest, cli):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ee.run_study(harvest, "subsidy", out="out", progress=interrupt)
    assert {*pd.read_csv("out/effects.csv")["n"]} == {3}
    assert "another plan (seeds)" in cli(
        "study", f"{harvest}:subsidy", "--seeds", 9, "--out", "out", status=2
    )
    first = Path("out/runs/seed-0/future-0/readings.parquet").stat().st_mtime_ns
    cli("study", f"{harvest}:subsidy", "--out", "out")
    assert Path("out/runs/seed-0/future-0/readings.parquet").stat().st_mtime_ns == first
    assert Path("out/effects.csv").read_bytes() == (study.path / "effects.csv").read_bytes()


def test_failed_and_excluded_runs_are_listed(harvest):
    study = ee.Study(
        "s",
        arms={"a": ee.Arm(), "b": ee.Arm("price=11")},
        until="2h",
        seeds=8,
        floors={"earned": 1000},
    )
    result = ee.run_study(harvest, study, out="out", fails_on_seed=1)
    runs = pd.read_csv("out/runs.csv")
    assert runs.loc[1, ["status", "reason"]].tolist() == ["failed", "ZeroDivisionError: a bad year"]
    assert runs["reason"][runs["status"] == "excluded"].str.contains("below 1000").any()
    assert {*result.effects()["n"]} == {(runs["status"] == "used").sum()}
    assert "a bad year" in Path("out/report.html").read_text(encoding="utf-8")


def test_a_grid_gives_main_effects_and_slopes(harvest):
    arms = ee.grid(price=[10, 12, 14], bonus=[0, 3])
    result = ee.run_study(
        harvest, ee.Study("g", arms=arms, until="4h", seeds=1, futures=4), out="out"
    )
    slopes = [
        last(result, f"per unit of {name}").loc[("earned", "all")] for name in ("price", "bonus")
    ]
    assert slopes[0]["estimate"] == pytest.approx(slopes[1]["estimate"], rel=1e-3)
    assert slopes[0]["estimate"] == pytest.approx(55 * 4, rel=0.25)
    assert slopes[0]["n"] == 4
    weights = ee.grid(live=False, a=[False, True], b=["x", "y"]).contrasts["main effect of a=True"]
    assert [*weights.values()] == [-0.5, -0.5, 0.5, 0.5]


@pytest.mark.parametrize("file", ["effects.csv", "study.json"])
def test_verify_catches_edits(file, study, cli):
    path = shutil.copytree(study.path, Path("copy")) / file
    path.write_text(path.read_text().replace("dear vs plain", "cheap vs plain"))
    assert "FAIL" in cli("verify", "copy", status=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["pokhara"], "SCENARIO:NAME"),
        (["pokhara:turism"], "Did you mean 'tourism'"),
        (["pokhara:model"], "Give one or more as --model"),
        (["pokhara:grant", "--seeds", 1], "2 or more"),
        (["pokhara:grant", "--until", "5h"], "must run past"),
        (["pokhara:grant", "--set", "residents=5"], "20 recipients among 5"),
        (["pokhara:tourism", "--set", "arrivals_per_hour=5"], "arms set arrivals_per_hour"),
    ],
)
def test_bad_input(words, message, cli):
    assert message in cli("study", *words, "--map", "generated", "--out", "out", status=2)
    assert not Path("out").exists()


def test_following_money():
    sim = ee.Simulation("town", map="generated", do="grant(500, 10)@1d").run("10d")
    trail = sim.follow("grant")
    held = trail.holdings.groupby("time")["amount"].sum()
    left = trail.flows.query("left")["amount"].sum()
    assert (
        held.iloc[-1] + left == pytest.approx(5000) == held.iloc[-1] + trail.exits["amount"].sum()
    )
    assert held.is_monotonic_decreasing
    last_day = trail.holdings.query(f"time == {sim.time}").groupby("sector")["hands"]
    assert last_day.min()["resident"] == pytest.approx(1, abs=0.01)
    assert last_day.min()["business"] >= 2
    assert trail.plot().axes
    assert trail.map().axes


SMALL = ["--map", "generated", "--seeds", 2, "--set", "residents=25"]


def test_revenue_splits_exactly_into_its_margins(cli):
    cli("study", "pokhara:tourism", *SMALL, "--until", "14d", "--out", "out")
    ratio = last(StudyResult("out"), "high vs low").xs("all", level="group")["ratio"]
    assert ratio["revenue"] == pytest.approx(
        ratio["businesses_that_traded"] * ratio["revenue_each"]
    )


@pytest.mark.parametrize(
    ("name", "until"),
    [("shock", "5d"), ("horizon", "2d"), ("memory", "8d"), ("transmission", "7d12h")],
)
def test_the_other_pokhara_studies_run(name, until, cli):
    done = cli("study", f"pokhara:{name}", *SMALL, "--until", until, "--out", "out", "--json")
    assert done["replications"] == {"used": 2}
    assert any(row["estimate"] for row in done["effects"])


def test_the_fork_finds_the_propensity_that_the_rules_put_in(cli):
    mpc = {}
    for rules in ("sticky", "adaptive"):
        cli(
            "study",
            "pokhara:grant",
            *SMALL,
            "--until",
            "10d",
            "--set",
            f"rules={rules}",
            "--out",
            rules,
        )
        mpc[rules] = last(StudyResult(rules), "grant").loc[("mpc_by_fork", "all"), "estimate"]
    assert abs(mpc["sticky"]) < 0.02 < mpc["adaptive"] < 0.08


def test_an_llm_study_keeps_its_budget_and_replays_from_a_zip(server, cli, monkeypatch):
    server.repeatable = False
    Path("mine.py").write_text(
        """
import econevents as ee
arms = {"none": ee.Arm(), "null": ee.Arm("vat=0.13"), "grant": ee.Arm("grant(99, 2, among=llm)")}
floor = "grant(0.01, 1, among=llm)"
study = ee.Study("s", arms=arms, at="7h", until="11h", seeds=3, noise_floor=floor)
town = ee.load("town").extend(map="generated", residents=12, arrivals_per_hour=0.2)
scenario = town.extend(studies=[study])
"""
    )
    words = [
        "study",
        "mine.py:s",
        "--model",
        "openai/scripted",
        "--llm-agents",
        4,
        "--api-base",
        server.url,
        "--out",
        "out",
    ]
    assert cli(*words, "--dry-run", "--json")["calls"][0] > 0 == len(server.requests)
    stopped = cli(*words, "--max-calls", 60, "--json", status=1)
    assert len(server.requests) == 60
    assert stopped["replications"]["used"] >= 1 <= stopped["replications"]["unfinished"]
    cli(*words)
    assert len({json.dumps(request) for request in server.requests}) > 0.9 * len(server.requests)
    effects = pd.read_csv("out/effects.csv")
    assert (effects.query("contrast == 'null vs none'")["estimate"] == 0).all()
    assert "noise floor vs none" in {*effects["contrast"]}
    recipients = pd.read_parquet("out/runs/seed-0/future-0/3-grant/tables/grants")["resident"]
    assert {*recipients} <= {f"resident-{n}" for n in range(1, 5)}

    shutil.unpack_archive(shutil.make_archive("study", "zip", "out"), "elsewhere")
    shutil.rmtree("out")
    Path("mine.py").unlink()
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delattr("econevents.minds.llm.embedding.embed")
    calls = len(server.requests)
    assert cli("verify", "elsewhere", "--replay", "--json")["ok"]
    assert len(server.requests) == calls


def test_models_are_compared_with_each_other_and_with_rules(server, cli):
    models = [
        "--model",
        "openai/a",
        "--model",
        "openai/b",
        "--api-base",
        server.url,
        "--llm-agents",
        2,
    ]
    done = cli("study", "pokhara:model", *SMALL, "--until", "9h", *models, "--out", "out", "--json")
    assert {row["contrast"] for row in done["effects"]} == {
        "openai/a vs rules",
        "openai/b vs rules",
        "openai/b vs openai/a",
    }
    assert {request["model"] for request in server.requests} == {"a", "b"}


@pytest.mark.parametrize(
    "name", ["tourism", "shock", "grant", "horizon", "layout", "memory", "transmission"]
)
def test_every_pokhara_study_has_a_plan_for_a_model(name):
    from econevents.studies.conducting import job_for

    job = job_for("pokhara", name, None, None, None, ["openai/a"], {"map": "generated"})
    assert all(params["model"] == "openai/a" for params in job.params.values())
    assert ("noise floor" in job.plan.arms) == (name != "horizon")
    assert ("what the prompt adds" in job.plan.contrasts) == (name == "transmission")


def test_a_dose_that_does_nothing_has_a_slope_of_exactly_zero(harvest):
    study = ee.Study("g", arms=ee.grid(unused=[0.1, 0.15, 0.2]), until="2h", seeds=3)
    slope = last(ee.run_study(harvest, study, out="out"), "per unit of unused")
    assert {*slope["estimate"], *(1 - slope["p"])} == {0}


def test_arms_that_treat_different_agents_have_their_own_groups():
    arms = {"none": ee.Arm(), "few": ee.Arm("grant(1000, 2)"), "many": ee.Arm("grant(1000, 8)")}
    study = ee.Study("s", arms=arms, until="1h", seeds=2, treated=("grants", "resident"))
    result = ee.run_study("town", study, out="out", map="generated", residents=12)
    direct = last(result, "few vs none").loc[("real_wealth", "treated in few"), "estimate"]
    assert direct == pytest.approx(1000)


@pytest.mark.parametrize(
    "slip",
    [{"by": ["acre"]}, {"treated": ("chosen", "farmr")}, {"floors": {"savings": 0}}],
    ids=str,
)
def test_a_slip_in_a_study_is_found_before_it_runs(slip, harvest):
    with pytest.raises(ee.InputError, match="Unknown"):
        ee.run_study(harvest, ee.Study("s", arms={"a": ee.Arm()}, until="1h", **slip), out="out")
    assert not Path("out").exists()


def test_warm_ups_share_a_tape(server):
    server.repeatable = False
    arms = {"a": ee.Arm(), "b": ee.Arm(deposit_rate=0.01)}
    study = ee.Study("s", arms=arms, at="8h", until="9h", seeds=2, outcomes=["deposits"])
    params = {"map": "generated", "residents": 5, "arrivals_per_hour": 0}
    result = ee.run_study("town", study, out="out", models=["openai/a"], llm=server.llm(), **params)
    assert last(result, "b vs a")["estimate"].to_dict() == {
        ("deposits", "all"): 0,
        ("failed_decisions", "all"): 0,
    }
    bought = [
        run
        for run in result.path.glob("runs/*/*2-b")
        if ee.Simulation.open(run)._folder.info.llm.calls
    ]
    assert bought == []


class Echo(ee.Part):
    """Reports what it was given, so that each arm's true value is known."""

    survey: Input | None = ee.param(None)
    model: str | None = ee.param(None)
    bonus: int = ee.param(0)

    def build(self, world):
        world.add(Respondent())

    @ee.metric
    def surveyed(self, world):
        return self.survey and int(self.survey.data)

    @ee.outcome(ee.Agent)
    def score(self, world, agent):
        return self.bonus + 100 * bool(self.model)


class Respondent(ee.Agent):
    pass


def test_files_of_one_name_do_not_share_a_warm_up():
    arms = {}
    for year in ("2010", "2020"):
        Path(year).mkdir()
        Path(year, "survey.txt").write_text(year)
        arms[year] = ee.Arm(survey=f"{year}/survey.txt")
    study = ee.Study("s", arms=arms, at="1h", until="2h", seeds=2, outcomes=["surveyed"])
    result = ee.run_study(ee.Scenario(Echo), study, out="out")
    assert last(result, "2020 vs 2010")["estimate"].item() == 10


def test_an_agents_twin_has_the_same_mind():
    arms = {"none": ee.Arm(), "bonus": ee.Arm(bonus=3)}
    study = ee.Study("s", arms=arms, until="1h", seeds=2, outcomes=["score"])
    result = ee.run_study(ee.Scenario(Echo), study, out="out", models=["a", "b"])
    assert {*result.agent_effects("bonus (b)")["score"]} == {3}


class Lottery(Echo):
    winners = ee.record(agent=str)

    def build(self, world):
        for _ in range(3):
            world.add(Respondent())

    @ee.intervention
    def draw(self, world, count: int):
        for agent in world.agents(Respondent)[:count]:
            self.winners.add(agent)


def test_the_noise_floor_is_no_treatment_under_any_of_several_models():
    arms = {"none": ee.Arm(), "two": ee.Arm("draw(2)")}
    design = {"treated": ("winners", "agent"), "noise_floor": "draw(1)", "outcomes": ["score"]}
    study = ee.Study("s", arms=arms, until="1h", seeds=2, **design)
    result = ee.run_study(ee.Scenario(Lottery), study, out="out", models=["a", "b"])
    assert {*result.effects()["group"]} == {"all", "treated", "untreated"}
