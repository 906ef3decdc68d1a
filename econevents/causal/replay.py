"""Getting back to any second of a run: restore the nearest usable checkpoint, and run on."""

import logging
from collections.abc import Callable, Mapping
from functools import partial

from econevents.causal.lineage import Recipe
from econevents.causal.snapshots import unpack
from econevents.engine.driver import Driver
from econevents.engine.errors import CheckError, InputError
from econevents.engine.times import time_text
from econevents.engine.world import World
from econevents.runs.reading import Mark, Run
from econevents.runs.tape import Tape

log = logging.getLogger("econevents")


def world_before(recipe: Recipe, run: Run, time: int) -> tuple[World, Mark | None]:
    """The world at the last snapshot up to `time`, and its mark; or, failing any, a new build."""
    marks = [mark for mark in run.marks if mark.time <= time]
    usable = [mark for mark in marks if mark.usable and run.checkpoint_path(mark).is_file()]
    start = usable[-1] if usable else None
    if marks and marks[-1] is not start and not run.info.left_out:
        reason = "A checkpoint is missing" if marks[-1].usable else "The scenario uses world.env"
        origin = time_text(start.time) if start else "the build"
        log.warning(
            "%s, so the run is replayed from %s. That is slower, and as exact.", reason, origin
        )
    world = restored(recipe, run, start) if start else recipe.build()
    return with_tape(world, run), start


def with_tape(world: World, run: Run) -> World:
    """Let a world replay what models have told this run."""
    Driver(world).connect("tape", Tape(run.path))
    return world


def restored(recipe: Recipe, run: Run, mark: Mark) -> World:
    path = run.checkpoint_path(mark)
    state = unpack(path.read_bytes(), str(path))
    run.require_intact(path)
    world = recipe.restore(state)
    if (world.now, Driver(world).digest) != (mark.time, mark.digest):
        raise InputError(
            f"{path} is another run's checkpoint, or another second's. Delete it, and the run is "
            "replayed from an earlier one."
        )
    return world


def digests_until(run: Run, start: int, time: int) -> dict[int, str]:
    """The digests that a run had after `start`: at checkpoints, and last before `time`."""
    last_pulse = time - time % run.info.pulse
    known = {mark.time: mark.digest for mark in run.marks if start < mark.time <= time}
    if start < last_pulse and last_pulse not in known:
        known[last_pulse] = run.table("pulses", last_pulse, last_pulse + 1)["digest"].item()
    return known


def catch_up(world: World, run: Run, time: int, advance: Callable[[int], None]) -> None:
    """Advance to `time`, and check on the way that the run's history repeats itself."""
    pass_through(world, digests_until(run, world.now, time), time, advance)


def pass_through(
    world: World, expected: Mapping[int, str], time: int, advance: Callable[[int], None]
) -> None:
    """Advance to `time`, by way of the `expected` digests."""
    start = world.now
    for moment in sorted({*expected, time}):
        advance(moment)
        if moment in expected and Driver(world).digest != expected[moment]:
            raise CheckError(
                f"Running from {time_text(start)} to {time_text(moment)} again gave another "
                "history. The scenario's code has changed or been corrected, or it uses luck other "
                "than self.random(…). `econevents verify DIR --replay` shows where and why."
            )


def world_at(recipe: Recipe, run: Run, time: int, advance: Callable[[World, int], None]) -> World:
    """The world as it was at any second of a run."""
    world, _ = world_before(recipe, run, time)
    catch_up(world, run, time, partial(advance, world))
    return world
