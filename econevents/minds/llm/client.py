"""One request through LiteLLM: its price, its retries, and its errors with no key in them."""

import json
import logging
import os
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from econevents.engine.errors import InputError
from econevents.minds.llm import dialects, faults
from econevents.minds.llm.faults import Fault
from econevents.minds.llm.settings import LLM, StoppedError
from econevents.runs.tape import NANO

log = logging.getLogger("econevents")

ATTEMPTS = 6
_PAUSES = 10
FIRST_WAIT_S = 1.0
LONGEST_WAIT_S = 120.0
LONGEST_REPLY = 100_000
# Chat templates add tokens that are not in the request.
_TEMPLATE_TOKENS = 500
_SETTINGS = ("temperature", "reasoning_effort")
CUT_OFF = "The reply was cut off at max_tokens"
_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL")


@cache
def litellm() -> Any:
    """Imported late, as it takes seconds, and told first to fetch no price list and no `.env`."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    try:
        import litellm as module
    except ImportError:
        raise InputError(
            "LLM agents need the extra `llm`, or the lighter `chat`. In the clone: "
            'pip install ".[llm]"'
        ) from None
    module.suppress_debug_info = True
    return module


class Cached(NamedTuple):
    """The prompt's tokens that were read from a provider's cache, and written to it."""

    read: int
    written: int


_UNCACHED = Cached(0, 0)


@dataclass(frozen=True)
class Receipt:
    reply: Any
    prompt_tokens: int
    completion_tokens: int
    cost_nano_usd: int | None
    estimated: bool


def _listed(model: str) -> Mapping[str, Any]:
    listed = litellm().model_cost
    return listed.get(model) or listed.get(model.partition("/")[2]) or {}


def cost_nano_usd(
    llm: LLM, model: str, prompt_tokens: int, completion_tokens: int, cached: Cached = _UNCACHED
) -> int | None:
    """None if the price is unknown, which is never taken to mean free."""
    known = _listed(model)
    # The list comes first, so that a price given for one's own server never covers a hosted model.
    if not (prompt := known.get("input_cost_per_token")):
        given = llm.price
        return (
            round((prompt_tokens * given[0] + completion_tokens * given[1]) * 1000)
            if given
            else None
        )
    usd = (prompt_tokens - sum(cached)) * prompt
    usd += cached.read * (known.get("cache_read_input_token_cost") or prompt)
    usd += cached.written * (known.get("cache_creation_input_token_cost") or prompt)
    return round(float(usd + completion_tokens * known.get("output_cost_per_token", 0)) * NANO)


def chat(llm: LLM, request: Mapping[str, Any], halted: threading.Event) -> Receipt:
    dropped = _dropped(request["model"], *(request.get(name) for name in _SETTINGS))

    def read(response: Any, problem: str = "") -> str:
        choice = response.choices[0] if response and response.choices else None
        message = getattr(choice, "message", None)
        # Ids of tool calls are random, so they are left out.
        calls = [
            {"name": str(call.function.name)[:100], "arguments": str(call.function.arguments)}
            for call in getattr(message, "tool_calls", None) or ()
            if getattr(call, "function", None)
        ]
        text = str(getattr(message, "content", None) or "")
        if (length := len(text) + sum(len(call["arguments"]) for call in calls)) > LONGEST_REPLY:
            # A part of it could pass for a whole reply. This note chooses no action.
            text, calls = f"[{length:,} characters, over the limit of {LONGEST_REPLY:,}]", []
        if getattr(choice, "finish_reason", None) == "length":
            problem = f"{CUT_OFF}={request.get('max_tokens')}."
        notes = {"problem": problem, "dropped": dropped}
        reply = {"text": text, "calls": dialects.calls_of(request, calls[:10], text)}
        return redact(json.dumps(reply | {k: v for k, v in notes.items() if v}), llm)

    return _send(llm, litellm().completion, request, read, halted)


@cache
def _dropped(model: str, *values: Any) -> tuple[str, ...]:
    """The settings that LiteLLM will leave out, as this model does not take them."""
    given = {
        name: value for name, value in zip(_SETTINGS, values, strict=True) if value is not None
    }

    def sent(**settings: Any) -> Any:
        name, provider, *_ = litellm().get_llm_provider(model)
        return litellm().get_optional_params(
            model=name, custom_llm_provider=provider, drop_params=True, **settings
        )

    try:
        without = {name: sent(**{k: v for k, v in given.items() if k != name}) for name in given}
        dropped = tuple(name for name in given if without[name] == sent(**given))
    except litellm().BadRequestError:  # which the request itself will report
        return ()
    for name in dropped:
        log.warning("%s takes no %s=%s, so it is left out.", model, name, given[name])
    return dropped


def embed(llm: LLM, request: Mapping[str, Any], halted: threading.Event) -> Receipt:
    def read(response: Any) -> Any:
        if len(vector := response.data[0]["embedding"]) > LONGEST_REPLY:
            raise InputError(
                f"{request['model']} gave an embedding of {len(vector):,} numbers, over the limit "
                f"of {LONGEST_REPLY:,}. Choose another embedding model."
            )
        return vector

    return _send(llm, litellm().embedding, request, read, halted)


def _send(
    llm: LLM,
    call: Callable[..., Any],
    request: Mapping[str, Any],
    read: Callable[..., Any],
    halted: threading.Event,
) -> Receipt:
    from openai import OpenAIError

    model, sent = request["model"], dialects.as_sent(request)
    # No tokeniser makes more tokens than there are bytes.
    most = len(json.dumps(sent)) + _TEMPLATE_TOKENS, request.get("max_tokens", 0)
    dearest = cost_nano_usd(llm, model, *most, Cached(0, most[0]))
    if dearest is None and llm.budget_usd is not None:
        raise InputError(
            f"The price of {model} is unknown, so a budget cannot be kept. Give it as --price "
            "IN,OUT, in dollars per million tokens (0,0 for your own server), or use --max-calls."
        )
    sent |= {"api_base": llm.api_base, "timeout": llm.timeout_s, "max_retries": 0}
    if llm.api_base and model.startswith("openai/") and not os.environ.get("OPENAI_API_KEY"):
        sent["api_key"] = "none"  # the client insists on one, though a local server may not
    outages, wait_s = 0, 0.0
    while not (wait_s and halted.wait(wait_s)):
        with llm._pace(model).turn(halted) as turn:
            if turn is None:
                break
            with llm.admit(dearest or 0) as charge:
                try:
                    response = _by_deadline(call, sent, llm.timeout_s)
                except (OpenAIError, TimeoutError) as error:
                    failure, fault = error, faults.fault_of(error)
                else:
                    turn.answered, used = True, _used(response)
                    cost = cost_nano_usd(llm, model, *used) if used else dearest
                    charge.nano_usd = cost or 0
                    prompt, completion = (used or most)[:2]
                    return Receipt(read(response), prompt, completion, cost, not used)
                if fault is Fault.MALFORMED:  # the model wrote it, so it is billed
                    turn.answered = True
                    return Receipt(read(None, "The call was malformed."), *most, dearest, True)
                # A request that was turned away is free. One that timed out, or whose answer could
                # not be read, may have been billed.
                if getattr(failure, "litellm_response_headers", None) is not None:
                    charge.nano_usd = 0
                if fault is Fault.FILTERED and "messages" in request:
                    return Receipt(read(None), 0, 0, 0, False)  # an invalid reply, like any other
            if fault is Fault.RATE:
                turn.wait_s, wait_s = _wait_s(failure, fault, turn.in_a_row + 1, model, llm), 0
            else:
                outages += 1
                wait_s = _wait_s(failure, fault, outages, model, llm)
    raise StoppedError("Another call has failed.")


def _by_deadline(call: Callable[..., Any], sent: Mapping[str, Any], seconds: float) -> Any:
    """A client's timeout is for each read, so a reply that trickles in would outlast it."""
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(call(**deepcopy(sent), drop_params=True))
        except BaseException as error:  # noqa: BLE001  # raised again in the thread that waits
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    if not wait([future], seconds).done:
        raise TimeoutError(f"No whole reply came in {seconds:g} seconds.")
    return future.result()


def _used(response: Any) -> tuple[int, int, Cached] | None:
    """The tokens that a reply reports, or None if it has no figures that could be true."""
    usage: Any = getattr(response, "usage", None)
    if not usage:
        return None
    details = getattr(usage, "prompt_tokens_details", None)
    cached = Cached(
        *(getattr(details, k, 0) or 0 for k in ("cached_tokens", "cache_creation_tokens"))
    )
    prompt, completion = usage.prompt_tokens or 0, usage.completion_tokens or 0
    is_sane = prompt > 0 and min(completion, *cached) >= 0 and sum(cached) <= prompt
    return (prompt, completion, cached) if is_sane else None


def _wait_s(error: Exception, fault: Fault, attempt: int, model: str, llm: LLM) -> float:
    """How long to wait before the next attempt. Raises if there should be none."""
    said = redact(str(error), llm)[:400]
    if fault is Fault.NO_QUOTA:
        raise StoppedError(
            f"Your quota or credit for {model} is exhausted, which no retry cures. Add to it, or "
            f"wait for it to be renewed. The answer was: {said}"
        ) from None
    if fault is Fault.OVERFLOW:
        raise StoppedError(
            f"A prompt and its reply do not fit the context of {model}. Give its server a larger "
            f"one, or fork the run with a lower max_tokens or another model. The answer was: {said}"
        ) from None
    if fault not in (Fault.RATE, Fault.OUTAGE):
        raise InputError(
            f"The request to {model} was refused ({faults.status_of(error)}). Check the model's "
            f"name, the key in your environment, and --api-base. The answer was: {said}"
        ) from None
    asked_s, usual_s = faults.asked_wait_s(error), FIRST_WAIT_S * 2 ** min(attempt - 1, 5)
    if attempt >= (_PAUSES if fault is Fault.RATE else ATTEMPTS) or asked_s > LONGEST_WAIT_S:
        raise StoppedError(f"{model} is not answering (attempt {attempt}): {said}") from None
    return float(max(asked_s, usual_s))


def redact(text: str, llm: LLM) -> str:
    """Servers quote keys back in their errors, and a run folder gets published."""
    secrets = [
        v.strip() for name, v in os.environ.items() if _SECRET.search(name.upper()) and len(v) > 7
    ]
    address = urlsplit(llm.api_base or "")
    for secret in filter(None, [*secrets, address.password, address.query]):
        text = text.replace(secret, "[hidden]")
    return text
