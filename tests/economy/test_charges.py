"""What other parts charge a business, or pay to it, in its profit and its prices."""

import pytest

import econevents as ee
from econevents.economy import Business, Checkout, Owners, Shops

FEE = 2000
SMALL = {"map": "generated:30", "residents": 8, "arrivals_per_hour": 0.3}


class Office(ee.Part):
    how: str = ee.param("", live=True)
    kind: str = ee.param("fee", live=True)

    fund: ee.Account
    paid_on: dict[Business, int] = {}
    debts: dict[Business, ee.Account] = {}

    def build(self, world):
        self.fund = world.open_account(outside=True)
        for business in world.agents(Business):
            self.debts[business] = world.open_account(owner=business, name="debt", credit=10**6)

    @ee.on(Checkout)
    def at_the_till(self, world, sale):
        is_first = self.paid_on.get(sale.business) != world.now // ee.DAY
        self.paid_on[sale.business] = world.now // ee.DAY
        amounts = {"first sale": FEE * is_first, "share": sale.total // 5, "each": 200}
        amounts["subsidy"] = -(sale.total // 5)
        amount = amounts.get(self.how, 0)
        ends = (sale.business.cash, self.fund) if amount > 0 else (self.fund, sale.business.cash)
        sale.add_leg(*ends, abs(amount), self.kind)

    def pulse(self, world):
        if world.now != ee.DAY + 2 * ee.HOUR:
            return
        for business, debt in self.debts.items():
            cash, owner = business.cash, business.owner
            match self.how:
                case "pay":
                    world.pay(cash, self.fund, FEE, self.kind)
                case "post":
                    world.post([(cash, self.fund, FEE // 2, self.kind)] * 2)
                case "on credit":
                    world.pay(debt, self.fund, FEE, self.kind)
                case "give":
                    world.pay(self.fund, cash, FEE, self.kind)
                case "borrow":
                    world.pay(debt, cash, FEE, self.kind)
                case "to the owner" if owner:
                    world.pay(cash, owner.wallet, FEE, self.kind)
                case "too much":
                    world.pay(cash, self.fund, 10**12, self.kind)


class Leases(ee.Part):
    @ee.replaces(Shops.counts_in_profit)
    def leases_are_finance(self, usual, kind):
        return kind != "lease" and usual(kind)


@pytest.fixture(scope="module")
def night():
    """Just before the charge at 02:00, and the first review at 03:00."""
    return ee.Simulation(ee.load("town").extend(Office, Leases), **SMALL).run("1d1h")


def profits(sim):
    return [books.profit for books in sim.run("1d4h").world.part(Owners).books.values()]


@pytest.mark.parametrize(
    ("how", "kind", "cost"),
    [
        ("pay", "fee", FEE),
        ("pay", "rent", FEE),
        ("pay", "loan interest", FEE),
        ("pay", "tax on profit", FEE),
        ("post", "fee", FEE),
        ("on credit", "fee", FEE),
        ("give", "grant", -FEE),
        ("give", "business loan", 0),
        ("give", "investment", 0),
        ("pay", "repayment", 0),
        ("pay", "deposits", 0),
        ("pay", "lease", 0),
        ("borrow", "advance", 0),
        ("to the owner", "bonus", 0),
        ("too much", "fee", 0),
    ],
)
def test_costs_and_grants_enter_profit_and_finance_does_not(how, kind, cost, night):
    charged = profits(night.fork(do=[f"how={how}", f"kind={kind}"]))
    assert charged == pytest.approx([each - cost / 14 for each in profits(night.fork())])


def test_a_charge_is_kept_by_a_checkpoint_before_the_review(night):
    sim = night.fork(do="how=pay").run("1d2h30m")
    assert profits(sim.fork()) == profits(sim) != profits(night.fork())


def test_a_lump_sum_at_the_till_is_a_cost_and_no_tax_rate(night):
    sim, plain = night.fork(do="how=first sale").run("2d4h"), night.fork().run("2d4h")
    fees = sim.table("transactions").query("kind == 'fee'")["amount"].sum()
    books, usual = (each.world.part(Owners).books.values() for each in (sim, plain))
    lost = sum(each.profit for each in usual) - sum(each.profit for each in books)
    assert lost == pytest.approx(fees / 14)
    assert fees > 5 * FEE
    assert sim.run("5d").metrics["price_index"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("how", "low", "high"), [("share", 1.2, 1.35), ("each", 1.03, 1.5), ("subsidy", 0.75, 0.88)]
)
def test_a_levy_on_each_sale_is_passed_on(how, low, high, night):
    assert low < night.fork(do=f"how={how}").run("4d").metrics["price_index"] < high


def test_a_daily_fee_cuts_jobs_as_rent_does():
    class Fee(ee.Part):
        shifts: float = ee.param(0)
        fund: ee.Account

        def build(self, world):
            self.fund = world.open_account(outside=True)

        def pulse(self, world):
            if world.now % ee.DAY == 2 * ee.HOUR:
                for business in world.agents(Business):
                    due = round(self.shifts * world.part(Owners).labour.usual_pay)
                    world.pay(business.cash, self.fund, min(due, business.cash.balance), "fee")

    town = ee.load("town").extend(Fee, **SMALL)
    plain, fee, rent = (
        ee.Simulation(town, **given).run("4w").metrics
        for given in ({}, {"shifts": 1}, {"rent": 1.5})
    )
    for name in ("positions", "profitable_share"):
        assert abs(fee[name] - rent[name]) < abs(fee[name] - plain[name]), (plain, fee, rent)
