"""What a town's residents and owners are told when they plan."""

from collections import defaultdict
from statistics import fmean

from econevents.economy import questions
from econevents.economy.town.business import Business
from econevents.economy.town.households import Resident
from econevents.economy.town.labour import FULL_TIME, Labour
from econevents.economy.town.owners import Owners
from econevents.engine.world import World
from econevents.minds import Minds, plans

Prices = dict[str | None, float]
"""Relative to the start, for each trade and, as None, for the town."""

# Amounts are learnt as multiples of income, which for this is never taken to be nearly nothing.
_LEAST_INCOME = 0.2


def prices(world: World) -> Prices:
    sums, weights = defaultdict[str | None, float](float), defaultdict[str | None, float](float)
    for business in world.agents(Business):
        if business.is_open:
            level = sum([o.price / o.first_price for o in business.menu.values()]) / len(
                business.menu
            )
            for key, weight in ((business.category, 1), (None, business.weight)):
                sums[key], weights[key] = sums[key] + weight * level, weights[key] + weight
    return {key: sums[key] / weight for key, weight in weights.items() if weight}


def of_resident(resident: Resident, prices: Prices) -> plans.Briefing:
    labour = resident.world.part(Labour)
    return questions.budget(
        resident,
        Minds.of(resident.world).prompt,
        people=resident.size,
        has_job=resident in labour.jobs,
        income=resident.usual_income,
        savings=resident.money(),
        prices=prices.get(None, 1),
        usual=max(resident.usual_income, _LEAST_INCOME * labour.usual_pay),
        working_days=FULL_TIME,
    )


def of_owner(business: Business, prices: Prices, role: str | None) -> plans.Briefing:
    labour, books = business.world.part(Labour), business.world.part(Owners).books[business]
    payroll, shops = labour.payrolls[business], labour.shops
    # The prices that would keep its first margins, after tax and levies.
    net = [(shops.wholesale(o) + o.first_margin) / o.first_price for o in business.menu.values()]
    levels = {
        "price": sum([o.asked / o.first_price for o in business.menu.values()])
        / len(business.menu),
        "rivals_price": prices[business.category],
        "costs": fmean(net) * (1 + shops.vat) / (1 - books.levy_rate),
        "wage": payroll.wage / labour.usual_pay,
        "going_wage": labour.going_wage / labour.usual_pay,
    }
    others = {
        "percent_of_capacity_used": round(100 * business.usual_load / (payroll.positions + 1)),
        "sold_out_yesterday": books.sold_out,
        "unfilled_shifts": payroll.unfilled,
        "weekly_profit": round(7 * books.profit / business.world.minor_units),
        "employees": payroll.positions,
    }
    return questions.terms(business, role, levels, others)
