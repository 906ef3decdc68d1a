"""What a part can declare: parameters, metrics, actions, interventions, reactions and tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

from econevents.engine.errors import ScenarioError
from econevents.engine.recording import Columns, Record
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
) -> Any:
    """A parameter, checked against its annotation and limits. A `live` one can change in a run.

    `check(self, world, value)` sees each value once all parts are built, and may raise InputError.
    """
    limits = {"ge": ge, "gt": gt, "le": le, "lt": lt}
    return Param(default, doc, live, {k: v for k, v in limits.items() if v is not None}, check)


@dataclass(frozen=True)
class Metric:
    function: Callable[..., Any]
    doc: str
    money: bool = False
    cumulative: bool = False
    kinds: tuple[str, ...] = ()


def mark(function: F, role: str, detail: object = True) -> F:
    function.__dict__["_role"] = (role, detail)
    return function


def summary(function: object) -> str:
    """The first paragraph of a docstring, on one line."""
    return " ".join((function.__doc__ or "").split("\n\n")[0].split())


@overload
def metric(function: F, /) -> F: ...
@overload
def metric(*, money: bool = False, cumulative: bool = False) -> Callable[[F], F]: ...
def metric(function: Any = None, /, *, money: bool = False, cumulative: bool = False) -> Any:
    """Measure `method(self, world)`: a number, or a dict of numbers by unit (a town, a firm).

    With `money` it returns minor units, and is reported in the main unit. With `cumulative` it
    is a total since the start, which plots show per period and effects count from the fork.
    """

    def declare(method: F) -> F:
        return mark(method, "metric", Metric(method, summary(method), money, cumulative))

    return declare(function) if function else declare


def flow(*kinds: str, doc: str = "") -> Callable[[Any, Any], int]:
    """A metric: all money paid so far in legs of these kinds. `verify` recomputes it."""

    def total(part: Any, world: Any) -> int:
        return sum(world._ledger.totals.get(kind, 0) for kind in kinds)

    return mark(total, "metric", Metric(total, doc, money=True, cumulative=True, kinds=kinds))


def outcome(kind: type) -> Callable[[F], F]:
    """Measure `method(self, world, agent)` for each agent of a class, to see who gains."""
    return lambda method: mark(method, "outcome", kind)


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


def record(**columns: type) -> Record:
    """A table in the run folder, named after the attribute. Columns are int, float, str or bool.

    Add a row with `self.name.add(value, …)`, in the columns' order.
    """
    if "time" in columns or not set(columns.values()) <= {int, float, str, bool}:
        raise ScenarioError("A record's columns are int, float, str or bool, and it adds `time`.")
    return RecordColumns(columns)  # type: ignore[return-value]  # each part gets a real Record


@dataclass(frozen=True)
class RecordColumns:
    columns: Columns
    hashed: bool = True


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
