"""What households and owners are asked when they plan, in any model of a town."""

from collections.abc import Mapping

from econevents.engine.state import Agent
from econevents.minds import plans

HOUSEHOLD_ROLE = "You earn and shop for a household in a town. Money is in $currency."
OWNER_ROLE = "You run a business in a town. Money is in $currency."
USUAL = 100
"""Of an index."""
_MOST_INDEX = 10_000
_MOST_HIRED = 20


def budget(
    agent: Agent,
    role: str | None,
    *,
    people: int,
    has_job: bool,
    income: float,
    savings: float,
    prices: float,
    usual: float,
    working_days: int,
    credit: float = 0,
) -> plans.Briefing:
    """Money is in minor units, and `income` and its `usual` level are a day's."""
    units = agent.world.minor_units
    facts = {
        "people": people,
        "has_job": has_job,
        "weekly_income": round(7 * income / units),
        "savings": round(savings / units),
        "grant_just_received": 0,
        "prices": index(prices),
    }
    most = max(0, facts["weekly_income"] + round((savings + credit) / units))
    return plans.Briefing(
        agent,
        "budget",
        role or HOUSEHOLD_ROLE,
        f"Plan the coming week: how much your household spends in all, and on how many days you "
        f"work, from 0 to {working_days}, which is full time. Savings include any grant. Prices "
        "are 100 when they are as usual.",
        {"spending": (0, most), "work_days": (0, working_days)},
        facts,
        ("weekly_income", "savings", "grant_just_received", "spending"),
        7 * usual / units,
    )


def terms(
    agent: Agent, role: str | None, levels: dict[str, float], others: Mapping[str, float]
) -> plans.Briefing:
    """`levels` are ratios to the usual. Its staff are `staff_hours` among those, or `employees`."""
    facts = {key: index(level) for key, level in levels.items()}
    answers = {
        key: (max(1, facts[key] // 2), min(2 * facts[key], _MOST_INDEX))
        for key in ("price", "wage")
    }
    if "employees" in others:
        staff = "how many employees you have besides yourself, which may be none"
        answers["employees"] = (0, 2 * int(others["employees"]) + _MOST_HIRED)
    else:
        staff = "your staff_hours"
        answers["staff_hours"] = (0, max(2 * facts["staff_hours"], 200))
    return plans.Briefing(
        agent,
        "terms",
        role or OWNER_ROLE,
        f"Plan the coming week: your price, your wage, and {staff}. These are indices, which are "
        f"100 when they are as usual: {', '.join(levels)}.",
        answers,
        {**facts, **others},
    )


def index(ratio: float) -> int:
    return min(round(USUAL * ratio), _MOST_INDEX)
