"""What residents and owners are told when a model decides for them."""

from functools import cache, partial
from typing import Any

from econevents.economy.town import briefings
from econevents.economy.town.bank import Bank
from econevents.economy.town.business import Business, Purchase
from econevents.economy.town.households import Households, Resident
from econevents.economy.town.labour import Labour
from econevents.economy.town.owners import Owners
from econevents.economy.town.prices import SHIFT_HOURS, PriceList
from econevents.engine.declarations import observation, on, param
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, HOUR, MINUTE
from econevents.engine.world import World
from econevents.geography import Located, Streets, Walker
from econevents.minds import Experience, Minds, plans

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MOST_SHOWN = 4
_OWNERS_HOUR = 6
OWNER_ROLE = (
    "You run a business in a town. Each morning you may change its prices, its wage, its staff and "
    "its stock, or leave them. Money is in $currency."
)


class Senses(Part):
    """Says what residents and owners are told when a language model decides for them.

    Each morning it also asks the model about the businesses that it runs, or else for plans.
    """

    needs = needs(Households, Labour)

    owner_prompt: str | None = param(
        None, "Replaces the owners' role", live=True, label="Owners' prompt"
    )

    in_work: dict[Resident, bool] = {}
    """For those who plan, as of yesterday."""

    def pulse(self, world: World) -> None:
        if world.now % DAY != _OWNERS_HOUR * HOUR:
            return
        minds, owners = Minds.of(world), world.find_part(Owners)
        if minds.model and not minds._is_planning and owners:
            for business in owners.run_by_model():
                minds.begin(business, self.owner_prompt or OWNER_ROLE)

    @on(plans.Planning)
    def _ask_for_plans(self, world: World, planning: plans.Planning) -> None:
        minds, jobs, before = Minds.of(world), world.part(Labour).jobs, self.in_work
        self.in_work = {
            each: each in jobs for each in filter(minds.plans_for, world.agents(Resident))
        }
        for resident, is_in_work in self.in_work.items():
            if before.get(resident, is_in_work) != is_in_work:
                minds.reconsider(resident)
        prices = cache(partial(briefings.prices, world))
        planning.ask(self.in_work, lambda each: briefings.of_resident(each, prices()))
        if owners := world.find_part(Owners):
            brief = partial(briefings.of_owner, role=self.owner_prompt)
            planning.ask(owners.run_by_model(), lambda each: brief(each, prices()))

    def _main(self, amount: float) -> float:
        main = round(amount / self.world.minor_units, 2)
        return int(main) if main == int(main) else main

    @observation(Located)
    def _calendar(self, world: World, agent: Located) -> dict[str, Any]:
        day, clock = divmod(world.part(Streets).time_of_week(), DAY)
        return {"time": f"day {world.now // DAY}, {_DAYS[day]} {_clock(clock)}"}

    @observation(Resident)
    def _household(self, world: World, resident: Resident) -> dict[str, Any]:
        streets, bank = world.part(Streets), world.find_part(Bank)
        near = streets.in_sight(resident)
        here = [b for b in near if isinstance(b, Business) and b.node == resident.node]
        return {
            "wallet": self._main(resident.wallet.balance),
            **({"bank": self._main(bank.accounts[resident].balance)} if bank else {}),
            "household_size": resident.size,
            "meals_in_pantry": resident.pantry.balance,
            "meals_eaten_today": resident.meals_today,
            "at_home": resident.node == world.part(Households).home_node(resident),
            "businesses_here": here[:_MOST_SHOWN],
            "people_in_sight": [other for other in near if isinstance(other, Walker)][:_MOST_SHOWN],
            "kinds_of_business": list(world.part(PriceList).items),
        }

    @observation(Resident)
    def _work(self, world: World, resident: Resident) -> dict[str, Any]:
        labour = world.part(Labour)
        if (job := labour.jobs.get(resident)) is None:
            openings = [
                {"employer": business, "pay_per_shift": self._main(payroll.wage)}
                for business, payroll in labour.payrolls.items()
                if labour.vacancies(business)
            ]
            elsewhere = labour.vacancies(None) > 0
            return {
                "job": None,
                "openings": openings[:_MOST_SHOWN],
                "openings_elsewhere": elsewhere,
            }
        start = labour.shift_start(resident)
        pay = labour.payrolls[job.employer].wage if job.employer else job.pay
        terms = {"you_own_it": True} if resident.businesses else {"pay_per_shift": self._main(pay)}
        today = None if start is None else _clock(start)
        shift = {"shift_today": today, "you_are_there": resident.node == job.node}
        return {"job": {"employer": job.employer or "elsewhere in town", **terms, **shift}}

    @observation(Business)
    def _books(self, world: World, business: Business) -> dict[str, Any]:
        labour, books = world.part(Labour), world.part(Owners).books.get(business)
        if books is None:
            return {"closed_down": True}
        payroll = labour.payrolls[business]
        return {
            "business": business,
            "cash": self._main(business.cash.balance),
            "menu": [
                {
                    "item": name,
                    "price": self._main(offer.price),
                    "wholesale_cost": self._main(labour.shops.wholesale(offer)),
                    "stock": offer.stock.balance,
                    "sold_per_day": round(books.sales[name], 1),
                }
                for name, offer in business.menu.items()
            ],
            "vat_included": labour.shops.vat,
            "profit_per_day": self._main(books.profit),
            "sold_out_yesterday": books.sold_out,
            "positions": payroll.positions,
            "shifts_unfilled_today": payroll.unfilled,
            "hourly_wage": self._main(payroll.wage / SHIFT_HOURS),
            "going_hourly_wage": self._main(labour.going_wage / SHIFT_HOURS),
        }

    @on(Purchase)
    def _note_price(self, world: World, sale: Purchase) -> None:
        if isinstance(sale.buyer, Resident) and Minds.of(world).model:
            paid = f"paid {self._main(sale.paid)} for {sale.quantity} {sale.offer.item.name}"
            world.announce(Experience(sale.buyer, paid))


def _clock(second: int) -> str:
    return f"{second // HOUR:02}:{second % HOUR // MINUTE:02}"
