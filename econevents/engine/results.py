"""What comes of a payment or an action."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Result:
    """True if it went through. Otherwise `reason` names the refusal, such as `out_of_stock`."""

    reason: str | None = None
    value: Any = None

    def __bool__(self) -> bool:
        return self.reason is None


OK = Result()


def refuse(reason: str) -> Result:
    """The result of an action that cannot be done. It is logged, and is no error."""
    return Result(reason)
