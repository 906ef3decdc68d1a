"""Checking the values that users give to parameters and interventions."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from datetime import date, time
from functools import cached_property
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import numpy as np
from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
)

from econevents.engine.errors import InputError, ScenarioError, unknown
from econevents.engine.inputs import Input

_MOST_SHOWN = 200


def is_changeable(value: object) -> bool:
    """Whether code could change a parameter's value in place, so that branches need copies."""
    is_record = is_dataclass(value) or isinstance(value, BaseModel)
    return isinstance(value, list | dict | set) or (is_record and not isinstance(value, Input))


@dataclass(frozen=True)
class Parameter:
    """A named value with a type and limits: a part's parameter, or an intervention's argument."""

    name: str
    owner: str
    type: Any
    default: Any
    doc: str
    live: bool
    limits: Mapping[str, Any]
    label: str = ""
    unit: str = ""
    source: str = ""
    plausible: tuple[float, float] | None = None

    @property
    def input_type(self) -> "type[Input] | None":
        """The kind of file that it names, if it names one."""
        for option in (self.type, *get_args(self.type)):
            if inspect.isclass(option) and issubclass(option, Input):
                return option
        return None

    @property
    def number_type(self) -> "type[float] | None":
        """`int` or `float`, if it is a number, perhaps an optional one."""
        is_union = get_origin(self.type) in (Union, UnionType)
        options = get_args(self.type) if is_union else (self.type,)
        options = tuple(get_args(o)[0] if get_origin(o) is Annotated else o for o in options)
        return float if float in options else int if int in options else None

    @property
    def is_collection(self) -> bool:
        options = (self.type, *get_args(self.type))
        return any((get_origin(o) or o) in (list, tuple, set, dict, Sequence) for o in options)

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        try:
            checked: Any = Annotated[self.type, Field(**self.limits)]
            # Pydantic takes no configuration for a model or a dataclass, but does for a list.
            config = ConfigDict(allow_inf_nan=False, extra="forbid")
            return TypeAdapter(list[checked], config=config)
        except PydanticUserError:
            raise ScenarioError(
                f"{self.owner}.{self.name} has the type {self.type}, which cannot be typed on a "
                "command line. Use numbers, text, Literal, None, or lists, dicts, dataclasses and "
                "pydantic models of those."
            ) from None

    def checked(self, value: Any, key: str | None = None) -> Any:
        """The value in its declared type. Errors call it `key`, by default its name."""
        key = key or self.name
        if isinstance(value, np.generic):
            value = value.item()
        options = (self.type, *get_args(self.type))
        is_text = type(value) is int and str in options and not {int, float} & set(options)
        try:
            (result,) = self._adapter.validate_python([str(value) if is_text else value])
        except ValidationError as error:
            problem = _problems(key, value, error.errors())
        else:
            if not (problem := next(_slips(key, value, result), "")):
                return result
        raise InputError(problem + (f" ({self.doc.rstrip('.')}.)" if self.doc else ""))

    def plain(self, value: Any) -> Any:
        """The value as JSON holds it."""
        if self.input_type:
            return value.name if isinstance(value, Input) else None if value is None else str(value)
        checked = [self.checked(value)]
        return self._adapter.dump_python(checked, mode="json", by_alias=True, round_trip=True)[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_adapter"}


def key_path(parent: str, step: object) -> str:
    """The key of an entry, as in `events[3].amount`. Positions count from 0."""
    if isinstance(step, str) and step.isidentifier():
        return f"{parent}.{step}" if parent else step
    return f"{parent}[{step!r}]"


def shown(value: Any) -> str:
    """A value as a message quotes it."""
    text = value.isoformat() if isinstance(value, date | time) else repr(value)
    return text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}…"


def _problems(key: str, value: Any, errors: Sequence[Mapping[str, Any]]) -> str:
    located = [(*_locate(key, value, error), error) for error in errors]
    # That a list is not None, say, is no news beside what is wrong inside it.
    holders = {holder for _, _, above, _ in located for holder in above}
    rules: dict[str, list[str]] = {}
    for path, found, _, error in located:
        if path in holders:
            continue
        rule = error["msg"][:1].lower() + error["msg"][1:]
        if error["type"].startswith("missing"):
            rules.setdefault(f"{path} is missing", ["give it a value"])
            continue
        if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            rule = "there is no such key, so correct or delete it"
        elif isinstance(found, bool) and error["type"].startswith(("greater_", "less_")):
            rule = "input should be a number"
        elif error["type"].startswith("date_"):
            rule = "write a date as year-month-day, such as 2020-03-24"
        elif error["type"] == "string_type" and isinstance(found, date | time):
            rule = 'it is a date or a time of day. Write text in quotes, and a duration as "90m"'
        rules.setdefault(f"{path}={shown(found)} cannot be used", []).append(rule)
    return " ".join(f"{what}: {'; or '.join(why[:3])}." for what, why in list(rules.items())[:3])


def _locate(key: str, value: Any, error: Mapping[str, Any]) -> tuple[str, Any, list[str]]:
    """The key and value at fault, and the keys above. Pydantic's path names union members too."""
    above, steps = [], error["loc"][1:]
    for position, step in enumerate(steps, 1):
        in_list = isinstance(value, list | tuple) and isinstance(step, int) and step < len(value)
        if in_list or (isinstance(value, Mapping) and step in value):
            value = value[step]
        elif position < len(steps) or not error["type"].startswith("missing"):
            continue
        above.append(key)
        key = key_path(key, step)
    return key, value, above


def _slips(key: str, given: Any, result: Any) -> Iterator[str]:
    """What pydantic lets pass: `true` for a number, and a key that a model does not have."""
    if isinstance(given, bool) and type(result) in (int, float):
        yield f"{key}={given} cannot be used: input should be a number."
    elif isinstance(given, list | tuple) and isinstance(result, list | tuple):
        for index, pair in enumerate(zip(given, result, strict=False)):
            yield from _slips(key_path(key, index), *pair)
    elif isinstance(given, Mapping):
        entries = _entries(result)
        is_closed = isinstance(result, BaseModel) and "extra" not in result.model_config
        for name, value in given.items():
            if name in entries:
                yield from _slips(key_path(key, name), value, entries[name])
            elif is_closed and not result.__pydantic_root_model__:
                yield f"{key_path(key, name)}: {unknown('key', str(name), entries)}"


def _entries(result: Any) -> Mapping[Any, Any]:
    """What a checked value holds, under the keys by which it can be given."""
    if is_dataclass(result):
        return {name: getattr(result, name, None) for name in result.__dataclass_fields__}
    if not isinstance(result, BaseModel):
        return result if isinstance(result, Mapping) else {}
    entries = {}
    for name, field in type(result).model_fields.items():
        alias = field.validation_alias
        for choice in (name, *(alias.choices if isinstance(alias, AliasChoices) else [alias])):
            if isinstance(choice, str):
                entries[choice] = getattr(result, name)
    return entries
