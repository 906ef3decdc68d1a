"""Many rows of a table at once, kept as columns so that no row ever becomes Python objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econevents.engine.luck import key_of


class Numbered(NamedTuple):
    """The texts `givers-1:0.wallet`, `givers-1:1.wallet` and so on."""

    name: str
    size: int
    ending: str = ""

    def text(self, place: int) -> str:
        return f"{self.name}:{place}{self.ending}"

    def __str__(self) -> str:
        return f"{self.name}{self.ending}"


@dataclass(frozen=True, eq=False)
class Coded:
    """A column of text, as places in a list of texts.

    A source is a text, or something with an `id`, which may be `Numbered`. Ids are read late, since
    an account can be renamed in the second in which it opens.
    """

    sources: Sequence[Any]
    codes: NDArray[np.int64]

    def texts(self) -> tuple[str | Numbered, ...]:
        return tuple(getattr(source, "id", source) for source in self.sources)


class Block:
    """Each value is an array, `Coded`, `Numbered`, or one plain value for all rows."""

    # No dataclass, which the packer would take apart without asking for its fingerprint.
    def __init__(self, size: int, values: tuple[Any, ...]) -> None:
        self.size, self.values = size, values

    def fingerprint(self) -> bytes:
        """What stands for its rows in the digest."""
        digest = sha256(b"%d" % self.size)
        for value in self.values:
            numbers = _keys(value.texts())[value.codes] if type(value) is Coded else value
            if isinstance(numbers, np.ndarray):
                digest.update(np.ascontiguousarray(numbers, "<i8").data)
            else:
                digest.update(repr(value).encode())
        return digest.digest()

    def __eq__(self, other: object) -> bool:
        return type(other) is Block and self.fingerprint() == other.fingerprint()

    def __hash__(self) -> int:
        return self.size

    def __repr__(self) -> str:
        return f"<a batch of {self.size:,} rows, {self.fingerprint().hex()[:8]}>"


@lru_cache(maxsize=4)
def _keys(texts: tuple[str | Numbered, ...]) -> NDArray[np.int64]:
    """A number for each text, so that the digest depends on who pays, and not on who might have."""
    runs = [
        np.arange(1 if isinstance(text, str) else text.size, dtype=np.uint64)
        + np.uint64(key_of(str(text)))
        for text in texts
    ]
    return np.concatenate(runs).view(np.int64)
