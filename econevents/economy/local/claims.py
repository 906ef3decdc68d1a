"""Who works for, and who owns, each firm, so that every household gets its own income."""

from collections.abc import Iterator, Sequence

import numpy as np

from econevents.economy.local.agents import Household
from econevents.economy.local.sectors import Floats, ratio
from econevents.engine.luck import Random, keys_of

_ROUNDS = 200
# So that any source can pay any group, if the totals leave no other way.
_TRACE = 1e-6

Claim = tuple[Household, float]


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


def claims_on(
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
