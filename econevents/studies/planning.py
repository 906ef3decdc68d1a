"""From a declared study and a command's options to a plan that is checked and hashed."""

import re
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from itertools import combinations
from typing import Any

from econevents.analysis.curves import dose_contrasts
from econevents.causal.interventions import Intervention, parse_all, split_series
from econevents.causal.lineage import Recipe
from econevents.engine.census import census
from econevents.engine.driver import Driver
from econevents.engine.errors import InputError, unknown
from econevents.engine.inputs import Input
from econevents.engine.scenario import Scenario
from econevents.engine.times import moment, time_text
from econevents.engine.world import World
from econevents.minds import StandIn
from econevents.runs.arrow import agents_table
from econevents.runs.fits import FitFolder
from econevents.runs.studies import NOISE_FLOOR, ArmPlan, Objective, Plan, Replication
from econevents.storing import source_hashes
from econevents.studies.choosing import objective_of
from econevents.studies.designs import Arm, Measure, Study
from econevents.studies.drawing import draw
from econevents.studies.fitting.results import Fit
from econevents.studies.models import across_models
from econevents.studies.origins import Origin, of_fit, of_run
from econevents.studies.ranges import require_free, with_values


@dataclass(frozen=True)
class Job:
    """All that a worker needs, the scenario's code and its files included."""

    plan: Plan
    scenario: Scenario
    params: Mapping[str, Mapping[str, Any]]
    """Each arm's parameters."""
    measure: Measure | None
    series: Mapping[str, tuple[Intervention, ...]]
    """What each arm follows from the start."""
    do: Mapping[str, tuple[Intervention, ...]]
    """What each arm changes from the fork."""
    origin: Origin

    def planning(self, **changes: Any) -> "Job":
        return replace(self, plan=self.plan.model_copy(update=changes).hashed())

    def recipe(self, arm: str, replication: Replication, do: tuple[Intervention, ...]) -> Recipe:
        """An arm's history up to the fork. `do` is what it changes, if that is at the start."""
        params = with_values(self.scenario, self.params[arm], self.plan.drawn(replication))
        recipe = Recipe(self.scenario, replication.seed, params, self.origin.history)
        # Totals count from a run's last fork, so every arm needs one of its own after the history.
        changes = self.series[arm] + do
        return recipe.fork(0, changes) if changes or recipe.lineage else recipe

    def private_inputs(self, arm: str) -> dict[str, Input]:
        """What has to be supplied to open that arm's folder."""
        values = self.params[arm]
        return {name: values[name] for name in self.plan.private if values[name] is not None}

    @property
    def uses_model(self) -> bool:
        interventions = [text for arm in self.plan.arms.values() for text in arm.do]
        interventions += [text for fork in self.plan.history for text in fork["interventions"]]
        from_start = any(params.get("model") for params in self.params.values())
        return from_start or any(text.startswith("model=") for text in interventions)


def prepare(
    scenario: Scenario,
    study: Study,
    models: Sequence[str],
    given: Mapping[str, Any],
    private: Collection[str] = (),
) -> Job:
    if study.units:  # which its runs store with the roles
        scenario = copy(scenario)
        scenario.studies = scenario.studies | {study.name: replace(study, measure=None, start=None)}
    asked = {**study.params, **({"model": models[0]} if models else {}), **given}
    path = study.fit.path if isinstance(study.fit, Fit) else study.fit
    fit = None if path is None else FitFolder(path)
    origin = of_fit(fit, scenario, given) if fit and not study.start else Origin()
    if study.start:
        origin = of_run(study.start, study.start._recipe.moment(study.at), asked)
    values, followed = split_series(scenario, asked)
    shared = scenario._resolve({**origin.params, **values})
    first_day = scenario._start_date(shared)
    arms = _arms(study, models or [name for name in [shared.get("model")] if name])
    contrasts, controls = _contrasts(study, arms), dict[str, str]()
    if len(models) > 1 and not study.compares_models:
        arms, contrasts, controls = across_models(arms, contrasts, models)
    at, end = moment(study.at, first_day), moment(study.until, first_day)
    counts = study.seeds, study.futures
    if end <= at:
        raise InputError(f"The study forks at {time_text(at)}, so it must run past that.")
    if min(counts) < 1 or max(counts) < 2:
        raise InputError("An interval needs 2 or more seeds or futures, and 1 or more of each.")
    for name in given.keys() & {key for arm in arms.values() for key in arm.params} - {"model"}:
        raise InputError(f"The study's arms set {name} themselves, so it cannot be set for all.")
    own = {name: split_series(scenario, arm.params) for name, arm in arms.items()}
    params = {name: scenario._resolve(shared | own[name][0]) for name in arms}
    series, do, read = {}, {}, dict[date | None, tuple[Intervention, ...]]()
    for name, arm in arms.items():
        own_day = scenario._start_date(params[name])
        if own_day not in read:
            read[own_day] = parse_all(followed, scenario, 0, own_day)
        # An arm's own value or series takes the place of the study's series.
        for_all = tuple(each for each in read[own_day] if each.name not in arm.params)
        series[name] = for_all + parse_all(own[name][1], scenario, 0, own_day)
        do[name] = parse_all(arm.do, scenario, at, own_day)
    # The same file of events may have been given to the run or the fit, and they happen once.
    again = {it.text for fork in origin.history for it in fork.interventions}
    again = again.intersection(*({it.text for it in each} for each in do.values()))
    do = {name: tuple(it for it in each if it.text not in again) for name, each in do.items()}
    past = Recipe(scenario, 0, shared, origin.history).fork(0, read.get(first_day, ()))
    fixed = {*given, *(it.name for it in past._interventions() if not it.start and not it.end)}
    fixed |= {key for arm in arms.values() for key in arm.params}
    imitated = any(isinstance(each.get("stand_in"), StandIn) for each in params.values())
    draws, drawn_from = draw(
        scenario, study.vary, fit, study.draws, fixed, study.params, has_stand_in=imitated
    )
    require_free(past, drawn_from)
    for name in sorted({key for arm in arms.values() for key in arm.params} & drawn_from.keys()):
        raise InputError(f"The study's arms set {name} themselves, so it cannot be drawn.")
    objective = objective_of(study, scenario)
    outcomes, by = _measured(study, scenario, objective)
    if objective:
        contrasts = _contrasts(replace(study, contrasts=None), arms) | contrasts
    by_model = any(each.get("model") for each in params.values())
    doubts = {"failed_decisions": by_model, "unfamiliar_situations": imitated}
    outcomes += [name for name, applies in doubts.items() if applies and name not in outcomes]
    files = {
        f"{arm}/{key}": value.sha256
        for arm, values in params.items()
        for key, value in values.items()
        if isinstance(value, Input)
    }
    plan = Plan(
        scenario=scenario.name,
        study=study.name,
        doc=" ".join(study.doc.split()),
        seeds=counts[0],
        futures=counts[1],
        at=at,
        until=end,
        params=scenario._plain(shared),
        arms={
            name: ArmPlan(
                folder=f"{index}-{re.sub('[^a-z0-9]+', '-', name.lower())[:40]}".rstrip("-"),
                params=scenario._plain({key: params[name][key] for key in own[name][0]}),
                do=[each.text for each in do[name]],
                series=[each.text for each in series[name]],
                luck=arm.luck,
                control=controls.get(name),
            )
            for index, (name, arm) in enumerate(arms.items(), 1)
        },
        control=next(iter(arms)),
        contrasts=contrasts,
        doses={} if controls else {label: dict(doses) for label, doses in study.doses.items()},
        quadratic=study.quadratic,
        outcomes=outcomes,
        by=by,
        treated=study.treated,
        floors=dict(study.floors),
        follow=study.follow,
        precision=study.precision,
        hashes=source_hashes(scenario) | files,
        private=_private([*private, *origin.private], params),
        first_seed=origin.seed,
        history=[fork.plain() for fork in origin.history],
        draws=draws,
        drawn_from=drawn_from,
        objective=objective,
    )
    job = Job(plan.hashed(), scenario, params, study.measure, series, do, origin)
    for name in arms:
        job.recipe(name, plan.replications()[0], ()).fork(at, do[name]).require_values(0, end)
    return job


def _measured(
    study: Study, scenario: Scenario, objective: Objective | None
) -> tuple[list[str], list[str]]:
    """The outcomes, and the attributes to group them by."""
    metrics = [*scenario._metrics(), *scenario._members("outcome")]
    for names, known in ((study.outcomes, metrics), (study.floors, scenario._metrics())):
        for name in names:
            if name.partition("[")[0] not in known:
                raise unknown("metric", name, known)
    outcomes, by = list(study.outcomes) or metrics, list(study.by)
    if objective:
        needed = [objective.metric, objective.cost]
        outcomes += [n for n in needed if n and {n, n.partition("[")[0]}.isdisjoint(outcomes)]
        attribute, is_grouped, _ = objective.group.partition("=")
        by += [attribute] * bool(is_grouped and attribute not in by)
    return outcomes, by


def _private(names: Collection[str], params: Mapping[str, Mapping[str, Any]]) -> list[str]:
    files: dict[str, set[str]] = {}
    for values in params.values():
        for name, value in values.items():
            if isinstance(value, Input):
                files.setdefault(name, set()).add(value.sha256)
    for name in names:
        if name not in files:
            raise unknown("input to keep private,", name, files)
        if len(files[name]) > 1:
            raise InputError(
                f"The study's arms have different files as {name}, and a replay can be given only "
                "one, so it cannot be kept private. Give the arms one file."
            )
    return sorted(set(names))


def check_names(job: Job) -> None:
    """Try the groups on a freshly built world, since a slip would otherwise cost a replication."""
    plan = job.plan
    if not (plan.by or plan.treated):
        return

    from econevents.analysis.groups import group_labels

    world, labels = _built(job), set()
    for name in plan.by if world.agents() else ():
        labels |= {*group_labels(_agents(world), name)}
    if labels and plan.objective and plan.objective.group not in {"all", *labels}:
        raise unknown("group", plan.objective.group, labels)
    if plan.treated:
        (table, column), records = plan.treated, Driver(world).records
        if table not in records:
            raise unknown("table for `treated`,", table, records)
        if column not in records[table].columns:
            raise unknown(f"column of {table},", column, records[table].columns)


def usual_groups(job: Job) -> list[str]:
    """Who gains, if no one says by what: fifths of wealth or else kinds, and zones if any."""
    if job.scenario._members("outcome").keys().isdisjoint(job.plan.outcomes):
        return []
    agents = _agents(_built(job))
    first = "wealth_quintile" if "wealth" in agents.select_dtypes("number") else "kind"
    return [first, *["zone"] * ("zone" in agents and agents["zone"].nunique() > 1)]


def _built(job: Job) -> World:
    return job.recipe(job.plan.control, job.plan.replications()[0], ()).build()


def _agents(world: World) -> Any:
    return agents_table(census(world)).to_pandas().set_index("agent")


def _arms(study: Study, models: Sequence[str]) -> dict[str, Arm]:
    arms = {name: arm for name, arm in study.arms.items() if models or not arm.llm_only}
    if study.compares_models:
        if not models:
            raise InputError(
                f"The study {study.name} compares models. Give one or more as --model."
            )
        arms = {"rules": Arm(model=None)} | {model: Arm(model=model) for model in models}
    if not arms:
        raise InputError(f"The study {study.name} has no arms.")
    if models and study.noise_floor and not study.compares_models:
        control = next(iter(arms.values()))
        arms[NOISE_FLOOR] = Arm(*control.do, study.noise_floor, **control.params)
    return arms


def _contrasts(study: Study, arms: Mapping[str, Arm]) -> dict[str, dict[str, float]]:
    control, *others = arms
    usual = {f"{name} vs {control}": {name: 1.0, control: -1.0} for name in others}
    if study.compares_models:
        usual |= {f"{b} vs {a}": {b: 1.0, a: -1.0} for a, b in combinations(others, 2)}
    chosen = usual | getattr(study.arms, "contrasts", {})
    if study.contrasts is not None:
        chosen = dict(study.contrasts) | {k: v for k, v in usual.items() if NOISE_FLOOR in v}
    for label, doses in study.doses.items():
        if not 3 <= len(doses) == len(set(doses.values())):
            raise InputError(f"The doses of {label!r} need three or more arms, each with its own.")
        chosen |= dose_contrasts(label, doses)
    contrasts = {}
    for label, weights in chosen.items():
        for name in weights:
            if name not in study.arms and name not in arms:
                raise unknown("arm", name, study.arms)
        if weights.keys() <= arms.keys():
            # An arm's name is that of its level, which would take the contrast's place.
            own = f"{label} (contrast)" if label in arms and weights != {label: 1} else label
            contrasts[own] = {name: float(weight) for name, weight in weights.items() if weight}
    return contrasts | {name: {name: 1.0} for name in arms}
