"""A SimPy process keeps one Random for all its customers, who queue for a number of tills."""

import simpy

import econevents as ee


class Kiosk(ee.Part):
    appeal: float = ee.param(0.5, live=True)
    tills: int = ee.param(1, live=True, ge=1)
    service_s: int = ee.param(1)

    street: ee.Account
    cash: ee.Account

    takings = ee.flow("sale")

    @ee.derived
    def counter(self):
        return simpy.Resource(self.world.env, self.tills)

    @ee.on(ee.ParameterChanged)
    def staff(self, world, change):
        if change.name == "tills":
            ee.resize(self.counter, self.tills)

    def build(self, world):
        self.street, self.cash = world.open_account(outside=True), world.open_account()
        world.env.process(self.passers_by(world))

    def passers_by(self, world):
        luck = self.random("passers-by")
        while True:
            yield world.env.timeout(1 + round(luck.exponential(600)))
            if luck.chance(self.appeal):
                world.env.process(self.serve(world))

    def serve(self, world):
        with self.counter.request() as turn:
            yield turn
            yield world.env.timeout(self.service_s)
            world.pay(self.street, self.cash, world.money(1), "sale")


scenario = ee.Scenario(Kiosk)
