"""Whom or what a policy applies to."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from econevents.economy.local.agents import Firm, Household
from econevents.economy.local.sectors import MONTH_DAYS, Sector
from econevents.engine.errors import InputError, unknown
from econevents.engine.luck import Random, keys_of
from econevents.engine.world import World
from econevents.geography import Streets

Sectors = Sector | list[Sector] | None

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(r"\s*(\w+)\s*(<=|>=|!=|==|<|>|=)\s*(\S.*?)\s*")


def firms_in(world: World, sector: Sectors, zone: str | None) -> list[Firm]:
    """Those of these sectors, or of all, that are in a zone, or anywhere."""
    sectors = [sector] if isinstance(sector, str) else sector
    firms = [f for f in world.agents(Firm) if sectors is None or f.category in sectors]
    if zone is not None:
        streets = world.part(Streets)
        name = streets.zone_named(zone)
        firms = [firm for firm in firms if streets.zone_of(firm) == name]
    if not firms:
        where = f" in the zone {zone!r}" if zone else ""
        raise InputError(
            f"No simulated firm{where} is of the sector {sector}. Name another, or raise scale."
        )
    return firms


def attribute(world: World, households: Sequence[Household], name: str) -> list[Any]:
    """Each household's value, or None where it has none."""
    if name in ("zone", "street"):
        streets = world.part(Streets)
        return list(map(streets.zone_of if name == "zone" else streets.street_of, households))
    rows = [household.attributes() for household in households]
    if not any(name in row for row in rows):
        names = dict.fromkeys(key for row in rows for key in row)
        raise unknown("attribute of households", name, [*names, "street", "zone"])
    return [row.get(name) for row in rows]


@dataclass(frozen=True)
class Target:
    """Households that meet every condition.

    `where` is text such as "tenure=tenant, size>=4, skill=low|middle". `below` is a means test, on
    a month's recent income for each head, and `poorest` a share of all households by the same.
    """

    where: str | None = None
    zone: str | None = None
    below: float | None = None
    poorest: float | None = None

    def among(self, world: World, households: Sequence[Household]) -> list[Household]:
        per_head = np.array([each.recent_income * MONTH_DAYS / each.size for each in households])
        fits = np.ones(len(households), dtype=bool)
        if self.below is not None:
            fits &= per_head < world.money(self.below)
        if self.poorest is not None:
            ranks = per_head.argsort(kind="stable").argsort()
            fits &= ranks < round(self.poorest * len(households))
        if self.zone is not None:
            name = world.part(Streets).zone_named(self.zone)
            fits &= [zone == name for zone in attribute(world, households, "zone")]
        for condition in re.split(r",|\band\b(?=\s*\w+\s*[<>=!])", self.where or ""):
            if condition.strip():
                fits &= _meeting(world, households, condition)
        return [each for each, fit in zip(households, fits, strict=True) if fit]


def lottery(
    world: World, households: Sequence[Household], share: float, by: str | None, luck: Random
) -> list[Household]:
    """A share of them, or of their groups `by` an attribute. A larger share keeps these."""
    labels = (
        [str(v) for v in attribute(world, households, by)] if by else [h.id for h in households]
    )
    entrants = list(dict.fromkeys(labels))
    order = luck.uniforms(keys_of(entrants)).argsort(kind="stable")
    winners = {entrants[index] for index in order[: round(share * len(entrants))]}
    return [each for each, label in zip(households, labels, strict=True) if label in winners]


def _meeting(world: World, households: Sequence[Household], condition: str) -> list[bool]:
    if not (parts := _CONDITION.fullmatch(condition)):
        raise InputError(
            f"{condition.strip()!r} is no condition. Write one as tenure=tenant or size>=4, with "
            "commas between several, and no commas in numbers."
        )
    name, sign, text = parts.groups()
    values = attribute(world, households, name)
    are_numbers = not any(isinstance(value, str) for value in values)
    options: list[Any] = [option.strip(" '\"").casefold() for option in text.split("|")]
    if are_numbers:
        options = [_number(option, condition) for option in options]
    else:
        known = {str(value).casefold(): str(value) for value in values if value is not None}
        for option in options:
            if sign in _COMPARISONS or option not in known:
                rule = f"{name} is text, so compare it with = or !=. " * (sign in _COMPARISONS)
                raise InputError(rule or str(unknown(name, option, sorted(known.values()))))
        values = [value if value is None else str(value).casefold() for value in values]
    if compare := _COMPARISONS.get(sign):
        return [v is not None and any(compare(v, each) for each in options) for v in values]
    return [value is not None and (value in options) != (sign == "!=") for value in values]


def _number(text: str, condition: str) -> float:
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        raise InputError(f"In {condition.strip()!r}, {text!r} must be a number.") from None
