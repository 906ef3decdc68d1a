"""Experiments: many paired runs, and the effects that they show."""

from econevents.studies.effects import Effect, effect

__all__ = ["Effect", "effect"]
