"""Parameters that are not known, but lie within ranges."""

import logging
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from econevents.causal.lineage import Recipe
from econevents.engine.errors import InputError, unknown
from econevents.engine.scenario import Scenario
from econevents.runs.fits import Range

log = logging.getLogger("econevents")

Vary = str | Sequence[str] | Mapping[str, tuple[float, float] | None]
"""`NAME=LOW..HIGH`, a `NAME` for its declared range, or `all`; several; or ranges by name."""

NUMBER = r"[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?"
_RANGE = re.compile(rf"\s*({NUMBER})\s*\.\.(?!\.)\s*({NUMBER})\s*")


def ranges_of(scenario: Scenario, vary: Vary, fixed: Collection[str] = ()) -> dict[str, Range]:
    """Checked against the parameters' limits. `all` leaves out those that are `fixed`."""
    texts = [vary] if isinstance(vary, str) else [] if isinstance(vary, Mapping) else vary
    asked = [*vary.items()] if isinstance(vary, Mapping) else [*map(_parsed, texts)]
    found: dict[str, Range] = {}
    for name, ends in asked:
        if name in found:
            raise InputError(f"{name} is given two ranges. Give it one.")
        if (name, ends) != ("all", None):
            found[name] = _checked(scenario, name, ends)
    if ("all", None) in asked:
        found |= _declared(scenario, {*fixed, *found})
    return found


def _parsed(text: str) -> tuple[str, tuple[float, float] | None]:
    name, equals, ends = text.partition("=")
    if not equals:
        return name.strip(), None
    if not (found := _RANGE.fullmatch(ends)):
        raise InputError(
            f"Cannot read the range {text!r}. Write NAME=LOW..HIGH, as in {name.strip()}=0.5..2."
        )
    return name.strip(), (float(found[1]), float(found[2]))


def _declared(scenario: Scenario, fixed: Collection[str]) -> dict[str, Range]:
    ranged = [p for p in scenario.parameters.values() if p.plausible and p.name not in fixed]
    # None switches something off, and any number would switch it on.
    numbers = [p.name for p in ranged if p.number_type and p.default is not None]
    if not numbers:
        raise InputError(
            f"No parameter of {scenario.name} is left that declares a range, so `all` would vary "
            "nothing. Give NAME=LOW..HIGH, or declare ee.param(…, plausible=(LOW, HIGH))."
        )
    if others := [p.name for p in ranged if p.name not in numbers]:
        log.warning("Not varied, as they are no single number: %s.", ", ".join(others))
    return {name: _checked(scenario, name, None) for name in numbers}


def _checked(scenario: Scenario, name: str, ends: Any) -> Range:
    own, _, key = name.partition(".")
    parameter = scenario._parameter(own)
    entries = parameter.default if isinstance(parameter.default, Mapping) else {}
    if key and key not in entries:
        raise unknown(f"entry of {own},", key, map(str, entries))
    if not (key or parameter.number_type):
        fix = f" Vary one of its entries, as in {own}.{next(iter(entries))}." if entries else ""
        raise InputError(f"{name} is no number, so it cannot be drawn from a range.{fix}")
    if (ends := parameter.plausible if ends is None else ends) is None:
        raise InputError(f"{name} declares no range. Give it one, as in {name}=LOW..HIGH.")
    if isinstance(ends, str) or not isinstance(ends, Iterable) or len(ends := [*ends]) != 2:
        raise InputError(f"The range of {name} is a pair, (LOW, HIGH), and not {ends!r}.")
    try:
        low, high = (
            parameter.checked({key: x})[key] if key else parameter.checked(x) for x in ends
        )
    except InputError as error:
        raise InputError(f"In the range of {name}, {error}") from None
    if not low < high:
        raise InputError(f"The range of {name} must rise, unlike {low:g} to {high:g}.")
    return Range(low=low, high=high, whole=isinstance(low, int) and isinstance(high, int))


def values_at(ranges: Mapping[str, Range], shares: Iterable[float]) -> dict[str, float]:
    """The parameters at a point of the unit cube."""
    return {name: ranges[name].at(share) for name, share in zip(ranges, shares, strict=True)}


def merged(params: Mapping[str, Any], values: Mapping[str, float]) -> dict[str, Any]:
    """The parameters with these values in their place. `NAME.KEY` is an entry of a mapping."""
    changed = dict(params)
    for name, value in values.items():
        own, _, key = name.partition(".")
        changed[own] = {**changed[own], key: value} if key else value
    return changed


def with_values(
    scenario: Scenario, params: Mapping[str, Any], values: Mapping[str, float]
) -> dict[str, Any]:
    """The same, each in its declared type."""
    changed, names = merged(params, values), {name.partition(".")[0] for name in values}
    return changed | {name: scenario._parameter(name).checked(changed[name]) for name in names}


def varied(base: Recipe, values: Mapping[str, float], seed: int) -> Recipe:
    return replace(base, seed=seed, params=with_values(base.scenario, base.params, values))


def require_free(base: Recipe, names: Iterable[str]) -> None:
    """Raise if something else sets one of these for good, from the start."""
    for name in names:
        for it in base._interventions():
            if it.name == name and it.start == 0 and it.end is None and not it.multiplies:
                raise InputError(f"{name} cannot be varied, since {it.text} sets it.")


def require_rules(base: Recipe) -> None:
    if base.params.get("model") or any(it.name == "model" for it in base._interventions()):
        raise InputError("This takes many runs and keeps no tape, so it is for rule agents only.")
