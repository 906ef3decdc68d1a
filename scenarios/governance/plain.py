"""A grid of villages, a river that can shift, and what a field yields with water and without."""

from collections.abc import Callable
from typing import Any

import econevents as ee
from econevents.geography import Climate, Region, Settlement, Settler
from econevents.minds import Chooser
from econevents.society import Demography

CELL_KM, ROWS, COLUMNS = 5, 20, (-2.5, -1.5, -0.5, 0.5, 1.5, 2.5)
SHIFTING_ROWS = range(6, 14)
PEOPLE = {"sparse": 6, "dense": 20}
HARVEST, LIVING_COSTS = 10, 5
ALONE_KM = 5
"""How far a household can lead water by itself."""


class Village(Settlement):
    """One square of the plain. Its fields are watered by a river nearby, or by a canal."""

    row: int
    to_river_km: float = 0.0
    has_canal: bool = False

    def is_watered(self) -> bool:
        return self.has_canal or self.to_river_km < ALONE_KM


class Farmer(Settler, Chooser):
    """A household with a field."""

    ROLE = (
        "You farm on a dry plain, through which the Slow River runs. Money is counted in grain, "
        f"and living costs {LIVING_COSTS} a year. A field needs water from a river within "
        f"{ALONE_KM} km, or from a canal. Once a year you decide what to do."
    )

    trust: float = 0.0
    """The share of its gain that it would pledge."""


class Plain(ee.Part):
    """Lays out 120 villages and their farmers, moves the river, and brings in each harvest.

    A field with no water yields only a share of the usual crop. It comes after `Demography`, whose
    children it brings up. It needs `Region`, and `Climate` for the weather.
    """

    needs = ee.needs(Region, Climate, after=[Demography])

    river_shifts: bool = ee.param(
        True, "Whether its middle reach moves east", live=True, label="The river shifts"
    )
    shift_year: int = ee.param(8, "When", ge=5, label="Year of the shift")
    shift_km: float = ee.param(10, "How far", ge=0, le=15, label="Distance of the shift", unit="km")
    dry_yield: float = ee.param(
        0.5, "Of a field with no water", live=True, ge=0, le=1, unit="share"
    )

    fields: ee.Account

    harvests = ee.flow("harvest", doc="All harvests so far", leads=True)

    def build(self, world: ee.World) -> None:
        self.fields = world.open_account(outside=True, sector="fields")
        for row in range(ROWS):
            for index, column in enumerate(COLUMNS):
                group, name = [*PEOPLE][(row + index) % 2], f"{'ABCDEF'[index]}{row + 1}"
                x_km, y_km = CELL_KM * column, CELL_KM * row
                village = world.add(Village(name=name, group=group, row=row, x_km=x_km, y_km=y_km))
                for _ in range(PEOPLE[group]):
                    age, purse = self.random("age").uniform(16, 60), world.open_account(500)
                    trust = self.random("trust").uniform(0.2, 1)
                    world.add(Farmer(town=village, purse=purse, age=age, trust=trust))
        self.lay_river(0)

    def lay_river(self, east_km: float) -> None:
        """Put the middle reach so far east, and measure each village's distance from the river."""
        course = [(east_km * (row in SHIFTING_ROWS), CELL_KM * row) for row in range(ROWS)]
        self.world.part(Region).rivers = [[(float(x), float(y)) for x, y in course]]
        for village in self.world.agents(Village):
            village.to_river_km = abs(village.x_km - course[village.row][0])

    def pulse(self, world: ee.World) -> None:
        world.schedule(self.shift)
        world.schedule(self.reap, after=world.scenario.pulse - 3)

    def shift(self, world: ee.World) -> None:
        has_moved = self.river_shifts and world.now >= self.shift_year * world.scenario.pulse
        self.lay_river(self.shift_km * has_moved)

    @ee.replaces(Demography.newborn)
    def bring_up(self, usual: Callable[[Farmer], Farmer], parent: Farmer) -> Farmer:
        child = usual(parent)
        child.trust = parent.random("child's trust").uniform(0.2, 1)
        return child

    def usual_harvest(self, watered: bool) -> float:
        return HARVEST * (1 if watered else self.dry_yield)

    def reap(self, world: ee.World) -> None:
        for village in world.agents(Village):
            weather = 1 - world.part(Climate).shock(village)
            crop = world.money(self.usual_harvest(village.is_watered()) * weather)
            for farmer in world.part(Region).people(village):
                # Last year's grain is eaten as this year's comes in.
                eaten = min(farmer.purse.balance, (500 + farmer.purse.balance) // 2)
                world.pay(farmer.purse, self.fields, eaten, "living")
                world.pay(self.fields, farmer.purse, crop, "harvest")

    @ee.observation(Farmer)
    def land(self, world: ee.World, farmer: Farmer) -> dict[str, Any]:
        return {
            "km_to_river": getattr(farmer.town, "to_river_km", None),
            "usual_harvest": {"with_water": HARVEST, "without": self.usual_harvest(False)},
            "households_here": len(world.part(Region).people(farmer.town)),
        }
