"""How a viewer follows a run under way. A run that no one watches writes nothing more for it."""

import time
from contextlib import suppress
from pathlib import Path

from econevents.engine.errors import InputError
from econevents.engine.files import remove_file, write_file
from econevents.runs.claiming import has_writer
from econevents.runs.reading import Run

_WATCHED_FOR_S = 5


def watch(folder: Path) -> None:
    """Ask the run's writer to write its rows as it goes, for the next few seconds."""
    with suppress(OSError):  # a folder that is only to be read
        if not (mark := folder / ".watched").is_symlink():
            mark.touch()


def is_watched(folder: Path) -> bool:
    try:
        return time.time() - (folder / ".watched").stat().st_mtime < _WATCHED_FOR_S
    except OSError:
        return False


def note_progress(folder: Path, second: int) -> None:
    write_file(folder / ".reached", str(second).encode())


def forget_watchers(folder: Path) -> None:
    for name in (".watched", ".reached"):
        remove_file(folder / name)


def was_killed(run: Run) -> bool:
    """Whether its folder says that it is running, though no process writes to it."""
    if run.info.status != "running" or has_writer(run.path):
        return False
    with suppress(InputError, OSError):
        return Run(run.path).info.status == "running"  # or else it has ended only just now
    return False


def reached(run: Run) -> int:
    """The second up to which a run's tables can be read."""
    path = run.path / ".reached"
    with suppress(OSError, ValueError):
        if run.info.status == "running" and not path.is_symlink():
            return max(run.info.time, int(path.read_bytes()[:20]))
    return run.info.time
