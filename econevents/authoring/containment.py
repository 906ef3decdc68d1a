"""Running generated code in a process of its own, within limits."""

import json
import math
import os
import select
import signal
import site
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from econevents.authoring import bubblewrap, outputs
from econevents.engine.errors import InputError

MB = 1 << 20


@dataclass(frozen=True)
class Limits:
    time_s: float = 120
    memory_mb: int = 2048
    file_mb: int = 256
    folder_mb: int = 2048
    output_mb: int = 1

    def __post_init__(self) -> None:
        if not 0 < self.time_s <= 86_400:
            raise InputError(f"--time-limit {self.time_s:g} cannot be used: give 1 to 86400.")
        if not 1024 <= self.memory_mb <= MB:
            raise InputError(
                f"--memory-mb {self.memory_mb} cannot be used: give 1024 to {MB}. Python and its "
                "libraries take several hundred."
            )


@dataclass(frozen=True)
class Ending:
    limit: str
    """The one at which the process was killed, if any."""
    output: bytes


@dataclass(frozen=True)
class Box:
    limits: Limits
    bwrap: str | None
    why_not: str = ""

    @classmethod
    def here(cls, limits: Limits) -> "Box":
        if os.name != "posix":
            raise InputError("`draft` cannot limit a process on this system. On Windows, use WSL.")
        return cls(limits, *bubblewrap.probe())

    def statement(self) -> list[str]:
        """Exactly what holds on this machine, and what does not."""
        limits = self.limits
        lines = [
            "yes: a separate process in its own folder, whose process group is killed at the end",
            "yes: an environment built from a fixed list, with none of your variables or keys",
            f"yes: limits of {limits.time_s:g} s (in the study, for each seed), {limits.file_mb} "
            f"MB a file, about {limits.folder_mb} MB in all, and {limits.output_mb} MB of output",
            f"yes: a limit of {limits.memory_mb} MB of memory for each process"
            if sys.platform == "linux"
            else "NO: memory is limited only on Linux",
            "NO: the number of its processes is not limited",
        ]
        if self.bwrap:
            return [
                *lines,
                "yes: bubblewrap, as probed just now: no network, and no other writable path",
                "yes: it can read only the system's programs and Python, not your home or the tape",
            ]
        return [
            *lines,
            f"NO: bubblewrap, as {self.why_not}",
            "NO: it can use the network, read and write all that you can, find keys in your files "
            "and other processes, and start a process that outlives it",
        ]

    def run(self, job: str, folder: Path, *, times: int = 1, hash_seed: int = 0) -> Ending:
        """Do one job of `child` in `folder`, whose parent it is not to see, and leave only data."""
        limits, time_s = self.limits, self.limits.time_s * times
        caps = [math.ceil(time_s) + 5, limits.memory_mb * MB, limits.file_mb * MB]
        line = [sys.executable, "-BP", "-m", "econevents.authoring.child", job, json.dumps(caps)]
        if self.bwrap:
            line = [*bubblewrap.command(self.bwrap, folder, folder.parent), *line]
        with subprocess.Popen(  # noqa: S603
            line,
            cwd=folder,
            env=_environment(bubblewrap.INSIDE if self.bwrap else str(folder), hash_seed),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                ending = self._watch(process, folder, time.monotonic() + time_s)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        outputs.sweep(folder)
        return ending

    def _watch(self, process: "subprocess.Popen[bytes]", folder: Path, deadline: float) -> Ending:
        output, weigh_at = b"", 0.0
        pipes = [process.stdout.fileno()] if process.stdout else []
        while (now := time.monotonic()) < deadline:
            ended = process.poll() is not None
            if select.select(pipes, [], [], 0 if ended else 0.02)[0]:
                output += (chunk := os.read(pipes[0], 1 << 16))
                pipes = pipes if chunk else []
                ended = False
            if len(output) > self.limits.output_mb * MB:
                return Ending("output", output[: self.limits.output_mb * MB])
            if ended or now > weigh_at:
                if outputs.size(folder) > self.limits.folder_mb * MB:
                    return Ending("disk space", output)
                weigh_at = time.monotonic() + 0.5
            if ended:
                return Ending("", output)
        return Ending("time", output)


def _environment(folder: str, hash_seed: int) -> dict[str, str]:
    return {
        "PATH": "/usr/bin:/bin",
        "HOME": folder,
        "TMPDIR": folder,
        "PYTHONPATH": str(bubblewrap.PACKAGE.parent),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": str(hash_seed),
        "PYTHONUTF8": "1",
        "ECONEVENTS_OFFLINE": "1",
        "MPLBACKEND": "agg",
        # Threads and allocators reserve address space, which counts against the limit on memory.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "1",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }
