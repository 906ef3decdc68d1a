"""A guard against recall: one design under two wordings, and a probe of what a model recognises."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from econevents.simulation import Simulation
from econevents.studies.designs import Arm, Measure, Study

PROBE = (
    "Does the setting that you have been given resemble a real place, period or published study? "
    "If so, name it."
)
_PROBED = 10


def compare_wordings(study: Study, *wordings: str, telltales: Sequence[str]) -> Study:
    """The study `wording`: another study's first arm, as written and under each of `wordings`.

    `recognised` is the share of those probed who use a word that starts with a telltale.
    """
    first = next(iter(study.arms.values()))
    arms = {
        name or "neutral": Arm(*first.do, **dict[str, Any](first.params, wording=name))
        for name in (None, *wordings)
    }
    doc = "The same mechanics in other words. Rule agents cannot read, so for them all is the same."
    measure = _Probe(study.measure, tuple(telltales))
    return replace(
        study, name="wording", doc=doc, arms=arms, contrasts=None, doses={}, measure=measure
    )


@dataclass(frozen=True)
class _Probe:
    measure: Measure | None
    telltales: tuple[str, ...]

    def __call__(
        self, run: Simulation, control: Simulation
    ) -> Mapping[str, float | Mapping[int, float]]:
        results = dict(self.measure(run, control)) if self.measure else {}
        if run._recipe.value("model", run.time):
            said = run.survey(PROBE, count=_PROBED).query("by == 'model'")["answer"].dropna()
            pattern = "|".join(rf"\b{re.escape(word)}" for word in self.telltales)
            if len(said):
                results["recognised"] = said.str.contains(pattern, case=False).mean()
        return results
