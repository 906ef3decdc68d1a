"""The labour market. Whoever offers work and finds no vacancy is unemployed."""

from econevents.economy.national.agents import Failing, Firm, Household, LaidOff
from econevents.economy.national.banking import Banking
from econevents.economy.national.firms import Firms
from econevents.economy.national.month import Stage, hold
from econevents.engine import roles
from econevents.engine.declarations import flow, metric, on, param
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World

_LOOKS_AROUND = 0.1
_WORTH_MOVING = 1.02


class JobMarket(Part):
    """Matches households to firms each month, and pays their wages.

    Some jobs end by chance, and a firm with more staff than positions lays some off. Each job
    seeker then tries a few firms, and takes the best wage among those with a vacancy. It needs
    `Firms`, and `Banking` to lend to a firm that is short on payday.
    """

    needs = needs(Firms, Banking)
    pay = roles.wages("wage")

    applications: int = param(
        2,
        "Firms that a job seeker tries in a month",
        live=True,
        ge=1,
        le=50,
        unit="a month",
        source="Set by trial, for EconAgent's bands of unemployment and inflation",
    )
    separation_rate: float = param(
        0.02,
        "The share of jobs that end by chance in a month",
        live=True,
        ge=0,
        le=1,
        unit="a month",
        source="Set by trial, for EconAgent's bands of unemployment and inflation",
    )

    wages = flow("wage", doc="Wages paid so far")

    def pulse(self, world: World) -> None:
        hold(world, Stage.HIRING, self._match)
        hold(world, Stage.PAYDAY, self._pay)

    def _match(self, world: World) -> None:
        firms, people = world.part(Firms).active, world.agents(Household)
        for household in people:
            ends = household.random("separation").chance(self.separation_rate)
            if household.employer and (ends or not household.work):
                self._leave(household, household.employer)
        for firm in firms:
            surplus = max(0, len(firm.staff) - firm.positions)
            for worker in firm.random("layoff").sample(firm.staff, surplus) if surplus else ():
                self._lay_off(worker, firm)
            firm.openings, firm.applicants = firm.positions - len(firm.staff), 0
        for household in sorted(people, key=lambda each: each.random("queue").uniform()):
            if household.work:
                self._search(household, firms)

    def _search(self, household: Household, firms: list[Firm]) -> None:
        """Take the best wage on offer. Those in work look at one firm, now and then."""
        luck, present = household.random("search"), household.employer
        if present and not luck.chance(_LOOKS_AROUND):
            return
        best, least = None, present.wage * _WORTH_MOVING if present else 0
        for _ in range(1 if present else self.applications):
            firm = luck.choice(firms)
            firm.applicants += present is None
            if len(firm.staff) < firm.positions and firm.wage > least:
                best, least = firm, firm.wage
        if best:
            if present:
                self._leave(household, present)
            best.staff.append(household)
            household.employer = best

    def _leave(self, household: Household, firm: Firm) -> None:
        firm.staff.remove(household)
        household.employer = None

    def _lay_off(self, household: Household, firm: Firm) -> None:
        self._leave(household, firm)
        self.world.announce(LaidOff(household))

    def _pay(self, world: World) -> None:
        firms = world.part(Firms)
        for firm in list(firms.active):
            due = [round(worker.labour() * firm.wage) for worker in firm.staff]
            total = sum(due)
            solvent = world.part(Banking).cover(firm, total)
            # Staff come first among a failing firm's creditors.
            cash, firm.wages = min(total, firm.deposit.balance), 0
            for worker, amount in zip(firm.staff, due, strict=True):
                paid = amount * cash // max(total, 1)
                world.pay(firm.deposit, worker.deposit, paid, "wage")
                worker.earned += paid
                firm.wages += paid
            if not solvent:
                firms.fail(firm)

    @on(Failing)
    def _release_staff(self, world: World, news: Failing) -> None:
        for worker in list(news.firm.staff):
            self._lay_off(worker, news.firm)

    @metric(unit="share", leads=True, reference="natural_unemployment")
    def unemployment(self, world: World) -> float | None:
        """The share of households that offer work and have none."""
        willing = [each for each in world.agents(Household) if each.work]
        return sum([not each.employer for each in willing]) / len(willing) if willing else None

    @metric(unit="share")
    def vacancies(self, world: World) -> float | None:
        """The share of all positions that are unfilled."""
        firms = world.part(Firms).active
        unfilled = sum([max(0, firm.positions - len(firm.staff)) for firm in firms])
        total = unfilled + sum([len(firm.staff) for firm in firms])
        return unfilled / total if total else None
