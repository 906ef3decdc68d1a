"""A village is a state while its people's pledges cover a canal. No one is made to pay."""

from typing import Any

import econevents as ee
from econevents.geography import Region, Settler
from econevents.minds import Choosing
from econevents.society import Demography

from .plain import ALONE_KM, Farmer, Plain, Village

LEAVES = 0.03


class States(ee.Part):
    """Lets the farmers of each dry village pledge tribute for a canal, and collects it yearly.

    A village is a state for as long as its pledges cover the cost, which grows with its distance
    from the river. Where there is no state, some farmers leave for watered land. It needs `Plain`,
    `Region` and `Demography`.
    """

    needs = ee.needs(Plain, Region, Demography)

    canal_cost: float = ee.param(
        6, "For a kilometre, each year", live=True, ge=0, label="Cost of a canal", unit="money"
    )
    digging_years: int = ee.param(
        2, "Before water flows", live=True, ge=0, label="Time to dig a canal", unit="years"
    )

    pledges: dict[Settler, int] = {}
    """The most that each will pay this year."""
    years: dict[Village, int] = {}
    """For each state, how long it has stood."""
    paying: dict[Village, float] = {}
    diggers: ee.Account

    tribute_paid = ee.flow("tribute", doc="Tribute so far", leads=True)

    def build(self, world: ee.World) -> None:
        self.diggers = world.open_account(outside=True, sector="diggers")

    def cost(self, village: Village) -> int:
        """Of a year of a village's canal, in minor units."""
        return self.world.money(self.canal_cost * village.to_river_km)

    @ee.action
    def pledge(self, farmer: Farmer, most: float) -> None:
        """Say the most that you will pay this year for a canal to your village.
        It is collected only if all pledges together cover the cost, and then in proportion.
        """  # noqa: D205  # one paragraph, all of which the model is shown
        self.pledges[farmer] = self.world.money(most)

    @ee.on(Choosing)
    def decide(self, world: ee.World, news: Choosing) -> None:
        """Pledge part of what water would add. With no water, think of leaving."""
        farmer, plain, village = news.agent, world.part(Plain), news.agent.town
        if not isinstance(village, Village) or village.to_river_km < ALONE_KM:
            return
        gain = plain.usual_harvest(True) - plain.usual_harvest(False)
        self.pledge(farmer, round(farmer.trust * gain, 2))
        if gain and village not in self.years and farmer.random("leaving").chance(LEAVES):
            demography = world.part(Demography)
            nearby = demography.neighbours(village)
            if watered := [v for v in nearby if isinstance(v, Village) and v.is_watered()]:
                demography.move_to(farmer, farmer.random("whither").pick(watered))

    def pulse(self, world: ee.World) -> None:
        world.schedule(self.assemble, after=world.scenario.pulse - 2)

    def assemble(self, world: ee.World) -> None:
        """Collect the tribute wherever the pledges cover the cost. Elsewhere, any state falls."""
        standing, self.paying = {}, {}
        for village in world.agents(Village):
            people = world.part(Region).people(village)
            offers = {p: min(self.pledges.get(p, 0), p.purse.balance) for p in people}
            cost, offered = self.cost(village), sum(offers.values())
            if offered >= max(cost, 1):
                standing[village] = self.years.get(village, 0) + 1
                for person, offer in offers.items():
                    world.pay(person.purse, self.diggers, -(-offer * cost // offered), "tribute")
                self.paying[village] = cost / len(people) / world.minor_units
            village.has_canal = standing.get(village, -1) >= self.digging_years
        self.years, self.pledges = standing, {}

    @ee.observation(Farmer)
    def works(self, world: ee.World, farmer: Farmer) -> dict[str, Any]:
        if not isinstance(village := farmer.town, Village):
            return {}
        return {
            "yearly_cost_of_a_canal": self.cost(village) / world.minor_units,
            "years_until_water": max(0, self.digging_years - self.years.get(village, 0)),
        }

    @ee.metric(unit="share", leads=True)
    def state_in(self, world: ee.World) -> dict[Village, bool]:
        """Whether each village is a state."""
        return {village: village in self.years for village in world.agents(Village)}

    @ee.metric(unit="share")
    def canal_in(self, world: ee.World) -> dict[Village, bool]:
        """Whether each has a working canal."""
        return {village: village.has_canal for village in world.agents(Village)}

    @ee.metric(unit="money")
    def tribute_in(self, world: ee.World) -> dict[Village, float]:
        """What a household there paid in the year."""
        return {village: self.paying.get(village, 0) for village in world.agents(Village)}

    @ee.metric(unit="count", leads=True)
    def states(self, world: ee.World) -> int:
        """Villages that are states."""
        return len(self.years)
