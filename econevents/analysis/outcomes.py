"""Agents' outcomes in the arms of one replication, compared among the same agents."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from econevents.analysis.groups import attrition, group_labels
from econevents.runs.reading import Run
from econevents.runs.studies import Plan, is_noise_floor

WHOLE = "all"


class Outcomes:
    """Each outcome of a plan by agent and arm, with the groups that the agents began in."""

    def __init__(self, plan: Plan, runs: Mapping[str, Run]) -> None:
        self._until = plan.until
        self._values: dict[str, tuple[pd.DataFrame, pd.DataFrame]] = {}
        self._means: dict[tuple[str, bytes], pd.DataFrame] = {}
        self.names = [name for name in runs[plan.control].info.outcomes if name in plan.outcomes]
        if not self.names:
            return
        before, after = (
            {arm: run.table(name).set_index("agent") for arm, run in runs.items()}
            for name in ("baseline", "agents")
        )
        agents = pd.Index(
            pd.concat([t.index.to_series() for t in (*before.values(), *after.values())])
        )
        agents = agents.unique()
        self._grouped = agents.isin(before[plan.control].index)
        self._present = pd.DataFrame(
            {arm: agents.isin(t.index) for arm, t in before.items()}, agents
        )
        self._divisions = [
            pd.Series(WHOLE, agents),
            *(each.reindex(agents) for each in _divisions(plan, runs, before[plan.control])),
        ]
        for name in self.names:
            had, has = (
                pd.DataFrame(
                    {arm: t.reindex(agents, columns=[name])[name] for arm, t in at.items()}
                )
                for at in (before, after)
            )
            self._values[name] = had.notna(), has.astype(float)

    def rows(self, arms: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """Readings of these arms: means over the agents who have a value in every one of them."""
        for name in self.names:
            means = self._group_means(name, self._compared(name, arms))
            for arm in arms:
                for group, mean in means[arm].items():
                    yield arm, name, group, self._until, mean

    def counts(self, weights: Mapping[str, float]) -> Iterator[dict[Any, Any]]:
        """A contrast's attrition, for each outcome and group. Newcomers are in no group."""
        arms = list(weights)
        sides = {
            "control": [arm for arm in arms if weights[arm] < 0],
            "treated": [arm for arm in arms if weights[arm] > 0],
        }
        for name, (had, has) in self._values.items():
            each = attrition(had[arms], has[arms].notna(), sides)
            each["agents"] = self._compared(name, arms).astype(float)
            each = each[each.any(axis=1)]
            for division in self._divisions:
                totals = each.groupby(division).sum(min_count=1)
                for group, row in totals.to_dict("index").items():
                    yield {"metric": name, "group": group, "time": self._until, **row}

    def _compared(self, name: str, arms: Sequence[str]) -> pd.Series:
        has = self._values[name][1].notna() & self._present
        return has[list(arms)].all(axis=1).where(self._grouped, other=False)

    def _group_means(self, name: str, compared: pd.Series) -> pd.DataFrame:
        key = name, compared.to_numpy().tobytes()  # without attrition, all contrasts share one
        if key not in self._means:
            values = self._values[name][1][compared]
            self._means[key] = pd.concat([values.groupby(by).mean() for by in self._divisions])
        return self._means[key]


def _divisions(plan: Plan, runs: Mapping[str, Run], baseline: pd.DataFrame) -> list[pd.Series]:
    """Ways to divide the agents, the same for all arms: as they were in the control at the fork."""
    divisions = [group_labels(baseline, name) for name in plan.by]
    if plan.treated:
        table, column = plan.treated
        chosen = {
            name: {*run.table(table).get(column, ())}
            for name, run in runs.items()
            if not is_noise_floor(name)
        }
        chosen = {name: agents for name, agents in chosen.items() if agents}
        # Arms that treat different agents each divide them in their own way.
        differ = len(set(map(frozenset, chosen.values()))) > 1
        for name, agents in list(chosen.items())[: None if differ else 1]:
            labels = ["treated" if agent in agents else "untreated" for agent in baseline.index]
            divisions.append(pd.Series(labels, baseline.index) + f" in {name}" * differ)
    return divisions
