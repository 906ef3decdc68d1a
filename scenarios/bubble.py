"""Shares with a known dividend are traded through an order book for fifteen days.

The market of Smith, Suchanek and Williams (1988). Each day is one period.
"""

from itertools import pairwise
from statistics import fmean
from typing import Any, Literal

import econevents as ee
from econevents.minds import Chooser, Choosing, Minds

Side = Literal["buy", "sell"]
DAYS = 15
DIVIDENDS = (0, 8, 28, 60)  # in cents, as the ledger counts
ENDOWMENTS = ((225, 3), (585, 2), (945, 1))  # cents and shares


def worth(days_left: int) -> float:
    """The fundamental value: the dividends that a share can still expect."""
    return days_left * fmean(DIVIDENDS)


class Trader(Chooser):
    """Holds cash and shares, and may quote a price in each pulse while the market lasts."""

    ROLE = (
        "You trade shares, to end with as much cash as you can. Each evening every share pays "
        "0, 8, 28 or 60 cents, with equal chances. After the last evening shares are worthless."
    )
    cash: ee.Account
    shares: ee.Account
    foresight: int  # how many days ahead a speculator sees the end coming

    def wake(self, world: ee.World) -> None:
        if world.part(Market).days_left:
            super().wake(world)


class Market(ee.Part):
    """Adds the traders, matches their orders, and pays a random dividend each evening.

    A share is worth the dividends still to come: 24 cents for each day left. Speculators count on
    selling it on instead, which can lift its price above that. It needs no other part.
    """

    _added = ("fundamental_value",)
    picture = ee.roles.chart("The price and what a share is worth", "price", "fundamental_value")

    traders: int = ee.param(9, "How many there are", ge=2, le=100_000, unit="count")
    speculators: float = ee.param(
        2 / 3, "The share who count on resale", live=True, ge=0, le=1, unit="share"
    )
    noise: float = ee.param(0.1, "In a rule's valuations", live=True, ge=0, unit="log points")

    company: ee.Account
    days_left: int = DAYS
    book: dict[Trader, tuple[Side, int]] = {}  # one order each, oldest first
    today: list[int] = []  # the prices paid
    prices: dict[int, float] = {}  # the mean price of each day with a trade, by days left

    turnover = ee.flow("share", doc="Paid for shares so far", leads=True)

    def build(self, world: ee.World) -> None:
        self.company = world.open_account(outside=True)
        for number in range(self.traders):
            cents, count = ENDOWMENTS[number % len(ENDOWMENTS)]
            cash, shares = world.open_account(cents), world.open_account(count, good="share")
            world.add(Trader(cash=cash, shares=shares, foresight=self.random("end").integer(1, 5)))
        world.schedule(self.close, after=ee.DAY - 1)

    def close(self, world: ee.World) -> None:
        """Pay the day's dividend, and clear the book."""
        dividend = self.random("dividend").choice(DIVIDENDS)
        for trader in world.agents(Trader):
            world.pay(self.company, trader.cash, dividend * trader.shares.balance, "dividend")
        if self.today:
            self.prices[self.days_left] = fmean(self.today)
        self.book, self.today, self.days_left = {}, [], self.days_left - 1
        if self.days_left:
            world.schedule(self.close, after="1d")

    @ee.action
    def order(self, trader: Trader, side: Side, cents: int) -> ee.Result | None:
        """Offer to buy or sell one share at this price or better. It replaces your last order."""
        if not self.days_left:
            return ee.refuse("market_closed")
        if side == "buy" and cents > trader.cash.balance:
            return ee.refuse("insufficient_funds")
        if side == "sell" and not trader.shares.balance:
            return ee.refuse("out_of_stock")
        self.book.pop(trader, None)
        sign = 1 if side == "buy" else -1  # so that sign * price is a cost to this trader
        offers = {t: p for t, (s, p) in self.book.items() if s != side and sign * p <= sign * cents}
        if not offers:
            self.book[trader] = (side, cents)
            return None
        other = min(offers, key=lambda each: sign * offers[each])  # the best, and then the oldest
        buyer, seller = (trader, other) if side == "buy" else (other, trader)
        _, price = self.book.pop(other)
        self.today.append(price)
        money = (buyer.cash, seller.cash, price, "share")
        return self.world.post([money, (seller.shares, buyer.shares, 1, "share")])

    @ee.on(Choosing)
    def rule(self, world: ee.World, news: Choosing) -> None:
        """Quote near one's valuation: worth or, for a speculator, a dividend and the last price."""
        trader, value = news.agent, worth(self.days_left)
        speculates = world.agents(Trader).index(trader) < round(self.speculators * self.traders)
        if speculates and self.prices and self.days_left > trader.foresight:
            value = worth(1) + self.prices[min(self.prices)]
        cents = round(trader.random("quote").lognormal(value, self.noise))
        if trader.random("side").chance(0.5) and trader.shares.balance:
            self.order(trader, "sell", cents)
        else:
            self.order(trader, "buy", min(cents, trader.cash.balance))

    @ee.observation(Trader)
    def screen(self, world: ee.World, trader: Trader) -> dict[str, Any]:
        return {
            "evenings_left": self.days_left,
            "dividends_that_a_share_can_expect": worth(self.days_left),
            "your_cents": trader.cash.balance,
            "your_shares": trader.shares.balance,
            "your_order": self.book.get(trader),
            "other_orders": sorted(each for who, each in self.book.items() if who is not trader),
            "earlier_days_prices": [round(price) for price in self.prices.values()],
            "todays_prices": self.today,
        }

    @ee.metric(money=True, leads=True)
    def price(self, world: ee.World) -> float | None:
        """The mean price on the last day with a trade."""
        return self.prices[min(self.prices)] if self.prices else None

    @ee.metric(money=True)
    def fundamental_value(self, world: ee.World) -> float | None:
        """The dividends that a share could expect on the last day."""
        return worth(self.days_left + 1) if self.days_left < DAYS else None

    @ee.metric(money=True)
    def worst_fall(self, world: ee.World) -> float | None:
        """The largest fall so far from one day's price to the next."""
        return max((a - b for a, b in pairwise(self.prices.values())), default=None)

    @ee.metric(unit="share", leads=True, reference=0)
    def overvaluation(self, world: ee.World) -> float | None:
        """The mean price so far over the mean worth, less one."""
        worths = sum(map(worth, self.prices))
        return sum(self.prices.values()) / worths - 1 if worths else None


speculation = ee.Study(
    "speculation",
    "The same market with and without traders who count on resale.",
    arms={"no speculators": ee.Arm(speculators=0), "speculators": ee.Arm()},
    until="15d",
    seeds=20,
    outcomes=["overvaluation", "worst_fall", "price"],
)

scenario = ee.Scenario(
    Market, Minds, name="bubble", pulse="3h", measure_every="1d", studies=[speculation], max_turns=1
)
