"""The three ways in which things go wrong. A refused payment is none of them: it is a result."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A name, value or file that cannot be used. The message gives the rule and the fix."""


class ScenarioError(TypeError):
    """A mistake in a scenario's code. The message names the field or the line, and the fix."""


class CheckError(RuntimeError):
    """The books do not balance, or a replay does not match its run."""


class UnrepeatableError(CheckError):
    """A branch that changes nothing differs from its parent, so no effect can be measured."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest ones."""
    names = sorted(set(known))
    if nearest := get_close_matches(name, names, n=3):
        hint = f"Did you mean {' or '.join(map(repr, nearest))}?"
    elif names:
        hint = f"Choose from: {', '.join(names[:30])}{', …' if len(names) > 30 else ''}."
    else:
        hint = "There are none."
    return InputError(f"Unknown {kind} {name!r}. {hint}")
