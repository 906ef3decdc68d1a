"""Who works for, and who owns, each firm, so that every household gets its own income."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from econevents.economy.local.agents import Firm, Household, Job
from econevents.economy.local.businesses import Businesses, spread_of
from econevents.economy.local.residents import Residents
from econevents.economy.local.sectors import (
    INDEX,
    SECTORS,
    WALK_IN,
    WEEK_DAYS,
    Floats,
    ratio,
    shares_of,
)
from econevents.economy.local.structure import Structure
from econevents.engine.luck import Random, keys_of
from econevents.engine.world import World

_OWNERS_LIVE_BY = {"farm": "farming", "housing": "rent"}
_ROUNDS = 200
# So that any source can pay any group, if the totals leave no other way.
_TRACE = 1e-6

Claim = tuple[Household, float]


def deal_incomes(
    world: World,
    wages: Floats,
    profits: Floats,
    main_earner: float,
    pay_spread: float,
    luck: Random,
) -> None:
    """Give households their jobs, shares in firms, pensions and remittances.

    `wages` and `profits` are what each sector pays each group in a day, by the matrix.
    """
    shares = world.part(Structure).shares
    residents, firms = world.part(Residents), world.part(Businesses).by_sector
    households, count = residents.households, len(SECTORS)
    income = sum(each.usual_income for each in households)
    unearned = np.array([shares.pensions, shares.remittances]) * shares.group_income
    unearned = shares_of(unearned.ravel() if unearned.any() else np.ones(unearned.size))
    rest = max(0, income - wages.sum() - profits.sum())
    prior = np.vstack([wages, profits, rest * unearned.reshape(2, -1)])
    claims = _claims_on(prior, prior.sum(1), households, main_earner, luck)
    sources: dict[Household, dict[str, float]] = {each: defaultdict(float) for each in households}
    owning = [_OWNERS_LIVE_BY.get(sector, "business") for sector in SECTORS]
    names = [*["wages"] * count, *owning, "pension", "remittances"]
    for name, paid in zip(names, claims, strict=True):
        for household, amount in paid:
            sources[household][name] += amount
    for household, own in sources.items():
        household.livelihood = max(own, key=own.__getitem__, default="none")
        household.pension, household.remittance = own["pension"], own["remittances"]
    for sector, index in INDEX.items():
        _employ(firms[sector], claims[index], shares.wage_share.item(index), pay_spread, residents)
        gross = shares.value_added[index] - shares.wage_share[index]
        _assign_owners(firms[sector], claims[count + index], float(gross))


def _employ(
    firms: list[Firm],
    claims: list[Claim],
    wage_share: float,
    pay_spread: float,
    residents: Residents,
) -> None:
    for at, index, pay in overlaps([amount for _, amount in claims], [f.usual for f in firms]):
        (household, whole), firm = claims[at], firms[index]
        own = spread_of(household.random(f"pay in {firm.category}").uniform(), pay_spread)
        rate = residents.hourly_wage * residents.premiums[household.skill] * own
        rate = max(rate, whole * WEEK_DAYS / residents.full_time_hours)
        hours = pay * WEEK_DAYS / rate
        firm.jobs.append(Job(household, rate, hours, hours))
        if household.workplace is None and firm.place.id >= 0:
            household.workplace = firm.place.node
    for firm in firms:
        firm.wage_bill = firm.usual * wage_share * WEEK_DAYS
        rest = firm.wage_bill - sum(job.rate * job.hours for job in firm.jobs)
        if rest >= 1:
            hours = rest / residents.hourly_wage
            firm.jobs.append(Job(None, residents.hourly_wage, hours, hours))
        firm.hours = sum(job.hours for job in firm.jobs)


def _assign_owners(firms: list[Firm], claims: list[Claim], profit_share: float) -> None:
    """A firm that no map shows is at the home of its largest owner."""
    held = [firm.usual * (1 - firm.absentee) for firm in firms]
    for at, index, amount in overlaps([amount for _, amount in claims], held):
        firm = firms[index]
        firm.owners.append((claims[at][0], amount / (firm.usual * profit_share)))
    for firm in firms:
        if firm.owners and firm.place.id < 0 and firm.category not in WALK_IN:
            owner, _ = max(firm.owners, key=lambda pair: pair[1])
            firm.place = replace(firm.place, node=owner.home, lon=owner.lon, lat=owner.lat)


def overlaps(first: Sequence[float], second: Sequence[float]) -> Iterator[tuple[int, int, float]]:
    """Lay both lists of amounts along the first one's length: where each pair overlaps, how far."""
    a, b = np.cumsum(first), np.cumsum(second)
    if not (len(a) and len(b) and a[-1] > 0 and b[-1] > 0):
        return
    b = b * (a[-1] / b[-1])
    ends = np.union1d(a, b)
    lengths = np.diff(ends, prepend=0)
    middles = ends - lengths / 2
    pairs = a[:-1].searchsorted(middles).tolist(), b[:-1].searchsorted(middles).tolist()
    for pair in zip(*pairs, lengths.tolist(), strict=True):
        if pair[2] > a[-1] * _TRACE**2:
            yield pair


def balanced(prior: Floats, rows: Floats, columns: Floats) -> Floats:
    """The table nearest to `prior` that has these totals, by scaling its sides in turn (RAS)."""
    table = prior + _TRACE * prior.sum() / prior.size + _TRACE
    for _ in range(_ROUNDS):
        table = table * ratio(columns, table.sum(0))
        table = table * ratio(rows, table.sum(1))[:, None]
    return np.asarray(table)


def _claims_on(
    prior: Floats, totals: Floats, households: Sequence[Household], main: float, luck: Random
) -> list[list[Claim]]:
    """For each source of income, the households that it pays and how much, in random order.

    `prior` says how each source is divided among groups. A household has two earners, of whom one
    brings the share `main`, and most earners have one source.
    """
    groups = np.array([each.group_rank - 1 for each in households])
    incomes = np.array([each.usual_income for each in households])
    table = balanced(prior, totals, np.bincount(groups, incomes, prior.shape[1]))
    claims: list[list[Claim]] = [[] for _ in totals]
    keys = keys_of(households)
    earners = np.concatenate([luck.uniforms(keys), luck.uniforms(keys)]).argsort(kind="stable")
    rows, amounts = (
        earners % len(households),
        np.concatenate([main * incomes, (1 - main) * incomes]),
    )
    for group, sources in enumerate(table.T):
        own = groups[rows] == group
        members = rows[own].tolist()
        for earner, source, amount in overlaps(amounts[earners[own]].tolist(), sources.tolist()):
            claims[source].append((households[members[earner]], amount))
    return [sorted(each, key=lambda _: luck.uniform()) for each in claims]
