"""Residents who move into the town or out of it, and businesses that open at new addresses."""

from typing import Annotated

from pydantic import Field

from econevents.economy.town.entry_exit import Turnover
from econevents.economy.town.households import Households, Resident
from econevents.engine.declarations import intervention, metric, param, record
from econevents.engine.errors import InputError
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, MONTH
from econevents.engine.world import World

Count = Annotated[int, Field(ge=0, le=1_000_000)]


class Migration(Part):
    """Households move in and out, at steady rates or by an intervention, at midnight or at once.

    A newcomer is drawn as the first residents were, brings its savings, and starts without work.
    One who leaves takes its money, and sells any business to an owner from outside.
    """

    needs = needs(Households, Turnover)

    moving_in: float = param(
        0,
        "Households that arrive in a mean month",
        live=True,
        ge=0,
        le=100_000,
        unit="count",
        label="Households arriving a month",
    )
    moving_out: float = param(
        0,
        "The chance that a household leaves in a month",
        live=True,
        ge=0,
        le=1,
        unit="share",
        label="Monthly chance of leaving",
    )

    moves = record(resident="agent", direction=str)

    def pulse(self, world: World) -> None:
        if world.now % DAY or not world.now:
            return
        chance = 1 - (1 - self.moving_out) ** (DAY / MONTH)
        for resident in world.agents(Resident):
            if resident.random("moving out").chance(chance):
                self._see_off(resident)
        self.move_in(world, self.random("moving in").poisson(self.moving_in * DAY / MONTH))

    @intervention
    def move_in(self, world: World, households: Count) -> None:
        """So many households come to live in the town."""
        for _ in range(households):
            self.moves.add(world.part(Households).add_resident(), "in")

    @intervention
    def move_out(self, world: World, households: Count) -> None:
        """So many households, chosen at random, leave the town."""
        residents = world.agents(Resident)
        if households > len(residents):
            raise InputError(f"{households} households cannot leave a town of {len(residents)}.")
        for resident in self.random("leavers").sample(residents, households):
            self._see_off(resident)

    def _see_off(self, resident: Resident) -> None:
        self.moves.add(resident, "out")
        self.world.remove(resident)

    @intervention(check=lambda self, world, **terms: world.part(Turnover).new_place(**terms))
    def open_business(self, world: World, name: str, category: str, lon: float, lat: float) -> None:
        """A business opens at a new address, with an owner from outside."""
        turnover = world.part(Turnover)
        turnover.open_at(turnover.new_place(name, category, lon, lat))

    @metric(unit="count")
    def residents_now(self, world: World) -> int:
        """Households that live in the town."""
        return len(world.agents(Resident))
