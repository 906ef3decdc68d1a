"""One limiter for all the threads that call a model. It learns the rate that a provider allows."""

import math
import random
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

WINDOW_S = 60.0
"""Providers count requests and tokens by the minute."""
# Requests leave one by one, so that a refusal is heard before all the others have left too.
_LEAST_GAP_S = 0.01
_FEWEST_TO_JUDGE = 3
# The rate is back at the limit after about 40 replies, and then rises ever faster.
_BELOW_LIMIT, _RECOVERY = 0.9, 130
# Time counts as this many replies, or a rate that was set too low would hardly recover.
_REPLIES_A_WINDOW = 20
_jitter = random.SystemRandom()


@dataclass
class Turn:
    """One request's. Set `wait_s` if it is refused for its rate, or `answered` if it succeeds."""

    start: float
    refusals_before: int
    is_probe: bool
    in_a_row: int
    """How many times the limiter has paused since a request last got through."""
    wait_s: float | None = None
    answered: bool = False


class Pace:
    """After a refusal all wait, and then one goes alone. The rest follow at the rate that held."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._next = self._set_at = 0.0
        self._rate = math.inf
        self._refusals = self._in_a_row = self._replies = 0
        self._is_probing = False
        self._recent: deque[float] = deque()
        """When the answered requests began, in the last window and since the rate was set."""

    @contextmanager
    def turn(self, halted: threading.Event) -> Iterator[Turn | None]:
        """Wait for a request's turn. None if the run is `halted` while it waits for a limit."""
        turn = self._wait(halted)
        try:
            yield turn
        finally:
            if turn:
                with self._changed:
                    self._learn(turn)
                    self._changed.notify_all()

    def _wait(self, halted: threading.Event) -> Turn | None:
        with self._changed:
            while (left := self._next - time.monotonic()) > 0 or self._is_probing:
                if halted.is_set():
                    return None
                self._changed.wait(min(left, 0.1) if left > 0 else 0.1)
            now, self._is_probing = time.monotonic(), self._in_a_row > 0
            progress = max(self._replies, _REPLIES_A_WINDOW * (now - self._set_at) / WINDOW_S)
            rate = self._rate * math.exp(min(20, (progress / _RECOVERY) ** 2))
            self._next = now + max(_LEAST_GAP_S, 1 / rate)
            return Turn(now, self._refusals, self._is_probing, self._in_a_row)

    def _learn(self, turn: Turn) -> None:
        self._is_probing &= not turn.is_probe
        # Those that left together are refused together, which is one piece of news.
        if turn.wait_s is not None and turn.refusals_before == self._refusals:
            if not self._in_a_row:
                self._forget_before(turn.start - WINDOW_S)
            self._refusals, self._in_a_row = self._refusals + 1, self._in_a_row + 1
            self._next = time.monotonic() + turn.wait_s * _jitter.uniform(1, 1.1)
        if not turn.answered:
            return
        if turn.is_probe:
            if len(self._recent) >= _FEWEST_TO_JUDGE:
                self._rate = _BELOW_LIMIT * len(self._recent) / (turn.start - min(self._recent))
                self._replies, self._set_at = 0, turn.start
                self._recent.clear()
            self._in_a_row = 0
        self._replies += 1
        self._recent.append(turn.start)
        self._forget_before(turn.start - WINDOW_S)

    def _forget_before(self, moment: float) -> None:
        while self._recent and self._recent[0] < moment:
            self._recent.popleft()
