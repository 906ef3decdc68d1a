"""Learning by trial and error, in a table."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from econevents.engine.state import Agent


@dataclass
class Learner:
    """Q-learning among so many `options`. Keep it in a field; all who ask it share its table."""

    options: int
    """How many there are to choose from. They are numbered from 0."""
    rate: float = 0.05
    """The share of each surprise by which an option's value moves."""
    discount: float = 0.95
    """What the next reward is worth, against this one."""
    exploration: float = 0.05
    """The chance of trying an option at random."""
    values: dict[Hashable, list[float]] = field(default_factory=dict)
    """For each state met so far, what each option seems to be worth."""
    last: dict[Agent, tuple[Hashable, int]] = field(default_factory=dict)

    def choose(self, agent: Agent, state: Hashable, reward: float) -> int:
        """The option to take in `state`, once `reward` is credited to the agent's last one."""
        values = self.values.setdefault(state, [0.0] * self.options)
        if agent in self.last:
            before, taken = self.last[agent]
            surprise = reward + self.discount * max(values) - self.values[before][taken]
            self.values[before][taken] += self.rate * surprise
        luck = agent.random("exploration")
        tries = luck.chance(self.exploration)
        option = luck.integer(0, self.options - 1) if tries else values.index(max(values))
        self.last[agent] = (state, option)
        return option
