"""Reading the agents' attributes and outcomes off a world, without changing it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from econevents.engine.crowds import Crowd
from econevents.engine.errors import ScenarioError
from econevents.engine.measuring import number_of
from econevents.engine.state import Agent

if TYPE_CHECKING:
    from econevents.engine.world import World

CLASS = "agent_class"
"""The column for the class of agents whose own field `kind` fills the column of that name."""
_TAKEN = ("agent", "kind", "time", CLASS)


class Describes:
    """Marks a part that adds attributes to agents of any class, as a map adds their street."""

    __slots__ = ()

    def _describe_agents(self, rows: Mapping[Agent, dict[str, Any]]) -> None:
        raise NotImplementedError


class Census(NamedTuple):
    """Each agent's id, kind, attributes and outcomes.

    An attribute whose name another column has is kept as `own_NAME`.
    """

    rows: list[dict[str, Any]]
    crowds: list[dict[str, Any]]
    """A row for each crowd, whose values are those of a `Block`."""


def census(world: World) -> Census:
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
                row, given = rows[agent], outcome(world, agent)
                is_crowd = isinstance(agent, Crowd)
                value = _numbers(name, given, agent) if is_crowd else number_of(name, given)
                if declared.money and value is not None:
                    value = value / world.minor_units
                if name in row:
                    row[f"own_{name}"] = row[name]
                row[name] = value
    crowds = [_of_members(crowd, rows.pop(crowd)) for crowd in world.agents(Crowd)]
    return Census(list(rows.values()), crowds)


def _row(agent: Agent) -> dict[str, Any]:
    row = dict(agent.attributes())
    kind: dict[str, Any] = {"kind": agent._kind}
    if not row.keys().isdisjoint(_TAKEN):
        if "kind" in agent._fields and "kind" in row:
            own = row.pop("kind")
            is_each = isinstance(agent, Crowd) and isinstance(own, np.ndarray)
            kind = {"kind": own.astype(str) if is_each else str(own), CLASS: agent._kind}
        row = {f"own_{name}" if name in _TAKEN else name: value for name, value in row.items()}
    row["agent"] = agent.id
    return row | kind


def _numbers(name: str, given: object, crowd: Any) -> Any:
    if given is None:
        return None
    values = np.asarray(given)
    if values.shape != (crowd.size,) or values.dtype.kind not in "biuf":
        raise ScenarioError(
            f"The outcome {name!r} gave {values.dtype} of shape {values.shape} for {crowd.id}. "
            f"Return an array with a number for each of its {crowd.size} members, or None."
        )
    return np.where(np.isfinite(values), values, np.nan)


def _of_members(crowd: Crowd, row: dict[str, Any]) -> dict[str, Any]:
    for name, value in row.items():
        if np.shape(value) not in ((), (crowd.size,)):
            raise ScenarioError(
                f"The attribute {name!r} of {crowd.id} has shape {np.shape(value)}. Give one value "
                f"for all, or one for each of its {crowd.size} members."
            )
    arrays = {name: np.asarray(value) for name, value in row.items() if np.ndim(value)}
    return row | arrays | {"agent": crowd._members()}
