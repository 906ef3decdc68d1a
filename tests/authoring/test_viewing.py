"""Drafts in the viewer."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from econevents.authoring.records import Check, Draft, Revision, Verdict
from econevents.authoring.replies import proposal_in
from econevents.engine.errors import InputError
from econevents.viewer import drafts
from econevents.viewer.folders import Root

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def served(sample):
    checks = [Check(name="it imports", ok=False, detail=HOSTILE)]
    Draft(
        question=HOSTILE,
        model="openai/scripted",
        status="stopped",
        stage="explanation",
        proposals=[proposal_in(sample.design)],
        plan_hash="0" * 64,
        revisions=[Revision(number=1, reason=HOSTILE, code="", diff=HOSTILE, checks=checks)],
        verdict=Verdict(result="null", text="NULL RESULT", findings=[]),
        explanations=[HOSTILE],
    ).save(Path("served/gifts"))
    return Path("served")


def test_damaged_and_linked_drafts_are_left_out(served):
    shutil.copytree(served / "gifts", "outside")
    for name in ("damaged", "linked"):
        (served / name).mkdir()
    (served / "damaged/draft.json").write_text("[")
    (served / "linked/draft.json").symlink_to(Path("outside/draft.json").absolute())
    root = Root(served)
    assert [draft["id"] for draft in drafts.listed(root)] == ["gifts"]
    for name in ("linked", "../outside"):
        with pytest.raises(InputError, match="outside the folder"):
            drafts.read(root, name)


@pytest.mark.slow
def test_a_draft_is_shown_as_text(served):
    if not (chromium := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("no `chromium` on PATH, to test the viewer in")
    line = [sys.executable, "-m", "econevents", "serve", served, "--port", "0", "--no-browser"]
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with subprocess.Popen([*line, "--json"], stdout=subprocess.PIPE) as process:
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
                page.goto(json.loads(process.stdout.readline())["url"])
                page.get_by_text("stopped at the explanation · 1 round").click()
                page.get_by_text("Round 1: failed (it imports)").click()
                expect(page.locator("#draft")).to_contain_text("NULL RESULT")
                assert page.locator("#draft").inner_text().count(HOSTILE) == 5
                assert page.locator("#draft img, #runs img").count() == 0
        finally:
            process.send_signal(signal.SIGINT)
