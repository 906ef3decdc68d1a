"""Trying one replication of a study, here or on a worker."""

import shutil
import tempfile
import traceback
import weakref
from functools import cached_property
from pathlib import Path

from econevents.engine.errors import InputError, ScenarioError, UnrepeatableError
from econevents.engine.files import write_file
from econevents.minds.llm.settings import LLM, StoppedError
from econevents.runs.studies import Replication, replication_path
from econevents.studies.planning import Job
from econevents.studies.replications import replicate
from econevents.studies.workers import Files, files_in


def attempt(job: Job, replication: Replication, root: Path, llm: LLM) -> None:
    """A mistake in the input would recur in every replication. Any other error fails just one.

    What only a later draw of parameters is refused for is no such mistake.
    """
    try:
        replicate(job, replication, root, llm)
    except (ScenarioError, StoppedError, UnrepeatableError, OSError):
        raise
    except Exception as error:  # listed in the study's report
        if drawn := job.plan.drawn(replication):
            error.add_note(f"Drawn: {', '.join(f'{k}={v:.6g}' for k, v in drawn.items())}.")
        if isinstance(error, InputError) and not (drawn and job.plan.draw_of(replication)):
            raise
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


class Remotely:
    """Returns a replication's files. It keeps the last seed's warm-up, for that seed's futures."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @cached_property
    def _scratch(self) -> Path:
        path = tempfile.mkdtemp(prefix="econevents-")
        weakref.finalize(self, shutil.rmtree, path, ignore_errors=True)
        return Path(path)

    def __call__(self, replication: Replication) -> Files:
        folder = replication_path(self._scratch, replication)
        for other in folder.parent.parent.glob("*"):
            if other != folder.parent:
                shutil.rmtree(other)
        try:
            attempt(self.job, replication, self._scratch, LLM(replay_only=True))
            return files_in(folder, folder.rglob("*"))
        finally:
            shutil.rmtree(folder, ignore_errors=True)
