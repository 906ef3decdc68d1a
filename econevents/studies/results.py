"""A study's results, from its folder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from econevents.engine.errors import unknown
from econevents.engine.files import write_file
from econevents.runs.studies import Replication, StudyFolder
from econevents.simulation import Simulation, Source
from econevents.studies.readings import read_arms

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from econevents.runs.audit import Check, Verdict


class StudyResult:
    """The study in a folder. Only `verify(replay=True)` executes its scenario."""

    def __init__(self, path: str | Path) -> None:
        self._folder = StudyFolder(path)
        self.path = self._folder.path

    def effects(self) -> pd.DataFrame:
        """What `effects.csv` holds, estimated afresh from the runs' readings."""
        from econevents.analysis.contrasts import estimate_study

        return estimate_study(self._folder)

    def readings(self) -> pd.DataFrame:
        """Each arm's values in each replication, for estimators of your own."""
        return self._folder.readings()

    def replications(self) -> pd.DataFrame:
        """Which were used, excluded, failed or unfinished, and why."""
        return self._folder.statuses()

    def agent_effects(self, arm: str) -> pd.DataFrame:
        """Each agent's own outcomes in `arm`, less those of its twin in the control."""
        import pandas as pd

        plan, parts = self._folder.plan, {}
        if arm not in plan.arms:
            raise unknown("arm", arm, plan.arms)
        pair = (arm, plan.arms[arm].control or plan.control)
        for replication in self._folder.used():
            run, control = (self._folder.run(replication, name) for name in pair)
            a, b = (each.table("agents").set_index("agent") for each in (run, control))
            names = [name for name in run.info.outcomes if name in a and name in b]
            own = (a[names] - b[names]).dropna(how="all")
            if plan.treated:
                own["treated"] = own.index.isin(run.table(plan.treated[0])[plan.treated[1]])
            parts[replication] = own
        return pd.concat(parts, names=["seed", "future"]).reset_index() if parts else pd.DataFrame()

    def plot(self, metrics: str | Sequence[str] | None = None) -> Figure:
        """Each contrast over time with its interval, for the named metrics or for all."""
        from econevents.reports.paths import plot_study

        return plot_study(self._folder, metrics)

    def write(self) -> Path:
        """Write `effects.csv`, `runs.csv` and `report.html`. Returns the report."""
        from econevents.analysis.contrasts import as_csv
        from econevents.reports.study import write_study_report

        table = self.effects()
        write_file(self.path / "effects.csv", as_csv(table))
        write_file(self.path / "runs.csv", as_csv(self.replications()))
        return write_study_report(self._folder, table)

    def verify(self, *, replay: bool = False, scenario: Source | None = None) -> Verdict:
        """Check the plan, every run and `effects.csv`. With `replay`, run and measure all again."""
        from econevents.analysis.contrasts import as_csv
        from econevents.runs.audit import Check, Verdict

        plan, path = self._folder.plan, self.path / "effects.csv"
        done = [each for each in plan.replications() if self._folder.is_done(each)]
        failures = [check for each in done for check in self._failures(each, replay, scenario)]
        how = "replay, and give their readings" if replay else "reconcile"
        stored = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None
        same = stored is not None and stored == as_csv(self.effects())
        digest = plan.hashed().hash
        checks = [
            Check("plan", digest == plan.hash, f"its hash is {digest[:12]}"),
            *(failures or [Check("runs", True, f"all {len(done) * len(plan.arms)} {how}")]),
            Check("effects.csv", same, f"{'follows' if same else 'differs'} from the readings"),
        ]
        return Verdict(tuple(checks))

    def _failures(
        self, each: Replication, replay: bool, scenario: Source | None
    ) -> Iterator[Check]:
        from econevents.runs.audit import Check, audit

        plan, arms = self._folder.plan, {}
        where = f"seed {each.seed}, future {each.future}"
        for name, arm in plan.arms.items():
            run = self._folder.run(each, name)
            done = [text for fork in run.info.lineage for text in fork["interventions"]]
            recipe = (run.info.seed, run.info.params, done, run.info.time)
            if recipe != (each.seed, plan.params | arm.params, arm.do, plan.until):
                yield Check(
                    f"{where}, {name}", False, "this is not the run that the plan describes"
                )
            if replay:
                arms[name] = Simulation.open(run.path, scenario)
            for check in (arms[name].verify(replay=True) if replay else audit(run)).checks:
                if not check.ok:
                    yield Check(f"{where}, {name}: {check.name}", False, check.detail)
        if replay:
            study = arms[plan.control].scenario.studies.get(plan.study)
            again = read_arms(plan, arms, study and study.measure)
            stored = self._folder.readings_of(each)
            if study is None:  # it was passed to run_study, so its own measures are not stored
                stored = stored[stored["metric"].isin(again["metric"])].reset_index(drop=True)
            if not again.equals(stored):
                yield Check(f"{where}: readings", False, "they differ from what the runs give")

    def __repr__(self) -> str:
        return f"<Study {self._folder.plan.scenario}:{self._folder.plan.study} in {self.path}>"

    def _repr_html_(self) -> str:
        from econevents.reports.notebook import study_html

        return study_html(self._folder)
