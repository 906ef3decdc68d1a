"""A queue at a barber's, written with a plain SimPy process and a Resource."""

import simpy

import econevents as ee


class Client(ee.Agent):
    wallet: ee.Account

    def wake(self, world):
        if world.now >= world.params.opens and self.random("shaggy").chance(0.2):
            world.env.process(world.part(Barber).visit(world, self))


class Barber(ee.Part):
    opens: int = ee.param(0)
    fee: float = ee.param(1, live=True)

    till: ee.Account

    takings = ee.flow("haircut")

    @ee.derived
    def chair(self):
        return simpy.Resource(self.world.env, capacity=1)

    def build(self, world):
        self.till = world.open_account()
        for _ in range(12):
            world.add(Client(wallet=world.open_account(world.money(100))))

    def visit(self, world, client):
        with self.chair.request() as turn:
            yield turn
            yield world.env.timeout(client.random("length").integer(600, 1800))
            world.pay(client.wallet, self.till, world.money(self.fee), "haircut")


scenario = ee.Scenario(Barber)
