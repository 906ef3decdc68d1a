"""The model of `exchange`, written once for everyone, so that it runs a million people."""

import numpy as np

import econevents as ee
from econevents.analysis import gini


class Givers(ee.Crowd):
    """In each pulse, all who can afford to give coins to someone else, drawn at random."""

    wallet: ee.Accounts

    def wake(self, world: ee.World) -> None:
        payee = self.draws("payee").integer(0, self.size - 2)
        # The draw leaves out the last person, who stands in for oneself.
        payee[payee == np.arange(self.size)] = self.size - 1
        world.pay_each(self.wallet, self.wallet[payee], world.params.coins, "gift")


class CrowdExchange(ee.Part):
    """Adds a crowd with equal wallets, and measures how unequal they become. It stands alone."""

    riches = ee.roles.wealth(Givers, "wealth")

    people: int = ee.param(100, "How many people there are", ge=2, le=10_000_000, unit="count")
    endowment: float = ee.param(0.1, "What each starts with", ge=0, unit="money")
    coins: int = ee.param(1, "What each gives away in a pulse", live=True, ge=0, unit="minor units")

    given = ee.flow("gift", doc="Money given so far", leads=True)

    crowd: Givers

    def build(self, world: ee.World) -> None:
        wallets = world.open_accounts(self.people, world.money(self.endowment))
        self.crowd = world.add(Givers(size=self.people, wallet=wallets))

    @ee.metric(unit="index", leads=True)
    def gini(self, world: ee.World) -> float:
        """Inequality of wealth, from 0 to 1."""
        return gini(self.crowd.wallet.balance)

    @ee.outcome(Givers, unit="money")
    def wealth(self, world: ee.World, givers: Givers) -> np.ndarray:
        """What a person holds."""
        return givers.wallet.balance / world.minor_units


scenario = ee.Scenario(CrowdExchange, measure_every="1d")
