"""Firms whose output no arm changes, though some arms close firms or open them."""

import econevents as ee


class Firm(ee.Agent):
    size: int
    reports: bool = True


class Market(ee.Part):
    risk: float = ee.param(0, live=True)
    fee: int = ee.param(0, live=True)
    fires: int = 0
    demand: float = 0.0

    def build(self, world):
        for size in range(10, 70, 10):
            world.add(Firm(size=size))

    def pulse(self, world):
        self.fires += self.random("fire").uniform(0, 1) < self.risk
        self.demand = self.random("demand").uniform(0, 1)

    @ee.intervention
    def close(self, world, below: int):
        for firm in world.agents(Firm):
            if firm.size < below:
                world.remove(firm)

    @ee.intervention
    def admit(self, world):
        world.add(Firm(size=1000))

    @ee.intervention
    def silence(self, world):
        world.agents(Firm)[-1].reports = False

    @ee.metric
    def burnt(self, world):
        return self.fires

    @ee.metric
    def price(self, world):
        return self.demand + self.fee

    @ee.metric
    def sold(self, world):
        """Unknown when a fee meets weak demand."""
        return None if self.fee and self.demand < 0.5 else 9 * self.demand**3

    @ee.outcome(Firm)
    def output(self, world, firm):
        return firm.size + self.fee * firm.size / 10 if firm.reports else None


def largest(run, control):
    return {"largest": run.table("agents")["size"].max() + run.metrics["price"]}


exits = ee.Study(
    "exits",
    "Closing small firms, and a fee.",
    arms={"none": ee.Arm(), "close": ee.Arm("close(35)", "admit()"), "fee": ee.Arm("fee=1")},
    at="1h",
    until="5h",
    seeds=3,
    by=["size"],
    measure=largest,
    quadratic=("price", "sold"),
)

scenario = ee.Scenario(Market, studies=[exits])
