"""Ways to travel other than walking, with their speeds and fares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass as checked

from econevents.economy.town.business import Customer
from econevents.economy.town.households import Resident
from econevents.economy.town.prices import SHIFT_HOURS, PriceList
from econevents.engine.declarations import (
    action,
    derived,
    flow,
    observation,
    param,
    record,
    replaces,
    step,
)
from econevents.engine.errors import InputError
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.times import HOUR
from econevents.engine.world import World
from econevents.geography import Streets, Walker

Cost = Annotated[float, Field(ge=0, le=1000)]
WALK = "walk"


@checked(frozen=True, config=ConfigDict(extra="forbid"))
class Mode:
    """Fares are in hours of usual pay, so that they suit any currency."""

    speed: Annotated[float, Field(gt=0, le=100)]
    """Metres a second, door to door."""
    fare: Cost = 0
    fare_per_km: Cost = 0


@dataclass(slots=True)
class Travelling:
    """Announced as someone sets out."""

    traveller: Customer
    mode: str
    distance_m: float


class Travel(Part):
    """Lets customers take a bus or a taxi, if the time saved is worth the fare to them."""

    needs = needs(PriceList)

    def _check_modes(self, world: World, modes: dict[str, Mode]) -> None:
        if WALK in modes:
            raise InputError("travel_modes cannot hold 'walk'. Set walking_speed instead.")

    travel_modes: dict[str, Mode] = param(
        {"bus": {"speed": 4, "fare": 0.15}, "taxi": {"speed": 8, "fare": 0.3, "fare_per_km": 0.12}},
        "Each with a speed in m/s, and a fare and fare_per_km in hours of usual pay",
        live=True,
        check=_check_modes,
    )
    value_of_time: float = param(
        0.5,
        "Of an hour on the way, in hours of pay",
        live=True,
        ge=0,
        label="Value of travel time",
        unit="times pay",
    )

    carriers: Account
    preferred: dict[Customer, str] = {}

    rides = record("journeys", agent="agent", mode=str, distance_m=float, fare="money")

    fares = flow("fare", doc="Fares paid so far")

    @derived
    def hourly_pay(self) -> float:
        return self.world.part(PriceList).shift_pay / SHIFT_HOURS

    def build(self, world: World) -> None:
        self.carriers = world.open_account(outside=True, sector="carriers")

    @action
    def travel_by(self, traveller: Customer, mode: str) -> Result | None:
        """Choose how to make your trips from now on. You walk if you cannot pay the fare."""
        if mode != WALK and mode not in self.travel_modes:
            return refuse("unknown_mode")
        self.preferred[traveller] = mode
        return None

    @step
    def impatience(self, traveller: Customer) -> float:
        """What someone would pay to save an hour on the way, in hours of usual pay."""
        return self.value_of_time

    def _choose(self, traveller: Customer, distance_m: float, on_foot: float) -> str:
        if (preferred := self.preferred.get(traveller)) is not None:
            return preferred if preferred in self.travel_modes else WALK
        hours = self.impatience(traveller) * distance_m / HOUR
        best, least = WALK, hours / on_foot
        for name, mode in self.travel_modes.items():
            cost = hours / mode.speed + mode.fare + mode.fare_per_km * distance_m / 1000
            if cost < least:
                best, least = name, cost
        return best

    @replaces(Streets.pace)
    def _ride(
        self, usual: Callable[[Walker, float], float], who: Walker, distance_m: float
    ) -> float:
        speed = usual(who, distance_m)
        if not (distance_m and isinstance(who, Customer)):
            return speed
        name, paid = self._choose(who, distance_m, speed), 0
        if mode := self.travel_modes.get(name):
            fare = round(self.hourly_pay * (mode.fare + mode.fare_per_km * distance_m / 1000))
            if self.world.pay(who.wallet, self.carriers, fare, "fare"):
                speed, paid = mode.speed, fare
                who.purse -= fare
                if isinstance(who, Resident):
                    who.spent, who.consumed = who.spent + fare, who.consumed + fare
            else:
                name = WALK
        self.rides.add(who.id, name, distance_m, paid)
        self.world.announce(Travelling(who, name, distance_m))
        return speed

    @observation(Customer)
    def _ways(self, world: World, traveller: Customer) -> dict[str, Any]:
        pay = self.hourly_pay / world.minor_units
        modes = {
            name: {
                "km_per_hour": round(3.6 * mode.speed),
                "fare": round(pay * mode.fare, 2),
                "per_km": round(pay * mode.fare_per_km, 2),
            }
            for name, mode in self.travel_modes.items()
        }
        return {"travel_modes": modes, "you_travel_by": self.preferred.get(traveller, "best value")}
