"""Tables of what happened, and the hash chain over them."""

from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any, Protocol

import numpy as np

from econevents.engine.errors import ScenarioError
from econevents.engine.packing import packed

Columns = Mapping[str, type]


class Timed(Protocol):
    now: int


class Record:
    """A table that only grows. Cells wait in one flat list, which is the cheapest to append to."""

    def __init__(self, name: str, columns: Columns, clock: Timed, *, hashed: bool) -> None:
        self.name = name
        self.columns = {"time": int, **columns}
        self.hashed = hashed
        self.cells: list[Any] = []
        self._types = tuple(columns.values())
        self._clock = clock
        # The open pulse's rows as bytes. They outlast a drain, which must not move the digest.
        self.packed = bytearray()
        self._packed_cells = 0

    def add(self, *values: object) -> None:
        """Add a row at the present time, with a value per declared column."""
        if tuple(map(type, values)) != self._types:
            values = self._converted(values)
        self.cells.append(self._clock.now)
        self.cells += values

    def _converted(self, values: tuple[object, ...]) -> tuple[object, ...]:
        names = list(self.columns)[1:]
        if len(values) != len(names):
            raise ScenarioError(f"A row of {self.name!r} needs a value for each of {names}.")
        row = []
        for name, kind, given in zip(names, self._types, values, strict=True):
            value = given.item() if isinstance(given, np.generic) else getattr(given, "id", given)
            if kind is float and type(value) is int:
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

    def drain(self) -> dict[str, list[Any]]:
        """Hand over the waiting rows as columns, and forget them."""
        if self.hashed:
            self.unhashed()
        width = len(self.columns)
        columns = {name: self.cells[index::width] for index, name in enumerate(self.columns)}
        self.cells.clear()
        self._packed_cells = 0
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
        if name in self.records:
            raise ScenarioError(f"There is a table called {name!r} already. Rename yours.")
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

    def waiting_cells(self) -> int:
        return sum([len(record.cells) for record in self.records.values()])
