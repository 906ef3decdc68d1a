"""Forks and other runs asked for in the browser, within one allowance for models."""

import threading
from dataclasses import dataclass
from datetime import date
from itertools import count
from typing import Annotated, Any

from pydantic import BaseModel, Field

from econevents.causal.interventions import literal
from econevents.engine.errors import InputError, unknown
from econevents.engine.times import moment, moment_text
from econevents.runs.reading import Control
from econevents.runs.studies import is_study
from econevents.runs.tape import Tape
from econevents.viewer.folders import Root, Served
from econevents.viewer.jobs import Job

_MOST_AT_ONCE = 4
Text = Annotated[str, Field(max_length=5000, pattern=r"^[^\x00]*$")]


class Change(BaseModel):
    name: str
    values: dict[str, Text] = {}
    until: Text | None = None


class Target(BaseModel):
    run: str
    until: int | str | None = None


class Request(Target):
    at: Annotated[int, Field(ge=0)]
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


class Forks:
    """Each job is known by the folder that it writes."""

    def __init__(self, root: Root, allowance: Allowance) -> None:
        self.root, self.allowance = root, allowance
        self._jobs: dict[str, Job] = {}
        self._bought_before: dict[str, tuple[float, int]] = {}
        self._lock = threading.RLock()

    def start(self, asked: Request) -> str:
        run = self.root.run(asked.run)
        first_day = run.info.start_date
        at = moment_text(asked.at, first_day)
        if asked.at > run.time:
            raise InputError(f"The run can be forked up to {moment_text(run.time, first_day)}.")
        controls = {control.name: control for control in run.info.controls}
        words = ["fork", str(run.path), f"--at={at}", f"--future={asked.future}"]
        words += [
            f"--do={_spelled(change, controls, asked.at, first_day)}" for change in asked.changes
        ]
        words += [f"--until={_end(asked.until, asked.at, first_day)}"] if asked.until else []
        with self._lock:
            names = (f"forks/fork-{number}" for number in count(1))
            name = next(
                n for n in names if n not in self._jobs and not self.root.inside(n).exists()
            )
            return self.launch(name, [*words, f"--out={self.root.inside(name)}"])

    def resume(self, asked: Target) -> str:
        run = self.root.run(asked.run)
        if why := why_not_resumed(run):
            raise InputError(why)
        words, first_day = ["resume", str(run.path)], run.info.start_date
        if asked.until:
            words.append(f"--until={moment_text(moment(asked.until, first_day), first_day)}")
        return self.launch(self.root.id_of(run.path), words)

    def launch(self, name: str, words: list[str]) -> str:
        """Start a command that writes the folder `name`, with what is left of the allowance."""
        with self._lock:
            if self.is_running(name):
                raise InputError(f"{name} is running already.")
            busy = sum(job.is_running for job in self._jobs.values())
            # With a budget, one at a time, so that each knows what the others have spent.
            if busy >= (1 if self.allowance else _MOST_AT_ONCE):
                raise InputError("Other forks are still running. Wait for one, or stop it.")
            self._bought_before.setdefault(name, self._bought(name))
            earlier, self._jobs[name] = self._jobs.get(name), Job([*words, *self._llm_options()])
            if earlier:
                earlier.close()
        return name

    def is_running(self, name: str) -> bool:
        return name in self._jobs and self._jobs[name].is_running

    def _bought(self, name: str) -> tuple[float, int]:
        """The dollars and calls on a run's tape, or on all of a study's."""
        path = self.root.inside(name)
        files = path.rglob("tape.sqlite") if is_study(path) else [path / "tape.sqlite"]
        usages = [Tape(self.root.inside(file).parent).usage() for file in files]
        return sum(each.cost_usd or 0 for each in usages), sum(each.calls for each in usages)

    def _llm_options(self) -> list[str]:
        spans = [(self._bought_before[name], self._bought(name)) for name in self._jobs]
        left: dict[str, float] = {}
        if (dollars := self.allowance.budget_usd) is not None:
            left["budget-usd"] = dollars - sum(max(0, now[0] - then[0]) for then, now in spans)
        if (calls := self.allowance.max_calls) is not None:
            left["max-calls"] = calls - sum(max(0, now[1] - then[1]) for then, now in spans)
        if not left or min(left.values()) <= 0:
            return ["--replay-only"]
        return [*self.allowance.options, *(f"--{name}={value}" for name, value in left.items())]

    def stop(self, name: str) -> None:
        if job := self._jobs.get(name):
            job.stop()

    def close(self) -> None:
        for job in self._jobs.values():
            job.stop()
        for job in self._jobs.values():
            job.close()

    def states(self) -> list[dict[str, Any]]:
        with self._lock:
            return [
                {"run": name, "running": job.is_running, "error": job.error()}
                for name, job in self._jobs.items()
            ]


def why_not_resumed(run: Served) -> str | None:
    if any(each.name == "runs" and is_study(each.parent) for each in run.path.parents):
        return "It belongs to a study, whose results would no longer match it."
    return why_not_opened(run)


def why_not_opened(run: Served) -> str | None:
    """What keeps a command from running its scenario, given the folder alone."""
    if run.info.source is None:
        return "Its scenario is not in its folder. Continue in the notebook or script that has it."
    if private := [name for name, stored in run.info.inputs.items() if stored.file is None]:
        return f"Its input {private[0]} is private. Give it on the command line, with --set."
    return None


def _end(until: int | str, at: int, first_day: date | None) -> str:
    text = moment_text(end := moment(until, first_day), first_day)
    if end < at:
        raise InputError(
            f"{until if isinstance(until, str) else text} is before the fork, at "
            f"{moment_text(at, first_day)}. Times count from the start of the run."
        )
    return text


def _spelled(change: Change, controls: dict[str, Control], at: int, first_day: date | None) -> str:
    """A filled-in form as the text of `--do`. What was typed as text is quoted, and stays text."""
    if (control := controls.get(change.name)) is None:
        raise unknown("intervention", change.name, controls)
    types, values = {field.name: field.type for field in control.fields}, {}
    for name, typed in change.values.items():
        if name not in types:
            raise unknown(f"argument of {control.name},", name, types)
        values[name] = repr(typed if types[name] == "text" else literal(typed))
    period = f"@{moment_text(at, first_day)}"
    period += f"..{_end(change.until, at, first_day)}" if change.until else ""
    if control.is_call:
        return f"{control.name}({', '.join(f'{k}={v}' for k, v in values.items())}){period}"
    return f"{control.name}={values.get('value', 'None')}{period}"
