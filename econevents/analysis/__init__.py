"""Estimators, measures and first divergence: tables in, tables out."""

from econevents.analysis.measures import gini, quintiles, rank_correlation

__all__ = ["gini", "quintiles", "rank_correlation"]
