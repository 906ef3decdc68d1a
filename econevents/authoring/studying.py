"""The final study, which runs in the box, on seeds that no trial has used."""

from pathlib import Path

from econevents.authoring import outputs
from econevents.authoring.containment import MB
from econevents.authoring.plans import Plan
from econevents.authoring.trials import Bench
from econevents.engine.errors import CheckError
from econevents.engine.files import write_file
from econevents.engine.times import seconds
from econevents.minds.llm.settings import StoppedError
from econevents.runs import studies


def run_frozen_study(bench: Bench, root: Path) -> bytes:
    """Write `study/` in the draft's folder, or what is left of it. Returns its `effects.csv`."""
    running, estimating, done = root / ".running", root / ".estimating", root / "study"
    if not done.is_dir():
        if not (estimating / "study").is_dir():
            _do(bench, "study", running)
            _require_plan(running / "study", bench.plan)
            # A new folder, so that nothing that the module left can configure the next process.
            estimating.mkdir(exist_ok=True)
            (running / "study").rename(estimating / "study")
        for path in (estimating / "study").iterdir():
            if path.name not in ("study.json", "runs"):
                outputs.remove(path)
        _do(bench, "estimate", estimating)
        (estimating / "study").rename(done)
    outputs.remove(running)
    outputs.remove(estimating)
    return outputs.read(done / "effects.csv", 256 * MB)


def _do(bench: Bench, job: str, folder: Path) -> None:
    (check,), ending = bench.do(job, folder, times=bench.plan.seeds)
    if check.ok:
        return
    write_file(log := folder.with_name("study-output.txt"), ending.output)
    if ending.limit == "time":
        raise StoppedError("The study has reached the limit on time, which --time-limit raises.")
    raise CheckError(
        f"The check that {check.name} failed. {check.detail}\nThe module is not revised once the "
        f"study has begun. What it printed is in {log}."
    )


def _require_plan(folder: Path, plan: Plan) -> None:
    control, *others = names = [arm.name for arm in plan.arms]
    contrasts = {f"{name} vs {control}": {name: 1, control: -1} for name in others}
    wanted = {
        "seeds": plan.seeds,
        "futures": 1,
        "at": seconds(plan.at),
        "until": seconds(plan.until),
        "outcomes": [outcome.name for outcome in plan.outcomes],
        "contrasts": contrasts | {name: {name: 1} for name in names},
        "floors": {},
    }
    try:
        ran = studies.Plan.model_validate_json(outputs.read(folder / "study.json", MB))
    except ValueError:
        ran = None
    if ran is None or ran.model_dump(include=set(wanted)) != wanted:
        raise CheckError("The study that ran is not the frozen plan, so it has no verdict.")
