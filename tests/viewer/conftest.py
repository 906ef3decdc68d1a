"""Chromium, against the real `serve` command. A module may define a `folder` of its own."""

import json
import os
import shutil
import signal
import subprocess
import sys
from urllib.parse import urlencode, urlsplit

import pytest
import scripted
from playwright.sync_api import expect, sync_playwright
from viewing import HOSTILE, SMALL

import econevents as ee
from econevents.economy import Business

FLAGS = [
    *("--no-sandbox", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]

expect.set_options(timeout=20_000)


class Graffiti(ee.Part):
    def build(self, world):
        for business in world.agents(Business):
            business.name = HOSTILE


def scrawl(request, luck):
    return "post", {"text": HOSTILE, "topic": HOSTILE, "sentiment": 0.5}


@pytest.fixture(scope="session")
def chromium():
    if not (path := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("no `chromium` on PATH, to test the viewer in")
    return path


@pytest.fixture(scope="session")
def folder(chromium, tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    town = ee.Simulation("attention", out=root / "town", **SMALL).run("2d")
    town.fork("1d", do="arrivals_per_hour=6", out=root / "boom").run()
    ee.Simulation("canal", out=root / "canal").run("2y")
    ee.Simulation("exchange", out=root / "exchange").run("12h")
    with scripted.Server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", scripted.KEY)
        server.script = scrawl
        model = {"model": "openai/scripted", "llm_agents": 1, "max_turns": 1, "memory": False}
        scenario = ee.load("attention").extend(Graffiti)
        ee.Simulation(scenario, out=root / "hostile", llm=server.llm(), **SMALL, **model).run(
            "14h"
        ).report()
    return root


@pytest.fixture(scope="module")
def address(folder):
    command = [sys.executable, "-m", "econevents", "serve", folder]
    options = ["--port", "0", "--json", "--no-browser"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE) as process:
        try:
            yield urlsplit(json.loads(process.stdout.readline())["url"])
        finally:
            process.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def browser(chromium, folder):
    # After the runs are made, since Playwright keeps an event loop running in this thread.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser, address):
    """Open a page. A test fails if it logs an error, alerts, or asks anything of another host."""
    faults, pages = [], []

    def note_request(request):
        url = urlsplit(request.url)
        if url.scheme not in ("data", "file") and url.netloc != address.netloc:
            faults.append(request.url)

    def open_page(url=None, *, token=True, device=None, **query):
        page = browser.new_page(**device or {"viewport": {"width": 1280, "height": 800}})
        pages.append(page)
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda alert: (faults.append(alert.message), alert.dismiss()))
        page.on("request", note_request)
        fragment = address.fragment if token else ""
        page.goto(url or address._replace(query=urlencode(query), fragment=fragment).geturl())
        if not url:
            expect(page.locator("#clock")).not_to_be_empty()
        return page

    yield open_page
    for page in pages:
        faults += page.locator("#problem:visible").all_inner_texts()
        page.close()
    assert not faults
