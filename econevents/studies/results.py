"""A study's results, from its folder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from econevents.engine.errors import InputError, unknown
from econevents.engine.files import write_file
from econevents.runs.studies import StudyFolder
from econevents.simulation import Source
from econevents.studies.readings import matched_readings

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from econevents.runs.audit import Verdict


class StudyResult:
    """The study in a folder. Only `verify(replay=True)` executes its scenario."""

    def __init__(self, path: str | Path) -> None:
        self._folder = StudyFolder(path)
        self.path = self._folder.path

    def effects(self) -> pd.DataFrame:
        """What `effects.csv` holds, estimated afresh from the runs."""
        from econevents.analysis.contrasts import estimate_study

        return estimate_study(self._folder)

    def readings(self, contrast: str | None = None) -> pd.DataFrame:
        """Each arm's values in each replication, for estimators of your own.

        Agents' outcomes are means over the agents that all arms have. Name a `contrast` for its
        arms alone, and the agents that they have.
        """
        plan = self._folder.plan
        if contrast is not None and contrast not in plan.contrasts:
            raise unknown("contrast", contrast, plan.contrasts)
        arms = plan.arms if contrast is None else plan.contrasts[contrast]
        return matched_readings(self._folder, list(arms))

    def replications(self) -> pd.DataFrame:
        """Which were used, excluded, failed or unfinished, and why."""
        return self._folder.statuses()

    def assumptions(self) -> pd.DataFrame:
        """What `assumptions.csv` holds: the drawn parameters that drive each effect at the end."""
        from econevents.analysis.assumptions import driver_table

        if not self._folder.plan.draws:
            raise InputError("This study drew no parameters. Give it `vary` or `fit`.")
        return driver_table(self._folder)

    def ranking(self) -> pd.DataFrame:
        """What `ranking.csv` holds: the arms in order of the objective."""
        from econevents.analysis.rankings import ranking

        if not self._folder.plan.objective:
            raise InputError("This study has no objective. Give it `maximise` or `minimise`.")
        return ranking(self._folder)

    def _further_tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        plan = self._folder.plan
        tables = {"assumptions.csv": self.assumptions} if plan.draws else {}
        return tables | ({"ranking.csv": self.ranking} if plan.objective else {})

    def agent_effects(self, arm: str) -> pd.DataFrame:
        """Each agent's own outcomes in `arm`, less those of its twin in the control.

        `only_in` names the arm of an agent that has no twin at the end, and so no effect.
        """
        import pandas as pd

        plan, parts = self._folder.plan, {}
        if arm not in plan.arms:
            raise unknown("arm", arm, plan.arms)
        pair = (arm, plan.arms[arm].control or plan.control)
        for replication in self._folder.used():
            run, control = (self._folder.run(replication, name) for name in pair)
            a, b = (each.table("agents").set_index("agent") for each in (run, control))
            names = [name for name in run.info.outcomes if name in a or name in b]
            a, b = (each.reindex(columns=names).astype(float).dropna(how="all") for each in (a, b))
            own = a - b
            lone = dict.fromkeys(a.index.difference(b.index), pair[0])
            lone |= dict.fromkeys(b.index.difference(a.index), pair[1])
            own["only_in"] = [lone.get(agent) for agent in own.index]
            if plan.treated:
                own["treated"] = own.index.isin(run.table(plan.treated[0])[plan.treated[1]])
            parts[replication] = own
        return pd.concat(parts, names=["seed", "future"]).reset_index() if parts else pd.DataFrame()

    def plot(self, metrics: str | Sequence[str] | None = None) -> Figure:
        """Each contrast over time with its interval, for the named metrics or for all."""
        from econevents.reports.paths import plot_study

        return plot_study(self._folder, metrics)

    def write(self) -> Path:
        """Write `effects.csv`, the other tables and `report.html`. Returns the report."""
        from econevents.analysis.contrasts import as_csv
        from econevents.reports.study import write_study_report

        table = self.effects()
        write_file(self.path / "effects.csv", as_csv(table))
        write_file(self.path / "runs.csv", as_csv(self.replications()))
        for name, further in self._further_tables().items():
            write_file(self.path / name, as_csv(further()))
        return write_study_report(self._folder, table)

    def verify(
        self, *, replay: bool = False, scenario: Source | None = None, **inputs: Any
    ) -> Verdict:
        """Check all that the report shows. With `replay`, also run and measure it all again.

        A replay needs any private inputs, by name.
        """
        from econevents.studies.verifying import verify_study

        return verify_study(self._folder, replay=replay, scenario=scenario, inputs=inputs)

    def __repr__(self) -> str:
        plan, by = self._folder.plan, ", by a stand-in" * bool(self._folder.caveats)
        return f"<Study {plan.scenario}:{plan.study} in {self.path}{by}>"

    def _repr_html_(self) -> str:
        from econevents.reports.notebook import study_html

        return study_html(self._folder)
