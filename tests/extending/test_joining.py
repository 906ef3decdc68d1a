"""Parts that join someone else's scenario, or a run that is under way."""

from dataclasses import dataclass
from pathlib import Path

import pytest

import econevents as ee
from econevents.economy import Checkout, Departing, Resident, Tourist
from econevents.geography import Streets

DOLE = """
import econevents as ee
from gifts import Person

class Dole(ee.Part):
    dole: int = ee.param(1)
    fund: ee.Account
    dole_paid = ee.flow("dole")

    def build(self, world):
        self.fund = world.open_account(world.money(5000))
        self.pulse(world)

    def pulse(self, world):
        for person in world.agents(Person):
            assert isinstance(person, Person)
            world.pay(self.fund, person.wallet, self.dole, "dole")

scenario = ee.load("gifts.py").extend(Dole)
"""


@pytest.fixture(scope="module")
def town():
    return ee.Simulation("town", map="generated").run("2d")


def test_extending_a_file_of_ones_own(cli):
    cli("new", "gifts")
    Path("dole.py").write_text(DOLE)
    cli("run", "gifts.py", "--until", "5h", "--out", "base")
    words = ["--at", "2h", "--scenario", "dole.py", "--set", "dole=3", "--out", "fork", "--json"]
    assert cli("fork", "base", *words)["metrics"]["dole_paid"] == 4 * 3
    cli("verify", "fork", "--replay")
    fork = ee.Simulation.open("fork")
    assert fork.table("accounts")["opening"].sum() == 100 * 100_000
    endowment = fork.table("transactions").query("kind == 'endowment'")
    assert [*endowment["payee"], *endowment["amount"]] == ["dole.fund", 500_000]
    assert "fork the run with --scenario" in cli(
        "resume", "base", "--scenario", "dole.py", status=2
    )


def test_a_record_that_is_a_parameter_must_not_be_changed_in_place():
    @dataclass
    class Band:
        rate: float

    class Bands(ee.Part):
        band: Band = ee.param(Band(0.1))

        def pulse(self, world):
            self.band.rate += 1

    with pytest.raises(ee.ScenarioError, match="band has been changed in place"):
        ee.Simulation(ee.Scenario(Bands)).run("1h")


def test_a_list_parameter_must_not_be_changed_in_place():
    class Queue(ee.Part):
        queue: list[int] = ee.param([1, 2])

        def pulse(self, world):
            self.queue.pop()

    with pytest.raises(ee.ScenarioError, match="queue has been changed in place"):
        ee.Simulation(ee.Scenario(Queue)).run("1h")


def test_what_people_see_is_the_same_after_a_restore(town):
    class Watch(ee.Part):
        seen = ee.record(count=int)

        def pulse(self, world):
            self.seen.add(sum(len(world.part(Streets).in_sight(r)) for r in world.agents(Resident)))

    names = town.table("agents").query("kind == 'business'")["agent"][:10]
    do = [f"close_business({name!r})" for name in names]
    sim = town.fork(scenario=town.scenario.extend(Watch), do=do).run("2d9h20m").run("3d")
    assert sim.fork("2d9h20m").run().digest == sim.digest


def test_owners_pass_on_a_tax_on_their_turnover(town):
    class Levy(ee.Part):
        office: ee.Account

        def build(self, world):
            self.office = world.open_account()

        @ee.on(Checkout)
        def take(self, world, sale):
            sale.add_leg(sale.business.cash, self.office, sale.total // 5, "levy")

    assert town.fork(scenario=town.scenario.extend(Levy)).run("5d").metrics["price_index"] > 1.2


def test_a_tourists_own_accounts_leave_with_it(town):
    class Voucher(ee.Part):
        donor: ee.Account

        def build(self, world):
            self.donor = world.open_account(outside=True)

        @ee.on(Departing)
        def give(self, world, news):
            world.pay(self.donor, world.open_account(owner=news.tourist, name="voucher"), 5)

    sim = town.fork(scenario=town.scenario.extend(Voucher)).run("3d")
    assert sim.table("transactions")["payer"].str.endswith(".voucher").sum() > 20
    assert sim.world.agents(Tourist)
    assert sim.verify()


@pytest.mark.slow
def test_real_wealth_follows_todays_prices_however_long_the_warm_up():
    def loss(days):
        sim = ee.Simulation("town", map="generated", residents=30, arrivals_per_hour=0.3)
        row = ee.effect(sim.run(f"{days}d"), do="vat=0.5", until=f"{days + 7}d", futures=2).by(
            "kind"
        )
        return row.loc[("real_wealth", "resident")].pipe(lambda r: r["estimate"] / r["control"])

    assert loss(2) == pytest.approx(loss(40), rel=0.25)
    assert loss(2) < -0.08


@pytest.mark.parametrize("line", ["resume run --until 3d", "fork run --at 2d --out fork"])
def test_a_run_with_rows_missing_is_not_continued(line, cli):
    cli("run", "exchange", "--until", "2d", "--checkpoint-every", "1d", "--out", "run")
    Path("run/tables/metrics/._000000000000.parquet").write_bytes(b"as macOS leaves them")
    cli("fork", "run", "--at", "1d", "--out", "fine")
    min(Path("run/tables/transactions").iterdir()).unlink()
    assert "Copy the run again" in cli(*line.split(), status=2)


def test_an_intervention_after_the_end_is_pointed_out(town, caplog):
    ee.effect(town, do="vat=0.3@5d", until="2d1h", futures=2)
    assert "vat=0.3@5d has not happened by 2d1h" in caplog.text
    with pytest.raises(ee.InputError, match="Unknown category or item"):
        town.fork(do="price_ceiling_on=hotel@3d")


class Stall(ee.Part):
    sells: str = ee.param(
        "tea", live=True, check=lambda self, world, good: world.part(Larder).require(good)
    )


class Larder(ee.Part):
    goods: list[str] = []

    def build(self, world):
        self.goods += ["tea", "rice"]

    def require(self, good):
        if good not in self.goods:
            raise ee.InputError(f"No {good}.")


def test_a_parameter_is_checked_against_parts_that_are_built_after_its_own():
    scenario = ee.Scenario(Stall, Larder)
    assert ee.Simulation(scenario, sells="rice").world.params.sells == "rice"
    for mistake in ({"sells": "cake"}, {"do": "sells=cake@1d"}):
        with pytest.raises(ee.InputError, match="No cake"):
            ee.Simulation(scenario, **mistake)
