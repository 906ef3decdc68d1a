"""The canal's year: it silts up, is dredged, and carries freight, which makes work in towns."""

from math import exp
from statistics import fmean

import econevents as ee
from econevents.economy import JobMarkets, Trade
from econevents.geography import Climate, Region

from .realm import Realm, Town, in_month
from .state import State

WAGES = {"farmer": 10, "merchant": 30, "soldier": 20, "canal worker": 15}
# Shares of a town's first people.
IN_WORK, MERCHANTS_PER_MARKET, CANAL_WORKERS_PER_KM = 0.95, 0.07, 0.0005
FULL_UPKEEP = 0.3
"""What the usual number of workers restores, which offsets all but the worst years."""
REACH_KM = 80


class Freight(ee.Part):
    """Silts and dredges the canal each year, and turns its traffic into jobs in the towns.

    Once the sea route opens, the government may send freight that way. Merchants near the canal
    then lose their places, and so do the workers who keep it up. It comes after `Realm` and
    `State`. It needs `JobMarkets`, and `Climate`, since bad years silt the canal.
    """

    needs = ee.needs(Region, Climate, JobMarkets, after=[Realm, State])

    sea_route: bool = ee.param(
        True, "Whether the sea route opens", live=True, label="The sea route opens"
    )
    sea_route_year: int = ee.param(6, "When", ge=3, label="Year in which the sea route opens")
    upkeep_efficiency: float = ee.param(
        1, "Multiplies what upkeep restores", live=True, ge=0, label="Efficiency of upkeep"
    )
    trade_makes_jobs: bool = ee.param(True, "If not, jobs stay as they began", live=True)

    has_sea: bool = False
    traffic: float = 1.0
    markets: ee.Account
    """Outside: it buys the harvest and the merchants' services, and sells what people live on."""

    def build(self, world: ee.World) -> None:
        self.markets = world.open_account(outside=True, sector="markets")
        jobs, treasury = world.part(JobMarkets), world.part(State).treasury
        for name, wage in WAGES.items():
            payer = self.markets if name in ("farmer", "merchant") else treasury
            jobs.trades[name] = Trade(world.money(wage), payer)
        # Fields make up the difference, so that all towns start with the same share in work.
        for town in world.agents(Town):
            others = self.open_places(town, 1, 1)
            jobs.trades["farmer"].places[town] = round(IN_WORK * self.size()) - others
        jobs.match()

    def size(self) -> float:
        """How many people a town had at the start."""
        return float(self.world.params.residents / len(self.world.agents(Town)))

    def open_places(self, town: Town, traffic: float, upkeep: float) -> int:
        """Set a town's places for merchants, canal workers and soldiers, and return their sum."""
        trades, army = self.world.part(JobMarkets).trades, self.world.part(State).policy()["army"]
        exposure = exp(-town.to_canal_km / REACH_KM)
        shares = {
            "merchant": MERCHANTS_PER_MARKET * town.markets * (1 - exposure * (1 - traffic)),
            "canal worker": CANAL_WORKERS_PER_KM * town.canal_km * upkeep,
            "soldier": army,
        }
        for name, share in shares.items():
            trades[name].places[town] = round(share * self.size())
        return sum(trades[name].places[town] for name in shares)

    def pulse(self, world: ee.World) -> None:
        world.schedule(self.open_the_sea)
        in_month(world, 1, self.ship)

    def open_the_sea(self, world: ee.World) -> None:
        is_open = self.sea_route and world.now >= self.sea_route_year * world.scenario.pulse
        if is_open != self.has_sea:
            region = world.part(Region)
            region.set_open(next(s for s in region.stretches if s.kind == "sea"), is_open)
            self.has_sea = is_open

    def ship(self, world: ee.World) -> None:
        """Silt and restore the canal, send the year's freight, and fill the jobs that result."""
        policy, climate = world.part(State).policy(), world.part(Climate)
        stretches = world.part(Region).stretches
        canal = [each for each in stretches if each.kind == "canal"]
        restored = FULL_UPKEEP * self.upkeep_efficiency * policy["upkeep"]
        for stretch in canal:
            silted = max(0, 0.9 * stretch.condition - 0.6 * fmean(map(climate.shock, stretch.ends)))
            stretch.condition = min(1, silted + restored)
        has_choice = any(each.kind == "sea" and each.is_open for each in stretches)
        navigable = fmean(each.condition * each.is_open for each in canal)
        self.traffic = navigable * (policy["canal_share"] if has_choice else 1)
        levels = (self.traffic, policy["upkeep"]) if self.trade_makes_jobs else (1, 1)
        for town in world.agents(Town):
            self.open_places(town, *levels)
        world.part(JobMarkets).match()

    @ee.metric(unit="share", leads=True)
    def canal_traffic(self, world: ee.World) -> float:
        """Relative to a sound canal with all the freight."""
        return self.traffic
