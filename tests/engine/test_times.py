"""A capital M is months to some and minutes to others."""

from pathlib import Path

import pytest

import econevents as ee


@pytest.mark.parametrize("text", ["6M", "1Y6M", "1y 6M", "6M2d", "6M1H5S"])
def test_a_capital_m_that_could_be_months_is_refused(text):
    with pytest.raises(ee.InputError, match="Write 6mo for months, or 6m for minutes"):
        ee.seconds(text)


@pytest.mark.parametrize("text", ["14D", "6MO", "6Mo", "1Y6MO", "1H30M", "1D7H13M5S", "5M30S"])
def test_other_capitals_mean_what_small_letters_do(text):
    assert ee.seconds(text) == ee.seconds(text.lower()) > 0


@pytest.mark.parametrize(
    "words",
    [
        ("--until", "6M"),
        ("--checkpoint-every", "6M"),
        ("--do", "vat=0.1@6M"),
        ("--do", "vat=0.1@1m..6M"),
        ("--set", "think_time=6M"),
        ("--set", "memory_half_life=6M"),
        ("--params", "events.toml"),
    ],
)
def test_every_place_that_takes_a_time_offers_both(cli, words):
    Path("events.toml").write_text('[[events]]\nat = "6M"\nset = {vat = 0.1}\n')
    small = ("--map", "generated", "--set", "residents=5")
    assert "6mo for months" in cli("run", "town", *small, *words, "--out", "run", status=2)
    assert not Path("run").exists()
