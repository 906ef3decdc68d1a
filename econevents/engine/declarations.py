"""What a part can declare: parameters, metrics, actions, interventions, reactions and tables."""

import inspect
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, get_type_hints, overload

from econevents.engine.columns import ColumnUnit, RecordColumns
from econevents.engine.errors import ScenarioError
from econevents.engine.recording import Record
from econevents.engine.results import OK, Result

F = TypeVar("F", bound=Callable[..., Any])
P = ParamSpec("P")
T = TypeVar("T")
A = TypeVar("A")
V = TypeVar("V", covariant=True)


class derived(cached_property[V]):  # noqa: N801  # used as a decorator
    """Marks a cache: computed on first use, never saved, and computed again after a restore."""

    def __reduce__(self) -> tuple[Any, ...]:
        # For sending a class to a worker. Before Python 3.12 the base holds a lock.
        return derived, (self.func,), {"attrname": self.attrname}


@dataclass
class Param:
    default: Any
    doc: str
    live: bool
    limits: Mapping[str, float]
    check: Callable[..., object] | None
    label: str = ""
    unit: str = ""
    source: str = ""
    plausible: tuple[float, float] | None = None

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    # With no `__get__`, reading costs no more than any attribute.
    def __set__(self, part: object, value: object) -> None:
        raise ScenarioError(
            f"{type(part).__name__}.{self.name} is a parameter, which only an intervention may "
            "change. Keep a value that the part itself changes in a field of its own."
        )


def param(
    default: Any,
    doc: str = "",
    *,
    live: bool = False,
    ge: float | None = None,
    gt: float | None = None,
    le: float | None = None,
    lt: float | None = None,
    check: Callable[..., object] | None = None,
    label: str = "",
    unit: str = "",
    source: str = "",
    plausible: tuple[float, float] | None = None,
) -> Any:
    """A parameter, checked against its annotation and limits. A `live` one can change in a run.

    `check(self, world, value)` sees each value once all parts are built, and may raise InputError.
    Reports and forms call it by its `label`, or else by its name, and show its `unit`. `source`
    says where its default comes from, and `plausible` the least and the most that one might argue.
    """
    limits = {k: v for k, v in {"ge": ge, "gt": gt, "le": le, "lt": lt}.items() if v is not None}
    return Param(default, doc, live, limits, check, label, unit, source, plausible)


@dataclass(frozen=True)
class Metric:
    function: Callable[..., Any]
    doc: str
    money: bool = False
    cumulative: bool = False
    kinds: tuple[str, ...] = ()
    unit: str = ""
    leads: bool = False
    reference: float | str | None = None
    less: tuple[str, ...] = ()
    per: str | None = None


@dataclass(frozen=True)
class Outcome:
    agents: type
    money: bool = False
    unit: str = ""


def mark(function: F, role: str, detail: object = True) -> F:
    function.__dict__["_role"] = (role, detail)
    return function


def declared_as(member: object) -> tuple[str, Any] | None:
    """What a decorator has declared this member of a part to be."""
    return member.__dict__.get("_role") if inspect.isfunction(member) else None


def inherit(override: Any, overridden: object) -> None:
    """A subclass's method is whatever the one that it overrides was declared to be."""
    if not (role := declared_as(overridden)) or not inspect.isfunction(override):
        return
    if not declared_as(override):
        kind, detail = role
        is_metric = kind == "metric"
        mark(override, kind, replace(detail, function=override, kinds=()) if is_metric else detail)
        override.__doc__ = override.__doc__ or overridden.__doc__
        with suppress(NameError):
            hints = get_type_hints(overridden, include_extras=True)
            names = inspect.signature(override).parameters
            inherited = {name: hint for name, hint in hints.items() if name in names}
            override.__annotations__ = inherited | override.__annotations__


def summary(function: object) -> str:
    """The first paragraph of a docstring, on one line."""
    return " ".join((function.__doc__ or "").split("\n\n")[0].split())


@overload
def metric(function: F, /) -> F: ...
@overload
def metric(
    *,
    money: bool = False,
    cumulative: bool = False,
    unit: str = "",
    leads: bool = False,
    reference: float | str | None = None,
) -> Callable[[F], F]: ...
def metric(
    function: Any = None,
    /,
    *,
    money: bool = False,
    cumulative: bool = False,
    unit: str = "",
    leads: bool = False,
    reference: float | str | None = None,
) -> Any:
    """Measure `method(self, world)`: a number, or a dict of numbers by agent or by name.

    With `money` it returns minor units, and is reported in the main unit. With `cumulative` it
    is a total since the start, which plots show per period and effects count from the fork.

    `unit` labels what it returns: `share`, `count`, or any text, such as `km`. The few metrics
    that `leads` marks are shown first. Charts draw a line at `reference`, which is a number or
    the name of a parameter.
    """

    def declare(method: F) -> F:
        shown = ("money" if money else unit, leads, reference)
        return mark(
            method, "metric", Metric(method, summary(method), money, cumulative, (), *shown)
        )

    return declare(function) if function else declare


def flow(
    *kinds: str,
    doc: str = "",
    leads: bool = False,
    less: tuple[str, ...] = (),
    per: str | None = None,
) -> Callable[[Any, Any], Any]:
    """A metric: all money paid so far in legs of these kinds. `verify` recomputes it.

    Payments of the kinds in `less` are taken off. `per` names a parameter to divide by, which
    must not be live, such as the share of a town that is simulated.
    """

    def total(part: Any, world: Any) -> float:
        net: int = world.paid(*kinds) - world.paid(*less)
        return net / getattr(world.params, per) if per else net

    total.__doc__ = doc
    return mark(
        total, "metric", Metric(total, doc, True, True, kinds, "money", leads, None, less, per)
    )


def outcome(kind: type, *, money: bool = False, unit: str = "") -> Callable[[F], F]:
    """Measure `method(self, world, agent)` for each agent of a class, to see who gains.

    With `money` it returns minor units, and is reported in the main unit. `unit` only labels it,
    so `unit="money"` is for one that returns the main unit.
    """
    if not isinstance(kind, type):
        logging.getLogger("econevents").warning(
            "%r measures nothing: name its agents, as in @ee.outcome(Person).", kind
        )
    return lambda method: mark(method, "outcome", Outcome(kind, money, "money" if money else unit))


def observation(kind: type) -> Callable[[F], F]:
    """Add the dict from `method(self, world, agent)` to what a model is told of such an agent."""
    return lambda method: mark(method, "observation", kind)


@overload
def intervention(method: F, /) -> F: ...
@overload
def intervention(*, check: Callable[..., object]) -> Callable[[F], F]: ...
def intervention(method: Any = None, /, *, check: Callable[..., object] | None = None) -> Any:
    """Offer `method(self, world, …)` to `--do`. Its arguments are checked by their annotations.

    With an argument called `until` it can be given a period, `@2d..5d`. It then gets the last
    second (otherwise None), and schedules its own undoing. `check` is a method that gets the
    user's arguments as soon as they are given, and raises InputError before any time is spent.
    """

    def declare(function: F) -> F:
        return mark(function, "intervention", check)

    return declare(method) if method else declare


def on(kind: type) -> Callable[[F], F]:
    """Call `method(self, world, news)` whenever the world announces an instance of `kind`."""
    if not isinstance(kind, type):
        raise ScenarioError("Say what to react to, as in @ee.on(Purchase).")
    return lambda method: mark(method, "reaction", kind)


def step(method: F) -> F:
    """Mark one decision of a rule policy as open to `replaces`."""
    return mark(method, "step")


def replaces(target: Callable[..., Any]) -> Callable[[F], F]:
    """Decide in place of another part's step. The method gets that step first, as `usual`."""
    if getattr(target, "_role", ("",))[0] != "step":
        name = getattr(target, "__qualname__", target)
        raise ScenarioError(f"{name} is no step of a policy. `econevents list` shows the steps.")
    return lambda method: mark(method, "replacement", target)


def record(role: str | None = None, /, **columns: type | ColumnUnit) -> Record:
    """A table in the run folder, named after the attribute.

    A column is int, float, str or bool, or has a unit: `"money"` (in minor units), `"share"`,
    `"count"` or `"agent"` (an id). The viewer lists a row under the first agent that it names.
    A `role`, such as `"prices"`, gives the table to the analyses that read one.

    Add a row with `self.name.add(value, …)`, in the columns' order.
    """
    return RecordColumns(columns, role)  # type: ignore[return-value]  # a part gets a real Record


@dataclass(frozen=True)
class Added:
    """Announced when an agent has been added to the world."""

    agent: Any


@dataclass(frozen=True)
class Removing:
    """Announced before an agent is removed, while its accounts can still be settled."""

    agent: Any


@dataclass(frozen=True)
class Refused:
    """Announced after any action is refused."""

    agent: Any
    action: str
    reason: str


@dataclass(frozen=True)
class ParameterChanged:
    """Announced when an intervention gives a live parameter a different value."""

    name: str


def action(
    method: Callable[Concatenate[T, A, P], Any],
) -> Callable[Concatenate[T, A, P], Result]:
    """Something an agent can do: `method(self, agent, …)`. Each call is logged in `actions`.

    The method returns `refuse(reason)`, a payment's result, or any value for success.
    """
    name = method.__name__

    @wraps(method)
    def logged(part: Any, agent: Any, /, *args: Any, **kwargs: Any) -> Result:
        outcome = method(part, agent, *args, **kwargs)
        result: Result = (
            OK if outcome is None else outcome if type(outcome) is Result else Result(None, outcome)
        )
        first = args[0] if args else next(iter(kwargs.values())) if kwargs else None
        world, target = part.world, getattr(first, "id", None)
        if result.reason is None and (target is None or type(target) is str):
            # The usual case of `log_action`, spelled out for speed.
            world._actions += (world.now, agent.id, name, True, None, target)
            world._tries[name] += 1
        else:
            log_action(world, agent, name, result.reason, target)
        return result

    return mark(logged, "action")


def log_action(world: Any, agent: Any, name: str, reason: str | None, target: Any = None) -> None:
    target = target if type(target) is str else None
    world._actions += (world.now, agent.id, name, reason is None, reason, target)
    world._tries[name] += 1
    if reason is not None:
        world._refusals[name] += 1
        world.announce(Refused(agent, name, reason))
