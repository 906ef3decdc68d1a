"""A scenario's interventions as data, so that a form can be made without running its code."""

import inspect
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from econevents.causal.interventions import arguments
from econevents.engine.declarations import summary
from econevents.engine.parameters import Parameter
from econevents.engine.scenario import Scenario
from econevents.runs.reading import Control, ControlField

_TYPES = {float: "number", int: "integer", bool: "boolean", str: "text"}


def controls_of(scenario: Scenario) -> list[Control]:
    functions = {n: getattr(part, n) for n, (part, _) in scenario._members("intervention").items()}
    return [
        Control(
            name=name,
            doc=summary(function),
            is_call=True,
            takes_period="until" in inspect.signature(function).parameters,
            fields=[_field(each.name, each) for each in arguments(function).values()],
        )
        for name, function in functions.items()
    ] + [
        Control(
            name=p.name,
            doc=p.doc,
            label=p.label,
            unit=p.unit,
            is_call=False,
            takes_period=True,
            fields=[_field("value", p)],
        )
        for p in scenario.parameters.values()
        if p.live
    ]


def _field(name: str, parameter: Parameter) -> ControlField:
    kind, limits = _unwrapped(parameter.type, dict(parameter.limits))
    required = parameter.default is inspect.Parameter.empty
    options = [str(each) for each in get_args(kind)] if get_origin(kind) is Literal else None
    default = None if required else parameter.default
    return ControlField(
        name=name,
        type="choice" if options else _TYPES.get(kind, "value") if type(kind) is type else "value",
        options=options,
        min=limits.get("ge", limits.get("gt")),
        max=limits.get("le", limits.get("lt")),
        unit=limits.get("unit", ""),
        required=required,
        default=default
        if isinstance(default, bool | int | float | str | None)
        else repr(parameter.plain(default)),
    )


def _unwrapped(kind: Any, limits: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The type without its annotations or a None, and the limits and unit that they held."""
    if get_origin(kind) is Annotated:
        inner, *notes = get_args(kind)
        for rule in (rule for note in notes for rule in getattr(note, "metadata", ())):
            limits |= {
                key: getattr(rule, key) for key in ("ge", "gt", "le", "lt") if hasattr(rule, key)
            }
        return _unwrapped(inner, limits | {"unit": "".join(x for x in notes if type(x) is str)})
    others = [each for each in get_args(kind) if each is not type(None)]
    if get_origin(kind) in (Union, UnionType) and len(others) == 1:
        return _unwrapped(others[0], limits)
    if get_origin(kind) in (Union, UnionType):  # a form offers the first of several
        return kind, limits | {
            "unit": limits.get("unit") or _unwrapped(others[0], {})[1].get("unit", "")
        }
    return kind, limits
