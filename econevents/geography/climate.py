"""Good and bad seasons, over a region."""

from typing import Annotated

from pydantic import Field

from econevents.engine.declarations import intervention, metric, observation, param
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.geography.region import Settlement, Settler, settlement_named


class Climate(Part):
    """Draws each settlement's weather in each pulse: a shock from 0, a good season, to 1, a ruin.

    Part of the shock is common to all settlements. It harms nothing by itself, and needs no other
    part. Your own part reads it, and says what it costs.

        harvest = usual * (1 - world.part(Climate).shock(village))
    """

    climate_shocks: float = param(
        0.1, "The mean shock", live=True, ge=0, le=1, label="Mean climate shock", unit="share"
    )
    climate_shared: float = param(
        0.5,
        "The share that all places have alike",
        live=True,
        ge=0,
        le=1,
        label="Share of the shock that is common",
        unit="share",
    )

    draws: dict[Settlement, tuple[float, float]] = {}
    """The region's and the place's own, each with a mean of 1."""
    disasters: dict[Settlement, float] = {}

    def pulse(self, world: World) -> None:
        common = self.random("season").exponential()
        towns = world.agents(Settlement)
        self.draws = {town: (common, town.random("season").exponential()) for town in towns}
        self.disasters = {}

    def shock(self, town: Settlement) -> float:
        """This pulse's shock in a settlement, from 0 to 1, with any `disaster`."""
        common, own = self.draws.get(town, (0, 0))
        size = self.climate_shocks * (own + self.climate_shared * (common - own))
        return min(1.0, size + self.disasters.get(town, 0))

    @intervention(check=lambda self, world, town, **_: settlement_named(world, town))
    def disaster(self, world: World, town: str, size: Annotated[float, Field(ge=0, le=1)]) -> None:
        """Add to one settlement's shock, for the rest of the pulse."""
        place = settlement_named(world, town)
        self.disasters[place] = self.disasters.get(place, 0) + size

    @observation(Settler)
    def _season(self, world: World, settler: Settler) -> dict[str, int]:
        return {"harvest_lost_to_weather_percent": round(100 * self.shock(settler.town))}

    @metric(unit="share", reference="climate_shocks")
    def climate_shock(self, world: World) -> float | None:
        """The mean over settlements."""
        return sum(map(self.shock, self.draws)) / len(self.draws) if self.draws else None
