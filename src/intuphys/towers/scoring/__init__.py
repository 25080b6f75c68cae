"""Metrics of tower predictions."""
