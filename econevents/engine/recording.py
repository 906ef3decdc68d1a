"""Tables of what happened, and the hash chain over them."""

import re
import sys
from collections.abc import Iterator, Mapping
from decimal import Decimal
from hashlib import sha256
from typing import Any, Protocol

import numpy as np

from econevents.engine.blocks import Block
from econevents.engine.errors import ScenarioError
from econevents.engine.packing import packed

Columns = Mapping[str, type]

LARGEST = 2**63 - 1
"""What a table's column of whole numbers can hold."""
_WRITTEN_LATER = ("agents", "baseline")
# A table is a folder, on any system to which the run is copied.
_FOLDER = re.compile(r'(?!(con|prn|aux|nul|com\d|lpt\d)$)[^\s<>:"/\\|?*.\0-\x1f]+', re.IGNORECASE)
_LONGEST_NAME_BYTES = 255


def size_of(number: int) -> str:
    """A whole number as a message quotes it, however large."""
    return f"{number:,}" if abs(number) < 10**15 else f"{Decimal(number):.3g}"


class Timed(Protocol):
    now: int


class Record:
    """A table that only grows. Cells wait in one flat list, which is the cheapest to append to."""

    def __init__(self, name: str, columns: Columns, clock: Timed, *, hashed: bool) -> None:
        self.name = name
        self.columns = {"time": int, **columns}
        self.hashed = hashed
        self.cells: list[Any] = []
        self.bulk = 0
        """How many more cells its waiting blocks stand for."""
        self._types = tuple(columns.values())
        self._wholes = [index for index, kind in enumerate(self._types) if kind is int]
        self._clock = clock
        # The open pulse's rows as bytes. They outlast a drain, which must not move the digest.
        self.packed = bytearray()
        self._packed_cells = 0

    def add(self, *values: Any) -> None:
        """Add a row at the present time, with a value per declared column."""
        if tuple(map(type, values)) != self._types:
            values = self._converted(values)
        for index in self._wholes:
            if (value := values[index]) and value.bit_length() > 63 and value != -LARGEST - 1:
                raise self._too_large(list(self.columns)[index + 1], value)
        self.cells.append(self._clock.now)
        self.cells += values

    def add_block(self, block: Block) -> None:
        """Add many rows. They wait as one, which has the block in its second cell."""
        self.cells += (self._clock.now, block, *[None] * (len(self.columns) - 2))
        self.bulk += block.size * len(self.columns)

    def _too_large(self, column: str, value: int) -> ScenarioError:
        return ScenarioError(
            f"Column {column!r} of {self.name!r} cannot hold {size_of(value)}: the limit is "
            f"{size_of(LARGEST)} either way for an int, and {sys.float_info.max:.3g} for a float. "
            "Record it in a larger unit, or declare the column as float or str."
        )

    def _converted(self, values: tuple[object, ...]) -> tuple[object, ...]:
        names = list(self.columns)[1:]
        if len(values) != len(names):
            raise ScenarioError(f"A row of {self.name!r} needs a value for each of {names}.")
        row = []
        for name, kind, given in zip(names, self._types, values, strict=True):
            value = given.item() if isinstance(given, np.generic) else getattr(given, "id", given)
            if kind is float and type(value) is int:
                if abs(value) > sys.float_info.max:
                    raise self._too_large(name, value)
                value = float(value)
            if value is not None and type(value) is not kind:
                raise ScenarioError(
                    f"Column {name!r} of {self.name!r} holds {kind.__name__}, not {given!r}."
                )
            row.append(value)
        return tuple(row)

    def unhashed(self) -> bytearray:
        if count := len(self.cells) - self._packed_cells:
            # Without the list's own header, the bytes do not show where the list was cut.
            header = 1 if count < 16 else 3 if count < 2**16 else 5
            fresh = self.cells[self._packed_cells :] if self._packed_cells else self.cells
            self.packed += packed(fresh)[header:]
            self._packed_cells += count
        return self.packed

    def waiting(self) -> int:
        """How many rows wait."""
        seconds = self.cells[1 :: len(self.columns)] if self.bulk else ()
        in_blocks = sum(each.size - 1 for each in seconds if type(each) is Block)
        return len(self.cells) // len(self.columns) + in_blocks

    def drain(self) -> dict[str, list[Any]]:
        """Hand over the waiting rows as columns, and forget them."""
        if self.hashed:
            self.unhashed()
        width = len(self.columns)
        columns = {name: self.cells[index::width] for index, name in enumerate(self.columns)}
        self.cells.clear()
        self._packed_cells = self.bulk = 0
        return columns


class Recorder:
    """All of a world's tables."""

    def __init__(self, clock: Timed) -> None:
        self.records: dict[str, Record] = {}
        self.chain = ""
        self.closed_at = -1
        self._clock = clock
        self._hashed: list[Record] = []
        self._pulses = self.declare("pulses", {"digest": str}, hashed=False)

    def __iter__(self) -> Iterator[Record]:
        return iter(self.records.values())

    def declare(self, name: str, columns: Columns, *, hashed: bool = True) -> Record:
        # Windows and macOS take `Metrics` and `metrics` for one folder.
        for other in (*self.records, *_WRITTEN_LATER):
            if other.casefold() == name.casefold():
                raise ScenarioError(f"There is a table called {other!r} already. Rename yours.")
        if not _FOLDER.fullmatch(name) or len(name.encode()) > _LONGEST_NAME_BYTES:
            raise ScenarioError(
                f"A table cannot be called {name!r}, since its folder could not have that name on "
                "every system. Rename it, with letters, digits and underscores."
            )
        self.records[name] = record = Record(name, columns, self._clock, hashed=hashed)
        self._hashed = sorted((each for each in self if each.hashed), key=lambda each: each.name)
        return record

    def digest(self) -> str:
        """The hash of everything so far. Tables with no new rows leave no trace in it."""
        if self.closed_at == self._clock.now:
            return self.chain
        digest = sha256(f"{self.chain}@{self._clock.now}".encode())
        for record in self._hashed:
            if rows := record.unhashed():
                digest.update(f"{record.name}:{len(rows)}".encode())
                digest.update(rows)
        return digest.hexdigest()

    def close_pulse(self) -> None:
        self.chain, self.closed_at = self.digest(), self._clock.now
        self._pulses.cells += (self._clock.now, self.chain)
        for record in self._hashed:
            record.packed.clear()
