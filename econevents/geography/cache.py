"""Compiled maps and downloads, kept on disk between runs."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar
from uuid import uuid4

from econevents.engine.cache import cache_folder
from econevents.engine.errors import InputError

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
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{uuid4().hex}.part")
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return read(data)
