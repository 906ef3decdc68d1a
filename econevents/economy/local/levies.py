"""Paying for something on which there are levies."""

from collections.abc import Sequence

from econevents.economy.local.agents import Levy, Person
from econevents.engine.ledger import Account, Leg


def rate_and_fee(levies: Sequence[Levy], buyer: str) -> tuple[float, int]:
    """All that this kind of buyer is charged."""
    due = [levy for levy in levies if levy.buyers in (None, buyer)]
    return sum(levy.rate for levy in due), sum(levy.fee for levy in due)


def net_of(levies: Sequence[Levy], person: Person, amount: int) -> int:
    """What reaches the seller, if the buyer spends this much in all."""
    rate, fee = rate_and_fee(levies, person.BUYER)
    return max(0, round((amount - fee) / (1 + rate)))


def pay_with(levies: Sequence[Levy], person: Person, seller: Account, net: int, kind: str) -> bool:
    """Pay the seller, and the levies on top. False if nothing was paid."""
    wallet, fees = person.wallet, 0
    legs: list[Leg] = [(wallet, seller, net, kind)]
    for levy in levies:
        if levy.buyers in (None, person.BUYER):
            due, fees = round(levy.rate * net) + levy.fee, fees + levy.fee
            legs.append(
                (wallet, levy.fund, due, "levy")
                if due > 0
                else (levy.fund, wallet, -due, "subsidy")
            )
    before = wallet.balance
    if not (net and person.world.post(legs)):
        return False
    person.spent += before - wallet.balance
    person.missed += fees
    return True
