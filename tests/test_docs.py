"""The docs' examples run, page by page, as a reader would type them."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OWN_TOWN = ROOT / "docs" / "own-town.md"
LEVY = ROOT / "docs" / "levy.md"
BLOCK = re.compile(
    r"(?:<!-- (file|copy): (\S+) -->\n)?```(python|sh|toml|text)\n(.*?)```", re.DOTALL
)
# The longest commands run at a smaller size, each text on the left giving way to that on the right.
SMALLER = {
    "README.md": {
        "--until 8w --seeds 6 --workers 2": "--until 1w --seeds 2",
        "futures=5": "futures=2",
    },
    "effects.md": {"--until 2w --seeds 3": "--set household_count=2000 --until 3d --seeds 2"},
    "levy.md": {
        "from 2025-10": "from 2025-03",
        "--runs 48 --workers 2": "--runs 12",
        "--until 2025-03-01": "--until 2025-01-08",
        "--measure-only --workers 2": "--measure-only --draws 2",
    },
}


def text_of(page):
    return page.read_text(encoding="utf-8")


def follow(page, cli):
    """Run a page's examples, and return the names that its Python defines."""
    names = {"__name__": "__main__"}
    text = text_of(page)
    for size, smaller in SMALLER.get(page.name, {}).items():
        assert size in text
        text = text.replace(size, smaller)
    for role, name, language, code in BLOCK.findall(text):
        if role == "copy":
            assert code == text_of(page.parent / name), f"{page.name} has an old copy of {name}"
        if role:
            Path(Path(name).name).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            for line in code.splitlines():
                if line.startswith("econevents "):
                    cli(*shlex.split(line, comments=True)[1:])
    return names


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(text_of(page)) and page not in (OWN_TOWN, LEVY)],
    ids=lambda page: page.name,
)
def test_examples_run(page, cli):
    follow(page, cli)


@pytest.mark.slow
def test_own_town_goes_from_its_files_to_an_effect_by_ward(cli):
    import geopandas as gpd

    shutil.copytree(ROOT / "docs" / "examples" / "own-town", ".", dirs_exist_ok=True)
    names = follow(OWN_TOWN, cli)
    town, effect = names["town"], names["effect"]
    agents = town.table("agents")

    residents = agents[agents["kind"] == "resident"]
    survey = pd.read_stata("survey.dta").set_index("hh_code")
    rows = survey.loc[residents["household"].astype(int)]
    assert len(rows) == 60
    assert residents["income"].tolist() == pytest.approx(rows["hh_inc_m"].tolist())

    wards = gpd.read_file("wards.zip").set_index("WARD_NAME")
    assert wards.crs.is_projected
    homes = gpd.points_from_xy(residents["lon"], residents["lat"], crs=4326).to_crs(wards.crs)
    assert homes.within(wards.geometry[rows["ward_cd"].tolist()].array).all()

    businesses = agents[agents["kind"] == "business"]
    types = businesses["name"].str.rstrip(" 0123456789")
    assert len(businesses) == 13
    assert set(zip(types, businesses["category"], strict=True)) == {
        ("Food retail", "grocery"),
        ("Eatery", "restaurant"),
        ("Tearoom", "cafe"),
        ("Rooms", "lodging"),
        ("Outfitter", "shop"),
    }

    # Within 2.5 standard deviations. Without the series, June's would be 5 below.
    visitors = pd.read_csv("arrivals.csv", index_col="date")["visitors"]
    months = town.by_period("month")
    assert len(months) == 2
    for month, row in months.iterrows():
        expected = visitors[str(month)] * row["days"] / pd.Period(month).days_in_month
        assert abs(row["tourist_arrivals"] - expected) < 2.5 * expected**0.5

    gains = effect.by("zone").loc["real_income"]
    assert sorted(gains.index) == sorted(wards.index)
    assert (gains["estimate"] > 0).all()
    assert Path("wards.png").stat().st_size > 10_000


@pytest.mark.slow
def test_the_levy_guide_goes_from_a_fit_to_an_effect_with_a_range(cli, guides, monkeypatch):
    """`benchmarks/fitting.py guide` follows it at full size, and checks what it finds."""
    monkeypatch.chdir(guides / "levy")
    follow(LEVY, cli)
    effects = pd.read_csv("runs/levy/effects.csv").query("contrast.str.contains(' vs ')")
    levied = effects.query("metric == 'levied'").iloc[-1]
    assert max(0, levied["range_low"]) < levied["estimate"] < levied["range_high"]
    assert effects.query("metric == 'welfare'")["group"].nunique() > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
