"""Interventions are data: `price=6@2d..5d`, `price*=1.1`, or `grant(5000, 20)@1d`.

The text is parsed, and never evaluated.
"""

import ast
import inspect
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from numbers import Real
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from econevents.causal.schedules import Schedule, schedule_of
from econevents.engine.errors import InputError, unknown
from econevents.engine.parameters import Parameter, shown
from econevents.engine.scenario import Scenario
from econevents.engine.times import moment, moment_text, time_text
from econevents.tables.series import Series, as_series

log = logging.getLogger("econevents")

MOST_LEVELS = 20
MOST_DIGITS = 100
TOO_DEEP = f"is nested more than {MOST_LEVELS} levels deep. Write it with fewer."

# Quoted text, a bracket, or a word or number.
_PIECES = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[()\[\]{}]|[\w.]++""")
_LONG_NUMBER = re.compile(rf"[0-9_]{{{MOST_DIGITS + 1},}}|0[xobXOB]\w{{{MOST_DIGITS + 1},}}")
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_PERIOD = re.compile(r"""(.*)@([^'"()\[\]]*)""", re.DOTALL)
_SETTING = re.compile(r"\s*(\w+)\s*=(.*)", re.DOTALL)
_FACTOR = re.compile(r"\s*(\w+)\s*\*=(.*)", re.DOTALL)
_FOLLOWED = re.compile(r"(\w+)=series\(.*, '(\w+)'\)@(\w+)", re.DOTALL)
_FORMS = "Write NAME=VALUE or name(argument=VALUE, …), with @2d or @2d..5d after it to say when."


@dataclass(frozen=True)
class Intervention:
    name: str
    value: Any
    """A parameter's new value, factor or Schedule, or a call's arguments by name."""
    is_call: bool
    start: int
    end: int | None
    text: str
    """A spelling that parses to the same, with its times."""
    multiplies: bool = False

    @property
    def is_series(self) -> bool:
        return isinstance(self.value, Schedule)


Change = str | Mapping[str, Any] | Intervention
"""An intervention's text, or live parameters with the values or series that they take."""
Changes = Change | Iterable[Change]


def literal(text: str) -> Any:
    """A typed value: a Python literal, true, false or none, or else the text itself."""
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"[0-9]+(,[0-9]+)+", text):
        return text  # Python would read 1,000 as a pair
    _check_limits(text)
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def _check_limits(text: str, level: int = 0) -> None:
    """Done on the text, since Python's parser gives no cause when a value is too deep for it."""
    for piece in _PIECES.findall(text):
        level += (piece in "([{") - (piece in ")]}")
        if level > MOST_LEVELS:
            raise InputError(f"The value {shown(text)} {TOO_DEEP}")
        if _LONG_NUMBER.fullmatch(piece):
            raise InputError(
                f"{shown(text)} has over {MOST_DIGITS} digits. If it is text, put it in quotes."
            )


def listed(do: Changes) -> list[Change]:
    return [do] if isinstance(do, str | Mapping | Intervention) else list(do)


def split_series(
    scenario: Scenario, given: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters that are given plain values, and those that are to follow a series."""
    followed = {
        name: value
        for name, value in given.items()
        if isinstance(value, Series)
        or (
            as_series(value)
            and not ((p := scenario._parameter(name)).input_type or p.is_collection)
        )
    }
    return {name: value for name, value in given.items() if name not in followed}, followed


def parse_all(
    do: Changes, scenario: Scenario, now: int, first_day: date | None = None
) -> tuple[Intervention, ...]:
    """Series come first, so that a setting for the same second overrides them."""
    found = []
    for change in listed(do):
        if isinstance(change, Intervention):
            found.append(change)
        elif isinstance(change, Mapping):
            values, followed = split_series(scenario, change)
            found += [
                _follow(name, each, scenario, now, first_day) for name, each in followed.items()
            ]
            for name, value in values.items():
                found.append(
                    parse(f"{name}={live_parameter(name, scenario).plain(value)!r}", scenario, now)
                )
        else:
            found.append(parse(change, scenario, now, first_day))
    return tuple(sorted(found, key=lambda each: not each.is_series))


def _follow(
    name: str, given: Any, scenario: Scenario, now: int, first_day: date | None
) -> Intervention:
    parameter, series = live_parameter(name, scenario), as_series(given) or Series(given)
    kind = parameter.number_type
    if not kind and (series.interpolate or series.totals_per or series.mean is not None):
        raise InputError(f"{name} is no number, so its series cannot be interpolated or scaled.")
    points = series.points(name, is_number=bool(kind))
    if not kind:
        points = points._replace(
            values=[literal(v) if type(v) is str else v for v in points.values]
        )
    elif odd := [v for v in points.values if isinstance(v, bool) or not isinstance(v, Real | None)]:
        raise InputError(f"{points.name}: {shown(odd[0])} is not a number, as {name} must be.")
    schedule = schedule_of(series, points, first_day)
    is_rounded = kind is int and (series.totals_per or series.mean is not None)
    for place, (time, value) in enumerate(zip(schedule.times, schedule.values, strict=True)):
        try:
            if value is not None:
                schedule.values[place] = parameter.plain(round(value) if is_rounded else value)
        except InputError as error:
            when = moment_text(time, first_day if schedule.start_date else None)
            raise InputError(f"{points.name}, at {when}: {error}") from None
    if schedule.begins > now:
        when = moment_text(schedule.begins, first_day if schedule.start_date else None)
        log.warning("%s begins at %s. Until then, %s keeps its own value.", points.name, when, name)
    text = f"{name}=series({points.name!r}, {schedule.key!r})@{time_text(now)}"
    return Intervention(name, schedule, False, now, None, text)


def stored(text: str, schedules: Mapping[str, Any]) -> Change:
    """An intervention of a lineage, where a series has its values beside its text."""
    if not (found := _FOLLOWED.fullmatch(text)) or found[2] not in schedules:
        return text
    schedule = TypeAdapter(Schedule).validate_python(schedules[found[2]])
    return Intervention(found[1], schedule, False, moment(found[3], None), None, text)


def parse(text: str, scenario: Scenario, now: int, first_day: date | None = None) -> Intervention:
    """Check an intervention against a scenario. With no time of its own, it happens `now`."""
    what, start, end = _split_period(text, now, first_day)
    when = f"@{time_text(start)}" + ("" if end is None else f"..{time_text(end)}")
    functions = scenario._members("intervention")
    if setting := _SETTING.fullmatch(what):
        name = setting[1]
        parameter = live_parameter(name, scenario)
        value = parameter.checked(literal(setting[2]))
        spelled = f"{name}={parameter.plain(value)!r}{when}"
        return Intervention(name, value, False, start, end, spelled)
    if scaled := _FACTOR.fullmatch(what):
        name = scaled[1]
        if not live_parameter(name, scenario).number_type:
            raise InputError(
                f"{name} is no number, so it cannot be multiplied. Write {name}=VALUE."
            )
        factor = Parameter(f"{name}*", "", float, 1, "", True, {}).checked(literal(scaled[2]))
        return Intervention(name, factor, False, start, end, f"{name}*={factor!r}{when}", True)
    name, positional, named = _split_call(what)
    if name in scenario.parameters and name not in functions:
        raise InputError(f"{name} is a parameter. Give it a value, as in {name}=VALUE.")
    if name not in functions:
        raise unknown("intervention", name, functions)
    function = getattr(functions[name][0], name)
    if end is not None and "until" not in inspect.signature(function).parameters:
        raise InputError(
            f"{name}(…) happens once and cannot be undone. Give it one time, as in @2d."
        )
    expected = arguments(function)
    values = _bound(name, expected, positional, named)
    spelled = ", ".join(f"{key}={expected[key].plain(value)!r}" for key, value in values.items())
    return Intervention(name, values, True, start, end, f"{name}({spelled}){when}")


def arguments(function: Any) -> dict[str, Parameter]:
    """What a user gives to an intervention: all but `self`, `world` and `until`."""
    hints = get_type_hints(function, include_extras=True)
    return {
        name: Parameter(name, function.__qualname__, hints.get(name, Any), p.default, "", False, {})
        for name, p in list(inspect.signature(function).parameters.items())[2:]
        if name != "until"
    }


def _split_period(
    text: str, now: int, first_day: date | None = None
) -> tuple[str, int, int | None]:
    if not isinstance(text, str):
        raise InputError(f"{text!r} is no intervention. {_FORMS}")
    if not (timed := _PERIOD.fullmatch(text.strip())):
        return text, now, None
    first, dots, last = timed[2].partition("..")
    start = moment(first, first_day) if first.strip() or not dots else now
    end = moment(last, first_day) if dots else None
    if start < now:
        raise InputError(
            f"{text} would begin before the fork at {time_text(now)}. Times count from the start "
            "of the run: give a later one, or fork earlier."
        )
    if end is not None and end <= start:
        raise InputError(f"{text} must end after it begins. Both times count from the run's start.")
    return timed[1], start, end


def live_parameter(name: str, scenario: Scenario) -> Parameter:
    if name not in scenario.parameters:
        known = [*scenario.parameters, *scenario._members("intervention")]
        if name in known:
            raise InputError(f"{name} is called with arguments, as in {name}(argument=VALUE).")
        raise unknown("parameter", name, known)
    if not scenario.parameters[name].live:
        raise InputError(
            f"{name} is fixed once the world is built, so no intervention can set it. Start a new "
            f"run with --set {name}=VALUE, or declare it with live=True."
        )
    return scenario.parameters[name]


def _split_call(text: str) -> tuple[str, list[Any], dict[str, Any]]:
    _check_limits(text, level=-1)  # The call's own brackets are no level of a value.
    try:
        node = ast.parse(text.strip(), mode="eval").body
        if isinstance(node, ast.Name):
            return node.id, [], {}
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            named = {str(word.arg): _value(word.value) for word in node.keywords}
            return node.func.id, [_value(argument) for argument in node.args], named
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        pass
    raise InputError(f"Cannot read {text!r}. {_FORMS} Put text with spaces in quotes.")


def _value(node: ast.expr) -> Any:
    return literal(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)


def _bound(
    name: str, expected: dict[str, Parameter], positional: list[Any], named: dict[str, Any]
) -> dict[str, Any]:
    given = dict(zip(expected, positional, strict=False))
    if len(positional) > len(expected) or given.keys() & named.keys():
        raise InputError(f"{name} takes each of these once: {', '.join(expected) or 'nothing'}.")
    given |= named
    for key in given:
        if key not in expected:
            raise unknown(f"argument of {name},", key, expected)
    for key, parameter in expected.items():
        if key not in given and parameter.default is inspect.Parameter.empty:
            raise InputError(f"{name} needs a value for {key}, as in {name}({key}=VALUE).")
    return {key: expected[key].checked(given[key]) for key in expected if key in given}
