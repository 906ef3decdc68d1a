"""The government: a council of three sets the tax, the army, the upkeep and the route."""

from collections.abc import Callable
from typing import Any

import econevents as ee
from econevents.economy import JobMarkets
from econevents.geography import Climate, Region, Settler
from econevents.society import Councillor, Councils

from .realm import SETTING, Realm, Town

Leg = tuple[ee.Account, ee.Account, int, str]


class Minister(Councillor):
    """One of the government's council of three."""

    ROLE = (
        f"{SETTING} You sit in the council of the realm's government, which must bring the "
        "capital its grain, keep order, and pay its way."
    )

    thrift: float
    """From 0 to 1: how much it puts the treasury before the towns."""

    def prefers(self, world: ee.World) -> dict[str, float]:
        now, books = world.part(Councils).decision("government"), world.part(State).books()
        # A cheaper route wins freight step by step. The canal is kept up for what it carries.
        sea_is_cheaper = books.get("freight_by_sea", 1e9) < books.get("freight_by_canal", 1e9)
        target = 0.4 * (1 - self.thrift) if sea_is_cheaper else 1.0
        share = now["canal_share"] + 0.5 * (target - now["canal_share"])
        is_short = books["treasury_per_person"] < 1
        return {
            "tax": now["tax"] + (0.01 if is_short else -0.01 * (now["tax"] > 0.1)),
            "army": 0.03 + 0.04 * (1 - self.thrift) * books["towns_in_revolt"] / 27,
            "canal_share": share,
            "upkeep": share,
        }


class State(ee.Part):
    """The government: a treasury, a tax on wages, and three ministers who set each year's policy.

    They decide the tax rate, the size of the army, the canal's upkeep and its share of the freight.
    It comes after `JobMarkets`, whose payslips it taxes. It needs `Realm`, `Councils`, and
    `Climate` for what farmers lose to the weather.
    """

    needs = ee.needs(Region, Realm, Climate, Councils, after=[JobMarkets])

    treasury: ee.Account

    taxes = ee.flow("tax", doc="Tax collected so far")

    def build(self, world: ee.World) -> None:
        self.treasury = world.open_account(world.money(2 * world.params.residents))
        ministers: list[Councillor] = [
            world.add(Minister(thrift=self.random("thrift").uniform())) for _ in range(3)
        ]
        world.part(Councils).found(
            "government",
            ministers,
            tax=(0.1, 0, 0.5, "The rate on wages"),
            army=(0.03, 0, 0.2, "Soldiers for each person"),
            canal_share=(1, 0, 1, "Of the freight. The rest goes by sea, if that is open"),
            upkeep=(1, 0, 2, "Canal workers, relative to the usual number"),
        )

    def policy(self) -> dict[str, float]:
        """The council's latest `tax`, `army`, `canal_share` and `upkeep`."""
        return self.world.part(Councils).decision("government")

    def books(self) -> dict[str, float]:
        """What ministers know: the cost of each route, the treasury, revolts and joblessness."""
        world, region = self.world, self.world.part(Region)
        south, north = region.named("Southmouth"), region.named("Highseat")
        costs = {f"freight_by_{way}": region.freight(south, way)[north] for way in ("canal", "sea")}
        return {name: round(cost) for name, cost in costs.items() if cost < 1e9} | {
            "treasury_per_person": round(self.treasury.balance / 100 / world.params.residents, 2),
            "towns_in_revolt": sum(town.rising for town in world.agents(Town)),
            "jobless_percent": round(100 * (world.part(JobMarkets).unemployment(world) or 0)),
        }

    @ee.observation(Minister)
    def report(self, world: ee.World, minister: Minister) -> dict[str, Any]:
        return self.books()

    @ee.replaces(JobMarkets.payslip)
    def withhold(self, usual: Callable[..., list[Leg]], worker: Settler, trade: str) -> list[Leg]:
        """A farmer's pay suffers with the weather. Everyone but a rebel is taxed."""
        payer, purse, wage, kind = usual(worker, trade)[0]
        wage -= round(wage * self.world.part(Climate).shock(worker.town)) * (trade == "farmer")
        tax = round(self.policy()["tax"] * wage) * (trade != "rebel")
        return [(payer, purse, wage, kind), (purse, self.treasury, tax, "tax")]
