"""Forks asked for in the browser. Each is the `fork` command, in a process of its own."""

import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from datetime import date
from itertools import count
from typing import IO, Annotated, Any

from pydantic import BaseModel, Field

from econevents.causal.interventions import literal
from econevents.engine.errors import InputError, unknown
from econevents.engine.times import moment, time_text
from econevents.runs.reading import Control
from econevents.runs.tape import Tape
from econevents.viewer.folders import Root

_MOST_AT_ONCE = 4
Text = Annotated[str, Field(max_length=5000, pattern=r"^[^\x00]*$")]


class Change(BaseModel):
    name: str
    values: dict[str, Text] = {}
    until: Text | None = None


class Request(BaseModel):
    run: str
    at: Annotated[int, Field(ge=0)]
    until: int | str | None = None
    future: Annotated[int, Field(ge=0)] = 0
    changes: Annotated[list[Change], Field(max_length=50)] = []


@dataclass(frozen=True)
class Allowance:
    """What all forks together may spend. With neither cap, they use the tape alone."""

    budget_usd: float | None = None
    max_calls: int | None = None
    options: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.budget_usd is not None or self.max_calls is not None


@dataclass
class Job:
    process: subprocess.Popen[bytes]
    log: IO[bytes]


class Forks:
    def __init__(self, root: Root, allowance: Allowance) -> None:
        self.root, self.allowance = root, allowance
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(self, asked: Request) -> str:
        run = self.root.run(asked.run)
        if asked.at > run.info.time:
            raise InputError(f"The run can be forked up to {time_text(run.info.time)}.")
        controls = {control.name: control for control in run.info.controls}
        first_day = run.info.start_date
        words = [f"--at={time_text(asked.at)}", f"--future={asked.future}"]
        words += [
            f"--do={_spelled(change, controls, asked.at, first_day)}" for change in asked.changes
        ]
        words += [f"--until={time_text(moment(asked.until, first_day))}"] if asked.until else []
        with self._lock:
            busy = sum(job.process.poll() is None for job in self._jobs.values())
            # With a budget, one at a time, so that each knows what the others have spent.
            if busy >= (1 if self.allowance else _MOST_AT_ONCE):
                raise InputError("Other forks are still running. Wait for one, or stop it.")
            names = (f"forks/fork-{number}" for number in count(1))
            name = next(
                n for n in names if n not in self._jobs and not self.root.inside(n).exists()
            )
            words += [f"--out={self.root.inside(name)}", *self._llm_options()]
            # -P, so that no file in the working folder is taken for a module.
            command = [sys.executable, "-P", "-m", "econevents", "fork", str(run.path), *words]
            log = tempfile.TemporaryFile()  # noqa: SIM115  # closed with the job
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)  # noqa: S603
            self._jobs[name] = Job(process, log)
        return name

    def _llm_options(self) -> list[str]:
        usages = [Tape(self.root.inside(name)).usage() for name in self._jobs]
        left: dict[str, float] = {}
        if (dollars := self.allowance.budget_usd) is not None:
            left["budget-usd"] = dollars - sum(each.cost_usd or 0 for each in usages)
        if (calls := self.allowance.max_calls) is not None:
            left["max-calls"] = calls - sum(each.calls for each in usages)
        if not left or min(left.values()) <= 0:
            return ["--replay-only"]
        return [*self.allowance.options, *(f"--{name}={value}" for name, value in left.items())]

    def stop(self, name: str) -> None:
        """As by Ctrl-C, so that the run can be resumed."""
        if (job := self._jobs.get(name)) and job.process.poll() is None:
            job.process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)

    def close(self) -> None:
        for name, job in self._jobs.items():
            self.stop(name)
            job.process.wait()
            job.log.close()

    def states(self) -> list[dict[str, Any]]:
        states = []
        with self._lock:
            for name, job in self._jobs.items():
                status, error = job.process.poll(), None
                if status:
                    job.log.seek(0)
                    error = job.log.read().decode(errors="replace").strip()[-1500:] or "It stopped."
                states.append({"run": name, "running": status is None, "error": error})
        return states


def _spelled(change: Change, controls: dict[str, Control], at: int, first_day: date | None) -> str:
    """A filled-in form as the text of `--do`. What was typed as text is quoted, and stays text."""
    if (control := controls.get(change.name)) is None:
        raise unknown("intervention", change.name, controls)
    types, values = {field.name: field.type for field in control.fields}, {}
    for name, typed in change.values.items():
        if name not in types:
            raise unknown(f"argument of {control.name},", name, types)
        values[name] = repr(typed if types[name] == "text" else literal(typed))
    period = f"@{at}s..{moment(change.until, first_day)}s" if change.until else f"@{at}s"
    if control.is_call:
        return f"{control.name}({', '.join(f'{k}={v}' for k, v in values.items())}){period}"
    return f"{control.name}={values.get('value', 'None')}{period}"
