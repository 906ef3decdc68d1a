"""A household policy that is a small neural network, trained by reinforcement learning."""

from collections.abc import Callable
from importlib.resources import files
from itertools import pairwise
from math import log

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, FiniteFloat, ValidationError

from econevents.economy.national.agents import Household
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.household_rules import CHOICES, HouseholdRules, Plan
from econevents.economy.national.month import HOURS
from econevents.engine.declarations import derived, metric, param, replaces, step
from econevents.engine.errors import InputError
from econevents.engine.inputs import File
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World

Floats = NDArray[np.float64]


class _Network(BaseModel):
    """Each layer is a matrix, with a row for each input and a last one for the biases."""

    layers: list[list[list[FiniteFloat]]]


class NeuralPolicy(Part):
    """Plans for households whose `policy` is `neural`, and measures what learners seek.

    A network scores the learner's twelve plans from what the household sees, and it takes the best.
    The network does not learn during a run.
    """

    needs = needs(CentralBank, after=[HouseholdRules])

    network: File | None = param(None, "Its weights, as JSON. By default, those that come with it")

    @derived
    def _layers(self) -> list[Floats]:
        given = self.network
        text = given.text() if given else (files(__package__) / "network.json").read_text("utf-8")
        sizes = (len(self.senses(self.world.agents(Household)[0])), len(CHOICES))
        try:
            layers = [np.array(each) for each in _Network.model_validate_json(text).layers]
            ends = [(sizes[0],), *(np.shape(each[0]) for each in layers)]
            wanted = [(inputs + 1, outputs) for (inputs,), (outputs,) in pairwise(ends)]
            if [each.shape for each in layers] == wanted and ends[-1] == sizes[1:]:
                return layers
        except (ValidationError, ValueError, IndexError):
            pass
        raise InputError(
            f"{given.name if given else 'network.json'} is no network from {sizes[0]} inputs to "
            f"{sizes[1]} plans. Make one with `python -m econevents_scenarios.open_macro.training`."
        )

    def build(self, world: World) -> None:
        if self.network:
            self._layers  # noqa: B018  # a bad file is refused before the run

    def senses(self, household: Household) -> list[float]:
        """The network's inputs, each scaled to about 1."""
        central = self.world.part(CentralBank)
        figures = central.figures
        pay = HOURS * (1 + household.skill) / 2 * figures.wage
        return [
            household.employer is not None,
            log(household.skill + 0.1),
            log(0.1 + household.deposit.balance / pay),
            log(0.1 + household.income / pay),
            10 * figures.unemployment,
            10 * (central.rate() - (figures.inflation or 0)),
        ]

    def scores(self, household: Household) -> Floats:
        """The network's outputs, one for each plan."""
        signal = np.array(self.senses(household))
        for depth, layer in enumerate(self._layers):
            signal = (np.tanh(signal) if depth else signal) @ layer[:-1] + layer[-1]
        return signal

    @step
    def choose_option(self, household: Household) -> int:
        """The plan with the highest score. Training replaces this, to try others."""
        return int(self.scores(household).argmax())

    @replaces(HouseholdRules.choose_plan)
    def _plan(self, usual: Callable[[Household], Plan], household: Household) -> Plan:
        if household.policy != "neural":
            return usual(household)
        return CHOICES[self.choose_option(household)]

    @metric(unit="log points")
    def reward(self, world: World) -> dict[str, float]:
        """The log of the month's consumption less the toil of its work, by households' policy."""
        rewards: dict[str, list[float]] = {}
        rules = world.part(HouseholdRules)
        for household in world.agents(Household) if world.now else ():
            rewards.setdefault(household.followed(), []).append(rules.learners_reward(household))
        return {policy: sum(each) / len(each) for policy, each in rewards.items()}
