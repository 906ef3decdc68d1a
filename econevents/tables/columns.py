"""The columns that a row model asks for."""

import dataclasses
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, Generic, TypeVar, get_args, get_type_hints

from pydantic import AliasChoices, BaseModel, TypeAdapter
from pydantic.fields import FieldInfo

from econevents.engine.errors import InputError, ScenarioError, unknown

T = TypeVar("T")
Titles = Mapping[str, str | None]
"""The user's header for each column, or None or "" for one that the table does not have."""

# Any other remark, such as "(annual)" or "(thousands)", may change what the numbers mean.
_CURRENCY = re.compile(r"\s*[(\[](?:[A-Z]{3}|[$€£¥₹]|Rs\.?)[)\]]$")


class ColumnError(InputError):
    """A fault that the user can mend by saying which column is which."""


def snake_case(text: str) -> str:
    return re.sub(r"[\s_.\-]+", "_", unicodedata.normalize("NFKC", text).casefold()).strip("_")


def key(text: str) -> str:
    """What is left of a name once letter case and the gaps between words are ignored."""
    return snake_case(text).replace("_", "")


def title_key(title: str) -> str:
    return key(_CURRENCY.sub("", title))


@dataclass(frozen=True)
class Column:
    name: str
    aliases: list[str]
    """Its headers, of which pydantic is given the first."""
    required: bool
    nullable: bool
    is_number: bool
    is_text: bool
    is_time: bool
    most: float


class Schema(Generic[T]):
    """A row model's columns. A class variable `one_of` lists columns of which one is needed."""

    def __init__(self, model: type[T], titles: Titles | None = None) -> None:
        self.columns = [_column(name, field) for name, field in _fields(model).items()]
        self.adapter = TypeAdapter(model)
        self.one_of: tuple[str, ...] = getattr(model, "one_of", ())
        self.titles = dict(titles or {})
        by_name = {column.name: column for column in self.columns}
        for name in sorted(self.titles.keys() - by_name.keys()):
            raise ColumnError(
                f"{unknown('column to map,', name, by_name)} Your own name comes second."
            )
        usual = [column for column in self.columns if column.name not in self.titles]
        self.by_key = {key(alias): column for column in usual for alias in column.aliases}
        self.by_key |= {key(column.name): column for column in usual}
        own: dict[str, Column] = {}
        for name, title in self.titles.items():
            if title and (first := own.setdefault(title_key(title), by_name[name])).name != name:
                raise ColumnError(f"The column {title!r} cannot be both {first.name} and {name}.")
        self.by_key |= own


def _fields(model: Any) -> dict[str, FieldInfo]:
    if isinstance(model, type) and issubclass(model, BaseModel):
        return model.model_fields
    if isinstance(model, type) and dataclasses.is_dataclass(model):
        hints = get_type_hints(model, include_extras=True)
        return {
            field.name: FieldInfo.from_annotated_attribute(hints[field.name], field)
            for field in dataclasses.fields(model)
            if field.init
        }
    raise ScenarioError(
        f"{model!r} cannot describe a row. Give a dataclass or a pydantic model, uncalled, with a "
        "field for each column."
    )


def _column(name: str, field: FieldInfo) -> Column:
    alias = field.validation_alias
    choices = alias.choices if isinstance(alias, AliasChoices) else [alias]
    parts = list(_parts(field))
    kinds = tuple(part if isinstance(part, type) else type(part) for part in parts)
    limits = [getattr(part, bound, None) for part in parts for bound in ("le", "lt")]
    is_text = any(issubclass(kind, str) for kind in kinds)
    return Column(
        name,
        aliases=[choice for choice in choices if isinstance(choice, str)] or [name],
        required=field.is_required(),
        nullable=type(None) in kinds,
        is_number=not is_text and not {int, float, Decimal}.isdisjoint(kinds),
        is_text=is_text,
        is_time=any(issubclass(kind, date | time | timedelta) for kind in kinds),
        most=min((limit for limit in limits if isinstance(limit, int | float)), default=math.inf),
    )


def _parts(annotation: Any) -> Iterator[Any]:
    """The types, literal values and constraints in an annotation, however they are nested."""
    if isinstance(annotation, FieldInfo):
        inner = [part for part in (annotation.annotation, *annotation.metadata) if part is not None]
    elif not (inner := list(get_args(annotation))):
        yield annotation
    for part in inner:
        yield from _parts(part)
