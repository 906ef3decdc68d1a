"""What a scenario's own code can reach outside the world: class attributes, globals, closures.

Only names that the code uses count, so the other variables of a notebook are none of its business.
The package's own modules and libraries are never looked into.
"""

import dataclasses
import dis
import inspect
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from econevents.engine.columns import RecordColumns
from econevents.engine.constants import Constants, is_frozen, is_opaque, named_branches, within
from econevents.engine.contents import ATOMS, all_same, contents, same, uncached_attributes
from econevents.engine.declarations import Param
from econevents.engine.state import LOADED, Stateful

_LIBRARIES = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))


class Root(NamedTuple):
    """The variable through which a value is reached."""

    name: str
    of_class: bool = False
    """Whether it is an attribute of a class of agents, parts or records."""


class _Found(NamedTuple):
    name: str
    value: Any
    root: Root
    live: bool
    """Whether code that runs after the build can reach it."""


class Surroundings:
    """All of it as it stood at one moment. What is in a `restless` variable is no constant."""

    def __init__(
        self, parts: Collection[type], types: Iterable[type], restless: Collection[str]
    ) -> None:
        self.constants = Constants()
        self._packages = {part.__module__.partition(".")[0] for part in parts}
        self._restless = restless
        self._scopes: list[tuple[Root, Callable[[], Mapping[str, Any]], dict[str, Any]]] = []
        self._containers: list[tuple[Root, Any, list[Any]]] = []
        self._seen: dict[int, _Found] = {}
        self._waiting = deque(_Found("", cls, Root(""), True) for cls in (*parts, *types))
        while self._waiting:
            self._visit(self._waiting.popleft())

    def changes(self) -> Iterator[tuple[Root, Any]]:
        """Each variable that has changed since, with any value that was changed in place."""
        for root, read, before in self._scopes:
            now = read()
            for name in now.keys() | before.keys():
                if name not in now or name not in before or not same(now[name], before[name]):
                    yield root._replace(name=root.name + name), None
        for root, value, held in self._containers:
            if not all_same(held, contents(value) or []):
                yield root, value

    def owns(self, module: str | None) -> bool:
        """Whether a module is the scenario's own, and neither this package nor a library."""
        package = (module or "builtins").partition(".")[0]
        if package == "econevents":
            return False
        # The files beside a scenario leave `sys.modules` once it is loaded.
        if package in self._packages or package == "__main__" or package not in sys.modules:
            return True
        loaded = sys.modules[package]
        file = getattr(loaded, "__file__", None) or next(iter(getattr(loaded, "__path__", ())), "")
        return bool(file) and not file.startswith(_LIBRARIES)

    def _visit(self, found: _Found) -> None:
        name, value, root, live = found
        earlier = self._seen.get(id(value))
        if type(value) in ATOMS or (earlier and (earlier.live or not live)):
            self._add_constant(found)
            return
        self._seen[id(value)] = found
        if isinstance(value, type):
            self._visit_class(value)
        elif isinstance(value, FunctionType) and self.owns(value.__globals__.get("__name__")):
            self._visit_function(value, live)
        elif wrapped := _wrapped(value):
            self._waiting += (_Found(name, each, Root(root.name), live) for each in wrapped)
        elif is_opaque(value):
            return
        elif (held := contents(value)) is not None:
            self._add_constant(found)
            if not isinstance(value, tuple | frozenset):
                self._containers.append((root, value, held))
            inner = named_branches(name, value, len(self._seen))
            self._waiting += (_Found(*each, root, live) for each in inner)
        elif self.owns(type(value).__module__):
            self._waiting.append(_Found("", type(value), root, True))
            self._watch(Root(f"{name}."), partial(uncached_attributes, value), live)
        else:
            self._add_constant(found)

    def _add_constant(self, found: _Found) -> None:
        # What only a build reads, such as opening stocks, is as good when it is restored as a
        # copy, and the branches must not share it.
        if found.root.name not in self._restless and (
            found.live or all(is_frozen(each) for _, each in within([("", found.value)]))
        ):
            self.constants.add(found.name, found.value)

    def _watch(self, prefix: Root, read: Callable[[], Mapping[str, Any]], live: bool) -> None:
        before = dict(read())
        self._scopes.append((prefix, read, before))
        for key, value in before.items():
            root = prefix._replace(name=prefix.name + key)
            if root.of_class or root.name not in self._restless:
                is_build = root.of_class and key == "build"
                self._waiting.append(_Found(root.name, value, root, live and not is_build))

    def _visit_class(self, cls: type) -> None:
        if not self.owns(cls.__module__):
            return
        self._waiting += (_Found("", base, Root(""), True) for base in cls.__bases__)
        holds_state = issubclass(cls, Stateful | tuple) or dataclasses.is_dataclass(cls)
        prefix = Root(f"{_module(cls.__module__)}:{cls.__name__}.", holds_state)
        self._watch(prefix, partial(_class_attributes, cls), True)

    def _visit_function(self, function: FunctionType, live: bool) -> None:
        scope = function.__globals__
        variables, attributes = _names_in(function.__code__)
        self._watch(Root(f"{_module(scope['__name__'])}:"), partial(_some, scope, variables), live)
        modules = [scope.get(name) for name in variables]
        for module in modules:
            if isinstance(module, ModuleType) and self.owns(module.__name__):
                read = partial(_some, vars(module), attributes)
                self._watch(Root(f"{module.__name__}:"), read, live)
                modules += [m for m in read().values() if not any(m is each for each in modules)]
        own_name = function.__qualname__.replace(".<locals>", "")
        prefix = Root(f"{_module(scope['__name__'])}:{own_name}.")
        self._watch(prefix, partial(_kept_by, function), live)


def _module(name: str) -> str:
    return name.removeprefix(LOADED)


def _some(scope: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: scope[name] for name in names if name in scope}


def _class_attributes(cls: type) -> dict[str, Any]:
    """Without the entries that Python and the engine keep there for themselves."""
    theirs = "_" if issubclass(cls, Enum) else ("__", "_abc_", "_field")
    return {
        name: value
        for name, value in vars(cls).items()
        if isinstance(value, FunctionType)
        or not (name.startswith(theirs) or name in ("_kind", "_title", "_written", "_sets_fields"))
        if not isinstance(value, RecordColumns)
    }


def _kept_by(function: FunctionType) -> dict[str, Any]:
    """A function's default arguments, attributes and closure."""
    code = function.__code__
    arguments = reversed(code.co_varnames[: code.co_argcount])
    kept = dict(zip(arguments, reversed(function.__defaults__ or ()), strict=False))
    kept |= (function.__kwdefaults__ or {}) | vars(function)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet given a value
            kept[name] = cell.cell_contents
    kept.pop("_role", None)
    return kept


def _wrapped(value: Any) -> list[Any]:
    """The functions behind a decorator or a declaration."""
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, Param):
        return [value.check]
    if isinstance(value, MethodType | staticmethod | classmethod):
        return [value.__func__]
    inner = inspect.getattr_static(value, "__wrapped__", None) if callable(value) else None
    return [] if inner is None else [inner]


@lru_cache(maxsize=4096)
def _names_in(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globals that some code reads or sets, and then every name in it."""
    steps = dis.get_instructions(code)
    variables = [step.argval for step in steps if step.opname.endswith("_GLOBAL")]
    names = list(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            variables += _names_in(inner)[0]
            names += _names_in(inner)[1]
    return tuple(dict.fromkeys(variables)), tuple(dict.fromkeys(names))
