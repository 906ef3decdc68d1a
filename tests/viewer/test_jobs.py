"""The processes that the viewer starts, and what differs on Windows."""

import json
import mimetypes
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from viewing import finished, get, serving

import econevents as ee
from econevents.engine import files
from econevents.runs.reading import Run
from econevents.viewer.forking import Allowance

FOR_AGES = {"run": "run", "at": ee.HOUR, "until": "9000y"}


@pytest.fixture
def fountain(examples):
    return ee.Simulation(examples / "fountain.py", out="runs/run").run("6h")


def await_status(path, status):
    for _ in range(1200):
        info = Path(path, "run.json").exists() and Run(path).info
        if info and info.has_begun and info.status == status:
            return info
        time.sleep(0.05)
    pytest.fail(f"{path} never became {status}.")


@pytest.mark.slow
def test_a_fork_stops_cleanly_when_its_server_is_killed(fountain):
    command = [sys.executable, "-m", "econevents", "serve", "runs", "--port=0", "--no-browser"]
    with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as process:
        try:
            url = urlsplit(json.loads(process.stdout.readline())["url"])
            token = {"X-Token": url.fragment.removeprefix("token=")}
            httpx.post(
                f"http://{url.netloc}/api/fork", json=FOR_AGES, headers=token, trust_env=False
            )
            await_status("runs/forks/fork-1", "running")
        finally:
            process.kill()
    assert await_status("runs/forks/fork-1", "stopped").digest


@pytest.mark.slow
def test_stop_is_clean_where_every_signal_is_a_hard_kill(fountain, monkeypatch):
    monkeypatch.setattr(subprocess.Popen, "send_signal", lambda self, _: os.kill(self.pid, 9))
    with serving("runs") as client:
        name = client.post("/api/fork", json=FOR_AGES).json()["run"]
        await_status(f"runs/{name}", "running")
        assert "running already" in client.post("/api/resume", json={"run": name}).text
        client.post("/api/stop", json={"run": name})
        assert finished(client)["jobs"] == [{"run": name, "running": False, "error": None}]
    assert Run(f"runs/{name}").info.status == "stopped"
    assert ee.Simulation.open(f"runs/{name}").verify()


def test_scripts_are_served_as_scripts_whatever_the_system_says(monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    with serving(".") as client:
        paths = ("/", "/static/main.js", "/static/viewer.css")
        kinds = [client.get(path).headers["content-type"].partition(";")[0] for path in paths]
    assert kinds == ["text/html", "text/javascript", "text/css"]


def test_a_run_waits_for_a_reader_to_let_go_of_a_file(fountain, monkeypatch):
    unbroken, refused = fountain.fork().run("9h").digest, Counter()

    def held_at_first(action, target):
        def act(*paths, **options):
            if (path := Path(paths[target])).exists() and path.name in ("run.json", "end.parquet"):
                refused[action.__name__] += 1
                if refused[action.__name__] % 3:
                    raise PermissionError(13, "The file is being used by another process")
            return action(*paths, **options)

        return act

    monkeypatch.setattr(files, "_PAUSE_S", 0.001)
    monkeypatch.setattr(Path, "replace", held_at_first(Path.replace, 1))
    monkeypatch.setattr(Path, "unlink", held_at_first(Path.unlink, 0))
    assert fountain.run("9h").digest == unbroken
    assert fountain.verify()
    assert refused.keys() == {"replace", "unlink"}


def test_a_file_that_stays_held_is_an_error():
    def refuse():
        raise PermissionError

    with pytest.raises(PermissionError):
        files.patiently(refuse, 0.05)


@pytest.mark.slow
def test_an_effect_gives_totals_and_mean_shares_and_leaves_the_runs_as_they_were(fountain):
    fountain.fork("2h", do="coins=11@2h..4h", out="runs/rich").run()
    with serving("runs") as client:
        assert "changes nothing" in client.post("/api/measure", json={"run": "run"}).text
        study = client.post("/api/measure", json={"run": "rich"}).json()["study"]
        runs = {run["id"]: run for run in finished(client)["runs"]}
        found = get(client, "effect", run="rich")
        inner = next(name for name, run in runs.items() if run["study"] == study)
        assert "belongs to a study" in client.post("/api/resume", json={"run": inner}).text
    assert runs["rich"]["parent"] == "run"
    assert found["changes"] == ["Coins from 1 to 11 units of money, for 2 hours"]
    assert [(each["title"], each["period"], each["value"]) for each in found["findings"]] == [
        ("Given", "total over 4 hours", "+20 units of money"),
        ("Fullness", "mean since the fork", "+5 points"),
    ]


@pytest.mark.slow
def test_effects_and_resumed_runs_share_the_allowance(server):
    model = {"model": "openai/scripted", "llm": server.llm(), "policy": "plain", "households": 10}
    sim = ee.Simulation("macro", out="runs/run", **model).run("1mo")
    sim.fork(0, do="surtax=0.1", out="runs/taxed").run(llm=server.llm())
    before = len(server.requests)
    with serving("runs", Allowance(None, 3, (f"--api-base={server.url}",))) as client:
        client.post("/api/measure", json={"run": "taxed"})
        assert "still running" in client.post("/api/resume", json={"run": "run"}).text
        finished(client)
        assert len(server.requests) - before == 3
        client.post("/api/resume", json={"run": "run", "until": "2mo"})
        assert "The tape lacks" in finished(client)["jobs"][-1]["error"]
    assert len(server.requests) - before == 3
