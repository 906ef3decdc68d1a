"""The `events` of a file of parameters, as the interventions that `--do` would give."""

import inspect
from collections.abc import Iterator, Mapping
from datetime import date, time
from typing import Any

from econevents.causal.interventions import arguments, live_parameter, parse
from econevents.cli.documents import naming
from econevents.engine.errors import InputError, unknown
from econevents.engine.parameters import key_path, shown
from econevents.engine.scenario import Scenario
from econevents.engine.times import moment, time_text

_OWN_KEYS = ("at", "until", "do", "set")
_FORMS = 'Give `at`, and either do = "NAME" with its arguments, or set = {NAME = VALUE}.'
MISPLACED = "A parameter of the run goes above the file's first [[table]]."


def read_events(
    events: Any, scenario: Scenario, now: int, first_day: date | None
) -> dict[str, str]:
    """Each intervention's text, by its key. None may begin before `now`."""
    if not isinstance(events, list):
        raise InputError(
            f"events={shown(events)} cannot be used: it should be a list. In TOML, head each "
            "event with [[events]], in double brackets."
        )
    found: dict[str, str] = {}
    for index, event in enumerate(events):
        key = key_path("events", index)
        if isinstance(event, str):
            with naming(key):
                found[key] = parse(event, scenario, now, first_day).text
        elif isinstance(event, Mapping):
            found |= _event(key, event, scenario, now, first_day)
        else:
            raise InputError(f"{key}={shown(event)} is no event. {_FORMS}")
    return found


def _event(
    key: str, event: Mapping[str, Any], scenario: Scenario, now: int, first_day: date | None
) -> dict[str, str]:
    given = {name: value for name, value in event.items() if name not in _OWN_KEYS}
    if ("do" in event) == ("set" in event):
        has = "both `do` and `set`" if "do" in event else "neither `do` nor `set`"
        raise InputError(f"{key} has {has}. {_FORMS}")
    if "do" in event:
        changes = {key: _call(key, event, given, scenario)}
    else:
        for name in given:
            raise _stray(key, name, _OWN_KEYS, scenario)
        changes = dict(_settings(f"{key}.set", event["set"], scenario))
    when = _period(key, event, now, first_day)
    return {path: change + when for path, change in changes.items()}


def _period(key: str, event: Mapping[str, Any], now: int, first_day: date | None) -> str:
    if "at" not in event:
        raise InputError(f'{key}.at is missing. Say when it happens, as in at = "2d".')
    start = _time(f"{key}.at", event["at"], first_day)
    if start < now:
        raise InputError(
            f"{key}.at={event['at']!r} is before the study's arms part, at {time_text(now)}. "
            "Give that time or a later one."
        )
    if event.get("until") is None:
        return f"@{time_text(start)}"
    if (end := _time(f"{key}.until", event["until"], first_day)) <= start:
        raise InputError(
            f"{key}.until={event['until']!r} must be after at={event['at']!r}. Both count from "
            "the run's start."
        )
    return f"@{time_text(start)}..{time_text(end)}"


def _time(key: str, value: Any, first_day: date | None) -> int:
    # As on the command line, 2 is refused: it is likelier to mean days than seconds.
    if not isinstance(value, str | date) and (type(value) is not int or value):
        fault = "is a time of day" if isinstance(value, time) else "has no unit"
        raise InputError(
            f"{key}={shown(value)} {fault}. Write the time since the run's start in quotes, such "
            'as "90m", "14d" or "1d12h".'
        )
    with naming(key):
        return moment(value, first_day)


def _settings(key: str, values: Any, scenario: Scenario) -> Iterator[tuple[str, str]]:
    if not (isinstance(values, Mapping) and values):
        raise InputError(
            f"{key}={shown(values)} cannot be used. Name one or more parameters, as in "
            "set = {NAME = VALUE}."
        )
    # The order of a table's keys means nothing, so it must not reach the lineage.
    for name, value in sorted(values.items()):
        path = key_path(key, name)
        with naming(path):
            parameter = live_parameter(name, scenario)
        yield path, f"{name}={parameter.plain(parameter.checked(value, path))!r}"


def _call(key: str, event: Mapping[str, Any], given: dict[str, Any], scenario: Scenario) -> str:
    name, functions = event["do"], scenario._members("intervention")
    if not (isinstance(name, str) and name.isidentifier()):
        raise InputError(
            f"{key}.do={shown(name)} cannot be used. Give an intervention's name alone, and its "
            "arguments as further keys."
        )
    if name not in functions:
        if name in scenario.parameters:
            raise InputError(f"{key}.do={name!r} is a parameter. Write set = {{{name} = VALUE}}.")
        raise InputError(f"{key}.do: {unknown('intervention', name, functions)}")
    function = getattr(functions[name][0], name)
    if event.get("until") is not None and "until" not in inspect.signature(function).parameters:
        raise InputError(f"{key}.until: {name} happens once and cannot be undone. Delete `until`.")
    expected, listed = arguments(function), []
    for stray in (each for each in given if each not in expected):
        raise _stray(key, stray, (*expected, "at", "until"), scenario)
    for argument, parameter in expected.items():
        path = key_path(key, argument)
        if argument in given:
            value = parameter.plain(parameter.checked(given[argument], path))
            listed.append(f"{argument}={value!r}")
        elif parameter.default is inspect.Parameter.empty:
            raise InputError(f"{path} is missing: {name} needs a value for it.")
    return f"{name}({', '.join(listed)})"


def _stray(key: str, name: str, known: tuple[str, ...], scenario: Scenario) -> InputError:
    hint = f" {MISPLACED}" if name in scenario.parameters else ""
    return InputError(f"{key_path(key, name)}: {unknown('key', name, known)}{hint}")
