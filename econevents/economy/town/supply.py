"""Supply cuts: wholesalers ration their deliveries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from econevents.economy.town.business import Business, Offer
from econevents.economy.town.shops import Shops
from econevents.engine.declarations import intervention, replaces
from econevents.engine.state import Part
from econevents.engine.world import World


@dataclass(eq=False, slots=True)
class Cut:
    share: float
    on: str | None
    owed: dict[tuple[Business, str], float]
    """Fractions of a piece, to withhold from each business's next order."""


class SupplyCuts(Part):
    """Offers the intervention `cut_supply`, by which wholesalers ration their deliveries."""

    cuts: list[Cut] = []

    def _check(self, world: World, on: str | None = None, **_: object) -> None:
        world.part(Shops).check_goods(on, "cut_supply")

    @intervention(check=_check)
    def cut_supply(
        self,
        world: World,
        share: Annotated[float, Field(ge=0, le=1), "share"],
        on: str | None = None,
        until: int | None = None,
    ) -> None:
        """Suppliers withhold this share of every order for an item, a category or anything."""
        self.cuts.append(cut := Cut(share, on, {}))
        if until is not None:
            world.schedule(self._end, cut, at=until)

    def _end(self, world: World, cut: Cut) -> None:
        self.cuts.remove(cut)

    @replaces(Shops.deliverable)
    def _ration(
        self, usual: Callable[..., int], business: Business, offer: Offer, wanted: int
    ) -> int:
        quantity, key = usual(business, offer, wanted), (business, offer.item.name)
        for cut in self.cuts:
            if offer.item.is_among(cut.on):
                withheld, cut.owed[key] = divmod(cut.owed.get(key, 0) + cut.share * quantity, 1)
                quantity -= int(withheld)
        return quantity
