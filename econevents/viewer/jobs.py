"""A command that the viewer runs in a process of its own."""

import subprocess
import sys
import tempfile

_LONGEST_ERROR = 1500


class Job:
    def __init__(self, words: list[str]) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  # closed with the job
        self._was_stopped = False
        self.process = subprocess.Popen(  # noqa: S603
            # -P, so that no file in the working folder is taken for a module.
            [sys.executable, "-P", "-m", "econevents.cli.tethered", *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            # Out of reach of the terminal's Ctrl-C, after which `stop` would count as a second.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        """As by Ctrl-C, so that its work can be resumed."""
        self._was_stopped |= self.is_running
        if self.process.stdin:
            self.process.stdin.close()

    def close(self) -> None:
        self.stop()
        self.process.wait()
        self._log.close()

    def error(self) -> str | None:
        """Why it ended early, unless it was asked to."""
        if not (status := self.process.poll()) or self._was_stopped:
            return None
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip()[-_LONGEST_ERROR:]
        return said.removeprefix("Error: ") if said and status > 0 else "Its process was killed."
