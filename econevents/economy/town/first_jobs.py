"""Who owns what, and which local jobs go to residents, when the town is built."""

import logging
from collections.abc import Mapping

from econevents.economy.town.business import Business
from econevents.economy.town.entry_exit import MOST_JOBS
from econevents.economy.town.households import Resident
from econevents.economy.town.jobs import Payroll
from econevents.economy.town.own_data import OwnData
from econevents.engine.errors import InputError
from econevents.engine.state import Part

log = logging.getLogger("econevents")

# Residents start in this share of local jobs at most; outside workers have the rest.
_RESIDENTS_SHARE = 0.8


def draw_owners(
    part: Part, residents: list[Resident], share: float
) -> list[tuple[Resident, Business]]:
    """First as a register says, then at random until this `share` of residents own one."""
    businesses, own = part.world.agents(Business), part.world.find_part(OwnData)
    stated = own.owners if own else {}
    by_household = {resident.household: resident for resident in reversed(residents)}
    pairs, undrawn = [], []
    for business in businesses:
        if (owner := stated.get(business.place_id, "outside")) not in ("outside", "resident"):
            if owner in by_household:
                pairs.append((by_household[owner], business))
            else:
                undrawn.append(business.name)
    if undrawn:
        log.warning(
            "These count as owned from outside, since no resident was drawn from their owners' "
            "households (more `residents` would draw them): %s.",
            ", ".join(undrawn),
        )
    named = {resident for resident, _ in pairs}
    free = [resident for resident in residents if not (resident.businesses or resident in named)]
    owned = [business for business in businesses if stated.get(business.place_id) == "resident"]
    unstated = [business for business in businesses if business.place_id not in stated]
    more = round(share * len(residents)) - len(owned) - (len(residents) - len(free))
    count = max(0, min(more, len(unstated) // 2))
    owned += part.random("owners").sample(unstated, count, [b.usual_load for b in unstated])
    buyers = free or residents
    return pairs + [(buyers[n % len(buyers)], each) for n, each in enumerate(owned) if buyers]


def draw_posts(part: Part, payrolls: Mapping[Business, Payroll]) -> list[Business]:
    """An employer for each position that a resident may start in, in random order."""
    own = part.world.find_part(OwnData)
    # Turnover has checked what demand calls for. A register can state more.
    if own and (stated := sum(own.staff.values())) > MOST_JOBS:
        raise InputError(
            f"The register of businesses gives {stated:,} staff in all, and a town has "
            f"{MOST_JOBS:,} jobs at most. Check that its column of staff counts people."
        )
    posts = [business for business, payroll in payrolls.items() for _ in range(payroll.positions)]
    order = part.random("posts").sample(range(len(posts)), int(_RESIDENTS_SHARE * len(posts)))
    return [posts[index] for index in order]
