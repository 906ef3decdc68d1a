"""Ceilings on prices and rents, and shutdowns."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from econevents.economy.local.agents import Firm
from econevents.economy.local.supply import Supply
from econevents.economy.local.targeting import Sectors, firms_in
from econevents.engine.declarations import intervention
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.geography.zones import ZoneName

Level = Annotated[float, Field(ge=0.01, le=5)]


@dataclass(eq=False)
class Control:
    """A ceiling on these firms' prices, or with none, an order to shut."""

    firms: list[Firm]
    ceiling: float | None


class Controls(Part):
    """Offers `price_ceiling`, `rent_ceiling` and `shut_down`. The lowest ceiling holds."""

    needs = needs(Supply)

    in_force: list[Control] = []

    def _check(
        self, world: World, sector: Sectors = None, zone: str | None = None, **_: Any
    ) -> None:
        firms_in(world, sector, zone)

    @intervention(check=_check)
    def price_ceiling(
        self,
        world: World,
        sector: Sectors,
        level: Level,
        zone: ZoneName | None = None,
        until: int | None = None,
    ) -> None:
        """Cap prices at a `level` relative to the start of the run: 0.9 is a tenth below."""
        self._impose(world, Control(firms_in(world, sector, zone), level), until)

    @intervention(check=lambda self, world, **_: self._check(world, "housing"))
    def rent_ceiling(self, world: World, level: Level, until: int | None = None) -> None:
        """Cap the rents of homes and premises likewise."""
        self.price_ceiling(world, "housing", level, until=until)

    @intervention(check=_check)
    def shut_down(
        self, world: World, sector: Sectors, zone: ZoneName | None = None, until: int | None = None
    ) -> None:
        """Stop a sector, or a list of them, from selling. Their bills still fall due."""
        self._impose(world, Control(firms_in(world, sector, zone), None), until)

    def _impose(self, world: World, control: Control, until: int | None) -> None:
        self.in_force.append(control)
        self._apply(world, control.firms)
        if until is not None:
            world.schedule(self._lift, control, at=until)

    def _lift(self, world: World, control: Control) -> None:
        self.in_force.remove(control)
        self._apply(world, control.firms)

    def _apply(self, world: World, firms: list[Firm]) -> None:
        controls = [(set(control.firms), control.ceiling) for control in self.in_force]
        for firm in firms:
            ceilings = [ceiling for controlled, ceiling in controls if firm in controlled]
            was_trading, firm.is_shut = firm.is_trading, None in ceilings
            if firm.is_trading != was_trading:
                world.part(Supply).note(firm)
            firm.ceiling = min((each for each in ceilings if each is not None), default=None)
            world.part(Supply).apply(firm)
