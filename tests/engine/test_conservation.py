"""A balance changed without a posting stops the run as its pulse closes."""

import pytest

import econevents as ee


class Forger(ee.Part):
    amount: int = ee.param(1)
    hour: int = ee.param(2)
    good: str | None = ee.param(None)
    outside: bool = ee.param(False)
    undone: bool = ee.param(False, "Whether the next pulse hides the traces")

    account: ee.Account

    def build(self, world):
        world.open_account(70, good=self.good)
        self.account = world.open_account(good=self.good, outside=self.outside)

    def pulse(self, world):
        if world.now == self.hour * ee.HOUR:
            self.account.balance += self.amount
        elif world.now == (self.hour + 1) * ee.HOUR and self.undone:
            self.account.balance -= self.amount


def run(**params):
    return ee.Simulation(ee.Scenario(Forger, measure_every="6h"), **params).run("12h")


@pytest.mark.parametrize("hour", [0, 2, 5])
@pytest.mark.parametrize(("amount", "outside"), [(1, False), (-1, True)])
def test_money_is_counted_at_every_pulse_even_if_nothing_is_measured(hour, amount, outside):
    with pytest.raises(ee.CheckError, match=f"At {hour + 1}h .* money are out by {amount}\\."):
        run(hour=hour, amount=amount, outside=outside, undone=True)


def test_goods_are_counted_whenever_metrics_are():
    with pytest.raises(ee.CheckError, match=r"At 6h .* rice are out by 3\."):
        run(good="rice", amount=3)
