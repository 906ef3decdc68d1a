"""Whether two scenarios that share parts also share those parts' code."""

import inspect
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

from econevents.engine.declarations import derived
from econevents.engine.scenario import Scenario

_CONSTANTS = (bool, int, float, str, bytes, tuple, frozenset)


def edited_classes(before: Scenario, after: Scenario) -> list[str]:
    """The parts and agents in both whose methods or constants differ. Layout does not count."""
    old, new = ({c.__name__: c for c in (*s._types.values(), *s.parts)} for s in (before, after))
    return [
        name
        for name, cls in old.items()
        if new.get(name, cls) is not cls and _outline(cls) != _outline(new[name])
    ]


def redefined_classes(scenario: Scenario) -> list[str]:
    """Those whose names now stand for other classes, as after a notebook's cell is run again."""
    classes = [cls for cls in scenario._types.values() if cls.__module__ == "__main__"]
    now = vars(sys.modules["__main__"])
    return [cls.__name__ for cls in classes if now.get(cls.__name__, cls) is not cls]


def _outline(cls: type) -> list[Any]:
    own = [base for base in cls.__mro__ if not base.__module__.startswith("econevents.")]
    seen: set[CodeType] = set()
    return [
        (name, *_meaning(value, seen))
        for base in own
        for name, value in sorted(vars(base).items())
        if name in ("__init__", "__post_init__")
        or not name.startswith(("__", "_title", "_written"))
    ]


def _meaning(value: Any, seen: set[CodeType]) -> Iterator[Any]:
    """A constant, or a function's instructions with the constants and functions that it names."""
    if isinstance(value, derived | property | staticmethod | classmethod):
        value = next(getattr(value, k) for k in ("func", "fget", "__func__") if hasattr(value, k))
    if type(value) in _CONSTANTS:
        yield value if type(value) not in (tuple, frozenset) else _plain(value)
    elif inspect.isfunction(value) and (function := inspect.unwrap(value)).__code__ not in seen:
        seen.add(function.__code__)
        if function.__module__.startswith("econevents."):
            return
        for code in _nested(function.__code__):
            constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
            yield code.co_code, code.co_names, constants
            for name in code.co_names:
                yield from _meaning(function.__globals__.get(name), seen)


def _plain(values: tuple[Any, ...] | frozenset[Any]) -> list[str]:
    """Objects are made anew each time that a file is loaded, so only numbers and text count."""
    texts = [repr(each) for each in values if type(each) in (bool, int, float, str)]
    return texts if isinstance(values, tuple) else sorted(texts)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
