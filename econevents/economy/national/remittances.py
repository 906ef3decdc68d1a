"""Money that migrants send home."""

from statistics import fmean

from econevents.economy.national.agents import Household
from econevents.economy.national.central_bank import CentralBank
from econevents.economy.national.exchange_rate import ExchangeRate
from econevents.economy.national.goods import GoodsMarket
from econevents.economy.national.month import MarketOpening
from econevents.economy.national.people import People
from econevents.economy.national.taxes import IncomeTax
from econevents.engine.declarations import flow, metric, on, param
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World


class Remittances(Part):
    """Pays some households an equal share of a flow of foreign money each month, free of tax.

    The recipients are drawn by lot at the start. The migrants themselves are not in the model.
    """

    needs = needs(GoodsMarket, IncomeTax, after=[People, ExchangeRate])

    remittance_flow: float = param(
        0,
        "Sent each month. It keeps its value abroad",
        live=True,
        ge=0,
        le=2,
        label="Remittances",
        unit="share of first GDP",
    )
    recipient_share: float = param(
        0.5,
        "Of households",
        gt=0,
        le=1,
        label="Share who get remittances",
        unit="share",
        source="assumed",
    )

    recipients: list[Household] = []

    remittances = flow("remittance", doc="Sent home so far")

    def build(self, world: World) -> None:
        people = world.agents(Household)
        count = max(1, round(self.recipient_share * len(people)))
        self.recipients = self.random("recipients").sample(people, count)
        world.part(ExchangeRate).kinds["remittance"] = 1
        if not world.now:
            world.schedule(self._accustom, after=0)  # when any series has set its first value

    def _accustom(self, world: World) -> None:
        """Recipients begin with the income and the savings that the flow would have given them."""
        saved = round(world.part(People).savings_months * (amount := self._each()))
        for household in self.recipients:
            world.pay(world.part(CentralBank).issue, household.deposit, saved, "old savings")
            household.income += amount

    def _each(self) -> int:
        return self.world.part(ExchangeRate).inflow(self.remittance_flow) // len(self.recipients)

    @on(MarketOpening)
    def _send(self, world: World, news: MarketOpening) -> None:
        abroad, amount = world.part(ExchangeRate).abroad, self._each()
        for household in self.recipients if amount else ():
            world.pay(abroad, household.deposit, amount, "remittance")
            household.income += amount

    @metric(money=True)
    def consumption_per_household(self, world: World) -> dict[str, float]:
        """The month's, at the first price, among those drawn to get remittances and the others."""
        chosen, price = set(self.recipients), world.part(People).first_wage
        groups: dict[str, list[int]] = {}
        for household in world.agents(Household) if world.now else ():
            name = "recipients" if household in chosen else "others"
            groups.setdefault(name, []).append(household.bought)
        return {name: price * fmean(pieces) for name, pieces in sorted(groups.items())}
