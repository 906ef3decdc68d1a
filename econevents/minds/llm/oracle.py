"""Where a world gets its replies: from the tape, or else from the model and onto the tape."""

import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from econevents.engine.driver import Driver
from econevents.engine.errors import CheckError, InputError
from econevents.engine.times import time_text
from econevents.engine.world import World
from econevents.minds.llm import client, embedding
from econevents.minds.llm.settings import LLM, StoppedError
from econevents.minds.llm.situations import Situation
from econevents.minds.llm.tools import Tool
from econevents.runs.tape import Entry, Tape


@dataclass(frozen=True)
class Call:
    key: str
    agent: str
    time: int
    request: str
    """As JSON."""


def key_of(*facts: object) -> str:
    return sha256(json.dumps(facts).encode()).hexdigest()[:32]


def seed_of(*facts: object) -> int:
    return int(key_of(*facts), 16) % (1 << 31)


Listener = Callable[[Call, list[Tool], Situation | None], object]


class Oracle:
    """Calls run ahead in threads, and the clock waits only for a reply that is due.

    Nothing is bought for a reply due at or after `horizon`, where the run will stop.
    """

    def __init__(self, tape: Tape, llm: LLM | None = None, horizon: int = 0) -> None:
        self.tape = tape
        self.llm = llm or LLM(replay_only=True, max_failed_share=1)
        self.horizon = horizon
        self.failure: Exception | None = None
        """Why the run has to stop, if it is because of the model."""
        self.listener: Listener | None = None
        """It is shown each request, whether or not that is sent."""
        self._pool = ThreadPoolExecutor(self.llm.concurrency, thread_name_prefix="econevents-llm")
        self._futures: dict[str, Future[Entry]] = {}
        self._halted = threading.Event()
        self._probing = threading.Lock()
        self._probed: set[str] = set()
        self._vectors: dict[tuple[str, str], NDArray[np.float32]] = {}

    def attach(self, world: World) -> None:
        Driver(world).connect("oracle", self)

    @contextmanager
    def serving(self, world: World) -> Iterator[None]:
        """Answer a world. At the end, wait for the calls in flight, and go back to replaying."""
        self.attach(world)
        try:
            yield
        finally:
            self.close()
            Oracle(self.tape).attach(world)

    def close(self) -> None:
        self._halted.set()
        self._pool.shutdown(cancel_futures=True)

    def ask(self, call: Call, due: int) -> None:
        wanted = due < self.horizon and not self.llm.replay_only and call.key not in self._futures
        if wanted and self.tape.get(call.key) is None:
            client.litellm()  # imported here, so that no two threads race to do it
            self._futures[call.key] = self._pool.submit(self._buy, call)

    def answer(self, call: Call) -> Entry:
        self.ask(call, -1)
        if future := self._futures.pop(call.key, None):
            with self._noting_failure():
                return future.result()
        if entry := self.tape.get(call.key):
            return entry
        raise self._missing(f"the reply to {call.agent} at {time_text(call.time)}")

    def _buy(self, call: Call) -> Entry:
        request = json.loads(call.request)
        # A model's first request goes alone, so that a wrong key or name fails once.
        with self._probing:
            if request["model"] not in self._probed:
                entry = self._chat(call, request)
                self._probed.add(request["model"])
                return entry
        return self._chat(call, request)

    def _chat(self, call: Call, request: dict[str, object]) -> Entry:
        with self._noting_failure():
            if self._halted.is_set():
                raise StoppedError("The run is stopping.")
            receipt = client.chat(self.llm, request, self._halted)
        model = str(request["model"])
        entry = Entry(call.key, "chat", model, call.agent, call.time, call.request, **vars(receipt))
        self.tape.put(entry)
        return entry

    def embed(self, model: str, text: str) -> NDArray[np.float32]:
        """A text's vector, at length 1."""
        if (model, text) not in self._vectors:
            key = embedding_key(model, text)
            entry = self.tape.get(key) or self._embed(key, model, text)
            self._vectors[model, text] = np.frombuffer(entry.reply, "<f4")
        return self._vectors[model, text]

    def _embed(self, key: str, model: str, text: str) -> Entry:
        if self.llm.replay_only:
            raise self._missing(f"the embedding of {text[:60]!r}")
        with self._noting_failure():
            entry = embedded(model, text, self.llm, self._halted)
        self.tape.put(entry)
        return entry

    def stop(self, reason: str) -> StoppedError:
        self.failure = error = StoppedError(reason)
        return error

    def _missing(self, what: str) -> CheckError:
        self.failure = error = CheckError(
            f"The tape lacks {what}. This history has not been run before, or its prompts have "
            "changed. To buy it, leave out --replay-only, and give --api-base again if the run "
            "had one."
        )
        return error

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """The first failure halts all calls, and is the one that gets reported."""
        try:
            yield
        except (StoppedError, InputError) as error:
            self.failure = self.failure or error
            self._halted.set()
            raise self.failure from None


def embedding_key(model: str, text: str) -> str:
    # One text has one vector, whoever asks and whenever.
    return key_of("embedding", model, text)


def embedded(model: str, text: str, llm: LLM, halted: threading.Event) -> Entry:
    if model == embedding.MINILM:
        kind, receipt = "local", client.Receipt(embedding.embed(text), 0, 0, 0, False)
    else:
        request = {"model": model, "input": [text]}
        # In a thread, or LiteLLM would leave an unclosed event loop in the caller's.
        with ThreadPoolExecutor(1) as pool:
            kind, receipt = "embedding", pool.submit(client.embed, llm, request, halted).result()
    vector = np.asarray(receipt.reply, dtype=float)
    reply = (vector / (np.linalg.norm(vector) or 1)).astype("<f4").tobytes()
    fields = vars(receipt) | {"reply": reply}
    return Entry(embedding_key(model, text), kind, model, None, None, text, **fields)


def oracle_of(world: World) -> Oracle:
    """The one that serves the world, or else one that only replays its tape."""
    driver = Driver(world)
    if driver.service("oracle") is None:
        Oracle(driver.service("tape")).attach(world)
    oracle: Oracle = driver.service("oracle")
    return oracle
