"""Taking a folder for a new run or study, and giving it back if nothing comes of it."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from econevents.engine.errors import InputError
from econevents.engine.files import PARTIAL, sync_folder
from econevents.runs.reading import STARTING
from econevents.runs.seals import FOLDERS

_LOCK = ".lock"
_LOOKING = threading.Lock()
_OURS = {*FOLDERS, "source", "tape.sqlite", "tape.sqlite-journal", STARTING}


def require_unused(path: Path) -> None:
    """What a command left when it was killed before its first `run.json` does not count."""
    ours = {_LOCK, *(_OURS if (path / STARTING).exists() else ())}
    if path.exists() and (
        not path.is_dir()
        or any(p.name not in ours and not p.match(PARTIAL) for p in path.iterdir())
    ):
        raise InputError(
            f"{path} is in use, and nothing is ever overwritten. Choose another --out, or continue "
            f"a run in it with `econevents resume {path}`."
        )


@contextmanager
def one_writer(path: Path) -> Iterator[None]:
    lock = FileLock(path / _LOCK, timeout=0.5)  # since `has_writer` holds it for an instant
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another process is writing to {path}. Wait for it.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def has_writer(path: Path) -> bool:
    """A process's lock ends with it, however it dies. True if the lock cannot be tried."""
    if (file := path / _LOCK).is_symlink() or not file.exists():
        return False
    try:
        with _LOOKING, FileLock(file, timeout=0):  # in turn, or two would take each other for one
            return False
    except OSError:  # which a Timeout is
        return True


@contextmanager
def claimed(path: Path, *, sync: bool = True) -> Iterator[None]:
    """An empty folder to fill, `run.json` last. If that fails, the folder is left as it was."""
    require_unused(path)
    was_there = path.exists()
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create {path}: {error.strerror}.") from None
    try:
        with one_writer(path):
            require_unused(path)  # again, since another process may have been quicker
            _empty(path)
            for folder in (path, path.parent) if sync else ():
                sync_folder(folder)
            yield
            (path / STARTING).unlink()
    except BaseException:
        with suppress(InputError, OSError):
            require_unused(path)
            discard(path, keep_folder=was_there)
        raise


def discard(path: Path, *, keep_folder: bool = False) -> None:
    """Remove a run that holds nothing of use."""
    with one_writer(path):
        _empty(path)
    for name in (STARTING, _LOCK):
        (path / name).unlink(missing_ok=True)
    if not keep_folder:
        with suppress(OSError):  # such as a mount point
            path.rmdir()


def _empty(path: Path) -> None:
    # In this order, so that a kill at any point leaves a folder that one command will take.
    (path / STARTING).touch()
    (path / "run.json").unlink(missing_ok=True)
    for entry in path.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.name not in (STARTING, _LOCK):
            entry.unlink()
