"""The market for the one good, which households consume and firms invest."""

from collections.abc import Sequence

from econevents.economy.national.agents import Buyer, Firm, Household
from econevents.economy.national.banking import Banking
from econevents.economy.national.firms import Firms
from econevents.economy.national.month import MarketClosed, MarketOpening, Stage, hold
from econevents.engine.declarations import flow, param, step
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World

_SWITCHES = 0.25
_WORTH_SWITCHING = 0.99
_DRIFTS = 0.02


class GoodsMarket(Part):
    """Sells the firms' goods each month: to households to consume, and to firms to invest.

    Each buyer deals with a few suppliers, spends more at the cheaper ones, and now and then swaps
    one for a better. Buyers come in a random order, so the last may find the shelves empty. It
    comes after `Firms`, and needs `Banking` to finance their investment.
    """

    needs = needs(Banking, after=[Firms])

    suppliers: int = param(
        3,
        "Firms that each buyer deals with",
        ge=1,
        le=20,
        label="Suppliers to each buyer",
        unit="count",
        source="assumed",
    )
    price_elasticity: float = param(
        4,
        "Of demand, among those",
        live=True,
        ge=1,
        le=20,
        label="Price elasticity of demand",
        source="assumed",
    )

    consumption = flow("consumption", doc="Households' spending so far")
    invested = flow("investment", "research", doc="Firms' spending on capital and research so far")

    def build(self, world: World) -> None:
        count = len(world.part(Firms).active)
        for index, buyer in enumerate(world.agents(Buyer)):
            buyer.suppliers = [(index + step) % count for step in range(min(self.suppliers, count))]

    def pulse(self, world: World) -> None:
        hold(world, Stage.MARKET, self._trade)

    def _trade(self, world: World) -> None:
        firms = world.part(Firms)
        budgets = {firm: self._finance(firm) for firm in firms.active}
        for firm in firms.active:
            firm.offered, firm.demand, firm.sales = firm.stock.balance, 0, 0
        world.announce(MarketOpening())
        for buyer in sorted(world.agents(Buyer), key=lambda each: each.random("turn").uniform()):
            self._shop_around(buyer, firms.active)
            if isinstance(buyer, Household):
                budget = int(buyer.consume * buyer.deposit.balance)
                buyer.bought, _ = self.spend_budget(buyer, budget, firms.used, "consumption")
            elif isinstance(buyer, Firm):
                self.spend_budget(buyer, budgets[buyer][0], buyer.capital, "investment")
                _, buyer.researched = self.spend_budget(
                    buyer, budgets[buyer][1], firms.used, "research"
                )
        for firm in firms.active:
            firms.discover(firm)
        world.announce(MarketClosed())

    def _finance(self, firm: Firm) -> tuple[int, int]:
        """What it can afford of its plans for capital and for research."""
        self.world.part(Banking).finance(firm, firm.investment)
        investment = min(firm.investment, firm.deposit.balance)
        return investment, min(firm.research, firm.deposit.balance - investment)

    def _shop_around(self, buyer: Buyer, firms: Sequence[Firm]) -> None:
        """Swap a supplier for one that is cheaper, or has goods, or now and then for any other."""
        luck, known = buyer.random("suppliers"), buyer.suppliers
        if (draw := luck.uniform()) > _SWITCHES:
            return
        place, other = luck.integer(0, len(known) - 1), luck.integer(0, len(firms) - 1)
        old, new = firms[known[place]], firms[other]
        better = new.price < _WORTH_SWITCHING * old.price or not old.stock.balance
        if other not in known and new.stock.balance and (better or draw < _DRIFTS):
            known[place] = other

    @step
    def spend_budget(
        self, buyer: Buyer, budget: int, destination: Account, kind: str
    ) -> tuple[int, int]:
        """Spend a budget at the buyer's suppliers. Returns the pieces bought, and their cost."""
        firms = self.world.part(Firms).active
        sellers = [firms[place] for place in buyer.suppliers]
        return self.sell_by_price(sellers, buyer.deposit, budget, destination, kind)

    def sell_by_price(
        self, firms: Sequence[Firm], payer: Account, budget: int, destination: Account, kind: str
    ) -> tuple[int, int]:
        """Spread a budget by price. What a firm cannot sell, the next ones are asked for."""
        if not (left := budget):
            return 0, 0
        sellers, post = sorted(firms, key=lambda firm: firm.price), self.world.post
        cheapest, power = sellers[0].price, 1 - self.price_elasticity
        weights = [(firm.price / cheapest) ** power for firm in sellers]
        bought = 0
        for index, firm in enumerate(sellers):
            wanted = min(int(left * weights[index] / sum(weights[index:])), left) // firm.price
            firm.demand += wanted
            if pieces := min(wanted, firm.stock.balance):
                cost = pieces * firm.price
                goods = (firm.stock, destination, pieces, kind)
                if post([(payer, firm.deposit, cost, kind), goods]).reason is None:
                    firm.sales += cost
                    left, bought = left - cost, bought + pieces
        return bought, budget - left
