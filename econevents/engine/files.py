"""Writing a file whole, and where things that can be made again are kept."""

import os
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("ECONEVENTS_CACHE") or user_cache_path("econevents"))


def write_file(path: Path, data: bytes) -> None:
    """It appears whole, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Parquet readers pass over names that begin with a dot.
    partial = path.with_name(f".{path.name}.{uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
