"""What a metric, an outcome or a study's measure is called, and how its figures are written."""

import math
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from econevents.reports import words
from econevents.runs.reading import RunInfo


@dataclass(frozen=True)
class Quantity:
    title: str
    doc: str
    kind: Literal["total", "level", "outcome", "measure"]
    """A metric that adds up over time, any other metric, a mean over agents, or a study's own."""
    is_share: bool
    plain_unit: str
    """Empty for a share, a count or an index."""

    @property
    def scale(self) -> int:
        """What to multiply a stored figure by. Shares are shown in percent."""
        return 100 if self.is_share else 1

    def unit(self, *, of_difference: bool = False) -> str:
        """That of a figure once it is scaled."""
        return ("percentage points" if of_difference else "%") if self.is_share else self.plain_unit

    def period(self, start: int, end: int) -> str:
        """What a reading at `end` covers, in a comparison that begins at `start`."""
        if self.kind == "total":
            return f"total over {words.duration(end - start)}"
        return {"level": "at the end", "outcome": "per agent, at the end"}.get(self.kind, "")

    def places(self, *values: float) -> int:
        """Decimals for figures that are read together. A percentage has three digits."""
        scaled = [abs(self.scale * value) for value in values if math.isfinite(value)]
        usual = words.decimals(scaled)
        return (
            min(usual, 1 + (max(scaled) < 10))
            if self.is_share and max([0, *scaled]) >= 1
            else usual
        )

    def number(self, value: float, places: int | None = None, *, signed: bool = False) -> str:
        places = self.places(value) if places is None else places
        return words.number(self.scale * value, places, signed=signed)

    def between(self, low: float, high: float, places: int | None = None) -> str:
        places = self.places(low, high) if places is None else places
        return words.between(self.scale * low, self.scale * high, places)

    def text(self, value: float, places: int | None = None, *, difference: bool = False) -> str:
        """A figure with its unit, as in `3.80%`, `+5.10 points` or `+500 EUR`."""
        figure, unit = (
            self.number(value, places, signed=difference),
            self.unit(of_difference=difference),
        )
        if not (unit and math.isfinite(value)):
            return figure
        return figure + unit if unit == "%" else f"{figure} {unit.removeprefix('percentage ')}"


def quantity(label: str, info: RunInfo, study: str = "") -> Quantity:
    """`label` may name a metric's group, as `debt[firms]` does. `info` is of any of the runs."""
    name, _, group = label.partition("[")
    kind: Literal["total", "level", "outcome", "measure"]
    if metric := info.metric_definitions.get(name):
        kind, doc = "total" if metric.cumulative else "level", metric.doc
        unit = "money" if metric.money else metric.unit
    elif name in info.outcomes:
        kind, doc, unit = "outcome", info.outcomes[name], info.roles.outcomes.get(name, "")
    else:
        patterns = info.roles.measures.get(study, {})
        kind, doc = "measure", ""
        unit = next((unit for each, unit in patterns.items() if fnmatchcase(label, each)), "")
    title = words.heading(name, doc) + f": {group.removesuffix(']').replace('_', ' ')}" * bool(
        group
    )
    return Quantity(title, doc, kind, unit == "share", words.unit_text(unit, info))
