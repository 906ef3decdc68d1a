"""A job market in each settlement of a region: so many places in each trade, at its wage."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from econevents.engine import roles
from econevents.engine.declarations import action, flow, metric, observation, on, step
from econevents.engine.ledger import Account, Leg
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.geography import Region, Settlement, Settler
from econevents.geography.region import Moved


@dataclass(slots=True)
class Trade:
    """One kind of work in `JobMarkets`: its wage, who pays it, and its places in each town."""

    wage: int
    """For a pulse, in minor units."""
    payer: Account
    """The account from which wages come."""
    places: dict[Settlement, int] = field(default_factory=dict)
    """How many it can employ in each settlement."""
    voluntary: bool = False
    """If so, it takes only those who ask, with `take_job`."""


class JobMarkets(Part):
    """A job market in each settlement, with so many places in each trade at a fixed wage.

    It needs `Region`, and does nothing until your own part drives it. Add to `trades` in your
    build. Then, in each pulse, call `match` to fill the places and `pay` to pay the wages.

        jobs = world.part(JobMarkets)
        jobs.trades["miller"] = Trade(world.money(10), payer=mill, places={town: 5})
    """

    needs = needs(Region)
    payments = roles.wages("wage")

    trades: dict[str, Trade] = {}
    """By name."""
    jobs: dict[Settler, tuple[Settlement, str]] = {}
    filled: Counter[tuple[Settlement, str]] = Counter()
    earned: dict[Settler, int] = {}
    """At the last payday, after what was withheld."""

    wages = flow("wage", doc="Wages paid so far")

    def job(self, settler: Settler) -> str | None:
        """The name of someone's trade, or None for the jobless."""
        return self.jobs[settler][1] if settler in self.jobs else None

    @on(Moved)
    def _leave_town(self, world: World, news: Moved) -> None:
        self._release(news.settler)

    def vacancies(self, town: Settlement) -> dict[str, int]:
        """The open places in a town, by trade."""
        open_places = {
            n: t.places.get(town, 0) - self.filled[town, n] for n, t in self.trades.items()
        }
        return {name: count for name, count in open_places.items() if count > 0}

    def _release(self, settler: Settler) -> None:
        if settler in self.jobs:
            self.filled[self.jobs.pop(settler)] -= 1

    def _hire(self, settler: Settler, trade: str) -> None:
        self._release(settler)
        self.jobs[settler] = (settler.town, trade)
        self.filled[settler.town, trade] += 1

    @action
    def take_job(self, settler: Settler, trade: str) -> Result | None:
        """Take an open place in your town, and leave any job that you have."""
        if trade not in self.vacancies(settler.town):
            return refuse("no_vacancy")
        self._hire(settler, trade)
        return None

    @action
    def quit_job(self, settler: Settler) -> None:
        """Leave your job."""
        self._release(settler)

    def match(self) -> None:
        """Let go where places have shrunk, and give the jobless the best paid places left."""
        for settler in [each for each in self.jobs if not each._present]:
            self._release(settler)
        best_first = sorted(self.trades.items(), key=lambda pair: -pair[1].wage)
        for town in self.world.agents(Settlement):
            # In the order of their own draws, so that one more person moves no other.
            people = sorted(self.world.part(Region).people(town), key=_lot)
            for settler in reversed(people):
                if (name := self.job(settler)) and (
                    self.filled[town, name] > self.trades[name].places.get(town, 0)
                ):
                    self._release(settler)
            jobless = (each for each in people if each not in self.jobs)
            for name, trade in best_first:
                vacant = 0 if trade.voluntary else self.vacancies(town).get(name, 0)
                for _, settler in zip(range(vacant), jobless, strict=False):
                    self._hire(settler, name)

    @step
    def payslip(self, settler: Settler, trade: str) -> list[Leg]:
        """The legs of one wage. Replace it to vary pay, or to withhold a tax."""
        return [(self.trades[trade].payer, settler.purse, self.trades[trade].wage, "wage")]

    def pay(self) -> None:
        """Pay everyone's wage. Someone whose payer has run out gets nothing, and loses the job."""
        self.earned = {}
        for settler in self.world.agents(Settler):
            before = settler.purse.balance
            if (trade := self.job(settler)) and not self.world.post(self.payslip(settler, trade)):
                self._release(settler)
            self.earned[settler] = settler.purse.balance - before

    def jobless_share(self, town: Settlement) -> float:
        """The share of a town's people who have no job."""
        people = self.world.part(Region).people(town)
        return sum([not self.job(each) for each in people]) / max(len(people), 1)

    @observation(Settler)
    def _work(self, world: World, settler: Settler) -> dict[str, Any]:
        unit = world.minor_units
        return {
            "job": self.job(settler),
            "last_pay": self.earned.get(settler, 0) / unit,
            "open_jobs_and_wages": {
                n: self.trades[n].wage / unit for n in self.vacancies(settler.town)
            },
        }

    @metric(unit="share", leads=True)
    def unemployment(self, world: World) -> float | None:
        """The share of everyone who has no job."""
        people = world.agents(Settler)
        return sum([not self.job(each) for each in people]) / len(people) if people else None


def _lot(settler: Settler) -> float:
    return settler.random("lot").uniform()
