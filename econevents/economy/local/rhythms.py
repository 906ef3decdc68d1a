"""How often people buy from each sector, on which days, and at what hours."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from econevents.economy.local.sectors import (
    DAWN,
    WEEK_DAYS,
    Floats,
    Positive,
    Sector,
    WalkIn,
    assumed,
    by_sector,
    shares_of,
)
from econevents.engine.declarations import derived, param
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR, WEEK
from econevents.geography import Place

Week = tuple[Positive, Positive, Positive, Positive, Positive, Positive, Positive]
Days = Annotated[float, Field(ge=1, le=3600)]
Hour = Annotated[float, Field(ge=0, le=24)]
_MIDDLES = np.arange(HOUR // 2, WEEK, HOUR)
_HOURS = _MIDDLES[: DAY // HOUR] / HOUR


class Rhythms(Part):
    """Gives days and weeks their shape. A shop's opening hours then limit when it is visited."""

    days_between: dict[Sector, Days] = assumed(
        {"grocery": 2.5, "shop": 10, "restaurant": 7, "cafe": 7, "bar": 14, "lodging": 90}
        | {"service": 21, "farm": 14, "workshop": 30, "builder": 30, "wholesaler": 30}
        | {"dealer": 90, "transport": 14, "office": 30, "public": 30, "housing": 30},
        "Between a household's purchases from each sector. It saves up for them meanwhile",
        "days",
        (1, 180),
    )
    week: Week = param(
        (0.96, 1.02, 1.07, 1.06, 1.22, 0.98, 0.68),
        "How busy each day is, from Monday",
        unit="ratio",
        source="Footfall in central Auckland in 2019 (Heart of the City, CC BY 4.0)",
        plausible=(0.5, 1.5),
    )
    bar_week: Week = assumed(
        (0.5, 0.6, 0.8, 1.0, 1.7, 1.8, 0.6), "The same for bars", "ratio", (0.3, 2.5)
    )
    busy_hours: dict[WalkIn, Annotated[list[Hour], Field(min_length=1)]] = assumed(
        {"grocery": [10, 17.5], "shop": [12.5, 16.5], "restaurant": [13, 19.5], "cafe": [9, 15]}
        | {"bar": [21.5], "lodging": [16], "service": [11, 15.5]},
        "The hours of the day at which each sector's custom peaks",
        "hours",
        (7, 23),
    )
    peak_hours: float = assumed(
        1.75, "The standard deviation of each peak", "hours", (1, 3), ge=0.75, le=24
    )
    working_hours: tuple[Hour, Hour] = assumed(
        (9, 17), "When those with a job are at it, from Monday to Friday", "hours", (6, 20)
    )

    @derived
    def intervals(self) -> Floats:
        """`days_between`, for every sector."""
        return by_sector(self, "days_between")

    def hours(self, sector: str, places: Sequence[Place]) -> Floats:
        """For each place and weekday, the share of its customers who come in each hour."""
        peaks = (Rhythms.busy_hours.default | self.busy_hours)[sector]  # type: ignore[attr-defined]
        distances = (_HOURS[:, None] - np.array(peaks)) / self.peak_hours
        busy = np.exp(-distances * distances / 2).sum(1) * (_HOURS > DAWN / HOUR + 1)
        is_open = np.zeros((len(places), len(_MIDDLES)), dtype=bool)
        for row, place in zip(is_open, places, strict=True):
            for start, end in place.hours:
                row[_MIDDLES.searchsorted(start) : _MIDDLES.searchsorted(end)] = True
        return shares_of(is_open.reshape(len(places), WEEK_DAYS, len(_HOURS)) * busy, 2)

    def days(self, sector: str, hours: Floats) -> Floats:
        """How busy each weekday is, with a mean of 1. Custom waits for a day when one is open."""
        week = np.array(self.bar_week if sector == "bar" else self.week)
        return WEEK_DAYS * shares_of(week * hours.any((0, 2)))
