"""A market small enough to fit in seconds, whose truth is known.

Custom adjusts to its target at `speed`. `draw` and `stay` act only as their product, and `colour`
does nothing. A levy raises the price, and revenue falls if demand is elastic.
"""

import math

import econevents as ee


class Stall(ee.Agent):
    till: ee.Account
    side: str


class Bazaar(ee.Part):
    elasticity: float = ee.param(1.5, ge=0, le=10, plausible=(0.5, 2.5))
    speed: float = ee.param(0.5, gt=0, le=1, plausible=(0.1, 0.9))
    draw: float = ee.param(1, gt=0, plausible=(0.5, 2))
    stay: float = ee.param(1, gt=0, plausible=(0.5, 2))
    colour: float = ee.param(0.5, plausible=(0, 1))
    luck: float = ee.param(0.05, ge=0)
    levy: float = ee.param(0, ge=0, live=True)
    growth: float = ee.param(0, live=True)

    crowd: ee.Account
    custom: float = 1
    mood: float = 0
    price: float = 1
    fame: float = 1
    served: float = 0
    raised: float = 0

    def build(self, world):
        self.crowd = world.open_account(outside=True)
        self.fame = math.exp(self.luck * self.random("fame").normal() / 2)
        for side in ("north", "south"):
            world.add(Stall(till=world.open_account(), side=side))

    def pulse(self, world):
        day = world.now / ee.DAY
        self.price = (1 + 0.3 * math.sin(day / 2)) * (1 + self.levy)
        self.mood = 0.6 * self.mood + 0.8 * self.luck * self.random("mood").normal()
        self.custom += self.speed * (self.price**-self.elasticity - self.custom)
        buyers = 100 * self.draw * self.stay * self.fame * self.custom
        buyers *= math.exp(self.mood + self.growth * day)
        self.served += buyers
        self.raised += buyers * self.levy
        for stall, share in zip(world.agents(Stall), (0.25, 0.75), strict=True):
            world.pay(
                self.crowd,
                stall.till,
                world.money(round(share * buyers * self.price, 2)),
                kind="sale",
            )

    @ee.metric(cumulative=True)
    def revenue(self, world):
        return sum(stall.till.balance for stall in world.agents(Stall)) / world.minor_units

    @ee.metric(cumulative=True)
    def levied(self, world):
        return self.raised

    @ee.metric
    def busyness(self, world):
        return self.custom * math.exp(self.mood)

    @ee.metric
    def tills(self, world):
        return {stall.side: stall.till.balance / world.minor_units for stall in world.agents(Stall)}

    @ee.outcome(Stall)
    def takings(self, world, stall):
        return stall.till.balance / world.minor_units


scenario = ee.Scenario(Bazaar, pulse="1d", measure_every="1d")
