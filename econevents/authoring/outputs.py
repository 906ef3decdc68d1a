"""What a contained process leaves in its folder is data, and a link in it is never followed."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_BLOCK = 4096


def _entries(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """A folder comes before what it holds. The process may still be changing them."""
    waiting = [folder]
    while waiting:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            for path in list(waiting.pop().iterdir()):
                with suppress(FileNotFoundError):
                    yield path, (status := path.lstat())
                    if stat.S_ISDIR(status.st_mode):
                        waiting.append(path)


def size(folder: Path) -> int:
    return sum(max(status.st_size, _BLOCK) for _, status in _entries(folder))


def sweep(folder: Path) -> None:
    """Leave only folders and plain files, which we can read and nobody can execute."""
    folder.chmod(0o755)
    for path, status in _entries(folder):
        if stat.S_ISDIR(status.st_mode):
            path.chmod(0o755)
        elif stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
            path.chmod(0o644)
        else:
            path.unlink()


def read(path: Path, most: int) -> bytes:
    """A file in a swept folder; or nothing, if it is missing or too long."""
    plain = not path.is_symlink() and path.is_file() and path.stat().st_size <= most
    return path.read_bytes() if plain else b""


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        sweep(path)
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
