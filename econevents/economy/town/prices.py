"""The town's currency, what is sold in it, and what a day's work usually earns."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from statistics import mean
from typing import Any

from econevents.economy.town.own_data import OwnData
from econevents.economy.town.registers import Price
from econevents.engine.declarations import param
from econevents.engine.errors import InputError
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.geography import Streets

SHIFT_HOURS = 8
# A worker at full stretch serves sales whose margin is this many times a shift's usual pay.
PRODUCTIVITY = 2.5
LISTED_VAT = 0.13
LARGEST = 1e12
"""Bounds the parameters that are money, or multiply it, well short of what floats can hold."""


@dataclass(frozen=True, slots=True)
class Item:
    """Something on the price list. Money is in minor units, and `price` includes VAT."""

    name: str
    category: str
    price: int
    cost: int
    meals: int
    labour: float
    """The share of one worker's day that it takes to sell one."""

    def is_among(self, goods: str | None) -> bool:
        """Whether `goods` is its name, its category, or None for everything."""
        return goods in (None, self.name, self.category)


class PriceList(Part):
    """Sets the currency, an hour's usual pay, and what each category of business sells.

    The bundled lists, in EUR and NPR, are invented. For another currency, give a `wage`, and
    the EUR list is scaled to it.
    """

    currency: str | None = param(None, "Such as NPR. By default the map's, or else EUR")
    wage: float | None = param(
        None,
        "An hour's usual pay. By default the price list's",
        gt=0,
        le=LARGEST,
        label="Usual hourly wage",
        unit="money",
        source="assumed",
    )

    items: dict[str, list[Item]] = {}
    shift_pay: int = 0
    usual_tourist_budget: int = 0

    def build(self, world: World) -> None:
        streets, data = world.find_part(Streets), world.find_part(OwnData)
        world.currency = (self.currency or (streets and streets.town.currency) or "EUR").upper()
        if world.currency not in _lists() and self.wage is None:
            raise InputError(
                f"There is no price list in {world.currency}, only in {' and '.join(_lists())}. "
                "Give an hour's usual pay with --set wage=…, and the EUR list is scaled to it."
            )
        listed = _lists().get(world.currency, _lists()["EUR"])
        wage = self.wage or listed["wage"]
        if data and (data.households or data.prices):
            data.note(
                "currency", self._assumptions(streets.town.currency if streets else None, wage)
            )
        scale = 1 if world.currency in _lists() else wage / listed["wage"]
        self.shift_pay = max(1, world.money(wage * SHIFT_HOURS))
        self.usual_tourist_budget = world.money(listed["tourist_budget"] * scale)
        self.items = {
            category: [
                self._item(name, category, price * scale, cost * scale, *meals)
                for name, price, cost, *meals in rows
            ]
            for category, rows in listed.items()
            if isinstance(rows, list)
        }
        own: dict[str, list[Item]] = {}
        for row in data.read_prices() if data else ():
            own.setdefault(row.category, []).append(self._own_item(row))
        self.items |= own
        if not any(item.meals for item in self.items["grocery"]):
            raise InputError("No grocery in the table of prices makes a meal. Fill in `meals`.")

    def _assumptions(self, maps: str | None, wage: float) -> list[str]:
        currency = self.world.currency
        said = f"All money in your tables is read as {currency}"
        if not self.currency:
            why = "the map's currency" if maps else "since the map names no currency"
            said += f", {why}. If it is another, say which: --set currency=CODE"
        notes = [f"{said}."]
        if self.wage is None:
            notes.append(f"An hour's usual pay is taken to be {wage:g} {currency}: --set wage=….")
        return notes

    def _own_item(self, row: Price) -> Item:
        """What a row leaves blank is taken from the bundled list's items of that category."""
        like = self.items.get(row.category, self.items["shop"])
        cost = row.price * mean(i.cost / i.price for i in like) if row.cost is None else row.cost
        meals = row.meals
        if meals is None and row.category == "grocery":
            meals = max(1, round(self.world.money(row.price) / mean(item.price for item in like)))
        return self._item(row.item, row.category, row.price, cost, meals or 0)

    def _item(self, name: str, category: str, price: float, cost: float, meals: int = 0) -> Item:
        gross, wholesale = max(1, self.world.money(price)), self.world.money(cost)
        margin = max(gross / (1 + LISTED_VAT) - wholesale, 0.02 * gross)
        labour = margin / (PRODUCTIVITY * self.shift_pay)
        return Item(name, category, gross, wholesale, meals, labour)


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads((files("econevents_geodata") / "prices.toml").read_text(encoding="utf-8"))
