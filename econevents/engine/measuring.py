"""Reading metrics and outcomes off a world, without changing it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from econevents.engine.errors import ScenarioError

if TYPE_CHECKING:
    from econevents.engine.state import Agent
    from econevents.engine.world import World

Reading = tuple[str, str | None, float]
"""A metric, its unit (None for the whole) and its value."""

CLASS = "agent_class"
"""The column for the class of agents whose own field `kind` fills the column of that name."""
_TAKEN = ("agent", "kind", "time", CLASS)


class Describes:
    """Marks a part that adds attributes to agents of any class, as a map adds their street."""

    __slots__ = ()

    def _describe_agents(self, rows: Mapping[Agent, dict[str, Any]]) -> None:
        raise NotImplementedError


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
                if (number := _number(name, value)) is not None:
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
    """A row per agent: its id, kind, attributes and outcomes.

    An attribute whose name another column has is kept as `own_NAME`.
    """
    rows = {agent: _row(agent) for agent in world.agents()}
    for each in world._parts.values():
        if isinstance(each, Describes):
            each._describe_agents(rows)
    for name, (cls, declared) in world.scenario._members("outcome").items():
        if name in _TAKEN:
            raise ScenarioError(f"The table of agents has a column {name!r}. Rename that outcome.")
        if part := world._parts.get(world.scenario._id_of(cls)):
            outcome = getattr(part, name)
            for agent in world.agents(declared.agents):
                row, value = rows[agent], _number(name, outcome(world, agent))
                if declared.money and value is not None:
                    value /= world.minor_units
                if name in row:
                    row[f"own_{name}"] = row[name]
                row[name] = value
    return list(rows.values())


def _row(agent: Agent) -> dict[str, Any]:
    row = dict(agent.attributes())
    kind = {"kind": agent._kind}
    if not row.keys().isdisjoint(_TAKEN):
        if "kind" in agent._fields and "kind" in row:
            kind = {"kind": str(row.pop("kind")), CLASS: agent._kind}
        row = {f"own_{name}" if name in _TAKEN else name: value for name, value in row.items()}
    row["agent"] = agent.id
    return row | kind
