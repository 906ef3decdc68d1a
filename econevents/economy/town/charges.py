"""What other parts charge businesses, or pay to them, sorted for their owners' books."""

from collections import Counter
from collections.abc import Sequence

from econevents.economy.town.business import Business, Sale
from econevents.engine.declarations import derived, step
from econevents.engine.ledger import Account, Leg
from econevents.engine.results import Result
from econevents.engine.state import Part

# Stock is a cost when it is sold. The rest is finance, or the owner's own money.
_NO_COST = frozenset(
    {"stock", "loan", "repayment", "principal", "deposit", "withdrawal", "endowment"}
    | {"investment", "capital", "equity", "profit", "dividend", "drawing", "liquidation"}
)
# A daily fee can fall twice between two reviews, if its day begins at another hour.
_TOO_OFTEN_FOR_A_FEE = 3
_ROUNDING = 2

Levied = tuple[Business, int, int]
"""A seller, what legs of one kind took from it in one sale, and that sale's total."""


class Charges(Part):
    """The side of `Shops` that keeps each business's `levies` and `charges`.

    It sees whatever goes through `world.pay` and `world.post`. The town's own sales, wages and rent
    are in the books already, and so go straight to the ledger.
    """

    rates: list[str] = []
    """The kinds of leg that have been seen to grow with sales."""
    unsorted: dict[str, list[Levied]] = {}
    """The legs of other kinds since the last review."""

    def _set_defaults(self) -> None:
        # The one call that a part gets both before a build and before a restore.
        super()._set_defaults()
        self.world.pay, self.world.post = self._pay, self._post

    @derived
    def _businesses(self) -> dict[str | None, Business]:
        return {business.id: business for business in self.world.agents(Business)}

    def keep_books_for(self, business: Business) -> None:
        self._businesses[business.id] = business

    @step
    def counts_in_profit(self, kind: str) -> bool:
        """Whether a payment of this kind is a cost or an income to a business, and not finance."""
        # The last word decides, but a "tax on profit" is a tax.
        words = kind.lower().replace("_", " ").split(" on ")[0].split()
        return not words or words[-1].removesuffix("s") not in _NO_COST

    def _pay(self, payer: Account, payee: Account, amount: int, kind: str = "payment") -> Result:
        result, known = self.world._ledger.pay(payer, payee, amount, kind), self._businesses
        if (payer.owner in known or payee.owner in known) and result.reason is None:
            self._note((payer, payee, amount, kind))
        return result

    def _post(self, legs: Sequence[Leg]) -> Result:
        result, known = self.world._ledger.post(legs := list(legs)), self._businesses
        if result.reason is None:
            for leg in legs:
                if leg[0].owner in known or leg[1].owner in known:
                    self._note(leg)
        return result

    def _costs(self, leg: Leg) -> list[tuple[Business, int]]:
        """The businesses at the ends of a leg, with what it takes from the profit of each."""
        payer, payee, amount, kind = leg
        if payer.good or payer.owner == payee.owner or not (amount and self.counts_in_profit(kind)):
            return []
        ends = ((payer.owner, int(amount)), (payee.owner, -int(amount)))
        return [(self._businesses[end], cost) for end, cost in ends if end in self._businesses]

    def _note(self, leg: Leg) -> None:
        for business, cost in self._costs(leg):
            if not (business.owner and business.owner.id in (leg[0].owner, leg[1].owner)):
                business.charges += cost

    def _note_added_legs(self, sale: Sale, legs: list[Leg]) -> None:
        known, seller = self._businesses, sale.business
        taken: dict[str, int] = {}
        for leg in legs:
            if leg[0].owner in known or leg[1].owner in known:
                for business, cost in self._costs(leg):
                    if business is seller:
                        taken[leg[3]] = taken.get(leg[3], 0) + cost
                    else:
                        business.charges += cost
        for kind, cost in taken.items():
            if kind in self.rates:
                seller.levies += cost
            else:
                self.unsorted.setdefault(kind, []).append((seller, cost, sale.total))

    def sort_legs(self, *, all_are_rates: bool = False) -> None:
        """Before a review, tell the day's levies on sales from its lump sums."""
        for kind, levied in self.unsorted.items():
            if _grows_with_sales(levied):
                self.rates.append(kind)
            for business, cost, _ in levied:
                if all_are_rates or kind in self.rates:
                    business.levies += cost
                else:
                    business.charges += cost
        self.unsorted = {}


def _grows_with_sales(levied: list[Levied]) -> bool:
    """Whether one business paid it again and again, or it was one share of unequal sales."""
    sellers, costs, totals = zip(*levied, strict=True)
    if max(Counter(sellers).values()) >= _TOO_OFTEN_FOR_A_FEE:
        return True
    share = sum(costs) / sum(totals)
    in_step = all(abs(cost - share * total) <= _ROUNDING for _, cost, total in levied)
    return in_step and max(costs) - min(costs) > 2 * _ROUNDING
