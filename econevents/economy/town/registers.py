"""A town's own businesses, households and prices, read from the user's tables."""

import json
import re
import shlex
import unicodedata
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from hashlib import sha256
from math import acos, cos, radians, sin
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import AfterValidator, AliasChoices, BaseModel, Field

from econevents.engine.errors import InputError, unknown
from econevents.geography.categories import Category, load_categories
from econevents.geography.hours import weekly_hours
from econevents.geography.maps import Map, Place
from econevents.tables import Extra, Rejected, Row, Rows, Table, ascii_digits, snake_case
from econevents.tables.columns import ColumnError, Titles
from econevents.tables.rows import RowError

R = TypeVar("R")
T = TypeVar("T")
OwnCategories = str | Path | Mapping[str, Any] | None
Types = Mapping[str | int, str | None]
"""The category of each of the user's types of business, or None or "" to leave a type out."""

FARTHEST_M = 500
_EARTH_RADIUS_KM = 6371
USUAL_HOURS = "09:00-19:00"
# Beside these, each value of a category's OpenStreetMap tags is another word for it.
_SYNONYMS = {
    "lodging": ["accommodation", "homestay", "inn", "lodge"],
    "cafe": ["coffee shop", "tea shop"],
    "grocery": ["convenience store", "groceries", "grocery store"],
    "shop": ["retail", "store"],
}


# What a resident or a business says of itself. A further column of such a name gives way.
ATTRIBUTES = {
    "households": {"household", "lon", "lat", "size", "income", "wealth", "owns_business", "ward"},
    "businesses": {"name", "category", "lon", "lat", "is_open", "owner"},
}
_MOST_TYPES = 100


@dataclass(frozen=True)
class Reader:
    """How to read a table: the user's headers, the parameter that gives them, and whom to tell."""

    columns: Titles | None = None
    parameter: str = ""
    tell: Callable[[Rows[Any]], None] | None = None


_AS_IT_IS = Reader()


@dataclass(frozen=True)
class Listing:
    """`staff` excludes the owner, who is a household's id, "resident" or "outside"."""

    place: Place
    staff: int | None
    owner: str | None
    extra: Extra
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Household:
    """A row of a survey. What it leaves out is None, and is drawn at random."""

    id: str | None
    """As the survey has it."""
    size: int
    """How many people it feeds."""
    income: float | None
    """A month's, in the main unit."""
    wealth: float | None
    """Savings less debt, in the main unit."""
    weight: float
    """How many households it stands for."""
    home: int | None
    """The map's home nearest to its position."""
    ward: str | None
    extra: Extra
    """Its further columns."""


@dataclass(frozen=True)
class Price:
    """In the currency's main unit. `price` includes VAT, and `cost` is wholesale."""

    category: str
    item: str
    price: float
    cost: float | None
    meals: int | None


def _called(*names: str, **limits: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **limits)


def _code(text: str) -> str:
    # pandas writes 3 as 3.0 in a column that has blanks.
    return re.sub(r"^(\d+)[.,]00?$", r"\1", ascii_digits(text))


_Code = Annotated[str, AfterValidator(_code)]
_SUM = 10**15  # the largest, which an account can still hold in minor units
_CATEGORY = _called("category", "type", "business type")
# A latitude over 90 passes here, so that it can be reported as swapped.
_LATITUDE = _called("latitude", "lat", "y", ge=-180, le=180)
_LONGITUDE = _called("longitude", "lon", "lng", "long", "x", ge=-180, le=180)


class BusinessRow(BaseModel):
    name: Annotated[str, _called("name", "business", "business name")]
    category: Annotated[str, _CATEGORY]
    latitude: Annotated[float, _LATITUDE]
    longitude: Annotated[float, _LONGITUDE]
    staff: Annotated[int | None, _called("staff", "employees", ge=0)] = None
    owner: Annotated[_Code | None, _called("owner", "owner id")] = None
    opening_hours: Annotated[str | None, _called("opening_hours", "hours")] = None


class HouseholdRow(BaseModel):
    one_of: ClassVar = ("size", "income", "wealth")

    id: Annotated[_Code | None, _called("id", "household id", "hhid")] = None
    size: Annotated[int, _called("size", "household size", "hhsize", "members", ge=1, le=100)] = 1
    income: Annotated[float | None, _called("income", "monthly income", ge=0, le=_SUM)] = None
    wealth: Annotated[float | None, _called("wealth", "savings", ge=-_SUM, le=_SUM)] = None
    weight: Annotated[float, _called("weight", "sampling weight", "survey weight", gt=0)] = 1.0
    latitude: Annotated[float | None, _LATITUDE] = None
    longitude: Annotated[float | None, _LONGITUDE] = None
    ward: Annotated[_Code | None, _called("ward", "ward no", "ward number")] = None


class PriceRow(BaseModel):
    category: Annotated[str, _CATEGORY]
    item: Annotated[str, _called("item", "item name", "product", "name")]
    price: Annotated[float, _called("price", "retail price", gt=0, le=_SUM)]
    cost: Annotated[
        float | None, _called("cost", "wholesale", "wholesale price", ge=0, le=_SUM)
    ] = None
    meals: Annotated[int | None, Field(ge=0)] = None


def read_businesses(
    table: Table,
    town: Map,
    categories: Collection[str],
    own: OwnCategories = None,
    types: Types | None = None,
    reader: Reader = _AS_IT_IS,
) -> tuple[list[Listing], list[Rejected]]:
    """`own` is the user's mapping of tags to categories, for its hours and other words."""
    defined = load_categories(own)
    words = _category_words(categories, defined)
    usual_hours = {category.name: category.hours for category in defined}
    meant = _meanings(types)
    for word, target in (types or {}).items():
        if target and _word(target) not in words:
            raise InputError(f"business_types[{word!r}]: {unknown('category', target, categories)}")

    def listing(row: Row[BusinessRow]) -> tuple[Hashable, Listing] | None:
        given, lon, lat = row.value, round(row.value.longitude, 7), round(row.value.latitude, 7)
        if not (word := meant.get(_word(given.category), given.category)):
            return None
        if (category := words.get(_word(word))) is None:
            reason = unknown("category", given.category.casefold(), categories)
            raise RowError(reason, "category", given.category)
        text = given.opening_hours or usual_hours.get(category, USUAL_HOURS)
        if not (hours := weekly_hours(text)):
            fault = "cannot be read" if hours is None else "is never open in a typical week"
            raise RowError(
                f"opening_hours {text!r} {fault}. Write it as OpenStreetMap does, such as "
                "'Mo-Fr 09:00-17:00; Sa 10:00-14:00', or leave it blank.",
                "opening_hours",
            )
        digest = sha256(f"{given.name.casefold()}|{category}|{lon:.7f}|{lat:.7f}".encode()).digest()
        # No mapped place has an id that ends in 9.
        place_id = int.from_bytes(digest[:6]) * 10 + 9
        place = Place(place_id, given.name, category, _snap(town, lon, lat), lon, lat, hours)
        owner = given.owner
        if owner and owner.casefold() in ("resident", "outside"):
            owner = owner.casefold()
        extra = _renamed(row.extra, ATTRIBUTES["businesses"])
        return place_id, Listing(place, given.staff, owner, extra, row.line)

    return _read(table, reader, BusinessRow, listing, "name, category and position")


def read_households(
    table: Table,
    town: Map,
    reader: Reader = _AS_IT_IS,
    homes_in: Callable[[str], object] | None = None,
) -> tuple[list[Household], list[Rejected]]:
    """`homes_in`, if wards place households, raises InputError for a ward that can take none."""
    from scipy.spatial import KDTree

    # A building's homes share a point. Take the first, so that no tie is left to the tree.
    metres = np.column_stack(town.project(town.home_lon, town.home_lat))
    points, homes = np.unique(metres, axis=0, return_index=True)
    tree = KDTree(points)
    wards: dict[str, str] = {}
    check_ward = homes_in and cache(homes_in)

    def household(row: Row[HouseholdRow]) -> tuple[Hashable, Household]:
        given, home = row.value, None
        if given.longitude is not None and given.latitude is not None:
            _snap(town, given.longitude, given.latitude)
            home = int(homes[tree.query(town.project(given.longitude, given.latitude))[1]])
        elif given.longitude is not None or given.latitude is not None:
            raise RowError(
                "It has only one of latitude and longitude. Give both, or neither.",
                "latitude" if given.latitude is None else "longitude",
            )
        ward = given.ward and wards.setdefault(given.ward.casefold(), given.ward)
        if ward and home is None and check_ward:
            try:
                check_ward(ward)
            except InputError as error:
                raise RowError(error, "ward") from None
        extra = _renamed(row.extra, ATTRIBUTES["households"]) | ({"ward": ward} if ward else {})
        return given.id or row.line, Household(
            given.id, given.size, given.income, given.wealth, given.weight, home, ward, extra
        )

    return _read(table, reader, HouseholdRow, household, "id")


def read_prices(
    table: Table, own: OwnCategories = None, types: Types | None = None, reader: Reader = _AS_IT_IS
) -> tuple[list[Price], list[Rejected]]:
    defined = load_categories(own)
    names = [category.name for category in defined]
    words = _category_words(names, defined)
    meant = _meanings(types)

    def price(row: Row[PriceRow]) -> tuple[Hashable, Price] | None:
        given = row.value
        if not (word := meant.get(_word(given.category), given.category)):
            return None
        category = words.get(_word(word), snake_case(word))
        # A category may be new, but one that is a letter away from an old one is a slip.
        if category not in names and get_close_matches(category, names, cutoff=0.9):
            raise RowError(unknown("category", category, names), "category", given.category)
        listed = Price(category, given.item, given.price, given.cost, given.meals)
        return (category, given.item.casefold()), listed

    return _read(table, reader, PriceRow, price, "category and item")


def rejection_error(
    table: Table,
    rejected: Sequence[Rejected],
    fix: str = "Correct what is listed, or skip it with --set skip_bad_rows=true.",
) -> InputError:
    """It ends with a mapping to fill in, if some types of business are not known."""
    error = table.error(rejected, fix)
    types = {_word(row.value): row.value for row in rejected if row.value}
    if not types:
        return error
    blank = dict.fromkeys(list(types.values())[:_MOST_TYPES], "CATEGORY")
    setting = shlex.quote(f"business_types={json.dumps(blank, ensure_ascii=False)}")
    return InputError(
        f'{error}\nSay which category each type is, or write "" to leave it out: --set {setting}'
    )


def _read(
    table: Table,
    reader: Reader,
    model: type[R],
    convert: Callable[[Row[R]], tuple[Hashable, T] | None],
    identity: str,
) -> tuple[list[T], list[Rejected]]:
    """`convert` gives what no two rows may share and the result, or None. It rejects by raising.

    The reasons are in the digest of a run that skips bad rows, so their wording is fixed.
    """
    try:
        rows = table.read(model, reader.columns)
    except ColumnError as error:
        if not reader.parameter:
            raise
        example = next(iter(getattr(model, "one_of", ())), "category")
        raise InputError(
            f"{error}\nTo leave the file as it is, say which of its columns is which: "
            f"""--set '{reader.parameter}={{"{example}": "YOUR_COLUMN"}}', with "" for none."""
        ) from None
    if reader.tell:
        reader.tell(rows)
    results, rejected = [], list(rows.rejected)
    lines: dict[Hashable, int] = {}
    for row in rows.accepted:
        try:
            converted = convert(row)
        except InputError as error:
            fault = error if isinstance(error, RowError) else RowError(error)
            rejected.append(Rejected(row.line, str(fault), fault.column, fault.value))
            continue
        if converted is None:
            continue
        key, result = converted
        if (first := lines.setdefault(key, row.line)) == row.line:
            results.append(result)
        else:
            reason = f"It is a duplicate, with the {identity} of {table._place(first)}."
            rejected.append(Rejected(row.line, reason))
    return results, sorted(rejected)


def _renamed(extra: Extra, taken: Collection[str]) -> Extra:
    return {f"own_{name}" if name in taken else name: value for name, value in extra.items()}


def _meanings(types: Types | None) -> dict[str, str | None]:
    return {_word(str(word)): category for word, category in (types or {}).items()}


def _word(text: str) -> str:
    """A category's name without its case, gaps and accents."""
    return re.sub("[_\u0300-\u036f]", "", unicodedata.normalize("NFD", snake_case(text)))


def _category_words(names: Collection[str], defined: list[Category]) -> dict[str, str]:
    """The category that each word stands for. A category's own name beats any synonym."""
    pairs = [(word, name) for name, words in _SYNONYMS.items() for word in words]
    for category in reversed(defined):
        pairs += [(word, category.name) for words in category.tags.values() for word in words]
    # As a tag, "food" is a shop that sells it. In a register it is as likely a restaurant.
    pairs = [(word, name) for word, name in pairs if name in names and word not in ("*", "food")]
    pairs += [(name, name) for name in names]
    return {_word(word) + plural: name for plural in ("s", "") for word, name in pairs}


def _snap(town: Map, lon: float, lat: float) -> int:
    (node,), (distance_m,) = town.snap(lon, lat)
    if distance_m <= FARTHEST_M:
        return int(node)
    where = f"latitude {lat}, longitude {lon}"
    if lon == lat == 0:
        raise RowError(
            "latitude and longitude are 0, 0, as when a position was never found.", "latitude"
        )
    if town.snap(lat, lon)[1][0] <= FARTHEST_M:
        raise RowError(
            f"{where} seem swapped: the other way round, they are on the map.", "latitude"
        )
    # The map's own metres hold only near it.
    here, there, apart = radians(lat), radians(town.lat[node]), radians(lon - town.lon[node])
    km = _EARTH_RADIUS_KM * acos(sin(here) * sin(there) + cos(here) * cos(there) * cos(apart))
    raise RowError(
        f"{where} is {km:,.1f} km from the nearest street of {town.name!r}, and the limit is "
        f"{FARTHEST_M} m. Correct the position, or use a map that covers it.",
        "latitude",
    )
