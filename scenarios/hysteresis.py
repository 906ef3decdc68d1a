"""A brand's quality is swept up and then down, before customers who may form habits.

Customers buy once a week, from brand A or its unchanging rival B, at the same price.
"""

from statistics import fmean
from typing import Any, Literal

import econevents as ee
from econevents.minds import Chooser, Choosing, Minds

Brand = Literal["A", "B"]
WEEK: int = 7 * ee.DAY
STEP = 0.2
# A's lead in quality, in steps: from -1 star up to 1, and down again.
SWEEP: list[int] = [*range(-5, 5), *range(5, -5, -1)]


class Customer(Chooser):
    ROLE = "You buy one bag of coffee each week, of brand A or brand B."
    wallet: ee.Account
    taste: float  # for A over B, in stars
    bought: list[Brand] = []  # the last four bags


class Brands(ee.Part):
    """Adds the customers, sells them a bag each week, and sweeps A's quality up and down.

    If habits matter, A's share at a given quality is higher on the way down than on the way up. It
    needs no other part. With `Minds`, a language model can choose in place of the rule.
    """

    _added = ("quality_lead",)
    loop = ee.roles.chart("A's share, up and down", "market_share", against="quality_lead")

    customers: int = ee.param(100, "How many there are", ge=1, le=1_000_000, unit="count")
    price: float = ee.param(5, "Of a bag of either brand", live=True, gt=0, unit="money")
    taste_spread: float = ee.param(
        0.3, "Their standard deviation", ge=0, label="Spread of tastes", unit="stars"
    )
    whim: float = ee.param(
        0.1, "Of a rule's, each week", live=True, ge=0, label="Spread of whims", unit="stars"
    )
    habit: float = ee.param(
        0.5, "What a rule adds for its usual brand", live=True, ge=0, unit="stars"
    )
    remembers: bool = ee.param(
        True, "Whether customers recall what they bought", live=True, label="Customers remember"
    )
    weeks_per_step: int = ee.param(
        1, "How long each quality lasts", ge=1, label="Time at each quality", unit="weeks"
    )

    employer: ee.Account
    tills: dict[str, ee.Account]
    # For each place in the sweep, the bags of each brand sold there.
    sold: list[dict[str, int]]
    repeats: int = 0
    returns: int = 0

    def build(self, world: ee.World) -> None:
        self.employer = world.open_account(outside=True)
        self.tills = {brand: world.open_account(owner=self, name=brand) for brand in "AB"}
        self.sold = [{"A": 0, "B": 0} for _ in SWEEP]
        for _ in range(self.customers):
            taste = self.random("taste").normal(0, self.taste_spread)
            world.add(Customer(wallet=world.open_account(), taste=taste))

    def pulse(self, world: ee.World) -> None:
        for customer in world.agents(Customer):
            world.pay(self.employer, customer.wallet, world.money(self.price), "income")

    def place(self) -> int:
        """How far the sweep has come, as an index of `SWEEP`."""
        return self.world.now // (self.weeks_per_step * WEEK) % len(SWEEP)

    def lead(self) -> float:
        """A's lead in quality now, in stars."""
        return STEP * SWEEP[self.place()]

    def recalled(self, customer: Customer) -> list[Brand]:
        return customer.bought if self.remembers else []

    @ee.on(Choosing)
    def rule(self, world: ee.World, news: Choosing) -> None:
        """Buy the brand that seems better, counting quality, taste, habit and a whim."""
        customer = news.agent
        usual = fmean([1 if brand == "A" else -1 for brand in self.recalled(customer)] or [0])
        whim = customer.random("whim").normal(0, self.whim)
        self.buy(customer, "A" if self.lead() + customer.taste + self.habit * usual > whim else "B")

    @ee.observation(Customer)
    def shelf(self, world: ee.World, customer: Customer) -> dict[str, Any]:
        return {
            "price_of_either": self.price,
            "quality_in_stars": {"A": round(3 + self.lead(), 1), "B": 3},
            "stars_that_your_own_taste_adds_to_A": round(customer.taste, 2),
            "your_last_bags": self.recalled(customer),
        }

    @ee.action
    def buy(self, customer: Customer, brand: Brand) -> ee.Result:
        """Buy this week's bag."""
        price = self.world.money(self.price)
        paid = self.world.pay(customer.wallet, self.tills[brand], price, "coffee")
        if paid:
            self.sold[self.place()][brand] += 1
            self.returns += bool(customer.bought)
            self.repeats += customer.bought[-1:] == [brand]
            customer.bought = [*customer.bought[-3:], brand]
        return paid

    @ee.metric(unit="share", leads=True, reference=0.5)
    def market_share(self, world: ee.World) -> float:
        """The share of customers whose last bag was of A."""
        return fmean(customer.bought[-1:] == ["A"] for customer in world.agents(Customer))

    @ee.metric(unit="stars", reference=0)
    def quality_lead(self, world: ee.World) -> float | None:
        """A's lead in quality in the last week."""
        place = (world.now - 1) // (self.weeks_per_step * WEEK) % len(SWEEP)
        return STEP * SWEEP[place] if world.now else None

    @ee.metric(unit="share", leads=True)
    def loyalty(self, world: ee.World) -> float | None:
        """The share of bags so far that were of the same brand as the buyer's last."""
        return self.repeats / self.returns if self.returns else None

    @ee.metric(unit="stars", leads=True, reference=0)
    def loop_area(self, world: ee.World) -> float | None:
        """Between A's share on the way down and on the way up, in stars, once a sweep is done."""
        if not all(bags["A"] + bags["B"] for bags in self.sold):
            return None
        shares = [bags["A"] / (bags["A"] + bags["B"]) for bags in self.sold]
        return STEP * sum(shares[-up] - shares[up] for up in range(1, len(SWEEP) // 2))


sweep = ee.Study(
    "sweep",
    "Quality up and down, with and without memory. A mere lag would fade in the slow sweep.",
    arms={
        "no memory": ee.Arm(remembers=False),
        "memory": ee.Arm(),
        "memory, slow": ee.Arm(weeks_per_step=4),
    },
    until="80w",
    seeds=20,
    outcomes=["loop_area", "loyalty"],
)

scenario = ee.Scenario(Brands, Minds, name="hysteresis", pulse="1w", studies=[sweep], max_turns=1)
