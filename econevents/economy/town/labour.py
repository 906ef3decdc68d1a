"""Jobs, shifts and wages, with workers and employers from outside the simulation."""

from math import ceil, inf

from econevents.economy.town.business import Business, Closing, Dissolving, Opened
from econevents.economy.town.entry_exit import USUAL_UTILISATION, Turnover
from econevents.economy.town.first_jobs import draw_owners, draw_posts
from econevents.economy.town.households import (
    WORKING_DAYS,
    Households,
    MovedIn,
    MovingOut,
    Resident,
)
from econevents.economy.town.jobs import Job, Opening, Payroll
from econevents.economy.town.own_data import OwnData
from econevents.economy.town.prices import LARGEST, SHIFT_HOURS, PriceList
from econevents.economy.town.shops import Shops
from econevents.engine import roles
from econevents.engine.declarations import (
    ParameterChanged,
    action,
    derived,
    flow,
    metric,
    on,
    param,
)
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.results import Result, refuse
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR
from econevents.engine.world import World
from econevents.minds import Minds
from econevents.society import RollCall

ROSTER_HOUR = 5
FULL_TIME = 6
JOB_LOSS_A_DAY = 1 / 180
# A jobless resident's daily chance of an offer, with as many openings as jobless.
MATCHING = 0.05


class Labour(Part):
    """The market for work: who owns and who staffs each business, shifts, and wages.

    Residents work in the town's businesses or elsewhere, lose jobs at random, and hear of openings.
    Shifts that no resident fills go to workers from outside, who ask more as more are hired.
    """

    needs = needs(Shops, after=[PriceList, Households | None, Turnover | None])
    pay = roles.wages("wage")
    _added = ("workers_cut_off",)

    owner_share: float = param(
        0.1,
        "Share of residents who own a business",
        ge=0,
        le=1,
        label="Share who own a business",
        unit="share",
        source="assumed",
    )
    jobless_share: float = param(
        0.08,
        "Share of residents without work at the start",
        gt=0,
        le=1,
        label="Share jobless at the start",
        unit="share",
        source="assumed",
    )
    jobless_income: float = param(
        0.4,
        "Daily income of the jobless, from outside, as a share of usual pay",
        live=True,
        ge=0,
        le=LARGEST,
        label="Income of the jobless",
        unit="times usual pay",
        source="assumed",
    )
    minimum_wage: float | None = param(
        None,
        "The least pay for an hour",
        live=True,
        gt=0,
        le=LARGEST,
        label="Minimum hourly wage",
        unit="money",
    )
    outside_workers: int | None = param(
        None,
        "Outsiders who will work for the usual wage. By default, as many as first needed",
        ge=0,
        le=1_000_000,
        label="Workers from outside",
        unit="count",
    )
    outside_elasticity: float = param(
        2,
        "How their number rises with the wage",
        live=True,
        ge=0.1,
        le=10,
        label="Elasticity of outside labour",
        source="assumed",
    )

    payrolls: dict[Business, Payroll] = {}
    jobs: dict[Resident, Job] = {}
    other_incomes: dict[Resident, int] = {}
    jobs_elsewhere: int = 0
    working_elsewhere: int = 0
    outside_supply: int = 0
    going_wage: float = 0.0
    """What the last outside worker hired asked for a shift."""
    commuters: Account
    other_employers: Account
    relatives: Account

    wages = flow("wage", doc="Wages that the town's businesses have paid to residents so far")
    outside_wages = flow("outside wage", doc="Wages paid to outside workers so far")

    @derived
    def shops(self) -> Shops:
        return self.world.part(Shops)

    @derived
    def usual_pay(self) -> int:
        return self.world.part(PriceList).shift_pay

    def build(self, world: World) -> None:
        self.commuters = world.open_account(outside=True, sector="outside workers")
        self.other_employers = world.open_account(outside=True, sector="other employers")
        self.relatives = world.open_account(outside=True, sector="outside support")
        self.going_wage = self.usual_pay
        stated = data.staff if (data := world.find_part(OwnData)) else {}
        for business in world.agents(Business):
            self._open_payroll(world, Opened(business))
            wanted = max(0, ceil(business.usual_load / USUAL_UTILISATION) - 1)
            self.payrolls[business].positions = stated.get(business.place_id, wanted)
        residents = world.agents(Resident)
        everyone = self.random("roles").sample(residents, len(residents))
        for resident, business in draw_owners(self, everyone, self.owner_share):
            business.owner = resident
            resident.businesses.append(business)
            if resident not in self.jobs:
                self.hire(resident, business)
        seekers = [resident for resident in everyone if not resident.businesses]
        jobless = min(len(seekers), round(self.jobless_share * len(everyone)))
        self._give_first_jobs(seekers[jobless:], max(1, jobless))
        for resident in seekers:
            self._expect_pay(resident)

    def _give_first_jobs(self, workers: list[Resident], jobless: int) -> None:
        posts, positions = draw_posts(self, self.payrolls), self.positions(self.world)
        for resident in workers:
            self.hire(resident, posts.pop() if posts and self.fits_local_jobs(resident) else None)
        local = len(workers) - self.working_elsewhere
        # With this many openings, as many find work as lose it.
        openings = round((JOB_LOSS_A_DAY * len(workers) / MATCHING) ** 2 / jobless)
        self.jobs_elsewhere = self.working_elsewhere + max(0, openings - (positions - local))
        needed = max(5, ceil(positions - WORKING_DAYS * local))
        self.outside_supply = needed if self.outside_workers is None else self.outside_workers

    def _expect_pay(self, resident: Resident) -> None:
        if (job := self.jobs.get(resident)) is None:
            self.expect(resident, self.jobless_income * self.usual_pay_of(resident))
        else:
            pay = self.payrolls[job.employer].wage if job.employer else job.pay
            self.expect(resident, WORKING_DAYS * pay)

    @on(MovedIn)
    def _register(self, world: World, news: MovedIn) -> None:
        """A newcomer lives as the jobless do until it finds work, whatever its row earns."""
        if (resident := news.resident) not in self.other_incomes and not resident.usual_income:
            resident.usual_income = self.jobless_income * self.usual_pay_of(resident)

    @on(MovingOut)
    def _release(self, world: World, news: MovingOut) -> None:
        self._end_shifts_of(resident := news.resident)
        self.other_incomes.pop(resident, None)
        if resident.businesses:
            self.jobs.pop(resident, None)
        elif resident in self.jobs:
            self._dismiss(resident)
        while resident.businesses:
            resident.businesses.pop().owner = None

    @on(Dissolving)
    def _close_payroll(self, world: World, news: Dissolving) -> None:
        self._end_shifts_of(news.business)
        self.payrolls.pop(news.business, None)

    def _end_shifts_of(self, party: Resident | Business) -> None:
        """Shifts under way are paid in full, while both accounts are still open."""
        for event in self.world.events(self):
            if event.handler == "_end_shift" and party in event.payload:
                event.cancel()
                self._end_shift(self.world, *event.payload)

    def expect(self, resident: Resident, earnings: float) -> None:
        """Set a resident's first daily income. Any more in a survey comes from outside."""
        other = max(0, round((resident.stated_income or 0) - earnings))
        self.other_incomes[resident] = other
        resident.usual_income = earnings + other

    def usual_pay_of(self, resident: Resident) -> float:
        """For a shift. Those whom a survey shows to earn less than is usual go on doing so."""
        if resident.stated_income is None:
            return self.usual_pay
        return min(self.usual_pay, resident.stated_income / WORKING_DAYS)

    def fits_local_jobs(self, resident: Resident) -> bool:
        """Whether it is used to pay near what the town's businesses offer."""
        return self.usual_pay_of(resident) >= 0.9 * self.usual_pay

    @on(Opened)
    def _open_payroll(self, world: World, news: Opened) -> None:
        pay = round(self.going_wage * news.business.random("wage").lognormal(1.05, 0.05))
        payroll = self.payrolls.setdefault(news.business, Payroll(pay, pay))
        payroll.offered = pay
        self._post_wage(payroll)

    @on(RollCall)
    def _name_colleagues(self, world: World, roll: RollCall) -> None:
        for resident, job in self.jobs.items():
            if job.employer:
                roll.groups.setdefault(f"staff of {job.employer.id}", []).append(resident)

    @on(Closing)
    def _let_all_go(self, world: World, news: Closing) -> None:
        self.set_positions(news.business, 0)
        if isinstance(owner := news.business.owner, Resident):
            owner.businesses.remove(news.business)
            del self.jobs[owner]
            if owner.businesses:
                self.hire(owner, owner.businesses[0])

    def hire(self, resident: Resident, employer: Business | None) -> None:
        """Give a resident a job at a business or, for None, elsewhere, vacancy or not."""
        luck = resident.random("job")
        day_off = luck.integer(0, 6)
        if employer is None:
            node = luck.choice(self.shops.place_list).node
            if resident.stated_income is None:
                pay = round(luck.lognormal(self.usual_pay, 0.35))
            else:
                pay = round(
                    (resident.stated_income - self.other_incomes.get(resident, 0)) / WORKING_DAYS
                )
                pay = max(pay, round(self.usual_pay_of(resident)))
            self.working_elsewhere += 1
            self.jobs[resident] = Job(None, node, day_off, pay)
            return
        if None in employer.opening_times:
            day_off = employer.opening_times.index(None)
        self.jobs[resident] = Job(employer, employer.node, day_off)
        if employer.owner is not resident:
            self.payrolls[employer].staff.append(resident)

    def _dismiss(self, resident: Resident) -> None:
        if employer := self.jobs.pop(resident).employer:
            self.payrolls[employer].staff.remove(resident)
        else:
            self.working_elsewhere -= 1

    def pulse(self, world: World) -> None:
        if world.now % DAY != ROSTER_HOUR * HOUR:
            return
        for resident, income in self.other_incomes.items():
            world.pay(self.relatives, resident.wallet, income, "other income")
            resident.earned_today += income
        for resident in world.agents(Resident):
            support = round(self.jobless_income * self.usual_pay_of(resident))
            # An owner whose business brings in less counts as jobless for this.
            if resident not in self.jobs or (
                resident.businesses and resident.usual_income < support
            ):
                world.pay(self.relatives, resident.wallet, support, "support")
                resident.earned_today += support
            elif not resident.businesses and resident.random("job loss").chance(JOB_LOSS_A_DAY):
                self._dismiss(resident)
        self._hire_outsiders(world)
        self._match(world)

    def _hire_outsiders(self, world: World) -> None:
        """Fill the day's empty shifts, best paid first. Each further worker asks for more."""
        hired = 0
        employers = [(b, payroll) for b, payroll in self.payrolls.items() if payroll.positions]
        for business, payroll in sorted(employers, key=lambda pair: -pair[1].wage):
            payroll.unfilled = 0
            if not self.opens_today(business) or business.node in self.shops.streets.cut_off:
                continue
            coming = sum(self.shift_start(resident) is not None for resident in payroll.staff)
            spare = business.cash.balance - payroll.owed - coming * payroll.wage
            wanted = max(0, min(payroll.positions - coming, spare // payroll.wage))
            willing = (
                self.outside_supply * (payroll.wage / self.usual_pay) ** self.outside_elasticity
            )
            count = max(0, min(wanted, int(willing) - hired))
            payroll.unfilled, hired = wanted - count, hired + count
            world._ledger.pay(business.cash, self.commuters, count * payroll.wage, "outside wage")
            payroll.paid += count * payroll.wage
            self.shops.staff(business, business.workers + count, business.load)
        share = max(hired, 1) / max(self.outside_supply, 1)
        self.going_wage = self.usual_pay * max(0.8, share ** (1 / self.outside_elasticity))

    def _match(self, world: World) -> None:
        """Some of the jobless hear of an opening: more of them, the more openings there are."""
        jobless = [resident for resident in world.agents(Resident) if resident not in self.jobs]
        options: list[Business | Labour] = [b for b in self.payrolls if self.vacancies(b)]
        counts = [self.vacancies(option) for option in options if isinstance(option, Business)]
        counts.append(self.vacancies(None))
        for resident in jobless:
            luck = resident.random("opening")
            if luck.chance(MATCHING * (sum(counts) / len(jobless)) ** 0.5):
                heard = (
                    luck.pick([*options, self], counts) if self.fits_local_jobs(resident) else self
                )
                world.announce(Opening(resident, heard if isinstance(heard, Business) else None))

    def vacancies(self, employer: Business | None) -> int:
        """Positions that no resident holds, at a business or, for None, elsewhere."""
        if employer:
            return max(0, self.payrolls[employer].positions - len(self.payrolls[employer].staff))
        return max(0, self.jobs_elsewhere - self.working_elsewhere)

    def opens_today(self, business: Business) -> bool:
        """Whether its opening hours include today."""
        return business.opening_times[self.shops.streets.time_of_week() // DAY] is not None

    def shift_start(self, resident: Resident) -> int | None:
        """The second of the day at which the resident is due at work, if still due today."""
        job, day = self.jobs.get(resident), self.shops.streets.time_of_week() // DAY
        if job is None or job.day_off == day or job.last_shift == self.world.now // DAY:
            return None
        plan = Minds.of(self.world).plan_of(resident)
        if plan and (day - job.day_off) % 7 > plan.get("work_days", FULL_TIME):
            return None
        opens = job.employer.opening_times[day] if job.employer else 9 * HOUR
        return None if opens is None else min(max(opens, 8 * HOUR), 11 * HOUR)

    @action
    def apply_for_job(self, resident: Resident, employer: Business | None = None) -> Result | None:
        """Take a vacant position at a business or, naming none, elsewhere. You leave any other."""
        if resident.businesses:
            return refuse("owns_a_business")
        if not self.vacancies(employer):
            return refuse("no_vacancy")
        if resident in self.jobs:
            self._dismiss(resident)
        self.hire(resident, employer)
        return None

    @action
    def go_to_work(self, resident: Resident) -> Result | None:
        """Walk to your place of work."""
        if resident not in self.jobs:
            return refuse("no_job")
        return self.shops.streets.walk(resident, self.jobs[resident].node)

    @action
    def work_shift(self, resident: Resident) -> Result | None:
        """Work today's eight hours, at your place of work. You are paid at the end."""
        world = self.world
        if self.shift_start(resident) is None:
            return refuse("no_shift")
        job = self.jobs[resident]
        if resident.node != job.node or resident.busy_until > world.now:
            return refuse("not_there")
        job.last_shift, employer, pay = world.now // DAY, job.employer, job.pay
        if employer and employer.owner is not resident:
            payroll = self.payrolls[employer]
            if employer.cash.balance < payroll.owed + (pay := payroll.wage):
                return refuse("employer_cannot_pay")
            payroll.owed += pay
            self.shops.staff(employer, employer.workers + 1, employer.load)
        resident.busy_until = world.now + SHIFT_HOURS * HOUR
        world.schedule(self._end_shift, resident, employer, pay, after=SHIFT_HOURS * HOUR)
        return None

    def _end_shift(
        self, world: World, resident: Resident, employer: Business | None, pay: int
    ) -> None:
        if employer is None:
            world.pay(self.other_employers, resident.wallet, pay, "salary")
        else:
            self.payrolls[employer].owed -= pay
            # Only a payment by another part can have left it short.
            pay = min(pay, employer.cash.balance)
            self.payrolls[employer].paid += pay
            world._ledger.pay(employer.cash, resident.wallet, pay, "wage")
        resident.earned_today += pay

    @action
    def set_positions(self, business: Business, positions: int) -> Result | None:
        """Set how many workers your business wants. If fewer, the last hired go first."""
        if not 0 <= positions <= 100_000:
            return refuse("bad_quantity")
        payroll = self.payrolls[business]
        payroll.positions, payroll.unfilled = positions, 0
        for resident in payroll.staff[positions:]:
            self._dismiss(resident)
        return None

    @action
    def set_wage(self, business: Business, wage: float) -> Result | None:
        """Set what your business pays for an hour."""
        if not 0 < wage < 1e9 or not (offered := self.world.money(wage * SHIFT_HOURS)):
            return refuse("bad_amount")
        self.payrolls[business].offered = offered
        self._post_wage(self.payrolls[business])
        return None

    def _post_wage(self, payroll: Payroll) -> None:
        """The one place where a wage changes, and so where a minimum applies."""
        least = self.world.money(self.minimum_wage * SHIFT_HOURS) if self.minimum_wage else 0
        payroll.wage = max(payroll.offered, least)

    @on(ParameterChanged)
    def _follow_minimum(self, world: World, change: ParameterChanged) -> None:
        if change.name == "minimum_wage":
            for payroll in self.payrolls.values():
                self._post_wage(payroll)

    @metric(unit="share", leads=True)
    def employment(self, world: World) -> float | None:
        """The share of residents with a job or a business."""
        return len(self.jobs) / len(residents) if (residents := world.agents(Resident)) else None

    @metric(unit="count")
    def workers_cut_off(self, world: World) -> int:
        """Residents whom closed streets keep from their place of work."""
        access = self.shops.streets.access
        if not access.router.closed:
            return 0
        walks = [(resident.lives_at(), job.node) for resident, job in self.jobs.items()]
        return sum(access.distance_m(home, work) == inf for home, work in walks)

    @metric(unit="count")
    def positions(self, world: World) -> int:
        """Jobs in the town's businesses, whoever fills them."""
        return sum([payroll.positions for payroll in self.payrolls.values()])

    @metric(money=True)
    def hourly_wage(self, world: World) -> float | None:
        """The mean pay for an hour in those jobs."""
        bill = sum([payroll.positions * payroll.wage for payroll in self.payrolls.values()])
        return bill / SHIFT_HOURS / self.positions(world) if bill else None
