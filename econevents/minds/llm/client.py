"""One request through LiteLLM: its price, its retries, and its errors with no key in them."""

import email.utils
import json
import os
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from econevents.engine.errors import InputError
from econevents.minds.llm.settings import LLM, StoppedError
from econevents.runs.tape import NANO

ATTEMPTS = 6
FIRST_WAIT_S = 1.0
LONGEST_WAIT_S = 120.0
LONGEST_REPLY = 100_000
# Chat templates add tokens that are not in the request.
_TEMPLATE_TOKENS = 500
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


@dataclass(frozen=True)
class Receipt:
    reply: Any
    prompt_tokens: int
    completion_tokens: int
    cost_nano_usd: int | None
    estimated: bool


def cost_nano_usd(llm: LLM, model: str, prompt_tokens: int, completion_tokens: int) -> int | None:
    """None if the price is unknown, which is never taken to mean free."""
    listed = litellm().model_cost
    known = listed.get(model) or listed.get(model.partition("/")[2]) or {}
    # The list comes first, so that a price given for one's own server never covers a hosted model.
    if not known.get("input_cost_per_token"):
        given = llm.price
        return (
            round((prompt_tokens * given[0] + completion_tokens * given[1]) * 1000)
            if given
            else None
        )
    prompt, completion = known["input_cost_per_token"], known.get("output_cost_per_token", 0)
    return round(float(prompt_tokens * prompt + completion_tokens * completion) * NANO)


def chat(llm: LLM, request: Mapping[str, Any], halted: threading.Event) -> Receipt:
    def read(response: Any) -> str:
        message = response.choices[0].message if response and response.choices else None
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
        return redact(json.dumps({"text": text, "calls": calls[:10]}), llm)

    return _send(llm, litellm().completion, request, read, halted)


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
    read: Callable[[Any], Any],
    halted: threading.Event,
) -> Receipt:
    from openai import OpenAIError

    model = request["model"]
    # No tokeniser makes more tokens than there are bytes.
    most = len(json.dumps(request)) + _TEMPLATE_TOKENS, request.get("max_tokens", 0)
    dearest = cost_nano_usd(llm, model, *most)
    if dearest is None and llm.budget_usd is not None:
        raise InputError(
            f"The price of {model} is unknown, so a budget cannot be kept. Give it as --price "
            "IN,OUT, in dollars per million tokens (0,0 for your own server), or use --max-calls."
        )
    options = {"api_base": llm.api_base, "timeout": llm.timeout_s, "max_retries": 0}
    if llm.api_base and model.startswith("openai/") and not os.environ.get("OPENAI_API_KEY"):
        options["api_key"] = "none"  # the client insists on one, though a local server may not
    for attempt in range(1, ATTEMPTS + 1):
        with llm.admit(dearest or 0) as charge:
            try:
                response = call(**json.loads(json.dumps(request)), **options, drop_params=True)
            except OpenAIError as error:
                failure = error
                # A request that was turned away is free. One that timed out, or whose answer could
                # not be read, may have been billed.
                if getattr(error, "litellm_response_headers", None) is not None:
                    charge.nano_usd = 0
                declined = (
                    litellm().ContentPolicyViolationError,
                    litellm().ContextWindowExceededError,
                )
                if isinstance(error, declined) and "messages" in request:
                    return Receipt(read(None), 0, 0, 0, False)  # an invalid reply, like any other
            else:
                usage: Any = getattr(response, "usage", None)
                counted = usage and usage.prompt_tokens
                tokens = (counted, usage.completion_tokens or 0) if counted else most
                cost = cost_nano_usd(llm, model, *tokens)
                charge.nano_usd = cost or 0
                return Receipt(read(response), tokens[0], tokens[1], cost, not counted)
        if halted.wait(_wait_s(failure, attempt, model, llm)):
            break
    raise StoppedError("Another call has failed.")


def _wait_s(error: Exception, attempt: int, model: str, llm: LLM) -> float:
    """How long to wait before the next attempt. Raises if there should be none."""
    status = getattr(error, "status_code", None) or 500
    said = redact(str(error), llm)[:400]
    if status < 500 and status not in (408, 409, 429):
        raise InputError(
            f"The request to {model} was refused ({status}). Check the model's name, the key in "
            f"your environment, and --api-base. The answer was: {said}"
        ) from None
    wait_s = max(FIRST_WAIT_S * 2 ** (attempt - 1), _retry_after_s(error))
    if attempt == ATTEMPTS or wait_s > LONGEST_WAIT_S:
        raise StoppedError(f"{model} is not answering (attempt {attempt}): {said}") from None
    return float(wait_s)


def _retry_after_s(error: Exception) -> float:
    header = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "0")
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError):
        return email.utils.parsedate_to_datetime(header).timestamp() - time.time()
    return 0.0


def redact(text: str, llm: LLM) -> str:
    """Servers quote keys back in their errors, and a run folder gets published."""
    secrets = [
        v.strip() for name, v in os.environ.items() if _SECRET.search(name.upper()) and len(v) > 7
    ]
    address = urlsplit(llm.api_base or "")
    for secret in filter(None, [*secrets, address.password, address.query]):
        text = text.replace(secret, "[hidden]")
    return text
