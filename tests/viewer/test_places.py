"""Choosing streets, zones and areas on the map, and seeing what a policy did there."""

import ast
import json
import re
import shutil
from pathlib import Path
from typing import Annotated

import pytest
import shapely
from playwright.sync_api import expect
from viewing import HOSTILE, get, search_for, serving

import econevents as ee
from econevents.geography import load_map
from econevents.runs.reading import Run

TOWN = "generated:30"
CLOSED = "Lantern Road"
# Where the last map on show has drawn a point, given in metres.
PIXEL = """async ([x, y]) => {
  const { panes } = await import("/static/stage.js");
  const { lens } = await import("/static/camera.js");
  const pane = panes.at(-1), view = lens(pane), { left, top } = pane.node.getBoundingClientRect();
  return [left + view.x(x), top + view.y(y)];
}"""


class Fair(ee.Part):
    bunting: str = ee.param("", live=True, unit="street")

    @ee.intervention
    def parade(self, world, along: Annotated[str, "street"], ward: Annotated[str, "zone"] = ""):
        """A user's own, which changes nothing."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, halves = tmp_path_factory.mktemp("runs"), {"7": (-1, 0), HOSTILE: (0, 1)}
    features = [
        {"type": "Feature", "properties": {"name": name}}
        | {"geometry": shapely.box(west, -1, east, 1).__geo_interface__}
        for name, (west, east) in halves.items()
    ]
    zones = root / "zones.geojson"
    zones.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    scenario = ee.load("local").extend(Fair, map=TOWN, zones=zones)
    sim = ee.Simulation(scenario, out=root / "plain").run("2d")
    changes = ["transfer(500, zone=7)", f"close_street({CLOSED!r})@1d..1d12h"]
    sim.fork("1d", do=changes, out=root / "aided").run()
    return root


def pixel(page, lon, lat):
    expect(page.locator("#legend")).not_to_be_empty()
    return page.evaluate(PIXEL, [float(each) for each in load_map(TOWN).project(lon, lat)])


@pytest.mark.slow
def test_a_street_or_a_zone_fills_in_any_change_that_declares_one(visit):
    page = visit(run="plain")
    page.get_by_label("Find an agent").fill("lantern ro")
    page.locator("#found").get_by_role("button", name=f"{CLOSED} street").click()
    card, form = page.locator("#choice"), page.get_by_role("dialog")
    expect(card.get_by_role("button")).to_contain_text(["Close street…", "Parade…", "Bunting…"])
    card.get_by_role("button", name="Parade").click()
    expect(form.get_by_label("Along")).to_have_value(CLOSED)

    form.get_by_role("button", name="Choose on the map").last.click()
    page.mouse.click(*pixel(page, 0.001, 0))
    expect(form.get_by_label("Ward")).to_have_value(HOSTILE)
    form.get_by_role("button", name="Choose on the map").first.click()
    page.keyboard.press("Escape")
    expect(form.get_by_label("Along")).to_have_value(CLOSED)

    form.get_by_role("button", name="Cancel").click()
    search_for(page, "onerror")
    expect(card.locator("strong")).to_have_text(HOSTILE)
    search_for(page, "zone 7")
    expect(card.locator("strong")).to_have_text("Zone 7")
    card.get_by_role("button", name="Transfer").click()
    expect(form.get_by_role("combobox", name="Zone")).to_have_value("7")
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.slow
def test_a_drawn_area_has_the_corners_that_were_clicked(visit):
    page, corners = visit(run="plain"), [(-0.001, 0), (0.001, 0), (0, 0.001)]
    page.get_by_role("button", name="Draw an area").click()
    for corner in [*corners, corners[0]]:
        page.mouse.click(*pixel(page, *corner))
    page.locator("#choice").get_by_role("button", name="Close area").click()
    drawn = ast.literal_eval(page.get_by_label("Polygon").input_value())
    assert drawn == [pytest.approx(corner, abs=5e-5) for corner in corners]


@pytest.mark.slow
def test_a_closure_its_end_and_the_recipients_show_on_the_map_and_the_timeline(visit, folder):
    page = visit(run="aided", other="plain", time=ee.seconds("1d3h"))
    run = Run(folder / "aided")
    paid = run.table("transfers")["household"]
    marks = page.locator("#marks")
    said = f"{500 * len(paid):,} EUR paid to {len(paid)} recipients"
    expect(marks.get_by_role("button", name=said)).to_be_visible()
    expect(page.locator("#spans .closed")).to_have_count(1)
    expect(page.locator("#legend")).to_contain_text("Recipient")

    def label_at_street():
        search_for(page, CLOSED)
        expect(page.locator("#choice")).to_contain_text(CLOSED)
        page.keyboard.press("Escape")
        return page.locator(".tip").last

    expect(label_at_street()).to_contain_text("Closed until Day 1, Tue 12:00")
    marks.get_by_role("button", name="End of: Close street").click()
    expect(page.locator("#clock")).to_have_text("Day 1, Tue 12:00")
    expect(label_at_street()).to_have_text(re.compile(f"^{CLOSED}\n(?!Closed)"))

    page.get_by_role("button", name="Fit the map").click()
    page.get_by_label("Time", exact=True).fill(str(ee.seconds("1d3h")))
    home = run.table("agents").set_index("agent").loc[paid.iloc[0]]
    page.mouse.move(*pixel(page, home["lon"], home["lat"]))
    expect(page.locator(".tip").last).to_contain_text("First paid 500 EUR")


@pytest.mark.slow
def test_those_who_gained_are_ranked(visit, folder):
    ours, theirs = (
        Run(folder / name).table("agents").set_index("agent")["welfare"]
        for name in ("aided", "plain")
    )
    gained = (ours - theirs).dropna().sort_values(ascending=False)
    page = visit(run="aided")
    page.get_by_role("button", name="Effect").click()
    page.get_by_label("Rank by").select_option("welfare")
    expect(page.locator("#ranking")).to_contain_text(f"against plain: {(gained > 0).sum()} higher")
    rows = page.get_by_role("list", name="Gained most").get_by_role("listitem")
    shown = [float(text.split()[-2].replace(",", "")) for text in rows.all_inner_texts()]
    assert shown == pytest.approx([*gained[:10]], abs=0.5)
    expect(rows.first).to_contain_text("EUR")
    rows.first.get_by_role("button").click()
    expect(page.locator("#agent h2")).to_have_text(gained.index[0])


def test_a_released_folder_has_its_streets_named():
    shutil.unpack_archive(Path(__file__).parents[1] / "formats" / "1" / "town.zip", "old")
    with serving("old") as client:
        for run in get(client, "runs")["runs"]:
            assert get(client, "places", run=run["id"])["streets"]
            assert get(client, "policies", run=run["id"])["recipients"] == []
            assert get(client, "effect", run=run["id"])["findings"] == []
            assert "values" in get(client, "settings", run=run["id"], time=0)
