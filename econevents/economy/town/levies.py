"""Taxes and subsidies on consumption, beyond VAT."""

from typing import Annotated

from pydantic import Field

from econevents.economy.town.business import Checkout, Customer
from econevents.economy.town.government import Government
from econevents.economy.town.prices import Item
from econevents.economy.town.shops import Shops
from econevents.engine.declarations import flow, on, param
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World

Rates = dict[str, Annotated[float, Field(ge=0, le=1)]]


class Levies(Part):
    """Adds a tax or a subsidy to what customers pay, by item or by category."""

    needs = needs(Shops, Government)

    def _check_rates(self, world: World, rates: Rates) -> None:
        for goods in rates:
            world.part(Shops).check_goods(goods, "a tax or a subsidy")

    consumption_tax: Rates = param(
        {},
        "On top of menu prices, by item or category",
        live=True,
        check=_check_rates,
        label="Consumption tax rates",
        unit="share",
    )
    subsidy: Rates = param(
        {},
        "The share that the government pays, likewise",
        live=True,
        check=_check_rates,
        label="Subsidy rates",
        unit="share",
    )

    consumption_tax_yield = flow("consumption tax", doc="Consumption tax collected so far")
    subsidies = flow("subsidy", doc="Subsidies paid so far")

    @on(Checkout)
    def _add(self, world: World, sale: Checkout) -> None:
        if (self.consumption_tax or self.subsidy) and isinstance(sale.buyer, Customer):
            treasury, item = world.part(Shops).treasury, sale.offer.item
            tax, help_ = (
                round(sale.total * _rate(each, item))
                for each in (self.consumption_tax, self.subsidy)
            )
            sale.add_leg(sale.account, treasury, tax, "consumption tax")
            sale.add_leg(treasury, sale.account, help_, "subsidy")


def _rate(rates: Rates, item: Item) -> float:
    return rates.get(item.name, rates.get(item.category, 0.0))
