"""Compiled maps and downloads, kept on disk between runs."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from econevents.engine.errors import InputError
from econevents.engine.files import cache_folder, write_file

T = TypeVar("T")


def cache_key(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


def cached(shelf: str, key: str, make: Callable[[], bytes], read: Callable[[bytes], T]) -> T:
    """What `read` makes of the entry; if it is absent, or `read` refuses it, it is made anew."""
    path = cache_folder() / shelf / key
    with suppress(OSError, InputError):
        return read(path.read_bytes())
    data = make()
    # A cache that cannot be written costs time, and is no reason to stop.
    with suppress(OSError):
        write_file(path, data)
    return read(data)
