"""Simulate economies on real maps, fork them at any second, and measure the effect."""
