"""The world: what agents and parts see and act on."""

from __future__ import annotations

import gc
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from copy import deepcopy
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from types import SimpleNamespace
from typing import Any, TypeVar, overload

import numpy as np
import simpy
from numpy.typing import ArrayLike, NDArray

from econevents.engine.accounts import Owners, require_one_each, sector_of
from econevents.engine.batches import Legs, post_each, wholes
from econevents.engine.blocks import Numbered
from econevents.engine.clock import CLOSE, OPEN, Clock, Event
from econevents.engine.crowds import Accounts, Crowd, checked_size
from econevents.engine.declarations import Added, Metric, Param, ParameterChanged, Removing
from econevents.engine.errors import InputError, ScenarioError
from econevents.engine.hidden_state import Watch
from econevents.engine.ledger import LIMIT, Account, Bank, Ledger, whole
from econevents.engine.luck import Luck, key_of
from econevents.engine.measuring import measure
from econevents.engine.needs import owner_name
from econevents.engine.parameters import is_changeable
from econevents.engine.population import Population
from econevents.engine.recording import Recorder
from econevents.engine.scenario import Scenario, members
from econevents.engine.state import Agent, Part, Replaced, Stateful, title_of
from econevents.engine.times import (
    FOREVER,
    GIVE_START_DATE,
    Time,
    When,
    date_at,
    moment,
    seconds,
    time_text,
)
from econevents.engine.wakeups import WakeUps

A = TypeVar("A", bound=Agent)
P = TypeVar("P", bound=Part)

_ACTION_COLUMNS = {"agent": str, "action": str, "ok": bool, "reason": str, "target": str}
_METRIC_COLUMNS = {"metric": str, "unit": str, "value": float}


class Params(SimpleNamespace):
    """The parameters of all parts, as they stand now."""

    def __setattr__(self, name: str, value: object) -> None:
        raise ScenarioError(f"world.params.{name} can only be changed by an intervention.")


class _Reactions(dict[type, list[Callable[["World", Any], None]]]):
    """The reactions to each class of news and to its bases, found by title the first time."""

    def __init__(self) -> None:
        self._all: list[tuple[str, Callable[[World, Any], None]]] = []

    def add(self, kind: type, reaction: Callable[[World, Any], None]) -> None:
        self._all.append((title_of(kind), reaction))
        self.clear()

    def __missing__(self, kind: type) -> list[Any]:
        titles = {title_of(base) for base in kind.__mro__}
        return self.setdefault(kind, [react for title, react in self._all if title in titles])


class World:
    """One economy at one second. `now` is that second.

    `pay(payer, payee, amount, kind)` moves money, and `post(legs)` makes several such moves of
    money and goods, all or none. A part's build may set `currency` and `minor_units`.
    """

    def __init__(self, scenario: Scenario, seed: int, params: Mapping[str, Any]) -> None:
        self.now = 0
        self.scenario = scenario
        self.params = Params(**params)
        self._lists = {k: deepcopy(v) for k, v in params.items() if is_changeable(v)}
        self.currency = "XXX"  # ISO 4217 for "no particular currency"
        self.minor_units = 100
        self._clock = Clock(self)
        self._luck, self._spare_luck = Luck(seed), Luck(seed)
        self._recorder = Recorder(self)
        self._ledger = Ledger(self, self._recorder)
        self.pay, self.post = self._ledger.pay, self._ledger.post
        self._owners = Owners(self._ledger, self)
        self._population = Population()
        self._wakeups = WakeUps(self)
        self._parts: dict[str, Part] = {}
        self._found: dict[type[Part], Any] = {}
        self._metrics: list[tuple[str, Part, Metric]] = []
        self._reactions = _Reactions()
        self._actions = self._recorder.declare("actions", _ACTION_COLUMNS).cells
        self._readings = self._recorder.declare("metrics", _METRIC_COLUMNS, hashed=False).cells
        self._tries: defaultdict[str, int] = defaultdict(int)
        self._refusals: defaultdict[str, int] = defaultdict(int)
        self._services: dict[str, Any] = {}  # what reaches outside the simulation; never saved
        self._building = False
        self._uses_simpy = False
        self._watch = Watch(scenario)

    def money(self, amount: float) -> int:
        """The minor units in an amount of the main unit, to the nearest one."""
        if type(amount) is int:
            return amount * self.minor_units
        if not math.isfinite(amount):
            raise ScenarioError(f"world.money got {amount}, which is no amount of money.")
        # Through its decimal text, so that 1.005 rounds as it was written.
        return int((Decimal(str(amount)) * self.minor_units).to_integral_value(ROUND_HALF_UP))

    def date(self) -> datetime:
        """The present date and time of day, in a run that has a `start_date`."""
        if (start := self.scenario._start_date(vars(self.params))) is None:
            raise InputError(
                f"This scenario reads the date, and the run has none. {GIVE_START_DATE}"
            )
        return date_at(start, self.now)

    def _moment(self, when: When) -> int:
        return moment(when, self.scenario._start_date(vars(self.params)))

    def open_account(
        self,
        balance: int = 0,
        *,
        sector: str | None = None,
        outside: bool = False,
        credit: int = 0,
        good: str | None = None,
        owner: Agent | Part | None = None,
        name: str | None = None,
    ) -> Account:
        """An account for money, or for pieces of a `good`.

        It may fall `credit` below zero, or without limit if it stands for the world `outside`.
        It belongs to the new agent or part in whose field you put it. To keep it anywhere else,
        give its `owner` and a `name`.
        """
        balance, credit = whole(balance, "A balance"), whole(credit, "A credit limit")
        self._require_payer(bool(balance))
        if owner is None:
            label, held_by = self._next_id("account"), None
        else:
            label, held_by = f"{owner.id}.{name or self._next_id('account')}", owner.id
            sector = sector or sector_of(owner)
            if any(account.id == label for account in self.accounts(owner)):
                raise ScenarioError(f"There is an account called {label} already.")
        floor = -LIMIT if outside else -credit
        opening = 0 if self.now else balance
        account = Account(label, held_by, sector, good, floor, opening, opening)
        self._ledger.open(account)
        self._owners.opened(account)
        if balance != opening:  # a part that joins at a fork brings its money from outside
            source = self.open_account(outside=True, good=good, sector="endowments")
            self.pay(source, account, balance, "endowment")
        return account

    def open_accounts(
        self,
        count: int,
        balance: ArrayLike = 0,
        *,
        sector: str | None = None,
        credit: int = 0,
        good: str | None = None,
        owner: Crowd | None = None,
        name: str = "account",
    ) -> Accounts:
        """As `open_account`, for each member of a crowd. `balance` is one for all, or one each."""
        count, credit = checked_size(count, "A count of accounts"), whole(credit, "A credit limit")
        if (balances := wholes(balance, "A balance")).shape not in ((), (count,)):
            raise ScenarioError(f"{count} accounts cannot open with {len(balances)} balances.")
        self._require_payer(bool(balances.any()))
        if owner is None:
            label, held_by = Numbered(self._next_id("account"), count), None
        else:
            require_one_each(owner, count, name)
            label, held_by = Numbered(owner.id, count, f".{name}"), owner.id
            sector = sector or sector_of(owner)
            if any(bank.id == label for bank in self._owners.banks_of(owner)):
                raise ScenarioError(f"There are accounts called {label} already.")
        opening = np.full(count, 0 if self.now else balances, np.int64)
        bank = Bank(label, held_by, sector, good, -credit, opening, opening.copy())
        self._ledger.open(bank)
        self._owners.opened(bank)
        accounts = Accounts._of(bank, None)
        if self.now and balances.any():
            source = self.open_account(outside=True, good=good, sector="endowments")
            self.pay_each(source, accounts, balances, "endowment")
        return accounts

    def _require_payer(self, is_endowed: bool) -> None:
        if is_endowed and not self._building:
            raise ScenarioError(
                "After the build an account opens empty, since every unit needs a payer. "
                "Open it, then pay into it, perhaps from an account with outside=True."
            )

    def pay_each(
        self,
        payers: Account | Accounts,
        payees: Account | Accounts,
        amounts: ArrayLike,
        kind: str = "payment",
    ) -> NDArray[np.bool_]:
        """Make many payments, and say which were made. One account or amount serves them all.

        Nothing received in a batch can be spent in it. A payer's payments are taken in order, and
        are refused from the first that it cannot cover.
        """
        return post_each(self._ledger, [(payers, payees, amounts, kind)])

    def post_each(self, legs: Legs) -> NDArray[np.bool_]:
        """Make many postings, each with all of these legs or none, and say which were made.

        The legs are tried in turn as by `pay_each`, among the postings not yet refused. What an
        earlier leg has set aside stays so, even if a later one refuses that posting.
        """
        return post_each(self._ledger, legs)

    def accounts(self, owner: Agent | Part) -> Sequence[Account]:
        """The accounts, of money and of goods, that belong to an agent or a part."""
        return self._owners.accounts.get(owner.id, ())

    def add(self, agent: A, name: str | int | None = None) -> A:
        """Bring an agent in. It first wakes in the next pulse to open.

        Its id, which keys its luck, is its class and `name`, or else its order of arrival.
        """
        if not isinstance(agent, Agent) or hasattr(agent, "id"):
            raise ScenarioError(f"world.add takes a new instance of an ee.Agent, not {agent!r}.")
        if isinstance(agent, Crowd):
            agent.size = checked_size(agent.size, "A crowd's size")
        self._attach(agent, self._next_id(agent._kind) if name is None else f"{agent._kind}-{name}")
        self._admit(agent)
        self._owners.adopt(agent)
        if self._reactions[Added]:
            self.announce(Added(agent))
        return agent

    def remove(self, agent: Agent) -> None:
        """Take an agent out, with its events. Its accounts close, and must by then be empty."""
        if not agent._present:
            raise ScenarioError(f"{agent.id} has been removed already.")
        if self._reactions[Removing]:
            self.announce(Removing(agent))
        self._owners.close_all(agent)
        self._population.remove(agent)
        self._wakeups.remove(agent)
        agent._present, agent.busy_until = False, FOREVER

    @overload
    def agents(self) -> Sequence[Agent]: ...
    @overload
    def agents(self, kind: type[A]) -> Sequence[A]: ...
    def agents(self, kind: type[Agent] = Agent) -> Sequence[Agent]:
        """The agents of a class and its subclasses, in order of arrival."""
        return self._population.lists.get(kind) or self._population.list_of(kind)

    def part(self, kind: type[P]) -> P:
        """Another part of the scenario: the one of this class, or a subclass that stands in."""
        found: Any = self._parts.get(kind._kind) or self.find_part(kind)
        if found is None:
            raise ScenarioError(f"This needs the part {kind.__name__}. Add it to the scenario.")
        return found  # type: ignore[no-any-return]  # a cast would double the time

    def find_part(self, kind: type[P]) -> P | None:
        """The same, for a part that the caller can do without: None if it has not joined."""
        if kind not in self._found:
            self._found[kind] = self._parts.get(kind._kind) or self._heir_of(kind)
        return self._found[kind]  # type: ignore[no-any-return]

    def _heir_of(self, kind: type[P]) -> P | None:
        # Inside `find_part`, this closure would slow every call.
        return next((part for part in self._parts.values() if isinstance(part, kind)), None)

    def schedule(
        self, method: Callable[..., Any], *payload: Any, after: Time = 0, at: When | None = None
    ) -> Event:
        """Call `method(world, *payload)` later. It must be a method of an agent or a part."""
        target = getattr(method, "__self__", None)
        if not isinstance(target, Stateful):
            raise ScenarioError(
                f"Cannot schedule {method!r}: a checkpoint can only hold a method of an agent or "
                "a part. Write world.schedule(self.method, argument, after=…)."
            )
        delay = after if type(after) is int else seconds(after)
        time = (
            self.now + delay
            if at is None
            else at
            if type(at) is int and at >= 0
            else self._moment(at)
        )
        if time < self.now:
            raise ScenarioError(f"Cannot schedule {method.__name__} in the past.")
        target._scheduled += 1
        event = Event(time, target, method.__name__, payload, target._scheduled)
        self._clock.push(event)
        return event

    def events(self, target: Agent | Part | None = None) -> list[Event]:
        """The pending events, of one agent or part or of all, in order. Each has `cancel()`."""
        return [event for event in self._clock.events() if target in (None, event.target)]

    def announce(self, news: object) -> None:
        """Tell the parts that react to this class of news or a base, at once and in their order."""
        for react in self._reactions[type(news)]:
            react(self, news)

    def paid(self, *kinds: str) -> int:
        """All the money that has been paid so far in legs of these kinds."""
        return sum([self._ledger.totals.get(kind, 0) for kind in kinds])

    def success_rates(self) -> dict[str, float]:
        """For each action tried so far, the share of tries that were not refused."""
        return {name: 1 - self._refusals.get(name, 0) / n for name, n in self._tries.items()}

    @property
    def env(self) -> simpy.Environment:
        """The SimPy environment. Once it is used, forks replay instead of restoring a snapshot."""
        self._uses_simpy = True
        return self._clock

    def __repr__(self) -> str:
        return f"<World {self.scenario.name} at {time_text(self.now)}>"

    def _next_id(self, kind: str) -> str:
        return self._population.next_id(kind, None if self._building else self._luck.pulse)

    def _attach(self, member: Stateful, name: str) -> None:
        member.id, member.world, member._key = name, self, key_of(name)
        member._present, member._scheduled = True, 0

    def _admit(self, agent: Agent) -> None:
        self._population.add(agent)
        if agent._wakes():
            self._wakeups.add(agent)

    def _install(self, key: str) -> Part:
        """Make a part and wire it in, with its fields at their defaults."""
        cls = self.scenario._parts[key]
        self._parts[key] = part = cls()
        self._found.clear()
        self._attach(part, key)
        part._set_defaults()
        for name, declared in members(cls, "parameter"):
            is_own = self._owns(part, name)
            vars(part)[name] = getattr(self.params, name) if is_own else deepcopy(declared.default)
        for name, table in members(cls, "record"):
            setattr(part, name, self._recorder.declare(name, table.columns, hashed=table.hashed))
        metrics = self.scenario._members("metric").items()
        self._metrics += [(name, part, metric) for name, (owner, metric) in metrics if owner is cls]
        for name, kind in members(cls, "reaction"):
            self._reactions.add(kind, getattr(part, name))
        for name, step in members(cls, "replacement"):
            owner = self._owner_of(step)
            usual = getattr(owner, step.__name__)
            replaced = Replaced(getattr(part, name), usual)
            replaced.__self__, replaced.__name__ = owner, step.__name__
            setattr(owner, step.__name__, replaced)
        return part

    def _owns(self, part: Part, name: str) -> bool:
        parameter = self.scenario.parameters.get(name)
        return parameter is not None and parameter.owner == type(part).__name__

    def _owner_of(self, step: Callable[..., Any]) -> Part:
        class_name = owner_name(step)
        for part in self._parts.values():
            if any(base.__name__ == class_name for base in type(part).__mro__):
                return part
        raise ScenarioError(f"To replace {step.__qualname__}, list your part after {class_name}.")

    def _build(self, keys: Iterable[str]) -> None:
        # All are installed first, so that a part may look to one that is listed after it.
        parts = [self._install(key) for key in keys]
        self._building = True
        with self._watch.building() if parts else nullcontext():
            for part in parts:
                part.build(self)
                self._owners.adopt(part)
        self._building = False
        self._owners.fix_names()
        self._ledger.check()
        for name in self.scenario.parameters:
            self._check_value(name, getattr(self.params, name, None), parts)

    def _check_value(self, name: str, value: Any, parts: Iterable[Part]) -> None:
        for part in parts:
            declared = getattr(type(part), name, None)
            if isinstance(declared, Param) and declared.check and self._owns(part, name):
                declared.check(part, self, value)

    def _set_param(self, name: str, value: Any) -> None:
        if getattr(self.params, name) != value:
            vars(self.params)[name], self._lists[name] = value, deepcopy(value)
            for part in self._parts.values():
                if self._owns(part, name):
                    vars(part)[name] = value
            self.announce(ParameterChanged(name))

    def _check_params(self) -> None:
        for name, given in self._lists.items():
            if getattr(self.params, name) != given:
                raise ScenarioError(
                    f"The parameter {name} has been changed in place, which a checkpoint would "
                    "lose. Copy it into a field in `build`, and change that."
                )

    def _added(self) -> dict[str, Any]:
        """The attributes that the scenario has set on the world itself."""
        blank = World(self.scenario, 0, {})
        # Asking for `vars` slows every later read of an attribute, so count them first. Two
        # referents are a dict and the class, which say nothing.
        if len(gc.get_referents(self)) == len(gc.get_referents(blank)) > 2:
            return {}
        return {name: value for name, value in vars(self).items() if name not in vars(blank)}

    def _start_pulses(self) -> None:
        """Queue the engine's own steps, after a build or a restore."""
        if into := self.now % self.scenario.pulse:
            self._clock.call(self.now - into + self.scenario.pulse, CLOSE, self._close_pulse)
            self._wakeups.wait()
        else:
            self._clock.call(self.now, OPEN, self._open_pulse)

    def _open_pulse(self, _: object) -> None:
        length = self.scenario.pulse
        self._luck.begin(self.now // length)
        self._population.newcomers.clear()
        self._clock.call(self.now + length, CLOSE, self._close_pulse)
        self._wakeups.draw(self._luck.stream("(wake-ups)").key, length)
        for part in self._parts.values():
            part.pulse(self)

    def _close_pulse(self, _: object) -> None:
        measuring = self.now % self.scenario.measure_every == 0
        # A town has several stocks to each account, too many to count every hour.
        self._ledger.check(goods=measuring)
        self._recorder.close_pulse()
        if measuring:
            self._record_metrics()
        self._clock.call(self.now, OPEN, self._open_pulse)

    def _record_metrics(self) -> None:
        for reading in measure(self):
            self._readings += (self.now, *reading)
