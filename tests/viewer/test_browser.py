"""The viewer as a person uses it: in Chromium, against the real `serve` command."""

import re
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect
from viewing import (
    HOSTILE,
    NOON,
    PHONE,
    click_on,
    eventually,
    picture,
    search_for,
    seconds_shown,
    spots,
)

import econevents as ee

pytestmark = pytest.mark.slow


def test_playing_moves_people_and_the_address_keeps_the_place(visit):
    page = visit(run="town", time=NOON)
    expect(page.locator("#clock")).to_have_text("Day 1, Tue 12:00")
    expect(page.locator("#runs li li")).to_contain_text(["arrivals_per_hour=6"])
    before = spots(page, "resident")
    page.get_by_label("Speed").select_option(label="6 hours/s")
    page.get_by_role("button", name="Play").click()
    eventually(page, lambda: seconds_shown(page) > NOON + 4 * ee.HOUR)  # into another window
    page.locator("#title").click()
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Play")
    assert spots(page, "resident") != before

    page.get_by_label("Speed").select_option(label="1 min/s")
    page.get_by_label("Time", exact=True).fill(str(9 * ee.HOUR))
    page.keyboard.press("ArrowRight")
    expect(page.locator("#clock")).to_have_text("Day 0, Mon 09:01")
    expect(page).to_have_url(re.compile(r"\?run=town&time=32460$"))
    page.reload()
    expect(page.locator("#clock")).to_have_text("Day 0, Mon 09:01")

    page.locator(".plot").first.click()  # in the middle
    assert seconds_shown(page) == pytest.approx(ee.DAY, rel=0.02)


def test_a_walker_moves_only_during_their_trip(visit, folder):
    trips = pd.read_parquet(folder / "town" / "tables" / "trips")
    trip = trips.query("time > 36000 and distance_m > 200").iloc[0]
    page = visit(run="town", time=trip["time"] - 1)

    def walker():
        return next(spot for spot in spots(page, trip["agent"]) if spot["id"] == trip["agent"])

    def moved_by(time):
        before = walker()
        page.get_by_label("Time", exact=True).fill(str(time))
        eventually(page, lambda: walker() != before)
        return walker()

    assert moved_by((trip["time"] + trip["arrival"]) // 2)["walking"]
    assert not moved_by(trip["arrival"])["walking"]


def test_people_and_businesses_can_be_inspected(visit):
    page = visit(run="town", time=NOON)
    panel = page.locator("#agent")
    expect(panel.locator("h2")).to_have_text(click_on(page, "resident"))
    for title in ("Money", "Transactions", "Stress"):
        expect(panel.locator("summary", has_text=title)).to_be_visible()

    business = click_on(page, "business")
    expect(panel).to_contain_text(business)
    for title in ("Menu", "Books"):
        expect(panel.locator("summary", has_text=title)).to_be_visible()

    page.get_by_role("button", name="Follows").click()
    best = page.locator("#follows li button").first
    name = best.inner_text()
    best.click()
    expect(panel.locator("h2")).to_have_text(name)


def test_branches_are_compared_side_by_side(visit):
    page = visit(run="boom", time=2 * ee.DAY)
    page.get_by_label("Compare with").select_option("town")
    expect(page.locator(".pane .name")).to_have_text(["town", "boom"])
    expect(page.locator(".chart").first.locator("path.run, path.other")).to_have_count(2)
    eventually(page, lambda: picture(page, 0) != picture(page, 1))

    page.get_by_role("button", name="Go to first divergence").click()
    assert ee.DAY <= seconds_shown(page) < NOON
    page.get_by_role("button", name="arrivals_per_hour=6").click()
    assert seconds_shown(page) == ee.DAY

    before = spots(page, "business")  # on the right, while the wheel turns on the left
    page.locator(".pane").first.hover()
    page.mouse.wheel(0, -200)
    eventually(page, lambda: spots(page, "business") != before)


def test_a_fork_is_made_followed_and_stopped(visit):
    page = visit(run="town", time=NOON)
    page.get_by_role("button", name="Fork here").click()
    form = page.get_by_role("dialog")
    expect(form.get_by_label("At", exact=True)).to_have_value("1d12h")
    form.get_by_label("Change", exact=True).select_option("grant")
    form.get_by_role("button", name="Run the branch").click()
    expect(form.get_by_role("alert")).to_contain_text("amount")

    form.get_by_label("Amount").fill("500")
    form.get_by_label("Recipients").fill("5")
    form.get_by_label("Run until").fill("soon")
    form.get_by_role("button", name="Run the branch").click()
    expect(form.get_by_role("alert")).to_contain_text("'soon' is not a time")

    form.get_by_label("Run until").fill("9y")
    form.get_by_role("button", name="Run the branch").click()
    expect(page.locator(".pane .name")).to_contain_text(["town", "fork-"])
    expect(page.locator("#facts")).to_contain_text("running")
    first = seconds_shown(page)
    eventually(page, lambda: seconds_shown(page) > first)
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#facts")).to_contain_text("stopped")
    page.get_by_role("button", name="Go to first divergence").click()
    assert seconds_shown(page) == NOON
    assert parse_qs(urlsplit(page.url).query)["other"] == ["town"]


def test_a_fork_that_fails_says_why_in_its_form(visit):
    page = visit(run="exchange")
    page.get_by_role("button", name="Fork here").click()
    form = page.get_by_role("dialog")
    form.get_by_label("Run until").fill("1h")
    form.get_by_role("button", name="Run the branch").click()
    expect(form.get_by_role("alert")).to_contain_text("1h is before")


def test_a_region_and_charts_alone(visit):
    page = visit(run="canal", token=False)
    expect(page.locator("#clock")).to_have_text("Year 2")
    expect(page.locator("#legend")).to_contain_text("Inland")
    expect(page.locator("#legend")).to_contain_text("Dashed")
    before = picture(page)
    page.get_by_label("Colour settlements by").select_option("jobless_in")
    expect(page.locator("#legend")).to_contain_text("Jobless in")
    eventually(page, lambda: picture(page) != before)

    page.get_by_role("link", name="exchange").first.click()
    expect(page.locator("#wall .chart").first).to_be_visible()
    expect(page.locator("#stage")).to_be_hidden()
    search_for(page, "-1")
    expect(page.locator("#agent")).to_contain_text("Transactions")

    page.get_by_role("button", name="Fork here").click()
    expect(page.get_by_role("button", name="Run the branch")).to_be_disabled()
    expect(page.get_by_role("dialog")).to_contain_text("#token")


def test_a_phone_fits_the_page_and_pinches_the_map(visit):
    page = visit(run="boom", other="town", time=NOON, device=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    first, *_, last = spots(page, "business")
    box, touch = page.locator(".pane").first.bounding_box(), page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)):
        fingers = [{"x": 180 + side * reach, "y": box["y"] + 90} for side in (-1, 1) if reach]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    after = spots(page, "business")
    assert after[-1]["x"] - after[0]["x"] == pytest.approx(3 * (last["x"] - first["x"]), rel=0.05)


def test_a_place_a_post_and_a_reply_stay_text(visit, folder):
    decisions = pd.read_parquet(folder / "hostile" / "tables" / "decisions")
    page = visit(run="hostile", time=14 * ee.HOUR)
    click_on(page, "business")
    expect(page.locator("#agent h2")).to_have_text(HOSTILE)
    expect(page.locator(".tip")).to_contain_text(HOSTILE)
    page.get_by_label("Find an agent").fill("onerror")
    expect(page.locator("#found button").first).to_contain_text(HOSTILE)

    search_for(page, decisions["agent"].iloc[0])
    expect(page.locator("#agent details", has_text="Posts").last).to_contain_text(HOSTILE)
    page.get_by_role("button", name="Prompt and reply").first.click()
    expect(page.locator("#call")).to_contain_text("openai/scripted")
    expect(page.locator("#call pre").first).to_contain_text("You ")
    expect(page.locator("#call .reply")).to_contain_text(HOSTILE)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Events").click()
    expect(page.locator("#events")).to_contain_text(HOSTILE)
    expect(page.locator("img, body script")).to_have_count(0)

    # As a file, where no header of the server's protects it.
    report = visit((folder / "hostile" / "report.html").as_uri())
    expect(report.locator("td", has_text=HOSTILE).first).to_be_visible()
    expect(report.locator("script, [onerror]")).to_have_count(0)
