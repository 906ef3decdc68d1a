"""Where replications run: here, in processes of this machine, or on a Dask cluster.

Workers share no disk with the study. Each gets the whole job, and sends its files back.
"""

import multiprocessing
import os
import shutil
import tempfile
import threading
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

import cloudpickle

from econevents.engine.errors import InputError, ScenarioError
from econevents.engine.files import write_file
from econevents.minds.llm.settings import LLM, StoppedError
from econevents.runs.studies import Replication, replication_path
from econevents.studies.planning import Job
from econevents.studies.replications import replicate

_POOLS = 3

Files = dict[str, bytes]


def attempt(job: Job, replication: Replication, root: Path, llm: LLM) -> None:
    """A mistake in the input would recur in every replication. Any other error fails just one."""
    try:
        replicate(job, replication, root, llm)
    except (InputError, ScenarioError, StoppedError, OSError):
        raise
    except Exception as error:  # noqa: BLE001  # listed in the study's report
        # Without the files' folders, since a study is published with no path of its machine.
        where = [
            f'  File "{Path(frame.filename).name}", line {frame.lineno}, in {frame.name}\n'
            f"    {frame.line}"
            for frame in traceback.extract_tb(error.__traceback__)
        ]
        notes = " ".join(getattr(error, "__notes__", ()))
        cause = " ".join(f"{type(error).__name__}: {error} {notes}".split())
        text = "\n".join(["Traceback (most recent call last):", *where, cause])
        write_file(replication_path(root, replication) / "failure.txt", text.encode())


def _remotely(job: bytes, replication: Replication) -> Files:
    with tempfile.TemporaryDirectory(prefix="econevents-") as root:
        attempt(cloudpickle.loads(job), replication, Path(root), LLM(replay_only=True))
        folder = replication_path(Path(root), replication)
        files = [path for path in folder.rglob("*") if path.is_file()]
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _follow_parent() -> None:
    """A worker ends with its study, even one that was killed and could not tell it to."""
    tempfile.tempdir = scratch = tempfile.mkdtemp(prefix="econevents-")
    Finalize(None, shutil.rmtree, (scratch, True), exitpriority=0)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def in_processes(
    job: Job, todo: Sequence[Replication], workers: int
) -> Iterator[tuple[Replication, Files]]:
    """Spawned, as on Windows. If a worker dies, a new pool takes up what is left."""
    packed, left = cloudpickle.dumps(job), list(todo)
    for _ in range(_POOLS):
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
        try:
            futures = {pool.submit(_remotely, packed, each): each for each in left}
            for future in as_completed(futures):
                files = future.result()
                left.remove(done := futures.pop(future))
                yield done, files
        except BrokenProcessPool:
            continue
        finally:
            pool.shutdown(cancel_futures=True)
        return
    raise StoppedError(
        f"Workers have died {_POOLS} times. They may lack memory; or, if a script runs this study, "
        'it needs `if __name__ == "__main__":` around that.'
    )


def on_cluster(
    job: Job, todo: Sequence[Replication], address: str
) -> Iterator[tuple[Replication, Files]]:
    try:
        import distributed
    except ImportError:
        raise InputError('A cluster needs the extra `cluster`: pip install ".[cluster]"') from None
    packed = cloudpickle.dumps(job)
    try:
        client: Any = distributed.Client(address, timeout="20s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        futures = {client.submit(_remotely, packed, each, pure=False): each for each in todo}
        for future in distributed.as_completed(list(futures), loop=client.loop):
            try:
                yield futures.pop(future), future.result()
            except distributed.KilledWorker as error:
                raise StoppedError(f"A replication has killed several workers: {error}") from None
