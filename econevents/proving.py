"""Checking by running: that a restored branch repeats the unbroken one, and a replay its folder."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from econevents.causal import differences
from econevents.causal.edits import redefined_classes
from econevents.causal.lineage import Recipe
from econevents.causal.replay import catch_up, restored, with_tape, world_before
from econevents.engine.driver import Driver
from econevents.engine.errors import CheckError, InputError, ScenarioError, UnrepeatableError
from econevents.engine.times import time_text
from econevents.engine.world import World
from econevents.running import Runner, advance_unrecorded, discard_rows, step
from econevents.runs.audit import Check, books
from econevents.runs.environment import (
    EDITED,
    FIRST_RELEASE,
    causes,
    earlier_code,
    is_native,
    parent_code,
    tolerance,
)
from econevents.runs.reading import Mark, Run
from econevents.starting import new_folder

log = logging.getLogger("econevents")

_HIDDEN = (
    "The scenario keeps state that a checkpoint does not hold (in a global, a closure, the order "
    "of a set, or a @derived cache that does not follow from the fields), or it uses luck other "
    "than self.random(…), such as the `random` module's, or one of its metrics changes state."
)
_PULSES_PAST_THE_END = 3


def require_repeatable(recipe: Recipe, run: Run, time: int, until: int) -> None:
    """Raise CheckError unless a branch restored at `time` runs to `until` as an unbroken one does.

    Every reply that a model gives on the way must be on the run's tape.
    """
    known = causes(run.info, recipe.scenario._parts)
    known += [f"{name} has been defined again." for name in redefined_classes(recipe.scenario)]
    try:
        try:
            unbroken = _caught_up(run, time, _built(recipe, run))
        except CheckError:
            if not known:
                raise
            log.warning(
                "The run cannot be repeated from its start here, so the check compares two "
                "restores of its checkpoint, which proves less. %s",
                " ".join(known),
            )
            unbroken = _caught_up(run, time, world_before(recipe, run, time)[0])
        branch = _caught_up(run, time, world_before(recipe, run, time)[0])
        problem = _in_step(run, unbroken, branch, until, lambda: discard_rows(unbroken))
    except CheckError as error:
        problem = str(error)
    else:
        stored = {mark.time: mark.digest for mark in run.marks}.get(until)
        if not (problem or known) and stored not in (None, Driver(unbroken).digest):
            problem = f"at {time_text(until)} its digest is not that of the first time."
    if problem:
        raise UnrepeatableError(
            f"An unchanged branch, restored at {time_text(time)}, does not repeat the unbroken "
            f"run, so no effect could be told from that difference: {problem}\n  Why: {_HIDDEN}"
        )


def _built(recipe: Recipe, run: Run) -> World:
    return with_tape(recipe.build(), run)


def _caught_up(run: Run, time: int, world: World) -> World:
    catch_up(world, run, time, lambda moment: advance_unrecorded(world, moment))
    discard_rows(world)
    return world


def _in_step(
    run: Run, unbroken: World, branch: World, end: int, put_away: Callable[[], None]
) -> str | None:
    """Run both to `end`, and say where they first differ. `put_away` takes the unbroken's rows."""
    problem, near = None, tolerance(run.info)
    while unbroken.now < end and not problem:
        starts = {name: len(record.cells) for name, record in Driver(unbroken).records.items()}
        step(Driver(unbroken), end)
        Driver(branch).advance(unbroken.now)
        problem = differences.in_rows(unbroken, branch, starts, near)
        for record in Driver(branch).records.values():
            if record.cells:
                record.drain()
        put_away()
    if not (problem := problem or differences.in_readings(unbroken, branch, near)):
        return None
    fields: list[str] = []
    with suppress(ScenarioError):  # such as a field that holds one of SimPy's own objects
        fields = differences.in_state(unbroken, branch, near)
    where = f" Their states differ in {', '.join(fields)}." if fields else ""
    return f"by {time_text(unbroken.now)}, {problem}.{where}"


def replay_checks(recipe: Recipe, run: Run) -> list[Check]:
    """Run it all again from the build, and again from each checkpoint, and compare everything."""
    from econevents.analysis.replays import unlike_its_replay

    known = causes(run.info, recipe.scenario._parts)
    why = " ".join(known) or (
        f"Versions and platform are the same, so the folder has been edited. Or else: {_HIDDEN}"
    )

    def check(name: str, problem: str | None, passed: str) -> Check:
        return Check(name, not problem, f"{problem}\n  Why: {why}" if problem else passed)

    with _replaying(recipe, run) as again:
        restores = _Restores(again, run)
        try:
            restores.run_to_the_end()
        except CheckError as error:
            return [check("replay", str(error), "")]
        again.close("finished")
        problem = unlike_its_replay(run, again.folder)
        checks = [check("replay", problem, f"the same rows, and digest {run.info.digest[:12]}")]
        if problem:
            return checks
        if run.info.left_out:
            checks += [replace(each, name=f"rebuilt {each.name}") for each in books(again.folder)]
        restores.run_past_the_end()
    passed = f"{restores.count} restored, and each ran on as the unbroken run did"
    checks.insert(0, check("checkpoints", restores.problem, passed))
    if run.info.lineage and (run.path / "parent").is_dir():
        is_edited = EDITED in parent_code(run.info)
        passed = "not replayed, as its code was another" if is_edited else "it replays too"
        checks.insert(1, check("parent", None if is_edited else _parent(recipe, run), passed))
    return checks


@contextmanager
def _replaying(recipe: Recipe, run: Run) -> Iterator[Runner]:
    with new_folder(recipe, None) as folder:
        world = _built(recipe, run)
    try:
        yield Runner(recipe, world, folder)
    finally:
        shutil.rmtree(folder.path, ignore_errors=True)


def _parent(recipe: Recipe, run: Run) -> str | None:
    from econevents.analysis.replays import parent_end, unlike_its_parent

    held_luck_until = parent_code(run.info).get(FIRST_RELEASE, 0)
    with _replaying(recipe.parent(held_luck_until), run) as again:
        try:
            advance_unrecorded(again.world, parent_end(run))
        except CheckError as error:
            return str(error)
        again.close("finished")
        return unlike_its_parent(run, again.folder)


class _Restores:
    """Takes a replay from checkpoint to checkpoint, with a branch restored from the last one."""

    def __init__(self, again: Runner, run: Run) -> None:
        self.again, self.run = again, run
        self.count = 0
        self.problem: str | None = None
        self._branch: World | None = None
        self._since = 0

    def run_to_the_end(self) -> None:
        info, marks = self.run.info, {mark.time: mark for mark in self.run.marks}
        for time in sorted({min(info.begins, info.time), info.time, *marks}):
            if time <= info.time:
                self._follow(time, self.again.put_away)
                self.again.advance(time)
                if time == info.begins:
                    self.again.note_baseline()
                if time in marks and not self.problem:
                    self._restore(marks[time])

    def run_past_the_end(self) -> None:
        """`resume` and `effect` go on from the last checkpoint, so try that too."""
        world = self.again.world
        end = world.now + _PULSES_PAST_THE_END * world.scenario.pulse
        # What lies ahead is no part of the run: the tape may end, or the scenario fail.
        with suppress(Exception):
            self._follow(end, lambda: discard_rows(world))

    def _follow(self, end: int, put_away: Callable[[], None]) -> None:
        if self._branch and (
            found := _in_step(self.run, self.again.world, self._branch, end, put_away)
        ):
            self._fail(self._since, f"does not run on as the unbroken run did: {found}")

    def _restore(self, mark: Mark) -> None:
        world, is_ours = self.again.world, is_native(self.run.info, mark.time)
        if mark.digest != Driver(world).digest:
            self._fail(mark.time, "is listed with a digest that the replay does not have then.")
        # The counts run from the start, and earlier code recorded less.
        elif is_ours and not earlier_code(self.run.info) and mark.rows != self.again.flushed():
            self._fail(mark.time, "is listed with rows that the replay does not have then.")
        elif mark.usable and not Driver(world).can_be_saved:
            self._fail(mark.time, "is listed as usable, but the scenario uses world.env.")
        elif mark.usable and self.run.checkpoint_path(mark).is_file():
            try:
                self._branch = branch = restored(self.again.recipe, self.run, mark)
            except InputError as error:
                return self._fail(mark.time, f"cannot be restored. {error}")
            with_tape(branch, self.run)
            self.count, self._since = self.count + 1, mark.time
            # Other code may rightly have kept other fields. Then only running on can tell.
            if is_ours and (
                fields := differences.in_state(world, branch, tolerance(self.run.info))
            ):
                self._fail(mark.time, f"differs from the replay's state in {', '.join(fields)}.")
        return None

    def _fail(self, time: int, what: str) -> None:
        self.problem, self._branch = f"the checkpoint at {time_text(time)} {what}", None
