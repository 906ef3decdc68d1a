"""All that checkpoints, forks and runners may do to a world, beyond what a scenario can."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from econevents.engine.blocks import Numbered
from econevents.engine.clock import FORK, Event
from econevents.engine.hidden_state import Watch
from econevents.engine.ledger import Account, Bank
from econevents.engine.recording import Record
from econevents.engine.state import Agent, Part, Stateful
from econevents.engine.world import World


class Driver:
    """A handle on one world. It holds nothing of its own, so make one wherever it is needed."""

    def __init__(self, world: World) -> None:
        self.world = world

    # Running

    def advance(self, until: int) -> None:
        """Do everything before `until`, and nothing at it but closing a pulse."""
        self.world._clock.advance(until)

    def connect(self, name: str, service: object) -> None:
        """Lend it something from outside the simulation, which no checkpoint saves."""
        self.world._services[name] = service

    def service(self, name: str) -> Any:
        return self.world._services.get(name)

    @property
    def parts(self) -> Mapping[str, Part]:
        """Those that have joined, by id."""
        return self.world._parts

    @property
    def agents(self) -> Mapping[str, Agent]:
        return self.world._population.by_id

    # Its history

    @property
    def digest(self) -> str:
        return self.world._recorder.digest()

    @property
    def records(self) -> Mapping[str, Record]:
        return self.world._recorder.records

    def record_metrics(self) -> None:
        self.world._record_metrics()

    def accounts(self) -> list[Account]:
        """The open ones, of money and of goods."""
        return self.world._ledger.accounts()

    def banks(self) -> list[Bank]:
        """Likewise those of crowds."""
        return list(self.world._ledger.banks)

    def check_books(self) -> None:
        self.world._ledger.check()

    # Following a recipe

    def plan(self, time: int, phase: int, call: Callable[[], None]) -> None:
        """Queue a step that no checkpoint saves, since the recipe queues it anew."""
        self.world._clock.call(time, phase, lambda _: call())

    def start_pulses(self) -> None:
        self.world._start_pulses()

    def build(self, parts: Iterable[str]) -> None:
        self.world._build(parts)

    def check_value(self, name: str, value: Any) -> None:
        self.world._check_value(name, value, self.parts.values())

    def set_parameter(self, name: str, value: Any) -> None:
        self.world._set_param(name, value)

    def enter_future(self, time: int, future: int) -> None:
        self.world._luck.enter_future(time, future)

    def hold_luck(self, until: int) -> None:
        """Let a kept Random draw as it did in release 0.1.0."""
        self.world._luck.holds_streams = True
        self.plan(until, FORK - 1, self.world._luck.let_go)

    # Saving and restoring

    @property
    def can_be_saved(self) -> bool:
        """Not once it has SimPy processes of the scenario's own."""
        return not self.world._uses_simpy

    @property
    def watch(self) -> Watch:
        return self.world._watch

    def own_attributes(self) -> dict[str, Any]:
        """What the scenario has set on the world itself."""
        return self.world._added()

    def bookkeeping(self, numbers: Mapping[Account | Bank, int]) -> dict[str, Any]:
        """The engine's own state as plain values, with accounts in the order of `numbers`."""
        world = self.world
        world._check_params()
        return {
            "accounts": [
                _bank_row(a)
                if isinstance(a, Bank)
                else (a.id, a.owner, a.sector, a.good, a.floor, a.opening, a.balance, a.is_open)
                for a in numbers
            ],
            "owned": {
                owner: [numbers[account] for account in accounts]
                for owner, accounts in world._owners.accounts.items()
            },
            "postings": world._ledger.postings,
            "counts": {name: dict(counts) for name, counts in self._counts().items()},
            "issued": list(world._ledger.issued.items()),
            "pulse": world._luck.pulse,
            "draws": {name: [*s.settled().items()] for name, s in world._luck.streams.items()},
            "wakeups": [(at, agent.id) for at, agent in world._wakeups.left() if agent._present],
            "chain": [world._recorder.chain, world._recorder.closed_at],
            "unhashed": {r.name: r.unhashed() for r in world._recorder if r.hashed},
        }

    def _counts(self) -> dict[str, dict[str, int]]:
        world = self.world
        return {
            "totals": world._ledger.totals,
            "founders": world._population.founders,
            "newcomers": world._population.newcomers,
            "tries": world._tries,
            "refusals": world._refusals,
        }

    def install(self, part: str) -> None:
        """Bring in a part without building it."""
        self.world._install(part)

    def restore_books(self, state: Mapping[str, Any]) -> list[Any]:
        """The first half of undoing `bookkeeping`, which comes before the agents."""
        ledger = self.world._ledger
        accounts: list[Any] = [
            Account(*row) if type(row[0]) is str else _bank(row) for row in state["accounts"]
        ]
        # Books are listed in the order of their first accounts, which may since have closed.
        ledger.books.update((good, {}) for good, _ in state["issued"])
        for account in accounts:
            if account.is_open:
                ledger.open(account)
        ledger.issued.update(state["issued"])
        ledger.postings = state["postings"]
        for owner, indices in state["owned"].items():
            self.world._owners.accounts[owner] = [accounts[index] for index in indices]
        for name, counts in self._counts().items():
            counts.update(state["counts"][name])
        return accounts

    def blank(self, cls: type[Agent], name: str) -> Agent:
        """An agent with an id, and as yet no fields."""
        self.world._attach(agent := object.__new__(cls), name)
        return agent

    def admit(self, members: Iterable[Stateful], events: Iterable[Event]) -> None:
        for member in members:
            if isinstance(member, Agent) and member._present:
                self.world._admit(member)
        for event in events:
            self.world._clock.push(event)

    def restore_pulse(self, state: Mapping[str, Any]) -> None:
        """The second half: what is left of the open pulse."""
        world = self.world
        world._luck.begin(state["pulse"])
        for purpose, counters in state["draws"].items():
            world._luck.stream(purpose).counters.update(counters)
        world._wakeups.resume([(at, self.agents[name]) for at, name in state["wakeups"]])
        world._recorder.chain, world._recorder.closed_at = state["chain"]
        for name, rows in state["unhashed"].items():
            if name in self.records:
                self.records[name].packed += rows


def _bank_row(bank: Bank) -> tuple[Any, ...]:
    arrays = [array.astype("<i8").tobytes() for array in (bank.opening, bank.balance)]
    return (tuple(bank.id), bank.owner, bank.sector, bank.good, bank.floor, *arrays, bank.is_open)


def _bank(row: list[Any]) -> Bank:
    label, owner, sector, good, floor, *arrays, is_open = row
    opening, balance = (np.frombuffer(data, "<i8").astype(np.int64) for data in arrays)
    return Bank(Numbered(*label), owner, sector, good, floor, opening, balance, is_open)
