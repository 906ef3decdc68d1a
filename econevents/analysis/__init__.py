"""Estimators, measures and first divergence: tables in, tables out."""

from econevents.analysis.activity import Activity
from econevents.analysis.estimates import replications_needed
from econevents.analysis.flows import flow_matrix
from econevents.analysis.measures import gini, quintiles, rank_correlation
from econevents.analysis.panels import difference_in_differences, event_study, panel_of

__all__ = [
    "Activity",
    "difference_in_differences",
    "event_study",
    "flow_matrix",
    "gini",
    "panel_of",
    "quintiles",
    "rank_correlation",
    "replications_needed",
]
