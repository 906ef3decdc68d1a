"""How to reach a model, and how much to spend. None of this can change a result."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from econevents.engine.errors import InputError
from econevents.minds.llm.pacing import Pace
from econevents.runs.reading import Access
from econevents.runs.tape import NANO


class StoppedError(RuntimeError):
    """A run has stopped at a cap or an outage. It has been saved, and can be continued."""


@dataclass
class Charge:
    """What one request has cost. Until it is known, that is the most that it could."""

    nano_usd: int


@dataclass(eq=False)
class LLM:
    """Access to language models. Which model thinks is the scenario's parameter `model`.

    The caps cover all runs that are given this object, with requests in flight counted at the
    most that they could cost. `price` is dollars per million prompt and completion tokens, for a
    model that LiteLLM does not know. Keys come from the environment, as LiteLLM names them.
    """

    api_base: str | None = field(default=None, repr=False)
    concurrency: int = 32
    budget_usd: float | None = None
    max_calls: int | None = None
    price: tuple[float, float] | None = None
    replay_only: bool = False
    timeout_s: float = 120
    max_failed_share: float = 0.5

    calls: int = field(default=0, init=False)
    """Requests sent so far, retries included."""

    def __post_init__(self) -> None:
        prices = [("price", each, 0) for each in self.price or ()]
        for name, value, least in (
            ("concurrency", self.concurrency, 1),
            ("budget_usd", self.budget_usd, 0),
            ("max_calls", self.max_calls, 0),
            ("timeout_s", self.timeout_s, 0.001),
            ("max_failed_share", self.max_failed_share, 0),
            *prices,
        ):
            if value is not None and not least <= value < math.inf:
                raise InputError(f"{name}={value} cannot be used: it must be {least} or more.")
        self._spent = self._reserved = 0
        self._changed = threading.Condition()
        self._paces: dict[str, Pace] = {}

    @classmethod
    def as_before(cls, last: Access) -> "LLM":
        """A run that had caps keeps them. One that had its own server must be told it again."""
        return cls(
            budget_usd=last.budget_usd,
            max_calls=last.max_calls,
            price=last.price,
            replay_only=last.own_server,  # or its prompts would go to the model's maker, unasked
        )

    def access(self) -> Access:
        """What a run's folder keeps of these settings. It holds no address and no key."""
        return Access(
            budget_usd=self.budget_usd,
            max_calls=self.max_calls,
            price=self.price,
            own_server=self.api_base is not None,
        )

    @property
    def spent_usd(self) -> float:
        """What the requests sent so far have cost, in dollars."""
        return self._spent / NANO

    def _pace(self, model: str) -> Pace:
        with self._changed:
            return self._paces.setdefault(model, Pace())

    @contextmanager
    def admit(self, most_nano_usd: int) -> Iterator[Charge]:
        """Let one request through, if it cannot pass a cap even at its dearest."""
        budget = math.inf if self.budget_usd is None else round(self.budget_usd * NANO)
        with self._changed:
            # Requests in flight usually cost less than was set aside, so wait for them first.
            while self._reserved and self._spent + self._reserved + most_nano_usd > budget:
                self._changed.wait()
            if self.max_calls is not None and self.calls >= self.max_calls:
                raise StoppedError(f"The cap of {self.max_calls} calls is reached.")
            if self._spent + most_nano_usd > budget:
                raise StoppedError(
                    f"${self.spent_usd:.4f} of the ${self.budget_usd:g} budget is spent, and the "
                    f"next call could cost ${most_nano_usd / NANO:.4f}."
                )
            self.calls += 1
            self._reserved += most_nano_usd
        charge = Charge(most_nano_usd)
        try:
            yield charge
        finally:
            with self._changed:
                self._reserved -= most_nano_usd
                self._spent += charge.nano_usd
                self._changed.notify_all()
