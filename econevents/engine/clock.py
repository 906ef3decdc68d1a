"""SimPy's clock and queue, with an order within each second that a restore cannot change."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappush
from typing import TYPE_CHECKING, Any, cast

import simpy
from simpy.events import NORMAL, EventPriority

from econevents.engine.errors import ScenarioError
from econevents.engine.luck import MASK
from econevents.engine.times import time_text

if TYPE_CHECKING:
    from econevents.engine.state import Stateful
    from econevents.engine.world import World

# The phases of one second, as SimPy priorities. Users' own SimPy events have 0 and 1.
CLOSE, STOP, FORK, OPEN, INTERVENE = (-(phase << 32) for phase in (5, 4, 3, 2, 1))
EVENTS, WAKE = 1 << 104, 2 << 104


class _Call:
    """The least that SimPy accepts as an event."""

    __slots__ = ("callbacks",)
    _ok = True

    def __init__(self, callback: Callable[[Any], None]) -> None:
        self.callbacks = (callback,)


class Event:
    """A call to come, as data: at `time`, the method `handler` of `target` gets `payload`."""

    __slots__ = ("callbacks", "handler", "number", "payload", "pending", "target", "time")
    _ok = True

    def __init__(
        self, time: int, target: Stateful, handler: str, payload: tuple[Any, ...], number: int
    ) -> None:
        self.time = time
        self.target = target
        self.handler = handler
        self.payload = payload
        self.number = number
        self.pending = True
        self.callbacks = _FIRE

    def cancel(self) -> None:
        """Keep it from happening. If it has happened already, this does nothing."""
        self.pending = False

    def __repr__(self) -> str:
        return f"<Event {self.target.id}.{self.handler}{self.payload} at {time_text(self.time)}>"


def fire(event: Event) -> None:
    target = event.target
    if event.pending and target._present:
        event.pending = False
        try:
            getattr(target, event.handler)(target.world, *event.payload)
        except Exception as error:
            error.add_note(f"In {target.id}.{event.handler}, at {time_text(event.time)}.")
            raise


_FIRE = (fire,)


class Clock(simpy.Environment):
    def __init__(self, world: World) -> None:
        self._world = world
        super().__init__(world.now)
        self.queue = cast("list[tuple[int, int, int, Any]]", self._queue)
        self._running = False

    # The time lives on the world, where reading it costs least.
    @property
    def _now(self) -> float:
        return self._world.now

    @_now.setter
    def _now(self, time: Any) -> None:
        self._world.now = time

    def schedule(
        self, event: simpy.Event, priority: EventPriority = NORMAL, delay: float = 0
    ) -> None:
        if delay != int(delay):
            raise ScenarioError(f"Time is whole seconds, so a delay of {delay} needs round().")
        super().schedule(event, priority, int(delay))

    def call(self, time: int, priority: int, callback: Callable[[Any], None]) -> None:
        """Queue one of the engine's own steps. These are not saved: a restore queues them anew."""
        heappush(self.queue, (time, priority, next(self._eid), _Call(callback)))

    def push(self, event: Event) -> None:
        # The targets are shuffled anew each second, so that no one wins every tie.
        rank = event.target._key * (event.time + 1) & MASK
        priority = EVENTS | rank << 40 | event.number
        heappush(self.queue, (event.time, priority, next(self._eid), event))

    def events(self) -> list[Event]:
        """The pending events, in the order in which they will happen."""
        return [
            event
            for *_, event in sorted(self.queue)
            if type(event) is Event and event.pending and event.target._present
        ]

    def advance(self, time: int) -> None:
        """Do everything before `time`, and nothing at it but closing a pulse."""
        self._world._watch.start()
        self.call(time, STOP, self._stop)
        self._running = True
        step = self.step
        while self._running:
            step()

    def _stop(self, _: object) -> None:
        self._running = False
