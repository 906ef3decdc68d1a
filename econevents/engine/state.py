"""Agents and parts. Their state is their annotated fields, and nothing else."""

from __future__ import annotations

import gc
import inspect
import re
from collections import deque
from copy import deepcopy
from functools import cache, partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from econevents.engine.columns import RecordColumns
from econevents.engine.contents import attributes_of
from econevents.engine.declarations import Param, derived, inherit
from econevents.engine.errors import ScenarioError
from econevents.engine.luck import Random

if TYPE_CHECKING:
    from econevents.engine.world import World

LOADED = "_scenario_"
"""Begins the name of a module that was loaded by its path."""


class REQUIRED:
    """Stands for a field's lack of a default. A class, so that it is itself again in a worker."""


_IMMUTABLE = (bool, int, float, str, bytes, type(None))
_ENGINE_FIELDS = frozenset({"id", "world", "_key", "_present", "_scheduled"})
_engine_fields = attrgetter(*_ENGINE_FIELDS)


class Replaced(partial[Any]):
    """A part's step that another part decides. Its one argument is the step as it was."""

    __self__: Stateful
    __name__: str


class Stateful:
    """What agents and parts share: an id, declared fields, and luck of their own."""

    _fields: ClassVar[dict[str, Any]] = {}
    _kind: ClassVar[str]
    _title: ClassVar[str]
    _sets_fields: ClassVar[bool]

    if TYPE_CHECKING:
        id: str
        world: World
        _key: int
        _present: bool
        _scheduled: int

    def __init_subclass__(cls) -> None:
        cls._kind = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        cls._title = title_of(cls)
        cls._fields = _declared_fields(cls)
        cls._sets_fields = getattr(cls.__init__, "__module__", __name__) == __name__

    def random(self, purpose: str) -> Random:
        """Luck for one purpose. Draws by others, or for other purposes, never move it."""
        luck = Random()  # filled in here, since an __init__ would be one more call for each draw
        try:
            source = self.world._luck
        except AttributeError:
            raise ScenarioError(
                f"This {type(self).__name__} has no luck before world.add() gives it an id."
            ) from None
        luck._stream, luck._who = source.streams.get(purpose) or source.stream(purpose), self
        return luck

    def _set_defaults(self) -> None:
        for name, default in self._fields.items():
            if default is not REQUIRED:
                setattr(self, name, default if type(default) in _IMMUTABLE else deepcopy(default))

    def _state(self) -> dict[str, Any]:
        """The fields that have a value. Anything undeclared would be lost, so it raises."""
        if (fields := self._only_fields()) is not None:
            return fields
        cls: type = type(self)
        values = attributes_of(self)
        for name in values.keys() - self._fields.keys() - _ENGINE_FIELDS:
            if not (_needs_no_saving(cls, name) or self._is_replaced(name, values[name])):
                raise ScenarioError(
                    f"{cls.__name__}.{name} is not declared, so a checkpoint would lose it. Add "
                    f"`{name}: {type(values[name]).__name__}` to the body of class {cls.__name__}, "
                    "or make it a method marked @ee.derived if it is a cache."
                )
        return {name: values[name] for name in self._fields if name in values}

    def _only_fields(self) -> dict[str, Any] | None:
        """The fields, if it is plain that each is set and nothing else is.

        Asking for `vars` slows every later read of an attribute, so this asks the collector.
        """
        held = gc.get_referents(self)
        cls = type(self)
        # With an `__init__` of its own, a field may be unset, and read from the class instead.
        if len(held) != 1 + len(_ENGINE_FIELDS) + len(cls._fields) or not cls._sets_fields:
            return None
        try:
            fields = {name: getattr(self, name) for name in cls._fields}
        except AttributeError:
            return None
        # Likewise after `del`, when an undeclared attribute could make up the count.
        expected = (cls, *_engine_fields(self), *fields.values())
        return fields if sum(map(id, held)) == sum(map(id, expected)) else None

    def _is_replaced(self, name: str, value: object) -> bool:
        return type(value) is Replaced and value.__self__ is self and value.__name__ == name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {getattr(self, 'id', 'not yet added')}>"


def title_of(cls: type) -> str:
    """Names a class, however often its file has been loaded or its notebook cell run."""
    return f"{cls.__module__.removeprefix(LOADED)}.{cls.__qualname__}"


@cache
def _needs_no_saving(cls: type, name: str) -> bool:
    declared = inspect.getattr_static(cls, name, None)
    return isinstance(declared, Param | RecordColumns | derived)


def _declared_fields(cls: type[Stateful]) -> dict[str, Any]:
    annotations = inspect.get_annotations(cls)
    for name, value in vars(cls).items():
        shared = isinstance(value, list | dict | set | deque) and not name.isupper()
        if shared and name not in annotations and name[:2] != "__" and name not in cls._fields:
            raise ScenarioError(
                f"{cls.__name__}.{name} has no annotation, so it would be shared and never saved. "
                f"Write `{name}: {type(value).__name__} = …`, or put a constant's name in capitals."
            )
    fields = {}
    for base in reversed(cls.__mro__):
        for name, annotation in inspect.get_annotations(base).items():
            if base is Stateful or "ClassVar" in str(annotation):
                continue
            if name in _ENGINE_FIELDS or name == "random":
                raise ScenarioError(f"{cls.__name__}.{name}: the engine uses this name. Rename it.")
            default = inspect.getattr_static(cls, name, REQUIRED)
            if not isinstance(default, Param | RecordColumns):
                fields[name] = default
    return fields


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Constructed(Stateful):
    """Tells type checkers that subclasses take their fields as keyword arguments."""


class Agent(_Constructed):
    """Someone in the world. Declare fields by annotation, and give it `wake` if it acts."""

    busy_until: int = 0
    """The agent is not woken before this second."""

    if not TYPE_CHECKING:

        def __init__(self, **values: Any) -> None:
            self._set_defaults()
            for name, default in self._fields.items():
                if name in values:
                    setattr(self, name, values.pop(name))
                elif default is REQUIRED:
                    raise ScenarioError(f"{type(self).__name__}(…) needs a value for {name!r}.")
            for name in values:
                raise ScenarioError(
                    f"{type(self).__name__} has no field {name!r}. Declare it in the class's "
                    f"body, as `{name}: {type(values[name]).__name__}`."
                )

    def wake(self, world: World) -> None:
        """Called once a pulse, at a random second, unless the agent is busy."""

    def _wakes(self) -> bool:
        """Asked as it joins a world. It must not change afterwards."""
        return type(self).wake is not Agent.wake

    def attributes(self) -> dict[str, Any]:
        """Numbers and text that results can be grouped by. By default, all such fields."""
        return {
            name: value
            for name in self._fields
            if name != "busy_until" and isinstance(value := getattr(self, name), int | float | str)
        }


class Part(Stateful):
    """One mechanism of an economy: its parameters, its state, and what it does."""

    version: ClassVar[int] = 1
    """Raise it when the meaning of saved fields changes, and write `migrate`."""

    _corrections: ClassVar[dict[int, str]] = {}
    """The wrong result that each version of a released part put right, for `verify --replay`."""

    _written: ClassVar[tuple[str, ...]] = ()
    """Its members in order, which a class that is sent to a worker would otherwise lose."""

    _added: ClassVar[tuple[str, ...]] = ()
    """The parameters and metrics that a bundled part gained after its first release. They give way
    to a user's of the same name, whose program would otherwise stop working."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._written = tuple(vars(cls))
        for name, member in vars(cls).items():
            inherit(member, next((vars(b)[name] for b in cls.__mro__[1:] if name in vars(b)), None))

    def build(self, world: World) -> None:
        """Called once, when the part joins the world: add agents and open accounts."""

    def pulse(self, world: World) -> None:
        """Called as each pulse opens, in the order of the scenario's parts."""

    def offers(self, agent: Agent, action: str) -> bool:
        """Whether a model that decides for `agent` is shown one of this part's actions."""
        return True

    def migrate(self, world: World, version: int, old: dict[Any, dict[str, Any]]) -> None:
        """Update state restored from an earlier `version`.

        `old` gives, for each agent and part, the saved fields that it no longer declares.
        """
        raise ScenarioError(
            f"This checkpoint holds version {version} of {type(self).__name__}, which is now at "
            f"{self.version} and has no `migrate` method."
        )
