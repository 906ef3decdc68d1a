"""The villagers, who is told, and the quiz and the paid choice that end the experiment."""

from statistics import fmean
from typing import Any, Literal

import econevents as ee
from econevents.geography import Region, Settlement, Settler
from econevents.minds import Chooser, Minds
from econevents.society import Network

ABLE, UNDERSTANDS = 0.5, {True: 0.6, False: 0.1}
CASH, TOKEN = 200, 500
RULE = "Any old token can still be paid into an account, at its full value."
QUESTIONS = 10


class Villager(Settler, Chooser):
    """Someone who may be `told` the rule, and `knows` it more often if `able`."""

    ROLE = (
        "You live in a village in a farming district, where the old tokens have just been "
        "withdrawn as money, under rules that are hard to follow. Before long you will choose "
        f"between {CASH} in cash and an old token whose face value is {TOKEN}."
    )

    able: bool
    told: bool = False
    knows: bool = False
    takes_token: bool = False


class Villages(ee.Part):
    """Adds the villages and their people, about half of whom are able. It needs no other part."""

    villages: int = ee.param(24, ge=1, le=1000, unit="count")
    village_size: int = ee.param(50, ge=10, le=1000, label="People in a village", unit="count")

    def build(self, world: ee.World) -> None:
        for index in range(self.villages):
            x_km, y_km = (4 * n + self.random("site").uniform(-1, 1) for n in divmod(index, 4))
            village = world.add(Settlement(name=f"Village {index + 1}", x_km=x_km, y_km=y_km))
            for _ in range(self.village_size):
                able = self.random("ability").chance(ABLE)
                world.add(Villager(town=village, purse=world.open_account(), able=able))


class Announcement(ee.Part):
    """Gives the pamphlet to a few in each village, or to all, and ends with a quiz and a choice.

    The few are those with the most followers. So it comes after `Villages` and then `Network`, and
    it needs `Region`.
    """

    _added = ("informed_in",)
    needs = ee.needs(Region, after=[Villages, Network])

    delivery: Literal["seed", "broadcast"] = ee.param("seed", "Tell a few, or all")
    common_knowledge: bool = ee.param(False, "Whether all are told who was told")
    seeds_per_village: int = ee.param(
        5, "The best followed", ge=1, label="People told in a village", unit="count"
    )
    rounds: int = ee.param(
        3, "Days of talk before the quiz and the choice", ge=1, label="Time to talk", unit="days"
    )

    researchers: ee.Account
    scores: dict[str, float] = {}

    def build(self, world: ee.World) -> None:
        self.researchers = world.open_account(outside=True, sector="researchers")
        graph = world.part(Network).graph
        if not all(person in graph for person in world.agents(Villager)):
            raise ee.ScenarioError(
                "Network has left out the villagers. List Network after Villages."
            )
        for village in world.agents(Settlement):
            people = [p for p in world.part(Region).people(village) if isinstance(p, Villager)]
            people.sort(key=lambda person: -graph.in_degree[person])
            for person in people[: self.seeds_per_village if self.delivery == "seed" else None]:
                person.told = True
                person.knows = person.random("reading").chance(UNDERSTANDS[person.able])
        world.schedule(self.conclude, after=self.rounds * ee.DAY - 1)

    @ee.action
    def choose(self, villager: Villager, take: Literal["cash", "token"]) -> None:
        """Say which you will take. You may change your mind until the day comes."""
        villager.takes_token = take == "token"

    def conclude(self, world: ee.World) -> None:
        """Half of the quiz's answers are yes, so a guess is right half of the time."""
        people, marks = world.agents(Villager), []
        for person in people:
            if not Minds.of(world).drives(person):
                believes = person.random("choice").chance(0.9 if person.knows else 0.1)
                self.choose(person, "token" if believes else "cash")
            prize = world.money(TOKEN if person.takes_token else CASH)
            world.pay(self.researchers, person.purse, prize, "prize")
            luck, odds = person.random("quiz"), 0.9 if person.knows else 0.5
            marks.append(fmean(luck.chance(odds) for _ in range(QUESTIONS)))
        self.scores = {"quiz": fmean(marks), "choice": fmean(p.takes_token for p in people)}

    @ee.observation(Villager)
    def notice(self, world: ee.World, person: Villager) -> dict[str, Any]:
        seen: dict[str, Any] = {
            "days_until_the_choice": max(0, self.rounds - world.now // ee.DAY),
            "you_got_a_pamphlet": person.told,
            "what_you_understand": RULE if person.knows else "You cannot make out the rules.",
        }
        if self.common_knowledge:
            told = [p for p in world.part(Region).people(person.town) if getattr(p, "told", False)]
            seen["all_know_that_pamphlets_went_to"] = (
                told if self.delivery == "seed" else "everyone"
            )
        return seen

    @ee.metric(unit="share", leads=True)
    def informed_in(self, world: ee.World) -> dict[Settlement, float]:
        """The share of each village who understand the rule."""
        knowing: dict[Settlement, list[bool]] = {}
        for person in world.agents(Villager):
            knowing.setdefault(person.town, []).append(person.knows)
        return {village: fmean(each) for village, each in knowing.items()}

    @ee.metric(unit="share", leads=True, reference=0.5)
    def knowledge(self, world: ee.World) -> float | None:
        """The mean share of right answers in the quiz."""
        return self.scores.get("quiz")

    @ee.metric(unit="share", leads=True)
    def right_choice(self, world: ee.World) -> float | None:
        """The share who took the token, which is worth more."""
        return self.scores.get("choice")
