"""A study that chooses among its arms: its objective, and the winner's test on fresh luck."""

from collections.abc import Sequence

from econevents.engine.errors import InputError, unknown
from econevents.engine.parameters import Parameter
from econevents.engine.scenario import Scenario
from econevents.runs.studies import Objective, Plan, StudyFolder
from econevents.studies.designs import Study


def objective_of(study: Study, scenario: Scenario) -> Objective | None:
    if study.maximise and study.minimise:
        raise InputError("Give one objective, to maximise or to minimise.")
    if not (text := study.maximise or study.minimise):
        if study.budget:
            raise InputError("A budget needs an objective, to maximise or to minimise.")
        return None
    metrics, outcomes = scenario._metrics(), scenario._members("outcome")
    metric, _, group = (part.strip() for part in text.partition(" where "))
    if metric.partition("[")[0] not in metrics and metric not in outcomes:
        raise unknown("metric", metric, [*metrics, *outcomes])
    if group and (metric not in outcomes or "=" not in group):
        raise InputError(
            f"Cannot read the objective {text!r}. Only agents' outcomes have groups, written as "
            "OUTCOME where ATTRIBUTE=VALUE."
        )
    goal = Objective(metric=metric, group=group or "all", sign=1 if study.maximise else -1)
    if study.budget:
        goal.cost, amount = study.budget
        if goal.cost.partition("[")[0] not in metrics:
            raise unknown("metric", goal.cost, metrics)
        goal.budget = Parameter("budget", "", float, 0, "", False, {"ge": 0}).checked(amount)
    return goal


def confirmation_of(folder: StudyFolder) -> Plan | None:
    """None until every replication is done, since another could change the winner."""
    if not (folder.plan.objective and all(map(folder.is_done, folder.plan.replications()))):
        return None
    from econevents.analysis.rankings import finalists, ranking

    best = finalists(ranking(folder))
    return _confirming(folder.plan, best) if len(best) > 1 else None


def _confirming(plan: Plan, finalists: Sequence[str]) -> Plan:
    """The control and the finalists, in other towns or, if there is one town, other futures."""
    names = [name for name in plan.arms if name in (plan.control, *finalists)]
    further = 0 if plan.seeds > 1 else 1 + max(arm.luck for arm in plan.arms.values())
    arms = {n: plan.arms[n].model_copy(update={"luck": plan.arms[n].luck + further}) for n in names}
    pairs = [(finalists[0], finalists[1])]
    pairs += [(name, plan.control) for name in finalists if name != plan.control]
    dropped = {f"{arm}/{name}" for arm in plan.arms.keys() - names for name in plan.inputs_of(arm)}
    return plan.model_copy(
        update={
            "doc": "The winner, tried again on luck that played no part in choosing it.",
            "first_seed": plan.replications()[-1].seed + 1 if plan.seeds > 1 else plan.first_seed,
            "arms": arms,
            "contrasts": {f"{a} vs {b}": {a: 1.0, b: -1.0} for a, b in pairs}
            | {name: {name: 1.0} for name in names},
            "doses": {},
            "objective": None,
            "hashes": {key: value for key, value in plan.hashes.items() if key not in dropped},
        }
    ).hashed()
