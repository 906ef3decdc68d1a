"""A user's dataclasses and enums mean on a worker what they mean at home."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

SCENARIO = """
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from typing import TYPE_CHECKING, Literal

import econevents as ee

if TYPE_CHECKING:
    from decimal import Decimal

class Grade(Enum):
    PLAIN = "plain"
    FINE = "fine"

@dataclass
class Row:
    price: float
    grade: Grade
    since: date
    size: Literal["small", "large"] = "small"

@dataclass(frozen=True)
class Tax:
    rate: float
    on: Grade = Grade.FINE
    exempt: list[date] = field(default_factory=list)

@dataclass
class Till:
    taken: float
    last: "Till | None"
    seen: list[Grade] = field(default_factory=list)

class Menu(ee.Part):
    prices: ee.Table | None = ee.param(None)
    tax: Tax = ee.param(Tax(0.0), live=True)
    till: Till = Till(0.0, None)
    unused: "Decimal | None" = None

    def pulse(self, world):
        for row in self.prices.rows(Row):
            taken = row.price * (1 + self.tax.rate * (row.grade is self.tax.on))
            self.till = Till(self.till.taken + taken, self.till, [row.grade])

    @ee.intervention
    def tip(self, world: ee.World, grade: Grade, size: Literal["small", "large"] = "large"):
        self.till.taken += 100 * (grade is Grade.FINE and size == "large")

    @ee.metric
    def taken(self, world):
        return self.till.taken

arms = {"none": ee.Arm(), "tax": ee.Arm("tax={'rate': 0.5}"), "tip": ee.Arm("tip(grade='fine')")}
study = ee.Study("s", arms=arms, at="1h", until="3h", seeds=2, params={"prices": "prices.csv"})
scenario = ee.Scenario(Menu, studies=[study])

if __name__ == "__main__":
    ee.run_study(scenario, "s", out="far", workers=2)
"""
POSTPONED = "from __future__ import annotations\n"


def write(heading):
    Path("prices.csv").write_text("price,grade,since\n4,plain,2020-01-01\n10,fine,2021-01-01\n")
    Path("menu.py").write_text(heading + SCENARIO)


def effects(folder):
    table = pd.read_csv(f"{folder}/effects.csv")
    last = table[table["time"] == 3 * 3600].set_index("contrast")["estimate"]
    assert (last["tax vs none"], last["tip vs none"]) == (5, 100)
    return table


@pytest.mark.slow
@pytest.mark.parametrize("heading", [pytest.param("", marks=pytest.mark.slow), POSTPONED])
def test_workers_give_the_result_without_them(cli, heading):
    write(heading)
    cli("study", "menu.py:s", "--out", "near")
    cli("study", "menu.py:s", "--workers", 2, "--out", "far")
    pd.testing.assert_frame_equal(effects("far"), effects("near"))


@pytest.mark.slow
def test_a_script_sends_its_own_classes():
    write(POSTPONED)
    subprocess.run([sys.executable, "menu.py"], check=True)
    assert set(effects("far")["n"]) == {2}
