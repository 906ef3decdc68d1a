"""Other words for the same mechanics, to find out whether a model recalls what it should reason."""

import re
from collections.abc import Mapping
from typing import Any


def reworded(value: Any, glossary: Mapping[str, str]) -> Any:
    """Text, or data that holds some, with the glossary's phrases replaced where they are whole.

    Ids stay, and so do keys other than proper names, since the model has to answer with them.
    """
    if isinstance(value, dict):
        return {
            reworded(key, glossary) if key[:1].isupper() else key: reworded(each, glossary)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [reworded(each, glossary) for each in value]
    if not (glossary and isinstance(value, str)):
        return value
    phrases = "|".join(map(re.escape, sorted(glossary, key=len, reverse=True)))
    return re.sub(rf"(?<![\w-])(?:{phrases})(?![\w-])", lambda found: glossary[found[0]], value)
