"""A scenario is a list of parts, with defaults for their parameters."""

from __future__ import annotations

import dataclasses
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from copy import copy, deepcopy
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from econevents.engine.declarations import Metric, Param, RecordColumns, summary
from econevents.engine.errors import InputError, ScenarioError, unknown
from econevents.engine.inputs import Input
from econevents.engine.parameters import Parameter
from econevents.engine.state import Agent, Part, role
from econevents.engine.times import Time, seconds, time_text

if TYPE_CHECKING:
    from econevents.engine.surroundings import Surroundings

# Arguments of Scenario and Simulation, beside which parameters are passed by keyword.
_RESERVED = {"scenario", "seed", "out", "do", "private", "checkpoint_every", "llm"}
_RESERVED |= {"name", "pulse", "measure_every", "types", "studies"}
_RESERVED |= {"events"}  # beside the parameters in a --params file


@dataclasses.dataclass(frozen=True)
class Origin:
    """Where a scenario came from: an installed name, or a file with the sources that it needs."""

    entry: str
    sources: Mapping[str, bytes] = dataclasses.field(default_factory=dict)
    folder: Path | None = None


class Scenario:
    """The parts of an economy, built and run in this order.

    `pulse` is how often agents wake, and `measure_every` how often metrics are recorded (by
    default each pulse). Classes that the parts' modules define or import can be saved in
    checkpoints; list any others in `types`. Other keywords replace parameters' defaults.
    """

    def __init__(
        self,
        *parts: type[Part],
        name: str | None = None,
        pulse: Time = "1h",
        measure_every: Time | None = None,
        types: Iterable[type] = (),
        studies: Iterable[Any] = (),
        **defaults: Any,
    ) -> None:
        self.pulse = seconds(pulse)
        self.measure_every = seconds(measure_every or pulse)
        if not 0 < self.pulse < 1 << 32 or self.measure_every % self.pulse:
            raise ScenarioError("A pulse lasts 1s or more, and `measure_every` whole pulses.")
        if not parts:
            raise ScenarioError("A scenario needs at least one part, as in ee.Scenario(MyPart).")
        self.parts: tuple[type[Part], ...] = ()
        self.parameters: dict[str, Parameter] = {}
        self._types: dict[str, type] = {}
        self._origin: Origin | None = None
        self._surroundings: Surroundings | None = None
        self._restless: frozenset[str] = frozenset()
        """The variables outside the world that a run has been seen to change."""
        self.studies = {study.name: study for study in studies}
        self._add(parts, name, types, defaults)

    def extend(
        self,
        *parts: type[Part],
        name: str | None = None,
        types: Iterable[type] = (),
        studies: Iterable[Any] = (),
        **defaults: Any,
    ) -> Scenario:
        """A new scenario: this one, with more parts after its own, and other defaults."""
        extended = copy(self)
        extended.parameters, extended._types = dict(self.parameters), dict(self._types)
        extended.studies = self.studies | {study.name: study for study in studies}
        extended._add(parts, name or (None if parts else self.name), types, defaults)
        return extended

    def _add(
        self,
        parts: tuple[type[Part], ...],
        name: str | None,
        types: Iterable[type],
        defaults: Mapping[str, Any],
    ) -> None:
        for part in parts:
            if not (isinstance(part, type) and issubclass(part, Part)):
                raise ScenarioError(f"{part!r} is no part. Give a subclass of ee.Part, uncalled.")
            if any(part._kind == other._kind for other in self.parts):
                raise ScenarioError(f"The scenario has a part called {part.__name__} already.")
            self.parts += (part,)
            self._add_parameters(part)
            self._add_types(_classes_near(part), part.__name__)
            self._origin = None
        self._add_types(types, "types")
        for key, value in defaults.items():
            parameter = self._parameter(key)
            default = value if parameter.input_type else parameter.checked(value)
            self.parameters[key] = dataclasses.replace(parameter, default=default)
        for kind in ("metric", "outcome", "intervention", "action"):
            self._members(kind)
        self.name = name or self.parts[-1]._kind
        self._module = sys._getframe(2).f_globals.get("__name__", "__main__")
        described = getattr(sys.modules.get(self._module), "__doc__", None)
        self.doc = summary(sys.modules[self._module]) if described else ""

    def _add_parameters(self, part: type[Part]) -> None:
        for name, declared in _attributes(part):
            if not isinstance(declared, Param):
                continue
            if name in self.parameters or name in _RESERVED:
                other = self.parameters[name].owner if name in self.parameters else "the engine"
                raise ScenarioError(
                    f"Both {other} and {part.__name__} have a parameter called {name!r}. "
                    f"Parameter names are shared by all parts: rename the one in {part.__name__}, "
                    f"or remove it and read world.params.{name}."
                )
            self.parameters[name] = parameter = Parameter(
                name,
                part.__name__,
                _annotation(part, name),
                deepcopy(declared.default),
                declared.doc,
                declared.live,
                declared.limits,
            )
            if parameter.input_type and parameter.live:
                raise ScenarioError(f"{part.__name__}.{name} names a file, so it cannot be live.")

    def _add_types(self, classes: Iterable[type], scope: str) -> None:
        for cls in classes:
            if cls not in self._types.values():
                name = f"{scope}.{cls.__name__}" if cls.__name__ in self._types else cls.__name__
                if name in self._types:  # format 1 gives this name to the last
                    self._types[f"{len(self._types)}.{name}"] = self._types[name]
                self._types[name] = cls

    def _parameter(self, name: str) -> Parameter:
        if name not in self.parameters:
            raise unknown("parameter", name, self.parameters)
        return self.parameters[name]

    def _members(self, kind: str) -> dict[str, tuple[type[Part], Any]]:
        """The parts' metrics, actions or the like, by name. These names are flat too."""
        found: dict[str, tuple[type[Part], Any]] = {}
        for part in self.parts:
            for name, detail in members(part, kind):
                if name in found:
                    raise ScenarioError(
                        f"Both {found[name][0].__name__} and {part.__name__} have the {kind} "
                        f"{name!r}. Rename the one in {part.__name__}."
                    )
                found[name] = (part, detail)
        return found

    def _metrics(self) -> dict[str, Metric]:
        return {name: metric for name, (_, metric) in self._members("metric").items()}

    def _resolve(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A checked value for every parameter, with the files that they name read in."""
        for name in given:
            self._parameter(name)
        values = {
            name: given.get(name, parameter.default) for name, parameter in self.parameters.items()
        }
        for name, parameter in self.parameters.items():
            if not parameter.input_type:
                values[name] = parameter.checked(values[name])
            elif name not in given:
                values[name] = self._beside_source(values[name])
        for name, parameter in self.parameters.items():
            kind, value = parameter.input_type, values[name]
            if kind and isinstance(value, Input):
                values[name] = value if type(value) is kind else kind(value.name, value.data)
            elif kind and value is not None:
                values[name] = kind._load_as(name, value, values)
            elif kind and parameter.type is kind:
                raise InputError(f"The parameter {name!r} needs a value: --set {name}=FILE.")
        return values

    def _beside_source(self, value: Any) -> Any:
        """A file named in a scenario's module is looked for next to that module."""
        folder = self._origin and self._origin.folder
        if folder and isinstance(value, str | Path) and (folder / value).is_file():
            return folder / value
        return value

    def __getstate__(self) -> dict[str, Any]:
        # A copy may get more parts, and in another process every value has another id.
        return vars(self) | {"_surroundings": None}

    def __repr__(self) -> str:
        parts = ", ".join(part.__name__ for part in self.parts)
        return f"<Scenario {self.name}: {parts}; pulse {time_text(self.pulse)}>"


def _attributes(part: type[Part]) -> Iterable[tuple[str, Any]]:
    return {k: v for base in reversed(part.__mro__) for k, v in vars(base).items()}.items()


def members(part: type[Part], kind: str) -> Iterator[tuple[str, Any]]:
    """The names and details of one kind of declaration in a part, in the order written."""
    for name, member in _attributes(part):
        if kind == "record" and isinstance(member, RecordColumns):
            yield name, member
        elif (declared := role(member)) and declared[0] == kind:
            yield name, declared[1]


def _annotation(part: type[Part], name: str) -> Any:
    for base in part.__mro__:
        if name in (annotations := inspect.get_annotations(base)):
            # Evaluate this one alone: the fields' annotations may name classes defined later.
            holder = type("Holder", (), {"__annotations__": {name: annotations[name]}})
            scope = getattr(sys.modules.get(base.__module__), "__dict__", {})
            return get_type_hints(holder, scope, include_extras=True)[name]
    raise ScenarioError(
        f"{part.__name__}.{name} needs a type, as in `{name}: float = ee.param(…)`."
    )


def _classes_near(part: type[Part]) -> Iterator[type]:
    """The savable classes that a part's module defines or imports."""
    for base in part.__mro__:
        if base.__module__.startswith(("builtins", "econevents.engine")):
            continue
        # Its methods know their module's names even where a tool has run the file under no module.
        methods = [inspect.unwrap(m) for m in vars(base).values() if inspect.isfunction(m)]
        scopes = [m.__globals__ for m in methods if m.__module__ == base.__module__]
        scope = scopes[0] if scopes else getattr(sys.modules.get(base.__module__), "__dict__", {})
        for value in list(scope.values()):
            if isinstance(value, type) and (
                issubclass(value, Agent | Enum)
                or dataclasses.is_dataclass(value)
                or (issubclass(value, tuple) and hasattr(value, "_fields"))
            ):
                yield value
