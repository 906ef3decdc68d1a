"""Which class a name in a checkpoint stands for, when two share a name or one has moved."""

import dataclasses
import logging
from collections.abc import Callable, Collection, Mapping
from enum import Enum
from typing import Any

from econevents.engine.errors import InputError
from econevents.engine.state import Stateful, title_of

log = logging.getLogger("econevents")


def fields_of(cls: Any) -> list[str]:
    if issubclass(cls, Enum):
        return list(cls.__members__)
    if issubclass(cls, Stateful) or not dataclasses.is_dataclass(cls):
        return list(getattr(cls, "_fields", ()))
    return [field.name for field in dataclasses.fields(cls)]


def registered_name(cls: type, types: Mapping[str, type]) -> str | None:
    """A class that has been defined again, as by a notebook's cell, goes by its earlier name."""
    twins = [name for name, each in types.items() if title_of(each) == title_of(cls)]
    if "<locals>" in cls.__qualname__:  # one function can make different classes of one title
        twins = [name for name in twins if fields_of(types[name]) == fields_of(cls)]
    return next((name for name in twins if types[name] is cls), twins[-1] if twins else None)


def described(cls: type, types: Mapping[str, type]) -> list[Any]:
    """Its title, its fields, and the titles of the other classes of its name."""
    others = {title_of(each) for each in types.values() if each.__name__ == cls.__name__}
    return [title_of(cls), fields_of(cls), sorted(others - {title_of(cls)})]


class Classes:
    """Finds the scenario's class for each name. Format 1 `saved` no descriptions."""

    def __init__(
        self, types: Mapping[str, type], saved: Mapping[str, list[Any]], migrating: bool
    ) -> None:
        self._types, self._saved, self._migrating = types, saved, migrating
        self._found: dict[str, type] = {}
        self.fields: dict[str, list[str]] = {}
        """Those that each class found so far has today."""

    def declared(self, name: str) -> list[str]:
        """The fields that the class had when it was saved, if the checkpoint says."""
        return self._saved[name][1] if name in self._saved else []

    def find(self, name: str, fields: Collection[str] = (), length: int | None = None) -> Any:
        """`fields`, or the `length` of a named tuple, are those of the first saved instance."""
        if name not in self._found:
            title, declared, others = self._saved.get(name, (None, fields, []))
            self._found[name] = cls = self._choose(name, title, set(declared), others, length)
            self.fields[name] = fields_of(cls)
            if not issubclass(cls, Stateful | Enum):
                self._check_fields(cls, title, declared)
        return self._found[name]

    def _choose(
        self, name: str, title: str | None, fields: set[str], others: list[str], length: int | None
    ) -> type:
        short = name.rpartition(".")[2]
        options = [c for c in self._types.values() if c.__name__ == short]
        if not (options := [cls for cls in options if title_of(cls) not in others]):
            raise InputError(
                f"The checkpoint holds a {title if others else name}, and this scenario has no "
                "such class."
            )
        tests: tuple[Callable[[type], bool], ...] = (
            lambda cls: title_of(cls) == title,
            lambda cls: set(fields_of(cls)) == fields,
            lambda cls: set(fields_of(cls)) >= fields,
            lambda cls: issubclass(cls, tuple) and len(fields_of(cls)) == length,
        )
        for fits in tests:
            options = [cls for cls in options if fits(cls)] or options
        if len(options) == 1:
            return options[0]
        titles = " and ".join(map(title_of, options))
        if (usual := self._types.get(name)) not in options or (title and not others):
            if any(title_of(cls) != title for cls in options):
                raise InputError(
                    f"The checkpoint holds a {title or short}, and nothing in it tells {titles} "
                    "apart. Rename the one that the run did not use."
                )
            return options[-1] if usual not in options else usual
        if title_of(usual) != title:
            log.warning(
                "The checkpoint's %s fits both %s. It is taken for %s, which is right unless the "
                "scenario's imports or parts have been reordered.",
                *(short, titles, title_of(usual)),
            )
        return usual

    def _check_fields(self, cls: type, title: str | None, saved: Collection[str]) -> None:
        has = fields_of(cls)
        if not (lost := ", ".join(f"{cls.__name__}.{name}" for name in saved if name not in has)):
            return
        if title != title_of(cls) and not self._migrating:
            raise InputError(
                f"The checkpoint holds {lost}, which {title_of(cls)} lacks, so it may be another "
                "class of that name. Import the class that the run used. If this is the one, "
                "declare the field again, or raise a part's `version` and write `migrate`."
            )
        warn_of_lost(lost)


def warn_of_lost(fields: str) -> None:
    log.warning("The checkpoint holds %s, no longer declared and so left out.", fields)
