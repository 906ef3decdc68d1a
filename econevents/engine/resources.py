"""Changing the capacity of SimPy's own resources, which SimPy itself does not offer."""

from typing import Any

from simpy.resources.base import BaseResource

from econevents.engine.errors import ScenarioError


def resize(resource: BaseResource[Any, Any], capacity: float) -> None:
    """Give a `simpy.Resource`, `Container` or `Store` another capacity, from this second on.

    If it grows, those who wait are served at once. If it shrinks, those being served finish.
    Call it in a reaction to `ee.ParameterChanged`, and a live parameter sizes the resource.
    """
    if not isinstance(resource, BaseResource) or not capacity >= 0:
        raise ScenarioError(
            f"Cannot resize {resource!r} to {capacity!r}. Give one of SimPy's resources, and a "
            "capacity of 0 or more."
        )
    resource._capacity = capacity
    waiting = None
    while waiting != len(resource.put_queue):  # SimPy admits one at each try
        waiting = len(resource.put_queue)
        resource._trigger_put(None)
