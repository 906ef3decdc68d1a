"""Keeping a user's classes whole where their module is not: once it is unloaded, or on a worker."""

import copyreg
import dataclasses
import inspect
import sys
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any, get_type_hints

# A field with no default holds this one object. cloudpickle would send a copy, which is then taken
# for the default.
copyreg.pickle(type(dataclasses.MISSING), lambda _: (getattr, (dataclasses, "MISSING")))


def defined_in(module: ModuleType) -> list[Any]:
    """A module's own classes and functions."""
    found = [v for v in vars(module).values() if inspect.isclass(v) or inspect.isfunction(v)]
    return [each for each in found if each.__module__ == module.__name__]


def settle(definitions: Iterable[Any]) -> None:
    """Turn annotations that are text into types, while the names in them can still be looked up.

    `from __future__ import annotations` makes text of them all.
    """
    for each in definitions:
        if str(getattr(each, "__module__", "")).startswith("econevents."):
            continue
        if inspect.isclass(each):
            scope = getattr(sys.modules.get(each.__module__), "__dict__", {})
            annotations = vars(each).get("__annotations__", {})
            _evaluate(annotations, dict(vars(each)) | scope)
            for name, field in vars(each).get("__dataclass_fields__", {}).items():
                field.type = annotations.get(name, field.type)
            inner = f"{each.__qualname__}."
            settle(m for m in vars(each).values() if _name_of(m).startswith(inner))
        elif inspect.isfunction(each):
            _evaluate(each.__annotations__, getattr(inspect.unwrap(each), "__globals__", {}))


def _name_of(member: object) -> str:
    return member.__qualname__ if inspect.isclass(member) or inspect.isfunction(member) else ""


def _evaluate(annotations: dict[str, Any], scope: dict[str, Any]) -> None:
    for name, annotation in annotations.items():
        holder = type("Holder", (), {"__annotations__": {name: annotation}})
        # Such as a name that only a type checker imports. Whoever needs that one will complain.
        with suppress(NameError, AttributeError, SyntaxError, TypeError):
            annotations[name] = get_type_hints(holder, scope, {}, include_extras=True)[name]
