"""Villagers earn, eat and grumble. By rule the jobless move on, or take up arms."""

from typing import Any

import econevents as ee
from econevents.economy import JobMarkets
from econevents.minds import Choosing, Impression
from econevents.society import Demography, Talk

from .freight import Freight
from .realm import Town, Villager, in_month
from .rebellion import Rebellion

LIVING_COSTS = 8
SPEAKS, MOVES, SWAYED = 0.1, 0.05, 0.05


class Villagers(ee.Part):
    """Pays the villagers and charges their living costs, and decides for them by rule.

    Contentment follows pay, and what others say. Someone with no job takes any honest one. If there
    is none, they may join the rebels or move to a town nearby. It needs `JobMarkets`, `Freight`,
    `Rebellion`, `Demography` and `Talk`.
    """

    needs = ee.needs(JobMarkets, Freight, Rebellion, Demography, Talk)

    jobless: dict[Town, float] = {}
    """Each town's share, at the last payday."""

    def pulse(self, world: ee.World) -> None:
        in_month(world, 11, self.settle_the_year)

    def settle_the_year(self, world: ee.World) -> None:
        jobs, markets = world.part(JobMarkets), world.part(Freight).markets
        jobs.pay()
        needs = world.money(LIVING_COSTS)
        for villager in world.agents(Villager):
            cash = villager.purse.balance
            # Half of what is left over is spent as well.
            world.pay(villager.purse, markets, min(cash, (needs + cash) // 2), "living")
            ease = min(1, 0.6 * jobs.earned[villager] / needs)
            villager.content += 0.5 * (ease - villager.content)
        self.jobless = {town: jobs.jobless_share(town) for town in world.agents(Town)}

    @ee.on(Choosing)
    def decide(self, world: ee.World, news: Choosing) -> None:
        villager, jobs = news.agent, world.part(JobMarkets)
        if villager.random("speaking").chance(SPEAKS):
            text = "Times are good." if villager.content > 0.5 else "Times are hard."
            world.part(Talk).say(villager, text, "times", 2 * villager.content - 1)
        job = jobs.job(villager)
        if job in (None, "rebel") and (
            honest := [*jobs.vacancies(villager.town).keys() - {"rebel"}]
        ):
            jobs.take_job(villager, min(honest))
        elif job is None:
            lure = (1 - villager.content) * world.part(Rebellion).lure()
            if villager.random("joining").chance(lure):
                jobs.take_job(villager, "rebel")
            elif villager.random("moving").chance(MOVES) and villager.purse.balance:
                demography = world.part(Demography)
                nearby = demography.neighbours(villager.town)
                demography.move_to(villager, villager.random("whither").pick(nearby))

    @ee.on(Impression)
    def take_to_heart(self, world: ee.World, news: Impression) -> None:
        if isinstance(listener := news.agent, Villager):
            listener.content += SWAYED * ((1 + news.sentiment) / 2 - listener.content)

    @ee.observation(Villager)
    def mood(self, world: ee.World, villager: Villager) -> dict[str, Any]:
        rising = isinstance(villager.town, Town) and villager.town.rising
        return {"contentment": round(villager.content, 2), "town_in_revolt": rising}

    @ee.metric(unit="share")
    def jobless_in(self, world: ee.World) -> dict[Town, float]:
        """The share of each town's people with no job. A rebel has one."""
        return self.jobless
