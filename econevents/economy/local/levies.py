"""Paying for something on which there are levies."""

import math
from collections.abc import Sequence

from econevents.economy.local.agents import Levy, Person
from econevents.engine.ledger import Account, Leg


def rate_and_fee(levies: Sequence[Levy], buyer: str) -> tuple[float, int]:
    """All that this kind of buyer is charged."""
    due = [levy for levy in levies if levy.buyers in (None, buyer)]
    return sum(levy.rate for levy in due), sum(levy.fee for levy in due)


def spend_with(
    levies: Sequence[Levy], person: Person, seller: Account, amount: int, kind: str, choke: float
) -> int:
    """Spend this much in all, unless a fee makes it `choke` times as dear. Returns the seller's."""
    rate, fee = rate_and_fee(levies, person.BUYER)
    if amount >= choke * (amount - fee):
        person.missed += amount * math.log(choke)
        return 0
    net = round((amount - fee) / (1 + rate))
    if not pay_with(levies, person, seller, net, kind):
        return 0
    person.missed += amount * math.log(amount / (amount - fee))
    return net


def pay_with(levies: Sequence[Levy], person: Person, seller: Account, net: int, kind: str) -> bool:
    """Pay the seller, and the levies on top. False if nothing was paid."""
    wallet = person.wallet
    legs: list[Leg] = [(wallet, seller, net, kind)]
    for levy in levies:
        if levy.buyers in (None, person.BUYER):
            due = round(levy.rate * net) + levy.fee
            legs.append(
                (wallet, levy.fund, due, "levy")
                if due > 0
                else (levy.fund, wallet, -due, "subsidy")
            )
    before = wallet.balance
    if not (net and person.world.post(legs)):
        return False
    person.spent += before - wallet.balance
    return True
