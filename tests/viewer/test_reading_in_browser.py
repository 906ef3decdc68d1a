"""What the viewer's charts, maps and panels show, and that they say which time it is for."""

import json
import re
import shutil
import subprocess
from itertools import pairwise

import pytest
import scripted
from playwright.sync_api import expect
from viewing import NOON, PHONE, SMALL, eventually, picture, search_for

import econevents as ee
from econevents.economy import Business

pytestmark = pytest.mark.slow

YEAR = ee.seconds("1y")
# The colours of the first map's places, read from its canvas.
COLOURS = """async () => {
  const { panes } = await import("/static/stage.js");
  const { lens } = await import("/static/camera.js");
  const [pane] = panes, view = lens(pane), context = pane.still.getContext("2d");
  await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  const pixel = ({ x, y }) => context.getImageData(view.x(x), view.y(y), 1, 1).data.join();
  return Object.fromEntries(pane.scene.region.settlements.map((each) => [each.id, pixel(each)]));
}"""


class Deflation(ee.Part):
    @ee.metric(unit="share")
    def inflation(self, world):
        return -0.000123456 * world.now / ee.DAY

    @ee.metric(cumulative=True)
    def days_squared(self, world):
        return (world.now // ee.DAY) ** 2

    @ee.metric
    def near_one(self, world):
        return 1 + world.now / ee.DAY / 4000


def overbid(request, luck):
    return "order", {"side": "buy", "cents": 10**6}


@pytest.fixture(scope="module")
def requests():
    return []


@pytest.fixture(scope="module")
def folder(chromium, requests, tmp_path_factory):
    root = tmp_path_factory.mktemp("reading")
    for name, scenario, until, params in [
        ("falling", ee.Scenario(Deflation, measure_every="1d"), "4d", {}),
        ("brief", "exchange", "27h", {"people": 5}),
        ("canal", "canal", "7y", {"residents": 270}),
        ("grid", "segregation", "6mo", {"grid": 10}),
        ("homes", "segregation", "3mo", {"map": "generated:30"}),
        ("bubble", "bubble", "15d", {}),
        ("loop", "hysteresis", "20w", {"customers": 30}),
        ("villages", "information", "2d", {"villages": 9, "village_size": 20}),
    ]:
        ee.Simulation(scenario, out=root / name, **params).run(until)
    ee.Simulation.open(root / "grid").fork("2mo", do="wanted=0.6", out=root / "fussy").run()
    ee.Simulation("exchange", out=root / "two-days", people=2).run("2d")
    small = SMALL | {"map": "generated:30", "residents": 5}
    town = ee.Simulation("town", out=root / "town", **small).run("1d")
    shop = town.world.agents(Business)[0].id
    town.fork("6h", do=f"close_business({shop!r})@12h", out=root / "closed").run()
    with scripted.Server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", scripted.KEY)
        server.script = overbid
        model = {"model": "openai/scripted", "llm_agents": 1, "llm": server.llm()}
        ee.Simulation("bubble", out=root / "refused", **model).run("6h")
        requests += server.requests
    return root


def chart(page, title):
    return page.locator(".chart", has=page.get_by_role("heading", name=title, exact=True))


def go_to(page, time):
    page.get_by_label("Time", exact=True).fill(str(time))


@pytest.mark.parametrize("device", [None, PHONE])
def test_an_axis_keeps_its_minus_sign(visit, device):
    page = visit(run="falling", device=device)
    low = chart(page, "Inflation").locator(".low")
    expect(low).to_have_text("\N{MINUS SIGN}0.0494%")
    assert low.bounding_box()["x"] >= chart(page, "Inflation").bounding_box()["x"]
    assert low.evaluate("label => label.scrollWidth <= label.clientWidth")
    expect(chart(page, "Near one").locator(".up span")).to_have_text(["1.001", "1"])


def test_a_reading_says_which_time_it_is_for(visit):
    page = visit(run="falling", time=NOON)
    level, total = chart(page, "Inflation"), chart(page, "Days squared")
    expect(level.locator(".reading, .when")).to_have_text(["\N{MINUS SIGN}0.0123%", "as of 1d"])
    expect(total.locator(".reading, .when")).to_have_text(["3", "for 1d to 2d"])
    go_to(page, 3 * ee.DAY)
    expect(level.locator(".reading, .when")).to_have_text(["\N{MINUS SIGN}0.037%", ""])
    expect(total.locator(".reading, .when")).to_have_text(["5", "for 2d to 3d"])


def test_a_days_total_is_not_put_down_to_its_last_hours(visit):
    total = chart(visit(run="brief"), "Given")
    expect(total.locator("figcaption small")).to_have_text(["per day", "for 0 to 1d"])


def test_a_region_opens_as_in_its_report_and_keeps_one_time_and_one_scale(visit):
    page = visit(run="canal", time=6 * YEAR)
    expect(page.locator("#legend")).to_contain_text("Canal settlementInland settlement")
    page.locator("#colouring").select_option("jobless_in")
    expect(page.locator("#legend .scale")).to_contain_text("Jobless in: 0%")
    scale = page.locator("#legend .scale").inner_text()
    for year in (6, 2, 7):
        go_to(page, year * YEAR)
        expect(page.locator("#legend .when")).to_have_text(f"As of Year {year}")
        assert page.locator("#legend .scale").inner_text() == scale
    go_to(page, 0)
    expect(page.locator("#legend")).to_contain_text("Not yet measured")
    expect(page.locator("#legend")).to_contain_text("first known at Year 1")


def test_villages_are_coloured_by_who_is_informed(visit):
    page = visit(run="villages")
    expect(page.locator("#legend .scale")).to_contain_text("Informed in")
    assert len({*page.evaluate(COLOURS).values()}) > 2


def test_a_grid_shows_each_group_and_says_when(visit, folder):
    page = visit(run="grid")
    expect(page.locator("#legend .when")).to_have_text("As of Year 0, month 6")
    colours, last = page.evaluate(COLOURS), picture(page)
    groups = ee.Simulation.open(folder / "grid").agents()["group"]
    pairs = {(group, colours[agent]) for agent, group in groups.items()}
    assert len(pairs) == len({*colours.values()}) == 2
    go_to(page, YEAR // 4)
    expect(page.locator("#legend .when")).to_have_text("As of Year 0, month 0")
    eventually(page, lambda: picture(page) != last)


def test_two_grids_on_a_phone_say_their_months_and_nothing_covers_them(visit):
    page = visit(run="fussy", other="grid", time=YEAR // 4, device=PHONE)
    when = page.locator("#legend .when")
    expect(when).to_have_text("As of Year 0, month 0 in grid, but Year 0, month 2 in fussy")
    go_to(page, YEAR // 2)
    expect(when).to_have_text("As of Year 0, month 6")
    expect(page.locator("#parted")).to_contain_text("They part at 2mo")

    expect(page.locator(".pane .name")).to_have_text(["grid", "fussy"])
    tools = page.locator("#tools").bounding_box()
    for pane in page.locator(".pane").all():
        grid, name = (pane.locator(part).first.bounding_box() for part in ("canvas", ".name"))
        assert grid["x"] + grid["width"] <= tools["x"]
        assert name["y"] + name["height"] <= grid["y"]


def test_the_timelines_labels_stand_apart_at_any_width(visit):
    page = visit(run="two-days")

    def stand_apart():
        boxes = page.locator("#ticks span").evaluate_all(
            "labels => labels.map((label) => label.getBoundingClientRect().toJSON())"
        )
        return len(boxes) > 2 and all(b["left"] - a["right"] >= 8 for a, b in pairwise(boxes))

    for width in (1920, 1366, 1160, 390):
        page.set_viewport_size({"width": width, "height": 800})
        eventually(page, stand_apart, tries=100)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="no `pdftotext` to read the page with")
def test_a_charts_key_is_printed_below_its_axis(visit):
    page = visit(run="loop")
    expect(page.locator(".chart.own")).to_be_visible()
    paper = page.pdf(format="A4")
    words = subprocess.check_output(["pdftotext", "-bbox", "-", "-"], input=paper).decode()
    axis_ends = re.search(r'yMax="([\d.]+)">lead,<', words)[1]
    key_begins = re.search(r'yMin="([\d.]+)"[^>]*>Solid<', words)[1]
    assert float(key_begins) > float(axis_ends) - 1


def test_groups_are_shown_in_their_homes_on_a_map(visit):
    page = visit(run="homes")
    expect(page.locator("#legend")).to_contain_text(re.compile("Circle.*Square.*fictional"))
    assert {*page.evaluate(COLOURS).values()} >= {"0,114,178,255", "230,159,0,255"}


def test_a_price_is_drawn_with_its_fundamental(visit):
    own = visit(run="bubble", time=5 * ee.DAY).locator(".chart").first
    expect(own.locator("h3")).to_have_text("The price and what a share is worth")
    expect(own.locator("p")).to_contain_text("Fundamental value2.64")
    assert len({line.get_attribute("stroke") for line in own.locator("path.run").all()}) == 2


def test_a_loop_is_drawn_with_its_way_back_above_its_way_out(visit):
    own = visit(run="loop").locator(".chart").first
    expect(own.locator(".along")).to_contain_text("Quality lead, stars")
    middle = "path => path.getPointAtLength(path.getTotalLength() / 2).y"
    out, back = (line.evaluate(middle) for line in own.locator("path.run").all())
    assert back < out
    expect(own.locator(".now")).to_be_visible()


def test_a_closed_business_is_shown_closed(visit, folder):
    shop = ee.Simulation.open(folder / "closed").table("business_notes")["business"].iloc[-1]
    page = visit(run="closed", time=13 * ee.HOUR)
    search_for(page, shop)
    expect(page.locator("#agent dl > div > *")).to_have_text(["Is open", "no"])
    recorded = page.locator("#agent details", has_text="Attributes").locator("th")
    expect(recorded).to_have_text(["Recorded at", "Day 0, Mon 06:00", "Day 1, Tue 00:00"])
    go_to(page, 3 * ee.HOUR)
    expect(page.locator("#agent dl > div > *")).to_have_text(["Is open", "yes"])


def test_a_refusal_is_shown_and_so_is_the_whole_request(visit, folder, requests):
    agent = ee.Simulation.open(folder / "refused").table("decisions")["agent"].iloc[0]
    page = visit(run="refused")
    search_for(page, agent)
    expect(page.locator("#agent li").first).to_contain_text("Refused: insufficient funds")
    page.get_by_role("button", name="Prompt and reply").first.click()
    call = page.locator("#call")
    for tool in (each["function"] for each in requests[0]["tools"]):
        item = call.locator("li", has=page.locator("code", has_text=tool["name"]))
        expect(item.locator("p")).to_contain_text(tool["description"])
        assert json.loads(item.locator("pre").text_content())["parameters"] == tool["parameters"]
    settings = json.loads(call.locator("pre").last.inner_text())
    assert settings["temperature"] == requests[0]["temperature"]
