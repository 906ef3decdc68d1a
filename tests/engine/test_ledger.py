import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import econevents as ee


class Books(ee.Part):
    accounts: list = []

    def build(self, world):
        for good in (None, "rice"):
            self.accounts += [
                world.open_account(50, good=good),
                world.open_account(0, good=good),
                world.open_account(5, good=good, credit=20),
                world.open_account(0, good=good, outside=True),
            ]


def books():
    world = ee.World(ee.Scenario(Books), 0, {})
    world._build(["books"])
    return world, world.part(Books).accounts


legs = st.tuples(st.sampled_from([0, 4]), st.integers(0, 3), st.integers(0, 3), st.integers(0, 60))


@given(st.lists(st.lists(legs, max_size=4), max_size=30))
def test_any_postings_conserve_money_and_goods(postings):
    world, accounts = books()
    for posting in postings:
        before = [account.balance for account in accounts]
        expected = list(before)
        for good, payer, payee, amount in posting:
            expected[good + payer] -= amount
            expected[good + payee] += amount
        allowed = all(expected[i] >= -20 * (i % 4 == 2) or i % 4 == 3 for i in range(8))
        moves = [(accounts[g + a], accounts[g + b], amount, "x") for g, a, b, amount in posting]
        result = world.pay(*moves[0]) if len(moves) == 1 else world.post(moves)
        assert bool(result) == allowed
        assert [account.balance for account in accounts] == (expected if allowed else before)
    assert sum(a.balance for a in accounts[:4]) == sum(a.balance for a in accounts[4:]) == 55
    world._ledger.check()


def test_refusals_have_names_and_leave_no_rows():
    world, (cash, till, _, _, shelf, basket, _, _) = books()
    assert (
        world.post([(cash, till, 51, "x"), (shelf, basket, 1, "x")]).reason == "insufficient_funds"
    )
    assert world.post([(cash, till, 1, "x"), (shelf, basket, 51, "x")]).reason == "out_of_stock"
    assert not any(record.cells for record in world._recorder)


@pytest.mark.parametrize(
    ("amount", "message"),
    [(1.5, "world.money"), (2.0, "whole number"), (-1, "from 0"), (True, "whole")],
)
def test_a_senseless_amount_raises(amount, message):
    world, (payer, payee, *_) = books()
    with pytest.raises(ee.ScenarioError, match=message):
        world.pay(payer, payee, amount)
    assert payer.balance == 50


def test_money_cannot_turn_into_goods():
    world, accounts = books()
    with pytest.raises(ee.ScenarioError, match="same thing"):
        world.pay(accounts[0], accounts[4], 1)


def test_numpy_integers_are_amounts():
    world, (payer, payee, *_) = books()
    assert world.pay(payer, payee, np.int64(7))
    assert type(payee.balance) is int


def test_setting_a_balance_is_caught():
    world, accounts = books()
    accounts[0].balance += 1
    with pytest.raises(ee.CheckError, match="out by 1"):
        world._ledger.check()


def test_no_money_appears_after_the_build():
    world, _ = books()
    with pytest.raises(ee.ScenarioError, match="needs a payer"):
        world.open_account(1)


def test_money_rounds_as_written():
    world, _ = books()
    assert [world.money(x) for x in (3, 1.005, 0.1 + 0.2, np.float64(2.675))] == [300, 101, 30, 268]
