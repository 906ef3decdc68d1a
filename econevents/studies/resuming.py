"""Going on with a study that an earlier release began, and planned with less."""

from dataclasses import replace

from econevents.geography.map_input import MapInput
from econevents.runs.environment import earlier_code
from econevents.runs.reading import Run
from econevents.runs.studies import StudyFolder
from econevents.studies.planning import Job


def resuming(job: Job, folder: StudyFolder) -> Job:
    """The job under the stored plan, if all that differs is what releases have added since.

    That is parameters at their defaults, outcomes, contrasts, and corrections to how maps compile.
    """
    stored, plan = folder.plan, job.plan
    added = plan.params.keys() - stored.params.keys()
    runs = (Run(path.parent) for path in folder.path.glob("runs/*/**/run.json"))
    old = next((run for run in runs if earlier_code(run.info)), None) if plan != stored else None
    if not (added or old):
        return job
    params, hashes = {arm: dict(values) for arm, values in job.params.items()}, dict(plan.hashes)
    for arm, values in params.items():
        for name, value in values.items():
            kept = old.input(name) if old and isinstance(value, MapInput) else None
            if kept and (kept.name, kept.sha256) == (
                value.name,
                stored.hashes.get(f"{arm}/{name}"),
            ):
                values[name], hashes[f"{arm}/{name}"] = MapInput(kept.name, kept.data), kept.sha256
    declared = job.scenario.parameters
    unset = {
        name for name in added if plan.params[name] == declared[name].plain(declared[name].default)
    }
    as_stored = plan.model_copy(
        update={
            "params": {name: value for name, value in plan.params.items() if name not in unset},
            "outcomes": [name for name in plan.outcomes if name in stored.outcomes],
            "contrasts": {
                name: arms for name, arms in plan.contrasts.items() if name in stored.contrasts
            },
            "hashes": hashes,
            "hash": stored.hash,
        }
    )
    return replace(job, plan=stored, params=params) if as_stored == stored else job
