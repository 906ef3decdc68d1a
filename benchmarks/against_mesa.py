"""Print the cost of one payment in `exchange` and `crowd`, beside SimPy, Mesa and plain NumPy.

Usage: python benchmarks/against_mesa.py
All make the same payments: each hour, everyone with a coin gives one to someone else. Only ours
keep books, check them, hash their history and write it to disk.
"""

import random
from time import perf_counter

import mesa
import numpy as np
import simpy
from mesa.experimental.devs import DEVSimulator
from ratios import cost, race, show

import econevents as ee

COINS = 10


def give(people: list, index: int, luck: random.Random) -> None:
    giver, other = people[index], people[luck.randrange(len(people) - 1)]
    if giver.coins:
        giver.coins -= 1
        (people[-1] if other is giver else other).coins += 1


class Person(mesa.Agent):
    def __init__(self, model: "Exchange") -> None:
        super().__init__(model)
        self.coins, self.index = COINS, len(model.people)

    def step(self) -> None:
        give(self.model.people, self.index, self.random)

    def wake(self, hour: int) -> None:
        self.step()
        self.wake_in(hour + 1)

    def wake_in(self, hour: int) -> None:
        second = hour * ee.HOUR + self.random.randrange(ee.HOUR)
        self.model.simulator.schedule_event_absolute(self.wake, second, function_args=[hour])


class Exchange(mesa.Model):
    def __init__(self, count: int) -> None:
        super().__init__(seed=0)
        self.people: list[Person] = []
        for _ in range(count):
            self.people.append(Person(self))

    def step(self) -> None:
        self.agents.shuffle_do("step")


def timed(run, wake_ups: int) -> float:
    began = perf_counter()
    run()
    return (perf_counter() - began) / wake_ups


def scheduler(count: int, pulses: int) -> float:
    model = Exchange(count)
    model.simulator = DEVSimulator()
    model.simulator.setup(model)
    for person in model.people:
        person.wake_in(0)
    return timed(lambda: model.simulator.run_until(pulses * ee.HOUR - 1), count * pulses)


def lock_step(count: int, pulses: int) -> float:
    model = Exchange(count)
    return timed(lambda: [model.step() for _ in range(pulses)], count * pulses)


def bare_simpy(count: int, pulses: int) -> float:
    env, model = simpy.Environment(), Exchange(count)

    def live(person: Person):
        for start in range(0, pulses * ee.HOUR, ee.HOUR):
            yield env.timeout(start + model.random.randrange(ee.HOUR) - env.now)
            person.step()

    for person in model.people:
        env.process(live(person))
    env.run(until=1)
    return timed(env.run, count * pulses)


def plain_numpy(count: int, pulses: int) -> float:
    luck, coins, places = np.random.default_rng(0), np.full(count, COINS), np.arange(count)

    def step() -> None:
        other = luck.integers(count - 1, size=count)
        other[other == places] = count - 1
        able = coins > 0
        coins[:] += np.bincount(other[able], minlength=count) - able

    return timed(lambda: [step() for _ in range(pulses)], count * pulses)


def compare(scenario: str, count: int, pulses: int, targets: dict) -> None:
    sim = ee.Simulation(scenario, people=count)
    for other, target in targets.items():
        theirs, ours, spread = race(
            lambda: other(count, pulses),  # noqa: B023
            lambda: cost(sim, count, pulses),
            3 if scenario == "exchange" and count > 1000 else 5,
        )
        detail = f"{ours * 1e6:.3g} against {theirs * 1e6:.3g} us; {spread}"
        show(f"{scenario} / {other.__name__}, {count:,} agents", ours / theirs, target, detail)


if __name__ == "__main__":
    print(f"Mesa {mesa.__version__}, SimPy {simpy.__version__}")
    compare("exchange", 100, 4000, {scheduler: 1 / 2, lock_step: None, bare_simpy: None})
    compare("exchange", 100_000, 24, {scheduler: 1 / 6, lock_step: 2, bare_simpy: None})
    peers = {scheduler: None, lock_step: 1 / 5, bare_simpy: None, plain_numpy: 25}
    compare("crowd", 100_000, 24, peers)
