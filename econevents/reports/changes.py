"""An intervention in a reader's words: what changed, from what, and when."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Any

from econevents.engine.times import FOREVER, seconds
from econevents.reports import words
from econevents.runs.reading import RunInfo

_SETTING = re.compile(r"(\w+)(\*?)=(.*)", re.DOTALL)
_SERIES = re.compile(r"series\(['\"](.*)['\"], '\w+'\)", re.DOTALL)
_PLURAL = re.compile(r"(?:(?<=unit)|(?<=hour)|(?<=day)|(?<=week)|(?<=month)|(?<=year))s\b")
_RATES = ("a year", "a month")
_LONGEST = 90


def texts_of(lineage: Sequence[Mapping[str, Any]]) -> list[str]:
    return [text for fork in lineage for text in fork["interventions"]]


def describe(text: str, fork: int, info: RunInfo, earlier: Sequence[str] = ()) -> str:
    """As in `VAT from 13% to 20%, for 3 days`. `earlier` are the interventions that it follows."""
    what, start, _ = _parts(text)
    when = words.intervention(text, fork)[1]
    if not (found := _SETTING.fullmatch(what)):
        return _call(what, info) + "," * bool(when) + when
    name, multiplies, value = found.groups()
    was = _in_force(name, start, info, earlier)
    before = _shown(name, was, info)
    if multiplies and re.fullmatch(r"[-+.e\d]+", was):
        product = float(was) * float(value)
        multiplies, value = "", str(round(product) if was.lstrip("-").isdigit() else product)
    if multiplies:
        change = f"times {value.removesuffix('.0')}" + (f", from {before}" if before else "")
    else:
        after = _shown(name, value, info)
        change = f"from {_without_unit(before, after)} to {after}" if before else f"set to {after}"
        if after in ("on", "off"):
            return f"{words.label(name, info)}: {after}" + "," * bool(when) + when
    return f"{words.label(name, info)} {change}" + "," * bool(when) + when


def setting(name: str, value: Any, before: Any, info: RunInfo) -> str:
    """The same for a parameter that differs from the build."""
    old, new = (value_text(name, each, info) for each in (before, value))
    return f"{words.label(name, info)}: {new}" + f" in place of {old}" * (new not in ("on", "off"))


def range_text(name: str, low: float, high: float, info: RunInfo) -> str:
    least, most = (value_text(name, each, info) for each in (low, high))
    return f"{_without_unit(least, most)} to {most}"


def value_text(name: str, value: Any, info: RunInfo) -> str:
    """A parameter's value, with its unit."""
    declared = info.roles.parameters.get(name)
    return _with_unit(value, declared.unit if declared else "", info)


def _with_unit(value: Any, unit: str, info: RunInfo) -> str:
    if value is None or isinstance(value, bool):
        return {None: "none", True: "on", False: "off"}[value]
    if not isinstance(value, int | float):
        return _short(str(value))
    if unit == "share" or (unit in _RATES and isinstance(value, float) and abs(value) < 1):
        # What was typed keeps its digits. Two thirds has no end.
        digits = 6 if value == round(value, 8) else 3
        return f"{100 * value:,.{digits}g}% {'' if unit == 'share' else unit}".strip()
    unit = words.unit_text(unit, info)
    return f"{value:,.10g} {_PLURAL.sub('', unit, 1) if value == 1 else unit}".strip()


def _without_unit(figure: str, beside: str) -> str:
    """So that a unit is said once, as in `from 2 to 6 EUR`."""
    number, _, unit = figure.partition(" ")
    is_shared = _PLURAL.sub("", beside).endswith(f" {_PLURAL.sub('', unit)}")
    return number if number[-1:] in "0123456789%" and is_shared else figure


def _parts(text: str) -> tuple[str, int, int]:
    what, _, period = text.rpartition("@")
    start, end, *_ = *map(seconds, period.split("..")), FOREVER
    return what, start, end


def _shown(name: str, text: str, info: RunInfo) -> str:
    if series := _SERIES.fullmatch(text):
        return f"the series {series[1]}"
    try:
        return value_text(name, ast.literal_eval(text), info)
    except (ValueError, SyntaxError):
        return _short(text)


def _in_force(name: str, time: int, info: RunInfo, earlier: Sequence[str]) -> str:
    """As one would type it. Empty if it was not set, or if only the run's code could tell."""
    text = repr(info.params.get(name))
    for what, start, end in sorted(map(_parts, earlier), key=lambda parts: parts[1]):
        if (found := _SETTING.fullmatch(what)) and found[1] == name and start <= time < end:
            text = "" if found[2] else found[3]
    return "" if text == "None" else text


def _call(text: str, info: RunInfo) -> str:
    """`grant(amount=500.0, recipients=20)` as `Grant: amount 500, recipients 20`."""
    try:
        call = ast.parse(text, mode="eval").body
        if not isinstance(call, ast.Call):
            return _short(text)
        given = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (ValueError, SyntaxError):
        return _short(text)
    name = text.partition("(")[0]
    fields = next((each.fields for each in info.controls if each.name == name), [])
    usual = {field.name: field.default for field in fields if not field.required}
    units = {field.name: field.unit for field in fields}
    listed = [
        _argument(key, x, units.get(key, ""), info)
        for key, x in given.items()
        if key not in usual or usual[key] != x
    ]
    return words.heading(name) + ": " * bool(listed) + ", ".join(listed)


def _argument(key: str, value: Any, unit: str, info: RunInfo) -> str:
    label = key.replace("_", " ")
    if isinstance(value, str):
        return f"{label} “{_short(value)}”".removeprefix("name ")
    if "area" in unit and isinstance(value, list | tuple):
        return f"an area with {words.count(len(value), 'corner')}"
    return f"{label} {_with_unit(value, unit if unit in ('money', 'share') else '', info)}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
