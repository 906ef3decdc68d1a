"""Checking the values that users give to parameters and interventions."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, get_args

import numpy as np
from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError

from econevents.engine.errors import InputError, ScenarioError
from econevents.engine.inputs import Input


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

    @property
    def input_type(self) -> "type[Input] | None":
        """The kind of file that it names, if it names one."""
        for option in (self.type, *get_args(self.type)):
            if inspect.isclass(option) and issubclass(option, Input):
                return option
        return None

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        try:
            checked: Any = Annotated[self.type, Field(**self.limits)]
            return TypeAdapter(checked, config=ConfigDict(allow_inf_nan=False))
        except PydanticUserError:
            raise ScenarioError(
                f"{self.owner}.{self.name} has the type {self.type}, which cannot be typed on a "
                "command line. Use numbers, text, Literal, None, or lists and dicts of those."
            ) from None

    def checked(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        options = (self.type, *get_args(self.type))
        try:
            if isinstance(value, bool) and bool not in options and {int, float} & set(options):
                problem = "input should be a number"
            elif type(value) is int and str in options and not {int, float} & set(options):
                return self._adapter.validate_python(str(value))
            else:
                return self._adapter.validate_python(value)
        except ValidationError as error:
            problem = "; or ".join(e["msg"][0].lower() + e["msg"][1:] for e in error.errors()[:3])
        hint = f" ({self.doc.rstrip('.')}.)" if self.doc else ""
        raise InputError(f"{self.name}={value!r} cannot be used: {problem}.{hint}")

    def plain(self, value: Any) -> Any:
        """The value as JSON holds it."""
        if self.input_type:
            return value.name if isinstance(value, Input) else value and str(value)
        return self._adapter.dump_python(self.checked(value), mode="json")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_adapter"}
