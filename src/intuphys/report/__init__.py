"""Figures and the report page, drawn from files alone."""
