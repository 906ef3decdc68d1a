"""A run's interventions over time: what its timeline marks, and the values that they leave."""

import math
import re
from typing import Any

from econevents.causal.interventions import Intervention, literal, stored
from econevents.engine.times import seconds
from econevents.reports.changes import describe, texts_of
from econevents.viewer.folders import Served

_SETTING = re.compile(r"(\w+)(\*?)=(.*)@[^@]*", re.DOTALL)


def _period(text: str) -> tuple[int, int | None]:
    start, _, end = text.rpartition("@")[2].partition("..")
    return seconds(start), seconds(end) if end else None


def marks(run: Served) -> list[dict[str, Any]]:
    texts = texts_of(run.info.lineage)
    found = []
    for place, text in enumerate(texts):
        start, end = _period(text)
        said = describe(text, start, run.info, texts[:place])
        found.append({"time": start, "until": end, "text": text, "words": said})
    return found


def settings(run: Served, time: int) -> dict[str, Any]:
    """Each live parameter's value at `time`, as one would type it."""
    info = run.info
    values = {each.name: info.params.get(each.name) for each in info.controls if not each.is_call}
    changes = [(text, fork) for fork in info.lineage for text in fork["interventions"]]
    for text, fork in sorted(changes, key=lambda change: _period(change[0])[0]):
        start, end = _period(text)
        if not (found := _SETTING.fullmatch(text)) or not start <= time < (end or math.inf):
            continue
        name, multiplies, typed = found.groups()
        if isinstance(series := stored(text, fork.get("series", {})), Intervention):
            if time >= series.value.begins:
                values[name] = series.value.at(time, info.pulse)
        elif not multiplies:
            values[name] = literal(typed)
        elif isinstance(before := values.get(name), int | float):
            values[name] = before * literal(typed)
    return {"values": {name: _typed(value) for name, value in values.items()}}


def _typed(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)
