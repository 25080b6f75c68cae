"""Fetch and parse the outside data, one module per data set."""
