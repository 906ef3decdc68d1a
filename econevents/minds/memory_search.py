"""A run's long-term memories in Chroma, for a researcher to search by meaning.

The run's own table and tape are the truth. The bank is an index of them, kept in the user's cache.
"""

from __future__ import annotations

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock

from econevents.engine.errors import InputError
from econevents.engine.files import cache_folder
from econevents.minds.llm.oracle import embedded, embedding_key, key_of
from econevents.minds.llm.settings import LLM
from econevents.runs.reading import Run
from econevents.runs.tape import Tape

if TYPE_CHECKING:
    import pandas as pd

_BATCH = 5000


def search_memories(
    folder: str | Path,
    query: str,
    *,
    count: int = 10,
    agent: str | None = None,
    llm: LLM | None = None,
) -> pd.DataFrame:
    """The memories of a run, or of one agent in it, that are nearest in meaning to `query`.

    `llm` is needed only if the run's embedding model is a hosted one.
    """
    run = Run(folder)
    run.require_closed()
    memories = run.table("memories")
    if count < 1:
        raise InputError(f"Ask for 1 or more memories, not {count}.")
    if memories.empty:
        return memories.assign(similarity=0.0)
    model, tape = run.info.params["embedding_model"], Tape(run.path)

    def vector(text: str) -> Any:
        taped = tape.get(embedding_key(model, text))
        entry = taped or embedded(model, text, llm or LLM(), threading.Event())
        return np.frombuffer(entry.reply, "<f4")

    path = cache_folder() / "memories" / key_of(run.info.digest, model)
    path.mkdir(parents=True, exist_ok=True)
    # Chroma can hang when two processes open one folder.
    with FileLock(path.with_suffix(".lock")), _client(path) as client:
        options = {"configuration": {"hnsw": {"space": "ip"}}, "embedding_function": None}
        bank = client.get_or_create_collection("memories", **options)
        for start in range(bank.count(), len(memories), _BATCH):
            rows = memories[start : start + _BATCH]
            vectors = {text: vector(text) for text in rows["text"].unique()}
            bank.upsert(
                ids=[str(index) for index in rows.index],
                embeddings=[vectors[text] for text in rows["text"]],
                metadatas=[{"agent": name} for name in rows["agent"]],
            )
        where = None if agent is None else {"agent": agent}
        found = bank.query([vector(query)], n_results=count, where=where, include=["distances"])
    nearest = memories.iloc[[int(index) for index in found["ids"][0]]]
    return nearest.assign(similarity=1 - np.array(found["distances"][0])).reset_index(drop=True)


def _client(path: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import chromadb
    except ImportError:
        raise InputError('Searching memories needs the extra `llm`: pip install ".[llm]"') from None
    return chromadb.PersistentClient(path, chromadb.Settings(anonymized_telemetry=False))
