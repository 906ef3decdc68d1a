"""What a part's agents, payments and tables stand for, so that reports can show any model.

Declare a role in a part's body, under any name:

    class Market(ee.Part):
        stalls = ee.roles.sellers(Stall, paid="takings", group="wares")
        pitches = ee.roles.on_map(Stall, lon="east", lat="north")

Roles change no result. A run's folder stores them as data, so reading it runs none of its code.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from econevents.engine.errors import ScenarioError
from econevents.engine.state import Agent

__all__ = [
    "at_node",
    "chart",
    "in_region",
    "multiplier",
    "on_grid",
    "on_map",
    "sellers",
    "social_accounts",
    "wages",
    "wealth",
]

Kinds = str | Iterable[str]


@dataclass(frozen=True, kw_only=True)
class Role:
    kinds: tuple[str, ...] = ()
    """The classes of agents that play it, as the table `agents` names them. Empty for any."""


@dataclass(frozen=True, kw_only=True)
class Sellers(Role):
    paid: tuple[str, ...]
    goods: tuple[str, ...] = ()
    outcome: str | None = None
    group: str | None = None
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Position(Role):
    on: Literal["map", "node", "grid", "region"]
    attributes: tuple[str, ...]
    group: str | None = None
    home_of: str | None = None


@dataclass(frozen=True, kw_only=True)
class Wages(Role):
    paid: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Wealth(Role):
    attribute: str


@dataclass(frozen=True, kw_only=True)
class SocialAccounts(Role):
    factors: tuple[tuple[str, tuple[str, ...]], ...] = ()
    internal: tuple[str, ...] = ()
    equal: tuple[str, ...] = ()
    per: str | None = None


@dataclass(frozen=True, kw_only=True)
class Chart(Role):
    title: str
    metrics: tuple[str, ...]
    against: str | None = None


@dataclass(frozen=True, kw_only=True)
class Multiplier(Role):
    total: str
    per: str


@dataclass(frozen=True)
class Declared:
    """A role in a part's body. Its `kinds` are filled in once the scenario's classes are known."""

    agents: type[Agent] | None
    role: Role


def _of(agents: type[Agent], role: Role) -> Declared:
    if not (isinstance(agents, type) and issubclass(agents, Agent)):
        raise ScenarioError(f"A role takes a subclass of ee.Agent first, not {agents!r}.")
    return Declared(agents, role)


def _several(kinds: Kinds) -> tuple[str, ...]:
    return (kinds,) if isinstance(kinds, str) else tuple(kinds)


def sellers(
    agents: type[Agent],
    *,
    paid: Kinds,
    goods: Kinds = (),
    outcome: str | None = None,
    group: str | None = None,
    note: str = "",
) -> Declared:
    """Agents of this class sell, and payments of the kinds `paid` are their sales.

    They get the revenue map, the trade analyses and the inspector's menu. `goods` are the kinds
    of the legs that hand over what was paid for, in the same posting. `group` is an attribute to
    colour them by, and a `note`, such as "net of VAT", qualifies their sales. `outcome` names one
    that gives each one's sales so far: with it, a fork's report also maps the difference.
    """
    role = Sellers(
        paid=_several(paid), goods=_several(goods), outcome=outcome, group=group, note=note
    )
    return _of(agents, role)


def wages(*kinds: str) -> Declared:
    """Payments of these kinds are wages. The inspector lists an employer's staff by them."""
    return Declared(None, Wages(paid=kinds))


def social_accounts(
    *,
    factors: Mapping[str, Kinds] | None = None,
    internal: Kinds = (),
    equal: Iterable[str] = (),
    per: str | None = None,
) -> Declared:
    """Accounts' sectors make a social accounting matrix, which reports show and `verify` checks.

    `factors` names accounts, such as labour, through which some kinds of payment are routed.
    `internal` kinds are left out, and must stay within a sector. The metrics in `equal` must always
    agree. Reports divide the matrix by the parameter `per`.
    """
    routed = tuple((name, _several(kinds)) for name, kinds in (factors or {}).items())
    role = SocialAccounts(factors=routed, internal=_several(internal), equal=tuple(equal), per=per)
    return Declared(None, role)


def chart(title: str, *metrics: str, against: str | None = None) -> Declared:
    """The model's own picture, which is shown first: these metrics, of one unit, on one chart.

    They are drawn over time, or `against` another metric, which shows a loop if there is one.
    """
    return Declared(None, Chart(title=title, metrics=metrics, against=against))


def multiplier(total: str, *, per: str) -> Declared:
    """Where a change moves the total `per`, reports give its effect on `total` for each unit."""
    return Declared(None, Multiplier(total=total, per=per))


def wealth(agents: type[Agent], attribute: str) -> Declared:
    """This attribute is their wealth, in the main unit. Reports rank and divide them by it."""
    return _of(agents, Wealth(attribute=attribute))


def on_map(
    agents: type[Agent], lon: str = "lon", lat: str = "lat", group: str | None = None
) -> Declared:
    """These two attributes are their longitude and latitude. With a `group`, maps colour by it."""
    return _of(agents, Position(on="map", attributes=(lon, lat), group=group))


def at_node(agents: type[Agent], node: str = "node") -> Declared:
    """This attribute is the node of the map at which they stand."""
    return _of(agents, Position(on="node", attributes=(node,)))


def on_grid(agents: type[Agent], x: str = "x", y: str = "y", group: str | None = None) -> Declared:
    """These two attributes are their column and row. Reports draw the grid, coloured by `group`."""
    return _of(agents, Position(on="grid", attributes=(x, y), group=group))


def in_region(
    agents: type[Agent],
    x_km: str = "x_km",
    y_km: str = "y_km",
    group: str | None = None,
    home_of: str | None = None,
) -> Declared:
    """They are places, so many kilometres east and north, and are coloured by `group`.

    `home_of` is the attribute in which other agents hold the `name` of the place where they live.
    """
    return _of(agents, Position(on="region", attributes=(x_km, y_km), group=group, home_of=home_of))
