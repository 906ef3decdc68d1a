"""Someone who knows no street's name closes one, sees it closed, and reads the effect.

They use only a mouse or only a keyboard, and the page is only ever read by script.
"""

import os
import re
import shutil
from itertools import cycle
from urllib.parse import urlencode

import pytest
from firefox import firefox_page
from viewing import eventually, spots

import econevents as ee
from econevents.runs.reading import Run
from econevents.runs.studies import StudyFolder
from econevents.studies import StudyResult

pytestmark = pytest.mark.slow

TEXT = """(selector) => [...document.querySelectorAll(selector)]
  .filter((node) => node.checkVisibility()).map((node) => node.innerText).join("\\n")"""
MIDDLE = """([selector, text]) => {
  const node = [...document.querySelectorAll(selector)]
    .find((each) => each.checkVisibility() && each.innerText.includes(text));
  const box = node?.getBoundingClientRect();
  return box && [box.x + box.width / 2, box.y + box.height / 2];
}"""
FOCUSED = "() => document.activeElement.ariaLabel ?? document.activeElement.innerText"
# How much of each map has the colour of a closed street.
RED = """() => [...document.querySelectorAll(".pane canvas:first-child")].map((canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, i) => i % 4 === 0 && red === 0xc1 && data[i + 1] === 0x12).length;
})"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    small = {"map": "generated:30", "residents": 12, "arrivals_per_hour": 0.5}
    for seed, name in enumerate(("chromium", "firefox", "keyboard")):
        ee.Simulation("town", out=root / name, seed=seed, **small).run("14h")
    return root


@pytest.fixture(params=["chromium", "firefox"])
def opened(request, address, tmp_path):
    """A page in each browser, and the name of a run of its own."""
    if (name := request.param) == "chromium":
        yield request.getfixturevalue("visit")(run=name), name
        return
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("no `firefox-esr` or `firefox` on PATH, to test the viewer in")
    with firefox_page(program, tmp_path / "profile") as page:
        page.goto(address._replace(query=urlencode({"run": name})).geturl())
        yield page, name
        assert not [*page.errors, *page.evaluate(TEXT, "#problem")]


def read(page, selector, pattern):
    return eventually(page, lambda: re.search(pattern, page.evaluate(TEXT, selector)), tries=2000)


def click(page, selector, text=""):
    page.mouse.click(*eventually(page, lambda: page.evaluate(MIDDLE, [selector, text])))


def tab_to(page, text, key="Tab"):
    for _ in range(40):
        if page.evaluate(FOCUSED).startswith(text):
            return
        page.keyboard.press(key)
    pytest.fail(f"The Tab key never reaches {text}.")


def wander(page, move, steps):
    """Move until the map names a main street, since a back lane may have no trade."""
    for step in steps:
        move(step)
        if (label := page.evaluate(TEXT, ".tip")).startswith("High "):
            return label, step
    pytest.fail("No label names a main street.")


def see_it_closed(page, street):
    read(page, "#facts", "finished at 14h")
    read(page, "#changed", f"Close street.*{street}")
    read(page, "#legend", "Closed")
    eventually(page, lambda: page.evaluate(RED)[-1] > 50)
    assert page.evaluate(RED)[0] == 0


def read_the_effect(page, folder, street):
    """The figures on show are the study's own."""
    read(page, "#findings", "Over 5 hours, with 95% intervals from 10 futures")
    name = page.evaluate("() => document.querySelector('h1').innerText")
    (path,) = folder.glob(f"effects/{name.removeprefix('forks/')}-*")
    study, fork = StudyFolder(path), Run(folder / name).info
    assert street in fork.lineage[-1]["interventions"][0]
    assert [arm.do for arm in study.plan.arms.values()] == [[], fork.lineage[-1]["interventions"]]
    table = StudyResult(path).effects().query("group == 'all' and time == time.max()")
    table = table[table["contrast"].str.contains(" vs ")].set_index("metric")
    figures = table.loc["revenue", ["estimate", "low", "high"]]
    text = page.evaluate(TEXT, "#findings")
    found = re.search(r"Revenue\s+(\S+) EUR\s+total over 5 hours\s+(\S+) to (\S+)", text)
    assert found, text
    shown = [float(text.replace("\N{MINUS SIGN}", "-")) for text in found.groups()]
    assert shown == pytest.approx([*figures], abs=0.01)
    assert shown[1] < shown[2]


def test_with_the_mouse_alone(opened, folder):
    page, name = opened
    read(page, "#clock", "09:00")
    before = spots(page, "resident")
    click(page, "#play")
    eventually(page, lambda: spots(page, "resident") != before)
    click(page, "#play", "Pause")
    seller = spots(page, "business")[0]
    page.mouse.click(seller["x"], seller["y"])
    read(page, "#agent", "Money")

    page.goto(page.evaluate("() => location.origin") + f"/?run={name}")
    read(page, "#clock", "09:00")
    spots(page, "resident")
    x, y = page.evaluate(MIDDLE, [".pane", ""])
    points = [(x + 70, y + down) for down in range(-90, 200, 9)]
    street, point = wander(page, lambda point: page.mouse.move(*point), points)
    page.mouse.click(*point)
    read(page, "#choice", street)
    click(page, "#choice button", "Close street")
    click(page, "#start")
    see_it_closed(page, street)
    click(page, "#measure", "Measure")
    read_the_effect(page, folder, street)
    read(page, "#ranking", rf"against {name}: \d+ higher")


def test_with_the_keyboard_alone(visit, folder):
    page = visit(run="keyboard")
    tab_to(page, "Map.")
    ways = cycle(("Left", "Up", "Right", "Down"))
    keys = [
        f"Shift+Arrow{way}"
        for turn, way in zip(range(2, 10), ways, strict=False)
        for _ in range(turn // 2)
    ]  # a spiral
    street, _ = wander(page, page.keyboard.press, keys)
    page.keyboard.press("Enter")
    assert page.evaluate(FOCUSED) == "Close street…"
    page.keyboard.press("Enter")
    tab_to(page, "Run the branch")
    page.keyboard.press("Enter")
    see_it_closed(page, street)
    read(page, "#measure", "Measure")
    tab_to(page, "Measure")
    page.keyboard.press("Enter")
    read_the_effect(page, folder, street)
    assert page.evaluate(FOCUSED) == "The effect, with its intervals"
    tab_to(page, "Map.", "Shift+Tab")
    read(page, ".tip", f"{street}\nClosed")
