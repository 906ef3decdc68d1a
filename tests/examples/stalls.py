"""A market whose classes, payments and tables share no name with the town's."""

import econevents as ee
from econevents.geography import Streets


class Stall(ee.Agent):
    name: str
    wares: str
    east: float
    north: float
    box: ee.Account
    crate: ee.Account


class Shopper(ee.Agent):
    pouch: ee.Account

    def wake(self, world):
        market, stall = world.part(Market), self.random("stall").pick(world.agents(Stall))
        money = (self.pouch, stall.box, world.money(market.tag), "takings")
        if world.post([money, (stall.crate, market.eaten[stall.wares], 1, "handover")]):
            market.receipts.add(self, stall, world.money(market.tag))


class Market(ee.Part):
    selling = ee.roles.sellers(Stall, paid="takings", goods="handover", group="wares")
    pitches = ee.roles.on_map(Stall, lon="east", lat="north")
    tags = ee.record("prices", stall="agent", ware=str, cents="money")
    receipts = ee.record(shopper="agent", stall="agent", paid="money")

    tag: float = ee.param(2.5, live=True, label="Price of anything", unit="money")
    goal: float = ee.param(0.5, label="Goal")

    eaten: dict[str, ee.Account] = {}

    def build(self, world):
        world.currency = "KES"
        self.eaten = {w: world.open_account(good=w, owner=self, name=w) for w in ("figs", "tea")}
        for number, place in enumerate(world.part(Streets).town.places[:4]):
            wares = ("figs", "tea")[number % 2]
            crate = world.open_account(100, good=wares)
            where = {"east": place.lon, "north": place.lat}
            stall = Stall(
                name=f"Pitch {number}", wares=wares, box=world.open_account(), crate=crate, **where
            )
            self.tags.add(world.add(stall), wares, world.money(self.tag))
        for number in range(5):
            world.add(Shopper(pouch=world.open_account(world.money(10 + 10 * number))))

    @ee.metric(unit="count")
    def stalls(self, world):
        return len(world.agents(Stall))

    @ee.metric(unit="share", leads=True, reference="goal")
    def broke(self, world):
        shoppers = world.agents(Shopper)
        return sum(not each.pouch.balance for each in shoppers) / len(shoppers)

    @ee.outcome(Stall, money=True)
    def turnover(self, world, stall):
        return stall.box.balance


scenario = ee.Scenario(Streets, Market, map="generated:30")
