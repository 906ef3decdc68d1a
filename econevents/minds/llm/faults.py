"""What a provider's error means for the run."""

import email.utils
import re
import time
from contextlib import suppress
from enum import Enum, auto

# LiteLLM sorts errors by status, which does not tell these apart.
_NO_QUOTA = re.compile(r"insufficient_quota|credit balance is too low|PerDay|per day \([RT]PD\)")
_MALFORMED = re.compile(
    "tool_use_failed|json_validate_failed|Failed to call a function|MALFORMED_FUNCTION_CALL"
)
_GEMINI_DELAY = re.compile(r'retryDelay\\?"\s*:\s*\\?"([\d.]+)s')


class Fault(Enum):
    FILTERED = auto()
    MALFORMED = auto()
    OVERFLOW = auto()
    NO_QUOTA = auto()
    RATE = auto()
    REFUSED = auto()
    OUTAGE = auto()


def fault_of(error: Exception) -> Fault:
    said, status = _said(error), status_of(error)
    kinds = {kind.__name__ for kind in type(error).__mro__}
    signs = {
        Fault.FILTERED: "ContentPolicyViolationError" in kinds,
        Fault.OVERFLOW: "ContextWindowExceededError" in kinds,
        Fault.MALFORMED: _MALFORMED.search(said),
        Fault.NO_QUOTA: _NO_QUOTA.search(said) or status == 402,
        Fault.RATE: status == 429,
        Fault.REFUSED: status < 500 and status not in (408, 409),
    }
    return next((fault for fault, sign in signs.items() if sign), Fault.OUTAGE)


def status_of(error: Exception) -> int:
    return int(getattr(error, "status_code", None) or 500)


def _said(error: BaseException | None) -> str:
    """With the provider's own body, whose codes LiteLLM's message can leave out."""
    parts: list[str] = []
    while error is not None and len(parts) < 10:
        parts.append(f"{error} {getattr(error, 'body', '')}")
        error = error.__cause__ or error.__context__
    return " ".join(parts)


def asked_wait_s(error: Exception) -> float:
    """How long the provider asks to be left alone, or 0."""
    header = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
    delay = _GEMINI_DELAY.search(_said(error))
    with suppress(ValueError):
        return max(0.0, float(delay[1] if delay else header))
    with suppress(ValueError):
        return max(0.0, email.utils.parsedate_to_datetime(header).timestamp() - time.time())
    return 0.0
