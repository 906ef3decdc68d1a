"""Trains the neural policy by advantage-weighted regression (Peng et al. 2019).

    python -m econevents_scenarios.open_macro.training network.json

In each round, households draw their plans by the network's scores. One network then learns what
each situation is worth, and the policy learns to repeat the plans that did better than that.
"""

import argparse
import json
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier, MLPRegressor
from threadpoolctl import threadpool_limits

import econevents as ee
from econevents.economy.national import Household, HouseholdRules, NeuralPolicy

Floats = NDArray[np.float64]

SIZES = (6, 16, 16, 12)
"""Of the layers, from what a household senses to its plans."""
DISCOUNT, TRACE = 0.95, 0.7
FIRST_SEED = 1_000_000
"""Far from those of any study, so that the policy is judged on economies that it never met."""


class Exploring(ee.Part):
    """Has neural households draw their plans, and notes what they saw, chose and got."""

    lives: dict[Household, list[list[float]]] = {}

    @ee.replaces(NeuralPolicy.choose_option)
    def draw(self, usual: Callable[[Household], int], household: Household) -> int:
        policy = self.world.part(NeuralPolicy)
        scores = policy.scores(household)
        option = household.random("option").pick(range(len(scores)), np.exp(scores - scores.max()))
        reward = self.world.part(HouseholdRules).learners_reward(household)
        self.lives.setdefault(household, []).append([*policy.senses(household), option, reward])
        return option


def live(network: str, seed: int, until: str, households: int) -> Floats:
    """By household and month: its senses, its option, and the reward for the month before."""
    sim = ee.Simulation(
        ee.load("open_macro").extend(Exploring),
        seed=seed,
        policy="neural",
        households=households,
        network=ee.File("network.json", network.encode()),
    )
    return np.array([*sim.run(until).world.part(Exploring).lives.values()])


def advantages(rewards: Floats, values: Floats) -> Floats:
    """How much better than expected things went after each choice but the last."""
    found = rewards[:, 1:] + DISCOUNT * values[:, 1:] - values[:, :-1]
    for month in reversed(range(found.shape[1] - 1)):
        found[:, month] += DISCOUNT * TRACE * found[:, month + 1]
    return found


def as_json(layers: list[Floats]) -> str:
    return json.dumps({"layers": [layer.round(4).tolist() for layer in layers]})


def train(rounds: int = 40, until: str = "6y", households: int = 100) -> str:
    """The text of a network's file. It begins as the policy that draws any plan."""
    network = as_json([np.zeros((inputs + 1, outputs)) for inputs, outputs in pairwise(SIZES)])
    settings = {"activation": "tanh", "learning_rate_init": 0.005, "random_state": 0}
    critic = MLPRegressor(hidden_layer_sizes=(32, 32), **settings)
    actor = MLPClassifier(hidden_layer_sizes=SIZES[1:-1], **settings)
    luck = np.random.default_rng(0)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool, threadpool_limits(1):
        for number in range(rounds):
            seeds = [FIRST_SEED + 2 * number + each for each in (0, 1)]
            runs = [pool.submit(live, network, seed, until, households) for seed in seeds]
            lives = np.concatenate([run.result() for run in runs])
            senses, options, rewards = lives[..., :-2], lives[:, :-1, -2], lives[..., -1]
            seen = senses[:, :-1].reshape(-1, SIZES[0])
            # The first month's reward is for no choice. Centring keeps the values small.
            mean, values = rewards[:, 1:].mean(), np.zeros(rewards.shape)
            for _ in range(4):
                better = advantages(rewards - mean, values)
                critic.partial_fit(seen, (values[:, :-1] + better).ravel())
                values = critic.predict(senses.reshape(-1, SIZES[0])).reshape(rewards.shape)
            better = advantages(rewards - mean, values).ravel()
            weights = np.exp(np.clip((better - better.mean()) / better.std(), -3, 3))
            for _ in range(3):
                rows = luck.choice(len(seen), len(seen), p=weights / weights.sum())
                actor.partial_fit(seen[rows], options.ravel()[rows], classes=range(SIZES[-1]))
            layers = zip(actor.coefs_, actor.intercepts_, strict=True)
            network = as_json([np.vstack(layer) for layer in layers])
            print(f"Round {number + 1} of {rounds}: mean reward {mean:.3f}", flush=True)
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train open_macro's neural policy.")
    parser.add_argument("out", type=Path, help="the file to write, for --set network=FILE")
    out = parser.parse_args().out
    if out.exists() or not out.parent.is_dir():
        parser.error(f"{out} exists already, or its folder does not. Choose another path.")
    out.write_text(train() + "\n", "utf-8")
