"""The rebels: a council of three pays for propaganda, and says where a band may strike."""

from math import exp
from typing import Any

import econevents as ee
from econevents.economy import JobMarkets, Trade
from econevents.geography import Region, Settler
from econevents.society import Councillor, Councils

from .freight import Freight
from .realm import SETTING, Realm, Town, in_month
from .state import State

REBEL_WAGE, LOOTED = 8, 0.2
UNREST = 4
"""The yearly hazard of a rising in a town where everyone is a rebel."""


class Chief(Councillor):
    """One of the rebels' council of three."""

    ROLE = f"{SETTING} You sit in the council of the rebels, who live by loot and want to grow."

    daring: float

    def prefers(self, world: ee.World) -> dict[str, float]:
        return {"propaganda": 0.2 * self.daring, "odds": 0.6 * (1 - self.daring)}


class Rebellion(ee.Part):
    """Offers the trade of rebel in every town, and lets the rebels rise and loot once a year.

    The more of a town's people are rebels, the likelier it is to rise, unless its garrison is too
    strong. It comes after `Realm`, and needs `JobMarkets` and `Councils`. It also needs `State`,
    whose treasury it loots, and `Freight`, whose markets it pays for propaganda.
    """

    needs = ee.needs(Region, State, Freight, JobMarkets, Councils, after=[Realm])

    chest: ee.Account
    risings: int = 0

    battles = ee.record(town="agent", rebels="count", soldiers="count", loot="money")

    def build(self, world: ee.World) -> None:
        self.chest = world.open_account(world.money(world.params.residents))
        everyone = dict.fromkeys(world.agents(Town), world.params.residents)
        trade = Trade(world.money(REBEL_WAGE), self.chest, {**everyone}, voluntary=True)
        world.part(JobMarkets).trades["rebel"] = trade
        chiefs: list[Councillor] = [
            world.add(Chief(daring=self.random("daring").uniform())) for _ in range(3)
        ]
        world.part(Councils).found(
            "rebels",
            chiefs,
            propaganda=(0.1, 0, 1, "The share of the chest to spend on winning recruits"),
            odds=(0.3, 0, 10, "A town is a target if it has this many rebels to a soldier"),
        )

    def plans(self) -> dict[str, float]:
        return self.world.part(Councils).decision("rebels")

    def lure(self) -> float:
        """The chance that someone with no job and no contentment joins in a year."""
        return 0.3 * (1 + self.plans()["propaganda"])

    def pulse(self, world: ee.World) -> None:
        in_month(world, 10, self.campaign)

    def campaign(self, world: ee.World) -> None:
        """Pay for the year's propaganda, and see which towns rise."""
        spent = round(self.plans()["propaganda"] * self.chest.balance)
        world.pay(self.chest, world.part(Freight).markets, spent, "propaganda")
        for town in world.agents(Town):
            rebels, soldiers = self.band(town, "rebel"), self.band(town, "soldier")
            hazard = UNREST * len(rebels) / max(len(world.part(Region).people(town)), 1)
            is_target = len(rebels) >= self.plans()["odds"] * len(soldiers)
            town.rising = town.random("rising").chance(1 - exp(-hazard)) and is_target
            if town.rising:
                self.fight(town, rebels, soldiers)

    def band(self, town: Town, trade: str) -> list[Settler]:
        """Those in a town who follow a trade."""
        jobs = self.world.part(JobMarkets)
        return [each for each in self.world.part(Region).people(town) if jobs.job(each) == trade]

    def fight(self, town: Town, rebels: list[Settler], soldiers: list[Settler]) -> None:
        """Losses are those who leave the ranks. The rebels plunder the town and its tax office."""
        world, before = self.world, self.chest.balance
        strength = (max(len(soldiers), 0.5) / len(rebels)) ** 0.7
        for side, losses in ((soldiers, 0.1 / strength), (rebels, 0.1 * strength)):
            fortune = town.random("fortune").uniform(-0.03, 0.03)
            for fighter in side:
                if fighter.random("falling").chance(losses + fortune):
                    world.part(JobMarkets).quit_job(fighter)
        share, treasury = LOOTED / (1 + strength), world.part(State).treasury
        world.pay(treasury, self.chest, round(share * treasury.balance / 27), "loot")
        for person in world.part(Region).people(town):
            world.pay(person.purse, self.chest, round(share * person.purse.balance), "loot")
        self.risings += 1
        self.battles.add(town.id, len(rebels), len(soldiers), self.chest.balance - before)

    @ee.observation(Chief)
    def report(self, world: ee.World, chief: Chief) -> dict[str, Any]:
        sides = ("rebel", "soldier")
        counts = {t.name: [len(self.band(t, side)) for side in sides] for t in world.agents(Town)}
        return {"chest": self.chest.balance // 100, "rebels_and_soldiers_by_town": counts}

    @ee.metric(unit="per million people")
    def onsets_per_million(self, world: ee.World) -> dict[Town, float]:
        """Each town's risings in the year, for a million people."""
        people = world.part(Region).people
        return {t: 1e6 * t.rising / max(len(people(t)), 1) for t in world.agents(Town)}

    @ee.metric(unit="count")
    def soldiers_in(self, world: ee.World) -> dict[Town, int]:
        """Each town's garrison."""
        return {town: len(self.band(town, "soldier")) for town in world.agents(Town)}

    @ee.metric(cumulative=True, unit="count", leads=True)
    def rebellions(self, world: ee.World) -> int:
        """Risings so far."""
        return self.risings
