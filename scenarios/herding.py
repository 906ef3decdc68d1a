"""Traders with private tips act in turn, with or without sight of each other's trades.

The information cascade of Anderson and Holt (1997). Each day is one round.
"""

from statistics import fmean
from typing import Any, Literal

import econevents as ee
from econevents.minds import Minds, Thinker

Side = Literal["buy", "sell"]
OPPOSITE: dict[Side, Side] = {"buy": "sell", "sell": "buy"}


class Trader(Thinker):
    ROLE = (
        "Each day a new stock is equally likely to rise or to fall. Traders each get a private "
        "tip, independently, and then trade once, in turn. You win the prize if you buy a stock "
        "that rises, or sell one that falls."
    )
    wallet: ee.Account
    tip: Side = "buy"


class Herding(ee.Part):
    """Adds the traders, gives each a tip and a turn every day, and pays those who were right.

    It needs no other part. With `Minds`, a language model can trade in place of the rule.
    """

    traders: int = ee.param(6, "How many trade in each round", ge=2, le=20, unit="count")
    accuracy: float = ee.param(
        2 / 3, "The chance that a tip is right", live=True, gt=0.5, le=1, unit="share"
    )
    prize: float = ee.param(2, "For a trade on the right side", live=True, ge=0, unit="money")
    sight: bool = ee.param(
        True, "By the day's later traders", live=True, label="Earlier trades are seen"
    )

    sponsor: ee.Account
    trades: dict[Trader, Side] = {}
    # For each round, the shares of trades on the right side and against the trader's own tip.
    correct: list[float] = []
    swayed: list[float] = []

    prizes = ee.flow("prize", doc="Prizes paid so far")

    def build(self, world: ee.World) -> None:
        self.sponsor = world.open_account(outside=True)
        for _ in range(self.traders):
            world.add(Trader(wallet=world.open_account()))

    def pulse(self, world: ee.World) -> None:
        right: Side = "buy" if self.random("stock").chance(0.5) else "sell"
        queue = self.random("order").sample(world.agents(Trader), self.traders)
        # Turns are an hour apart, so that a model has acted before the next trader looks.
        for turn, trader in enumerate(queue):
            trader.tip = right if trader.random("tip").chance(self.accuracy) else OPPOSITE[right]
            world.schedule(self.take_turn, trader, after=turn * ee.HOUR)
        world.schedule(self.settle, right, after="23h")

    def seen(self) -> list[Side]:
        return list(self.trades.values()) if self.sight else []

    def take_turn(self, world: ee.World, trader: Trader) -> None:
        if not Minds.of(world).think(trader):  # no model drives this one
            # Bayes' rule among like minds: a lead of two trades outweighs one's own tip.
            seen, other = self.seen(), OPPOSITE[trader.tip]
            outweighed = seen.count(other) - seen.count(trader.tip) >= 2
            self.trade(trader, other if outweighed else trader.tip)

    @ee.observation(Trader)
    def screen(self, world: ee.World, trader: Trader) -> dict[str, Any]:
        return {
            "prize": self.prize,
            "your_tip": trader.tip,
            "chance_that_a_tip_is_right": round(self.accuracy, 3),
            "earlier_trades_today": self.seen() if self.sight else "hidden",
        }

    @ee.action
    def trade(self, trader: Trader, side: Side) -> ee.Result | None:
        """Buy or sell today's stock."""
        if trader in self.trades:
            return ee.refuse("traded_already")
        self.trades[trader] = side
        return None

    def settle(self, world: ee.World, right: Side) -> None:
        winners = [trader for trader, side in self.trades.items() if side == right]
        for trader in winners:
            world.pay(self.sponsor, trader.wallet, world.money(self.prize), "prize")
        if self.trades:  # a model may abstain
            self.correct.append(len(winners) / len(self.trades))
            self.swayed.append(fmean(side != trader.tip for trader, side in self.trades.items()))
        self.trades = {}

    @ee.metric(unit="share", leads=True)
    def against_own_tip(self, world: ee.World) -> float | None:
        """The share of a round's trades that go against the trader's tip, on average so far."""
        return fmean(self.swayed) if self.swayed else None

    @ee.metric(unit="share", leads=True)
    def conformity(self, world: ee.World) -> float | None:
        """The share on the more common side, on average so far."""
        return fmean(max(share, 1 - share) for share in self.correct) if self.correct else None

    @ee.metric(unit="share", leads=True, reference="accuracy")
    def right_side(self, world: ee.World) -> float | None:
        """The share who won, on average so far."""
        return fmean(self.correct) if self.correct else None

    @ee.metric(unit="share")
    def all_wrong(self, world: ee.World) -> float | None:
        """The share of rounds so far that nobody won."""
        return fmean(share == 0 for share in self.correct) if self.correct else None


sight = ee.Study(
    "sight",
    "The same tips, with and without sight of earlier trades.",
    arms={"no sight": ee.Arm(sight=False), "sight": ee.Arm(sight=True)},
    until="50d",
    seeds=20,
    outcomes=["against_own_tip", "conformity", "right_side", "all_wrong"],
)

scenario = ee.Scenario(Herding, Minds, name="herding", pulse="1d", studies=[sight], max_turns=1)
