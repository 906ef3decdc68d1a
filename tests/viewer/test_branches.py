"""Forking, stopping and resuming in the browser."""

import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from viewing import eventually, seconds_shown

import econevents as ee
from econevents.runs.reading import Run

pytestmark = pytest.mark.slow


class Unsaved(ee.Part):
    level: int = ee.param(1, live=True)


@pytest.fixture(scope="module")
def folder(examples, tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    for seed, name in enumerate(("ended", "busy", "changed", "imitated")):
        ee.Simulation(examples / "fountain.py", out=root / name, seed=seed).run("6h")
    changes = ["coins=5@1h..3h", "coins*=3@2h", "mood='wild'"]
    ee.Simulation.open(root / "changed").fork("1h", do=changes, out=root / "branch").run()
    unsaved = ee.Simulation(ee.Scenario(Unsaved), out=root / "unsaved").run("2h")
    unsaved.fork(do="level=2", out=root / "later").run("4h")
    info = json.loads((path := root / "imitated" / "run.json").read_text())
    path.write_text(json.dumps(info | {"caveats": ["A stand-in made the plans."]}))
    return root


def open_form(page, change):
    page.get_by_role("button", name="Fork here").click()
    form = page.get_by_role("dialog")
    form.get_by_label("Change", exact=True).select_option(change)
    return form


def test_a_fork_at_its_parents_end_takes_the_parent_along(visit, folder):
    page = visit(run="ended")
    form = open_form(page, "coins")
    form.get_by_label("Value").fill("2")
    form.get_by_label("Run until").fill("9h")
    expect(form.get_by_label("Also continue ended")).to_be_checked()
    form.get_by_role("button", name="Run the branch").click()
    expect(page.locator("#parted")).to_contain_text("They part at 7h", timeout=60_000)
    assert Run(folder / "ended").info.time == 9 * ee.HOUR
    expect(page.locator("#catch-up")).to_be_hidden()


def test_a_parent_that_cannot_go_on_says_why(visit):
    page = visit(run="later", other="unsaved")
    expect(page.locator("#parting")).to_contain_text("nothing to compare yet: unsaved ends at 2h")
    expect(page.locator("#parting")).to_contain_text("Its scenario is not in its folder")
    expect(page.locator("#catch-up")).to_be_hidden()


def test_a_running_branch_is_forked_killed_resumed_and_stopped(visit, folder):
    command = [sys.executable, "-m", "econevents", "fork", folder / "busy", "--at", "1h"]
    with subprocess.Popen([*command, "--until", "9000y", "--out", folder / "long"]) as process:
        try:
            page = visit(run="busy")
            eventually(page, (folder / "long" / "run.json").exists)
            page = visit(run="long")
            expect(page.locator("#facts")).to_contain_text("running")
            eventually(page, lambda: seconds_shown(page) > ee.DAY)
            page.get_by_label("Time", exact=True).fill(str(ee.DAY))
            form = open_form(page, "coins")
            form.get_by_label("Value").fill("2")
            form.get_by_label("Run until").fill("2d")
            form.get_by_role("button", name="Run the branch").click()
            expect(page.locator("#facts")).to_contain_text("finished at 2d", timeout=60_000)
            assert Run(folder / "long").info.time < ee.DAY  # so it went past the last checkpoint
        finally:
            process.kill()
    fork = Run(folder / page.locator("#title").inner_text()).info
    same = ee.Simulation.open(folder / "busy").fork("1h").run("1d").fork(do="coins=2").run("2d")
    assert fork.digest == same.digest

    expect(page.locator("#parted")).to_contain_text("long was cut short")
    page.get_by_role("link", name="long").click()
    expect(page.locator("#facts")).to_contain_text("stopped")
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#facts")).to_contain_text("running", timeout=60_000)
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert Run(folder / "long").info.status == "stopped"


def test_the_form_has_this_branchs_values_and_starts_clean(visit):
    page = visit(run="branch", time=2 * ee.HOUR)
    form = open_form(page, "coins")
    expect(form.get_by_label("Value")).to_have_attribute("placeholder", "now 15, from 0 up to 100")
    form.get_by_label("At", exact=True).fill("4h")
    expect(form.get_by_label("Value")).to_have_attribute("placeholder", "now 3, from 0 up to 100")

    form.get_by_label("Value").fill("7")
    form.get_by_label("Until", exact=True).fill("4h")
    form.get_by_role("button", name="Run the branch").click()
    expect(form.get_by_role("alert")).to_contain_text("coins=7@4h..4h must end after it begins")

    form.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Fork here").click()
    expect(form.get_by_label("Change", exact=True)).to_have_value("")
    expect(form.get_by_role("alert")).to_be_hidden()
    form.get_by_label("Change", exact=True).select_option("mood")
    expect(form.get_by_label("Value")).to_contain_text("(now wild)")


def test_a_run_with_a_stand_in_says_so(visit):
    expect(visit(run="imitated").locator("#facts")).to_contain_text("plans by a stand-in")
    expect(visit(run="changed").locator("#facts")).not_to_contain_text("stand-in")
