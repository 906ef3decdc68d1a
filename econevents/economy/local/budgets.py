"""How much each household spends, on what, and what that is worth to it."""

from collections.abc import Sequence

import numpy as np

from econevents.economy.local.agents import Household
from econevents.economy.local.businesses import Businesses
from econevents.economy.local.choice import Choice, Ints
from econevents.economy.local.council import Council
from econevents.economy.local.errands import Errands
from econevents.economy.local.levies import rate_and_fee, spend_with
from econevents.economy.local.markets import Markets
from econevents.economy.local.residents import Residents
from econevents.economy.local.rhythms import Rhythms
from econevents.economy.local.sectors import (
    INDEX,
    SECTORS,
    WALK_IN,
    WEEK_DAYS,
    YEAR_DAYS,
    YEAR_WEEKS,
    Floats,
    assumed,
    is_dawn,
    ratio,
    shares_of,
)
from econevents.economy.local.structure import Structure
from econevents.engine.declarations import derived, param, step
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY
from econevents.engine.world import World

# After the sectors, a household has these two envelopes.
_OUTSIDE, _SAVING = len(SECTORS), len(SECTORS) + 1
_SHOPS = slice(len(WALK_IN))
_CHOSEN = "Chosen with Boehm, Fize and Jaravel (2025) in view"


class Budgets(Part):
    """Sets each household's budget every morning, and divides it among envelopes by price.

    A household spends its usual income, plus any cash above its usual savings spread over a
    horizon. The horizon is longer the more cash it has: 90 days with none, and 180 with three
    months' income. A share of a windfall is spent within days. When a purchase falls due, the
    whole envelope for it is spent.
    """

    needs = needs(Errands, Council, after=Markets)

    spending_days: float = param(
        90,
        "The horizon of a household with no cash",
        ge=7,
        unit="days",
        source=_CHOSEN,
        plausible=(30, 180),
    )
    patience: float = assumed(
        1, "The days that each day's income in cash adds to it", "ratio", (0, 3), ge=0, le=100
    )
    windfall_share: float = param(
        0.12,
        "The share of a one-off transfer that is spent at once",
        ge=0,
        le=1,
        unit="share",
        source=_CHOSEN,
        plausible=(0, 0.3),
    )
    windfall_days: float = param(
        7, "How long that takes", ge=1, unit="days", source=_CHOSEN, plausible=(3, 21)
    )
    substitution: float = assumed(
        1, "The elasticity of substitution between sectors", "ratio", (0.5, 1.5), ge=0, le=10
    )
    remittances: float = assumed(
        1, "A multiple of the usual remittances", "ratio", None, live=True, ge=0, le=100
    )
    means_test_weeks: float = assumed(
        8, "Over how long a household's recent income is judged", "weeks", (4, 52), ge=1
    )

    # A row for each household.
    envelopes: Floats
    usual: Floats
    """What it spends and saves in a usual day."""
    usual_cash: Floats
    opening: Floats
    windfall: Floats
    real_budget: Floats
    """Today's consumption, at opening prices."""
    burden: Floats
    """What dearer, farther, fewer or sold-out sellers have cost it so far."""

    # For each walk-in sector.
    planned: Floats = np.zeros(len(WALK_IN))
    """What households set out to spend today."""
    short: Floats = np.zeros(len(WALK_IN))
    """The share of that which was sold out, on the last day that they tried."""

    @derived
    def households(self) -> list[Household]:
        return self.world.part(Residents).households

    @derived
    def _baskets(self) -> Floats:
        local = self.world.part(Residents).baskets
        return shares_of(np.column_stack([local, (1 - local.sum(1)).clip(min=0)]), 1)

    @derived
    def _saving(self) -> Floats:
        groups = [each.group_rank - 1 for each in self.households]
        return self.world.part(Structure).shares.saving[groups]

    @derived
    def _credit(self) -> Floats:
        return np.array([-each.wallet.floor for each in self.households], dtype=float)

    @derived
    def _homes(self) -> Ints:
        return self.world.part(Choice).rows_of([each.home for each in self.households])

    @derived
    def _intervals(self) -> Floats:
        intervals = np.append(self.world.part(Rhythms).intervals, [WEEK_DAYS, WEEK_DAYS])
        intervals[len(WALK_IN) :] = intervals[len(WALK_IN) :].round()
        return intervals

    def build(self, world: World) -> None:
        markets, taxes = world.part(Markets), world.part(Structure).shares.income_tax
        for each in self.households:
            world.pay(each.wallet, markets.bank, each.opening_debt, "old_debt")
            # Its week began before the run did.
            daily = each.usual_income - each.pension - each.remittance
            each.earned = round(daily * (WEEK_DAYS - -each.row % WEEK_DAYS))
            each.income = -each.earned
        self.opening = np.array([each.wallet.balance for each in self.households], dtype=float)
        income = np.array([h.usual_income * (1 - taxes[h.group_rank - 1]) for h in self.households])
        interest = (-self.opening).clip(min=0) * markets.interest_rate / YEAR_DAYS
        self.usual = (income - interest).clip(min=0)
        self.real_budget = self.usual * (1 - self._saving)
        # Each is as far from its next purchase as on any other morning.
        rows = np.arange(len(self.households))[:, None]
        waited = (rows - 1) % self._intervals
        waited[:, _SHOPS] = self._intervals[_SHOPS] - 1
        allotted = np.column_stack(
            [self.real_budget[:, None] * self._baskets, self.usual * self._saving]
        )
        self.envelopes = allotted * waited
        self.usual_cash = self.opening - self.envelopes.sum(1)
        self.windfall, self.burden = np.zeros(len(rows)), np.zeros(len(rows))

    def receive_windfall(self, household: Household, amount: int) -> None:
        """Tell a household that this much of its cash has come as a one-off gift."""
        self.windfall[household.row] += self.windfall_share * amount

    @step
    def budgets(self, cash: Floats) -> Floats:
        """What each household spends and saves today, given its cash outside the envelopes."""
        horizon = self.spending_days + self.patience * cash.clip(min=0) / self.usual.clip(min=1)
        spare = cash - self.windfall - self.usual_cash
        budgets: Floats = self.usual + spare / horizon + self.windfall / self.windfall_days
        return budgets

    def pulse(self, world: World) -> None:
        if not is_dawn(world):
            return
        self._allot()
        errands, residents = world.part(Errands), world.part(Residents)
        in_shops = self.envelopes[:, _SHOPS]
        chances = errands.busyness() / self._intervals[_SHOPS]
        going = errands.plan(self.households, residents.keys, self._homes, in_shops, chances)
        self.planned = (in_shops * going).sum(0)
        in_shops[going] %= 1
        day = world.now // DAY
        for sector in SECTORS[len(WALK_IN) :]:
            self._order(world, sector, day)
        for row in self._due(_OUTSIDE, day):
            self._close_week(world, self.households[row])

    def _due(self, envelope: int, day: int) -> range:
        days = int(self._intervals[envelope])
        return range(-day % days, len(self.households), days)

    def _prices(self) -> Floats:
        """Each household's index for each sector, and for what it buys outside."""
        choice, sellers = self.world.part(Choice), self.world.part(Businesses).by_sector
        delivered = np.append(self.world.part(Markets).prices, 1)
        for sector, firms in sellers.items():
            if firms:
                delivered[INDEX[sector]] *= 1 + rate_and_fee(firms[0].levies, Household.BUYER)[0]
        prices = np.tile(delivered, (len(choice.origins), 1))
        for sector in choice.markets:
            prices[:, INDEX[sector]] = choice.price_index(sector)
        return np.asarray(prices.clip(max=choice.choke_price))

    def _index(self, prices: Floats) -> Floats:
        """Each household's cost of living."""
        if power := 1 - self.substitution:
            return np.asarray((self._baskets * (prices**power)[self._homes]).sum(1) ** (1 / power))
        return np.asarray(np.exp((self._baskets * np.log(prices)[self._homes]).sum(1)))

    def _shortages(self) -> Floats:
        """The share of what households want from each sector that they cannot get."""
        errands = self.world.part(Errands)
        latest = ratio(errands.unserved, self.planned).clip(max=1)
        self.short = np.where(self.planned > 0, latest, self.short)
        errands.unserved = np.zeros(len(WALK_IN))
        return np.concatenate(
            [self.short, 1 - self.world.part(Markets).served[len(WALK_IN) :], [0]]
        )

    def _allot(self) -> None:
        cash = np.array([each.wallet.balance for each in self.households]) - self.envelopes.sum(1)
        budgets = np.minimum(self.budgets(cash), (cash + self._credit) / WEEK_DAYS).clip(min=0)
        self.windfall *= 1 - 1 / self.windfall_days
        consumption, prices, shares = budgets * (1 - self._saving), self._prices(), self._baskets
        if power := 1 - self.substitution:
            shares = shares_of(shares * (prices**power)[self._homes], 1)
        # What cannot be had is, to a buyer, as dear as the price at which it would do without.
        choke, short = self.world.part(Choice).choke_price, self._shortages()
        index = self._index(prices ** (1 - short) * choke**short)
        self.real_budget = consumption / index
        self.burden += consumption - self.real_budget
        self.envelopes[:, :_SAVING] += consumption[:, None] * shares
        self.envelopes[:, _SAVING] += budgets - consumption
        # At that price it does do without, and the money is free again.
        self.envelopes[:, :_SAVING][(prices >= choke * (1 - 1e-9))[self._homes]] = 0

    def _take(self, rows: range, envelope: int) -> list[int]:
        """Empty these households' envelopes of their whole units."""
        held = self.envelopes[rows.start :: rows.step, envelope]
        amounts: list[int] = held.astype(int).tolist()
        held %= 1
        return amounts

    def _order(self, world: World, sector: str, day: int) -> None:
        markets, index = world.part(Markets), INDEX[sector]
        firms, rows = world.part(Businesses).by_sector[sector], self._due(index, day)
        # A levy on a sector that delivers is on all of its firms.
        levies, pool = firms[0].levies if firms else [], markets.pools[index]
        served = markets.served.item(index) if firms else 0
        choke = world.part(Choice).choke_price
        for row, wanted in zip(rows, self._take(rows, index), strict=True):
            if amount := round(wanted * served):
                household = self.households[row]
                if levies:
                    spend_with(levies, household, pool, amount, "order", choke)
                elif world.pay(household.wallet, pool, amount, "order"):
                    household.spent += amount
        markets.clear_soon()

    def _close_week(self, world: World, household: Household) -> None:
        markets, council, wallet = world.part(Markets), world.part(Council), household.wallet
        pension = round(household.pension * WEEK_DAYS)
        remitted = round(household.remittance * self.remittances * WEEK_DAYS)
        if pension:
            world.pay(council.treasury, wallet, pension, "pension")
        if remitted:
            world.pay(markets.outside, wallet, remitted, "remittance")
        income, household.earned = household.earned + pension + remitted, 0
        household.income += income
        change = income / WEEK_DAYS - household.recent_income
        household.recent_income += change / self.means_test_weeks
        rate = world.part(Structure).shares.income_tax.item(household.group_rank - 1)
        if tax := round(rate * income):
            world.pay(wallet, council.revenue, tax, "income_tax")
        if wallet.balance < 0:
            interest = round(-wallet.balance * markets.interest_rate / YEAR_WEEKS)
            world.pay(wallet, markets.bank, interest, "interest")
        envelopes = self.envelopes[household.row]
        imported, saved = int(envelopes[_OUTSIDE]), int(envelopes[_SAVING])
        envelopes[_OUTSIDE:] %= 1
        if world.pay(wallet, markets.outside, imported, "import"):
            household.spent += imported
        if saved and world.pay(wallet, markets.bank, saved, "saving"):
            household.saved += saved

    def welfare(self, households: Sequence[Household]) -> Floats:
        """What each has consumed and saved so far, in money at opening prices and choice."""
        rows = [each.row for each in households]
        own = [each.spent - each.missed + each.saved + each.wallet.balance for each in households]
        return np.asarray(own - self.opening[rows] - self.burden[rows])
