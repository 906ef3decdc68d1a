"""Whatever holds a factor's levels, a grid gives the arms and contrasts of the plain list."""

from dataclasses import dataclass
from datetime import date
from enum import Enum

import numpy as np
import pandas as pd
import pytest

import econevents as ee


class Rule(Enum):
    SOFT = "soft"
    HARD = "hard"


@dataclass
class Band:
    low: int


class Dials(ee.Part):
    rate: float = ee.param(0, live=True)
    rule: Rule = ee.param(Rule.SOFT, live=True)
    day: date = ee.param(date(2020, 1, 1), live=True)
    band: Band = ee.param(Band(0), live=True)
    weights: list[float] = ee.param([], live=True)
    label: str = ee.param("", live=True)
    on: bool = ee.param(False, live=True)


def described(arms):
    return [(name, arm.do, repr(arm.params)) for name, arm in arms.items()], arms.contrasts


@pytest.mark.parametrize("lone", ["low", 3, None, True, {"a": 1, "b": 2}, np.array(2)])
def test_a_lone_value_is_one_level(lone):
    arms = ee.grid(label=lone, n=[1, 2])
    assert list(arms) == [f"label={lone}, n=1", f"label={lone}, n=2"]
    assert arms.contrasts == {"per unit of n": dict(zip(arms, [-1, 1], strict=True))}


@pytest.mark.parametrize("live", [True, False])
@pytest.mark.parametrize("holder", [np.array, pd.Series, pd.Index, iter, lambda each: each * 2])
@pytest.mark.parametrize("levels", [[1, 2, 4], [0.1, 0.3], ["b", "a"], [True, False]])
def test_any_series_of_levels_is_as_the_list(live, holder, levels):
    given = ee.grid(x=holder(levels), y=range(2), live=live)
    assert described(given) == described(ee.grid(x=levels, y=[0, 1], live=live))


def test_numpy_steps_give_a_slope_and_tidy_names_and_keep_their_values():
    rates = np.linspace(0.1, 0.4, 4)
    arms = ee.grid(rate=rates, live=False)
    assert list(arms) == ["rate=0.1", "rate=0.2", "rate=0.3", "rate=0.4"]
    assert [arm.params["rate"] for arm in arms.values()] == rates.tolist()
    assert [*arms.contrasts["per unit of rate"].values()] == pytest.approx([-3, -1, 1, 3])
    assert list(ee.grid(rate=rates.astype("float32"))) == list(arms)


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("rate", np.float64(0.1) * 3),
        ("rule", Rule.HARD),
        ("day", date(2024, 2, 29)),
        ("band", Band(3)),
        ("weights", [np.float64(0.5), np.int64(2)]),
        ("label", np.str_("it's a@1h")),
        ("on", np.True_),
    ],
)
def test_a_live_level_reaches_the_world(name, level):
    (arm,) = ee.grid(**{name: [level]}).values()
    sim = ee.Simulation(ee.Scenario(Dials), do=arm.do).run("1h")
    assert getattr(sim.world.params, name) == level


def test_levels_that_read_alike_get_names_that_differ():
    assert list(ee.grid(x=[1, "1", True])) == ["x=1", "x='1'", "x=True"]
    assert list(ee.grid(x=np.array([0.3, 0.1 * 3]))) == ["x=0.3", "x=0.30000000000000004"]
    assert list(ee.grid(x=[1, 1.0])) == ["x=1"]
    assert list(ee.grid(x={"c", "a", "b"})) == ["x=a", "x=b", "x=c"]
    with pytest.raises(ee.InputError, match="Two arms"):
        ee.grid(x=["a", "a, y=b"], y=["c", "b, y=c"])


@pytest.mark.parametrize("empty", [[], range(0), np.array([]), iter(())])
def test_a_factor_with_no_levels_is_refused(empty):
    with pytest.raises(ee.InputError, match="factor x has no levels"):
        ee.grid(x=empty, y=[1, 2])
