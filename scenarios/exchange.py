"""People pass coins to each other at random, and become unequal by luck alone."""

import econevents as ee
from econevents.analysis import gini


class Person(ee.Agent):
    """Gives coins to someone else, drawn at random, in each pulse that it can afford to."""

    wallet: ee.Account

    def wake(self, world: ee.World) -> None:
        people = world.agents(Person)
        other = people[self.random("payee").integer(0, len(people) - 2)]
        # The draw leaves out the last person, who stands in for oneself.
        payee = people[-1] if other is self else other
        world.pay(self.wallet, payee.wallet, world.params.coins, "gift")


class Exchange(ee.Part):
    """Adds people with equal wallets, and measures how unequal they become. It stands alone."""

    riches = ee.roles.wealth(Person, "wealth")

    people: int = ee.param(100, "How many people there are", ge=2, le=1_000_000, unit="count")
    endowment: float = ee.param(0.1, "What each starts with", ge=0, unit="money")
    coins: int = ee.param(1, "What each gives away in a pulse", live=True, ge=0, unit="minor units")

    given = ee.flow("gift", doc="Money given so far", leads=True)

    def build(self, world: ee.World) -> None:
        for _ in range(self.people):
            world.add(Person(wallet=world.open_account(world.money(self.endowment))))

    @ee.metric(unit="index", leads=True)
    def gini(self, world: ee.World) -> float:
        """Inequality of wealth, from 0 to 1."""
        return gini([person.wallet.balance for person in world.agents(Person)])

    @ee.outcome(Person, unit="money")
    def wealth(self, world: ee.World, person: Person) -> float:
        """What a person holds."""
        return person.wallet.balance / world.minor_units


scenario = ee.Scenario(Exchange, measure_every="1d")
