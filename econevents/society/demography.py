"""Births, deaths with inheritance, and migration."""

from math import exp

from econevents.engine.declarations import (
    action,
    intervention,
    metric,
    observation,
    param,
    record,
    step,
)
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.times import MONTH
from econevents.engine.world import World
from econevents.geography import Region, Settlement, Settler
from econevents.society.news import Born

_YEAR = 12 * MONTH
_ADULT = 16
_NEAREST = 4


class Demography(Part):
    """Lets a region's settlers be born, age, die and move between settlements.

    Childhood is left out: a birth brings an adult, of its parent's class and town. The children of
    the dead share the estate, and with none, a neighbour has it. No one moves until a rule or a
    model calls `move_to`. It needs `Region`.
    """

    needs = needs(Region)

    birth_rate: float = param(
        0.025, "For a person, in a year", live=True, ge=0, le=1, unit="a year"
    )
    death_rate: float = param(
        0.02,
        "At 40. It doubles in 17 years",
        live=True,
        ge=0,
        le=1,
        label="Death rate at 40",
        unit="a year",
    )
    migration_cost: float = param(1, "Of a move, in the main unit", live=True, ge=0, unit="money")

    children: dict[Settler, list[Settler]] = {}
    unclaimed: Account
    """Estates with no one left in the town to inherit."""
    roads: Account
    moves: int = 0

    lives = record(event=str, person="agent", town="agent", other="agent")

    def build(self, world: World) -> None:
        self.unclaimed = world.open_account(sector="unclaimed estates")
        self.roads = world.open_account(outside=True, sector="carriers")

    def pulse(self, world: World) -> None:
        if not world.now:
            return
        years, dying = world.scenario.pulse / _YEAR, dict[Settler, None]()
        for person in world.agents(Settler):
            person.age += years
            if person.random("birth").chance(self.birth_rate * years):
                self._bear(person, "")
            if person.random("death").chance(
                self.death_rate * exp(0.04 * (person.age - 40)) * years
            ):
                dying[person] = None
        region = world.part(Region)
        living = {
            town: [each for each in region.people(town) if each not in dying]
            for town in {person.town: None for person in dying}
        }
        for person in dying:
            heirs = [c for c in self.children.pop(person, ()) if c._present and c not in dying]
            neighbours = living[person.town]
            self._bury(
                person, heirs or ([person.random("heir").pick(neighbours)] if neighbours else [])
            )

    @step
    def newborn(self, parent: Settler) -> Settler:
        """A child, not yet added. Replace this if your class has fields with no default."""
        purse = self.world.open_account()
        return type(parent)(town=parent.town, purse=purse, age=_ADULT)

    def _bear(self, parent: Settler, mark: str) -> None:
        # Named after its parent and its year, so that no other birth changes its id or its luck.
        name = f"{self.world.now // self.world.scenario.pulse}-{parent._key >> 24:010x}{mark}"
        child = self.world.add(self.newborn(parent), name)
        self.children.setdefault(parent, []).append(child)
        self.lives.add("birth", child.id, child.town.id, parent.id)
        self.world.announce(Born(child, parent))

    def _bury(self, person: Settler, heirs: list[Settler]) -> None:
        """Children share the estate equally, debts too. With none, a neighbour has it all."""
        world = self.world
        for account in world.accounts(person):
            purses = [heir.purse for heir in heirs] or [self.unclaimed]
            for index, purse in enumerate(purses if account.good is None else ()):
                share = account.balance // (len(purses) - index)
                ends = (account, purse) if share > 0 else (purse, account)
                if not world.pay(*ends, abs(share), "inheritance"):
                    world.pay(self.roads, account, -share, "bad debt")
            if account.good and account.balance:
                self._pass_on(account, heirs)
        self.lives.add("death", person.id, person.town.id, heirs[0].id if heirs else None)
        world.remove(person)

    def _pass_on(self, stock: Account, heirs: list[Settler]) -> None:
        world, owner = self.world, heirs[0] if heirs else self
        held = [each for each in world.accounts(owner) if each.good == stock.good]
        store = (
            held[0] if held else world.open_account(good=stock.good, owner=owner, name=stock.good)
        )
        world.post([(stock, store, stock.balance, "inheritance")])

    @intervention(check=lambda self, world, town: world.part(Region).named(town))
    def birth(self, world: World, town: str) -> None:
        """One more child is born, to someone in this settlement."""
        region = world.part(Region)
        for parent in self.random("extra birth").sample(region.people(region.named(town)), 1):
            self._bear(parent, f"-{world.now}-{len(self.children.get(parent, ()))}")

    def neighbours(self, town: Settlement) -> list[Settlement]:
        """The four nearest settlements."""
        others = [other for other in self.world.agents(Settlement) if other is not town]
        return sorted(others, key=town.distance_km)[:_NEAREST]

    @action
    def move_to(self, settler: Settler, to: Settlement) -> Result:
        """Move to another town, if you can pay for the journey. You lose any job."""
        if to is settler.town:
            return refuse("already_there")
        world, left = self.world, settler.town
        result = world.pay(settler.purse, self.roads, world.money(self.migration_cost), "journey")
        if result:
            world.part(Region).move(settler, to)
            self.moves += 1
            self.lives.add("move", settler.id, to.id, left.id)
        return result

    @observation(Settler)
    def _elsewhere(self, world: World, settler: Settler) -> dict[str, object]:
        return {"nearby": self.neighbours(settler.town), "cost_of_moving": self.migration_cost}

    @metric(cumulative=True, unit="count")
    def migrations(self, world: World) -> int:
        """Moves between settlements so far."""
        return self.moves
