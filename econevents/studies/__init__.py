"""Experiments: many paired runs, and the effects that they show."""

from econevents.studies.calibration import calibrate, sensitivity
from econevents.studies.conducting import run_study
from econevents.studies.designs import Arm, Study, grid
from econevents.studies.distilling import distil
from econevents.studies.effects import Effect, effect
from econevents.studies.fitting.conducting import fit
from econevents.studies.fitting.results import Fit
from econevents.studies.probing import Probe, probe
from econevents.studies.results import StudyResult
from econevents.studies.wordings import compare_wordings

__all__ = [
    "Arm",
    "Effect",
    "Fit",
    "Probe",
    "Study",
    "StudyResult",
    "calibrate",
    "compare_wordings",
    "distil",
    "effect",
    "fit",
    "grid",
    "probe",
    "run_study",
    "sensitivity",
]
