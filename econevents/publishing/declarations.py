"""A scenario's parts and parameters, found without running any of a folder's code.

Installed scenarios are imported. A user's files are only parsed, so a default that they compute
is not known.
"""

import ast
import inspect
import json
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from econevents.discovery import installed, load
from econevents.engine.declarations import Param
from econevents.engine.errors import InputError
from econevents.engine.scenario import Scenario, members
from econevents.engine.state import Part
from econevents.runs.reading import RunInfo


@dataclass(frozen=True)
class Declared:
    """A parameter."""

    doc: str = ""
    default: Any = ...
    """As JSON holds it, or an ellipsis if only the code could tell."""
    source: str = ""
    """Where that default comes from."""


@dataclass(frozen=True)
class Described:
    """A part."""

    name: str
    doc: str
    parameters: dict[str, Declared] = field(default_factory=dict)


class Sources:
    """A user's scenario files, as syntax."""

    def __init__(self, files: Mapping[str, bytes], info: RunInfo) -> None:
        try:
            self._trees = {
                name: ast.parse(data) for name, data in files.items() if name.endswith(".py")
            }
        except (SyntaxError, ValueError) as error:
            raise InputError(f"This Python cannot read the scenario's code: {error}") from None
        self._info = info
        self._nodes = [node for tree in self._trees.values() for node in ast.walk(tree)]
        self._classes = {each.name: each for each in self._nodes if isinstance(each, ast.ClassDef)}
        is_file = str(info.source).lower().endswith(".py")
        self.extended = {
            name: load(name) for name in (self._loaded() if is_file else [str(info.source)])
        }
        """The installed scenarios that it is, or that it loads."""

    def _loaded(self) -> list[str]:
        calls = (
            each
            for each in self._nodes
            if isinstance(each, ast.Call) and _name(each.func) == "load"
        )
        named = [_literal(argument) for call in calls for argument in call.args[:1]]
        return [name for name in installed() if name in named]

    @property
    def doc(self) -> str:
        """The scenario's own description."""
        if tree := self._trees.get(str(self._info.source)):
            return ast.get_docstring(tree) or ""
        scenario = next(iter(self.extended.values()))
        return inspect.getdoc(sys.modules.get(scenario._module)) or scenario.doc

    def imports(self) -> set[str]:
        """The top-level modules that it needs from outside itself and Python's own library."""
        names = [a.name for each in self._nodes if isinstance(each, ast.Import) for a in each.names]
        names += [
            n.module or "" for n in self._nodes if isinstance(n, ast.ImportFrom) and not n.level
        ]
        own = {part.removesuffix(".py") for name in self._trees for part in name.split("/")}
        return {name.partition(".")[0] for name in names} - own - sys.stdlib_module_names

    def may_measure(self, study: str) -> bool:
        """False if the study's `measure` is surely in none of this code."""
        listed = (each.studies[study] for each in self.extended.values() if study in each.studies)
        keywords = (each.arg for each in self._nodes if isinstance(each, ast.keyword))
        return any(each.measure for each in listed) or "measure" in keywords

    def parts(self) -> list[Described]:
        """In the scenario's order, with the defaults that a scenario gives with their sources."""
        of_installed = {
            name: Declared(parameter.doc, parameter.plain(parameter.default), parameter.source)
            for scenario in self.extended.values()
            for name, parameter in scenario.parameters.items()
        }
        keywords = (each for each in self._nodes if isinstance(each, ast.keyword))
        own = {each.arg: said for each in keywords if (said := _parameter(each.value))}
        found = []
        for key in self._info.parts:
            part = self._part(self._info.stand_ins.get(key, key)) or Described(key, "")
            given = ({} if part.name in self._classes else of_installed) | own
            parameters = {
                name: replace(given.get(name, each), doc=each.doc)
                for name, each in part.parameters.items()
            }
            found.append(replace(part, parameters=parameters))
        return found

    def _part(self, name: str, heirs: tuple[str, ...] = ()) -> Described | None:
        own = (each for key, each in self._classes.items() if _same(key, name) and key not in heirs)
        nodes = sorted(own, key=lambda node: "Agent" in map(_name, node.bases))
        if not nodes:
            return self._installed_part(name)
        node, parameters = nodes[0], dict[str, Declared]()
        names = [base for base in map(_name, reversed(node.bases)) if base != Part.__name__]
        bases = [part for base in names if (part := self._part(base, (*heirs, node.name)))]
        for base in bases:
            parameters |= base.parameters
        docs = [ast.get_docstring(node), *(f"It extends {b.name}. {b.doc}" for b in bases)]
        return Described(
            node.name, "\n\n".join(filter(None, docs)), parameters | dict(_declared(node))
        )

    def _installed_part(self, name: str) -> Described | None:
        def named(parts: Iterator[type[Part]]) -> list[type[Part]]:
            return [part for part in parts if name == part._kind or _same(part.__name__, name)]

        found = named(part for each in self.extended.values() for part in each.parts)
        candidates = [*map(_described, found or named(_every_part()))]
        # Two models may each have a part of this name, and the run has the parameters of one.
        used = self._info.params.keys()
        return max(
            candidates,
            key=lambda each: (
                len(each.parameters.keys() & used) - len(each.parameters.keys() - used)
            ),
            default=None,
        )


def _every_part() -> Iterator[type[Part]]:
    """Those of the installed scenarios, and the library's others that they bring with them."""
    scenarios: list[Scenario] = [load(name) for name in installed()]
    yield from (part for scenario in scenarios for part in scenario.parts)
    heirs = Part.__subclasses__()
    for part in heirs:
        heirs += part.__subclasses__()
    own = [part for part in heirs if part.__module__.startswith("econevents.")]
    yield from sorted(own, key=lambda part: part.__module__)


def _described(part: type[Part]) -> Described:
    parameters = {}
    for name, _ in members(part, "parameter"):
        declared: Param = inspect.getattr_static(part, name)
        parameters[name] = Declared(declared.doc, _as_json(declared.default), declared.source)
    doc = inspect.cleandoc(part.__doc__ or "")
    if part.__module__.startswith("econevents"):  # what we indent is an example, and no formula
        doc = re.sub(r"\n\n( .*(\n .*)*)", "", doc)
    return Described(part.__name__, doc, parameters)


def _declared(node: ast.ClassDef) -> Iterator[tuple[str, Declared]]:
    for line in node.body:
        if isinstance(line, ast.AnnAssign) and (declared := _parameter(line.value)):
            yield _name(line.target), declared


def _parameter(call: ast.expr | None) -> Declared | None:
    """What it says, if it is a call of `param`."""
    if not (isinstance(call, ast.Call) and _name(call.func) == "param"):
        return None
    given = dict(zip(["default", "doc"], call.args, strict=False))
    given |= {str(each.arg): each.value for each in call.keywords}
    doc, source = (_literal(given.get(key)) for key in ("doc", "source"))
    doc, source = (each if isinstance(each, str) else "" for each in (doc, source))
    return Declared(doc, _as_json(_literal(given.get("default"))), source)


def _name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _same(name: str, other: str) -> bool:
    """A part's key is its class's name in another case."""
    return name.replace("_", "").lower() == other.replace("_", "").lower()


def _literal(node: ast.expr | None) -> Any:
    try:
        return ... if node is None else ast.literal_eval(node)
    except (ValueError, TypeError):
        return ...


def _as_json(value: Any) -> Any:
    try:
        return json.loads(json.dumps(value))
    except TypeError:
        return ...
