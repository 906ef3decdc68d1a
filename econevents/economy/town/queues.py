"""Queues at busy counters. A customer pays, and then waits for a turn."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from econevents.economy.town.business import Business, Customer, Purchase
from econevents.economy.town.shopping import Shopping
from econevents.engine.declarations import metric, observation, on, param, record, replaces, step
from econevents.engine.state import Part
from econevents.engine.times import MINUTE
from econevents.engine.world import World


@dataclass(slots=True)
class Queued:
    """Announced when a customer finds others waiting."""

    customer: Customer
    business: Business
    ahead: int
    wait_s: int


class Queues(Part):
    """Makes customers wait their turn at a busy counter, or leave if the wait is too long."""

    service_minutes: float = param(
        5,
        "For a worker to serve one sale",
        live=True,
        ge=0,
        le=600,
        label="Time to serve a sale",
        unit="minutes",
    )
    patience_minutes: float = param(
        20,
        "The longest wait that rules accept",
        live=True,
        ge=0,
        label="Longest wait accepted",
        unit="minutes",
    )

    free_at: dict[Business, int] = {}
    gave_up: int = 0

    waits = record(agent="agent", business="agent", wait_s=int, left=bool)

    def wait_s(self, business: Business) -> int:
        """How long someone who came now would wait."""
        return max(0, self.free_at.get(business, 0) - self.world.now)

    def _service_s(self, business: Business) -> int:
        return ceil(self.service_minutes * MINUTE / business.workers)

    @step
    def patience_s(self, customer: Customer) -> float:
        """How long someone will wait."""
        return self.patience_minutes * MINUTE

    def _meet(self, customer: Customer, business: Business, wait_s: int, left: bool) -> None:
        self.waits.add(customer.id, business.id, wait_s, left)
        ahead = ceil(wait_s / max(self._service_s(business), 1))
        self.world.announce(Queued(customer, business, ahead, wait_s))

    @replaces(Shopping.purchase)
    def _join_or_leave(
        self,
        usual: Callable[..., str | None],
        who: Customer,
        at: Business,
        spend: int,
        meals: int = 0,
    ) -> str | None:
        wait_s = self.wait_s(at)
        # No one gives up a bed for a queue.
        if wait_s and at.category != "lodging" and wait_s > self.patience_s(who):
            self.gave_up += 1
            self._meet(who, at, wait_s, True)
            return "crowded"
        return usual(who, at, spend, meals)

    @on(Purchase)
    def _serve(self, world: World, sale: Purchase) -> None:
        buyer, business = sale.buyer, sale.business
        if not (self.service_minutes and isinstance(buyer, Customer)):
            return
        if buyer.node == business.node and not buyer.trip:
            if wait_s := self.wait_s(business):
                self._meet(buyer, business, wait_s, False)
            self.free_at[business] = served = world.now + wait_s + self._service_s(business)
            buyer.busy_until = max(buyer.busy_until, served)

    @observation(Customer)
    def _line(self, world: World, customer: Customer) -> dict[str, dict[str, int]]:
        waits = {
            business.id: ceil(self.wait_s(business) / MINUTE)
            for business, free_at in self.free_at.items()
            if free_at > world.now and business.node == customer.node
        }
        return {"queue_minutes_here": waits} if waits else {}

    @metric(cumulative=True, unit="count")
    def queues_left(self, world: World) -> int:
        """Customers so far who saw a queue, and went away."""
        return self.gave_up
