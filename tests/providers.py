"""Replies and errors in each provider's own format, for the scripted server to send."""

import json


def openai(content=None, finish="stop", **usage):
    usage = {"prompt_tokens": 1000, "completion_tokens": 10} | usage
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content},
    }
    body = {"id": "x", "object": "chat.completion", "created": 0, "model": "m"}
    return 200, {}, body | {"choices": [choice], "usage": usage | {"total_tokens": 1010}}


def openai_error(status, code, message, **more):
    return status, {}, {"error": {"message": message, "type": code, "code": code, **more}}


def anthropic(**usage):
    content = [{"type": "tool_use", "id": "toolu_1", "name": "wait", "input": {}}]
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-haiku-4-5"}
    usage = {"input_tokens": 100, "output_tokens": 10} | usage
    return 200, {}, body | {"content": content, "stop_reason": "tool_use", "usage": usage}


def anthropic_error(status, kind, message):
    return status, {}, {"type": "error", "error": {"type": kind, "message": message}}


def gemini(finish="STOP"):
    content = {"role": "model", "parts": [{"functionCall": {"name": "wait", "args": {}}}]}
    candidate = {"finishReason": finish, "index": 0} | (
        {"content": content} if finish == "STOP" else {}
    )
    usage = {"promptTokenCount": 1000, "candidatesTokenCount": 10, "totalTokenCount": 1010}
    return 200, {}, {"candidates": [candidate], "usageMetadata": usage}


def gemini_limit(quota, delay):
    kind = "type.googleapis.com/google.rpc."
    details = [
        {"@type": kind + "QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": kind + "RetryInfo", "retryDelay": delay},
    ]
    error = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    return 429, {}, {"error": error | {"status": "RESOURCE_EXHAUSTED"}}


GROQ_BAD_CALL = openai_error(
    400,
    "tool_use_failed",
    "Failed to call a function.",
    failed_generation=json.dumps({"name": "eat", "arguments": "{"}),
)
QUOTAS = {
    "openai/gpt-5.4-mini": openai_error(
        429, "insufficient_quota", "You exceeded your current quota."
    ),
    "gemini/gemini-3.5-flash-lite": gemini_limit("GenerateRequestsPerDayPerProjectPerModel", "20s"),
    "anthropic/claude-haiku-4-5": anthropic_error(
        400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."
    ),
}
OVERFLOWS = {
    "openai/gpt-5.4-mini": openai_error(
        400, "context_length_exceeded", "This model's maximum context length is 512 tokens."
    ),
    "openai/llama": openai_error(
        400, "exceed_context_size_error", "request (1650 tokens) exceeds the available context size"
    ),
    "anthropic/claude-haiku-4-5": anthropic_error(
        400, "invalid_request_error", "prompt is too long: 1650 tokens > 512 maximum"
    ),
}


def window(most, minute_s):
    """At most so many in any minute, and no word of how long to wait. Gives a refusal's headers."""
    times = []

    def limit(now):
        if sum(then > now - minute_s for then in times) >= most:
            return {}
        times.append(now)
        return None

    return limit


def bucket(most, minute_s):
    """An allowance that refills evenly, and a header that says when there will be one more."""
    full_at = -float("inf")

    def limit(now):
        nonlocal full_at
        later = max(full_at, now) + minute_s / most
        if later > now + minute_s:
            return {"retry-after": str(later - now - minute_s)}
        full_at = later
        return None

    return limit


LIMITS = {"window": window, "bucket": bucket}
