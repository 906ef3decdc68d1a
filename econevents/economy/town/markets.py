"""The open businesses of one category as arrays, so that choosing among hundreds is quick."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from econevents.economy.town.business import Business
from econevents.engine.luck import Random, keys_of
from econevents.engine.times import WEEK
from econevents.geography.access import Access

_SLOT = 1800
# Keeps the pull of the shop next door finite.
_DOORSTEP_M = 150


class Market:
    """A cache: everything here follows from the businesses, the streets and two exponents.

    A business draws customers in proportion to appeal / price^a / (distance + 150 m)^b, as in
    Huff's model, while it is open and not sold out.
    """

    def __init__(
        self, businesses: Sequence[Business], access: Access, price_power: float, decay: float
    ) -> None:
        self.businesses = businesses
        self._price_power = price_power
        self._index = {business: index for index, business in enumerate(businesses)}
        self._keys = keys_of(businesses)
        self.nearness = _nearness(access, tuple(business.node for business in businesses), decay)
        is_open = np.column_stack([_open_slots(business.place.hours) for business in businesses])
        self._open = is_open.astype(np.float32)
        # For each half hour, the one in which a business last opened or closed.
        changed = (is_open != np.roll(is_open, 1, axis=0)).any(axis=1)
        self._since: list[int] = np.maximum.accumulate(changed * np.arange(len(changed))).tolist()
        self.pull = np.array([self._pull(business) for business in businesses], dtype=np.float32)
        self._with_room = self.pull * [business.load < business.workers for business in businesses]
        self._slot = 0
        self._weights: NDArray[np.float32] = self._with_room * self._open[0]

    def _pull(self, business: Business) -> float:
        return float(
            business.appeal * min(max(business.price_level(), 0.05), 20) ** -self._price_power
        )

    def reprice(self, business: Business) -> None:
        self.pull[self._index[business]] = self._pull(business)
        self.set_room(business)

    def set_room(self, business: Business) -> None:
        index = self._index[business]
        self._with_room[index] = pull = self.pull[index] if business.load < business.workers else 0
        self._weights[index] = pull if self._open[self._slot, index] else 0

    def weights(self, node: int | None, time_of_week: int) -> NDArray[np.float32]:
        """Each business's pull on someone at `node`, or on a buyer to whom distance is nothing."""
        if self._slot != (slot := self._since[time_of_week // _SLOT]):
            self._slot, self._weights = slot, self._with_room * self._open[slot]
        return self._weights if node is None else self._weights * self.nearness[node]

    def choose(self, luck: Random, node: int | None, time_of_week: int) -> Business | None:
        scores = luck.race(self._keys, self.weights(node, time_of_week))
        best = int(scores.argmin())
        return self.businesses[best] if scores.item(best) < 0 else None


@lru_cache(maxsize=32)
def _nearness(access: Access, nodes: tuple[int, ...], decay: float) -> NDArray[np.float32]:
    """A row per node of the map, from the businesses' shortest-path trees."""
    distances_m = np.column_stack([access.distances_m(node) for node in nodes])
    nearness = ((1 + distances_m / _DOORSTEP_M) ** -decay).astype(np.float32)
    nearness[np.isinf(distances_m)] = 0
    return nearness


@lru_cache(maxsize=4096)
def _open_slots(hours: tuple[tuple[int, int], ...]) -> NDArray[np.bool_]:
    """Whether it is worth setting out in each half hour: open then, and in the next."""
    slots = np.zeros(WEEK // _SLOT, dtype=bool)
    for start, end in hours:
        slots[-(-start // _SLOT) : end // _SLOT] = True
    return slots & np.roll(slots, -1)
