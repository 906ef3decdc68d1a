"""Each pulse, every agent with a `wake` method wakes once, at a second of its own."""

from __future__ import annotations

from heapq import heappop
from typing import TYPE_CHECKING

import numpy as np

from econevents.engine.clock import WAKE, Event, fire
from econevents.engine.luck import Keys
from econevents.engine.times import time_text

if TYPE_CHECKING:
    from econevents.engine.state import Agent
    from econevents.engine.world import World

# So many are lined up at a time: enough for NumPy to pay, and few enough to stay in the cache.
GROUP = 512
_HALF = np.uint64(32)


class WakeUps:
    """All lists and arrays here run from the latest to the soonest, which pops off the end."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._keys: dict[Agent, int] = {}
        self._members: tuple[np.ndarray, Keys] | None = None
        self.resume([])

    def add(self, agent: Agent) -> None:
        self._keys[agent] = agent._key
        self._members = None

    def remove(self, agent: Agent) -> None:
        self._keys.pop(agent, None)
        self._members = None

    def draw(self, key: int, length: int) -> None:
        """Draw the pulse that opens now. One sort gives the seconds and the order within each."""
        if self._members is None:
            self._members = _arrays(self._keys)
        draws = self._members[1] * np.uint64(key)
        order = draws.argsort()[::-1]
        offsets = (draws[order] >> _HALF) * np.uint64(length) >> _HALF
        self._plan(*self._members, order, offsets + np.uint64(self._world.now))
        self.wait()

    def left(self) -> list[tuple[int, Agent]]:
        """What is left of the open pulse."""
        seconds = self._later_seconds.tolist() + self._seconds
        return list(zip(seconds, self._drawn[self._later].tolist() + self._agents, strict=True))

    def resume(self, left: list[tuple[int, Agent]]) -> None:
        agents, keys = _arrays({agent: agent._key for _, agent in left})
        self._plan(agents, keys, np.arange(len(left)), np.array([second for second, _ in left]))

    def _plan(self, agents: np.ndarray, keys: Keys, order: np.ndarray, seconds: np.ndarray) -> None:
        self._drawn, self._drawn_keys = agents, keys
        self._later, self._later_seconds = order, seconds
        self._line_up()

    def _line_up(self) -> None:
        group = self._later[-GROUP:]
        self._agents: list[Agent] = self._drawn[group].tolist()
        self._seconds: list[int] = self._later_seconds[-GROUP:].tolist()
        self._later, self._later_seconds = self._later[:-GROUP], self._later_seconds[:-GROUP]
        if len(self._drawn) > GROUP:
            self._world._luck.prepare(self._agents, self._drawn_keys[group], len(self._drawn))

    def wait(self) -> None:
        if not self._seconds and len(self._later):
            self._line_up()
        if self._seconds:
            self._world._clock.call(self._seconds[-1], WAKE, self._wake)

    def _wake(self, _: object) -> None:
        world, seconds, agents = self._world, self._seconds, self._agents
        queue = world._clock.queue
        while seconds:
            second = seconds.pop()
            # SimPy takes over only if something other than one of our events is due first.
            while queue[0][0] <= second:
                if type(queue[0][3]) is not Event:
                    seconds.append(second)
                    self.wait()
                    return
                world.now, _, _, event = heappop(queue)
                fire(event)
            agent = agents.pop()
            if agent.busy_until <= second:
                world.now = second
                try:
                    agent.wake(world)
                except Exception as error:
                    error.add_note(f"While {agent.id} was awake, at {time_text(second)}.")
                    raise
        self.wait()


def _arrays(keys: dict[Agent, int]) -> tuple[np.ndarray, Keys]:
    return np.fromiter(keys, object, len(keys)), np.fromiter(keys.values(), np.uint64, len(keys))
