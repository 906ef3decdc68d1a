"""The tape: every reply and embedding that a run has received, stored as it arrives."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from econevents.engine.errors import InputError
from econevents.engine.packing import packed

NANO = 10**9
STAND_IN = "stand-in"
"""The `model` of a decision that no model made, and which is therefore on no tape."""
_SCHEMA = """CREATE TABLE IF NOT EXISTS calls (
    key TEXT PRIMARY KEY, kind TEXT, model TEXT, agent TEXT, time INTEGER, request TEXT, reply BLOB,
    prompt_tokens INTEGER, completion_tokens INTEGER, cost_nano_usd INTEGER, estimated INTEGER,
    inherited INTEGER)"""


@dataclass(frozen=True)
class Entry:
    key: str
    kind: str
    """`chat`, `embedding`, or `local` for an embedding made on this machine, which is no call."""
    model: str
    agent: str | None
    time: int | None
    request: str
    reply: Any
    """JSON for a chat, and little-endian 32-bit floats for an embedding."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_nano_usd: int | None = 0
    """In billionths of a dollar, so that sums are exact. None if the price is unknown."""
    estimated: bool = False
    """The server gave no usage, so the tokens are an upper bound."""
    inherited: bool = False


class Usage(BaseModel):
    """What a run has bought itself, and how many calls it has inherited."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = 0.0
    inherited_calls: int = 0
    dropped: list[str] = []
    """The settings, such as `temperature`, that some of its calls were sent without."""


class Tape:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "tape.sqlite"

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        # A connection each time: threads share none, and no file stays open behind a run.
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")  # a reply is never bought twice
                database.execute(_SCHEMA)
                yield database
        except sqlite3.OperationalError as error:
            raise OSError(f"Cannot use the tape {self.path}: {error}.") from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"The tape {self.path} is damaged: {error}.") from None

    def _select(self, query: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._opened() as database:
            return database.execute(query, values).fetchall()

    def get(self, key: str) -> Entry | None:
        rows = self._select("SELECT * FROM calls WHERE key = ?", key)
        return Entry(*rows[0]) if rows else None

    def put(self, entry: Entry) -> None:
        with self._opened() as database:
            database.execute("INSERT INTO calls VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", astuple(entry))

    def inherit(self, parent: "Tape") -> None:
        if parent.path.exists():
            with self._opened() as database:
                database.execute("ATTACH ? AS parent", (str(parent.path),))
                database.execute(
                    "INSERT OR IGNORE INTO calls SELECT key, kind, model, agent, time, request, "
                    "reply, prompt_tokens, completion_tokens, cost_nano_usd, estimated, 1 "
                    "FROM parent.calls"
                )

    def seal(self, earlier: tuple[int, str] = (0, ""), most: int = -1) -> tuple[int, str]:
        """A count of entries and their checksum: an `earlier` one, carried over `most` more."""
        count, chain = earlier
        if self.path.exists():
            with self._opened() as database:
                query = "SELECT * FROM calls ORDER BY rowid LIMIT ? OFFSET ?"
                for row in database.execute(query, (most, count)):
                    count, chain = count + 1, sha256(chain.encode() + packed(row)).hexdigest()
        return count, chain

    def tokens(self) -> dict[str, tuple[int, int]]:
        query = "SELECT key, prompt_tokens, completion_tokens FROM calls WHERE kind = 'chat'"
        return {key: (prompt, completion) for key, prompt, completion in self._select(query)}

    def usage(self) -> Usage:
        rows = self._select(
            "SELECT inherited, count(*), sum(prompt_tokens), sum(completion_tokens), "
            "CASE WHEN count(cost_nano_usd) = count(*) THEN sum(cost_nano_usd) END "
            "FROM calls WHERE kind != 'local' GROUP BY inherited"
        )
        dropped = self._select(
            "SELECT DISTINCT value FROM calls, json_each(reply, '$.dropped') WHERE kind = 'chat' "
            "AND reply LIKE '%\"dropped\": [%' AND json_valid(reply) ORDER BY value"
        )
        usage = Usage(dropped=[name for (name,) in dropped])
        for inherited, calls, prompt, completion, cost in rows:
            if inherited:
                usage.inherited_calls = calls
            else:
                usage.calls = calls
                usage.prompt_tokens, usage.completion_tokens = prompt, completion
                usage.cost_usd = None if cost is None else cost / NANO
        return usage
