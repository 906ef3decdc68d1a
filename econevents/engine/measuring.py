"""Reading metrics and outcomes off a world, without changing it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from econevents.engine.errors import ScenarioError

if TYPE_CHECKING:
    from econevents.engine.world import World

Reading = tuple[str, str | None, float]
"""A metric, its unit (None for the whole) and its value."""


def measure(world: World) -> list[Reading]:
    # How often a run is measured must not move it, so a metric draws from a luck of its own.
    luck, world._luck = world._luck, world._spare_luck
    world._luck.streams.clear()
    postings = world._ledger.postings
    readings = []
    try:
        for name, part, metric in world._metrics:
            result = metric.function(part, world)
            if world._ledger.postings != postings:
                raise ScenarioError(f"The metric {name!r} made a payment. A metric may only look.")
            for unit, value in result.items() if isinstance(result, Mapping) else [(None, result)]:
                if (number := _number(name, value)) is not None:
                    label = None if unit is None else str(getattr(unit, "id", unit))
                    scale = world.minor_units if metric.money else 1
                    readings.append((name, label, number / scale))
    finally:
        world._luck = luck
    return readings


def labelled(readings: list[Reading]) -> dict[str, float]:
    return {name if unit is None else f"{name}[{unit}]": value for name, unit, value in readings}


def _number(name: str, value: object) -> float | None:
    if type(value) is int:
        return value
    if value is None:
        return None
    if type(value) is not float and not isinstance(value, Real | np.bool_):
        raise ScenarioError(
            f"The metric {name!r} gave {value!r}. Return a number, a dict of numbers, or None."
        )
    return float(value) if math.isfinite(value) else None


def census(world: World) -> list[dict[str, Any]]:
    """A row per agent: its id, kind, attributes and outcomes."""
    rows = {
        agent: {**agent.attributes(), "agent": agent.id, "kind": agent._kind}
        for agent in world.agents()
    }
    for name, (part, kind) in world.scenario._members("outcome").items():
        if part._kind in world._parts:
            outcome = getattr(world._parts[part._kind], name)
            for agent in world.agents(kind):
                rows[agent][name] = _number(name, outcome(world, agent))
    return list(rows.values())
