"""The effect of one change: both branches of a checkpoint, run in pairs over many futures."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from econevents.causal.interventions import listed
from econevents.discovery import load
from econevents.engine.errors import InputError, unknown
from econevents.engine.measuring import label_of
from econevents.engine.times import When, time_text
from econevents.minds.llm.settings import LLM
from econevents.runs.reading import with_dates
from econevents.runs.tape import Tape
from econevents.simulation import Checkpoint, Do, Simulation, Source
from econevents.studies.futures import ARMS, Futures, Pair
from econevents.studies.pairs import Unrecorded
from econevents.studies.progress import Show, progress_bar
from econevents.studies.workers import Workers, check_count

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

log = logging.getLogger("econevents")


def effect(
    start: Checkpoint | Simulation,
    *,
    until: When,
    do: Do = (),
    scenario: Source | None = None,
    futures: int = 20,
    llm: LLM | None = None,
    progress: Callable[[int], object] | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> Effect:
    """What the interventions in `do`, and the parts that `scenario` adds, change by `until`.

    Each future is run with and without the change, on the same luck. The interval covers the
    luck to come in this one town; other seeds give other towns. `progress` is told how many
    futures are done. A model's replies go onto the simulation's tape, so that no arm and no later
    call pays for one again. It raises CheckError if an unchanged branch does not repeat itself.

    `workers` processes, or the Dask cluster at `scheduler`, share the futures between them.
    """
    import pandas as pd

    from econevents.analysis.nulls import same_until
    from econevents.proving import require_repeatable

    start = start.checkpoint() if isinstance(start, Simulation) else start
    if (end := start.simulation._recipe.moment(until)) <= start.time:
        raise InputError(
            f"until={until!r} must be after the checkpoint at {time_text(start.time)}. Times count "
            "from the start of the run."
        )
    if not isinstance(futures, int) or futures < 2:
        raise InputError(f"An interval needs 2 or more futures, not {futures!r}.")
    base = start.simulation._recipe
    extension = None if scenario is None else load(scenario)
    treated = base.fork(start.time, do, 0, extension)
    # Series are read once, and named by their text.
    parsed = treated.lineage[-1].interventions
    changes = [each for each in listed(do) if isinstance(each, str)]
    if len(changes) < len(listed(do)):
        changes = [each.text.removesuffix(f"@{time_text(start.time)}") for each in parsed]
    for recipe in (base, treated):
        recipe.require_values(start.time, end)
    before = Unrecorded(start, base)
    treated.check_last_fork(before.world)
    treated.warn_of_idle_interventions(end)
    baseline = before.agents()

    texts = [[it.text for it in each._interventions()] for each in (base, treated)]
    params = treated.scenario._plain(treated.params)
    check_count(workers)
    if (scheduler or workers > 1) and (
        params.get("model") or Tape(start.simulation.path).path.exists()
    ):
        log.warning("With a model, the effect runs in this process, on one tape and one budget.")
        workers, scheduler = 1, None
    task = Futures(start, parsed, extension, end, llm)
    found: dict[int, Pair] = {}
    told: Show | None = (lambda done, _: progress(done)) if progress else None
    with Workers(task, workers, scheduler) as pool, progress_bar("Futures", told) as show:
        for future, pair in pool.each(range(futures)):
            if not found:  # by now the first one's replies are on the tape
                require_repeatable(base, start.simulation._folder, start.time, end)
            found[future] = pair
            show(len(found), futures)
    pairs = [found[future] for future in range(futures)]
    alike = all(pair.is_alike for pair in pairs)
    outcomes = pd.concat([pair.outcomes for pair in pairs], ignore_index=True)
    is_new = ~outcomes["agent"].isin(baseline.index)
    changes += [extension.name] if extension else []
    return Effect(
        " and ".join(changes) or "no change",
        start,
        pd.concat([pair.readings for pair in pairs], ignore_index=True),
        outcomes[~is_new].drop(columns="kind").reset_index(drop=True),
        baseline,
        outcomes[is_new].reset_index(drop=True),
        start.time if extension and not alike else same_until(texts, params, end_alike=alike),
    )


@dataclass(frozen=True, repr=False)
class Effect:
    """Treated less control, with 95% intervals over futures. Totals count from the checkpoint."""

    change: str
    start: Checkpoint
    pairs: pd.DataFrame
    """Both arms' value of each metric, by future and time."""
    outcomes: pd.DataFrame
    """Both arms' final value of each outcome, by future and agent."""
    baseline: pd.DataFrame
    """Each agent's attributes and outcomes at the checkpoint, before anything changed."""
    _newcomers: pd.DataFrame | None = None
    _same_until: float = -1

    def table(self) -> pd.DataFrame:
        """The effect on each metric at the end, a row per metric."""
        last = self.pairs[self.pairs["time"] == self.pairs["time"].max()]
        return self._paired(last, ["metric"]).set_index("metric")

    def over_time(self) -> pd.DataFrame:
        """The effect on each metric at each time at which it was measured."""
        table = self._paired(self.pairs, ["metric", "time"])
        return with_dates(table, self.start.simulation._folder.info.start_date)

    def _paired(self, pairs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        from econevents.analysis.estimates import paired

        rows = _labelled(pairs).assign(exact=pairs["time"] <= self._same_until)
        return self._with_caveat(paired(rows, by))

    def _with_caveat(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(caveat=" ".join(said)) if (said := self._caveats()) else table

    def by(self, attribute: str) -> pd.DataFrame:
        """The mean effect on each outcome, for agents grouped as they were at the checkpoint.

        Group by any column of `baseline`, by `agent`, or by the fifths of a number, as in
        `wealth_quintile`. Only agents with a value in both arms are compared, and the others are
        counted. Newcomers belong to no group but their `kind`.
        """
        from econevents.analysis.groups import effects_by, groups

        rows = self._everyone()
        if attribute != "kind":
            rows = rows[rows["kind"].isna()]
        labels = rows["kind"]
        if len(self.baseline):
            known = rows["agent"].map(groups(self.baseline, attribute))
            labels = known.where(labels.isna(), labels) if attribute == "kind" else known
        exact = self.pairs["time"].max() <= self._same_until
        table = effects_by(rows, self.baseline, labels, exact=exact)
        return self._with_caveat(table.rename_axis(["outcome", attribute]))

    def attrition(self) -> pd.DataFrame:
        """For each outcome, how many agents were compared, and how many exited or entered each arm.

        The counts are means over futures. `unmatched` agents have a value in one arm only.
        """
        import pandas as pd

        from econevents.analysis.groups import COUNTS, effects_by

        if (rows := self._everyone()).empty:
            return pd.DataFrame(columns=COUNTS, dtype=float)
        return effects_by(rows, self.baseline, rows["outcome"])[COUNTS].droplevel("group")

    def _everyone(self) -> pd.DataFrame:
        """`outcomes`, with the agents that have left both arms, and newcomers, who have a kind."""
        import pandas as pd

        keys, names = (
            ["future", "outcome", "agent"],
            self.start.simulation.scenario._members("outcome"),
        )
        before = self.baseline[self.baseline.columns.intersection(list(names))]
        had = (
            before.melt(var_name="outcome", ignore_index=False)
            .dropna()
            .rename_axis("agent")
            .reset_index()
        )
        expected = had.merge(self.pairs[["future"]].drop_duplicates(), "cross")[keys]
        parts = [part for part in (self.outcomes, self._newcomers, expected) if part is not None]
        rows = pd.concat([part for part in parts if len(part)] or [self.outcomes])
        rows = rows.drop_duplicates(keys, ignore_index=True)
        return rows.reindex(columns=[*keys, "kind", *ARMS])

    def plot(self, metrics: str | Sequence[str] | None = None) -> Figure:
        """The effects over time, on the named metrics or on all that have no units."""
        from econevents.reports.plots import plot_effects

        table = self.over_time()
        names = _chosen(metrics, table["metric"], "metric") or [
            name for name in table["metric"].unique() if "[" not in name
        ]
        info = self.start.simulation._folder.info
        return plot_effects(table, names, self._title(), info)

    def plot_by(self, attribute: str, outcomes: str | Sequence[str] | None = None) -> Figure:
        """The table of `by` as a figure."""
        from econevents.reports.plots import plot_groups

        table = self.by(attribute).reset_index()
        known = table.dropna(subset="estimate")["outcome"].unique()
        names = _chosen(outcomes, known, "outcome") or list(known)
        return plot_groups(table, attribute, {n: self._unit(n) for n in names}, self._title())

    def map(self, outcome: str, by: str | None = None) -> Figure:
        """Each agent's own effect on an outcome, where it lives or trades.

        With `by="zone"`, each zone is shaded by its mean effect instead, as `by` gives it.
        """
        from econevents.reports.maps import map_of, plot_gains
        from econevents.reports.plots import note_unmatched
        from econevents.reports.positions import on_map, on_plane
        from econevents.reports.zones import ZONE, plot_zones, zones_of

        _chosen(outcome, self.outcomes.dropna()["outcome"], "outcome")
        simulation = self.start.simulation
        roles, unit = simulation._folder.roles, self._unit(outcome)
        title = self._title(f" on {outcome}" + f" ({unit})" * bool(unit))
        if by is not None:
            if by != ZONE:
                raise InputError(f'A map is drawn by="zone", not by {by!r}. Use plot_by for that.')
            if not (zones := zones_of(simulation._recipe.params)):
                raise InputError('This run has no zones. Start one with zones="FILE".')
            table = self.by(ZONE).reset_index()
            table = table[table["outcome"] == outcome].set_index(ZONE)
            figure = plot_zones(zones, table, title)
            note_unmatched(figure.axes[0], float(self.attrition()["unmatched"][outcome]))
            return figure
        town = map_of(simulation._recipe.params)
        sites = on_map(self.baseline, roles, town) if town else None
        for plane in ("grid", "region"):
            if sites is None or sites.empty:
                sites = on_plane(self.baseline, roles, plane).rename(
                    columns={"x": "lon", "y": "lat"}
                )
                town = None
        if sites is None or sites.empty:
            raise InputError(
                "This scenario has no map, or its agents have no `lon` and `lat`. Give them a "
                "place with ee.roles.on_map or ee.roles.on_grid."
            )
        rows = self.outcomes[self.outcomes["outcome"] == outcome]
        gains = (rows["treated"] - rows["control"]).groupby(rows["agent"]).mean()
        points = sites[["lon", "lat"]].join(gains.rename("gain"), how="inner")
        figure = plot_gains(town, points, title)
        note_unmatched(figure.axes[0], float(self.attrition()["unmatched"][outcome]))
        return figure

    def _unit(self, outcome: str) -> str:
        from econevents.reports.words import unit_text

        folder = self.start.simulation._folder
        return unit_text(folder.roles.outcomes.get(outcome, ""), folder.info)

    def _caveats(self) -> list[str]:
        said = self.start.simulation._folder.info.caveats
        return said and [*said, "The interval leaves out its own error, which a study includes."]

    def _title(self, what: str = "") -> str:
        from econevents.reports.caveats import BY_STAND_IN

        return f"Effect of {self.change}{what}" + BY_STAND_IN * bool(self._caveats())

    def __repr__(self) -> str:
        from econevents.reports.caveats import attrition_lines

        table = self.table().drop(columns="caveat", errors="ignore")
        table = table.drop(columns=[name for name in ("unpaired", "note") if not any(table[name])])
        lines = [f"Effect of {self.change}", table.to_string(float_format="{:,.4g}".format)]
        return "\n".join([*lines, *attrition_lines(self.attrition()), *self._caveats()])

    def _repr_html_(self) -> str:
        from econevents.reports.notebook import effect_html

        end, futures = int(self.pairs["time"].max()), self.pairs["future"].nunique()
        return effect_html(
            self.change,
            self.table(),
            self.attrition(),
            self.start.time,
            end,
            futures,
            self._caveats(),
        )


def _labelled(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.assign(metric=[*map(label_of, pairs["metric"], pairs["unit"])])


def _chosen(names: str | Sequence[str] | None, known: Iterable[str], kind: str) -> list[str]:
    chosen, offered = [names] if isinstance(names, str) else list(names or ()), set(known)
    for name in chosen:
        if name not in offered:
            raise unknown(f"{kind} of both arms,", name, offered)
    return chosen
