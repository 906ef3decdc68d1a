"""Fitting a scenario's parameters to data."""
