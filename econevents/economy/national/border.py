"""Trade with the rest of the world: imports, exports and tourism."""

from collections.abc import Callable

from econevents.economy.national.accounts import NationalAccounts
from econevents.economy.national.agents import Buyer
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.exchange_rate import ExchangeRate
from econevents.economy.national.firms import Firms
from econevents.economy.national.goods import GoodsMarket
from econevents.economy.national.month import MarketOpening
from econevents.economy.national.people import People
from econevents.engine.declarations import flow, metric, on, param, replaces
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World

Spend = Callable[[Buyer, int, Account, str], tuple[int, int]]
_TRADE = {"export": 1, "tourism": 1, "import": -1}


class Border(Part):
    """Has every buyer spend a share abroad, and foreigners and visitors buy from the firms.

    Both depend on the home price against the world's, in one currency. With an elasticity of 1.5,
    a depreciation of 10% sells about 15% more pieces abroad. Foreigners buy before anyone at home.
    Every parameter is live, so each flow can follow a series.
    """

    needs = needs(after=[ExchangeRate, GoodsMarket, NationalAccounts])

    export_demand: float = param(
        0.08, "At first prices", live=True, ge=0, le=2, unit="share of first GDP", source="assumed"
    )
    tourism_demand: float = param(
        0.01,
        "What visitors spend, likewise",
        live=True,
        ge=0,
        le=2,
        unit="share of first GDP",
        source="assumed",
    )
    import_share: float | None = param(
        None,
        "Of spending, at first prices. By default, what balances the first month's payments",
        live=True,
        ge=0,
        lt=1,
        label="Share of spending on imports",
        unit="share",
    )
    import_price: float = param(
        1, "Multiplies the world's price of imports", live=True, gt=0, le=100, unit="index"
    )
    trade_elasticity: float = param(
        1.5,
        "Of the choice between home and foreign goods, on both sides of the border",
        live=True,
        ge=1,
        le=20,
        source="Backus, Kehoe and Kydland (1994)",
        plausible=(1.1, 3),
    )

    importers: Account
    """Buyers pay it, and in the same posting it pays abroad."""
    foreign_goods: Account
    balanced_share: float = 0.0
    pieces: int = 0
    """Imported in the month."""

    exports = flow("export", doc="Goods sold abroad so far")
    tourism = flow("tourism", doc="Visitors' spending so far")
    imports = flow("import", doc="Paid for imports so far")

    def build(self, world: World) -> None:
        self.importers = world.open_account(sector="firms")
        self.foreign_goods = world.open_account(outside=True, good="goods")
        world.part(ExchangeRate).kinds |= _TRADE
        world.schedule(self._balance, after=0)  # when any series has set its first value

    def _balance(self, world: World) -> None:
        sent = getattr(world.params, "remittance_flow", 0)
        self.balanced_share = min(
            0.9, (self.export_demand + self.tourism_demand + sent) / (1 + sent)
        )

    def _world_price(self) -> float:
        """Of a piece, in home money."""
        exchange = self.world.part(ExchangeRate)
        return self.world.part(People).first_wage * exchange.world_prices * exchange.rate

    @on(MarketOpening)
    def _export(self, world: World, news: MarketOpening) -> None:
        exchange, firms, self.pieces = world.part(ExchangeRate), world.part(Firms).active, 0
        appeal = self.real_exchange_rate(world) ** (self.trade_elasticity - 1)
        for kind, share in (("export", self.export_demand), ("tourism", self.tourism_demand)):
            budget = exchange.inflow(share * appeal)
            world.part(GoodsMarket).sell_by_price(
                firms, exchange.abroad, budget, self.foreign_goods, kind
            )

    @replaces(GoodsMarket.spend_budget)
    def _import(
        self, usual: Spend, buyer: Buyer, budget: int, destination: Account, kind: str
    ) -> tuple[int, int]:
        if not budget:
            return 0, 0
        world, price = self.world, max(1, round(self.import_price * self._world_price()))
        share = self.balanced_share if self.import_share is None else self.import_share
        dearness = price / world.part(CentralBank).figures.price
        weight = share * dearness ** (1 - self.trade_elasticity)
        pieces = min(round(budget * weight / (weight + 1 - share) / price), budget // price)
        if cost := pieces * price:
            world.post(
                [
                    (buyer.deposit, self.importers, cost, kind),
                    (self.importers, world.part(ExchangeRate).abroad, cost, "import"),
                    (self.foreign_goods, destination, pieces, kind),
                ]
            )
        self.pieces += pieces
        at_home, paid = usual(buyer, budget - cost, destination, kind)
        return pieces + at_home, cost + paid

    @replaces(NationalAccounts.count_net_exports)
    def _count(self, usual: Callable[[], int]) -> int:
        payments = self.world.part(ExchangeRate).payments
        return usual() + sum([payments.get(kind, 0) for kind in _TRADE])

    @metric(unit="index", reference=1)
    def real_exchange_rate(self, world: World) -> float:
        """The world's price over the home price, in one currency. A rise helps exports."""
        return self._world_price() / world.part(CentralBank).figures.price

    @metric(money=True)
    def real_imports(self, world: World) -> int | None:
        """The month's imports, at the first price."""
        return self.pieces * world.part(People).first_wage if world.now else None
