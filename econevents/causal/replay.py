"""Getting back to any second of a run: restore the nearest usable checkpoint, and run on."""

import logging
from collections.abc import Callable

from econevents.causal.lineage import Recipe
from econevents.causal.snapshots import unpack
from econevents.engine.errors import CheckError
from econevents.engine.times import time_text
from econevents.engine.world import World
from econevents.minds.oracle import Oracle
from econevents.runs.reading import Mark, Run
from econevents.runs.tape import Tape

log = logging.getLogger("econevents")


def world_before(recipe: Recipe, run: Run, time: int) -> tuple[World, Mark | None]:
    """The world at the last snapshot up to `time`, and its mark; or, failing any, a new build."""
    marks = [mark for mark in run.marks if mark.time <= time]
    usable = [mark for mark in marks if mark.usable and run.checkpoint_path(mark).is_file()]
    start = usable[-1] if usable else None
    if marks and marks[-1] is not start:
        reason = "A checkpoint is missing" if marks[-1].usable else "The scenario uses world.env"
        origin = time_text(start.time) if start else "the build"
        log.warning(
            "%s, so the run is replayed from %s. That is slower, and as exact.", reason, origin
        )
    path = start and run.checkpoint_path(start)
    world = recipe.restore(unpack(path.read_bytes(), str(path))) if path else recipe.build()
    Oracle(Tape(run.path)).attach(world)
    return world, start


def catch_up(world: World, run: Run, time: int, advance: Callable[[int], None]) -> None:
    """Advance to `time`, and check on the way that history repeats itself."""
    start, last_pulse = world.now, time - time % world.scenario.pulse
    known = {mark.time: mark.digest for mark in run.marks if start < mark.time <= time}
    if start < last_pulse:
        known[last_pulse] = run.table("pulses", last_pulse, last_pulse + 1)["digest"].item()
    for moment in sorted({*known, time}):
        advance(moment)
        if moment in known and world._recorder.digest() != known[moment]:
            raise CheckError(
                f"Running from {time_text(start)} to {time_text(moment)} again gave another "
                "history. The scenario's code has changed, or it uses luck other than "
                "self.random(…). `econevents verify DIR --replay` shows where they part."
            )
