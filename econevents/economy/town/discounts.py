"""Sales: a share off some prices, for a while."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from econevents.economy.town.business import Business, Offer
from econevents.economy.town.shops import Shops
from econevents.engine.declarations import intervention, replaces
from econevents.engine.errors import unknown
from econevents.engine.state import Part
from econevents.engine.world import World


@dataclass(eq=False, slots=True)
class Discount:
    share: float
    business: str | None
    on: str | None


class Discounts(Part):
    """Offers the intervention `discount`, by which sellers take a share off for a while."""

    running: list[Discount] = []

    def _check(
        self, world: World, business: str | None = None, on: str | None = None, **_: object
    ) -> None:
        names = {name for each in world.agents(Business) for name in (each.id, each.name)}
        if business is not None and business not in names:
            raise unknown("business", business, names)
        world.part(Shops).check_goods(on, "discount")

    @intervention(check=_check)
    def discount(
        self,
        world: World,
        share: Annotated[float, Field(ge=0, lt=1), "share"],
        business: str | None = None,
        on: str | None = None,
        until: int | None = None,
    ) -> None:
        """Sellers take a share off: at one business or all, and on an item, a category or all."""
        self.running.append(discount := Discount(share, business, on))
        world.part(Shops).post_prices()
        if until is not None:
            world.schedule(self._end, discount, at=until)

    def _end(self, world: World, discount: Discount) -> None:
        self.running.remove(discount)
        world.part(Shops).post_prices()

    @replaces(Shops.sticker_price)
    def _reduced(
        self, usual: Callable[[Business, Offer], int], seller: Business, offer: Offer
    ) -> int:
        """Of several discounts, the deepest counts."""
        shares = [
            each.share
            for each in self.running
            if each.business in (None, seller.id, seller.name) and offer.item.is_among(each.on)
        ]
        return max(1, round(usual(seller, offer) * (1 - max(shares, default=0))))
