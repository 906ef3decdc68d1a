"""A region: settlements with trades, joined by routes."""
