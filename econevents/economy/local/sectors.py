"""The sectors of a local economy, and parameters that have a value for each."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from econevents.engine.declarations import param
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR
from econevents.engine.world import World

Floats = NDArray[Any]

WalkIn = Literal["grocery", "shop", "restaurant", "cafe", "bar", "lodging", "service"]
"""Customers go to these, and they are on the map."""
ToOrder = Literal[
    "farm",
    "workshop",
    "builder",
    "wholesaler",
    "dealer",
    "transport",
    "office",
    "public",
    "housing",
]
"""These deliver. Dealers sell durables, offices include utilities, and housing is landlords."""
Sector = Literal[WalkIn, ToOrder]

WALK_IN: tuple[str, ...] = get_args(WalkIn)
SECTORS: tuple[str, ...] = get_args(Sector)
INDEX = {sector: index for index, sector in enumerate(SECTORS)}

Share = Annotated[float, Field(ge=0, le=1), "share"]
Positive = Annotated[float, Field(gt=0, le=1e6)]

WEEK_DAYS, MONTH_DAYS, YEAR_DAYS = 7, 30, 360
YEAR_WEEKS = YEAR_DAYS / WEEK_DAYS
DAWN = 4 * HOUR


def assumed(
    default: Any, doc: str, unit: str, plausible: tuple[float, float] | None, **more: Any
) -> Any:
    """A parameter whose value has no source. `--vary all` draws it from its plausible range.

    An amount of money has no range in all currencies, and a lever for shocks needs none.
    """
    return param(default, doc, unit=unit, source="assumed", plausible=plausible, **more)


def by_sector(part: Part, name: str, sectors: Sequence[str] = SECTORS) -> Floats:
    """A parameter's values. A sector that the user leaves out keeps its default, or has 0."""
    values: Mapping[str, Any] = getattr(type(part), name).default | getattr(part, name)
    return np.array([values.get(sector, 0) for sector in sectors], dtype=float)


def is_dawn(world: World) -> bool:
    """Whether the day's plans and books are due. No one shops so early."""
    return world.now % DAY == DAWN


def shares_of(values: Floats, axis: int = 0) -> Floats:
    """Values over their sum, or zeros if that is zero."""
    return ratio(values, values.sum(axis, keepdims=True))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """One over the other, or zero where the other is."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    result: Floats = np.divide(top, bottom, out=np.zeros(shape), where=bottom != 0)
    return result


def product(left: Floats, right: Floats) -> Floats:
    """A matrix product, without BLAS, whose rounding varies with its threads and processor."""
    result: Floats = np.einsum("ij,j...->i...", left, right)
    return result
