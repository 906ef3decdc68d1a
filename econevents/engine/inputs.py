"""Files that a run reads. They are held as bytes, so that the run folder can keep a copy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, ClassVar, Self

from econevents.engine.errors import InputError
from econevents.engine.packing import size_text


@dataclass(frozen=True)
class Input:
    """The value of a parameter that names a file. A subclass says how to read the bytes."""

    name: str
    """The file's name, without its folder."""
    data: bytes = field(repr=False)
    """Its contents."""
    most_bytes: ClassVar[int] = 2_000_000_000
    """A larger file is refused."""

    @classmethod
    def load(cls, source: Any, params: Mapping[str, Any]) -> Self:
        """Read what the user gave. `params` are the run's other parameters."""
        if not isinstance(source, str | Path):
            raise InputError(f"Expected the path of a file, not {source!r}.")
        path = Path(source).expanduser()
        try:
            if (size := path.stat().st_size) > cls.most_bytes:
                raise InputError(
                    f"{path} is {size_text(size)}, over the limit of {size_text(cls.most_bytes)}. "
                    "Keep only the part that you need."
                )
            return cls(path.name, path.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None

    @classmethod
    def _load_as(cls, key: str, source: Any, params: Mapping[str, Any]) -> Self:
        """As `load`, for the parameter `key`, which names a source that is no file."""
        return cls.load(source, params)

    @property
    def suffix(self) -> str:
        """What the copy's name ends in."""
        return Path(self.name).suffix

    @property
    def _caveat(self) -> str:
        """What every result that rests on this file must say, if anything."""
        return ""

    @cached_property
    def sha256(self) -> str:
        """The hash of its contents, as `run.json` lists it."""
        return sha256(self.data).hexdigest()


class File(Input):
    """Any file that a part reads. The run folder keeps a copy, so a replay needs no original.

    Declare one as `rainfall: ee.File | None = ee.param(None)`, and give it with
    `--set rainfall=rain.npy`. The part then reads `numpy.load(self.rainfall.open())`.
    """

    def open(self) -> BytesIO:
        """Its contents as a binary stream, which most libraries take in place of a path."""
        return BytesIO(self.data)

    def text(self, encoding: str = "utf-8-sig") -> str:
        """Its contents as text. The default is UTF-8, with or without a byte order mark."""
        try:
            return self.data.decode(encoding)
        except UnicodeError:
            wanted = encoding.removesuffix("-sig").upper()
            raise InputError(f"{self.name} is not {wanted} text. Save it as that.") from None
