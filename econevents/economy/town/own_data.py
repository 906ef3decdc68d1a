"""The user's own businesses, households and prices, in place of the map's and the invented ones."""

import logging
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from econevents.economy.town import registers
from econevents.engine.declarations import derived, param, record
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.geography import Place, Streets
from econevents.tables import Rejected, Table

log = logging.getLogger("econevents")

T = TypeVar("T")


class OwnData(Part):
    """Takes your own register of businesses, survey of households and table of prices.

    Other parts read them in their builds. Without them, or without this part, businesses come
    from the map, and households and prices are invented.
    """

    needs = needs(Streets)

    businesses: Table | None = param(
        None, "A register to use instead of the mapped businesses", label="Register of businesses"
    )
    households: Table | None = param(
        None, "A survey from which to draw the residents", label="Survey of households"
    )
    prices: Table | None = param(
        None, "Menus for the categories that it names", label="Table of prices"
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

    @derived
    def _categories(self) -> dict[str, Any] | None:
        own = self.world.part(Streets).categories
        return tomllib.loads(own.data.decode("utf-8-sig")) if own else None

    def read_prices(self) -> list[registers.Price]:
        if self.prices is None:
            return []
        return self._accepted(self.prices, *registers.read_prices(self.prices, self._categories))

    def read_households(self) -> list[registers.Household]:
        if self.households is None:
            return []
        town = self.world.part(Streets).town
        return self._accepted(self.households, *registers.read_households(self.households, town))

    @derived
    def survey(self) -> list[registers.Household]:
        """The usable rows of `households`, for newcomers to be drawn from."""
        town = self.world.part(Streets).town
        return registers.read_households(self.households, town)[0] if self.households else []

    def read_businesses(self, categories: Collection[str]) -> list[registers.Listing]:
        if self.businesses is None:
            return []
        town = self.world.part(Streets).town
        rows = registers.read_businesses(self.businesses, town, categories, self._categories)
        listings = self._accepted(self.businesses, *rows)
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
            log.warning("%s", table.error(rejected, "They were skipped."))
        for row in rejected:
            self.rejected_rows.add(table.name, row.line, row.reason)
        return rows
