"""Payments in bulk, against the same rule written as a loop."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import econevents as ee
from econevents.runs.arrow import drained


class Buyers(ee.Crowd):
    wallet: ee.Accounts
    rice: ee.Accounts


class Books(ee.Part):
    buyers: Buyers
    till: ee.Account
    abroad: ee.Account
    shelf: ee.Account

    def build(self, world):
        wallet = world.open_accounts(3, [0, 5, 40], credit=2)
        self.buyers = world.add(
            Buyers(size=3, wallet=wallet, rice=world.open_accounts(3, 4, good="rice"))
        )
        self.till, self.abroad = world.open_account(20), world.open_account(outside=True)
        self.shelf = world.open_account(9, good="rice")


def books():
    world = ee.World(ee.Scenario(Books), 0, {})
    world._build(["books"])
    return world, world.part(Books)


def rows_of(world, name):
    tables = drained(world._recorder.records[name])
    return [tuple(row.values())[1:6] for table in tables for row in table.to_pylist()]


def by_the_rule(legs, count):
    room = {a: a.balance - a.floor for payers, *_ in legs for a in payers}
    made = [True] * count
    for payers, payees, amounts, _ in legs:
        stopped = set()
        for at, (payer, payee, amount) in enumerate(zip(payers, payees, amounts, strict=True)):
            if made[at] and amount and payer is not payee:
                if payer in stopped or amount > room[payer]:
                    made[at] = False
                    stopped.add(payer)
                else:
                    room[payer] -= amount
    return made


@settings(max_examples=300)
@given(st.data())
def test_a_batch_follows_its_stated_rule_and_records_each_leg(data):
    world, part = books()
    crowd = part.buyers
    money, rice = [*crowd.wallet, part.till, part.abroad, part.till], [*crowd.rice, part.shelf]
    count = data.draw(st.integers(0, 8))

    def row(most):
        return data.draw(st.lists(st.integers(0, most), min_size=count, max_size=count))

    def side(is_money):
        banked, mixed = (crowd.wallet, money) if is_money else (crowd.rice, rice)
        options = data.draw(st.sampled_from([banked, ee.Accounts(mixed)]))
        return options[row(len(options) - 1)]

    kinds = data.draw(st.lists(st.booleans(), min_size=1, max_size=3))
    legs = [(side(so), side(so), row(12), f"leg {n}") for n, so in enumerate(kinds)]
    expected = by_the_rule(legs, count)
    balances = {account: account.balance for account in (*money, *rice)}
    rows, posting = {None: [], "rice": []}, 0
    for at in np.flatnonzero(expected):
        moving = [(a[at], b[at], amounts[at], kind) for a, b, amounts, kind in legs if amounts[at]]
        posting += bool(moving)
        for payer, payee, amount, kind in moving:
            balances[payer] -= amount
            balances[payee] += amount
            rows[payer.good].append((posting, payer.id, payee.id, amount, kind))

    assert world.post_each(legs).tolist() == expected
    assert {account: account.balance for account in balances} == balances
    assert rows_of(world, "transactions") == rows[None]
    assert rows_of(world, "goods") == rows["rice"]
    assert world.paid("leg 0", "leg 1", "leg 2") == sum(each[3] for each in rows[None])
    world._ledger.check()


def test_what_a_batch_brings_in_cannot_be_spent_in_it():
    world, part = books()
    wallet = part.buyers.wallet
    assert world.pay_each(wallet[[2, 0]], wallet[[0, 1]], 30).tolist() == [True, False]
    assert wallet.balance.tolist() == [30, 5, 10]


def test_a_payer_is_refused_from_the_first_payment_that_it_cannot_cover():
    world, part = books()
    made = world.pay_each(part.till, part.buyers.wallet, [15, 10, 1])
    assert made.tolist() == [True, False, False]
    assert part.till.balance == 5


def test_a_members_account_serves_as_an_ordinary_one():
    world, part = books()
    wallet = part.buyers.wallet
    assert (wallet[1].id, wallet[1].owner) == ("buyers-1:1.wallet", "buyers-1:1")
    assert world.pay(wallet[1], part.till, 7)
    assert world.pay(wallet[1], part.till, 1).reason == "insufficient_funds"
    assert world.post([(part.shelf, part.buyers.rice[0], 9, "gift")])
    assert wallet.balance.tolist() == [0, -2, 40]
    assert part.buyers.rice.balance.tolist() == [13, 4, 4]


def test_the_digest_holds_who_paid_whom_and_not_who_might_have():
    def digest(payees, amount=1, kind="sale"):
        world, part = books()
        world.pay_each(part.buyers.wallet[1:], payees(part), amount, kind)
        return world._recorder.digest()

    usual = digest(lambda part: part.till)
    assert digest(lambda part: ee.Accounts([part.abroad, part.till])[[1, 1]]) == usual
    others = {
        digest(lambda part: part.abroad),
        digest(lambda part: part.buyers.wallet[[0, 0]]),
        digest(lambda part: part.buyers.wallet[[0, 1]]),
        digest(lambda part: part.till, 2),
        digest(lambda part: part.till, kind="tax"),
    }
    assert len(others - {usual}) == 5


def test_changing_an_array_afterwards_changes_no_record():
    world, part = books()
    places, amounts = np.array([1, 2]), np.array([3, 4])
    payers = part.buyers.wallet[places]
    places[:] = 0
    world.pay_each(payers, part.till, amounts)
    amounts[:] = 9
    assert [row[1::2] for row in rows_of(world, "transactions")] == [
        ("buyers-1:1.wallet", 3),
        ("buyers-1:2.wallet", 4),
    ]
    with pytest.raises(ValueError, match="read-only"):
        part.buyers.wallet.balance[0] = 100


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda w, p: w.pay_each(p.buyers.wallet, p.till, [1.0, 2, 3]), "np.rint"),
        (lambda w, p: w.pay_each(p.buyers.wallet, p.till, 0.5), "world.money"),
        (lambda w, p: w.pay_each(p.buyers.wallet, p.till, [1, -1, 1]), "from 0 to"),
        (lambda w, p: w.pay_each(p.buyers.wallet, p.till, [True] * 3), "whole numbers"),
        (lambda w, p: w.pay_each(p.buyers.wallet, p.till, [1]), "have 1 and 3"),
        (lambda w, p: w.pay_each(p.till, p.abroad, 1), "have none"),
        (lambda w, p: w.pay_each(p.buyers, p.till, 1), "people.wallet"),
        (lambda w, p: w.pay_each(p.buyers.wallet, p.shelf, 1), "the same thing"),
        (lambda w, p: w.pay_each(p.buyers.wallet, p.till, 1, 7), "is text"),
        (lambda w, p: w.pay(p.buyers.wallet, p.till, 1), "pay_each"),
        (lambda w, p: w.pay_each(p.abroad, p.buyers.wallet, 2**59), "exact only up to"),
        (lambda w, p: w.post_each([]), "have none"),
        (lambda w, p: p.buyers.wallet[np.array([0, -1])], "none has place -1"),
        (lambda w, p: p.buyers.wallet[3], "none has place 3"),
        (lambda w, p: p.buyers.wallet[np.array([True, False])], "3 truth values"),
        (lambda w, p: ee.Accounts([p.buyers]), "shop.till"),
        (lambda w, p: w.open_accounts(3, 5), "opens empty"),
        (lambda w, p: w.open_accounts(3, [0, 0]), "2 balances"),
        (lambda w, p: w.open_accounts(2, owner=p.buyers), "one for each"),
        (lambda w, p: w.open_accounts(3, owner=p.buyers, name="rice"), "already"),
        (lambda w, p: w.add(Buyers(size=2.5, wallet=None, rice=None)), "whole number"),
        (lambda w, p: w.add(Buyers(size=2, wallet=w.open_accounts(3), rice=None)), "one for each"),
        (lambda w, p: w.remove(p.buyers), "buyers-1:1.wallet still holds 5"),
    ],
)
def test_a_mistake_is_named_and_moves_nothing(mistake, message):
    world, part = books()
    with pytest.raises((ee.ScenarioError, ee.InputError), match=message):
        mistake(world, part)
    assert part.buyers.wallet.balance.tolist() == [0, 5, 40]
    assert not world._ledger.postings


def test_an_outside_account_is_never_taken_for_short():
    world, part = books()
    world.pay(part.abroad, part.till, 2**60 - 2)
    with pytest.raises(ee.InputError, match=r"outside account books\.abroad"):
        world.pay_each(part.abroad, part.buyers.wallet, 1)
