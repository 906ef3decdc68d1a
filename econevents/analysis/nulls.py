"""For how long arms are the same by construction, so that no difference is no accident.

Equal histories cannot tell: a change that makes a rare event likelier leaves most futures alone.
"""

import ast
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from econevents.engine.times import seconds
from econevents.runs.reading import Run
from econevents.runs.seals import file_seal
from econevents.runs.studies import StudyFolder


class _Change(NamedTuple):
    what: str
    parameter: str | None
    start: int
    end: float


def same_until(
    arms: Sequence[Sequence[str]], params: Mapping[str, Any], *, end_alike: bool
) -> float:
    """The first second at which arms' interventions differ in force. Readings up to it are equal.

    Each arm is its interventions as a lineage spells them. A setting counts only if it changes
    the value. A call counts unless the arms `end_alike`, in history and in state, and it was not
    undone.
    """
    plans = [[_read(text) for text in texts] for texts in arms]
    changes = [change for plan in plans for change in plan]
    names = {change.parameter for change in changes if change.parameter}
    for time in sorted({time for change in changes for time in (change.start, change.end)}):
        states = [
            (
                [_value(name, plan, time, params) for name in names],
                [
                    change
                    for change in plan
                    if change.start == time and not change.parameter
                    if not (end_alike and change.end == math.inf)
                ],
            )
            for plan in plans
        ]
        if any(state != states[0] for state in states):
            return time
    return math.inf


def _read(text: str) -> _Change:
    what, _, period = text.rpartition("@")
    start, *end = map(seconds, period.split(".."))
    name = what.partition("=")[0].removesuffix("*")
    return _Change(what, name if name.isidentifier() else None, start, end[0] if end else math.inf)


def _value(name: str, plan: Sequence[_Change], time: float, params: Mapping[str, Any]) -> Any:
    text, factors = repr(params.get(name)), list[str]()
    current = [c for c in plan if c.parameter == name and c.start <= time < c.end]
    for change in sorted(current, key=lambda change: change.start):
        target, _, value = change.what.partition("=")
        text, factors = (text, [*factors, value]) if target != name else (value, [])
    return _literal(text), [factor for factor in factors if factor != "1.0"]


def _literal(text: str) -> Any:
    try:
        return json.loads(json.dumps(ast.literal_eval(text)))  # as a folder stores a tuple
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def exact_until(folder: StudyFolder, weights: Mapping[str, float]) -> float:
    """The last second at which a contrast's arms are the same by construction, or -1."""
    plan = folder.plan
    arms = [plan.arms[name] for name in weights]
    builds = [(plan.params | plan.arms[name].params, plan.inputs_of(name)) for name in weights]
    if not math.isclose(sum(weights.values()), 0, abs_tol=1e-9) or any(
        build != builds[0] for build in builds
    ):
        # In one town, all futures begin from one state.
        return plan.at if plan.seeds == 1 else -1
    if len({arm.luck for arm in arms}) > 1:
        return plan.at
    past = [text for fork in plan.history for text in fork["interventions"]]
    texts = [[*past, *arm.series, *arm.do] for arm in arms]
    params = builds[0][0] | {name.partition(".")[0]: "drawn" for name in plan.drawn_from}
    surely, at_best = (same_until(texts, params, end_alike=alike) for alike in (False, True))
    if surely == at_best:
        return surely
    alike = all(_end_alike([folder.run(each, name) for name in weights]) for each in folder.used())
    return at_best if alike else surely


def _end_alike(runs: Sequence[Run]) -> bool:
    if len({run.info.digest for run in runs}) > 1:
        return False
    seals = {_last_checkpoint(run) for run in runs}
    return len(seals) == 1 and None not in seals


def _last_checkpoint(run: Run) -> str | None:
    """Its checksum, which a run that only measured has in the file's place."""
    path = run.checkpoint_path(run.marks[-1])
    stated = run.info.files.get(path.relative_to(run.path).as_posix())
    return file_seal(path) if path.is_file() else stated
