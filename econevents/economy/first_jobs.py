"""Who owns what, and who works where, when the town is built."""

from __future__ import annotations

import logging
from math import ceil
from typing import TYPE_CHECKING

from econevents.economy.business import Business
from econevents.economy.households import WORKING_DAYS, Resident
from econevents.economy.own_data import OwnData
from econevents.economy.turnover import MOST_JOBS
from econevents.engine.errors import InputError

if TYPE_CHECKING:
    from econevents.economy.labour import Labour

log = logging.getLogger("econevents")

JOB_LOSS_A_DAY = 1 / 180
# A jobless resident's daily chance of an offer, with as many openings as jobless.
MATCHING = 0.05
# Residents start in this share of local jobs at most; outside workers have the rest.
_RESIDENTS_SHARE = 0.8


def staff_town(labour: Labour) -> None:
    residents = labour.world.agents(Resident)
    everyone = labour.random("roles").sample(residents, len(residents))
    _give_owners(labour, everyone)
    seekers = [resident for resident in everyone if not resident.businesses]
    jobless = min(len(seekers), round(labour.jobless_share * len(everyone)))
    _give_jobs(labour, seekers[jobless:], max(1, jobless))
    for resident in seekers:
        if (job := labour.jobs.get(resident)) is None:
            labour.expect(resident, labour.jobless_income * labour.usual_pay_of(resident))
        else:
            pay = labour.payrolls[job.employer].wage if job.employer else job.pay
            labour.expect(resident, WORKING_DAYS * pay)


def _give_owners(labour: Labour, residents: list[Resident]) -> None:
    """First as a register says, then at random until `owner_share` is reached."""
    businesses, stated = labour.world.agents(Business), labour.world.part(OwnData).owners
    by_household = {resident.household: resident for resident in reversed(residents)}
    undrawn = []
    for business in businesses:
        if (owner := stated.get(business.place_id, "outside")) not in ("outside", "resident"):
            if owner in by_household:
                _own(labour, by_household[owner], business)
            else:
                undrawn.append(business.name)
    if undrawn:
        log.warning(
            "These count as owned from outside, since no resident was drawn from their owners' "
            "households (more `residents` would draw them): %s.",
            ", ".join(undrawn),
        )
    free = [resident for resident in residents if not resident.businesses]
    owned = [business for business in businesses if stated.get(business.place_id) == "resident"]
    unstated = [business for business in businesses if business.place_id not in stated]
    more = round(labour.owner_share * len(residents)) - len(owned) - (len(residents) - len(free))
    count = max(0, min(more, len(unstated) // 2))
    owned += labour.random("owners").sample(unstated, count, [b.usual_load for b in unstated])
    for index, business in enumerate(owned):
        _own(labour, (free or residents)[index % len(free or residents)], business)


def _own(labour: Labour, resident: Resident, business: Business) -> None:
    business.owner = resident
    resident.businesses.append(business)
    if resident not in labour.jobs:
        labour.hire(resident, business)


def _give_jobs(labour: Labour, workers: list[Resident], jobless: int) -> None:
    # Turnover has checked what demand calls for. A register can state more.
    if (stated := sum(labour.world.part(OwnData).staff.values())) > MOST_JOBS:
        raise InputError(
            f"The register of businesses gives {stated:,} staff in all, and a town has "
            f"{MOST_JOBS:,} jobs at most. Check that its column of staff counts people."
        )
    posts = [b for b, payroll in labour.payrolls.items() for _ in range(payroll.positions)]
    order = labour.random("posts").sample(range(len(posts)), int(_RESIDENTS_SHARE * len(posts)))
    for resident in workers:
        is_local = order and labour.fits_local_jobs(resident)
        labour.hire(resident, posts[order.pop()] if is_local else None)
    local = len(workers) - labour.working_elsewhere
    # With this many openings, as many find work as lose it.
    openings = round((JOB_LOSS_A_DAY * len(workers) / MATCHING) ** 2 / jobless)
    labour.jobs_elsewhere = labour.working_elsewhere + max(0, openings - (len(posts) - local))
    needed = max(5, ceil(len(posts) - WORKING_DAYS * local))
    labour.outside_supply = needed if labour.outside_workers is None else labour.outside_workers
