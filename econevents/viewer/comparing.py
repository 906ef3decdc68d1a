"""One run beside another."""

from typing import Any

from econevents.analysis.comparison import first_divergence
from econevents.viewer.folders import Served


def parting(run: Served, other: Served) -> dict[str, Any]:
    if "running" in (run.info.status, other.info.status):
        return {"time": None, "text": "They can be compared once both have stopped."}
    divergence = first_divergence(run, other)
    text = f"They part {divergence}" if divergence else "They never part."
    return {"time": divergence and divergence.time, "text": text}
