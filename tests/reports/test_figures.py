import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import econevents as ee
from econevents.engine.times import seconds
from econevents.reports import style, words
from econevents.reports.maps import map_of, plot_gains
from econevents.reports.plots import plot_effects, plot_groups
from econevents.runs.reading import Run

PNG = b"\x89PNG"
AWKWARD = r"$\nonsense{$ पोखरा"


@pytest.fixture(scope="module")
def effect(exchange):
    return ee.effect(exchange, do="coins=3", until="6d", futures=3)


@pytest.fixture(scope="module")
def streets(town):
    return map_of(town._recipe.params)


def texts(figure):
    """What a figure says once it is drawn. A missing glyph warns, which fails the test."""
    assert figure._repr_png_().startswith(PNG)
    return [text.get_text() for text in figure.findobj(Text)]


def test_effects_are_drawn_with_their_intervals(effect):
    figure = effect.plot("gini")
    rows = effect.over_time().query("metric == 'gini'")
    (ax,) = figure.axes
    assert list(ax.lines[-1].get_ydata()) == list(rows["estimate"])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (rows["low"].min(), rows["high"].max())
    assert "days" in texts(figure)


def test_a_metric_may_be_unknown_unmeasured_or_awkwardly_named(effect, exchange):
    table = effect.over_time().replace({"gini": AWKWARD})
    table.loc[table["metric"] == "given", ["estimate", "low", "high"]] = np.nan
    said = texts(plot_effects(table, ["given", AWKWARD], AWKWARD, Run(exchange.path).info))
    assert "not measured in both arms" in said
    assert r"\$\nonsense{\$ …" in said


def test_groups_have_a_point_and_an_interval_each(effect):
    (ax,) = effect.plot_by("wealth_quintile").axes
    table = effect.by("wealth_quintile")
    assert list(ax.lines[-1].get_xdata()) == list(table["estimate"])
    ends = [line[:, 0].tolist() for line in ax.collections[0].get_segments()]
    assert ends == table[["low", "high"]].to_numpy().tolist()
    assert "lowest 1" in texts(ax.figure)
    assert ax.get_xlabel() == "units of money"


@pytest.mark.parametrize(
    ("groups", "label"), [(["पोखरा", "बैदाम"], "… (row 2)"), (range(90), "90 groups, by estimate")]
)
def test_groups_that_cannot_be_named_are_still_drawn(groups, label):
    table = pd.DataFrame({"ward": groups}).assign(outcome="income", estimate=1, low=0, high=2)
    assert label in texts(plot_groups(table, "ward", {"income": ""}, "Title"))


@pytest.mark.parametrize("gains", [[-1, 5, None], [0, 0, 0], [None] * 3])
def test_gains_are_coloured_around_zero(streets, gains):
    points = pd.DataFrame({"lon": streets.lon[:3], "lat": streets.lat[:3], "gain": gains})
    figure = plot_gains(streets, points, AWKWARD)
    assert figure.axes[0].collections[-1].norm(0) == 0.5
    said = texts(figure)
    assert streets.attribution in said
    assert any("(a fictional town)" in text for text in said)


def test_a_scenario_may_have_no_map(exchange):
    assert map_of(exchange._recipe.params) is None


@pytest.mark.parametrize(
    ("end", "unit"), [("1s", "hours"), ("36h", "hours"), ("26w", "days"), ("500y", "years")]
)
def test_time_is_counted_in_a_unit_that_fits(end, unit):
    ax = style.card_figure().add_subplot()
    style.time_axis(ax, 0, seconds(end))
    assert ax.get_xlabel() == unit
    assert 2 <= sum(0 <= tick <= seconds(end) for tick in ax.get_xticks()) <= 8


@pytest.mark.parametrize(
    ("value", "text"), [(1234567.8, "1,234,568"), (12.345678, "12.35"), (0.00012, "0.000120")]
)
def test_numbers_keep_the_digits_that_matter(value, text):
    assert words.number(value) == text
    assert words.number(-value) == "\N{MINUS SIGN}" + text


@pytest.mark.slow
def test_a_notebook_shows_a_figure_without_pyplot():
    code = (
        "import sys, econevents as ee\n"
        "from IPython.core.formatters import DisplayFormatter\n"
        "sim = ee.Simulation('exchange', people=5)\n"
        "figure = ee.effect(sim, until='1h', futures=2).plot()\n"
        "print('image/png' in DisplayFormatter().format(figure)[0])\n"
        "print('matplotlib.pyplot' in sys.modules)\n"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "False"]
