"""Checkpoints, interventions, lineage and replay."""
