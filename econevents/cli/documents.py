"""A TOML or JSON file as plain values, within limits."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from econevents.causal.interventions import MOST_DIGITS, MOST_LEVELS, TOO_DEEP
from econevents.engine.errors import InputError
from econevents.engine.parameters import key_path

MOST_CHARACTERS = 5_000_000
# tomllib takes quadratic time over a dotted key, so a long one is refused before it is parsed.
_LONG_KEY = re.compile(
    r"""(?:^|[{,])[ \t\[]{0,80}+(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+)"""
    f"{{{2 * MOST_LEVELS}}}",
    re.MULTILINE,
)
_TEXT = re.compile(r"""'[^']*'|"[^"]*"|#.*""")
_BARE_DATE = re.compile(r"[=:\[,]\s*(\d{1,4}([./-])\d{1,2}\2\d{1,4})(?![\d.])")


class _Object(dict[str, Any]):
    """A JSON object that knows its repeated keys, of which `json` keeps the last in silence."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = [key for key, count in Counter(k for k, _ in pairs).items() if count > 1]


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put the file or the key at fault before an InputError's message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def read_document(path: Path) -> dict[str, Any]:
    text = _text(path)
    if not is_json(path) and _LONG_KEY.search(text):
        raise InputError(f"{path}: A key {TOO_DEEP}")
    try:
        values = (
            json.loads(text, object_pairs_hook=_Object) if is_json(path) else tomllib.loads(text)
        )
    except RecursionError:
        raise InputError(f"{path}: A value {TOO_DEEP}") from None
    except ValueError as error:
        form = "JSON" if is_json(path) else "TOML"
        raise InputError(
            f"Cannot read {path} as {form}: {error}. {_fix(path, text, error)}"
        ) from None
    if not isinstance(values, dict):
        raise InputError(f'{path} must map parameters to values, as in {{"residents": 200}}.')
    with naming(path):
        return dict(_plain(values, "", 0))


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"{path} is over the limit of {MOST_CHARACTERS:,} characters. Save a long table as "
            'CSV, and name it, as in households = "survey.csv".'
        )
    return text


def _fix(path: Path, text: str, error: ValueError) -> str:
    if not text.strip():
        return "The file is empty."
    if not is_json(path) and text.lstrip().startswith("{"):
        return "If it is JSON, give it a name that ends in .json."
    lines, found = text.split("\n"), re.search(r"line (\d+)", str(error))
    line = lines[int(found[1]) - 1].strip() if found and int(found[1]) <= len(lines) else ""
    where = f"Correct the line {line!r}." if 0 < len(line) <= 200 else "Correct it there."
    if bare := _BARE_DATE.search(_TEXT.sub("", line)):
        return (
            f'{where} If {bare[1]} is a date, write it as year-month-day, in quotes: "2020-03-24".'
        )
    hint = " JSON has no comments, and no comma after a last entry." if is_json(path) else ""
    return f'{where} Text, such as a time, goes in straight quotes: "2d".{hint}'


def _plain(value: Any, key: str, level: int) -> Any:
    if isinstance(value, dict | list) and level >= MOST_LEVELS:
        raise InputError(f"{key} {TOO_DEEP}")
    if isinstance(value, dict):
        for name in getattr(value, "repeated", ()):
            raise InputError(f"{key_path(key, name)} is given twice. Delete one.")
        return {
            _plain(name, key_path(key, name), level): _plain(entry, key_path(key, name), level + 1)
            for name, entry in value.items()
        }
    if isinstance(value, list):
        return [_plain(entry, key_path(key, n), level + 1) for n, entry in enumerate(value)]
    if isinstance(value, int) and abs(value) >= 10**MOST_DIGITS:
        raise InputError(f"{key} has over {MOST_DIGITS} digits. If it is text, put it in quotes.")
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise InputError(f"{key} holds half of a \\u pair, which is no character. Retype it.")
    return value
