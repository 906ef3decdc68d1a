"""Experiments: many paired runs, and the effects that they show."""

from econevents.studies.calibration import calibrate, sensitivity
from econevents.studies.conducting import run_study
from econevents.studies.designs import Arm, Study, grid
from econevents.studies.effects import Effect, effect
from econevents.studies.results import StudyResult
from econevents.studies.wordings import compare_wordings

__all__ = [
    "Arm",
    "Effect",
    "Study",
    "StudyResult",
    "calibrate",
    "compare_wordings",
    "effect",
    "grid",
    "run_study",
    "sensitivity",
]
