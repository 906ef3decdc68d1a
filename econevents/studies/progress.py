"""What long work shows: how far it has come, and not the same notes for each run."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Show = Callable[[int, int], object]


@contextmanager
def without_notes() -> Iterator[None]:
    """Keep a build from saying what it read and assumed, which an earlier one has said."""
    notes = logging.getLogger("econevents.notes")
    level = notes.level
    notes.setLevel(logging.ERROR)
    try:
        yield
    finally:
        notes.setLevel(level)


@contextmanager
def progress_bar(title: str, own: Show | None = None) -> Iterator[Show]:
    """Something to tell how much is done, of how much: the caller's `own`, or else a bar.

    The bar gives the time left, and is drawn only in a terminal.
    """
    if own:
        yield own
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    shown = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(
        *shown,
        console=console,
        transient=True,
        speed_estimate_period=3600,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
