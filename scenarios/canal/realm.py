"""The map and its people: 15 towns along a canal, and 12 inland."""

from collections.abc import Callable

import econevents as ee
from econevents.geography import Region, Settlement, Settler
from econevents.minds import Chooser

SETTING = (
    "You live in a large farming realm, whose capital Highseat is fed by the Long Water canal."
)
CANAL_TOWNS = 15
INLAND_KM = (60, -110, 170, -230, 290, -350) * 2
SYLLABLES = ("Or", "Vel", "Tam", "Isk", "Bru", "Neth", "Quo", "Sar", "Eld"), ("ath", "iby", "unde")


class Town(Settlement):
    """A settlement on the canal, or inland with a road to it."""

    markets: int
    """From 1 to 3. Each employs merchants."""
    canal_km: float = 0.0
    """Within its bounds."""
    to_canal_km: float = 0.0
    """0 for a town on the canal."""
    rising: bool = False
    """Whether it rose in revolt at the last campaign."""


class Villager(Settler, Chooser):
    """Someone who works, moves or rebels, and decides which once a year."""

    ROLE = (
        f"{SETTING} Once a year you decide what to do. Living costs 8 a year, and wages are "
        "taxed. Anyone may join the rebels, who pay their own, or leave them."
    )

    content: float = 0.5
    """From 0 to 1."""


def in_month(world: ee.World, month: int, method: Callable[[ee.World], None]) -> None:
    """Councils meet on the year's first day. Villagers act throughout it."""
    world.schedule(method, after=f"{month}mo")


class Realm(ee.Part):
    """Founds the 27 towns, joins them by canal, road and sea, and adds their villagers.

    The sea route starts closed. It needs `Region`, which keeps the routes.
    """

    needs = ee.needs(Region)

    residents: int = ee.param(
        2000, "Shared equally among the towns", ge=270, le=1_000_000, unit="count"
    )

    def build(self, world: ee.World) -> None:
        names = [first + last for last in SYLLABLES[1] for first in SYLLABLES[0]]
        names[0], names[CANAL_TOWNS - 1] = "Southmouth", "Highseat"
        region, canal = world.part(Region), []
        for place in range(CANAL_TOWNS):
            x_km, length_km = self.random("bend").normal(0, 20), 60 + 40 * (place % 2)
            canal.append(self.found(names[place], x_km, 80 * place, "canal", canal_km=length_km))
        region.connect(canal, "canal", 1)
        region.connect([canal[0], canal[-1]], "sea", 1 / 5)[0].is_open = False
        for place, away_km in enumerate(INLAND_KM):
            port = canal[1 + place]
            name, x_km = names[CANAL_TOWNS + place], port.x_km + away_km
            inland = self.found(name, x_km, port.y_km, "inland", away_km=away_km)
            region.connect([port, inland], "road", 3)
        towns = world.agents(Town)
        for index in range(self.residents):
            luck, purse = self.random("people"), world.open_account(world.money(8))
            town = towns[index % len(towns)]
            world.add(Villager(town=town, purse=purse, age=luck.uniform(16, 60)))

    def found(
        self, name: str, x_km: float, y_km: float, group: str, canal_km: int = 0, away_km: int = 0
    ) -> Town:
        # Inland, each distance has one town of either extreme, so that the two are not confounded.
        count = len(self.world.agents(Town))
        markets = 1 + count % 3 if group == "canal" else 1 + 2 * (count >= CANAL_TOWNS + 6)
        town = Town(name=name, x_km=x_km, y_km=y_km, group=group, markets=markets)
        town.canal_km, town.to_canal_km = canal_km, abs(away_km)
        return self.world.add(town)
