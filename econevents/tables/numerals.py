"""Numbers written as text. `1,234` has two readings, and the numbers around it say which."""

import re
from collections.abc import Iterable
from functools import lru_cache

from econevents.tables.cells import Cell

Number = int | float

# Apostrophes, the typographer's minus, and the full-width point and comma.
_SPELLINGS = str.maketrans("'\u2019\u2212\uff0e\uff0c", "  -.,")
CURRENCY = re.compile(r"[$€£¥₹₨]|^(?:Rs|रु|रू)\.?")


def _pattern(mark: str, separators: str) -> re.Pattern[str]:
    thousands = r"\d{1,3}(?P<a>[S])\d{3}(?:(?P=a)\d{3})*"
    lakhs = r"\d{1,2}(?P<b>[, ])(?:\d\d(?P=b))+\d{3}" if mark == "." else "(?!)"
    whole = rf"\d*|(?!0)(?:{thousands.replace('S', separators)}|{lakhs})"
    return re.compile(rf"[+-]?(?=[{mark}]?\d)(?:{whole})(?:[{mark}]\d*)?(?:[eE][+-]?\d{{1,3}})?")


_PATTERNS = {".": _pattern(".", ", "), ",": _pattern(",", ". ")}


def ascii_digits(text: str) -> str:
    """The text with Devanagari and other digits as 0 to 9."""
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(int(digit[0])), text)


@lru_cache(maxsize=1 << 16)
def readings(text: str) -> dict[str, Number]:
    """What the text means under each decimal mark that it fits."""
    text = ascii_digits(CURRENCY.sub("", text, count=1).strip().translate(_SPELLINGS))
    found: dict[str, Number] = {}
    for mark, pattern in _PATTERNS.items():
        if len(text) < 100 and pattern.fullmatch(text):
            plain = re.sub("[, ]" if mark == "." else "[. ]", "", text).replace(",", ".")
            found[mark] = int(plain) if plain.lstrip("+-").isdigit() else float(plain)
    return found


def decimal_marks(cells: Iterable[Cell]) -> set[str]:
    """The marks that some cell cannot be read without."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    return {mark for text in texts if len(found := readings(text)) == 1 for mark in found}


def meanings(text: str, column: set[str], file: set[str], most: float) -> list[Number]:
    """What the text can still mean, given the decimal marks of its column and of its file."""
    found = readings(text)
    values = sorted(set(found.values()), key=abs)
    if len(values) < 2:
        return values
    if len(column) == 1:
        return [found[mark] for mark in column]
    if abs(values[1]) > most:
        return values[:1]
    return [found[mark] for mark in file] if len(file) == 1 else values
