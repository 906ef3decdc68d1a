"""The user's own businesses, households and prices, in place of the map's and the invented ones."""

import logging
import tomllib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from econevents.economy.town import data_notes, registers
from econevents.engine.census import _TAKEN
from econevents.engine.columns import RecordColumns
from econevents.engine.declarations import derived, param, record
from econevents.engine.errors import InputError
from econevents.engine.needs import needs
from econevents.engine.state import Agent, Part
from econevents.engine.world import World
from econevents.geography import Place, Streets
from econevents.tables import Rejected, Rows, Table

log = logging.getLogger("econevents")

T = TypeVar("T")

_COLUMNS = {
    "businesses": "business_columns",
    "households": "household_columns",
    "prices": "price_columns",
}


class OwnData(Part):
    """Takes your own register of businesses, survey of households and table of prices.

    Other parts read them in their builds. Without them, or without this part, businesses come
    from the map, and households and prices are invented. A run says which columns it used and
    what it assumed for the rest, and keeps that in its table `data_notes`.
    """

    needs = needs(Streets)
    _added = ("business_columns", "household_columns", "price_columns", "business_types")

    businesses: Table | None = param(
        None, "A register to use instead of the mapped businesses", label="Register of businesses"
    )
    households: Table | None = param(
        None, "A survey from which to draw the residents", label="Survey of households"
    )
    prices: Table | None = param(
        None, "Menus for the categories that it names", label="Table of prices"
    )
    business_columns: dict[str, str | None] = param(
        {}, 'The register\'s own names for columns, such as {"staff": "n_emp"}'
    )
    household_columns: dict[str, str | None] = param(
        {}, 'The survey\'s own names for columns, such as {"income": "hh_inc_m"}'
    )
    price_columns: dict[str, str | None] = param(
        {}, 'The price table\'s own names for columns, such as {"price": "retail"}'
    )
    business_types: dict[str | int, str | None] = param(
        {}, 'The category of each of your own types of business, such as {"Teashop": "cafe"}'
    )
    skip_bad_rows: bool = param(False, "Warn of rows that cannot be used, instead of stopping")

    layout: int = param(
        0,
        "Above 0, shuffles the businesses among their premises",
        ge=0,
        label="Shuffle of premises",
    )

    places: list[Place] | None = None
    """The businesses, unless they are the map's as they stand."""
    staff: dict[int, int] = {}
    owners: dict[int, str] = {}
    """What the register says of them, by the id of the place."""

    rejected_rows = record(file=str, line=int, reason=str)
    data_notes: Any = RecordColumns({"subject": str, "note": str}, "notes", hashed=False)

    @derived
    def _categories(self) -> dict[str, Any] | None:
        own = self.world.part(Streets).categories
        return tomllib.loads(own.data.decode("utf-8-sig")) if own else None

    def build(self, world: World) -> None:
        for table, parameter in _COLUMNS.items():
            if getattr(self, parameter) and getattr(self, table) is None:
                raise InputError(f"{parameter} is set, but no table is: give --set {table}=FILE.")

    def note(self, subject: str, sentences: Iterable[str]) -> None:
        """Say what was read or assumed, and keep it for the report."""
        table = getattr(self, subject) if subject in _COLUMNS else None
        lines = [f"{subject} ({table.name}):" if table else f"{subject}:"]
        for sentence in sentences:
            self.data_notes.add(subject, sentence)
            lines.append(f"  {sentence}")
        data_notes.say_once("\n".join(lines))

    def _reader(self, table: str, kind: type[Agent] | None) -> registers.Reader:
        """`kind` is what the rows become, whose outcomes may have the names of further columns.

        Its `READS`, if it has that, are the further columns that its model uses.
        """

        def tell(rows: Rows[Any]) -> None:
            outcomes = self.world.scenario._members("outcome")
            taken = {n for n, (_, it) in outcomes.items() if kind and issubclass(kind, it.agents)}
            if table in registers.ATTRIBUTES:
                taken |= {*registers.ATTRIBUTES[table], *_TAKEN}
            renamed = {name: f"own_{name}" for name in rows.others if name in taken}
            has_zones = bool(self.world.part(Streets).zones)
            also = getattr(kind, "READS", ())
            self.note(
                table, data_notes.describe(table, rows, _COLUMNS[table], renamed, has_zones, also)
            )

        return registers.Reader(getattr(self, _COLUMNS[table]), _COLUMNS[table], tell)

    def read_prices(self) -> list[registers.Price]:
        if self.prices is None:
            return []
        reader = self._reader("prices", None)
        rows = registers.read_prices(self.prices, self._categories, self.business_types, reader)
        return self._accepted(self.prices, *rows)

    def read_households(self, kind: type[Agent] | None = None) -> list[registers.Household]:
        if self.households is None:
            return []
        rows = self._read_survey(self.households, self._reader("households", kind))
        return self._accepted(self.households, *rows)

    @derived
    def survey(self) -> list[registers.Household]:
        """The usable rows of `households`, for newcomers to be drawn from."""
        if self.households is None:
            return []
        return self._read_survey(self.households, registers.Reader(self.household_columns))[0]

    def _read_survey(
        self, table: Table, reader: registers.Reader
    ) -> tuple[list[registers.Household], list[Rejected]]:
        streets = self.world.part(Streets)
        homes_in = streets.homes_in if streets.zones else None
        return registers.read_households(table, streets.town, reader, homes_in)

    def read_businesses(
        self, categories: Collection[str], kind: type[Agent] | None = None
    ) -> list[registers.Listing]:
        if self.businesses is None:
            return []
        town, reader = self.world.part(Streets).town, self._reader("businesses", kind)
        rows = registers.read_businesses(
            self.businesses, town, categories, self._categories, self.business_types, reader
        )
        listings = self._accepted(self.businesses, *rows)
        if not listings:
            raise InputError(f"business_types leaves out every row of {self.businesses.name}.")
        self.places = sorted((row.place for row in listings), key=lambda place: place.id)
        self.staff = {row.place.id: row.staff for row in listings if row.staff is not None}
        self.owners = {row.place.id: row.owner for row in listings if row.owner is not None}
        self._check_owners(self.businesses, listings)
        return listings

    def shuffle_places(self) -> None:
        if self.layout:
            places = self.places or self.world.part(Streets).town.places
            premises = self.random(f"layout {self.layout}").sample(places, len(places))
            self.places = [
                replace(place, node=other.node, lon=other.lon, lat=other.lat)
                for place, other in zip(places, premises, strict=True)
            ]

    def _check_owners(self, table: Table, listings: list[registers.Listing]) -> None:
        known = {None, "resident", "outside", *(row.id for row in self.survey)}
        for row in listings:
            if row.owner not in known:
                reason = (
                    f"The owner of {row.place.name!r} is {row.owner!r}, which is no `id` in a "
                    "table of households. Give one with --set households=FILE, or write resident "
                    "or outside."
                )
                raise table.error([Rejected(row.line, reason, "owner")])

    def _accepted(self, table: Table, rows: list[T], rejected: Sequence[Rejected]) -> list[T]:
        if rejected and not (self.skip_bad_rows and rows):
            raise registers.rejection_error(table, rejected)
        if rejected:
            log.warning("%s", registers.rejection_error(table, rejected, "They were skipped."))
        for row in rejected:
            self.rejected_rows.add(table.name, row.line, row.reason)
        return rows
