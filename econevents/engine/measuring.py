"""Reading metrics off a world, without changing it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from econevents.engine.errors import ScenarioError

if TYPE_CHECKING:
    from econevents.engine.world import World

Reading = tuple[str, str | None, float]
"""A metric, its unit (None for the whole) and its value."""


def measure(world: World) -> list[Reading]:
    # How often a run is measured must not move it, so a metric draws from a luck of its own.
    luck, world._luck = world._luck, world._spare_luck
    postings = world._ledger.postings
    readings = []
    try:
        for name, part, metric in world._metrics:
            result = metric.function(part, world)
            if world._ledger.postings != postings:
                raise ScenarioError(f"The metric {name!r} made a payment. A metric may only look.")
            for unit, value in result.items() if isinstance(result, Mapping) else [(None, result)]:
                if (number := number_of(name, value)) is not None:
                    label = None if unit is None else str(getattr(unit, "id", unit))
                    scale = world.minor_units if metric.money else 1
                    readings.append((name, label, number / scale))
    finally:
        world._luck.begin(-1)
        world._luck = luck
    return readings


def label_of(metric: str, unit: object) -> str:
    return f"{metric}[{unit}]" if isinstance(unit, str) else metric


def labelled(readings: list[Reading]) -> dict[str, float]:
    return {label_of(name, unit): value for name, unit, value in readings}


def number_of(name: str, value: object) -> float | None:
    if type(value) is int:
        return value
    if value is None:
        return None
    if type(value) is not float and not isinstance(value, Real | np.bool_):
        raise ScenarioError(
            f"The metric {name!r} gave {value!r}. Return a number, a dict of numbers, or None."
        )
    return float(value) if math.isfinite(value) else None
