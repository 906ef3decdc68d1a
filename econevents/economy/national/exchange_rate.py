"""The exchange rate, the reserves, and the settling of all payments across the border."""

from typing import Annotated, Literal

from pydantic import Field

from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.firm_rules import imbalance
from econevents.economy.national.firms import Firms
from econevents.economy.national.month import MarketClosed
from econevents.economy.national.people import People
from econevents.engine.declarations import intervention, metric, on, param
from econevents.engine.errors import ScenarioError
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World


class ExchangeRate(Part):
    """Pegs or floats the currency, and settles each month's payments with the rest of the world.

    All of them pass through the account `abroad`. At the month's end the central bank buys its
    surplus of foreign money with new money, or sells reserves for its deficit, which leaves the
    account at exactly zero. No private capital crosses the border.

    A floating rate moves by the imbalance of foreign money wanted and offered, as a firm's price
    does. A peg holds until the reserves are down to `least_reserves`, and then gives way likewise.
    """

    needs = needs(after=[Firms, CentralBank])

    regime: Literal["float", "peg"] = param(
        "float", "Whether the exchange rate moves", live=True, label="Exchange-rate regime"
    )
    exchange_speed: float = param(
        0.4,
        "Of the way to the rate that would balance payments, which a float goes in a month",
        live=True,
        ge=0,
        lt=1,
        label="Speed of a floating rate",
        unit="a month",
        source="assumed",
    )
    first_reserves: float = param(
        3,
        "Foreign money held at the start",
        ge=0,
        le=120,
        unit="months of first GDP",
        source="assumed",
    )
    least_reserves: float | None = param(
        0,
        "Below which a peg gives way. With None, the central bank borrows what it needs",
        live=True,
        unit="months of first GDP",
    )
    world_inflation: float = param(
        0.02,
        "Abroad",
        live=True,
        ge=-0.5,
        le=1,
        unit="a year",
        source="assumed",
    )

    abroad: Account
    """Outside: the rest of the world's dealings in the home currency."""
    foreign_money: Account
    """Outside: where reserves come from and go to."""
    held: Account
    """The reserves, at the first world prices: their interest makes up for inflation abroad."""
    rate: float = 1.0
    """The home price of foreign money."""
    world_prices: float = 1.0
    first_gdp: int = 0
    """A month's output at the start."""
    kinds: dict[str, int] = {"reserves sold": 1, "reserves bought": -1}
    """The kinds of payment that cross the border: 1 if they come in, and -1 if they go out. A part
    that pays through `abroad` adds its own."""
    totals: dict[str, int] = {}
    """Paid in each kind, as the last month was settled."""
    payments: dict[str, int] = {}
    """What each kind brought in during that month."""

    def build(self, world: World) -> None:
        output = sum([firm.output for firm in world.part(Firms).active])
        self.first_gdp = output * world.part(People).first_wage
        # At a fork too, the world's prices begin level with those at home.
        self.world_prices = world.part(CentralBank).figures.price / world.part(People).first_wage
        self.abroad = world.open_account(outside=True, sector="abroad")
        self.foreign_money = world.open_account(outside=True, good="foreign money")
        first = round(self.first_reserves * self.first_gdp)
        self.held = world.open_account(first, outside=True, good="foreign money")

    def pulse(self, world: World) -> None:
        if self.payments:
            world.schedule(self._move, after=0)  # after this second's interventions

    def _move(self, world: World) -> None:
        self.world_prices *= (1 + self.world_inflation) ** (1 / 12)
        flows = [paid for kind, paid in self.payments.items() if not kind.startswith("reserves")]
        wanted, offered = -sum([f for f in flows if f < 0]), sum([f for f in flows if f > 0])
        is_spent = self.least_reserves is not None and self.reserves(world) < self.least_reserves
        if self.regime == "float" or (is_spent and wanted > offered):
            # A depreciation of 1% closes about so many percent of a deficit.
            response = 2 * getattr(world.params, "trade_elasticity", 1) - 1
            self.rate *= 1 + self.exchange_speed * imbalance(wanted, offered) / response

    @intervention
    def devalue(self, world: World, by: Annotated[float, Field(gt=-1, le=100), "share"]) -> None:
        """Raise the home price of foreign money by a share: 0.2 is a fifth."""
        self.rate *= 1 + by

    def inflow(self, share: float) -> int:
        """A share of the first month's GDP, kept at its value abroad, in today's home money."""
        return round(share * self.first_gdp * self.world_prices * self.rate)

    @on(MarketClosed)
    def _settle(self, world: World, news: MarketClosed) -> None:
        amount = abs(deficit := self.abroad.balance)
        legs = [
            (self.abroad, world.part(CentralBank).issue, amount),
            (self.held, self.foreign_money, round(amount / (self.rate * self.world_prices))),
        ]
        if deficit < 0:
            legs = [(payee, payer, paid) for payer, payee, paid in legs]
        kind = "reserves sold" if deficit > 0 else "reserves bought"
        world.post([(*leg, kind) for leg in legs])
        totals = {kind: world.paid(kind) for kind in self.kinds}
        self.payments = {
            kind: sign * (totals[kind] - self.totals.get(kind, 0))
            for kind, sign in self.kinds.items()
        }
        self.totals = totals
        if sum(self.payments.values()):
            raise ScenarioError(
                f"The balance of payments does not close. Payments of the kinds {[*self.kinds]} "
                "must pass through ExchangeRate.abroad, and any other that does must be added to "
                "ExchangeRate.kinds."
            )

    @metric(money=True)
    def balance_of_payments(self, world: World) -> dict[str, int]:
        """What each kind of payment brought across the border in the month. They add up to zero."""
        return self.payments

    @metric(money=True, reference=0)
    def current_account(self, world: World) -> int | None:
        """What the country earned and was sent from abroad in the month, less what it paid."""
        paid = self.payments
        return -paid["reserves sold"] - paid["reserves bought"] if paid else None

    @metric(unit="index", reference=1)
    def exchange_rate(self, world: World) -> float:
        """The home price of foreign money, from 1 at the start. A rise is a depreciation."""
        return self.rate

    @metric(unit="months of first GDP", reference=0)
    def reserves(self, world: World) -> float:
        """The central bank's foreign money, at the first world prices. Below 0 it is borrowed."""
        return self.held.balance / self.first_gdp
