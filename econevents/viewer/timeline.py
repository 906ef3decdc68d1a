"""What a run's timeline marks."""

from typing import Any

from econevents.engine.times import seconds
from econevents.viewer.folders import Served


def marks(run: Served) -> list[dict[str, Any]]:
    texts = [text for fork in run.info.lineage for text in fork["interventions"]]
    return [{"time": seconds(t.rpartition("@")[2].partition("..")[0]), "text": t} for t in texts]
