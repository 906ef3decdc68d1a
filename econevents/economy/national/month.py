"""The order of a month. Agents plan at their own seconds, and the markets meet in its last ones."""

from collections.abc import Callable
from enum import IntEnum

from econevents.engine.times import MONTH
from econevents.engine.world import World

HOURS = 168
"""Of full-time work in a month."""


class Stage(IntEnum):
    """Seconds from the month's end."""

    HIRING = -8
    PRODUCTION = -7
    PAYDAY = -6
    INTEREST = -5
    DIVIDENDS = -4
    TAX = -3
    MARKET = -2
    ACCOUNTS = -1


class MarketOpening:
    """Announced when wages, interest and tax have been paid, just before anyone buys."""


class MarketClosed:
    """Announced when everyone has bought, before the month's accounts are drawn up."""


def hold(world: World, stage: Stage, method: Callable[[World], None]) -> None:
    world.schedule(method, at=(world.now // MONTH + 1) * MONTH + stage)
