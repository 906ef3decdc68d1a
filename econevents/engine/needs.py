"""Which parts a part cannot do without, and in what order they must be built."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import get_args

from econevents.engine.declarations import declared_as
from econevents.engine.errors import ScenarioError
from econevents.engine.state import Part

Needed = type[Part] | UnionType
Parts = Sequence[type[Part]]


@dataclass(frozen=True)
class Need:
    name: str
    is_required: bool
    is_earlier: bool

    def is_met_by(self, part: type[Part]) -> bool:
        # By name, so that it still holds after a notebook's cell has been run again.
        return any(base.__name__ == self.name for base in part.__mro__)


@dataclass(frozen=True)
class Needs:
    each: tuple[Need, ...]


def needs(*parts: type[Part], after: Iterable[Needed] | Needed = ()) -> Needs:
    """Declare the other parts that this one needs. A subclass of each will do.

    Those in `after` must also be listed before it, since its `build` uses theirs. Write
    `Bank | None` there for one that it can do without.

        class Loans(ee.Part):
            needs = ee.needs(Government, after=[Households, Bank | None])
    """
    found, earlier = [], [after] if isinstance(after, type | UnionType) else after
    for given, is_earlier in [*((p, False) for p in parts), *((p, True) for p in earlier)]:
        options = get_args(given) or (given,)
        part, *others = [each for each in options if each is not NoneType]
        if others or not (isinstance(part, type) and issubclass(part, Part)):
            raise ScenarioError(f"ee.needs takes subclasses of ee.Part, uncalled, not {given!r}.")
        found.append(Need(part.__name__, NoneType not in options, is_earlier))
    return Needs(tuple(found))


def needs_of(part: type[Part]) -> Iterator[Need]:
    """Those that it and its bases declare, and the parts whose steps it replaces."""
    for base in reversed(part.__mro__):
        for name, member in vars(base).items():
            if isinstance(member, Needs):
                yield from member.each
            role = declared_as(member)
            if role and role[0] == "replacement" and getattr(part, name) is member:
                yield Need(owner_name(role[1]), is_required=True, is_earlier=True)


def owner_name(step: object) -> str:
    return str(getattr(step, "__qualname__", "")).split(".")[-2]


def _unmet(parts: Parts) -> Iterator[tuple[type[Part], Need]]:
    for part in parts:
        for need in needs_of(part):
            if need.is_required and not any(map(need.is_met_by, parts)):
                yield part, need


def check(parts: Parts) -> None:
    """Raise unless each part has all that it needs, in the right order."""
    for _, need in _unmet(parts):
        wanting = [each for each in _unmet(parts) if each[1].name == need.name]
        names = list(dict.fromkeys(part.__name__ for part, _ in wanting))
        where = next((f" before {part.__name__}" for part, each in wanting if each.is_earlier), "")
        raise ScenarioError(
            f"{_listed(names)} need{'s' * (len(names) == 1)} the part {need.name}, which this "
            f"scenario lacks. List {need.name} or a subclass of it{where}, or do without "
            f"{_listed(_dependants(parts))} too."
        )
    for place, part in enumerate(parts):
        for need in needs_of(part):
            found = next((at for at, other in enumerate(parts) if need.is_met_by(other)), -1)
            if need.is_earlier and found > place:
                other = parts[found].__name__
                raise ScenarioError(
                    f"{part.__name__} builds on {other}, which is listed after it. "
                    f"List {part.__name__} after {other}."
                )


def _dependants(parts: Parts) -> list[str]:
    """All that would have to go, for the rest to have what they need."""
    left = list(parts)
    while going := {part for part, _ in _unmet(left)}:
        left = [part for part in left if part not in going]
    return [part.__name__ for part in parts if part not in left]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
