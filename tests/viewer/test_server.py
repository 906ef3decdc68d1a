"""What the viewer's server answers, and what it refuses."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from viewing import SMALL, finished, get, serving

import econevents as ee
from econevents import running
from econevents.economy import Business, Resident
from econevents.geography import Walker
from econevents.runs.watching import watch
from econevents.viewer.folders import Root
from econevents.viewer.forking import Allowance

MOMENT = ee.seconds("1d12h20m")


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    sim = ee.Simulation("attention", out=root / "town", **SMALL).run("2d")
    sim.fork("1d", do="vat=0.3", out=root / "taxed").run()
    return sim


@pytest.fixture(scope="module")
def client(town):
    with serving(town.path.parent) as opened:
        yield opened


def test_forks_are_listed_under_their_parents_and_compared(client):
    runs = {run["id"]: run for run in get(client, "runs")["runs"]}
    assert (runs["town"]["parent"], runs["taxed"]["parent"]) == (None, "town")
    assert get(client, "compare", run="town", other="taxed")["time"] >= ee.DAY


def test_a_window_places_everyone_where_the_world_had_them(client, town):
    world = town.fork(MOMENT).world
    seen = get(client, "window", run="town", start=MOMENT, end=MOMENT + 1)
    under_way = {trip["agent"]: trip["path"] for trip in seen["trips"] if trip["start"] < MOMENT}
    walkers = [each for each in world.agents(Walker) if each.node >= 0]
    assert {each.id for each in walkers} == {*seen["standing"], *under_way}
    for each in walkers:
        if each.trip:
            assert under_way[each.id][-1] == each.trip.destination
        else:
            assert seen["standing"][each.id] == each.node
    streets = {frozenset(edge) for edge in get(client, "map", run="town")["edges"]}
    paths = [*under_way.values()]
    assert all({a, b} in streets for path in paths for a, b in zip(path, path[1:], strict=False))  # noqa: RUF007
    assert paths


def test_a_person_and_a_business_are_shown_as_they_were_then(client, town):
    def sections(agent):
        found = get(client, "agent", run="town", id=agent.id, time=MOMENT - 1)["sections"]
        return {each["title"]: each["rows"] for each in found}

    world = town.fork(MOMENT).world
    person = sections(resident := world.agents(Resident)[0])
    assert ["wallet", resident.wallet.balance / 100] in person["Money"]
    assert {"Transactions", "Stress", "Actions"} <= person.keys()
    shop = max(world.agents(Business), key=lambda business: business.takings)
    books = sections(shop)
    assert sorted(books["Menu"]) == sorted(
        [name, offer.price / 100, offer.stock.balance] for name, offer in shop.menu.items()
    )
    assert ["purchase", shop.takings / 100] in books["Books so far"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "until", "kind"),
    [("canal", "2y", "region"), ("macro", "3mo", "charts"), ("exchange", "1h", "charts")],
)
def test_every_view_answers_for_scenarios_without_streets(scenario, until, kind):
    sim = ee.Simulation(scenario, out="run").run(until)
    with serving("run") as client:
        assert get(client, "run", run=".")["kind"] == kind
        assert get(client, "metrics", run=".")["metrics"]
        agent = get(client, "agents", run=".", q="-1")["agents"][-1]["id"]
        for moment in (0, sim.time):
            for view in ("events", "follows", "region", "agent"):
                assert get(client, view, run=".", id=agent, time=moment)
        if kind == "region":
            assert len(get(client, "region", run=".", time=0)["values"]["jobless_in"]) == 27


def test_a_scenarios_own_tables_and_odd_folders_break_nothing():
    class Odd(ee.Agent):
        best_price: float = float("inf")

    class Own(ee.Part):
        posts, follows, routes, stress = (ee.record(size=int) for _ in range(4))

        def build(self, world):
            world.add(Odd())
            for table in (self.posts, self.follows, self.routes, self.stress):
                table.add(1)

    ee.Simulation(ee.Scenario(Own, types=[Odd]), out="runs/parent").run("1h")
    with serving("runs") as client:
        assert [run["id"] for run in get(client, "runs")["runs"]] == ["parent"]
        assert get(client, "run", run="parent")["kind"] == "charts"
        assert get(client, "agent", run="parent", id="odd-1", time=9)["kind"] == "odd"
        assert get(client, "follows", run="parent", time=9)["total"] == 0
        shutil.rmtree("runs/parent/tables")
        for path in ("/api/compare?run=parent&other=parent", f"/api/run?run={'x' * 300}"):
            assert client.get(path).status_code == 400


def test_it_checks_the_host_and_the_token(client):
    assert client.get("/api/runs", headers={"Host": "evil.example"}).status_code == 400
    for path in ("/api/fork", "/api/stop", "/api/resume", "/api/measure"):
        for token in ("", "wrong"):
            reply = client.post(path, json={"run": "town", "at": 0}, headers={"X-Token": token})
            assert reply.status_code == 403
    assert client.get("/api/fork").status_code == 404
    assert get(client, "runs")["jobs"] == []


def test_it_serves_no_file_outside_its_folder(town):
    secret = ee.Simulation("exchange", out="secret").run("1h")
    secret.report()
    shutil.copytree(town.path, "served/run")
    Path("served/link").symlink_to(secret.path)
    Path("served/run/report.html").symlink_to(secret.path / "report.html")
    shutil.rmtree("served/run/tables/metrics")
    Path("served/run/tables/metrics").symlink_to(secret.path / "tables" / "metrics")
    with serving("served") as client:
        assert [run["id"] for run in get(client, "runs")["runs"]] == ["run"]
        paths = [f"/api/run?run={name}" for name in ("../secret", "link", secret.path)]
        for path in [*paths, "/report?of=run", "/report?of=../secret", "/api/metrics?run=run"]:
            assert "outside the folder" in client.get(path).json()["error"]
        assert client.get("/static/%2e%2e/server.py").status_code == 404


@pytest.mark.slow
def test_a_report_is_served_with_no_right_to_run_a_script(client, town):
    town.report()
    assert client.get("/report?of=town").headers["content-security-policy"].startswith("sandbox;")


@pytest.mark.slow
def test_a_scenarios_code_runs_only_on_a_fork_which_equals_the_commands(examples):
    Path("mine.py").write_text(
        f"import pathlib\npathlib.Path({str(Path('ran').absolute())!r}).touch()\n"
        "import econevents as ee\nscenario = ee.load('macro').extend(households=10)\n"
    )
    sim = ee.Simulation("mine.py", out="runs/mine").run("3mo")
    Path("ran").unlink()
    text = 'It\'s "over")@9d'
    with serving("runs") as client:
        controls = {each["name"]: each for each in get(client, "run", run="mine")["controls"]}
        assert [(f["name"], f["type"], f["min"]) for f in controls["news"]["fields"]] == [
            ("text", "text", None),
            ("tone", "number", -1),
        ]
        assert get(client, "agent", run="mine", id="firm-1", time=0)
        assert not Path("ran").exists()
        changes = [
            {"name": "news", "values": {"text": text, "tone": "-0.5"}},
            {"name": "surtax", "values": {"value": "0.1"}, "until": "2mo"},
        ]
        asked = {"run": "mine", "at": ee.DAY, "changes": changes}
        assert client.post("/api/fork", json=asked).json() == {"run": "forks/fork-1"}
        changes[1]["values"]["value"] = "7"
        client.post("/api/fork", json=asked)
        assert "Unknown" in client.post("/api/fork", json=asked | {"changes": [{"name": "x"}]}).text
        good, bad = finished(client)["jobs"]
    assert good["error"] is None
    assert "surtax=7" in bad["error"]
    same = sim.fork("1d", do=[f"news({text!r}, -0.5)", "surtax=0.1@1d..2mo"]).run()
    assert json.loads(Path("runs/forks/fork-1/run.json").read_text())["digest"] == same.digest


@pytest.mark.slow
@pytest.mark.parametrize("calls", [None, 3])
def test_a_fork_spends_only_what_was_allowed_at_launch(server, calls):
    model = {"model": "openai/scripted", "llm": server.llm(), "policy": "plain", "households": 10}
    sim = ee.Simulation("macro", out="run", **model).run("1mo")
    before, row = len(server.requests), sim.table("decisions").iloc[0]
    with serving("run", Allowance(None, calls, (f"--api-base={server.url}",))) as client:
        shown = get(client, "call", run=".", key=row["key"])
        assert shown["messages"] in [request["messages"] for request in server.requests]
        for _ in range(2 if calls else 1):
            client.post("/api/fork", json={"run": ".", "at": 0, "future": 1})
            jobs = finished(client)["jobs"]
    assert len(server.requests) - before == (calls or 0)
    assert "The tape lacks" in jobs[-1]["error"]


@pytest.mark.slow
def test_a_watched_run_can_be_read_as_it_goes_and_ends_the_same(monkeypatch, town):
    monkeypatch.setattr(running, "_SHOWN_EVERY_S", 0)
    sim, seen = ee.Simulation("attention", out="run", **SMALL), []

    def look(now):
        watch(sim.path)
        if now == 12 * ee.HOUR:
            seen.append(get(client, "run", run="."))
            seen.append(get(client, "window", run=".", start=8 * ee.HOUR, end=now))
            seen.append(get(client, "agent", run=".", id="resident-1", time=now))

    with serving("run") as client:
        sim.run("2d", progress=look)
    assert (seen[0]["status"], seen[0]["time"]) == ("running", 12 * ee.HOUR)
    assert seen[1]["trips"]
    assert sim.digest == town.digest
    assert sim.verify()
    assert not list(sim.path.glob(".[wr]*"))


class Blip(ee.Part):
    @ee.metric
    def level(self, world):
        return int(world.now == 1001 * ee.HOUR)

    @ee.metric(cumulative=True)
    def hours(self, world):
        return world.now // ee.HOUR


def test_a_long_series_keeps_its_spikes_its_weekly_totals_and_its_end():
    ee.Simulation(ee.Scenario(Blip), out="run").run("13w")
    with serving("run") as client:
        series = {each["name"]: each for each in get(client, "metrics", run=".")["metrics"]}
    assert max(series["level"]["value"]) == 1
    hours = dict(zip(series["hours"]["time"], series["hours"]["value"], strict=True))
    assert [hours.get(week * 7 * ee.DAY) for week in range(14)] == [*range(0, 14 * 168, 168)]


@pytest.mark.parametrize("reader", ["read_metadata", "read_table"])
def test_a_run_may_drop_its_former_end_while_it_is_read(tmp_path, monkeypatch, reader):
    ee.Simulation("exchange", out=tmp_path / "run").run("2d3h")
    run, real = Root(tmp_path).run("run"), getattr(pq, reader)
    *earlier, end = run.table_files("metrics")
    kept = sum(pq.read_metadata(file).num_rows for file in earlier)

    def going_on(file, **options):
        end.unlink(missing_ok=True)
        return real(file, **options)

    monkeypatch.setattr(pq, reader, going_on)
    assert len(run.rows("metrics")) == kept > 0


def test_any_other_file_that_goes_missing_is_an_error(tmp_path):
    ee.Simulation("exchange", out=tmp_path / "run").run("2d3h")
    run = Root(tmp_path).run("run")
    first = run.table_files("metrics")[0]
    first.unlink()
    first.symlink_to(tmp_path / "gone.parquet")
    with pytest.raises(ee.InputError, match="metrics cannot be read"):
        run.rows("metrics")
