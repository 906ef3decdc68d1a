"""A draft's calls: from the tape, or else through the client and its budget, and onto the tape."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from econevents.authoring import prompts
from econevents.minds.llm import client
from econevents.minds.llm.estimating import Estimate, prompt_tokens
from econevents.minds.llm.oracle import key_of
from econevents.minds.llm.settings import LLM, StoppedError
from econevents.runs.tape import NANO, Entry, Tape

DESIGN_ATTEMPTS = 3
_SHORT_REPLY_TOKENS = 500


@dataclass(frozen=True)
class Author:
    model: str
    llm: LLM
    tape: Tape
    max_tokens: int

    def ask(self, step: str, messages: prompts.Messages) -> str:
        # The cap on length is not in the key, so that it can be raised halfway through a draft.
        key = key_of("draft", step, self.model, messages)
        if (entry := self.tape.get(key)) is None:
            # In a thread, so that Ctrl-C lets a paid reply reach the tape, and so that LiteLLM
            # leaves the main thread's event loop alone.
            with ThreadPoolExecutor(1) as pool:
                entry = pool.submit(self._buy, key, step, messages).result()
        text: str = json.loads(entry.reply)["text"]
        return text.encode(errors="replace").decode()

    def _buy(self, key: str, step: str, messages: prompts.Messages) -> Entry:
        if self.llm.replay_only:
            raise StoppedError(
                f"The tape lacks the reply for {step}. To buy it, leave out --replay-only, and "
                "give --api-base again if the draft had one."
            )
        request = {"model": self.model, "messages": messages, "max_tokens": self.max_tokens}
        receipt = client.chat(self.llm, request, threading.Event())
        entry = Entry(key, "chat", self.model, step, None, json.dumps(request), **vars(receipt))
        self.tape.put(entry)
        return entry

    def estimate(self, question: str, reference: str, rounds: int) -> Estimate:
        """A whole draft: from short replies that pass at once, to the longest in every round."""
        design = prompt_tokens({"messages": prompts.designing(question, [], [])})
        manual = prompt_tokens({"messages": reference})
        cases = []
        for designs, modules, reply in (
            (1, 1, min(_SHORT_REPLY_TOKENS, self.max_tokens)),
            (DESIGN_ATTEMPTS, rounds, self.max_tokens),
        ):
            # A module's prompt quotes the design; a revision's and the explanation's, a module too.
            asked = designs * design + modules * (manual + 2 * reply) + reply
            calls = designs + modules + 1
            cost = client.cost_nano_usd(self.llm, self.model, asked, calls * reply)
            cases.append((calls, asked, calls * reply, cost))
        counts, prompt, completion, (least, most) = zip(*cases, strict=True)
        usd = None if least is None else (least / NANO, most / NANO)
        return Estimate(counts, prompt, completion, usd)
