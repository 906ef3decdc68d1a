"""Writing a file whole, and where things that can be made again are kept."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from platformdirs import user_cache_path

PARTIAL = ".*.partial"
"""The names of files that are still being written. Parquet readers pass over the dot."""
_PAUSE_S = 0.02
T = TypeVar("T")


def cache_folder() -> Path:
    return Path(os.environ.get("ECONEVENTS_CACHE") or user_cache_path("econevents"))


def write_file(path: Path, data: bytes, *, sync: bool = True) -> None:
    """It appears whole, or not at all. With `sync` it is on the disk when this returns."""
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL.replace("*", f"{path.name}.{uuid4().hex}"))
    try:
        partial.write_bytes(data)
        if sync:
            _sync(partial, os.O_RDWR)
        patiently(lambda: partial.replace(path))
    finally:
        partial.unlink(missing_ok=True)
    for entry in (path, *new_folders) if sync else ():
        sync_folder(entry.parent)


def remove_file(path: Path) -> None:
    patiently(lambda: path.unlink(missing_ok=True))


def patiently(action: Callable[[], T], wait_s: float = 10) -> T:
    """Try again for a while: Windows cannot replace or remove a file that another has open."""
    for _ in range(round(wait_s / _PAUSE_S)):
        try:
            return action()
        except PermissionError:
            time.sleep(_PAUSE_S)
    return action()


def sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced. Windows has no such call."""
    if os.name == "posix":
        _sync(folder, os.O_RDONLY)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
