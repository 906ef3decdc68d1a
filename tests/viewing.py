"""Helpers for the viewer's tests: its server in a thread, and what a page has drawn."""

import socket
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn

import econevents as ee
from econevents.viewer.folders import Root
from econevents.viewer.forking import Allowance
from econevents.viewer.server import HOST, Viewer

HOSTILE = "</script><img src=x onerror=alert(1)>"
SMALL = {"map": "generated", "residents": 20, "arrivals_per_hour": 0.5}
NOON = ee.seconds("1d12h")
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
# Where the last map on show has drawn each person and business, in the page's own pixels.
SPOTS = """async () => {
  const { panes } = await import("/static/stage.js");
  const { lens } = await import("/static/camera.js");
  const pane = panes.at(-1), view = lens(pane), { left, top } = pane.node.getBoundingClientRect();
  return [...pane.scene.people, ...pane.branch.map.businesses].map(({ id, x, y, trip }) => (
    { id, x: left + view.x(x), y: top + view.y(y), walking: Boolean(trip) }));
}"""


@contextmanager
def serving(folder, allowance=None):
    viewer = Viewer(Root(Path(folder)), allowance or Allowance())
    server = uvicorn.Server(
        uvicorn.Config(viewer.app, log_level="error", lifespan="off", ws="none")
    )
    with socket.create_server((HOST, 0)) as listener, closing(viewer.forks):
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        url, token = f"http://{HOST}:{listener.getsockname()[1]}", {"X-Token": viewer.token}
        try:
            with httpx.Client(base_url=url, headers=token, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def get(client, view, **params):
    reply = client.get(f"/api/{view}", params=params)
    assert reply.status_code == 200, reply.text
    return reply.json()


def finished(client):
    while any(job["running"] for job in get(client, "runs")["jobs"]):
        time.sleep(0.1)
    return get(client, "runs")


def eventually(page, read, tries=600):
    for _ in range(tries):
        if value := read():
            return value
        page.wait_for_timeout(50)
    pytest.fail("The page never got there.")


def spots(page, kind):
    return eventually(page, lambda: [s for s in page.evaluate(SPOTS) if s["id"].startswith(kind)])


def click_on(page, kind):
    """Click the agent of this kind that has most room around it, and give its id."""
    own, everyone = spots(page, kind), page.evaluate(SPOTS)
    box = page.locator(".pane").last.bounding_box()

    def room(spot):
        across, down = spot["x"] - box["x"], spot["y"] - box["y"]
        edge = min(across, down, box["width"] - across - 60, box["height"] - down)
        others = (s for s in everyone if s["id"] != spot["id"])
        return min(edge, *(abs(s["x"] - spot["x"]) + abs(s["y"] - spot["y"]) for s in others))

    spot = max(own, key=room)
    page.mouse.click(spot["x"], spot["y"])
    return spot["id"]


def search_for(page, text):
    page.get_by_label("Find an agent").fill(text)
    page.keyboard.press("Enter")


def seconds_shown(page):
    return int(page.get_by_label("Time", exact=True).input_value())


def picture(page, pane=0):
    return page.locator(".pane").nth(pane).locator("canvas").first.evaluate("c => c.toDataURL()")
