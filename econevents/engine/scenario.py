"""A scenario is a list of parts, with defaults for their parameters."""

from __future__ import annotations

import dataclasses
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from copy import copy, deepcopy
from datetime import date
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from econevents.engine import needs
from econevents.engine.columns import RecordColumns
from econevents.engine.declarations import Metric, Param, declared_as, param, summary
from econevents.engine.errors import InputError, ScenarioError, unknown
from econevents.engine.inputs import Input
from econevents.engine.parameters import Parameter
from econevents.engine.roles import Declared
from econevents.engine.state import Agent, Part
from econevents.engine.times import Time, seconds, time_text

if TYPE_CHECKING:
    from econevents.engine.surroundings import Surroundings

# Arguments of Scenario and Simulation, beside which parameters are passed by keyword.
_RESERVED = {"scenario", "seed", "out", "do", "private", "checkpoint_every", "llm"}
_RESERVED |= {"name", "pulse", "measure_every", "types", "studies"}
_RESERVED |= {"events"}  # beside the parameters in a --params file
_START_DATE = Parameter(
    "start_date",
    "the engine",
    date | None,
    None,
    "The run begins at midnight on this day",
    False,
    {},
)
_DECLARED_BY_VALUE = {Param: "parameter", RecordColumns: "record", Declared: "role"}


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
    checkpoints; list any others in `types`. Other keywords replace parameters' defaults, as in
    `vat=0.24`, or with a source, `vat=ee.param(0.24, source="Finland's rate in 2023")`.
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
        self._parts: dict[str, type[Part]] = {}
        """By id, which keys a part's luck and names its accounts."""
        self._defaults: dict[str, Any] = {}
        self.parameters: dict[str, Parameter] = {}
        self._types: dict[str, type] = {}
        self._origin: Origin | None = None
        self._surroundings: Surroundings | None = None
        self._restless: frozenset[str] = frozenset()
        """The variables outside the world that a run has been seen to change."""
        self.studies = {study.name: study for study in studies}
        self._add(_by_id(parts), name, types, defaults)

    @property
    def parts(self) -> tuple[type[Part], ...]:
        """The classes of its parts, in order."""
        return tuple(self._parts.values())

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
        extended._parts, extended._types = dict(self._parts), dict(self._types)
        extended.parameters = dict(self.parameters)
        extended.studies = self.studies | {study.name: study for study in studies}
        extended._add(_by_id(parts), name or (None if parts else self.name), types, defaults)
        return extended

    def replace(self, old: type[Part], new: type[Part], /, **defaults: Any) -> Scenario:
        """A new scenario, with the part `new` in the place of `old`, and other defaults.

        A subclass of `old` takes over its luck and its accounts' names. So if it changes nothing,
        the history is the same, and any difference is its own doing.
        """
        replaced = self._id_of(old)
        ((own, _),) = _by_id([new])
        is_heir = any(getattr(base, "_title", "") == old._title for base in new.__mro__)
        for name, _ in members(old, "parameter") if is_heir else ():
            if name not in old._added and not isinstance(inspect.getattr_static(new, name), Param):
                raise ScenarioError(
                    f"{new.__name__}.{name} hides a parameter of {old.__name__}. For another "
                    f"default, write .replace({old.__name__}, {new.__name__}, {name}=VALUE)."
                )
        entry = (replaced if is_heir else own, new)
        changed = self._emptied()
        changed._add([entry if e[0] == replaced else e for e in self._parts.items()], self.name)
        changed._inherit(self, defaults)
        return changed

    def without(self, *parts: type[Part]) -> Scenario:
        """A new scenario, less these parts and their parameters. No other part may need them."""
        gone = {self._id_of(part) for part in parts}
        if gone >= self._parts.keys():
            raise ScenarioError("A scenario needs at least one part, and this would leave none.")
        changed = self._emptied()
        changed._add([entry for entry in self._parts.items() if entry[0] not in gone], self.name)
        changed._inherit(self, {})
        return changed

    def _id_of(self, part: type[Part]) -> str:
        """That of the part itself, or else of a subclass that stands in for it."""
        _by_id([part])
        for depth in (1, None):
            for name, each in self._parts.items():
                if part._title in [getattr(base, "_title", "") for base in each.__mro__[:depth]]:
                    return name
        names = ", ".join(each.__name__ for each in self.parts)
        raise ScenarioError(f"{self.name} has no part {part.__name__}. Its parts are {names}.")

    def _emptied(self) -> Scenario:
        emptied = copy(self)
        emptied._parts, emptied.parameters, emptied._defaults = {}, {}, {}
        emptied._types = dict(self._types)
        return emptied

    def _inherit(self, other: Scenario, defaults: Mapping[str, Any]) -> None:
        kept = {name: value for name, value in other._defaults.items() if name in self.parameters}
        self._set_defaults({**kept, **defaults})
        needs.check(self.parts)

    def _set_defaults(self, defaults: Mapping[str, Any]) -> None:
        for key, value in defaults.items():
            self.parameters[key] = _with_default(self._parameter(key), value)
        self._defaults = self._defaults | dict(defaults)

    def _add(
        self,
        parts: Iterable[tuple[str, type[Part]]],
        name: str | None,
        types: Iterable[type] = (),
        defaults: Mapping[str, Any] | None = None,
    ) -> None:
        for key, part in parts:
            if key in self._parts or any(part._kind == other._kind for other in self.parts):
                raise ScenarioError(f"The scenario has a part called {part.__name__} already.")
            self._parts[key] = part
            self._add_parameters(part)
            self._add_types(_classes_near(part), part.__name__)
            self._origin = None
        self.parameters.setdefault(_START_DATE.name, _START_DATE)
        self._add_types(types, "types")
        self._set_defaults(defaults or {})
        for kind in ("metric", "outcome", "intervention", "action"):
            self._members(kind)
        self.name = name or self.parts[-1]._kind
        self._module = sys._getframe(2).f_globals.get("__name__", "__main__")
        described = getattr(sys.modules.get(self._module), "__doc__", None)
        self.doc = summary(sys.modules[self._module]) if described else ""

    def _add_parameters(self, part: type[Part]) -> None:
        for name, declared in _attributes(part):
            if not isinstance(declared, Param) or not self._make_room(part, name):
                continue
            if name in self.parameters or name in _RESERVED:
                other = self.parameters[name].owner if name in self.parameters else "the engine"
                if other in [base.__name__ for base in part.__mro__[1:]]:
                    raise ScenarioError(
                        f"{part.__name__} is a subclass of {other}, which the scenario has too. To "
                        f"put it in that one's place, write .replace({other}, {part.__name__})."
                    )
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
                declared.label,
                declared.unit,
                declared.source,
                declared.plausible,
            )
            if parameter.input_type and parameter.live:
                raise ScenarioError(f"{part.__name__}.{name} names a file, so it cannot be live.")

    def _make_room(self, part: type[Part], name: str) -> bool:
        """For a parameter, by dropping those that give way to it. False if it gives way itself."""
        if name in part._added:
            others = {key for key, each in self.parameters.items() if each.owner != part.__name__}
            return others.isdisjoint(part._added)
        if name in self.parameters:
            owner = self.parameters[name].owner
            added = next((each._added for each in self.parts if each.__name__ == owner), ())
            # They go together, since one may make no sense without another.
            for each in [name] if owner == _START_DATE.owner else added * (name in added):
                if each in self.parameters and self.parameters[each].owner == owner:
                    del self.parameters[each]
        return True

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
                if name in found and name in part._added:
                    continue
                if name in found and name not in found[name][0]._added:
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
        needs.check(self.parts)
        for name, metric in self._metrics().items():
            if isinstance(metric.reference, str) and metric.reference not in self.parameters:
                raise unknown(
                    f"parameter for the reference of {name},", metric.reference, self.parameters
                )
            if metric.per and self._parameter(metric.per).live:
                raise ScenarioError(f"The flow {name} is per {metric.per}, which must not be live.")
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

    def _plain(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """As JSON holds them. A scenario that has no date has nothing to say of one."""
        return {
            name: self.parameters[name].plain(value)
            for name, value in values.items()
            if value is not None or self.parameters[name].owner != _START_DATE.owner
        }

    def _start_date(self, given: Mapping[str, Any]) -> date | None:
        """That of a run with these parameters."""
        parameter = self.parameters[_START_DATE.name]
        value = given.get(parameter.name, parameter.default)
        value = value if parameter.input_type else parameter.checked(value)
        return value if isinstance(value, date) else None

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


def _with_default(parameter: Parameter, given: Any) -> Parameter:
    own = given if isinstance(given, Param) else param(given)
    if own.doc or own.live or own.limits or own.check or own.label or own.unit:
        raise ScenarioError(
            f"A scenario can give {parameter.name} another default, `source` and `plausible` "
            f"range. All else is for its part, {parameter.owner}, to declare."
        )
    default = own.default if parameter.input_type else parameter.checked(own.default)
    # The part's source speaks for the part's default, and for no other.
    kept = parameter.source if parameter.source and default == parameter.default else ""
    plausible = own.plausible or parameter.plausible
    return dataclasses.replace(
        parameter, default=default, source=own.source or kept, plausible=plausible
    )


def _by_id(parts: Iterable[type[Part]]) -> list[tuple[str, type[Part]]]:
    for part in parts:
        if not (isinstance(part, type) and issubclass(part, Part)):
            raise ScenarioError(f"{part!r} is no part. Give a subclass of ee.Part, uncalled.")
    return [(part._kind, part) for part in parts]


def _attributes(part: type[Part]) -> Iterable[tuple[str, Any]]:
    found: dict[str, Any] = {}
    for base in reversed(part.__mro__):
        own = vars(base)
        found |= {name: own[name] for name in (*own.get("_written", ()), *own) if name in own}
    return found.items()


def members(part: type[Part], kind: str) -> list[tuple[str, Any]]:
    """The names and details of one kind of declaration in a part, in the order written."""
    # A class may be given another member later, so what it holds is part of the key.
    cls: type = part
    return _declarations(cls, tuple(map(id, vars(part).values()))).get(kind, [])


@lru_cache(maxsize=1024)
def _declarations(part: type[Part], _held: tuple[int, ...]) -> dict[str, list[tuple[str, Any]]]:
    found: dict[str, list[tuple[str, Any]]] = {}
    for name, member in _attributes(part):
        kind = _DECLARED_BY_VALUE.get(type(member))
        if declared := (kind, member) if kind else declared_as(member):
            found.setdefault(declared[0], []).append((name, declared[1]))
    return found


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
