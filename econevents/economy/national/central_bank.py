"""The central bank: a Taylor rule, and the issue of money to the government."""

from econevents.economy.national.agents import Figures
from econevents.economy.national.people import People
from econevents.engine.declarations import metric, on, param
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World


class CentralBank(Part):
    """Sets the interest rate by a Taylor rule, and issues new money to the government.

    The rate is the natural rate plus the inflation target. It rises with inflation above the
    target, falls with unemployment above its natural level, and is never below zero. The rule reads
    the figures that `NationalAccounts` publishes. It comes after `People`.

        ee.Simulation("macro", do="pegged_rate=0.05@2y")  # overrides the rule from then on
    """

    needs = needs(after=[People])

    natural_rate: float = param(
        0.01,
        "The Taylor rule's real rate",
        live=True,
        ge=-0.1,
        le=1,
        label="Natural rate of interest",
        unit="a year",
        source="EconAgent's code (Li et al. 2024)",
    )
    inflation_target: float = param(
        0.02,
        "And the growth of money",
        live=True,
        ge=0,
        le=1,
        unit="a year",
        source="EconAgent's code (Li et al. 2024)",
    )
    natural_unemployment: float = param(
        0.04,
        "The rule's aim",
        live=True,
        ge=0,
        le=1,
        unit="share",
        source="EconAgent's code (Li et al. 2024)",
    )
    inflation_weight: float = param(
        0.5,
        "Taylor's own is 1.5",
        live=True,
        ge=0,
        le=10,
        label="Weight on inflation",
        source="EconAgent's code (Li et al. 2024)",
    )
    unemployment_weight: float = param(
        0.5,
        "In the rule",
        live=True,
        ge=0,
        le=10,
        label="Weight on unemployment",
        source="EconAgent's code (Li et al. 2024)",
    )
    pegged_rate: float | None = param(
        None,
        "Overrides the rule",
        live=True,
        ge=0,
        le=1,
        label="Pegged interest rate",
        unit="a year",
    )

    figures: Figures
    """The latest that were published."""
    issue: Account
    """Outside. Base money comes from here."""
    treasury: Account
    """The government's account. It is outside, so that interest is paid even with no tax."""

    def build(self, world: World) -> None:
        self.issue = world.open_account(outside=True, sector="central bank")
        self.treasury = world.open_account(outside=True, sector="government")
        first = world.part(People).first_wage
        self.figures = Figures(first, first, self.natural_unemployment, None, None)

    @on(Figures)
    def _read(self, world: World, figures: Figures) -> None:
        self.figures = figures

    def rate(self) -> float:
        """The yearly policy rate, as a fraction: the peg if there is one, or else the rule's."""
        if self.pegged_rate is not None:
            return self.pegged_rate
        seen, target = self.figures, self.inflation_target
        overshoot = 0 if seen.inflation is None else seen.inflation - target
        slack = seen.unemployment - self.natural_unemployment
        response = self.inflation_weight * overshoot - self.unemployment_weight * slack
        return max(0.0, self.natural_rate + target + response)

    def settle(self, bank: Account, public_debt: int) -> None:
        """Deposits that no loan backs are the government's debt to the bank.

        The government pays the policy rate on it, and new money lets it grow at the target.
        """
        pay, debt = self.world.pay, max(0, public_debt)
        pay(self.treasury, bank, round(debt * self.rate() / 12), "interest")
        pay(self.issue, self.treasury, round(debt * self.inflation_target / 12), "new money")

    @metric(unit="share")
    def interest_rate(self, world: World) -> float:
        """The policy rate, for a year."""
        return self.rate()
