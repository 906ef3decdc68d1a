"""Advancing a world while its run folder keeps up: flushes, checkpoints and clean stops."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from econevents.causal.lineage import Recipe
from econevents.causal.replay import pass_through, world_at
from econevents.causal.snapshots import snapshot, uncollected
from econevents.engine.census import census
from econevents.engine.driver import Driver
from econevents.engine.measuring import labelled, measure
from econevents.engine.world import World
from econevents.minds.llm.oracle import Oracle
from econevents.runs.reading import Mark
from econevents.runs.watching import forget_watchers, is_watched, note_progress
from econevents.runs.writing import RunWriter

# Rows are put away in small batches, while they are still in the processor's cache.
BATCH_CELLS = 12_000
_WAKE_UPS_A_STEP = 3000
AUTOSAVE_SECONDS = 120
_SHOWN_EVERY_S = 1

Progress = Callable[[int], object]


class Runner:
    """A world, and the folder that holds its history. Call its methods under the folder's lock."""

    def __init__(self, recipe: Recipe, world: World, folder: RunWriter) -> None:
        self.recipe, self.world, self.folder = recipe, world, folder
        self._driver = Driver(world)

    @classmethod
    def recover(cls, recipe: Recipe, folder: RunWriter) -> "Runner":
        """Go back to the folder's last checkpoint, leaving its files as they are."""
        time = folder.marks[-1].time if folder.marks else 0
        if folder.marks:
            folder.files_before(folder.marks[-1])
        world = world_at(recipe, folder, time, advance_unrecorded)
        if folder.marks:
            discard_rows(world)
        return cls(recipe, world, folder)

    def advance(self, until: int) -> None:
        """Run to `until` with no checkpoint on the way."""
        while self.world.now < until:
            self._step(until)

    def _step(self, until: int) -> None:
        step(self._driver, until)
        self.put_away()

    def put_away(self) -> None:
        if _waiting_cells(self._driver) > BATCH_CELLS:
            self._take_rows()

    def run(self, until: int, oracle: Oracle, progress: Progress | None) -> bool:
        """Run to `until`, or until Ctrl-C is pressed: then False."""
        world, info = self.world, self.folder.info
        info.status, info.until = "running", until
        forget_watchers(self.folder.path)
        self.folder.save_info()
        self.folder.rewind(self.folder.marks[-1])
        every, saved, shown = info.checkpoint_every, monotonic(), monotonic()
        with _interruptions() as interrupted:
            with oracle.serving(world):
                while world.now < until and not interrupted.is_set():
                    self._step(min(until, _next_multiple(world.now, every)) if every else until)
                    late = monotonic() > saved + AUTOSAVE_SECONDS
                    if (late or (every and world.now % every == 0)) and world.now < until:
                        self._checkpoint()
                        self.folder.save_info()
                        saved = monotonic()
                    if monotonic() > shown + _SHOWN_EVERY_S:
                        self._show_watchers()
                        shown = monotonic()
                    if progress:
                        progress(world.now)
            self.close("finished" if world.now >= until else "stopped")
        return not interrupted.is_set()

    def _show_watchers(self) -> None:
        """Rows past the last checkpoint count for nothing if the run is killed."""
        if is_watched(self.folder.path):
            self.flushed()
            note_progress(self.folder.path, self.world.now)

    def _take_rows(self) -> None:
        for record in self._driver.records.values():
            self.folder.take(record)

    def flushed(self) -> dict[str, int]:
        """Write every row so far, and say how many each table has."""
        self._take_rows()
        self.folder.flush()
        return dict(self.folder.rows)

    @uncollected()
    def _checkpoint(self) -> None:
        world, folder = self.world, self.folder
        self._driver.check_books()
        rows = self.flushed()
        mark = Mark(world.now, self._driver.digest, self._driver.can_be_saved, rows)
        # One that `run.json` names already stays, or a kill would leave the two at odds.
        is_named = any(each.time == mark.time and each.usable for each in folder.marks[-1:])
        if mark.usable and not (is_named and folder.checkpoint_path(mark).is_file()):
            folder.write(folder.checkpoint_path(mark), snapshot(world))
        info = folder.info
        info.checkpoints = [*(each for each in folder.marks if each.time < mark.time), mark]
        info.time, info.digest = mark.time, mark.digest
        info.currency, info.minor_units = world.currency, world.minor_units

    @uncollected()
    def close(self, status: str) -> None:
        """Bring the folder to a state in which it can be verified, published or continued."""
        world, folder = self.world, self.folder
        self._checkpoint()
        records = self._driver.records
        rows: dict[str, list[tuple[object, ...]]] = {"accounts": [], "stocks": []}
        for account in self._driver.accounts():
            rows["stocks" if account.good else "accounts"].append((world.now, *account.row()))
        for bank in self._driver.banks():
            rows["stocks" if bank.good else "accounts"].append((world.now, bank.rows()))
        readings = measure(world)
        measured = world.now % world.scenario.measure_every == 0
        rows["metrics"] = [] if measured else [(world.now, *reading) for reading in readings]
        for name, ending in rows.items():
            folder.end_with(name, records[name].columns, ending)
        folder.write_agents("agents", world.now, census(world))
        folder.info.metrics = labelled(readings)
        folder.info.status = status
        folder.account_for_tape()
        folder.save_info()
        forget_watchers(folder.path)

    def begin(self) -> None:
        """Bring a new run or fork to the second at which it begins, and close it there."""
        info, marks = self.folder.info, self.folder.marks
        self.folder.rewind(marks[-1] if marks else None)
        pass_through(self.world, info.expected, info.begins, self.advance)
        info.expected = {}
        self.note_baseline()
        self.close("finished" if info.until <= self.world.now else "stopped")

    def note_baseline(self) -> None:
        """The agents and the metrics before any change."""
        self.folder.write_agents("baseline", self.world.now, census(self.world))
        self.folder.info.metrics_at_fork = labelled(measure(self.world))


def advance_unrecorded(world: World, until: int) -> None:
    """Run on, keeping only the metrics."""
    driver = Driver(world)
    while world.now < until:
        step(driver, until)
        if _waiting_cells(driver, but="metrics") > BATCH_CELLS:
            discard_rows(world, keep="metrics")


def _waiting_cells(driver: Driver, but: str | None = None) -> int:
    count = 0
    for record in driver.records.values():
        if record.cells and record.name != but:
            count += len(record.cells) + record.bulk
    return count


def discard_rows(world: World, keep: str | None = None) -> None:
    for record in Driver(world).records.values():
        if record.name != keep:
            record.drain()


def step(driver: Driver, until: int) -> None:
    """Advance by a pulse, or by a part of one in a large world."""
    world, pulse = driver.world, driver.world.scenario.pulse
    most = max(1, pulse // (1 + len(driver.agents) // _WAKE_UPS_A_STEP))
    driver.advance(min(until, world.now + most, _next_multiple(world.now, pulse)))


def _next_multiple(time: int, step: int) -> int:
    return time - time % step + step


@contextmanager
def _interruptions() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into a request to stop. A second one interrupts at once."""
    asked = threading.Event()
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield asked
        return

    def ask(*_: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, ask)
    try:
        yield asked
    finally:
        signal.signal(signal.SIGINT, usual)
