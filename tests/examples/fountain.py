"""A fountain that pays a beggar each hour. It is as small as a scenario with a payment can be."""

from typing import Literal

import econevents as ee


class Beggar(ee.Agent):
    hat: ee.Account


class Fountain(ee.Part):
    coins: float = ee.param(1, live=True, ge=0, le=100, unit="money")
    mood: Literal["calm", "wild"] = ee.param("calm", live=True)

    basin: ee.Account

    given = ee.flow("alms", doc="Alms so far")

    def build(self, world):
        self.basin = world.open_account(outside=True)
        world.add(Beggar(hat=world.open_account()))

    def pulse(self, world):
        world.pay(self.basin, world.agents(Beggar)[0].hat, world.money(self.coins), "alms")

    @ee.metric(unit="share")
    def fullness(self, world):
        return self.coins / 100


scenario = ee.Scenario(Fountain)
