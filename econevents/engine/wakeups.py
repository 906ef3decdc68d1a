"""Each pulse, every agent with a `wake` method wakes once, at a second of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from econevents.engine.clock import WAKE
from econevents.engine.luck import Keys
from econevents.engine.times import time_text

if TYPE_CHECKING:
    from econevents.engine.state import Agent
    from econevents.engine.world import World

_HALF = np.uint64(32)


class WakeUps:
    def __init__(self, world: World) -> None:
        self._world = world
        self._members: dict[Agent, None] = {}
        self._arrays: tuple[np.ndarray, Keys] | None = None
        # What is left of the open pulse, latest first, so that the next one pops off the end.
        self.seconds: list[int] = []
        self.agents: list[Agent] = []

    def add(self, agent: Agent) -> None:
        self._members[agent] = None
        self._arrays = None

    def remove(self, agent: Agent) -> None:
        self._members.pop(agent, None)
        self._arrays = None

    def draw(self, key: int, length: int) -> None:
        """Draw the pulse that opens now. One sort gives the seconds and the order within each."""
        if self._arrays is None:
            count = len(self._members)
            self._arrays = (
                np.fromiter(self._members, object, count),
                np.fromiter((agent._key for agent in self._members), np.uint64, count),
            )
        agents, keys = self._arrays
        draws = keys * np.uint64(key)
        order = draws.argsort()[::-1]
        offsets = (draws[order] >> _HALF) * np.uint64(length) >> _HALF
        self.seconds = (offsets + np.uint64(self._world.now)).tolist()
        self.agents = agents[order].tolist()
        self.wait()

    def wait(self) -> None:
        if self.seconds:
            self._world._clock.call(self.seconds[-1], WAKE, self._wake)

    def _wake(self, _: object) -> None:
        world, seconds, agents = self._world, self.seconds, self.agents
        queue = world._clock.queue
        # Going through SimPy's queue is only needed when something in it is due first.
        while seconds and queue[0][0] > seconds[-1]:
            second, agent = seconds.pop(), agents.pop()
            if agent.busy_until <= second:
                world.now = second
                try:
                    agent.wake(world)
                except Exception as error:
                    error.add_note(f"While {agent.id} was awake, at {time_text(second)}.")
                    raise
        self.wait()
