"""What a user holds: a simulation to run, checkpoint and fork."""

from __future__ import annotations

import shutil
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from econevents.causal.interventions import Changes
from econevents.discovery import load
from econevents.engine.errors import InputError
from econevents.engine.scenario import Scenario
from econevents.engine.state import Agent
from econevents.engine.times import Time, When, seconds, time_text
from econevents.engine.world import World
from econevents.minds import Thinker
from econevents.minds.llm import surveys
from econevents.minds.llm.estimating import DryOracle, Estimate
from econevents.minds.llm.oracle import Oracle
from econevents.minds.llm.settings import LLM
from econevents.running import Runner, advance_unrecorded
from econevents.runs.claiming import require_unused
from econevents.runs.reading import Run, with_dates
from econevents.runs.tape import Tape
from econevents.runs.writing import RunWriter
from econevents.starting import require_reached, start_again, start_fork, start_run
from econevents.storing import note_changes, recipe_of

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd
    from matplotlib.figure import Figure

    from econevents.analysis.comparison import Comparison
    from econevents.reports.traces import Trail
    from econevents.runs.audit import Verdict

Source = str | Path | Scenario
Do = Changes


class Simulation:
    """One history of a scenario, built and ready to run.

    It is recorded in the folder `out`, or in a temporary one that `save` can copy. `do` plans
    interventions. Inputs named in `private` stay out of the folder. `llm` says how to reach a
    model, for this run and its forks. Other keywords are parameters, or their Series.
    """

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
        every = None if checkpoint_every is None else seconds(checkpoint_every)
        private = [private] if isinstance(private, str) else private
        self._hold(start_run(load(scenario), seed, params, do, out, every=every, private=private))
        self._llm = llm

    def _hold(self, runner: Runner) -> Self:
        self._recipe, self._folder = runner.recipe, runner.folder
        self._live: Runner | None = runner
        if runner.folder.is_temporary:
            weakref.finalize(self, shutil.rmtree, runner.folder.path, ignore_errors=True)
        return self

    @classmethod
    def _of(cls, runner: Runner) -> Self:
        return cls.__new__(cls)._hold(runner)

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
        """The scenario that it runs."""
        return self._recipe.scenario

    @property
    def path(self) -> Path:
        """The run's folder."""
        return self._folder.path

    @property
    def time(self) -> int:
        """The seconds simulated so far."""
        return self._folder.info.time

    @property
    def digest(self) -> str:
        """A hash of all that has happened. Two runs with one digest recorded the same events."""
        return self._folder.info.digest

    @property
    def metrics(self) -> Mapping[str, float]:
        """Each metric's present value. `table("metrics")` has them over time."""
        return dict(self._folder.info.metrics)

    def run(
        self,
        until: When | None = None,
        *,
        llm: LLM | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> Self:
        """Run to a date or a time since the start, by default the last asked for or inherited.

        `progress` is told the second reached, at least once a pulse. Ctrl-C stops it resumably,
        and so do a cap or an outage of the model, which raise StoppedError.
        """
        end = self._end(until)
        with self._folder.locked():
            runner = self._begun()
            note_changes(self._folder, self.scenario)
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

    def _begun(self) -> Runner:
        """Finish starting a run or a fork that was killed before it had."""
        runner = self._runner
        if not self._folder.info.has_begun:
            try:
                runner.begin()
            except BaseException:
                self._live, self._folder = None, self._folder.reopened()
                raise
        return runner

    def _end(self, until: When | None) -> int:
        info = self._folder.info
        if until is None and not (info.has_begun or self._folder.is_sealed):
            raise InputError(f"{self.path} was killed before its end was saved. Give --until.")
        end, reached = (
            info.until if until is None else self._recipe.moment(until),
            max(info.time, info.begins),
        )
        if end < reached:
            raise InputError(
                f"The run is at {time_text(reached)}, past {time_text(end)}. Times count from "
                "the start: give a later one, or fork to go back."
            )
        self._recipe.require_values(reached, end)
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
            if Tape(self.path).usage() != self._folder.info.llm:
                with self._folder.locked():
                    self._folder.account_for_tape()
                    self._folder.save_info()

    def estimate(self, until: When | None = None, *, llm: LLM | None = None) -> Estimate:
        """The calls, tokens and cost of running on to `until`. Nothing is spent or changed."""
        end = self._end(until)
        world = Runner.recover(self._recipe, self._folder).world
        oracle = DryOracle(Tape(self.path), self._access(llm))
        oracle.attach(world)
        advance_unrecorded(world, end)
        return oracle.estimate()

    def _fall_back(self, status: str, until: int) -> None:
        """Return to the last checkpoint, since the world may be halfway through an event.

        From there the tape leads on to `until`, the second at which a reply was missing.
        """
        self._live = None
        # Whatever fails here, such as a full disk, `resume` repairs; the first error matters more.
        with suppress(Exception):
            self._folder = self._folder.reopened()
            runner = self._runner
            self._folder.rewind(self._folder.marks[-1])
            runner.advance(until)
            runner.close(status)

    def checkpoint(self) -> Checkpoint:
        """This moment, to fork from or to measure an effect from, however far the run goes on."""
        return Checkpoint(self, self.time)

    def fork(
        self,
        at: When | None = None,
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
        time = self.time if at is None else self._recipe.moment(at)
        require_reached(self._folder, time)
        recipe = self._recipe.fork(time, do, future, load(scenario) if scenario else None, params)
        child = Simulation._of(start_fork(self._recipe, self._folder, recipe, out))
        child._llm = self._llm
        return child

    def rebuild(self, out: str | Path | None = None) -> Simulation:
        """This run made again from its recipe, with every table. Another digest is an error.

        Use it on a run of a study that only measured.
        """
        again = Simulation._of(start_again(self._recipe, self._folder, out))
        again._llm = self._llm
        return again

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's tables, such as `transactions`, `accounts`, `actions` or `metrics`."""
        return with_dates(self._folder.table(name), self._folder.info.start_date)

    def by_period(self, period: str = "month") -> pd.DataFrame:
        """The metrics by calendar `day`, `week`, `month`, `quarter` or `year`, a column each.

        A total gives what the period added, and any other metric its mean. `days` says how much
        of the period the run covers. The run needs a `start_date`.
        """
        from econevents.analysis.calendar import by_period

        return by_period(self._folder, self._recipe.start_date, period)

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
        """Check the books and every file, as data. With `replay`, also run it all again."""
        from econevents.proving import replay_checks
        from econevents.runs.audit import Verdict, audit

        run = Run(self.path)
        checks = audit(run).checks
        return Verdict((*checks, *replay_checks(self._recipe, run)) if replay else checks)

    def report(self, path: str | Path | None = None, *, against: Simulation | None = None) -> Path:
        """Write one HTML file. A fork is shown against its parent, or any run that you give.

        By default it is `report.html` in `out`; with no `out`, a file in the working folder.
        """
        from econevents.reports.page import write_report

        if path is None and self._folder.is_temporary:
            path = f"report-{self.digest[:8]}.html"
        return write_report(Run(self.path), path, Run(against.path) if against else None)

    def save(self, path: str | Path) -> Path:
        """Copy the run's folder to `path`."""
        require_unused(Path(path))
        return Path(shutil.copytree(self.path, path, dirs_exist_ok=True))

    def __repr__(self) -> str:
        when = time_text(self.time) + ", by a stand-in" * bool(self._folder.info.caveats)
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
