"""The town's flows of a day as a linear system: what demand from outside makes everyone earn."""

import numpy as np

from econevents.economy.local.sectors import SECTORS, WALK_IN, Floats, product, ratio
from econevents.economy.local.shares import Shares


class Circuit:
    """A matrix's shares, less what goes to outside suppliers, commuters and absentee owners."""

    def __init__(
        self,
        shares: Shares,
        local: Floats,
        commuters: float,
        absentees: Floats,
        unearned: float | None,
    ) -> None:
        self.shares, self.local = shares, local
        self.wages = shares.wages[:, :-1] * (1 - commuters)
        self.profits = shares.profits[:, :-1] * (1 - absentees)[:, None]
        # What a unit of final demand makes each sector sell, and what residents earn from that.
        self.chain = np.linalg.inv(np.eye(len(SECTORS)) - local[:, None] * shares.inputs)
        self.earns = product(self.chain.T, (self.wages + self.profits).sum(1))
        if unearned is None:
            unearned = float((shares.group_income * (shares.pensions + shares.remittances)).sum())
        self.earned_share = 1 - unearned

    def income_needed(self, visiting: Floats, staffed: float) -> float:
        """All households' income: enough to staff the town, and for its shops to add `staffed`."""
        shares, earns = self.shares, self.earns
        spent = product(shares.spending, shares.group_income * (1 - shares.income_tax))
        induced = self.local * (spent + shares.public + shares.investment)
        adds = product(self.chain.T, shares.value_added * np.isin(SECTORS, WALK_IN))
        # Of each unit of income, this much must come from visitors or exports.
        lacking = max(0.0, self.earned_share - (earns * induced).sum())
        brought = (earns * visiting).sum()
        to_staff = brought / lacking if lacking else 0.0
        with_exports = ratio((adds * shares.exports).sum(), (earns * shares.exports).sum())
        with_exports = with_exports * bool(lacking)
        to_patronise = ratio(
            staffed - (adds * visiting).sum() + with_exports * brought,
            (adds * induced).sum() + with_exports * lacking,
        )
        return float(max(to_staff, to_patronise))

    def balance(self, final: Floats, income: float) -> tuple[Floats, Floats, float]:
        """The exports with which `final` demand earns households their `income`, and all sales.

        If it earns more even with no exports, they keep only the share that is returned last.
        """
        wanted, mix = self.earned_share * income, self.shares.exports
        gap = np.array(max(0, wanted - (self.earns * final).sum()))
        exports = mix * ratio(gap, (self.earns * mix).sum())
        earned = float((self.earns * (final + exports)).sum())
        kept = min(1.0, wanted / earned) if earned else 1.0
        return exports, product(self.chain, final + exports), kept
