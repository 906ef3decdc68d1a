"""What a user holds: a simulation to run, checkpoint and fork."""

from __future__ import annotations

import logging
import operator
import shutil
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from econevents.causal.lineage import Recipe
from econevents.causal.replay import catch_up, world_before
from econevents.causal.snapshots import snapshot
from econevents.discovery import load
from econevents.engine.errors import CheckError, InputError
from econevents.engine.scenario import Scenario
from econevents.engine.state import Agent
from econevents.engine.times import Time, seconds, time_text
from econevents.engine.world import World
from econevents.minds import Thinker, surveys
from econevents.minds.estimating import DryOracle, Estimate
from econevents.minds.oracle import Oracle
from econevents.minds.settings import LLM
from econevents.running import Runner, advance_unrecorded
from econevents.runs.reading import Run
from econevents.runs.tape import Tape
from econevents.runs.writing import RunWriter, require_unused
from econevents.storing import recipe_of, source_hashes, store

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd
    from matplotlib.figure import Figure

    from econevents.analysis.comparison import Comparison
    from econevents.reports.traces import Trail
    from econevents.runs.audit import Verdict

log = logging.getLogger("econevents")

Source = str | Path | Scenario
Do = str | Iterable[str]


class Simulation:
    """One history of a scenario, built and ready to run.

    It is recorded in the folder `out`, or in a temporary one that `save` can copy. `do` plans
    interventions. Inputs named in `private` stay out of the folder. `llm` says how to reach a
    model, for this run and its forks. Other keywords are parameters.
    """

    _temporary = False
    _llm: LLM | None = None

    def __init__(
        self,
        scenario: Source,
        *,
        seed: int = 0,
        out: str | Path | None = None,
        do: Do = (),
        checkpoint_every: Time | None = None,
        private: Collection[str] = (),
        llm: LLM | None = None,
        **params: Any,
    ) -> None:
        if out is not None:
            require_unused(Path(out))
        if not hasattr(seed, "__index__") or not 0 <= seed < 1 << 63:
            raise InputError(f"A seed is a whole number from 0, not {seed!r}.")
        every = None if checkpoint_every is None else seconds(checkpoint_every)
        loaded = load(scenario)
        recipe = Recipe(loaded, operator.index(seed), loaded._resolve(params))
        if do:
            recipe = recipe.fork(0, do)
        world = recipe.build()
        recipe.check_last_fork(world)
        if not world._uses_simpy:
            snapshot(world)  # so that a mistake in the scenario leaves no folder behind
        self._start(recipe, world, out, [private] if isinstance(private, str) else private)
        self._folder.info.checkpoint_every, self._llm = every, llm
        with self._folder.locked():
            self._runner.begin()

    def _start(
        self, recipe: Recipe, world: World, out: str | Path | None, private: Collection[str]
    ) -> None:
        if out is None:
            self._temporary = True
            out = tempfile.mkdtemp(prefix="econevents-")
            weakref.finalize(self, shutil.rmtree, out, ignore_errors=True)
        self._recipe = recipe
        self._folder = store(recipe, Path(out).absolute(), private)
        self._live: Runner | None = Runner(world, self._folder)

    @classmethod
    def open(cls, path: str | Path, scenario: Source | None = None, **inputs: Any) -> Self:
        """A run from its folder. This executes the scenario's code, so trust the folder's author.

        Pass the `scenario` if a notebook defined it, and any private inputs by name.
        """
        self = cls.__new__(cls)
        self._folder = RunWriter(Path(path).absolute())
        self._recipe = recipe_of(self._folder, scenario, inputs)
        self._live = None
        return self

    @property
    def _runner(self) -> Runner:
        self._live = self._live or Runner.recover(self._recipe, self._folder)
        return self._live

    @property
    def world(self) -> World:
        """The world as it is now, to look at. Change it only by interventions, which replay."""
        return self._runner.world

    @property
    def scenario(self) -> Scenario:
        return self._recipe.scenario

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def time(self) -> int:
        """The seconds simulated so far."""
        return self._folder.info.time

    @property
    def digest(self) -> str:
        """A hash of all that has happened. Two runs with one digest had the same history."""
        return self._folder.info.digest

    @property
    def metrics(self) -> Mapping[str, float]:
        """Each metric's present value. `table("metrics")` has them over time."""
        return dict(self._folder.info.metrics)

    def run(
        self,
        until: Time | None = None,
        *,
        llm: LLM | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> Self:
        """Run to a time counted from the start, by default the one last asked for or inherited.

        `progress` is told the second reached, at least once a pulse. Ctrl-C stops it resumably,
        and so do a cap or an outage of the model, which raise StoppedError.
        """
        end = self._end(until)
        with self._folder.locked():
            runner = self._runner
            self._note_changed_code()
            oracle = self._oracle(llm, end)
            try:
                finished = runner.run(end, oracle, progress)
            except BaseException as error:
                by_model = error is oracle.failure
                failed = isinstance(error, Exception) and not by_model
                self._fall_back("failed" if failed else "stopped", runner.world.now * by_model)
                raise
        if not finished:
            raise KeyboardInterrupt
        return self

    def _end(self, until: Time | None) -> int:
        end = self._folder.info.until if until is None else seconds(until)
        if end < self.time:
            raise InputError(
                f"The run is at {time_text(self.time)}, past {time_text(end)}. Times count from "
                "the start: give a later one, or fork to go back."
            )
        return end

    def _access(self, llm: LLM | None) -> LLM:
        return llm or self._llm or LLM.as_before(self._folder.info.llm_access)

    def _oracle(self, llm: LLM | None, horizon: int) -> Oracle:
        self._llm = llm = self._access(llm)
        if not llm.replay_only:
            self._folder.info.llm_access = llm.access()
        return Oracle(Tape(self.path), llm, horizon)

    @contextmanager
    def _lending_tape(self, world: World, llm: LLM | None, horizon: int) -> Iterator[None]:
        """Let a branch with no folder of its own use this run's tape, and account for it here."""
        try:
            with self._oracle(llm, horizon).serving(world):
                yield
        finally:
            if (usage := Tape(self.path).usage()) != self._folder.info.llm:
                with self._folder.locked():
                    self._folder.info.llm = usage
                    self._folder.save_info()

    def estimate(self, until: Time | None = None, *, llm: LLM | None = None) -> Estimate:
        """The calls, tokens and cost of running on to `until`. Nothing is spent or changed."""
        end = self._end(until)
        world = Runner.recover(self._recipe, self._folder).world
        oracle = DryOracle(Tape(self.path), self._access(llm))
        oracle.attach(world)
        advance_unrecorded(world, end)
        return oracle.estimate()

    def _note_changed_code(self) -> None:
        info, hashes = self._folder.info, source_hashes(self.scenario)
        if info.source and hashes != info.source_hashes:
            note = f"The scenario's code was changed at {time_text(self.time)}."
            if note not in info.notes:
                log.warning("%s A replay from the start may now differ.", note)
                info.notes.append(note)

    def _fall_back(self, status: str, until: int) -> None:
        """Return to the last checkpoint, since the world may be halfway through an event.

        From there the tape leads on to `until`, the second at which a reply was missing.
        """
        self._live = None
        # Whatever fails here, such as a full disk, `resume` repairs; the first error matters more.
        with suppress(Exception):
            self._folder = RunWriter(self.path)
            runner = self._runner
            self._folder.rewind(self._folder.marks[-1])
            runner.advance(until)
            runner.close(status)

    def checkpoint(self) -> Checkpoint:
        """This moment, to fork from or to measure an effect from, however far the run goes on."""
        return Checkpoint(self, self.time)

    def fork(
        self,
        at: Time | None = None,
        *,
        do: Do = (),
        future: int = 0,
        scenario: Source | None = None,
        out: str | Path | None = None,
        **params: Any,
    ) -> Simulation:
        """A new simulation with this one's history before `at` (by default, now), ready to run.

        From then on it has the interventions in `do`, the luck of `future` (0 keeps this run's),
        and the parts that `scenario` adds, whose parameters other keywords set.
        """
        time = self.time if at is None else seconds(at)
        if time > self.time:
            raise InputError(
                f"Cannot fork at {time_text(time)}: the run ends at {time_text(self.time)}. Fork "
                "earlier, or continue the run first with `resume`."
            )
        if out is not None:
            require_unused(Path(out))
        recipe = self._recipe.fork(time, do, future, load(scenario) if scenario else None, params)
        world, mark = world_before(recipe, self._folder, time)
        recipe.check_last_fork(world)
        parent = self._folder.info
        private = [name for name, stored in parent.inputs.items() if stored.file is None]
        child = Simulation.__new__(Simulation)
        child._start(recipe, world, out, private)
        info = child._folder.info
        info.until, info.checkpoint_every = parent.time, parent.checkpoint_every
        info.notes, info.llm_access, child._llm = list(parent.notes), parent.llm_access, self._llm
        if recipe.value("model", time) != self._recipe.value("model", time):
            # The stored price was the other model's.
            info.llm_access = parent.llm_access.model_copy(update={"price": None})
        try:
            with child._folder.locked():
                child._folder.inherit(self._folder, mark)
                child._folder.remember(self._folder)
                Tape(child.path).inherit(Tape(self.path))
                catch_up(world, self._folder, time, child._runner.advance)
                child._runner.begin()
        except BaseException:
            shutil.rmtree(child.path)  # it was empty before, and holds nothing of use
            raise
        return child

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's tables, such as `transactions`, `accounts`, `actions` or `metrics`."""
        return self._folder.table(name)

    def agents(self, kind: str | None = None) -> gpd.GeoDataFrame:
        """The table `agents`, or one kind's rows, each at its home or premises if it has any."""
        from econevents.reports.positions import located_agents

        return located_agents(self._folder, kind)

    def plot(
        self, metrics: str | Sequence[str] | None = None, *, against: Simulation | None = None
    ) -> Figure:
        """The named metrics over time, or all that move, beside a fork's parent or `against`."""
        from econevents.reports.paths import plot_run

        return plot_run(self._folder, metrics, against._folder if against else None)

    def survey(
        self,
        question: str,
        *,
        options: Sequence[str] | None = None,
        kind: type[Agent] = Thinker,
        count: int | None = None,
        rule: Callable[[Any], object] | None = None,
        llm: LLM | None = None,
    ) -> pd.DataFrame:
        """Ask the first `count` agents of a class, as they are now. The run does not change.

        A model answers in words, or with one of the `options`, and the tape keeps it. An agent
        that follows rules cannot read, and answers `rule(agent)`.
        """
        import pandas as pd

        if isinstance(options, str) or (count is not None and count < 1):
            raise InputError("Give `options` as a list of texts, and a `count` of 1 or more.")
        world = Runner.recover(self._recipe, self._folder).world
        with self._lending_tape(world, llm, self.time):
            rows = surveys.answers(world, question, world.agents(kind)[:count], options, rule)
        return pd.DataFrame(rows, columns=surveys.COLUMNS)

    def compare(self, other: Simulation) -> Comparison:
        """How `other` differs from this run, and the first event at which they part."""
        from econevents.analysis.comparison import compare

        return compare(self._folder, other._folder)

    def follow(self, kind: str) -> Trail:
        """Trace all payments of one kind, such as `grant`, through the ledger."""
        from econevents.reports.traces import Trail

        trail = Trail(Run(self.path), kind)
        vars(trail)["simulation"] = self  # keeps a temporary folder there, for its map
        return trail

    def verify(self, *, replay: bool = False) -> Verdict:
        """Check the books from the tables alone. With `replay`, also run it all again."""
        from econevents.analysis.comparison import replay_check
        from econevents.runs.audit import Check, Verdict, audit

        verdict = audit(self._folder)
        if not replay:
            return verdict
        again = Simulation.__new__(Simulation)
        again._start(self._recipe, self._recipe.build(), None, ())
        Oracle(Tape(self.path)).attach(again.world)
        try:
            again._runner.advance(self.time)
        except CheckError as error:
            return Verdict((*verdict.checks, Check("replay", False, str(error))))
        again._runner.begin()
        return Verdict((*verdict.checks, replay_check(self._folder, again._folder)))

    def report(self, path: str | Path | None = None, *, against: Simulation | None = None) -> Path:
        """Write one HTML file. A fork is shown against its parent, or any run that you give.

        By default it is `report.html` in `out`; with no `out`, a file in the working folder.
        """
        from econevents.reports.page import write_report

        if path is None and self._temporary:
            path = f"report-{self.digest[:8]}.html"
        return write_report(Run(self.path), path, Run(against.path) if against else None)

    def save(self, path: str | Path) -> Path:
        """Copy the run's folder to `path`."""
        require_unused(Path(path))
        return Path(shutil.copytree(self.path, path, dirs_exist_ok=True))

    def __repr__(self) -> str:
        when = time_text(self.time)
        return f"<Simulation of {self.scenario.name}, seed {self._recipe.seed}, at {when}>"

    def _repr_html_(self) -> str:
        from econevents.reports.notebook import run_html

        return run_html(self._folder.info)


@dataclass(frozen=True)
class Checkpoint:
    """One second of a simulation."""

    simulation: Simulation
    time: int

    def fork(
        self,
        *,
        do: Do = (),
        future: int = 0,
        scenario: Source | None = None,
        out: str | Path | None = None,
        **params: Any,
    ) -> Simulation:
        """As `Simulation.fork`, at this second."""
        return self.simulation.fork(
            self.time, do=do, future=future, scenario=scenario, out=out, **params
        )
