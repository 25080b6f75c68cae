"""Experiments on towers and pucks, served to a browser."""
