"""Plain values as MessagePack, and zlib data, which can grow a thousandfold, within a limit."""

import zlib
from typing import Any

from msgspec import msgpack

from econevents.engine.blocks import Block
from econevents.engine.errors import InputError

_PIECE_BYTES = 2**25


def _plain(value: object) -> object:
    if type(value) is Block:
        return value.fingerprint()
    for kind in (str, float, int):  # such as NumPy's own text and floats
        if isinstance(value, kind):
            return kind(value)
    raise TypeError(f"Cannot store {value!r}.")


packed = msgpack.Encoder(enc_hook=_plain).encode


def unpacked(data: bytes) -> Any:
    """Raises ValueError if the data is damaged."""
    try:
        return msgpack.decode(data)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def size_text(size: int) -> str:
    return f"{size / 1e6:,g} MB"


def inflated(data: bytes, most: int, what: str, fix: str) -> bytes:
    """The data unpacked. Whatever exceeds one piece is measured first, a piece at a time."""
    stream = zlib.decompressobj()
    first = stream.decompress(data, min(_PIECE_BYTES, most + 1))
    size = len(first)
    if stream.eof and size <= most:
        return first
    while size <= most and (piece := stream.decompress(stream.unconsumed_tail, _PIECE_BYTES)):
        size += len(piece)
    if size > most:
        raise InputError(f"{what} unpacks to more than the limit of {size_text(most)}. {fix}")
    return zlib.decompress(data)
