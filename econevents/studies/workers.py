"""Where many runs are done: here, in processes of this machine, or on a Dask cluster.

Workers share no disk with the caller. Each unpacks the task once and keeps it, so whatever the
task has built for one item is there for the next.
"""

import multiprocessing
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any, Generic, Self, TypeVar
from uuid import uuid4

import cloudpickle

from econevents.engine.errors import InputError
from econevents.minds.llm.settings import StoppedError

Item = TypeVar("Item")
Result = TypeVar("Result")
Files = dict[str, bytes]

_POOLS = 3
# By thread too, since a Dask worker can have several.
_unpacked: dict[tuple[str, int], Callable[[Any], Any]] = {}


def files_in(folder: Path, paths: Iterable[Path]) -> Files:
    """Those of the paths that are files, by their names within the folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()
    }


def check_count(workers: int) -> None:
    if workers < 1:
        raise InputError(f"workers={workers!r} cannot be used: it must be 1 or more.")


def _call(name: str, packed: bytes, item: Any) -> Any:
    if (key := (name, threading.get_ident())) not in _unpacked:
        _unpacked[key] = cloudpickle.loads(packed)
    return _unpacked[key](item)


def _forget(name: str) -> None:
    for key in [key for key in _unpacked if key[0] == name]:
        del _unpacked[key]


def _follow_parent() -> None:
    """A worker ends with its caller, even one that was killed and could not tell it to."""
    tempfile.tempdir = scratch = tempfile.mkdtemp(prefix="econevents-")
    Finalize(None, shutil.rmtree, (scratch, True), exitpriority=0)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


class Workers(Generic[Item, Result]):
    """Does one task for many items. Its processes, or its client, last until it is closed."""

    def __init__(self, task: Callable[[Item], Result], workers: int, scheduler: str | None) -> None:
        check_count(workers)
        self._task, self._count, self._scheduler = task, workers, scheduler
        self._name = uuid4().hex
        self._packed = cloudpickle.dumps(task) if scheduler or workers > 1 else b""
        self._pool: ProcessPoolExecutor | None = None
        self._client: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_pool()
        if self._client:
            with self._client, suppress(OSError):
                self._client.run(_forget, self._name, on_error="ignore")

    def each(self, items: Iterable[Item]) -> Iterator[tuple[Item, Result]]:
        """Each item with its result, as they are finished."""
        if self._scheduler:
            return self._on_cluster(list(items), self._scheduler)
        if self._count > 1:
            return self._in_processes(dict(enumerate(items)))
        return ((item, self._task(item)) for item in items)

    def _close_pool(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None

    def _in_processes(self, left: dict[int, Item]) -> Iterator[tuple[Item, Result]]:
        """Spawned, as on Windows. If a worker dies, a new pool takes up what is left."""
        for _ in range(_POOLS):
            context = multiprocessing.get_context("spawn")
            pool = self._pool = self._pool or ProcessPoolExecutor(
                self._count, context, _follow_parent
            )
            try:
                futures = {pool.submit(_call, self._name, self._packed, left[n]): n for n in left}
                for future in as_completed(futures):
                    result = future.result()
                    yield left.pop(futures.pop(future)), result
            except BrokenProcessPool:
                self._close_pool()
            else:
                return
        raise StoppedError(
            f"Workers have died {_POOLS} times. They may lack memory; or, if a script runs this, "
            'it needs `if __name__ == "__main__":` around that.'
        )

    def _on_cluster(self, items: list[Item], address: str) -> Iterator[tuple[Item, Result]]:
        try:
            import distributed
        except ImportError:
            raise InputError(
                'A cluster needs the extra `cluster`: pip install ".[cluster]"'
            ) from None
        try:
            client = self._client or distributed.Client(
                address, timeout="20s", set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        self._client = client
        futures = {
            client.submit(_call, self._name, self._packed, item, pure=False): item for item in items
        }
        for future in distributed.as_completed(list(futures), loop=client.loop):
            try:
                yield futures.pop(future), future.result()
            except distributed.KilledWorker as error:
                raise StoppedError(f"A run has killed several workers: {error}") from None
