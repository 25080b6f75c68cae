"""Intervals, correlation, claims and checks of samplers, for any data."""
