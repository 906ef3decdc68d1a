"""Further taxes and fees on purchases, each with a use."""

from typing import Annotated, Literal

from pydantic import Field

from econevents.economy.local.agents import Firm, Levy, Shop
from econevents.economy.local.council import Council
from econevents.economy.local.residents import Residents
from econevents.economy.local.sectors import INDEX, is_dawn
from econevents.economy.local.targeting import Sectors, firms_in
from econevents.engine.declarations import flow, intervention
from econevents.engine.errors import InputError
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.times import DAY, WEEK
from econevents.engine.world import World
from econevents.geography.zones import ZoneName

Use = Literal["keep", "spend", "rebate"]


class Taxes(Part):
    """Offers `tax`. Buyers pay it on top of the seller's price, and firms' inputs are exempt."""

    needs = needs(Residents, Council)

    funds: dict[str, Account] = {}
    """One for each use."""

    levied = flow(
        "levy", less=("subsidy",), doc="What further taxes and fees have raised so far", per="scale"
    )

    def build(self, world: World) -> None:
        self.funds = {
            use: world.open_account(outside=True, sector="government", owner=self, name=use)
            for use in ("keep", "spend", "rebate")
        }

    def _taxed(
        self,
        world: World,
        sector: Sectors = None,
        fee: float = 0,
        zone: str | None = None,
        rate: float = 0,
        buyers: str | None = None,
        use: Use = "keep",
    ) -> list[Firm]:
        if rate < 0 and use != "keep":
            raise InputError("A subsidy raises nothing to use. Leave out `use`.")
        firms, baskets = firms_in(world, sector, zone), world.part(Residents).baskets
        if not any(isinstance(firm, Shop) for firm in firms) and (
            buyers == "visitors" or not baskets[:, [INDEX[firm.category] for firm in firms]].any()
        ):
            raise InputError(
                f"No {buyers or 'residents or visitors'} buy from {sector}, and firms' inputs are "
                "exempt, so this would raise nothing. Tax another sector, or set vat_change."
            )
        if not fee and zone is None:
            return firms
        shops: list[Firm] = [firm for firm in firms if isinstance(firm, Shop)]
        if sector is not None and len(shops) < len(firms):
            raise InputError(
                f"A fee, or a tax in one zone, needs shops that buyers walk to, and {sector} has "
                "firms that deliver. Give it a rate for the whole town."
            )
        return shops

    @intervention(check=lambda self, world, until=None, **given: self._taxed(world, **given))
    def tax(
        self,
        world: World,
        sector: Sectors = None,
        rate: Annotated[float, Field(ge=-0.9, le=10), "share"] = 0,
        *,
        fee: Annotated[float, Field(ge=0, lt=1e12), "money"] = 0,
        zone: ZoneName | None = None,
        buyers: Literal["residents", "visitors"] | None = None,
        use: Use = "keep",
        until: int | None = None,
    ) -> None:
        """Add a `rate`, or a `fee` for each purchase or night, in some sectors or all.

        The money is kept outside the town, spent as government spends, or rebated equally to
        households each week. A rate below zero is a subsidy.
        """
        if not rate and not fee:
            return
        levy = Levy(rate, world.money(fee), buyers, self.funds[use])
        firms = self._taxed(world, sector, fee, zone, rate, buyers, use)
        if any(sum(min(0, each.rate) for each in (*f.levies, levy)) <= -1 for f in firms):
            raise InputError("Together these subsidies would pay the whole price. Lower one.")
        for firm in firms:
            firm.levies = [*firm.levies, levy]
        if until is not None:
            world.schedule(self._lift, levy, at=until)

    def _lift(self, world: World, levy: Levy) -> None:
        for firm in world.agents(Firm):
            firm.levies = [each for each in firm.levies if each is not levy]

    def pulse(self, world: World) -> None:
        if not is_dawn(world):
            return
        if (spending := self.funds["spend"]).balance > 0:
            council = world.part(Council)
            council.buy(spending, spending.balance * council.basket)
        households, fund = world.part(Residents).households, self.funds["rebate"]
        if world.now % WEEK < DAY and (each := fund.balance // len(households)) > 0:
            for household in households:
                world.pay(fund, household.wallet, each, "rebate")
                household.income += each
